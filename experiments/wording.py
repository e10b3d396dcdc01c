"""Filling in the sentences that the participant reads."""

import re

from .settings import ExperimentSettings


def fill(sentence: str, settings: ExperimentSettings, **values: object) -> str:
    """Replaces each {name} that is known. Any other braces are the user's own text."""
    keys = settings.responses
    known = {
        "continue_key": key_label(settings, keys.continue_key, 0),
        "yes_key": key_label(settings, keys.yes_key, 0),
        "no_key": key_label(settings, keys.no_key, 1),
        **values,
    }
    return re.sub(r"\{(\w+)\}", lambda match: str(known.get(match[1], match[0])), sentence)


def key_label(settings: ExperimentSettings, key: str, button: int) -> str:
    """What to tell the participant to press: the button if there is one, or else the key."""
    if settings.responses.button_port and button < len(settings.responses.button_bytes):
        return settings.wording.button_label.replace("{number}", str(button + 1))
    return settings.wording.space_label if key.lower() == "space" else key.upper()


def option_keys(settings: ExperimentSettings, question_kind: str) -> tuple[str, ...]:
    """The key for each option of a question, in order."""
    keys = settings.responses
    return (keys.yes_key, keys.no_key) if question_kind == "true_false" else keys.choice_keys
