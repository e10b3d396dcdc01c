"""Finding a font, and knowing beforehand what it cannot draw."""

import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property

from fontTools.ttLib import TTFont
from fontTools.unicodedata import script
from matplotlib import font_manager
from PIL import ImageFont, features

from ...hardware.suggestions import suggest
from ..errors import ExperimentError

# These come out right when their letters are simply set side by side, from left to right.
SIMPLE_SCRIPTS = {"Zyyy", "Latn", "Grek", "Cyrl", "Armn", "Geor", "Hani", "Hira", "Kana", "Hang"}


@dataclass(frozen=True)
class Font:
    name: str
    path: str
    face: int

    def at(self, size_px: float) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.path, max(size_px, 1), self.face)

    def lacks(self, text: str) -> bool:
        """Whether some character would come out as a box."""
        return any(ord(c) not in self._code_points and not _invisible(c) for c in text)

    @cached_property
    def _code_points(self) -> frozenset[int]:
        with TTFont(self.path, fontNumber=self.face, lazy=True) as file:
            return frozenset(file.getBestCmap() or ())


@cache
def find_font(name: str) -> Font:
    fonts = _regular_fonts(font_manager.fontManager)
    if name.casefold() not in fonts:
        # Matplotlib's saved list lacks any font that was installed since it was made.
        fonts = _regular_fonts(font_manager.FontManager())
    if name.casefold() not in fonts:
        installed = sorted(font.name for font in fonts.values())
        raise ExperimentError(
            f"The font '{name}' is not installed. Install it, or change font under [display] in "
            f"study.toml. {suggest(name, installed)}"
        )
    return fonts[name.casefold()]


def fonts_that_draw(text: str) -> list[str]:
    """The names of the installed fonts that have every character of `text`."""
    fonts = _regular_fonts(font_manager.fontManager).values()
    # Last Resort has a box for everything.
    return sorted(f.name for f in fonts if "Last Resort" not in f.name and not f.lacks(text))


def cannot_shape(text: str) -> bool:
    """Whether `text` needs joining or reordering (Arabic, Hebrew, Hindi) that Pillow lacks here."""
    return not features.check("raqm") and any(
        script(character) not in SIMPLE_SCRIPTS for character in unicodedata.normalize("NFC", text)
    )


def _invisible(character: str) -> bool:
    return character in "\n\t" or unicodedata.category(character) == "Cf"


def _regular_fonts(manager: font_manager.FontManager) -> dict[str, Font]:
    """Of each family, the face nearest to upright and regular."""

    def oddness(entry: font_manager.FontEntry) -> tuple[bool, bool, int, str]:
        weight = entry.weight if isinstance(entry.weight, int) else 400
        return entry.style != "normal", entry.stretch != "normal", abs(weight - 400), entry.fname

    return {
        entry.name.casefold(): Font(entry.name, entry.fname, entry.index)
        for entry in sorted(manager.ttflist, key=oddness, reverse=True)
    }
