"""Repeated-measures ANOVA for any number of factors, by orthonormal contrasts."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, stats

from ..errors import AnalysisError
from .arrays import finite_array

SPHERICITY_ALPHA = 0.05


def repeated_anova(scores: Any, factors: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """One row for each main effect and interaction of `scores` (n_subjects, *levels).

    `factors` gives each axis's name and levels. Column `p` is Greenhouse-Geisser corrected unless
    Mauchly's test could be made and found no fault. Factors with one level have no rows.
    """
    scores = _checked(scores, factors)
    names, sizes = list(factors), scores.shape[1:]
    varying = [axis for axis, size in enumerate(sizes) if size > 1]
    rows = []
    for n_factors in range(1, len(varying) + 1):
        for axes in combinations(varying, n_factors):
            parts = [
                linalg.helmert(size) if axis in axes else np.full((1, size), size**-0.5)
                for axis, size in enumerate(sizes)
            ]
            contrasts = scores.reshape(len(scores), -1) @ reduce(np.kron, parts).T
            rows.append({"effect": " × ".join(names[axis] for axis in axes), **_effect(contrasts)})
    return pd.DataFrame(rows)


def bonferroni_comparisons(scores: Any, factors: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Paired t-tests between the levels of each factor, averaged over the other factors."""
    scores = _checked(scores, factors)
    n_subjects = len(scores)
    rows = []
    for axis, (name, levels) in enumerate(factors.items(), 1):
        means = np.moveaxis(scores, axis, 1).reshape(n_subjects, len(levels), -1).mean(axis=2)
        pairs = list(combinations(range(len(levels)), 2))
        for first, second in pairs:
            difference = means[:, first] - means[:, second]
            error = difference.std(ddof=1) / np.sqrt(n_subjects)
            t = difference.mean() / error if error else np.nan
            p = 2 * stats.t.sf(abs(t), n_subjects - 1)
            rows.append(
                {
                    "factor": name,
                    "first": levels[first],
                    "second": levels[second],
                    "difference": difference.mean(),
                    "standard_error": error,
                    "t": t,
                    "df": n_subjects - 1,
                    "p_uncorrected": p,
                    "p": np.minimum(1.0, p * len(pairs)),
                }
            )
    return pd.DataFrame(rows)


def _checked(scores: Any, factors: Mapping[str, Sequence[str]]) -> np.ndarray:
    scores = finite_array(scores, "scores").astype(np.float64)
    sizes = tuple(map(len, factors.values()))
    if scores.shape[1:] != sizes or len(scores) < 2:
        raise AnalysisError(
            f"An ANOVA needs two or more participants with {sizes} scores each, not {scores.shape}."
        )
    return scores


def _effect(contrasts: np.ndarray) -> dict[str, Any]:
    n_subjects, df = contrasts.shape
    df_error = df * (n_subjects - 1)
    covariance = np.atleast_2d(np.cov(contrasts.T))
    effect = n_subjects * (contrasts.mean(axis=0) ** 2).sum()
    error = (n_subjects - 1) * np.trace(covariance) or np.nan
    f = (effect / df) / (error / df_error)
    epsilon = (error / (n_subjects - 1)) ** 2 / (df * (covariance**2).sum())
    w, p_mauchly = _mauchly(covariance, n_subjects)
    corrected = not p_mauchly >= SPHERICITY_ALPHA
    p_plain = stats.f.sf(f, df, df_error)
    p_corrected = stats.f.sf(f, epsilon * df, epsilon * df_error)
    return {
        "F": f,
        "df": df,
        "df_error": df_error,
        "partial_eta_squared": effect / (effect + error),
        "mauchly_w": w,
        "mauchly_p": p_mauchly,
        "epsilon": epsilon,
        "corrected": corrected,
        "p_uncorrected": p_plain,
        "p_greenhouse_geisser": p_corrected,
        "p": p_corrected if corrected else p_plain,
    }


def _mauchly(covariance: np.ndarray, n_subjects: int) -> tuple[float, float]:
    """W and its p, with the second term of Box's expansion; NaN with too few participants."""
    d, n = len(covariance), n_subjects - 1
    if d == 1:
        return 1.0, 1.0
    if n < d or not covariance.any():
        return np.nan, np.nan
    w = max(float(np.linalg.det(covariance * d / np.trace(covariance))), 1e-300)
    rho = 1 - (2 * d**2 + d + 2) / (6 * d * n)
    omega = (d + 2) * (d - 1) * (d - 2) * (2 * d**3 + 6 * d**2 + 3 * d + 2)
    omega /= 288 * (n * d * rho) ** 2
    df = d * (d + 1) / 2 - 1
    first, second = stats.chi2.sf(-n * rho * np.log(w), [df, df + 4])
    return w, min(1.0, float(first + omega * (second - first)))
