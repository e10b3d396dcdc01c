"""Which sentences are held out, and weights under which the time of reading says nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from ..errors import AnalysisError

MIN_ITEMS_A_FOLD = 4
N_SPLITS_TRIED = 200
DRIFT_DEGREE = 3
MIN_OVERLAP = 0.2
"""The mean weight, of 1 at best, below which the tasks hardly ever share a time."""
MIN_SHARED = 0.5
"""The least share of the tasks' variance that lies within items."""
VALIDATION_SHARE = 0.2

Mask = NDArray[np.bool_]


def held_out(sentences: pd.DataFrame, n_folds: int, seed: int) -> Iterator[tuple[Mask, Mask]]:
    """(train, test), which share neither a reader nor an item. Each row is tested once.

    With fewer readers than folds, only the items are held out.
    """
    rng = np.random.default_rng(seed)
    signs = sentences.assign(sign=2.0 * sentences["is_specific"] - 1)
    tasks = signs.pivot_table("sign", "participant", "item").fillna(0)
    if tasks.shape[1] < MIN_ITEMS_A_FOLD * n_folds:
        raise AnalysisError(
            f"{n_folds} folds need {MIN_ITEMS_A_FOLD * n_folds} different sentences, "
            f"and there are {tasks.shape[1]}."
        )
    # Dealing out items in the order of their tasks gives every fold both tasks of every reader.
    order = np.lexsort([rng.random(tasks.shape[1]), *tasks.to_numpy()])
    items = pd.Series(np.arange(len(order)) % n_folds, tasks.columns[order])
    item_folds = sentences["item"].map(items).to_numpy()
    if len(tasks) < n_folds:
        yield from ((item_folds != fold, item_folds == fold) for fold in range(n_folds))
        return
    trends = pd.DataFrame(drift_terms(signs) * signs[["sign"]].to_numpy())
    orders = trends.groupby(signs["participant"].to_numpy()).mean().to_numpy()
    # The order of the tasks counts for more than which sentences went with which.
    designs = np.hstack([10 * orders, tasks.to_numpy() / np.sqrt(tasks.shape[1])])
    readers = pd.Series(_even_split(designs, n_folds, rng), tasks.index)
    reader_folds = sentences["participant"].map(readers).to_numpy()
    for reader_fold, item_fold in np.ndindex(n_folds, n_folds):
        own_readers, own_items = reader_folds == reader_fold, item_folds == item_fold
        if (test := own_readers & own_items).any():
            if not (train := ~own_readers & ~own_items).any():
                raise AnalysisError("The readers have too few sentences to hold some out.")
            yield train, test


def validation_rows(items: NDArray, seed: int) -> Mask:
    """The rows of a few items, which say when to stop training."""
    distinct = np.random.default_rng(seed).permutation(np.unique(items))
    if len(distinct) < 2:
        raise AnalysisError("There are too few sentences to train on.")
    return np.isin(items, distinct[: max(round(VALIDATION_SHARE * len(distinct)), 1)])


def drift_terms(sentences: pd.DataFrame) -> NDArray:
    return legvander(sentences["time"].to_numpy(), DRIFT_DEGREE)[:, 1:]


def drift_weights(sentences: pd.DataFrame) -> NDArray | None:
    """Weights that give both tasks the same total, and the same mean of any cubic in time.

    Each is twice the chance of the other task at that time (overlap weights). None if the time
    gives the task away, as when everyone has the same order.
    """
    is_specific, terms = sentences["is_specific"].to_numpy(), drift_terms(sentences)
    if len(np.unique(is_specific)) < 2:
        return None
    model = LogisticRegression(C=1e4, tol=1e-8, max_iter=500).fit(terms, is_specific)
    weights = 2 * np.abs(is_specific - model.predict_proba(terms)[:, 1])
    at_best = 4 * is_specific.var()
    return weights if weights.mean() >= MIN_OVERLAP * at_best else None


def task_weights(sentences: pd.DataFrame, against_drift: bool = True) -> NDArray:
    """`drift_weights` where they exist, and otherwise the same total for both tasks."""
    if against_drift and (weights := drift_weights(sentences)) is not None:
        return weights
    is_specific = sentences["is_specific"].to_numpy()
    return 2 * np.abs(is_specific - is_specific.mean())


def sentences_are_shared(sentences: pd.DataFrame) -> bool:
    """Whether sentences were read in both tasks, so that the materials do not tell the task."""
    is_specific = sentences["is_specific"].astype(float)
    within_items = is_specific - is_specific.groupby(sentences["item"]).transform("mean")
    return bool(within_items.var() >= MIN_SHARED * is_specific.var())


def _even_split(designs: NDArray, n_folds: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Of many random splits of the rows, the one whose folds are most alike."""
    splits = np.array([rng.permutation(len(designs)) % n_folds for _ in range(N_SPLITS_TRIED)])
    members = splits[:, None] == np.arange(n_folds)[:, None]
    return splits[((members @ (designs - designs.mean(axis=0))) ** 2).sum(axis=(1, 2)).argmin()]
