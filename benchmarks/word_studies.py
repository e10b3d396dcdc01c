"""Simulated epochs with everything that fools a plain test, for calibration studies and tests.

Reading: the model's vectors resemble their neighbours', differ between texts, change with the
place in the text and follow word length. The EEG has spatially correlated noise, an ERP, drift,
differences between texts, a response to the start of a text and to word length, a pattern for each
word that all readers share, and rejected epochs. None of that is an effect of the vectors.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal, sparse

from wordlock.analysis.stats.shared_words import SharedWords

N_CHANNELS, N_TIMES, N_DIMS = 16, 8, 24
TIMES_S = np.arange(N_TIMES) / 10
EFFECT_TIMES, EFFECT_CHANNELS = slice(3, 5), slice(8, 16)
CHAIN = sparse.eye_array(N_CHANNELS, k=1) + sparse.eye_array(N_CHANNELS, k=-1)


@dataclass(frozen=True)
class ReadingStudy:
    words: pd.DataFrame
    vectors: np.ndarray
    readers: list[tuple[np.ndarray, pd.DataFrame]]

    def shared(self) -> SharedWords:
        return SharedWords(self.words, self.readers)


def wandering(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> np.ndarray:
    """Noise of variance 1 in which each row keeps a share of the one before."""
    noise = rng.standard_normal(shape)
    noise[0] /= np.sqrt(1 - memory**2)
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)


def reading_study(
    seed: int,
    *,
    n_readers: int = 8,
    n_texts: int = 6,
    text_words: int = 40,
    pattern: float = 0.0,
    slope: float = 0.0,
    shared: float = 0.3,
    length_effect: float = 0.2,
) -> ReadingStudy:
    """`pattern` and `slope` plant effects of the vectors and of surprisal, in units of noise."""
    rng = np.random.default_rng(seed)
    n_words = n_texts * text_words
    texts, places = np.divmod(np.arange(n_words), text_words)
    start = np.exp(-places / 3)
    length = rng.standard_normal(n_words)
    own = wandering(rng, (n_words, N_DIMS), 0.4)
    vectors = own + 0.7 * rng.standard_normal((n_texts, N_DIMS))[texts]
    vectors += np.outer(start, rng.standard_normal(N_DIMS)) + rng.standard_normal(N_DIMS)
    vectors += 2 * length_effect * np.outer(length, rng.standard_normal(N_DIMS))
    surprise = wandering(rng, (n_words,), 0.3)
    surprisal = surprise + 0.5 * rng.standard_normal(n_texts)[texts] + start + 0.5 * length
    words = pd.DataFrame(
        {"text_id": texts.astype(str), "position": places + 1, "length": length}
    ).assign(surprisal=surprisal, fact=surprise > 0.5)
    epoch = (N_CHANNELS, N_TIMES)
    common = shared * rng.standard_normal((n_words, *epoch)) + 2 * rng.standard_normal(epoch)
    common += 0.5 * shared / 0.3 * rng.standard_normal((n_texts, *epoch))[texts]
    common += 0.5 * start[:, None, None] * rng.standard_normal(epoch)
    common += length_effect * length[:, None, None] * rng.standard_normal(epoch)
    common[:, EFFECT_CHANNELS, EFFECT_TIMES] -= slope * surprise[:, None, None]
    channels = np.arange(N_CHANNELS)
    spread = np.linalg.cholesky(0.7 ** np.abs(channels[:, None] - channels))
    readers = []
    for _ in range(n_readers):
        eeg = common + spread @ rng.standard_normal((n_words, *epoch))
        eeg += 0.7 * wandering(rng, (n_words, N_CHANNELS, 1), 0.95)
        eeg += 0.5 * rng.standard_normal((n_texts, *epoch))[texts]
        planted = own @ rng.standard_normal((N_DIMS, 8)) / np.sqrt(N_DIMS)
        eeg[:, EFFECT_CHANNELS, EFFECT_TIMES] += pattern * planted[:, :, None]
        kept = rng.random(n_words) > 0.08
        readers.append((eeg[kept].astype(np.float32), words.loc[kept, ["text_id", "position"]]))
    return ReadingStudy(words, vectors, readers)


def variant_study(seed: int, n_readers: int = 20, n_items: int = 24) -> ReadingStudy:
    """No effect, in sentences of nine words whose two variants differ only in the last two.

    Each reader has one variant of each item. A word's own pattern is as strong as the noise.
    """
    rng, n_words = np.random.default_rng(seed), n_items * 2 * 9
    texts, places = np.divmod(np.arange(n_words), 9)
    items, variants = np.divmod(texts, 2)
    words = pd.DataFrame({"text_id": texts, "position": places + 1, "item": items})
    twins = np.arange(n_words) - 9 * variants * (places < 7)
    vectors = rng.standard_normal((n_words, N_DIMS))[twins]
    common = rng.standard_normal((n_words, N_CHANNELS, N_TIMES))[twins]
    readers = []
    for reader in range(n_readers):
        own = variants == (items + reader) % 2
        readers.append((common[own] + rng.standard_normal(common[own].shape), words[own]))
    return ReadingStudy(words, vectors, readers)
