"""The tests whose power is planned: each plants its effect and gives one reader's statistic."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.electrodes import adjacency
from ...analysis.encoding.shared_items import pair_products, shuffled_covariances
from ...analysis.rsa.calibrated import rsa_test
from ...analysis.stats.patches import Patches
from ...analysis.stats.shared_words import SharedWords
from ...analysis.stats.shuffles import free_orders, joint_orders
from ...analysis.stats.word_effects import word_effect_maps
from ...analysis.studies.names.items import Items
from ...analysis.studies.names.scores import View, plan_views
from ...analysis.studies.reading.similarity import TIME_WINDOW_S
from ...experiments.simulation.responses import N400_UV_PER_SD, PATTERN_RMS_UV, Lexicon
from ...stimuli.entities import load_entities
from ...stimuli.features.lexical import word_lengths, zipf_frequencies
from ...stimuli.materials import WORD_ID
from .readers import Reader

N_ORDERS = 128


@dataclass(frozen=True)
class Effects:
    """Sizes at the best electrode and time."""

    condition_uv: float
    surprisal_uv: float
    meaning_uv: float


@dataclass(frozen=True)
class Question:
    label: str
    size: float
    """As a multiple of the simulated reader's own effect."""
    statistic: Callable[[Reader, np.ndarray], np.ndarray]
    """From a reader and their epochs to (N_ORDERS, n_times, n_channels), the true order first."""
    n400: Callable[[Reader], np.ndarray] | None = None
    """The value of each word that the N400 follows. None plants patterns of meaning."""
    adjacency: Any = None
    sign_flips: bool = False


def questions(reader: Reader, effects: Effects) -> Iterator[Question]:
    """Those that this study can ask, going by one of its readers."""
    lab, meaning = reader.lab, effects.meaning_uv / PATTERN_RMS_UV
    settings, links = lab.study.settings, adjacency(lab.info)
    if settings.paradigm == "names":
        for view in plan_views(lab.info, lab.times_ms, settings.analysis):
            lit = view.patches.shape[1] > 1
            label = f"Encoding {'searchlight' if lit else 'over time'}, {effects.meaning_uv:g} µV"
            yield Question(label, meaning, partial(_encoding, view), None, links if lit else None)
        return
    if pair := _contrast(reader):
        yield Question(
            f"{pair[0]} − {pair[1]}, {effects.condition_uv:g} µV",
            effects.condition_uv / -N400_UV_PER_SD,
            partial(_difference_wave, pair),
            lambda own: _sides(own.words, pair) / 2,
            links,
            sign_flips=True,
        )
    if "surprisal" in reader.words:
        yield Question(
            f"Surprisal, {effects.surprisal_uv:g} µV",
            effects.surprisal_uv / -N400_UV_PER_SD,
            _surprisal_slopes,
            lambda own: Lexicon.from_words(own.words).surprisal_sd,
            links,
        )
    yield Question(f"Similarity to the model, {effects.meaning_uv:g} µV", meaning, _similarity)


def _conditions(words: pd.DataFrame) -> pd.Series:
    """Each word's condition where it counts: on the target words, if there are any."""
    conditions = words["condition"].fillna("").astype(str).str.casefold()
    return conditions.where(words["target"], "") if words["target"].any() else conditions


def _contrast(reader: Reader) -> tuple[str, str] | None:
    """The first contrast of which one reader sees both sides."""
    seen = sorted(set(_conditions(reader.trials)) - {""})
    declared = reader.lab.study.settings.analysis.contrasts
    pairs = [(first.casefold(), second.casefold()) for first, second in declared]
    pairs = pairs or list(pairwise(seen))
    return next((pair for pair in pairs if set(pair) <= set(seen)), None)


def _sides(words: pd.DataFrame, pair: tuple[str, str]) -> np.ndarray:
    return _conditions(words).map({pair[0]: 1.0, pair[1]: -1.0}).fillna(0).to_numpy(float)


def _difference_wave(pair: tuple[str, str], reader: Reader, epochs_uv: np.ndarray) -> np.ndarray:
    sides = _sides(reader.trials, pair)
    epochs_uv, sides = epochs_uv[sides != 0], sides[sides != 0]
    weights = sides / np.where(sides > 0, (sides > 0).sum(), (sides < 0).sum())
    shuffled = weights[free_orders(len(weights), N_ORDERS, 0)].astype(np.float32)
    return np.tensordot(shuffled, epochs_uv, 1).transpose(0, 2, 1)


def _shared(reader: Reader, epochs_uv: np.ndarray) -> tuple[SharedWords, np.ndarray]:
    """With the length and frequency of the words, which the analysis holds constant."""
    words, language = reader.words["word"], reader.lab.study.settings.materials.language
    held = np.column_stack([word_lengths(words), zipf_frequencies(words, language)])
    shared = SharedWords(reader.words, [(epochs_uv, reader.trials[WORD_ID])])
    return shared, held[:, np.isfinite(held).any(axis=0)]


def _surprisal_slopes(reader: Reader, epochs_uv: np.ndarray) -> np.ndarray:
    shared, held = _shared(reader, epochs_uv)
    surprisal = reader.words["surprisal"]
    return word_effect_maps(shared, surprisal, held, 1, None, N_ORDERS, 0)[1]


def _similarity(reader: Reader, epochs_uv: np.ndarray) -> np.ndarray:
    shared, held = _shared(reader, epochs_uv)
    patches = Patches.over_time(reader.lab.times_ms / 1000, epochs_uv.shape[1], TIME_WINDOW_S)
    targets = reader.words["target"] if reader.words["target"].any() else None
    options = {"nuisance": held, "include": targets, "n_permutations": N_ORDERS}
    return rsa_test(shared, [reader.vectors], patches, **options).shuffled[:, 0]


def _encoding(view: View, reader: Reader, epochs_uv: np.ndarray) -> np.ndarray:
    study = reader.lab.study
    known = load_entities(study.root, reader.participant, study.settings.materials.language, True)
    entities = {entity.id: entity for entity in known}
    rows, codes = np.unique(reader.rows[reader.kept], return_inverse=True)
    averages_uv = np.array([epochs_uv[codes == code].mean(axis=0) for code in range(len(rows))])
    shown = [entities[name] for name in reader.words["text_id"].iloc[rows]]
    items = Items.of(shown, [reader.vectors[rows]])
    products = pair_products(averages_uv, view.tested_patches(), items.all_confounds)
    (orders,) = joint_orders([items.ids], [items.shuffle_cells("")], N_ORDERS, 0)
    everything = np.ones((1, len(rows)), bool)
    return shuffled_covariances(
        products, items.similarities[0], items.all_confounds, orders, everything
    )[0]
