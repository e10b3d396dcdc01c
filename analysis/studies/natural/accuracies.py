"""The figure of the task classifiers' accuracies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...report.curves import legend_above, panel_grid
from ...report.style import MUTED, colour

APART = 0.3


def draw_accuracies(table: pd.DataFrame, readers: pd.DataFrame) -> Figure:
    """From `task_table` and `reader_scores`."""
    figure, (axes,) = panel_grid(1, 1, 2.9, top_in=0.4)
    inputs = pd.Index(table["input"].unique())
    models = table.groupby("input")["model"]
    x = inputs.get_indexer(table["input"])
    table = table.assign(x=x + APART * (models.cumcount() - (models.transform("size") - 1) / 2))
    axes.axhline(50, color=MUTED, linewidth=0.7, linestyle="--")
    for order, (model, own) in enumerate(table.groupby("model", sort=False)):
        dots = readers.merge(own, on=["model", "input"])
        beside = 0.05 + 0.05 * dots.groupby("input").cumcount() / dots["participant"].nunique()
        axes.scatter(dots["x"] + beside, 100 * dots["accuracy"], 9, colour(order), alpha=0.4, lw=0)
        axes.vlines(own["x"], own["low_percent"], own["high_percent"], colour(order))
        axes.plot(own["x"], own["accuracy_percent"], "o", color=colour(order), label=model)
    axes.set_xticks(np.arange(len(inputs)), inputs)
    axes.set(ylim=(-3, 103), yticks=range(0, 101, 25), ylabel="Correct (%)")
    legend_above(figure, axes)
    return figure
