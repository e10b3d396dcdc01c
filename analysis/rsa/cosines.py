"""The Factuality paper's cosines between and within two classes of words, beside their null."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import AnalysisError
from ..stats.arrays import divide
from ..stats.patches import Patches
from ..stats.shared_words import SharedWords

MEASURES = ("between", "within_class", "within_others")


def class_cosines(
    study: SharedWords,
    classes: dict[str, Any],
    patches: Patches,
    *,
    n_permutations: int = 1024,
    seed: int = 0,
) -> pd.DataFrame:
    """One row for each class, window, channel set and measure; `classes` maps names to masks.

    `between` is the cosine of the centroids of the class and of the other words, and the other
    two are the mean cosine of pairs within each. `cosine` is the mean over readers. It can be
    near -1 with no effect, so the `null_` columns give the median and the middle 95% with the
    labels turned within each text, and `p` is two-tailed against those, for that row alone.
    """
    patches.check(study.epoch_shape)
    masks = {name: study.columns(mask, name) for name, mask in classes.items()}
    chosen = study.select(list(masks.values()))
    orders = chosen.orders(n_permutations, seed)
    labels = np.concatenate([mask[chosen.rows, 0][orders] > 0 for mask in masks.values()])
    rows = []
    for place, (window, number) in enumerate(patches):
        total = np.zeros((len(MEASURES), len(labels)))
        counts = np.zeros(len(labels))
        for reading in chosen.readings:
            if len(reading.slots):
                part = reading.eeg[reading.epochs[:, None], patches.channel_sets[number], window]
                own = labels[:, reading.slots]
                usable = (own.sum(axis=1) > 1) & ((~own).sum(axis=1) > 1)
                total += usable * _cosines(part.reshape(len(part), -1), own)
                counts += usable
        if not counts.any():
            raise AnalysisError("Cosines need at least two words inside a class and two outside.")
        means = np.where(counts > 0, divide(total, counts), np.nan)
        for measure, by_class in zip(MEASURES, means, strict=True):
            for name, values in zip(masks, by_class.reshape(len(masks), -1), strict=True):
                where = {"window": place // patches.shape[1], "channel_set": number}
                rows.append({"class": name, **where, "measure": measure, **_against_null(values)})
    return pd.DataFrame(rows)


def _cosines(patterns: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(3, n_labellings). Summing over pairs is the quicker way only while words are few."""
    patterns = (patterns / (np.abs(patterns).max() or 1)).astype(np.float32, copy=False)
    inside = labels.astype(np.float32)
    if patterns.shape[1] < len(patterns):
        sums = partial(_sums_by_centroids, patterns, inside)
    else:
        sums = partial(_sums_by_pairs, patterns @ patterns.T, inside)
    within, across, outside = sums(np.ones(len(patterns), np.float32))
    between = divide(across, np.sqrt(np.maximum(within * outside, 0)))
    norms = np.linalg.norm(patterns, axis=1)
    within, _, outside = sums(divide(np.ones_like(norms), norms))
    # A word's cosine with itself is no pair.
    within -= labels[:, norms > 0].sum(axis=1)
    outside -= (~labels[:, norms > 0]).sum(axis=1)
    n_inside = labels.sum(axis=1)
    n_outside = labels.shape[1] - n_inside
    return np.array(
        [
            np.clip(between, -1, 1),
            divide(within, n_inside * (n_inside - 1.0)),
            divide(outside, n_outside * (n_outside - 1.0)),
        ]
    )


def _sums_by_pairs(
    products: np.ndarray, inside: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Products of the scaled patterns, summed within the class, across, and within the rest."""
    matrix = products * np.outer(scales, scales)
    within = np.einsum("ij,ij->i", inside @ matrix, inside, dtype=np.float64)
    row_sums = matrix.sum(axis=1, dtype=np.float64)
    across = inside @ row_sums - within
    return within, across, row_sums.sum() - 2 * across - within


def _sums_by_centroids(
    patterns: np.ndarray, inside: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The same sums, in time that grows with the words and not with their pairs."""
    scaled = patterns * scales[:, None]
    own = inside @ scaled
    rest = scaled.sum(axis=0, dtype=np.float64).astype(np.float32) - own
    pairs = (own, own), (own, rest), (rest, rest)
    return tuple(np.einsum("ij,ij->i", *pair, dtype=np.float64) for pair in pairs)


def _against_null(values: np.ndarray) -> dict[str, float]:
    observed, values = values[0], values[np.isfinite(values)]
    if np.isnan(observed):
        return dict.fromkeys(["cosine", "null_low", "null_median", "null_high", "p"], np.nan)
    low, median, high = np.percentile(values, [2.5, 50, 97.5])
    # Cosines that differ only by rounding, as when all are -1, count as equal.
    tail = min((values <= observed + 1e-6).mean(), (values >= observed - 1e-6).mean())
    return {
        "cosine": observed,
        "null_low": low,
        "null_median": median,
        "null_high": high,
        "p": min(1.0, 2 * tail),
    }
