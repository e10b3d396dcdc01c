"""The group's scores and tests, for each model and each set of names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...encoding.shared_items import shuffled_covariances
from ...stats.shuffles import joint_orders
from ...stats.tfce import TfceResult, tfce_shuffle_test, tfce_test
from .items import BASELINES, CELLS, Items
from .scores import Scores, View

ALL = "All names"
NAME_SETS = {
    ALL: (0, 1, 2, 3),
    **{cell: (number,) for number, cell in enumerate(CELLS)},
    "Personal": (0, 1),
    "Famous": (2, 3),
    "People": (0, 2),
    "Places": (1, 3),
}


@dataclass(frozen=True)
class Effect:
    """Scores are (n_people, n_windows, n_channel_sets); tests cover the view's tested windows."""

    model: str
    """A model's label, or "first > second" for a difference."""
    names: str
    people: list[str]
    published: np.ndarray
    controlled: np.ndarray
    test: TfceResult
    """By item permutation: the one that decides."""
    sign_flips: TfceResult | None
    """The paper's test of the published score; None for a single participant."""


def difference_label(first: str, second: str) -> str:
    return f"{first} > {second}"


def group_effects(
    items: Mapping[str, Items],
    scores: Mapping[str, Scores],
    view: View,
    models: Sequence[str],
    adjacency: Any,
    n_permutations: int,
    seed: int,
    name_sets: Sequence[str] = tuple(NAME_SETS),
) -> list[Effect]:
    """Each model on each set of names; the baselines and the models' differences on all names."""
    people = np.array(list(scores))
    counts = np.array([items[person].masks.sum(axis=1) for person in people])
    published = np.array([own.published for own in scores.values()])
    controlled = np.array([own.controlled for own in scores.values()])
    shuffled = _shuffled(items, scores, n_permutations, seed)
    effects = []
    for label, mix, names in _questions(models, view, name_sets):
        cells = np.isin(range(len(CELLS)), NAME_SETS[names])
        weights = counts * cells
        if not (has := weights.any(axis=1)).any():
            continue
        shares = weights[has] / weights[has].sum(axis=1, keepdims=True)
        first, second = (
            np.einsum("m,pc,pmcws->pws", mix, shares, own[has], optimize=True)
            for own in (published, controlled)
        )
        statistic = sum(mix[at] * shuffled[at, cells].sum(axis=0) for at in np.flatnonzero(mix))
        test = tfce_shuffle_test(np.asarray(statistic), adjacency)
        flips = None
        if len(first) > 1:
            flips = tfce_test(first[:, view.tested], adjacency, n_permutations, seed)
        effects.append(Effect(label, names, people[has].tolist(), first, second, test, flips))
    return effects


def _questions(
    models: Sequence[str], view: View, name_sets: Sequence[str]
) -> Iterator[tuple[str, np.ndarray, str]]:
    """A label, its weight on each model, and a set of names."""
    labels = [*models, *(BASELINES if view.with_baselines else ())]
    units = np.eye(len(labels))
    for number, label in enumerate(labels):
        for names in name_sets if number < len(models) else [ALL]:
            yield label, units[number], names
    for number in range(1, len(models)):
        yield difference_label(models[0], models[number]), units[0] - units[number], ALL


def _shuffled(
    items: Mapping[str, Items], scores: Mapping[str, Scores], n_permutations: int, seed: int
) -> np.ndarray:
    """(n_models, n_cells, n_permutations, n_windows, n_channel_sets), summed over people."""
    orders = joint_orders(
        [items[person].ids for person in scores],
        [items[person].shuffle_cells(person) for person in scores],
        n_permutations,
        seed,
    )
    first = next(iter(scores.values()))
    shape = (*first.published.shape[:2], n_permutations, *first.products.shape[:2])
    total = np.zeros(shape, np.float32)
    for (person, own), own_orders in zip(scores.items(), orders, strict=True):
        masks, confounds = items[person].masks, items[person].all_confounds
        for out, similarities in zip(total, items[person].similarities, strict=False):
            out += shuffled_covariances(own.products, similarities, confounds, own_orders, masks)
    return total
