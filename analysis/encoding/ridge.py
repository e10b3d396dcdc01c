"""Ridge encoding with folds that keep groups of words apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from ..errors import AnalysisError
from ..stats.arrays import divide, epoch_array, finite_array, item_columns, standard_columns

# For standardised vectors and for each dimension: about the ratio of noise to signal.
PENALTIES = (0.1, 1.0, 10.0, 100.0, 1000.0)
# One penalty serves all targets, so it can be chosen on a random projection of them.
N_SKETCHED_TARGETS = 64
MIN_FOLD_WORDS = 3


@dataclass(frozen=True)
class RidgeScores:
    """Correlations of held-out predictions with the EEG, each in the shape of one epoch."""

    r: np.ndarray
    baseline_r: np.ndarray
    """From the baseline columns alone; 0 without any."""
    penalties: np.ndarray
    """The one chosen for each fold, on its training words."""

    @property
    def gain(self) -> np.ndarray:
        return self.r - self.baseline_r


def grouped_folds(groups: Any, n_folds: int = 5) -> np.ndarray:
    """Each word's fold, of nearly equal sizes, with no group in two of them.

    A lone group, such as one long text, is cut into consecutive stretches instead.
    """
    codes = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    n_folds = min(n_folds, len(codes) // MIN_FOLD_WORDS)
    if n_folds < 2:
        raise AnalysisError(f"Encoding needs 2 or more folds and {2 * MIN_FOLD_WORDS} words.")
    sizes = np.bincount(codes)
    if len(sizes) == 1:
        return np.arange(len(codes)) * n_folds // len(codes)
    loads = np.zeros(min(n_folds, len(sizes)))
    folds = np.empty(len(sizes), dtype=int)
    for group in np.argsort(-sizes, kind="stable"):
        folds[group] = loads.argmin()
        loads[folds[group]] += sizes[group]
    return folds[codes]


def ridge_scores(
    eeg: Any,
    vectors: Any,
    groups: Any,
    *,
    baseline: Any = None,
    n_folds: int = 5,
    penalties: Sequence[float] = PENALTIES,
) -> RidgeScores:
    """Predict `eeg` (n_words, ...) or Epochs from `vectors` (n_words, n_dims).

    `groups` names each word's item, which is its text unless texts are variants of one another.
    `baseline` columns, such as length and frequency, join the vectors unpenalised, and are also
    scored alone. Each fold is centred on its own mean, so no mean passes from training to test.
    """
    eeg = epoch_array(eeg) if hasattr(eeg, "get_data") else finite_array(eeg, "eeg")
    n_words = len(eeg)
    vectors = item_columns(vectors, n_words, "vectors")
    baseline = item_columns(baseline, n_words, "baseline")
    if len(groups) != n_words:
        raise AnalysisError(f"`groups` has {len(groups)} values for {n_words} words.")
    folds = grouped_folds(groups, n_folds)
    order = np.argsort(folds, kind="stable")
    model = FoldedRidge(vectors[order], baseline[order], folds[order])
    targets = np.empty((n_words, eeg[0].size), np.float32)
    for span in model.spans:
        part = eeg[order[span]].reshape(-1, targets.shape[1])
        np.subtract(part, part.mean(axis=0), out=targets[span], casting="same_kind")
    targets /= max(targets.max(), -targets.min()) or 1
    chosen = model.choose_penalties(targets, penalties)
    r = model.correlations(targets, chosen)
    baseline_r = np.zeros_like(r)
    if baseline.shape[1]:
        alone = FoldedRidge(vectors[:, :0], baseline[order], folds[order])
        baseline_r = alone.correlations(targets, chosen)
    return RidgeScores(r.reshape(eeg.shape[1:]), baseline_r.reshape(eeg.shape[1:]), chosen)


class FoldedRidge:
    """Ridge on words sorted by fold. A training set's covariance is the whole less its folds'."""

    def __init__(self, vectors: np.ndarray, baseline: np.ndarray, folds: np.ndarray) -> None:
        edges = np.searchsorted(folds, np.arange(folds[-1] + 2))
        self.spans = list(map(slice, edges[:-1], edges[1:]))
        n_words, n_dims = vectors.shape
        vectors = standard_columns(vectors) / np.sqrt(max(n_dims, 1))
        if n_dims > n_words:
            powers, directions = linalg.eigh(vectors @ vectors.T)
            vectors = directions * np.sqrt(np.maximum(powers, 0))
        self._design = np.hstack([vectors, standard_columns(baseline)])
        self._penalised = np.arange(self._design.shape[1]) < vectors.shape[1]
        for span in self.spans:
            self._design[span] -= self._design[span].mean(axis=0)
        self._parts = [self._design[span].T @ self._design[span] for span in self.spans]
        self._covariance = np.sum(self._parts, axis=0)

    def _solve(self, held_out: Sequence[int], penalty: float, right: np.ndarray) -> np.ndarray:
        covariance = self._covariance - self._parts[held_out[0]]
        for fold in held_out[1:]:
            covariance -= self._parts[fold]
        # The baseline's small share keeps a constant or repeated column solvable.
        covariance[np.diag_indices(len(covariance))] += np.where(self._penalised, penalty, 1e-6)
        factor = linalg.cho_factor(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, right, check_finite=False)

    def choose_penalties(self, targets: np.ndarray, penalties: Sequence[float]) -> np.ndarray:
        """For each fold, the penalty that does best in cross-validation over the other folds."""
        if not len(penalties) or min(penalties) <= 0:
            raise AnalysisError("`penalties` must hold at least one number, and all above 0.")
        n_folds = len(self.spans)
        if n_folds < 3 or len(penalties) == 1:
            return np.full(n_folds, penalties[len(penalties) // 2], dtype=float)
        if targets.shape[1] > N_SKETCHED_TARGETS:
            shape = (targets.shape[1], N_SKETCHED_TARGETS)
            targets = targets @ np.random.default_rng(0).standard_normal(shape, np.float32)
        moments = [self._design[span].T @ targets[span] for span in self.spans]
        whole = np.sum(moments, axis=0)
        errors = np.zeros((n_folds, len(penalties)))
        for pair in combinations(range(n_folds), 2):
            for index, penalty in enumerate(penalties):
                weights = self._solve(pair, penalty, whole - moments[pair[0]] - moments[pair[1]])
                for outer, inner in (pair, pair[::-1]):
                    span = self.spans[inner]
                    misses = targets[span] - self._design[span] @ weights
                    errors[outer, index] += (misses**2).sum()
        return np.asarray(penalties, dtype=float)[errors.argmin(axis=1)]

    def _factors(self, fold: int, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """Two matrices whose product turns all words' EEG into the fold's predictions."""
        training = self._design.T.astype(np.float32)
        training[:, self.spans[fold]] = 0
        solved = self._solve([fold], penalty, self._design[self.spans[fold]].T)
        return solved.T.astype(np.float32), training

    def hat(self, penalty: float) -> np.ndarray:
        """(n_words, n_words): the weight of each word's EEG in each held-out prediction."""
        return np.vstack([np.matmul(*self._factors(f, penalty)) for f in range(len(self.spans))])

    def correlations(self, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """Held-out r for each column of `targets`, averaged over the folds by their size."""
        total = np.zeros(targets.shape[1])
        for fold, span in enumerate(self.spans):
            predicted = np.linalg.multi_dot([*self._factors(fold, penalties[fold]), targets])
            real = targets[span]
            own, other, both = (
                np.einsum("ij,ij->j", first, second).astype(np.float64)
                for first, second in ((predicted, predicted), (real, real), (predicted, real))
            )
            total += len(real) * divide(both, np.sqrt(own * other))
        return total / len(targets)
