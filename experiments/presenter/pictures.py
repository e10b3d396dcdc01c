"""What each kind of screen looks like. A new kind is one function and one entry in LAYOUTS."""

from collections.abc import Callable

from PIL import Image

from ..schedule import Screen
from ..settings import ExperimentSettings
from ..wording import fill, key_label, option_keys
from .page import is_placed, page_fits, page_picture
from .typesetting import Layout, Typesetter

LAYOUTS: dict[str, Callable[[Typesetter, str], Layout]] = {
    "word": Typesetter.word,
    "fixation": Typesetter.word,
    "blank": Typesetter.word,
    "sentence": Typesetter.paragraphs,
    "message": Typesetter.paragraphs,
    "question": Typesetter.question,
}


def picture(
    screen: Screen, settings: ExperimentSettings, typesetter: Typesetter, typed: str = ""
) -> Image.Image | None:
    """The image for the middle of the screen, or None if it is empty."""
    if is_placed(screen):
        return page_picture(screen, settings.natural, typesetter)
    text = full_text(screen, settings, typed)
    return typesetter.render(LAYOUTS[screen.kind](typesetter, text)) if text else None


def fits(screen: Screen, settings: ExperimentSettings, typesetter: Typesetter) -> bool:
    if is_placed(screen):
        return page_fits(screen, settings.natural, typesetter)
    return typesetter.fits(LAYOUTS[screen.kind](typesetter, full_text(screen, settings)))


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
