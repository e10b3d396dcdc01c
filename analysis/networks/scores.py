"""Held-out predictions, and the tables that sum them up."""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

from ..gaze.bands import BANDS_HZ
from ..stats.arrays import divide

MODALITIES = ("words", "eeg", "gaze")
ALL = "words, EEG and gaze"
ABLATIONS = {ALL: MODALITIES, "words": ("words",), "EEG": ("eeg",), "gaze": ("gaze",)}
BERT, LOGISTIC, TIME = "BERT", "logistic regression", "time in the session"
LSTM, LEXICAL = "LSTM", "length and frequency"
CONTEXT = "length, frequency, the word before, and habit"
FOLD_DEPENDENCE = 2.0
"""Each reader is tested on what was learnt from others and the other way round, so every chance
likeness of two readers counts twice, and the variance of the mean score doubles."""


@dataclass(frozen=True)
class Evaluation:
    reconstruction: pd.DataFrame
    fixations: pd.DataFrame
    predictions: pd.DataFrame
    """A row for each model, input and sentence, with `weight` and `chance`; empty without BERT."""
    drift_is_controlled: bool


def reconstruction_table(true_db: NDArray, errors_db: dict[str, NDArray]) -> pd.DataFrame:
    """MSE, MAE and R² for each band. R² gives no credit for an electrode's mean."""
    variances = true_db.var(axis=0).mean(axis=1)
    tables = []
    for model, own_db in errors_db.items():
        mse, mae = np.square(own_db).mean(axis=(0, 2)), np.abs(own_db).mean(axis=(0, 2))
        columns = {"mse_db2": mse, "mae_db": mae, "r2": divide(variances - mse, variances)}
        tables.append(pd.DataFrame({"band": list(BANDS_HZ), "model": model, **columns}))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def fixation_table(fixated: NDArray, chances: dict[str, NDArray]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": model,
            "log_loss": log_loss(fixated, own),
            "auc": roc_auc_score(fixated, own),
            "accuracy_percent": 100 * np.mean((own > 0.5) == fixated),
        }
        for model, own in chances.items()
    )


def reader_scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """The weighted accuracy and the total weight of each model, input and reader."""
    # A chance of exactly a half is half right.
    right = 0.5 + np.sign(predictions["chance"] - 0.5) * (predictions["is_specific"] - 0.5)
    own = predictions.assign(accuracy=right * predictions["weight"])
    totals = own.groupby(["model", "input", "participant"], sort=False)[
        ["accuracy", "weight"]
    ].sum()
    return totals.assign(accuracy=totals["accuracy"] / totals["weight"]).reset_index()


def task_table(predictions: pd.DataFrame, is_tested: bool = True) -> pd.DataFrame:
    """Balanced accuracy with its 95% interval, and a one-sided t-test over readers against 50%."""
    rows = []
    for (model, given), own in reader_scores(predictions).groupby(["model", "input"], sort=False):
        n, shares = len(own), own["weight"] / own["weight"].sum()
        mean = float(shares @ own["accuracy"])
        # Readers who all score alike must not make the error vanish: it is at least a coin's.
        n_sentences = (predictions["model"].eq(model) & predictions["input"].eq(given)).sum()
        between = np.sum((shares * (own["accuracy"] - mean)) ** 2 / (1 - shares))
        error = np.sqrt(FOLD_DEPENDENCE * max(between, 0.25 / n_sentences))
        reach = stats.t.ppf(0.975, n - 1) * error
        rows.append(
            {
                "model": model,
                "input": given,
                "accuracy_percent": 100 * mean,
                "low_percent": 100 * max(mean - reach, 0),
                "high_percent": 100 * min(mean + reach, 1),
                "p": stats.t.sf((mean - 0.5) / error, n - 1) if is_tested else nan,
            }
        )
    return pd.DataFrame(rows)
