"""Whole sentences, read normally or in search of a relation (the Cognitive state paper, 3)."""

from collections import defaultdict
from dataclasses import replace

from ...stimuli.materials import Question, Text
from ...stimuli.splitting import join_words
from ...stimuli.tasks import NORMAL, TASK_SPECIFIC, Relation, relation_of
from ..errors import ExperimentError
from ..presenter.page import TARGET_PLACES, starting_place
from ..presenter.typesetting import reads_right_to_left
from ..schedule import Schedule, Screen
from ..wording import fill
from .design import Design
from .lists import count_lists
from .reading import participant_texts, questions_to_ask

Blocks = list[list[Screen]]


def natural(design: Design) -> Schedule:
    practice, texts = participant_texts(design, design.settings.natural)
    # Lists change fastest, so that neither the order nor the tasks go with one list.
    turn = design.number // count_lists([t for t in design.materials.texts if not t.practice])
    searched = _searched_ids(design, texts, (turn + turn // 2) % 2)
    tasks = [
        _normal_reading(design, practice, [text for text in texts if text.id not in searched]),
        _task_specific_reading(design, [text for text in texts if text.id in searched]),
    ]
    blocks = [block for task in (tasks[::-1] if turn % 2 else tasks) for block in task]
    searched |= {text.id for text in design.materials.texts if text.practice and relation_of(text)}
    words = design.materials.words()
    words["task"] = words["text_id"].isin(searched).map({True: TASK_SPECIFIC, False: NORMAL})
    return Schedule.of([*blocks, design.goodbye()], words)


def _searched_ids(design: Design, texts: list[Text], half: int) -> set[str]:
    """Texts with a relation and no fixed task alternate, within each relation and answer."""
    shown = {text.id for text in texts}
    alike: dict[Relation, list[str]] = defaultdict(list)
    for text in design.materials.texts:
        if text.id in shown and (relation := relation_of(text)):
            alike[relation].append(text.id)
    fixed = [name for relation, ids in alike.items() if relation.is_fixed for name in ids]
    free = [name for relation, ids in alike.items() if not relation.is_fixed for name in ids]
    return {*fixed, *free[half::2]}


def _normal_reading(design: Design, practice: list[Text], texts: list[Text]) -> Blocks:
    if not texts:
        return []
    wording, questions = design.settings.wording, questions_to_ask(design, design.settings.natural)
    every = design.settings.natural.break_every_texts
    blocks = [design.message(wording.normal_instructions)]
    if practice := [text for text in practice if not relation_of(text)]:
        blocks += [_trial(design, text, questions[text.id]) for text in practice]
        blocks.append(design.message(wording.practice_end))
    blocks.append(_validation(design))
    for done, text in enumerate(texts, start=1):
        blocks.append(_trial(design, text, questions[text.id]))
        if rest := design.rest(done, len(texts), every):
            blocks += [rest, _validation(design)]
    return blocks


def _task_specific_reading(design: Design, texts: list[Text]) -> Blocks:
    wording = design.settings.wording
    by_name: dict[str, list[tuple[Text, Relation]]] = defaultdict(list)
    for text in texts:
        if relation := relation_of(text):
            by_name[relation.key].append((text, relation))
    blocks: Blocks = []
    for own in by_name.values():
        name = own[0][1].name
        blocks.append(design.message(wording.relation_instructions, relation=name))
        for text, relation in _examples(design, own[0][1]):
            question = _judgement(design, text, relation)
            feedback = design.message(wording.example_answer, answer=question.answer)
            blocks.append(_trial(design, text, [question]) + feedback)
        blocks.append(_validation(design))
        blocks += [_trial(design, text, [_judgement(design, text, r)]) for text, r in own]
    return blocks


def _examples(design: Design, wanted: Relation) -> list[tuple[Text, Relation]]:
    n_needed = design.settings.natural.examples
    found = [
        (text, relation)
        for text in design.materials.texts
        if text.practice and (relation := relation_of(text)) and relation.key == wanted.key
    ]
    if len(found) < n_needed:
        raise ExperimentError(
            f"The relation '{wanted.name}' has {len(found)} of {n_needed} examples. Add them to "
            "the practice texts, or lower examples under [natural] in study.toml."
        )
    return found[:n_needed]


def _judgement(design: Design, text: Text, relation: Relation) -> Question:
    wording = design.settings.wording
    prompt = fill(wording.relation_question, design.settings, relation=relation.name)
    options = wording.yes_label, wording.no_label
    answer = None if relation.is_present is None else options[not relation.is_present]
    return Question(text.id, prompt, "true_false", options, answer)


def _validation(design: Design) -> list[Screen]:
    settings = design.settings.natural
    if not settings.validation:
        return []
    # The eyes rest in the middle after a message, so the first target is there.
    places = [TARGET_PLACES[0], *(TARGET_PLACES[1 + i] for i in design.rng.permutation(8))]
    targets = [Screen("target", "", settings.target_ms / 1000, place=place) for place in places]
    return design.message(design.settings.wording.validation_instructions) + targets


def _trial(design: Design, text: Text, questions: list[Question]) -> list[Screen]:
    settings, running = design.settings.natural, join_words(text.words)[0]
    place = starting_place(reads_right_to_left(running))
    screens = [replace(own, place=place) for own in design.fixation(settings.fixation_ms, text.id)]
    screens.append(Screen("sentence", running, text_id=text.id, words=text.words))
    screens += design.blank(settings.after_text_ms, text.id)
    screens += [screen for question in questions for screen in design.ask(question)]
    return [replace(screen, practice=text.practice) for screen in screens]
