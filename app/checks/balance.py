"""Whether conditions differ in length, frequency or ratings (Bruera and Poesio 2024, 2.1.1)."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...stimuli.errors import StimulusError
from ...stimuli.features.lexical import word_lengths, zipf_frequencies
from ...stimuli.materials import WORD_COLUMNS
from ...stimuli.tables import as_numbers
from .findings import Finding, listed

ALPHA = 0.05
N_PERMUTATIONS = 4999
BATCH_VALUES = 1_000_000


def check_balance(
    words: pd.DataFrame, language: str, contrasts: Sequence[tuple[str, str]] = ()
) -> Iterator[Finding]:
    """Compares each contrast's two conditions, or else all at once, with the text as the unit.

    Where target words are marked, only they count, which leaves the fillers out.
    """
    words = words[~words["practice"] & (words["condition"] != "")]
    unit = "target words" if words["target"].any() else "words"
    words = words[words["target"]] if words["target"].any() else words
    if words["condition"].nunique() < 2:
        return
    measures = {"length": word_lengths(words["word"])}
    try:
        measures["frequency"] = zipf_frequencies(words["word"], language)
    except StimulusError as error:
        yield Finding("note", str(error))
    for name in words.columns.difference(WORD_COLUMNS, sort=False):
        if (numbers := as_numbers(words[name])) is not None:
            measures[name] = numbers.to_numpy()
    keys = [words[name] for name in ("text_id", "item", "condition")]
    texts = pd.DataFrame(measures, words.index).groupby(keys).mean().droplevel("text_id")
    conditions = texts.index.get_level_values("condition")
    for compared in contrasts or [conditions.unique()]:
        for name in measures:
            values = texts[name][conditions.isin(compared)].dropna()
            if values.index.get_level_values("condition").nunique() > 1:
                yield _compare(values, unit)


def permutation_p(values: np.ndarray, groups: np.ndarray, items: np.ndarray) -> float:
    """Of the spread between the groups' means, which for two groups ranks as |t| does.

    If every item has several versions, labels change places within items only.
    """
    order = np.argsort(items, kind="stable")
    values, groups, items = values[order] - values.mean(), groups[order], items[order]
    is_paired = pd.Series(groups).groupby(items).nunique().min() > 1
    strata = np.unique(items, return_inverse=True)[1] * is_paired
    members = (groups[:, None] == np.unique(groups)).astype(float)
    members /= np.sqrt(members.sum(axis=0))
    observed = ((values @ members) ** 2).sum() - 1e-9 * (values @ values)
    rng = np.random.default_rng(0)
    n_as_large, batch = 0, max(1, BATCH_VALUES // len(values))
    for start in range(0, N_PERMUTATIONS, batch):
        keys = strata + rng.random((min(batch, N_PERMUTATIONS - start), len(values)))
        shuffled = values[keys.argsort(axis=1)]
        n_as_large += int((((shuffled @ members) ** 2).sum(axis=1) >= observed).sum())
    return (n_as_large + 1) / (N_PERMUTATIONS + 1)


def _compare(values: pd.Series, unit: str) -> Finding:
    items, groups = (values.index.get_level_values(name) for name in ("item", "condition"))
    p = permutation_p(values.to_numpy(float), groups.factorize()[0], items.factorize()[0])
    means = values.groupby("condition").mean()
    figures = f"{listed(f'{name} {mean:.4g}' for name, mean in means.items())}; p = {p:.2g}"
    if p >= ALPHA:
        return Finding("ok", f"The {unit} show no difference in {values.name} ({figures}).")
    return Finding(
        "warning",
        f"The {unit} differ in {values.name} ({figures}). Unless that is what the study varies, "
        "an effect of condition could come from it.",
    )
