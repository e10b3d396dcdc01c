"""What a simulated brain does when a word appears."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...stimuli.tables import as_numbers, find_column
from .scalp import CENTRO_PARIETAL, OCCIPUT, VERTEX, Scalp

RESPONSE_S = 0.8
MIN_CLOZE = 0.01
N_PATTERN_DIMENSIONS = 10
N400_MEAN_UV = -2.0
N400_UV_PER_SD = -2.5
PATTERN_RMS_UV = 5.0
# Peak and standard deviation of each wave, in seconds. The language effects span 300-500 ms.
P1, N1, P2, N400 = (0.10, 0.018), (0.17, 0.022), (0.23, 0.03), (0.40, 0.05)

WordId = tuple[str, int]


@dataclass(frozen=True)
class Lexicon:
    """What the simulated reader knows of each word: how surprising it is, and what it means."""

    rows: dict[WordId, int]
    surprisal_sd: NDArray
    """(n_words,), standardised."""
    meaning: NDArray
    """(n_words, N_PATTERN_DIMENSIONS), with a total variance of 1."""

    @classmethod
    def from_words(cls, words: pd.DataFrame, vectors: NDArray | None = None) -> "Lexicon":
        """`words` may have a `surprisal` column; `vectors` has a row a word, NaN if unknown."""
        surprisal = _surprisal(words)
        known = np.isfinite(surprisal)
        surprisal_sd = np.zeros(len(words))
        if known.any() and (spread := surprisal[known].std()) > 0:
            surprisal_sd[known] = (surprisal[known] - surprisal[known].mean()) / spread
        meaning = np.zeros((len(words), N_PATTERN_DIMENSIONS))
        if vectors is not None and (known := np.isfinite(vectors).all(axis=1)).sum() > 1:
            scores = _principal_scores(vectors[known])
            meaning[known, : scores.shape[1]] = scores
        ids = zip(words["text_id"], words["position"], strict=True)
        return cls({word: row for row, word in enumerate(ids)}, surprisal_sd, meaning)


def _surprisal(words: pd.DataFrame) -> NDArray:
    """The model's or, with no model of the language, that of the targets' cloze values."""
    if "surprisal" in words:
        return words["surprisal"].to_numpy(float)
    name = find_column(words.columns, "cloze")
    cloze = as_numbers(words[name]) if name and "target" in words else None
    if cloze is None or not cloze.max() > 0:
        return np.zeros(len(words))
    nats = -np.log((cloze / cloze.max()).clip(lower=MIN_CLOZE))
    return nats.where(words["target"]).to_numpy(float)


def _principal_scores(vectors: NDArray) -> NDArray:
    """The few dimensions that keep most of the vectors' cosine similarities."""
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    left, sizes, _ = np.linalg.svd(directions - directions.mean(axis=0), full_matrices=False)
    scores = (left * sizes)[:, :N_PATTERN_DIMENSIONS]
    return scores / max(np.sqrt(scores.var(axis=0).sum()), 1e-12)


class Responses:
    """One person's evoked response. `effect` scales the language effects, and 0 removes them."""

    def __init__(
        self, scalp: Scalp, lexicon: Lexicon, effect: float, rng: np.random.Generator
    ) -> None:
        self._lexicon = lexicon
        delay_s = rng.normal(0, 0.008)
        peaks_s, self._widths_s = np.array([P1, N1, P2, N400]).T
        self._peaks_s = peaks_s + delay_s
        occipital = scalp.bump(OCCIPUT, 0.6)
        n400_map = scalp.bump(CENTRO_PARIETAL, 0.7)
        self._common_uv = rng.uniform(0.8, 1.2) * np.stack(
            [4 * occipital, -5 * occipital, 3 * scalp.bump(VERTEX, 0.8), N400_MEAN_UV * n400_map]
        )
        strength = effect * rng.uniform(0.8, 1.2)
        self._surprisal_map_uv = strength * N400_UV_PER_SD * n400_map
        self._meaning_maps_uv = strength * PATTERN_RMS_UV * _temporo_parietal_maps(scalp, rng)

    def __call__(self, word: WordId | None, lags_s: NDArray) -> NDArray:
        """(n_lags, n_channels) microvolts. An unknown word gets the common response alone."""
        maps_uv = self._common_uv.copy()
        if word and (row := self._lexicon.rows.get(word)) is not None:
            maps_uv[-1] += self._lexicon.surprisal_sd[row] * self._surprisal_map_uv
            maps_uv[-1] += self._lexicon.meaning[row] @ self._meaning_maps_uv
        return np.exp(-0.5 * ((lags_s[:, None] - self._peaks_s) / self._widths_s) ** 2) @ maps_uv


def _temporo_parietal_maps(scalp: Scalp, rng: np.random.Generator) -> NDArray:
    """A map for each dimension of meaning, different in each person; RMS 1 where strongest."""
    centres = scalp.spread(96)
    centres = centres[(centres[:, 1] < -0.1) & (np.abs(centres[:, 0]) > 0.3)]
    bumps = np.stack([scalp.bump(centre, 0.22) for centre in centres])
    mixing, _ = np.linalg.qr(rng.standard_normal((len(centres), N_PATTERN_DIMENSIONS)))
    maps = mixing.T @ bumps
    return maps / np.sqrt((maps**2).mean(axis=0)).max()
