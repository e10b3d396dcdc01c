"""Box plots of people's scores, by three factors."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

from .curves import legend_above, panel_grid
from .style import INK, MUTED, colour


def draw_boxes(
    scores: NDArray,
    panels: Sequence[str],
    clusters: Sequence[str],
    series: Sequence[str],
    y_label: str,
) -> Figure:
    """`scores` is (n_people, n_panels, n_clusters, n_series).

    A box spans the quartiles and its whiskers the range; the dot and its bar are the mean and its
    95% confidence interval.
    """
    figure, all_axes = panel_grid(len(panels), 3, 2.7)
    n_people, width = len(scores), 0.8 / len(series)
    for index, (axes, title) in enumerate(zip(all_axes, panels, strict=True)):
        axes.axhline(0, color=MUTED, linewidth=0.5)
        for order, label in enumerate(series):
            values = scores[:, index, :, order]
            x = np.arange(len(clusters)) + (order - (len(series) - 1) / 2) * width
            low, lower, median, upper, high = np.percentile(values, [0, 25, 50, 75, 100], axis=0)
            shade, half = colour(order), min(0.4 * width, 0.2)
            axes.vlines(np.r_[x, x], np.r_[low, upper], np.r_[lower, high], shade, linewidth=0.8)
            axes.bar(x, upper - lower, 2 * half, lower, color=shade, alpha=0.45, label=label)
            axes.hlines(median, x - half, x + half, shade)
            mean = values.mean(axis=0)
            if n_people > 1:
                reach = stats.t.ppf(0.975, n_people - 1) * stats.sem(values)
                axes.vlines(x, mean - reach, mean + reach, INK, linewidth=1.2)
            axes.plot(x, mean, "o", color=INK, markersize=2.5)
        axes.use_sticky_edges = False
        axes.set_xticks(range(len(clusters)), clusters)
        axes.set_title(title, loc="left")
        if index % 3 == 0:
            axes.set_ylabel(y_label)
    legend_above(figure, all_axes[0])
    return figure
