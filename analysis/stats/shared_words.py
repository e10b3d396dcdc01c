"""Several readers' epochs of one list of words, as the calibrated reading tests need them.

Readers who share words are not independent: whatever is peculiar to a word is in all of them. So
these tests rearrange the words, alike for every reader, and never flip readers' signs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from ..errors import AnalysisError
from .arrays import epoch_array, orthonormal_basis, standard_columns
from .shuffles import grouped_orders, rotated_orders

WORD_ID = ["text_id", "position"]
MIN_WORDS = 8
# Drift is one cosine for every so many words of a text.
WORDS_PER_COSINE = 15
# Texts that mostly give fewer words than this have no sequence worth keeping.
MIN_RUNNING_WORDS = 3
# Pairs grow with the square of a text, so a longer one counts as several.
MAX_TEXT_WORDS = 1200
WHITENING_SHRINKAGE = 0.1


@dataclass(frozen=True)
class Reading:
    """What one reader has of a selection: `eeg[epochs]` are its words number `slots`."""

    eeg: np.ndarray
    epochs: np.ndarray
    slots: np.ndarray

    def pattern(self, channels: np.ndarray, window: slice, whitener: np.ndarray) -> np.ndarray:
        """(n_slots, n_features) float32."""
        part = self.eeg[self.epochs[:, None], channels, window]
        return (
            (part.transpose(0, 2, 1).reshape(-1, len(channels)) @ whitener)
            .reshape(len(part), -1)
            .astype(np.float32, copy=False)
        )

    def whiteners(self, channel_sets: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each set, the mixing that stops the loudest sources from drowning the others."""
        n_channels, n_times = self.eeg.shape[1:]
        if len(self.epochs) < 2:
            return [np.eye(len(channels), dtype=np.float32) for channels in channel_sets]
        sample = self.eeg[self.epochs, :, :: max(1, n_times // 25)].astype(np.float64)
        # Differences between neighbours hold neither the ERP nor the drift.
        noise = np.diff(sample, axis=0).transpose(0, 2, 1).reshape(-1, n_channels)
        covariance = noise.T @ noise / len(noise)
        whiteners = []
        for channels in channel_sets:
            powers, sources = linalg.eigh(covariance[np.ix_(channels, channels)])
            floor = WHITENING_SHRINKAGE * powers.mean() or 1.0
            whiteners.append(((sources / np.sqrt(powers + floor)) @ sources.T).astype(np.float32))
        return whiteners


@dataclass(frozen=True)
class Selection:
    """The words under test, text by text in reading order."""

    rows: np.ndarray
    """Their rows in the word table."""
    texts: np.ndarray
    """The number of each one's text, counting up. Words that do not run on count as one text."""
    positions: np.ndarray
    items: np.ndarray
    """The number of each one's item. Variants of an item share words, so they move together."""
    running: bool
    """False where texts give a word or two each, such as target words: these shuffle freely."""
    readings: tuple[Reading, ...]

    def __len__(self) -> int:
        return len(self.rows)

    def orders(self, n_permutations: int, seed: int) -> np.ndarray:
        if not self.running:
            return grouped_orders(self.items, self.texts, n_permutations, seed)
        _, starts, sizes = np.unique(self.texts, return_index=True, return_counts=True)
        # The stretches of one long text are no variants of each other.
        stretches = pd.Series(self.positions[starts] // (MAX_TEXT_WORDS // 2))
        items = stretches.groupby([self.items[starts], stretches]).ngroup().to_numpy()
        return rotated_orders(sizes, items, n_permutations, seed)

    def drift(self, slow: bool = True) -> np.ndarray:
        """(n_words, n_columns): each text's mean and, if `slow`, its slow waves."""
        blocks = []
        for size in np.bincount(self.texts):
            n_cosines = 1 + (size // WORDS_PER_COSINE if slow and self.running else 0)
            blocks.append(
                np.cos(np.pi * np.outer((np.arange(size) + 0.5) / size, range(n_cosines)))
            )
        return linalg.block_diag(*blocks)

    def covariates(self, columns: np.ndarray) -> np.ndarray:
        """The chosen rows of `columns`, with the place in the text, which both sides can follow."""
        # Both change quickly over a text's first words and slowly after; these span such curves.
        places = np.maximum(self.positions, 1.0)
        place = [np.log(places), 1 / places, 1 / places**2] if self.running else []
        return standard_columns(np.column_stack([columns[self.rows], *place]))

    def bases(self, columns: np.ndarray) -> list[np.ndarray]:
        """For each reader, an orthonormal basis of `columns` over the words that they have."""
        return [orthonormal_basis(columns[reading.slots]) for reading in self.readings]

    def blocks(self, max_words: int) -> list[tuple[slice, "Selection"]]:
        """Runs of whole texts, each of at most `max_words` unless one text is longer."""
        ends = np.cumsum(np.bincount(self.texts))
        edges = [0]
        for previous, end in pairwise(ends):
            if end - edges[-1] > max_words:
                edges.append(int(previous))
        spans = map(slice, edges, [*edges[1:], len(self)])
        return [(span, self._part(span)) for span in spans]

    def _part(self, span: slice) -> "Selection":
        readings = []
        for reading in self.readings:
            inside = (reading.slots >= span.start) & (reading.slots < span.stop)
            slots = reading.slots[inside] - span.start
            readings.append(Reading(reading.eeg, reading.epochs[inside], slots))
        texts = self.texts[span] - self.texts[span.start]
        rows, positions, items = self.rows[span], self.positions[span], self.items[span]
        return Selection(rows, texts, positions, items, self.running, tuple(readings))


class SharedWords:
    """`words` has one row a word; each reader is `(eeg, ids)`, or MNE Epochs with ids as metadata.

    `eeg` is (n_epochs, n_channels, n_times), and `ids` gives each epoch's `text_id` and `position`.
    Readers may lack words, and a word that one reader saw twice is averaged. Values given to the
    tests (vectors, predictors, masks) have one row for each row of `words`. If texts are variants
    of one another, an `item` column in `words` must say so.
    """

    def __init__(self, words: pd.DataFrame, readers: Sequence[Any]) -> None:
        self.ids = _word_ids(words, "The word table")
        if self.ids.has_duplicates:
            raise AnalysisError(f"The word table lists {self.ids[self.ids.duplicated()][0]} twice.")
        self.items = _item_numbers(words)
        self._readers = [self._join(reader, number) for number, reader in enumerate(readers, 1)]
        shapes = {eeg.shape[1:] for eeg, _ in self._readers}
        if len(shapes) != 1:
            raise AnalysisError(
                "There must be at least one reader, and all need the same channels and times; "
                f"found (n_channels, n_times) of {sorted(shapes)}."
            )
        self.epoch_shape: tuple[int, ...] = shapes.pop()

    def _join(self, reader: Any, number: int) -> tuple[np.ndarray, np.ndarray]:
        eeg, ids = (reader, reader.metadata) if hasattr(reader, "metadata") else reader
        eeg = epoch_array(eeg)
        rows = self.ids.get_indexer(_word_ids(ids, f"Reader {number}'s metadata"))
        if len(rows) != len(eeg):
            raise AnalysisError(f"Reader {number} has {len(eeg)} epochs but {len(rows)} word ids.")
        unique, inverse, counts = np.unique(rows, return_inverse=True, return_counts=True)
        if (counts[unique >= 0] == 1).all():
            return eeg, rows
        total = np.zeros((len(unique), *eeg.shape[1:]), eeg.dtype)
        for place, epoch in zip(inverse, eeg, strict=True):
            total[place] += epoch / counts[place]
        return total, unique

    def columns(self, values: Any, name: str) -> np.ndarray:
        """(n_words, n_columns) floats, with NaN for what is missing; None has no columns."""
        if values is None:
            return np.empty((len(self.ids), 0))
        array = np.asarray(values, dtype=np.float64)
        if array.ndim not in (1, 2) or len(array) != len(self.ids):
            raise AnalysisError(
                f"`{name}` must have one row for each of the {len(self.ids)} words, "
                f"but is {array.shape}."
            )
        return array.reshape(len(array), -1)

    def select(self, needed: Sequence[np.ndarray], include: Any = None) -> Selection:
        """The included words that somebody read and that have all the `needed` columns.

        In running text the first word is left out: it follows a pause, and is odd in every model.
        """
        usable = np.isin(np.arange(len(self.ids)), np.concatenate([r for _, r in self._readers]))
        for columns in needed:
            usable &= np.isfinite(columns).all(axis=1)
        if include is not None:
            usable &= self.columns(include, "include")[:, 0] > 0
        texts = pd.factorize(self.ids.get_level_values(0))[0]
        positions = self.ids.get_level_values(1).to_numpy()
        later = usable & (positions > 1)
        sizes = np.bincount(texts[later])[texts[later]]
        running = bool(len(sizes) and np.median(sizes) >= MIN_RUNNING_WORDS)
        rows = np.flatnonzero(later if running else usable)
        if len(rows) < MIN_WORDS:
            raise AnalysisError(
                f"Only {len(rows)} words have both EEG and values; a test needs {MIN_WORDS}."
            )
        rows = rows[np.lexsort((positions[rows], texts[rows]))]
        numbers = _stretches(texts[rows] * running)
        readings = []
        for eeg, own_rows in self._readers:
            _, slots, epochs = np.intersect1d(rows, own_rows, return_indices=True)
            order = np.argsort(slots)
            readings.append(Reading(eeg, epochs[order], slots[order]))
        return Selection(rows, numbers, positions[rows], self.items[rows], running, tuple(readings))


def _stretches(texts: np.ndarray) -> np.ndarray:
    """Numbers sorted texts from 0, with each that is too long cut into equal stretches."""
    _, starts, numbers, sizes = np.unique(
        texts, return_index=True, return_inverse=True, return_counts=True
    )
    n_parts = -(-sizes // MAX_TEXT_WORDS)
    parts = (np.arange(len(texts)) - starts[numbers]) * n_parts[numbers] // sizes[numbers]
    return (np.cumsum(n_parts) - n_parts)[numbers] + parts


def _item_numbers(words: pd.DataFrame) -> np.ndarray:
    """A text with no item is its own. A text's first word speaks for it."""
    texts = pd.factorize(words["text_id"].astype(str))[0]
    if "item" not in words:
        return texts
    items = pd.factorize(words["item"].mask(words["item"].eq("")))[0]
    items = items[np.unique(texts, return_index=True)[1]][texts]
    return np.where(items < 0, len(words) + texts, items)


def _word_ids(frame: Any, owner: str) -> pd.MultiIndex:
    if frame is None or not set(WORD_ID) <= set(frame):
        raise AnalysisError(f"{owner} needs the columns text_id and position.")
    return pd.MultiIndex.from_arrays([frame["text_id"].astype(str), frame["position"].astype(int)])
