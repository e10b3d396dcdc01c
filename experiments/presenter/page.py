"""Screens on which the place of things matters to an eye tracker: sentences, marks and targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ...stimuli.splitting import join_words
from ..schedule import Screen
from ..settings import NaturalSettings
from .typesetting import BANNER_HEIGHT, Typesetter, reads_right_to_left

# Places are shares of the screen from its top left.
MARGIN = 0.1
FIRST_LINE = 0.3
MARK_LEAD = 0.025
TARGET_PLACES = (
    (0.5, 0.5),
    *((x, y) for y in (0.15, 0.5, 0.85) for x in (MARGIN, 0.5, 1 - MARGIN) if (x, y) != (0.5, 0.5)),
)
TARGET_RADIUS_DEG = 0.3


def starting_place(right_to_left: bool) -> tuple[float, float]:
    """Just before the first word, so that the first saccade lands on it as on any other."""
    return (1 - MARGIN + MARK_LEAD if right_to_left else MARGIN - MARK_LEAD, FIRST_LINE)


@dataclass(frozen=True)
class PageLayout:
    font: ImageFont.FreeTypeFont
    boxes_px: NDArray[np.int64]
    """(n_words, 4): left, top, right, bottom. A box includes the space before its word."""
    right_to_left: bool


def lay_out(words: Sequence[str], settings: NaturalSettings, typesetter: Typesetter) -> PageLayout:
    """Boxes tile their lines, and each word is drawn against the far edge of its own."""
    width_px, height_px = typesetter.size_px
    font = typesetter.font.at(typesetter.px(settings.text_size_deg))
    spacing_px = settings.line_spacing * font.size
    running, spans = join_words(words)
    line, x_px, previous_end, boxes = 0, MARGIN * width_px, 0, []
    for word, (start, end) in zip(words, spans, strict=True):
        space_px, word_px = font.getlength(running[previous_end:start]), font.getlength(word)
        if boxes and x_px + space_px + word_px > (1 - MARGIN) * width_px:
            line, x_px = line + 1, MARGIN * width_px - space_px
        top_px = FIRST_LINE * height_px + (line - 0.5) * spacing_px
        boxes.append((x_px, top_px, x_px + space_px + word_px, top_px + spacing_px))
        x_px, previous_end = boxes[-1][2], end
    boxes_px = np.rint(boxes).astype(np.int64)
    if right_to_left := reads_right_to_left(running):
        boxes_px[:, [0, 2]] = width_px - boxes_px[:, [2, 0]]
    return PageLayout(font, boxes_px, right_to_left)


def is_placed(screen: Screen) -> bool:
    return bool(screen.words or screen.place)


def page_fits(screen: Screen, settings: NaturalSettings, typesetter: Typesetter) -> bool:
    if not screen.words:
        return True
    boxes_px = lay_out(screen.words, settings, typesetter).boxes_px
    limits_px = np.multiply(typesetter.size_px, (1, 1 - BANNER_HEIGHT))
    return bool((boxes_px >= 0).all() and (boxes_px[:, 2:] <= limits_px).all())


def page_picture(screen: Screen, settings: NaturalSettings, typesetter: Typesetter) -> Image.Image:
    """As large as the screen, so that a pixel of the one is a pixel of the other."""
    image = Image.new("RGB", typesetter.size_px, typesetter.background)
    draw, ink = ImageDraw.Draw(image), typesetter.ink
    if screen.words:
        layout = lay_out(screen.words, settings, typesetter)
        direction = typesetter.word("").direction
        for word, (left, top, right, bottom) in zip(screen.words, layout.boxes_px, strict=True):
            x_px, anchor = (left, "lm") if layout.right_to_left else (right, "rm")
            draw.text(
                (x_px, (top + bottom) // 2), word, ink, layout.font, anchor, direction=direction
            )
    elif screen.place:
        centre = tuple(np.multiply(screen.place, typesetter.size_px).round().tolist())
        if screen.kind == "target":
            radius_px = typesetter.px(TARGET_RADIUS_DEG)
            draw.circle(centre, radius_px, ink)
            draw.circle(centre, radius_px / 3, typesetter.background)
        else:
            font = typesetter.font.at(typesetter.px(settings.text_size_deg))
            draw.text(centre, screen.text, ink, font, "mm")
    return image
