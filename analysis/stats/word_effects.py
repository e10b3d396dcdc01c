"""The calibrated test of one property of words (surprisal, being a fact word) on the ERP."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import AnalysisError
from .arrays import ROUNDING, divide, orthonormal_basis, residuals
from .shared_words import Selection, SharedWords
from .tfce import TfceResult, tfce_shuffle_test


@dataclass(frozen=True)
class WordEffect:
    slopes: np.ndarray
    """(n_readers, n_times, n_channels), in EEG units for each unit; NaN if a reader has none."""
    test: TfceResult
    n_words: int


def word_effect_test(
    study: SharedWords,
    values: Any,
    adjacency: Any = None,
    *,
    covariates: Any = None,
    neighbours: int = 0,
    include: Any = None,
    n_permutations: int = 1024,
    seed: int = 0,
) -> WordEffect:
    """Regress each reader's epochs on `values` (one a word), and test the slopes two-tailed.

    Drift, the place in the text and `covariates` are held constant. So are the values and the
    covariates of this many `neighbours` on each side, whose responses overlap at a fast pace.
    """
    arguments = covariates, neighbours, include, n_permutations, seed
    slopes, shuffled, n_words = word_effect_maps(study, values, *arguments)
    return WordEffect(slopes, tfce_shuffle_test(shuffled, adjacency, tail=0), n_words)


def word_effect_maps(
    study: SharedWords,
    values: Any,
    covariates: Any,
    neighbours: int,
    include: Any,
    n_permutations: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """The readers' slopes, the group's statistic for each order, and the number of words."""
    values = study.columns(values, "values")[:, :1]
    covariates = study.columns(covariates, "covariates")
    chosen = study.select([values, covariates], include)
    around = _neighbour_values(study.ids, np.hstack([values, covariates]), neighbours)
    held = np.column_stack([chosen.drift(), chosen.covariates(np.hstack([covariates, *around]))])
    predictor = values[chosen.rows, 0]
    basis = orthonormal_basis(held)
    own_part = residuals(predictor, basis)
    rounding = ROUNDING * np.linalg.norm(predictor)
    if np.linalg.norm(own_part) <= rounding:
        raise AnalysisError(
            "This property does not vary within texts once the covariates are held constant. "
            "Compare it between conditions instead."
        )
    n_channels, n_times = chosen.readings[0].eeg.shape[1:]
    total = np.zeros((len(chosen), n_channels * n_times), np.float32)
    slopes = np.full((len(chosen.readings), n_channels * n_times), np.nan)
    for reading, own, slope in zip(chosen.readings, chosen.bases(held), slopes, strict=True):
        varying = residuals(predictor[reading.slots], own) if len(own) else np.zeros(0)
        if np.linalg.norm(varying) > rounding:
            eeg = residuals(reading.eeg[reading.epochs].reshape(len(own), -1), own)
            slope[:] = (varying / (varying @ varying)).astype(eeg.dtype) @ eeg
            # Scaled so that one noisy reader does not decide for the group.
            total[reading.slots] += eeg / (eeg.std() or 1)
    shuffled = residuals(own_part[chosen.orders(n_permutations, seed)].T, basis).T
    spreads = _spreads(shuffled, total, chosen)
    maps = divide(shuffled, spreads[:, None]).astype(np.float32) @ total
    maps, slopes = (a.reshape(-1, n_channels, n_times).transpose(0, 2, 1) for a in (maps, slopes))
    return slopes, maps, len(chosen)


def _spreads(predictors: np.ndarray, eeg: np.ndarray, chosen: Selection) -> np.ndarray:
    """For each order, how far `predictors @ eeg` strays by chance, relative to one word's EEG.

    The variants of an item often have one word in the same place, and so much the same EEG there.
    The true order lines such twins up with their values better than any shuffle does.
    """
    places = pd.MultiIndex.from_arrays([chosen.items, chosen.positions]).factorize()[0]
    members = sparse.csr_array((np.ones(len(places), np.float32), (places, range(len(places)))))
    sizes, squares = np.bincount(places), np.einsum("ij,ij->i", eeg, eeg, dtype=np.float64)
    own, sums = members @ squares, members @ eeg
    shared = divide(
        np.einsum("ij,ij->i", sums, sums, dtype=np.float64) - own, sizes * (sizes - 1.0)
    )
    variances = shared @ (members @ predictors.T) ** 2
    variances += (own / sizes - shared)[places] @ predictors.T**2
    return np.sqrt(np.maximum(variances, 0) / (squares.mean() or 1))


def _neighbour_values(ids: pd.MultiIndex, values: np.ndarray, reach: int) -> list[np.ndarray]:
    """For each lag, the values of the word that far away, and the mean where there is none."""
    texts, positions = ids.get_level_values(0), ids.get_level_values(1)
    centred = np.pad(np.nan_to_num(values - np.nanmean(values, axis=0)), ((0, 1), (0, 0)))
    lags = [lag for lag in range(-reach, reach + 1) if lag]
    return [
        centred[ids.get_indexer(pd.MultiIndex.from_arrays([texts, positions + lag]))]
        for lag in lags
    ]
