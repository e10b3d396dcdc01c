"""What each kind of screen looks like. A new kind is one function and one entry in PICTURES."""

from collections.abc import Callable

from PIL import Image

from ..schedule import Screen
from ..settings import ExperimentSettings
from ..wording import fill, key_label, option_keys
from .typesetting import Typesetter

PICTURES: dict[str, Callable[[Typesetter, str], Image.Image | None]] = {
    "word": Typesetter.word,
    "fixation": Typesetter.word,
    "blank": lambda typesetter, text: None,
    "sentence": Typesetter.paragraphs,
    "message": Typesetter.paragraphs,
    "question": Typesetter.paragraphs,
}


def picture(
    screen: Screen, settings: ExperimentSettings, typesetter: Typesetter, typed: str = ""
) -> Image.Image | None:
    """The image for the middle of the screen."""
    return PICTURES[screen.kind](typesetter, full_text(screen, settings, typed))


def full_text(screen: Screen, settings: ExperimentSettings, typed: str = "") -> str:
    """The screen's own text with its options and the hint on what to press."""
    if screen.kind == "message" and screen.duration_s is None:
        return f"{screen.text}\n\n{fill(settings.wording.continue_hint, settings)}".strip()
    question = screen.question
    if question is None:
        return screen.text
    if question.kind == "typed":
        return f"{screen.text}\n\n{typed}_\n\n{fill(settings.wording.typing_hint, settings)}"
    keys = option_keys(settings, question.kind)
    options = [
        f"{key_label(settings, key, button)}: {option}"
        for button, (key, option) in enumerate(zip(keys, question.options, strict=False))
    ]
    separator = " " * 12 if question.kind == "true_false" else "\n"
    return f"{screen.text}\n\n{separator.join(options)}"
