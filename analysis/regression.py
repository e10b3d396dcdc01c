"""Regression ERPs from continuous EEG, corrected for overlap (Smith and Kutas, 2015)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

from .errors import AnalysisError
from .stats.arrays import finite_array, good_channels, with_intercept

MAX_UNKNOWNS = 12_000


@dataclass(frozen=True)
class RegressionErps:
    erp: np.ndarray
    """(n_channels, n_lags): the response to a word with average predictors."""
    slopes: np.ndarray
    """(n_predictors, n_channels, n_lags): the change for each unit; NaN if it never varies."""


def regression_erps(
    eeg: Any, onsets: Any, predictors: Any, lags: range, *, usable: Any = None
) -> RegressionErps:
    """Model `eeg` (n_channels, n_samples), or an MNE Raw, as the sum of all words' responses.

    `onsets` and `lags` are in samples. `predictors` is (n_words, n_predictors); a missing value
    counts as the mean, since that word's response still overlaps its neighbours'. `usable` masks
    the samples to fit, and by default leaves out a Raw's BAD spans.
    """
    if hasattr(eeg, "get_data"):
        eeg = eeg.get_data(good_channels(eeg.info), reject_by_annotation="NaN", verbose="error")
        clean = np.isfinite(eeg).all(axis=0)
        usable = clean if usable is None else clean & usable
        eeg[:, ~clean] = 0
    eeg = finite_array(eeg, "eeg")
    onsets = np.rint(finite_array(onsets, "onsets")).astype(int)
    values = np.asarray(predictors, dtype=np.float64)
    if eeg.ndim != 2 or len(values) != len(onsets):
        raise AnalysisError(
            "Regression ERPs need EEG of (n_channels, n_samples) and a row of predictors for each "
            f"of the {len(onsets)} onsets, not {eeg.shape} and {values.shape}."
        )
    values = values.reshape(len(onsets), -1)
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    values = np.where(known, values, means)
    columns = with_intercept(values)
    if not 0 < columns.shape[1] * len(lags) <= MAX_UNKNOWNS:
        raise AnalysisError(
            f"Regression ERPs take up to {MAX_UNKNOWNS:,} predictors × samples, not "
            f"{columns.shape[1]} × {len(lags)}. Lower the sampling rate or shorten the epoch."
        )
    usable = np.ones(eeg.shape[1], dtype=bool) if usable is None else np.asarray(usable, bool)
    design = _design(onsets, columns, np.asarray(lags), usable)
    if not design.nnz:
        raise AnalysisError("No word falls on usable EEG. Onsets count samples from the start.")
    normal = (design.T @ design).toarray()
    # At a fixed pace only the ends of texts tell overlapping lags apart, so keep it solvable.
    normal[np.diag_indices(len(normal))] += 1e-9 * normal.diagonal().max()
    moments = np.column_stack([design.T @ channel for channel in eeg])
    weights = linalg.cho_solve(linalg.cho_factor(normal, overwrite_a=True), moments)
    weights = weights.reshape(columns.shape[1], len(lags), -1).transpose(0, 2, 1)
    spreads = np.where(columns[:, 1:].any(axis=0), values.std(axis=0), np.nan)
    return RegressionErps(weights[0], weights[1:] / spreads[:, None, None])


def _design(
    onsets: np.ndarray, columns: np.ndarray, lags: np.ndarray, usable: np.ndarray
) -> sparse.csc_array:
    """(n_samples, n_columns * n_lags): each word's values at each lag after its onset."""
    samples = onsets[:, None] + lags
    inside = (samples >= 0) & (samples < len(usable))
    words, places = np.nonzero(inside & usable[np.where(inside, samples, 0)])
    shape = (len(usable), len(lags))
    where = (samples[words, places], places)
    parts = [sparse.csc_array((column[words], where), shape=shape) for column in columns.T]
    return sparse.csc_array(sparse.hstack(parts))
