"""Scoring an answer and describing it for the recording."""

from typing import Any

from .schedule import Screen


def answer_fields(index: int, screen: Screen, response: str, rt_s: float | None) -> dict[str, Any]:
    """The log's `answer` entry. An empty response means that time ran out."""
    question = screen.question
    assert question is not None
    if not question.answer:
        correct = None
    elif question.kind == "typed":
        correct = _plain(response) in map(_plain, [question.answer, *question.answer.split("|")])
    else:
        correct = response == question.answer
    return {
        "screen": index,
        "text_id": screen.text_id,
        "kind": question.kind,
        # Only yes and no are sure to say nothing personal.
        "response": "" if screen.private and question.kind != "true_false" else response,
        "correct": correct,
        "n_options": len(question.options),
        "rt_s": rt_s,
        "practice": screen.practice,
    }


def right_answer(screen: Screen) -> str:
    """What an attentive participant would respond."""
    question = screen.question
    assert question is not None
    return question.answer or next(iter(question.options), "?")


def _plain(typed: str) -> str:
    """Case, spacing and closing punctuation do not make a typed answer wrong."""
    return " ".join(typed.casefold().split()).rstrip(".!?。")
