"""Puts a study's open and multiple-choice questions to their texts."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd

from ..cache import cache_dir, digest, file_stamp, load_array, save_array
from ..hub import model_stamp
from ..materials import WORD_ID, Materials, Question
from .keys import closest_option, key_agrees
from .recipe import DEFAULT_ANSWERER, STATE_FILE
from .squad import Example, Span

# A key that names the model's own best words outweighs this much of its doubt.
KEY_WEIGHT_NATS = 3.0


def check_questions(materials: Materials, model: str = DEFAULT_ANSWERER) -> list[str]:
    """A warning for each English question that its text does not answer as its key does."""
    return [
        f"Text {question.text_id}, question “{question.prompt}”: {fault}"
        for question, passage, span in _ask(materials, model)
        if (fault := find_fault(question, passage, span))
    ]


def answer_spans(materials: Materials, model: str = DEFAULT_ANSWERER) -> pd.DataFrame:
    """`text_id`, `position` and `answer_span` for every word, in the order of `words()`."""
    marks = {text.id: np.zeros(len(text.words), bool) for text in materials.texts}
    lengths = {text.id: np.array([len(word) for word in text.words]) for text in materials.texts}
    for question, passage, span in _ask(materials, model):
        if _is_answered(question, passage, span):
            stops = np.cumsum(lengths[question.text_id] + 1) - 1
            starts = stops - lengths[question.text_id]
            marks[question.text_id] |= (starts < span.stop) & (stops > span.start)
    marked = [mark for text in materials.texts for mark in marks[text.id]]
    return materials.words()[WORD_ID].assign(answer_span=marked)


def span_questions(materials: Materials) -> list[Question]:
    """The questions that a run of words can answer, which leaves out those of yes or no."""
    return [
        question
        for question in materials.questions
        if not {option.casefold() for option in question.options or (question.answer or "",)}
        <= {"yes", "no", "true", "false"}
        and question.kind != "true_false"
    ]


def fetch_answerer(name: str) -> object:
    """Downloads the model if need be, and returns what changes when the model does."""
    checkpoint = Path(name).expanduser() / STATE_FILE
    return file_stamp(checkpoint) if checkpoint.exists() else model_stamp(name)


def find_fault(question: Question, passage: str, span: Span) -> str | None:
    """What is amiss with a question, given the likeliest words of its text."""
    found = span.text(passage)
    if not _is_answered(question, passage, span):
        return "the text does not seem to answer it. Check that a reader could."
    if not question.answer or key_agrees(question, found):
        return None
    option = closest_option(question, found)
    rival = f", as in the option “{option}”" if option and option != found else ""
    return (
        f"the key is “{question.answer}”, but the text seems to say “{found}”{rival}. "
        "Check the key."
    )


def _is_answered(question: Question, passage: str, span: Span) -> bool:
    return span.lead + KEY_WEIGHT_NATS * key_agrees(question, span.text(passage)) > 0


def _ask(materials: Materials, model: str) -> Iterator[tuple[Question, str, Span]]:
    passages = {text.id: " ".join(text.words) for text in materials.texts}
    questions = span_questions(materials)
    examples = [Example(question.prompt, passages[question.text_id]) for question in questions]
    spans = _cached_spans(examples, model) if examples else []
    return zip(questions, (example.passage for example in examples), spans, strict=True)


def _cached_spans(examples: Sequence[Example], model: str) -> list[Span]:
    """`check` and the word table ask the same questions, and after an edit most are the same."""
    stamp = fetch_answerer(model)
    paths = {
        each: cache_dir() / "answers" / f"{digest(model, stamp, each.question, each.passage)}.npy"
        for each in examples
    }
    spans = {
        example: Span(int(row[0]), int(row[1]), float(row[2]))
        for example, path in paths.items()
        if (row := load_array(path)) is not None
    }
    if new := [example for example in paths if example not in spans]:
        from .answering import find_spans
        from .checkpoints import load_answerer

        for example, span in zip(new, find_spans(load_answerer(model), new), strict=True):
            save_array(paths[example], np.array(astuple(span)))
            spans[example] = span
    return [spans[example] for example in examples]
