"""Clean epochs of simulated people who see the study's own schedule."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...analysis.cleaning.channels import electrode_info, reference_matrix, scalp_electrodes
from ...analysis.cleaning.cleaned import Removed, cut_epochs, in_span, subtract_baseline
from ...experiments.simulation.background import Background
from ...experiments.simulation.offline import play_offline
from ...experiments.simulation.responses import RESPONSE_S, Lexicon, Responses
from ...experiments.simulation.scalp import Scalp
from ...stimuli.materials import WORD_ID
from ..errors import StudyError
from ..study.folder import Study
from ..study.simulation import simulated_stream
from ..study.words import WordModels

RATE_HZ = 50
KEPT_SHARE = 0.9
"""Of the epochs, after cleaning."""


class SimulatedLab:
    """The study's cap, reference and epochs."""

    def __init__(self, study: Study, seed: int) -> None:
        self.study, self.seed, self.models = study, seed, WordModels(study)
        self.cleaning = study.settings.cleaning.in_effect()
        channels = simulated_stream(study).channels
        electrodes, names = scalp_electrodes(channels, Removed()), [own.name for own in channels]
        self.scalp, self.info = Scalp(channels), electrode_info(electrodes, RATE_HZ, 0, RATE_HZ / 2)
        picks = np.eye(len(channels))[[names.index(own.name) for own in electrodes]]
        reference = reference_matrix(self.cleaning.reference, picks, names, (), Removed())
        self._to_electrodes = (picks - reference).astype(np.float32)
        self._lags = np.arange(
            *np.ceil(np.array(self.cleaning.epoch_ms) * RATE_HZ / 1000), dtype=int
        )
        self._tested = in_span(1000 * self._lags / RATE_HZ, study.settings.analysis.test_ms)
        if self._tested.sum() < 2:
            raise StudyError("[analysis] test_ms lies outside [cleaning] epoch_ms.")
        self.times_ms = 1000 * self._lags[self._tested] / RATE_HZ

    def epochs_uv(self, signal_uv: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """(n_samples, n_channels) to (n_epochs, n_electrodes, n_tested_times)."""
        epochs_uv = cut_epochs(self._to_electrodes @ signal_uv.T, samples, self._lags)
        subtract_baseline(epochs_uv, 1000 * self._lags / RATE_HZ, self.cleaning.baseline_ms)
        return epochs_uv[:, :, self._tested]

    def reader(self, number: int) -> "Reader":
        participant, seed = f"planned{number + 1}", [self.seed, number]
        schedule = self.study.schedule(participant, number, simulated=True)
        words, vectors = self.models.describe(schedule, participant, simulated=True)
        rng = np.random.default_rng(seed)
        markers = play_offline(schedule, self.study.settings.triggers, rng).markers
        shown = [
            (time_s, own.text_id, own.position) for time_s, own in markers if own.kind == "word"
        ]
        events = pd.DataFrame(shown, columns=["time_s", *WORD_ID])
        events = events.merge(words[[*WORD_ID, "practice"]].reset_index(drop=True).reset_index())
        events = events[~events["practice"].eq(True)]
        if events.empty:
            raise StudyError("Power can be planned only for words that appear one at a time.")
        margin = np.abs(self._lags).max() + int(RESPONSE_S * RATE_HZ) + 1
        samples = ((events["time_s"] - events["time_s"].min()) * RATE_HZ).round().to_numpy(
            int
        ) + margin
        times_s = np.arange(samples.max() + margin) / RATE_HZ
        background_uv = Background(self.scalp, RATE_HZ, 0, rng, artefacts=False)(times_s)
        kept = rng.random(len(events)) < KEPT_SHARE
        rows = events["index"].to_numpy()
        return Reader(self, participant, seed, words, vectors, rows, samples, kept, background_uv)


@dataclass(frozen=True)
class Reader:
    lab: SimulatedLab
    participant: str
    seed: list[int]
    words: pd.DataFrame
    vectors: np.ndarray
    rows: np.ndarray
    """The row in `words` of each word shown."""
    samples: np.ndarray
    kept: np.ndarray
    background_uv: np.ndarray

    @property
    def trials(self) -> pd.DataFrame:
        return self.words.iloc[self.rows[self.kept]]

    def noise_uv(self) -> np.ndarray:
        """The kept epochs with no language effect. The response that all words share is in them."""
        signal_uv = self.background_uv + self._responses_uv(Lexicon.from_words(self.words), 0)
        return self.lab.epochs_uv(signal_uv, self.samples[self.kept])

    def effect_uv(self, size: float, n400: np.ndarray | None = None) -> np.ndarray:
        """What an effect adds to the epochs: of `n400` (a value a word), or else of meaning."""
        lexicon = Lexicon.from_words(self.words, self.vectors if n400 is None else None)
        lexicon = replace(lexicon, surprisal_sd=np.zeros(len(self.words)) if n400 is None else n400)
        signal_uv = self._responses_uv(lexicon, size) - self._responses_uv(lexicon, 0)
        return self.lab.epochs_uv(signal_uv, self.samples[self.kept])

    def _responses_uv(self, lexicon: Lexicon, size: float) -> np.ndarray:
        responses = Responses(self.lab.scalp, lexicon, size, np.random.default_rng([*self.seed, 1]))
        ids, lags_s = list(lexicon.rows), np.arange(int(RESPONSE_S * RATE_HZ)) / RATE_HZ
        signal_uv = np.zeros_like(self.background_uv)
        for row, sample in zip(self.rows, self.samples, strict=True):
            signal_uv[sample : sample + len(lags_s)] += responses(ids[row], lags_s)
        return signal_uv
