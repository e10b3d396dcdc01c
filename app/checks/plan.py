"""What the participants will be shown: every list's schedule, its length and its conditions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ...experiments.paradigms.lists import count_lists
from ...experiments.paradigms.registry import build_schedule
from ...experiments.schedule import Schedule, Screen
from ...stimuli.entities import famous_entities, load_entities
from ...stimuli.interview import missing_texts
from ...stimuli.materials import WORD_ID, Materials, find_file, load_materials
from ...stimuli.tables import read_table
from ..study.folder import Study
from ..study.samples import refuse_leftover_samples
from .balance import check_balance
from .findings import Finding, listed

LONG_RUN_S = 90 * 60
ANYONE = "sample"


@dataclass(frozen=True)
class Plan:
    study: Study
    participant: str | None = None

    @cached_property
    def materials(self) -> Materials | None:
        """None for a paradigm that has no texts."""
        folder, settings = self.study.materials_dir, self.study.settings
        is_own = ":" in settings.paradigm
        if self.shows_names or (is_own and not find_file(folder, settings.materials.texts)):
            return None
        refuse_leftover_samples(folder, settings.materials)
        return load_materials(folder, settings.materials)

    @property
    def shows_names(self) -> bool:
        return self.study.settings.paradigm == "names"

    @cached_property
    def schedules(self) -> list[Schedule]:
        """One for each list, so that together they hold every text."""
        texts = self.materials.texts if self.materials else ()
        n_lists = count_lists([text for text in texts if not text.practice])
        settings = self.study.settings
        return [
            build_schedule(
                settings.paradigm,
                self.study.root,
                settings,
                settings.materials,
                self.participant or ANYONE,
                number,
                settings.seed,
                simulated=self.study.is_simulated or not self.participant,
                materials=self.materials,
            )
            for number in range(n_lists)
        ]

    @cached_property
    def screens(self) -> list[Screen]:
        """All that anyone could see, the spare names included."""
        screens = [screen for schedule in self.schedules for screen in schedule.screens]
        if self.shows_names:
            famous = famous_entities(self.study.materials_dir, self.language)
            screens += [Screen("word", e.name, text_id=e.id, position=1) for e in famous]
        return screens

    @cached_property
    def words(self) -> pd.DataFrame:
        tables = [schedule.words for schedule in self.schedules]
        return pd.concat(tables, ignore_index=True).drop_duplicates(WORD_ID)

    @property
    def language(self) -> str:
        return self.study.settings.materials.language

    @cached_property
    def longest_s(self) -> float:
        return max(schedule.expected_s() for schedule in self.schedules)


def describe_plan(plan: Plan) -> Iterator[Finding]:
    counts = [
        (
            len({s.text_id for s in screens if s.kind == "word" or s.words}),
            sum(len(s.words) if s.words else s.kind == "word" for s in screens),
            sum(s.kind == "question" for s in screens),
        )
        for screens in ([s for s in each.screens if not s.practice] for each in plan.schedules)
    ]
    texts, words, questions = map(_span, zip(*counts, strict=True))
    shown = f"{texts} names in {words} trials"
    if not plan.shows_names:
        shown = f"{texts} texts with {words} words"
    yield Finding("ok", f"A participant sees {shown}, and {questions} questions.")
    if (n_lists := len(plan.schedules)) > 1:
        yield Finding("ok", f"There are {n_lists} lists, so run participants in sets of {n_lists}.")
    length = f"A run takes about {max(1, round(plan.longest_s / 60))} min, breaks included."
    if plan.longest_s > LONG_RUN_S:
        yield Finding("warning", f"{length} Few people stay attentive for so long.")
    else:
        yield Finding("ok", length)
    unscored = [s.question.prompt for s in plan.screens if s.question and not s.question.answer]
    if unscored:
        yield Finding("warning", f"These have no answer, and are not scored: {listed(unscored)}")


def describe_design(plan: Plan) -> Iterator[Finding]:
    """Says how the columns were understood, since one with an unknown name is merely carried."""
    texts = [text for text in plan.materials.texts if not text.practice] if plan.materials else []
    conditions = Counter(text.condition for text in texts if text.condition)
    if conditions:
        counts = listed(f"{name} ({count})" for name, count in conditions.items())
        n_marked = sum(bool(text.targets) for text in texts)
        yield Finding("ok", f"The conditions are {counts}; {n_marked} texts have a target word.")
    elif len({text.item for text in texts}) < len(texts) and not any(t.list for t in texts):
        yield Finding(
            "warning",
            "Some texts share an item but none has a condition, so each participant reads them "
            "all. If they are versions of one item, call the column that says which `condition`.",
        )


def check_condition_names(plan: Plan) -> Iterator[Finding]:
    settings = plan.study.settings
    known = sorted(set(plan.words["condition"]) - {""})
    named = {
        "condition_codes under [triggers]": settings.triggers.condition_codes,
        "target_codes under [triggers]": settings.triggers.target_codes,
        "contrasts under [analysis]": [c for pair in settings.analysis.contrasts for c in pair],
    }
    for setting, names in named.items():
        if unknown := [name for name in names if name not in known]:
            is_pair = setting.startswith("contrasts")
            form = " The second of a pair is subtracted from the first." if is_pair else ""
            yield Finding(
                "problem",
                f"{setting} in study.toml names {listed(unknown)}, but the materials' conditions "
                f"are: {listed(known) or 'none'}. Correct or remove it.{form}",
            )


def check_names(plan: Plan) -> Iterator[Finding]:
    if not plan.shows_names:
        return
    study = plan.study
    if lacking := missing_texts(famous_entities(study.materials_dir, plan.language)):
        yield Finding(
            "warning", f"The analysis needs materials/pages/ID.txt for {listed(lacking)}."
        )
    if plan.participant is None:
        yield Finding("note", "Add --participant ID to check a participant's own names too.")
        return
    entities = load_entities(study.root, plan.participant, plan.language, study.is_simulated)
    if lacking := missing_texts([entity for entity in entities if entity.personal]):
        yield Finding("warning", f"The analysis needs the interview on {listed(lacking)}.")


def check_plan_balance(plan: Plan) -> Iterator[Finding]:
    words, contrasts = plan.words, plan.study.settings.analysis.contrasts
    if plan.shows_names:
        words, contrasts = _famous_with_ratings(plan), ()
    yield from check_balance(words, plan.language, contrasts)


def _famous_with_ratings(plan: Plan) -> pd.DataFrame:
    """Nobody chooses a participant's own names; the analysis removes their length instead."""
    folder = plan.study.materials_dir
    path = find_file(folder, "entities")
    assert path
    table = read_table(path, ["name"], ["id", "spare"], language=plan.language)
    ratings = table.drop(columns=["id", "spare"], errors="ignore").add_suffix(" rating")
    ratings["text_id"] = [entity.id for entity in famous_entities(folder, plan.language)]
    famous = plan.words[~plan.words["personal"]].drop(columns="personal")
    return famous.merge(ratings, on="text_id")


def _span(counts: tuple[int, ...]) -> str:
    low, high = min(counts), max(counts)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
