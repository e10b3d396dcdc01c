"""Reading word by word (the Factuality paper, section 3.3), with questions after each text."""

import unicodedata
from collections import defaultdict
from dataclasses import replace

from ...stimuli.materials import Question, Text
from ..errors import ExperimentError
from ..schedule import Schedule, Screen
from ..settings import TextSettings
from .design import Design
from .lists import shuffled, texts_of_list


def reading(design: Design) -> Schedule:
    settings, wording = design.settings.reading, design.settings.wording
    practice, texts = participant_texts(design, settings)
    questions = questions_to_ask(design, settings)
    blocks = [design.message(wording.reading_instructions)]
    if practice:
        blocks.append(design.message(wording.practice_start))
        blocks += [_trial(design, text, questions[text.id]) for text in practice]
        blocks.append(design.message(wording.practice_end))
    for done, text in enumerate(texts, start=1):
        blocks.append(_trial(design, text, questions[text.id]))
        blocks.append(design.rest(done, len(texts), settings.break_every_texts))
    return Schedule.of([*blocks, design.goodbye()], design.materials.words())


def participant_texts(design: Design, settings: TextSettings) -> tuple[list[Text], list[Text]]:
    """This participant's practice texts and their list of the others, each in its order."""
    practice = [text for text in design.materials.texts if text.practice and settings.practice]
    texts = [text for text in design.materials.texts if not text.practice]
    if not texts:
        raise ExperimentError("The materials hold only practice texts. Add the texts to be read.")
    texts = texts_of_list(texts, design.number)
    if settings.order == "shuffled":
        texts = shuffled(texts, settings.max_same_condition, design.rng)
    return practice, texts


def questions_to_ask(design: Design, settings: TextSettings) -> defaultdict[str, list[Question]]:
    """Each text's questions, with their options as they will be shown."""
    wording = design.settings.wording
    by_text: defaultdict[str, list[Question]] = defaultdict(list)
    for question in design.materials.questions:
        if len(by_text[question.text_id]) == settings.questions_per_text:
            continue
        if question.kind == "true_false":
            labels = {"true": wording.true_label, "false": wording.false_label}
            if question.prompt.endswith(("?", "\N{FULLWIDTH QUESTION MARK}", "؟")):
                labels = {"true": wording.yes_label, "false": wording.no_label}
            answer = labels.get(question.answer or "")
            question = replace(question, options=tuple(labels.values()), answer=answer)
        elif settings.shuffle_options:
            order = design.rng.permutation(len(question.options))
            question = replace(question, options=tuple(question.options[i] for i in order))
        by_text[question.text_id].append(question)
    return by_text


def _trial(design: Design, text: Text, questions: list[Question]) -> list[Screen]:
    settings = design.settings.reading
    ready = design.message(design.settings.wording.ready) if settings.wait_before_text else []
    screens = [replace(screen, text_id=text.id) for screen in ready]
    screens += design.fixation(settings.fixation_ms, text.id)
    for position, word in enumerate(text.words, start=1):
        jitter_ms = round(design.rng.uniform(0, settings.jitter_ms))
        duration_s = _word_s(design, word, 0 if settings.blank_ms else jitter_ms)
        screens.append(Screen("word", word, duration_s, text_id=text.id, position=position))
        if settings.blank_ms:
            screens += design.blank(settings.blank_ms + jitter_ms, text.id)
    screens += design.blank(settings.after_text_ms, text.id)
    for question in questions:
        screens += design.ask(question)
    return [replace(screen, practice=True) for screen in screens] if text.practice else screens


def _word_s(design: Design, word: str, jitter_ms: float) -> float | None:
    settings = design.settings.reading
    if settings.pace == "self_paced":
        return None
    if settings.pace == "fixed":
        return (settings.word_ms + jitter_ms) / 1000
    n_characters = sum(not unicodedata.combining(character) for character in word)
    return (settings.base_ms + settings.per_character_ms * n_characters + jitter_ms) / 1000
