"""What is computed from one visit, on whichever core or computer cleans it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...cleaning.cleaned import Cleaned, subtract_baseline
from ...electrodes import channel_groups
from ...encoding.ridge import ridge_scores
from ...erp import Bins, cancelling_groups, window_means
from ...errors import AnalysisError
from ...regression import regression_erps
from ..cohort import CleanVisit, with_word_columns
from .plan import STEP_MS, Plan

MAX_CONDITIONS = 12
PENALTIES = (3.0, 30.0, 300.0)
"""Single trials are mostly noise, so weaker penalties are not worth their time."""
Subset = tuple[str, object]
"""The trials that have this value in this column."""
EVERY_TRIAL: Subset = ("dropped", "")


@dataclass(frozen=True)
class Trials:
    table: pd.DataFrame
    """The kept trials, their words' columns, and `compared`: the condition where it counts."""
    binned_uv: NDArray[np.float32]
    samples_uv: NDArray[np.float32] | None
    erps_uv: dict[Subset, NDArray]
    amplitudes_uv: dict[tuple[str, str], NDArray]
    """Each trial's mean, by window and group of electrodes."""


@dataclass(frozen=True)
class Reader:
    trials: Trials
    slopes_uv: NDArray | None
    """(n_predictors, n_channels, n_bins), corrected for overlap; None for ready-made epochs."""
    ridge_r: NDArray | None
    """(2, n_channels, n_bins): with the main model, and from the nuisance columns alone."""


def summarize_reader(plan: Plan, visit: CleanVisit) -> Reader:
    settings = plan.settings
    inputs = plan.words, plan.word_sets, plan.keep_samples, settings.windows_ms
    inputs += settings.channel_groups, settings.contrasts
    trials = visit.step("trials", inputs, lambda: _trials(plan, visit.cleaned))
    slopes_uv = ridge_r = None
    if plan.predictors:
        inputs = plan.words, plan.predictors
        slopes_uv = visit.step("regression", inputs, lambda: _slopes(plan, visit.cleaned))
    if plan.vectors and settings.encoding:
        vectors = next(iter(plan.vectors.values()))
        inputs = plan.words, plan.nuisance, vectors
        ridge_r = visit.step("ridge", inputs, lambda: _ridge(plan, trials, vectors))
    return Reader(trials, slopes_uv, ridge_r)


def _trials(plan: Plan, cleaned: Cleaned) -> Trials:
    table = with_word_columns(
        cleaned.kept.drop(columns=plan.word_sets, errors="ignore"), plan.words
    )
    table["compared"] = table["condition"].fillna("").astype(str) if "condition" in table else ""
    if plan.targets is not None:
        table["compared"] = table["compared"].where(table["target"].eq(True), "")
    conditions = [name for name in table["compared"].unique() if name]
    if len(conditions) > MAX_CONDITIONS:
        declared = {name.casefold() for pair in plan.settings.contrasts for name in pair}
        conditions = [name for name in conditions if name.casefold() in declared]
    subsets = [EVERY_TRIAL, *(("compared", name) for name in conditions)]
    subsets += [(name, value) for name in plan.word_sets for value in (True, False)]
    epochs_uv, erps_uv = cleaned.epochs_uv(), {}
    for column, value in subsets:
        if (inside := table[column].eq(value).to_numpy()).any():
            erps_uv[column, value] = np.tensordot(np.float32(inside / inside.sum()), epochs_uv, 1)
    groups = channel_groups(cleaned.info, plan.settings.channel_groups)
    for name in cancelling_groups(epochs_uv, groups):
        del groups[name]
    return Trials(
        table,
        Bins.of(cleaned.times_ms, STEP_MS)(epochs_uv),
        epochs_uv if plan.keep_samples else None,
        erps_uv,
        window_means(epochs_uv, cleaned.times_ms, plan.settings.windows_ms, groups),
    )


def _slopes(plan: Plan, cleaned: Cleaned) -> NDArray | None:
    """Every word takes part, since a dropped epoch's response still overlaps its neighbours'."""
    if cleaned.continuous is None:
        return None
    rate_hz, rows = cleaned.info["sfreq"], plan.rows(cleaned.trials)
    step = max(int(rate_hz / max(2.5 * cleaned.info["lowpass"], 1000 / STEP_MS)), 1)
    lags = range(cleaned.lags[0] // step, cleaned.lags[-1] // step + 2)
    values = np.where(rows[:, None] >= 0, plan.values(plan.predictors)[rows], np.nan)
    onsets = cleaned.trials["sample"].to_numpy()
    slopes_uv = regression_erps(
        cleaned.continuous.data_uv[:, ::step],
        onsets[onsets >= 0] / step,
        values[onsets >= 0],
        lags,
        usable=cleaned.continuous.usable[::step],
    ).slopes
    times_ms = 1000 * step * np.array(lags) / rate_hz
    subtract_baseline(slopes_uv, times_ms, cleaned.baseline_ms)
    to_samples = np.array([np.interp(cleaned.times_ms, times_ms, row) for row in np.eye(len(lags))])
    return slopes_uv @ Bins.of(cleaned.times_ms, STEP_MS)(to_samples)


def _ridge(plan: Plan, trials: Trials, vectors: NDArray) -> NDArray | None:
    rows, nuisance = plan.rows(trials.table), plan.held(plan.nuisance)
    known = (rows >= 0) & np.isfinite(np.c_[vectors, nuisance]).all(axis=1)[rows]
    rows = rows[known]
    try:
        scores = ridge_scores(
            trials.binned_uv[known],
            vectors[rows],
            plan.words["item"].to_numpy()[rows],
            baseline=nuisance[rows] if nuisance.size else None,
            penalties=PENALTIES,
        )
    except AnalysisError:
        return None  # Too few words; the group's test says so.
    return np.array([scores.r, scores.baseline_r])
