"""Text as images. No window is needed, so `check` measures exactly what a run will show."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace

from PIL import Image, ImageColor, ImageDraw, ImageFont, features

from ..errors import ExperimentError
from ..settings import DisplaySettings
from .fonts import find_font

LINE_SPACING = 1.5
PARAGRAPH_WIDTH = 0.8
BANNER_HEIGHT = 0.06


@dataclass(frozen=True)
class Layout:
    """Lines to be centred on the screen."""

    lines: tuple[str, ...]
    font: ImageFont.FreeTypeFont
    direction: str | None = None
    n_listed: int = 0
    """The last so many lines start under each other, as a list does."""

    def size_px(self) -> tuple[int, int]:
        """With a margin for overhanging letters and stacked accents."""
        width = max(self.font.getlength(line, direction=self.direction) for line in self.lines)
        height = LINE_SPACING * self.font.size * len(self.lines)
        return _even(width + self.font.size), _even(height + self.font.size)


class Typesetter:
    def __init__(
        self, display: DisplaySettings, size_px: tuple[int, int], right_to_left: bool = False
    ) -> None:
        """`size_px` stands for the whole monitor, so that a window is a scale model of it."""
        self.size_px = size_px
        self.px_per_cm = size_px[0] / display.screen_width_cm
        self._distance_cm = display.distance_cm
        self.ink = _colour(display.text_colour, "text_colour")
        self.background = _colour(display.background_colour, "background_colour")
        if self.ink == self.background:
            raise ExperimentError(
                "text_colour and background_colour are the same, so nothing could be read. "
                "Change one under [display] in study.toml."
            )
        self.font = find_font(display.font)
        self.word_font = self.font.at(self.px(display.word_size_deg))
        self.message_font = self.font.at(self.px(display.message_size_deg))
        # Alone on the screen, "1948," has no letters to say on which side its comma goes.
        self._word_direction = "rtl" if right_to_left and features.check("raqm") else None

    def px(self, angle_deg: float) -> float:
        return 2 * self._distance_cm * math.tan(math.radians(angle_deg) / 2) * self.px_per_cm

    def word(self, text: str) -> Layout:
        return Layout((_composed(" ".join(text.split())),), self.word_font, self._word_direction)

    def paragraphs(self, text: str) -> Layout:
        """Centred lines, wrapped to the screen."""
        return Layout(tuple(self.wrap(_composed(text), self.message_font)), self.message_font)

    def question(self, text: str) -> Layout:
        """The last paragraph holds the options."""
        options = self.paragraphs(text.rpartition("\n\n")[2]).lines
        return replace(self.paragraphs(text), n_listed=0 if self._word_direction else len(options))

    def render(self, layout: Layout) -> Image.Image:
        width, height = layout.size_px()
        image = Image.new("RGB", (width, height), self.background)
        draw = ImageDraw.Draw(image)
        font, first_listed = layout.font, len(layout.lines) - layout.n_listed
        list_width = max(map(font.getlength, layout.lines[first_listed:]), default=0)
        for row, line in enumerate(layout.lines):
            y = round(height / 2 + LINE_SPACING * font.size * (row - (len(layout.lines) - 1) / 2))
            x, anchor = (width, "mm") if row < first_listed else (width - list_width, "lm")
            draw.text((x // 2, y), line, self.ink, font, anchor, direction=layout.direction)
        return image

    def banner(self, text: str) -> Image.Image:
        width, height = self.size_px[0], _even(BANNER_HEIGHT * self.size_px[1])
        image = Image.new("RGB", (width, height), "#ffb000")
        size_px = 0.6 * height
        font = find_font(DisplaySettings().font) if self.font.lacks(text) else self.font
        size_px *= min(1, 0.95 * width / font.at(size_px).getlength(text))
        centre = (width / 2, height / 2)
        ImageDraw.Draw(image).text(centre, text, "black", font.at(size_px), anchor="mm")
        return image

    def fits(self, layout: Layout) -> bool:
        width, height = layout.size_px()
        return width <= self.size_px[0] and height <= self.size_px[1] * (1 - 2 * BANNER_HEIGHT)

    def wrap(self, text: str, font: ImageFont.FreeTypeFont) -> list[str]:
        width_px = PARAGRAPH_WIDTH * self.size_px[0]
        lines = []
        for paragraph in text.expandtabs(4).split("\n"):
            line = ""
            for word in re.findall(r" *[^ ]+", paragraph):
                # Chinese and Japanese have no spaces to break at.
                for piece in word if font.getlength(word) > width_px else [word]:
                    if line and font.getlength(line + piece) > width_px:
                        lines.append(line)
                        line, piece = "", piece.lstrip()
                    line += piece
            lines.append(line)
        return lines


def reads_right_to_left(text: str) -> bool:
    classes = [unicodedata.bidirectional(character) for character in text]
    return classes.count("R") + classes.count("AL") > classes.count("L")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _even(length_px: float) -> int:
    """Centred on the screen, an image with even sides lies exactly on its pixels."""
    return 2 * math.ceil(length_px / 2)


def _colour(name: str, setting: str) -> tuple[int, ...]:
    try:
        return ImageColor.getrgb(name)[:3]
    except ValueError:
        raise ExperimentError(
            f"{setting} under [display] in study.toml is '{name}', which is not a colour. "
            "Use a name such as white or a code such as #404040."
        ) from None
