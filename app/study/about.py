"""What is asked once about each participant."""

import sys
from collections.abc import Callable
from typing import Any

from ..errors import StudyError


def _age(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 120):
        raise ValueError("give the age in whole years")
    return int(text)


def _language(text: str) -> str:
    if len(text) > 100:
        raise ValueError("give a language's name")
    return text


def _one_of(*choices: str) -> Callable[[str], str]:
    def choose(text: str) -> str:
        for choice in choices:
            if choice.startswith(text.lower()):
                return choice
        raise ValueError(f"give one of {', '.join(choices)}")

    return choose


QUESTIONS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "age": ("Age in years", _age),
    "sex": ("Sex (female, male, other)", _one_of("female", "male", "other")),
    "handedness": (
        "Handedness (right, left, ambidextrous)",
        _one_of("right", "left", "ambidextrous"),
    ),
    "native_language": ("Native language", _language),
    "consent_to_share": (
        "Consent to share the data (yes, no)",
        lambda text: _one_of("yes", "no")(text) == "yes",
    ),
}


def gather_about(given: dict[str, str | None], earlier: dict[str, Any] | None) -> dict[str, Any]:
    """Options come first, then earlier answers. At a first run, a terminal asks for the rest."""
    about: dict[str, Any] = dict.fromkeys(QUESTIONS) | (earlier or {})
    for name, (question, parse) in QUESTIONS.items():
        if text := (given.get(name) or "").strip():
            try:
                about[name] = parse(text)
            except ValueError as error:
                raise StudyError(f"{question.partition(' (')[0]} '{text}': {error}.") from None
    missing = [name for name in QUESTIONS if about[name] is None]
    if earlier is None and missing and sys.stdin and sys.stdin.isatty():
        print("About the participant (Enter leaves an answer open):")
        about |= {name: _ask(*QUESTIONS[name]) for name in missing}
    return about


def _ask(question: str, parse: Callable[[str], Any]) -> Any:
    while True:
        try:
            text = input(f"  {question}: ").strip()
            return parse(text) if text else None
        except ValueError as error:
            print(f"  Please {error}.")
        except EOFError:
            return None
