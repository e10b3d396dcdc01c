"""Puts a study's open and multiple-choice questions to their texts."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz.fuzz import ratio

from ..cache import cache_dir, digest, file_stamp, load_array, save_array
from ..hub import model_stamp
from ..materials import WORD_ID, Materials, Question
from ..topics.tokens import STOP_WORDS
from .recipe import DEFAULT_ANSWERER, STATE_FILE
from .scoring import answer_words
from .squad import Example, Span

SAME_WORD_RATIO = 80  # Lets "apple" pass for "apples", and "colour" for "color".
_NUMBER_NAMES = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {name: str(number) for number, name in enumerate(_NUMBER_NAMES.split())}


def check_questions(materials: Materials, model: str = DEFAULT_ANSWERER) -> list[str]:
    """A warning for each English question that its text does not answer as its key does."""
    return [
        f"Text {question.text_id}, question “{question.prompt}”: {fault}"
        for question, passage, span in _ask(materials, model)
        if (fault := find_fault(question, span.text(passage), span.is_answer))
    ]


def answer_spans(materials: Materials, model: str = DEFAULT_ANSWERER) -> pd.DataFrame:
    """`text_id`, `position` and `answer_span` for every word, in the order of `words()`."""
    marks = {text.id: np.zeros(len(text.words), bool) for text in materials.texts}
    lengths = {text.id: np.array([len(word) for word in text.words]) for text in materials.texts}
    for question, passage, span in _ask(materials, model):
        if span.is_answer or not find_fault(question, span.text(passage), span.is_answer):
            stops = np.cumsum(lengths[question.text_id] + 1) - 1
            starts = stops - lengths[question.text_id]
            marks[question.text_id] |= (starts < span.stop) & (stops > span.start)
    marked = [mark for text in materials.texts for mark in marks[text.id]]
    return materials.words()[WORD_ID].assign(answer_span=marked)


def find_fault(question: Question, found: str, is_answer: bool) -> str | None:
    """What is amiss, given the likeliest words of the text and whether they seem to answer."""
    key = question.answer
    fits = {option: _fit(option, found) for option in question.options or ([key] if key else [])}
    best = max(fits, key=fits.__getitem__, default=None)
    if key and fits[key] >= 0.5 and fits[key] == max(fits.values()):
        return None
    if not is_answer:
        return "the text does not seem to answer it. Check that a reader could."
    if not key or 0 < fits[key] == max(fits.values()):
        return None
    rival = f", as in the option “{best}”" if best and fits[best] else ""
    return f"the key is “{key}”, but the text seems to say “{found}”{rival}. Check the key."


def _fit(option: str, found: str) -> float:
    """The share of the option's words that were found, with a little for the reverse share."""
    wanted, given = _telling_words(option), _telling_words(found)
    if not wanted or not given:
        return 0.0
    shared = sum(any(_same_word(word, other) for other in given) for word in wanted)
    return shared / len(wanted) + 0.01 * shared / len(given)


def _telling_words(phrase: str) -> list[str]:
    words = [_DIGITS.get(word, word) for word in answer_words(phrase.replace("-", " "))]
    return [word for word in words if word not in STOP_WORDS] or words


def _same_word(one: str, other: str) -> bool:
    return one == other or (one.isalpha() and ratio(one, other) > SAME_WORD_RATIO)


def _ask(materials: Materials, model: str) -> Iterator[tuple[Question, str, Span]]:
    passages = {text.id: " ".join(text.words) for text in materials.texts}
    questions = [question for question in materials.questions if _has_span(question)]
    examples = [Example(question.prompt, passages[question.text_id]) for question in questions]
    spans = _cached_spans(examples, model) if examples else []
    return zip(questions, (example.passage for example in examples), spans, strict=True)


def _has_span(question: Question) -> bool:
    """No run of words answers yes or no."""
    options = {option.casefold() for option in question.options or (question.answer or "",)}
    return question.kind != "true_false" and not options <= {"yes", "no", "true", "false"}


def _cached_spans(examples: Sequence[Example], model: str) -> list[Span]:
    """`check` and the word table ask the same questions, and loading the model takes seconds."""
    checkpoint = Path(model).expanduser() / STATE_FILE
    stamp = file_stamp(checkpoint) if checkpoint.exists() else model_stamp(model)
    key = digest(model, stamp, [(example.question, example.passage) for example in examples])
    path = cache_dir() / "answers" / f"{key}.npy"
    rows = load_array(path)
    if rows is None:
        from .answering import find_spans
        from .checkpoints import load_answerer

        rows = np.array([astuple(span) for span in find_spans(load_answerer(model), examples)])
        save_array(path, rows)
    return [Span(start, stop, bool(is_answer)) for start, stop, is_answer in rows.tolist()]
