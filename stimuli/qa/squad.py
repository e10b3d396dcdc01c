"""Reads SQuAD 1.1 and 2.0 files, and files of predictions."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..errors import StimulusError

MAX_FILE_BYTES = 500_000_000  # SQuAD 2.0's training set has 42 MB.

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Example:
    """A question on a passage. With no `answers`, the passage does not answer it."""

    question: str
    passage: str
    answers: tuple[str, ...] = ()
    answer_start: int = 0  # Of the first answer, in characters.
    id: str = ""
    article: str = ""


@dataclass(frozen=True)
class Span:
    """The likeliest characters of a passage, and by how many nats they beat "no answer"."""

    start: int
    stop: int
    lead: float

    @property
    def is_answer(self) -> bool:
        return self.lead > 0

    def text(self, passage: str) -> str:
        return passage[self.start : self.stop].strip()


class _Answer(BaseModel):
    text: str
    answer_start: int


class _Question(BaseModel, coerce_numbers_to_str=True):
    id: str
    question: str
    answers: list[_Answer]
    is_impossible: bool = False


class _Paragraph(BaseModel):
    context: str
    qas: list[_Question]


class _Article(BaseModel):
    title: str = ""
    paragraphs: list[_Paragraph]


class _Squad(BaseModel):
    data: list[_Article]


def read_squad(path: Path) -> list[Example]:
    examples: dict[str, Example] = {}
    for number, article in enumerate(_parse(path, _Squad, "a SQuAD file").data, start=1):
        for paragraph in article.paragraphs:
            for entry in paragraph.qas:
                if entry.id in examples:
                    raise StimulusError(f"{path}: two questions have the id {entry.id!r}.")
                answers = [] if entry.is_impossible else entry.answers
                examples[entry.id] = Example(
                    entry.question,
                    paragraph.context,
                    tuple(answer.text for answer in answers),
                    answers[0].answer_start if answers else 0,
                    entry.id,
                    article.title or f"{path.name} article {number}",
                )
    if not examples:
        raise StimulusError(f"{path} holds no questions.")
    return list(examples.values())


def read_predictions(path: Path) -> dict[str, str]:
    return _parse(path, dict[str, str], 'a file of predictions like {"question id": "answer"}')


def _parse(path: Path, shape: type[Parsed], description: str) -> Parsed:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise StimulusError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
    try:
        # Given bytes, json reads UTF-8, UTF-16 and UTF-32, with or without a byte-order mark.
        return TypeAdapter(shape).validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top level"
        raise StimulusError(f"{path} is not {description}: at {place}, {fault['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise StimulusError(f"{path} is not JSON in Unicode: {error}.") from None
