"""Figures over time: means with standard errors and significance marks, and layer-by-time maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .style import MUTED, WIDTH_IN, colour


@dataclass(frozen=True)
class Curve:
    label: str
    mean: NDArray
    error: NDArray | None = None
    """The standard error."""
    significant: NDArray[np.bool_] | None = None
    """The times to mark with a bar under the curves."""
    faint: bool = False
    """Drawn in grey dashes, as a reference."""

    @classmethod
    def of(cls, label: str, rows: NDArray, significant: NDArray | None = None) -> "Curve":
        """The mean of (n_people, n_times) `rows`, with its standard error."""
        error = rows.std(axis=0, ddof=1) / np.sqrt(len(rows)) if len(rows) > 1 else None
        return cls(label, rows.mean(axis=0), error, significant)


@dataclass(frozen=True)
class Panel:
    title: str
    curves: Sequence[Curve]


def panel_grid(
    n_panels: int, n_columns: int, height_in: float, share_y: bool = True, top_in: float = 0.55
) -> tuple[Figure, list[Axes]]:
    """Axes with fixed margins, which draws in half the time of a fitted layout."""
    n_columns = min(n_columns, n_panels)
    n_rows = -(-n_panels // n_columns)
    total_in = n_rows * height_in + top_in
    figure = Figure(figsize=(WIDTH_IN, total_in))
    grid = figure.add_gridspec(
        n_rows,
        n_columns,
        left=0.07,
        right=0.985,
        top=1 - top_in / total_in,
        bottom=0.45 / total_in,
        hspace=0.7 / (height_in - 0.7),
        wspace=0.1 if share_y else 0.22,
    )
    axes: list[Axes] = []
    for index in range(n_panels):
        axes.append(figure.add_subplot(grid[index], sharey=axes[0] if share_y and axes else None))
        axes[-1].yaxis.set_major_locator(MaxNLocator(5))
        axes[-1].tick_params(labelleft=not share_y or index % n_columns == 0)
    return figure, axes


def legend_above(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="upper left", bbox_to_anchor=(0.06, 1), ncols=6)


def draw_curves(
    times_ms: NDArray,
    panels: Sequence[Panel],
    y_label: str,
    n_columns: int = 4,
    share_y: bool = True,
) -> Figure:
    """One set of axes a panel. All panels share the first one's legend."""
    has_legend = len(panels[0].curves) > 1
    height_in = 2.9 if len(panels) == 1 else 2.3
    figure, all_axes = panel_grid(
        len(panels), n_columns, height_in, share_y, 0.55 if has_legend else 0.3
    )
    for index, (axes, panel) in enumerate(zip(all_axes, panels, strict=True)):
        axes.axhline(0, color=MUTED, linewidth=0.5)
        axes.axvline(0, color=MUTED, linewidth=0.5)
        for order, curve in enumerate(panel.curves):
            _draw_curve(axes, times_ms, curve, order)
        axes.set_title(panel.title, loc="left")
        axes.set_xlim(times_ms[0], times_ms[-1])
        axes.margins(y=0.12)
        axes.xaxis.set_major_locator(MaxNLocator(10 if len(panels) == 1 else 5, steps=[1, 2, 4, 5]))
        axes.set_xlabel("Time (ms)")
        if index % n_columns == 0:
            axes.set_ylabel(y_label)
    if has_legend:
        legend_above(figure, all_axes[0])
    return figure


def _draw_curve(axes: Axes, times_ms: NDArray, curve: Curve, order: int) -> None:
    shade = MUTED if curve.faint else colour(order)
    # Matplotlib hides labels that start with an underscore.
    label = f"\u200b{curve.label}"
    axes.plot(times_ms, curve.mean, "--" if curve.faint else "-", color=shade, label=label)
    if curve.error is not None:
        low, high = curve.mean - curve.error, curve.mean + curve.error
        axes.fill_between(times_ms, low, high, color=shade, alpha=0.18, linewidth=0)
    if curve.significant is not None and curve.significant.any():
        axes.plot(
            times_ms,
            np.where(curve.significant, 0.025 + 0.028 * order, np.nan),
            color=shade,
            linewidth=3.5,
            solid_capstyle="projecting",
            transform=axes.get_xaxis_transform(),
        )
        lonely = curve.significant & (np.convolve(curve.significant, [1, 1, 1], "same") == 1)
        heights = np.full(lonely.sum(), 0.025 + 0.028 * order)
        transform = axes.get_xaxis_transform()
        axes.plot(times_ms[lonely], heights, "s", color=shade, markersize=3, transform=transform)


def draw_layers(times_ms: NDArray, scores: NDArray, significant: NDArray, unit: str) -> Figure:
    """(n_layers, n_times) scores as colour, with a dot on each significant cell."""
    figure, (axes,) = panel_grid(1, 1, 2.8, top_in=0.1)
    limit = np.abs(scores).max() or 1
    half_step_ms = (times_ms[-1] - times_ms[0]) / max(len(times_ms) - 1, 1) / 2 or 1
    image = axes.imshow(
        scores,
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        origin="lower",
        interpolation="none",
        extent=(times_ms[0] - half_step_ms, times_ms[-1] + half_step_ms, -0.5, len(scores) - 0.5),
    )
    layers, times = np.nonzero(significant)
    axes.plot(times_ms[times], layers, "o", color="white", markeredgecolor="black", markersize=3.5)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Time (ms)", ylabel="Layer (0 is the embedding)")
    figure.colorbar(image, ax=axes, label=unit, fraction=0.05, pad=0.015, anchor=(-0.3, 0.5))
    figure.subplots_adjust(right=0.94)
    return figure
