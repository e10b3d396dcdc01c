"""Famous and personally familiar names (Bruera and Poesio 2024, section 2.2)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...stimuli.entities import Entity, load_entities
from ...stimuli.materials import Question
from ..errors import ExperimentError
from ..schedule import Schedule, Screen
from ..wording import fill
from .design import Design

# (fine, answer is yes). Any two neighbours, the last and first too, hold one yes and one no.
QUESTION_TYPES = ((False, True), (False, False), (True, True), (True, False))


def names(design: Design) -> Schedule:
    settings = design.settings.names
    entities = load_entities(
        design.study_dir, design.participant, design.materials_settings.language, design.simulated
    )
    types = _question_types(len(entities), settings.runs, design.rng)
    blocks = [design.message(design.settings.wording.names_instructions)]
    last = None
    for run in range(settings.runs):
        order = design.rng.permutation(len(entities))
        if order[0] == last:
            order = np.roll(order, -1)
        last = order[-1]
        screens = []
        for index in order:
            screens += _trial(design, entities[index], entities, *QUESTION_TYPES[types[run, index]])
        blocks += [screens, design.rest(run + 1, settings.runs, settings.break_every_runs)]
    return Schedule.of([*blocks, design.goodbye()], _columns(entities))


def _question_types(n_entities: int, n_runs: int, rng: np.random.Generator) -> np.ndarray:
    """(n_runs, n_entities), balanced within each run and, every four runs, for each name."""
    n_types = len(QUESTION_TYPES)
    squares = [
        (rng.permutation(n_types)[:, None] + rng.permutation(n_entities)) % n_types
        for _ in range(0, n_runs, n_types)
    ]
    return rng.permutation(np.concatenate(squares)[:n_runs])


def _trial(
    design: Design, entity: Entity, entities: Sequence[Entity], fine: bool, yes: bool
) -> list[Screen]:
    settings, wording = design.settings.names, design.settings.wording
    if fine:
        kind = entity.kind if yes else _other_kind(entity, entities, design.rng)
        article = "an" if kind[:1].lower() in "aeiou" and kind[:3].lower() != "uni" else "a"
        prompt = fill(wording.kind_question, design.settings, a=article, kind=kind)
    else:
        asks_person = (entity.category == "person") == yes
        prompt = wording.person_question if asks_person else wording.place_question
    options = (wording.yes_label, wording.no_label)
    question = Question(entity.id, prompt, "true_false", options, options[not yes])
    name = Screen(
        "word",
        entity.name,
        settings.name_ms / 1000,
        text_id=entity.id,
        position=1,
        private=entity.personal,
    )
    return [
        *design.fixation(settings.fixation_ms, entity.id),
        name,
        *design.fixation(settings.imagery_ms, entity.id),
        # A fine question can hold a friend's occupation, even after a famous name.
        *design.ask(question, private=fine),
    ]


def _other_kind(entity: Entity, entities: Sequence[Entity], rng: np.random.Generator) -> str:
    """A kind that is wrong for the entity; of its own category, so that the question stays fine."""
    others = [other for other in entities if other.kind.casefold() != entity.kind.casefold()]
    kinds = [other.kind for other in others if other.category == entity.category]
    kinds = kinds or [other.kind for other in others]
    if not kinds:
        raise ExperimentError(
            "Every name has the same occupation or kind of place, so no question about it could "
            "be answered with no. Add names of other kinds."
        )
    return kinds[rng.integers(len(kinds))]


def _columns(entities: Sequence[Entity]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "text_id": entity.id,
            "position": 1,
            "condition": f"{'personal' if entity.personal else 'famous'}_{entity.category}",
            "target": True,
            "category": entity.category,
            "personal": entity.personal,
        }
        for entity in entities
    )
