"""The look that all figures share."""

from typing import Any

INK = "#1d2733"
MUTED = "#66727f"
# Okabe and Ito's palette, which survives colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b", "#000000")
WIDTH_IN = 10.0

STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "wordlock",
    # A condition may well be called "$5".
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
