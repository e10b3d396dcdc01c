"""Checks and least-squares steps at the door of every statistic."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from ..errors import AnalysisError

# Variation this far below the size of the values themselves is rounding error.
ROUNDING = 1e-6


def finite_array(values: Any, name: str) -> np.ndarray:
    """`values` as floats, refused if any is missing."""
    try:
        array = np.asarray(values.toarray() if sparse.issparse(values) else values)
        if array.dtype == object:  # Such as a table's column with a vector in each cell.
            array = np.array(array.tolist())
        if array.dtype.kind == "c":
            raise TypeError("these are complex, so take their amplitude or power")
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        reason = str(error).rstrip(".")
        raise AnalysisError(f"`{name}` must be an array of numbers: {reason}.") from None
    if np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if array.size == 0:
        raise AnalysisError(f"`{name}` is empty (its shape is {array.shape}).")
    if not np.isfinite([array.min(), array.max()]).all():
        where = tuple(int(index) for index in np.argwhere(~np.isfinite(array))[0])
        raise AnalysisError(
            f"`{name}` has a missing or infinite value at index {where}. Leave that item out."
        )
    return array


def good_channels(info: Any) -> np.ndarray:
    """The channels of an MNE Info that count: EEG and MEG that are not marked bad."""
    import mne

    picks = mne.pick_types(info, meg=True, eeg=True, csd=True, ecog=True, seeg=True, ref_meg=False)
    if not len(picks):
        raise AnalysisError("These data have no good EEG channel. Check the channels' types.")
    return picks


def epoch_array(eeg: Any) -> np.ndarray:
    """(n_items, n_channels, n_times) from an array, or from the good data channels of Epochs."""
    if hasattr(eeg, "get_data"):
        eeg = eeg.get_data(good_channels(eeg.info))
    data = finite_array(eeg, "eeg")
    if data.ndim != 3:
        raise AnalysisError(f"`eeg` must be (n_items, n_channels, n_times), not {data.shape}.")
    return data


def pattern_array(eeg: Any, min_items: int) -> np.ndarray:
    """(..., n_items, n_features). MNE Epochs give one scalp pattern for each time."""
    if hasattr(eeg, "get_data"):
        eeg = epoch_array(eeg).transpose(2, 0, 1)
    patterns = finite_array(eeg, "eeg")
    if patterns.ndim < 2 or patterns.shape[-2] < min_items or patterns.shape[-1] < 2:
        raise AnalysisError(
            f"`eeg` must be (..., n_items, n_features) with at least {min_items} items and "
            f"2 features, not {patterns.shape}."
        )
    return patterns


def check_patterns(patterns: np.ndarray) -> None:
    """An item that is flat throughout has no correlation: mostly, zeros stand for a lost trial."""
    varies = (patterns != patterns[..., :1]).any(axis=-1).reshape(-1, patterns.shape[-2])
    if len(flat := np.flatnonzero(~varies.any(axis=0))):
        raise AnalysisError(
            f"`eeg` is flat for {len(flat)} item(s), first at index {flat[0]}, and a flat pattern "
            "correlates with nothing. Leave those items out."
        )


def model_vectors(values: Any, patterns: np.ndarray) -> np.ndarray:
    """(n_items, n_dims) for `patterns` (..., n_items, n_features)."""
    vectors, n_items = finite_array(values, "vectors"), patterns.shape[-2]
    if vectors.ndim and len(vectors) != n_items and len(vectors) in patterns.shape:
        raise AnalysisError(
            f"`vectors` has {len(vectors)} rows, but `eeg` is read as (..., n_items, n_features) "
            f"= {patterns.shape}. Move its items to the last axis but one, or pass MNE Epochs."
        )
    vectors = item_columns(vectors, n_items, "vectors")
    is_symmetric = vectors.shape[1] == n_items and np.allclose(vectors, vectors.T, atol=0)
    if is_symmetric and np.triu(vectors, 1).any():
        raise AnalysisError(
            "`vectors` is a symmetric matrix, as distances or similarities are. Give the vectors "
            "themselves, as (n_items, n_dims)."
        )
    if vectors.shape[1] > 1 and len(empty := np.flatnonzero(~vectors.any(axis=1))):
        raise AnalysisError(
            f"`vectors` is all zeros for {len(empty)} item(s), first at index {empty[0]}, as for "
            "words that a model lacks. Leave those items out."
        )
    return vectors


def item_columns(values: Any, n_items: int, name: str) -> np.ndarray:
    """(n_items, n_columns) float64 from one value or one row an item; None has no columns."""
    if values is None:
        return np.empty((n_items, 0))
    array = finite_array(values, name).astype(np.float64)
    if array.ndim not in (1, 2) or len(array) != n_items:
        raise AnalysisError(
            f"`{name}` must have one row for each of the {n_items} items, but is {array.shape}."
        )
    return array.reshape(n_items, -1)


def divide(numerator: np.ndarray, denominator: np.ndarray | np.floating) -> np.ndarray:
    """The quotient, and 0 where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def unit_rows(rows: np.ndarray, centre: bool = True) -> np.ndarray:
    """Rows whose products are Pearson correlations, or cosines if they are not centred."""
    if centre:
        rows = rows - rows.mean(axis=-1, keepdims=True)
    return divide(rows, np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None])


def standard_columns(columns: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and variance 1; a constant column becomes 0."""
    spread = columns.std(axis=0)
    varies = spread > 1e-12 * np.abs(columns).max(axis=0, initial=0)
    return divide(columns - columns.mean(axis=0), spread * varies)


def orthonormal_basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns with the same span, whatever the units or redundancy of `columns`."""
    unit = unit_rows(columns.T.astype(np.float64), centre=False).T
    if not unit.size:
        return unit
    powers, directions = linalg.eigh(unit.T @ unit)
    kept = powers > 1e-10 * max(powers[-1], 1)
    return unit @ (directions[:, kept] / np.sqrt(powers[kept]))


def with_intercept(columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(columns)), standard_columns(columns)])


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What is left of `values` (n_items, ...) outside the span of an orthonormal basis."""
    flat = values.reshape(len(values), -1)
    basis = basis.astype(flat.dtype, copy=False)
    return (flat - basis @ (basis.T @ flat)).reshape(values.shape)
