"""Whether every screen can be drawn in the study's font, and fits."""

from collections.abc import Iterable, Iterator

from ...experiments.presenter.fonts import cannot_shape, fonts_that_draw
from ...experiments.presenter.pictures import fits, full_text
from ...experiments.presenter.typesetting import Typesetter
from ...experiments.schedule import Screen
from ...experiments.settings import ExperimentSettings
from .findings import Finding, listed

# Sizes are in degrees, so only the shape counts. Few monitors are flatter than this.
USUAL_SIZE_PX = (1920, 1080)


def check_drawing(
    screens: Iterable[Screen],
    settings: ExperimentSettings,
    size_px: tuple[int, int] = USUAL_SIZE_PX,
) -> Iterator[Finding]:
    typesetter = Typesetter(settings.display, size_px)
    font = typesetter.font
    unscheduled = [
        Screen("message", settings.wording.hold),
        Screen("message", settings.wording.resume),
    ]
    different = {(s.kind, full_text(s, settings)): s for s in (*screens, *unscheduled)}
    lacking = {text: s for (_, text), s in different.items() if font.lacks(text)}
    unshaped = [s for (_, text), s in different.items() if cannot_shape(text)]
    too_large = [s for s in different.values() if not fits(s, settings, typesetter)]
    if lacking:
        others = fonts_that_draw("".join(lacking))
        advice = (
            f"These installed fonts can: {listed(others)}" if others else "Install one that can"
        )
        yield Finding(
            "problem",
            f"The font {font.name} cannot draw {listed(map(_named, lacking.values()))}. "
            f"{advice}; name it as font under [display] in study.toml.",
        )
    if unshaped:
        yield Finding(
            "problem",
            f"The letters of {listed(map(_named, unshaped))} would not be joined or ordered "
            "rightly. Install the FriBiDi library, which Pillow needs for such scripts.",
        )
    if too_large:
        yield Finding(
            "problem",
            f"Too large for the screen: {listed(map(_named, too_large))}. Shorten the text, or "
            "lower word_size_deg or message_size_deg under [display] in study.toml "
            "(for whole sentences, text_size_deg under [natural]).",
        )
    if not (lacking or unshaped or too_large):
        yield Finding("ok", f"Every screen can be drawn in {font.name}, and fits.")


def _named(screen: Screen) -> str:
    """This may be pasted into a log or an email, so private text goes by its id."""
    if screen.private:
        return f"the {screen.kind} of {screen.text_id}"
    text = " ".join(screen.text.split())
    quoted = f"“{text[:40]}…”" if len(text) > 40 else f"“{text}”"
    if screen.kind == "word":
        return f"{quoted} (text {screen.text_id}, word {screen.position})"
    return f"the {screen.kind} {quoted}"
