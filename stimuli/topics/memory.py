"""ReAD's memory: activation, short-term memory with rehearsal, and linear decay."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

N_TOPICS = 10

Lexicon = Callable[[str], Mapping[str, float]]
"""Gives the items of a word, and the activation that reading it adds to each."""


@dataclass(frozen=True)
class Memory:
    """What reading a text leaves."""

    items: list[str]
    activation: np.ndarray  # (n_items,) at the end of the text.
    primed: np.ndarray  # (n_words,) the weighted mean over a word's items, just before it.

    def topics(self, count: int = N_TOPICS) -> list[str]:
        """The most active items. Of two that tie, the one met first comes first."""
        order: list[int] = np.argsort(-self.activation, kind="stable")[:count].tolist()
        return [self.items[index] for index in order if self.activation[index] > 0]


class Reading:
    """A text's words with their items looked up, ready to be read under any memory."""

    def __init__(self, words: Sequence[str], lexicon: Lexicon) -> None:
        vocabulary: dict[str, int] = {}
        self._words = np.array([vocabulary.setdefault(w, len(vocabulary)) for w in words], np.int64)
        entries = [lexicon(word) for word in vocabulary]
        items: dict[str, int] = {}
        self._items = np.array(
            [items.setdefault(item, len(items)) for entry in entries for item in entry], np.int64
        )
        self._weights = np.array([weight for entry in entries for weight in entry.values()], float)
        self._bounds = np.cumsum([0, *map(len, entries)], dtype=np.int64)
        self._names = list(items)

    def remember(self, capacity: int, decay_words: int) -> Memory:
        """`decay_words` is the paper's η: an item loses 1 in that many words, or nothing if 0."""
        # Counting in steps of 1/η keeps the paper's activations whole, so that ties are exact.
        unit = max(decay_words, 1)
        activation, primed = _read(
            self._words,
            self._bounds,
            self._items,
            self._weights * unit,
            len(self._names),
            min(capacity, len(self._bounds)),
            float(decay_words > 0),
        )
        return Memory(self._names, activation / unit, primed / unit)


@njit(cache=True)
def _read(
    words: np.ndarray,
    bounds: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    n_items: int,
    capacity: int,
    loss: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Decay is settled only when an item is next used, so time is linear in the text."""
    activation, primed = np.zeros(n_items), np.zeros(len(words))
    holders = np.zeros(n_items, np.int64)  # How many words in short-term memory hold the item.
    idle_from = np.zeros(n_items, np.int64)
    last_read = np.full(len(bounds), -1)  # -1 for a word outside short-term memory.
    n_held = oldest = 0
    for step, word in enumerate(words):
        is_new = last_read[word] < 0
        total = 0.0
        for entry in range(bounds[word], bounds[word + 1]):
            item = items[entry]
            if not holders[item]:
                activation[item] = max(0.0, activation[item] - loss * (step - idle_from[item]))
            primed[step] += weights[entry] * activation[item]
            total += weights[entry]
            activation[item] += weights[entry]
            holders[item] += is_new
        if total:
            primed[step] /= total
        last_read[word] = step
        n_held += is_new
        if n_held > capacity:
            while last_read[words[oldest]] != oldest:
                oldest += 1
            dropped = words[oldest]
            last_read[dropped] = -1
            n_held -= 1
            for entry in range(bounds[dropped], bounds[dropped + 1]):
                holders[items[entry]] -= 1
                idle_from[items[entry]] = step
    for item in range(n_items):
        if not holders[item]:
            activation[item] = max(0.0, activation[item] - loss * (len(words) - idle_from[item]))
    return activation, primed
