"""Rows of scalp maps, drawn as one image because an Axes for each map is slow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

from ..electrodes import flat_positions
from .style import INK, WIDTH_IN

CELL_PIXELS = 96
MIN_COLUMNS = 8
HEAD_RADIUS = 0.42
"""As a share of a map's cell."""


@dataclass(frozen=True)
class ScalpRow:
    label: str
    values: NDArray
    """(n_maps, n_channels)."""
    significant: NDArray[np.bool_] | None = None
    """(n_maps, n_channels) electrodes to mark."""
    labels: Sequence[str] = ()
    """Written at the maps' corners."""
    positions_m: NDArray | None = None
    """For a row whose electrodes are not the figure's."""


def draw_scalp_rows(
    positions_m: NDArray, rows: Sequence[ScalpRow], columns: Sequence[str], unit: str
) -> Figure:
    """Maps seen from above, nose up, on one colour scale."""
    steps = (np.arange(CELL_PIXELS) + 0.5) / CELL_PIXELS - 0.5
    pixels = np.stack(np.meshgrid(steps, -steps), axis=-1)
    inside = np.linalg.norm(pixels, axis=-1) <= HEAD_RADIUS
    flats = [_on_head(positions_m if row.positions_m is None else row.positions_m) for row in rows]
    mosaic = np.full((len(rows), len(columns), CELL_PIXELS, CELL_PIXELS), np.nan, np.float32)
    for maps, row, flat in zip(mosaic, rows, flats, strict=True):
        spline = RBFInterpolator(flat, np.nan_to_num(row.values.T), kernel="linear", smoothing=1e-3)
        maps[: len(row.values), inside] = spline(pixels[inside]).T

    left_in, right_in, top_in = 1.35 if any(row.label for row in rows) else 0.1, 0.9, 0.25
    cell_in = (WIDTH_IN - left_in - right_in) / max(len(columns), MIN_COLUMNS)
    height_in = len(rows) * cell_in + top_in
    figure = Figure(figsize=(WIDTH_IN, height_in))
    left, width = left_in / WIDTH_IN, len(columns) * cell_in / WIDTH_IN
    axes = figure.add_axes((left, 0, width, 1 - top_in / height_in))
    limit = max(np.abs(np.nan_to_num(row.values)).max() for row in rows) or 1
    image = axes.imshow(
        np.hstack(list(np.hstack(list(mosaic)))),
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        interpolation="none",
        extent=(-0.5, len(columns) - 0.5, 0.5 - len(rows), 0.5),
    )
    outline = _head_outline()
    for down, (row, flat) in enumerate(zip(rows, flats, strict=True)):
        centres = np.c_[np.arange(len(row.values)), np.full(len(row.values), -down)]
        axes.plot(*np.vstack(list(centres[:, None] + outline)).T, color=INK, linewidth=0.9)
        if row.significant is not None:
            marked = (centres[:, None] + flat)[row.significant]
            size = 3 if len(flat) <= 64 else 2
            axes.plot(*marked.T, "o", color="white", mec="black", mew=0.5, markersize=size)
        axes.text(-0.55, -down, row.label.replace(" − ", " −\n"), ha="right", va="center")
        for across, label in enumerate(row.labels):
            axes.text(across - 0.46, 0.47 - down, label, fontsize=8, va="top")
    for across, label in enumerate(columns):
        axes.text(across, 0.52, label, ha="center", va="bottom", fontsize=8.5)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(0.5 - len(rows), 0.5))
    axes.set_axis_off()
    bar_height = min(0.8 * len(rows) * cell_in, 1.4) / height_in
    bar_bottom = (1 - top_in / height_in - bar_height) / 2
    bar = figure.add_axes((left + width + 0.008, bar_bottom, 0.009, bar_height))
    figure.colorbar(image, cax=bar, label=unit, ticks=MaxNLocator(4, symmetric=True))
    return figure


def _on_head(positions_m: NDArray) -> NDArray:
    flat = flat_positions(positions_m)
    return flat * 0.96 * HEAD_RADIUS / max(np.linalg.norm(flat, axis=1).max(), 1)


def _head_outline() -> NDArray:
    """A circle and a nose, with NaN where the pen lifts."""
    angles = np.linspace(0, 2 * np.pi, 49)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    lift = [np.nan, np.nan]
    return HEAD_RADIUS * np.vstack([circle, lift, [-0.16, 0.99], [0, 1.15], [0.16, 0.99], lift])
