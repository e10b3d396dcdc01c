"""Comprehension questions, from a file of their own or from columns beside the texts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .errors import StimulusError
from .tables import as_flag, column_key, read_table

Kind = Literal["true_false", "choice", "typed"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("truefalse", "true/false", "yesno", "yes/no"), "true_false"),
    **dict.fromkeys(("choice", "multiplechoice"), "choice"),
    **dict.fromkeys(("typed", "open", "text"), "typed"),
}
# German, French, Spanish, Italian and Dutch headers.
_TRANSLATED = {
    "question": ("frage", "aussage", "pregunta", "domanda", "vraag"),
    "answer": ("antwort", "richtigeantwort", "réponse", "respuesta", "risposta", "antwoord"),
    "options": ("optionen", "opciones", "opzioni", "opties"),
}
_ALIASES = {
    "text_id": ("id", "text", "item"),
    "question": ("prompt", "statement", *_TRANSLATED["question"]),
    "answer": ("correct_answer", "correct", *_TRANSLATED["answer"]),
    "options": ("choices", *_TRANSLATED["options"]),
    "kind": ("question_type", "type"),
}
_OPTION_COLUMN = re.compile(r"(?:option|choice|answer)(?:\d+|[a-h])|[a-h]")
_INLINE_FIELDS = {"correctanswer": "answer"} | {
    name: field for field, names in _TRANSLATED.items() for name in (field, *names)
}
_INLINE_COLUMN = re.compile(rf"({'|'.join(_INLINE_FIELDS)})(\d*)")


@dataclass(frozen=True)
class Question:
    text_id: str
    prompt: str
    kind: Kind = "true_false"
    options: tuple[str, ...] = ()
    """`("true", "false")`, the choices, or nothing for a typed answer."""
    answer: str | None = None
    """One of the options, or the text to type. None if the materials do not say: not scored."""


def read_questions(
    path: Path, text_ids: Mapping[str, Sequence[str]], language: str = "en"
) -> list[Question]:
    """`text_ids` gives the texts that an id stands for: itself, or all the variants of an item."""
    table = read_table(
        path, ["question", "text_id"], ["answer", "options", "kind"], _ALIASES, language
    )
    option_columns = [name for name in table if _OPTION_COLUMN.fullmatch(column_key(name))]
    questions = []
    for number, row in table.to_dict("index").items():
        where = f"{path.name} row {number}"
        if row["text_id"] not in text_ids:
            raise StimulusError(
                f"{where}: no text or item has the id '{row['text_id']}'. "
                f"Use one of the texts' ids, such as {next(iter(text_ids), '1')}."
            )
        options = [*row.get("options", "").split("|"), *(row[name] for name in option_columns)]
        fields = row["question"], row.get("answer", ""), options, where, row.get("kind", "")
        questions += [_question(text_id, *fields) for text_id in text_ids[row["text_id"]]]
    return questions


def take_questions(text_id: str, cells: dict[str, str], where: str) -> list[Question]:
    """Remove the columns question, answer and options (or question1…) from a text's row."""
    numbered: dict[str, dict[str, str]] = {}
    for name in cells:
        if match := _INLINE_COLUMN.fullmatch(column_key(name)):
            numbered.setdefault(match[2], {})[_INLINE_FIELDS[match[1]]] = name
    questions = []
    for names in numbered.values():
        if "question" in names:
            row = {field: cells.pop(name) for field, name in names.items()}
            if row["question"]:
                options = row.get("options", "").split("|")
                questions.append(
                    _question(text_id, row["question"], row.get("answer", ""), options, where)
                )
    return questions


def _question(
    text_id: str, prompt: str, answer: str, options: list[str], where: str, kind_name: str = ""
) -> Question:
    prompt = " ".join(prompt.split())
    choices = tuple(option.strip() for option in options if option.strip())
    if not prompt:
        raise StimulusError(f"{where}: the question is empty. Fill or delete the row.")
    if kind_name and column_key(kind_name) not in _KINDS:
        raise StimulusError(f"{where}: the kind must be true_false, choice or typed.")
    truth = as_flag(answer)
    implied = "choice" if choices else "typed" if answer and truth is None else "true_false"
    kind = _KINDS.get(column_key(kind_name), implied)
    if kind == "typed":
        return Question(text_id, prompt, kind, (), answer or None)
    if kind == "true_false":
        if answer and truth is None:
            raise StimulusError(f"{where}: the answer must be true or false, not '{answer}'.")
        return Question(
            text_id, prompt, kind, ("true", "false"), str(truth).lower() if answer else None
        )
    if len(set(choices)) < max(2, len(choices)):
        raise StimulusError(
            f"{where}: a choice needs two or more different options, with | between them."
        )
    return Question(text_id, prompt, kind, choices, _chosen(answer, choices, where))


def _chosen(answer: str, options: tuple[str, ...], where: str) -> str | None:
    """The option that an answer gives in full, by its number or by its letter."""
    if not answer or answer in options:
        return answer or None
    names = {str(number): option for number, option in enumerate(options, start=1)}
    names |= dict(zip("abcdefgh", options, strict=False))
    names |= {option.casefold(): option for option in options}
    if answer.casefold() not in names:
        raise StimulusError(
            f"{where}: the answer '{answer}' is none of the options ({' | '.join(options)})."
        )
    return names[answer.casefold()]
