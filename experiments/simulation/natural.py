"""A simulated reader of whole sentences, whose EEG follows its eyes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from ...hardware.markers import Marker
from ...hardware.settings import TriggerSettings
from ...hardware.stream import Channel
from ..presenter.page import lay_out
from ..schedule import Schedule
from ..settings import ExperimentSettings
from ..validation import validation_fields
from .background import BLINK_WIDTH_S, ColouredNoise
from .eyes import BLINK_S, TRACKER_RATE_HZ, Eyes, tracker_stream
from .offline import MARGIN_S, START_S, Playback, play_offline
from .reader import SimulatedReader
from .responses import Lexicon
from .scalp import OCCIPUT, Scalp

EYE_UV_ACROSS_SCREEN = 120.0
FATIGUE_ALPHA_UV = 6.0
"""Alpha that grows through the run, whatever the task."""
SEARCH_THETA_UV = 5.0
SEARCH_GAMMA_UV = 2.0


class SimulatedNaturalReader(SimulatedReader):
    """Each fixation evokes the response to its word. Its eyes must be shown the markers too."""

    def __init__(
        self,
        channels: Sequence[Channel],
        rate_hz: float,
        lexicon: Lexicon,
        seed: Sequence[int],
        effect: float,
        mains_hz: float,
        eyes: Eyes,
    ) -> None:
        super().__init__(channels, rate_hz, lexicon, seed, effect, mains_hz)
        scalp, rng = Scalp(channels), np.random.default_rng([*seed, 5])
        self.eyes, self._n_screens = eyes, len(eyes.screens)
        self.background.planned_blinks = self._blinks_s
        self._rhythms = [
            ColouredNoise(
                np.asarray(signal.butter(2, band_hz, "bandpass", fs=rate_hz, output="sos")),
                1,
                rate_hz,
                rng,
            )
            for band_hz in ((8.5, 11.5), (4.5, 7.5), (32, 43))
        ]
        right, left = (scalp.bump((side, 0.9, -0.3), 0.45) for side in (0.8, -0.8))
        temples = sum(scalp.bump((side, -0.2, 0.1), 0.5) for side in (1, -1))
        self._maps_uv = np.array(
            [
                FATIGUE_ALPHA_UV * scalp.bump(OCCIPUT, 0.9),
                effect * SEARCH_THETA_UV * scalp.bump((0, 0.6, 0.8), 0.5),
                effect * SEARCH_GAMMA_UV * temples,
                EYE_UV_ACROSS_SCREEN * (right - left),
            ]
        )
        self._states = [(-np.inf, 0.0, 0.0)]
        """From each time on: how far the run has come, and whether a relation is searched for."""
        self._until_s = -np.inf

    def see(self, time_s: float, marker: Marker) -> None:
        if 0 <= marker.screen < self._n_screens:
            searching = self.eyes.habits.is_searching(marker.screen)
            self._states.append((time_s, marker.screen / self._n_screens, float(searching)))

    def __call__(self, times_s: NDArray) -> NDArray[np.float32]:
        looks = self.eyes.between(self._until_s, times_s[-1])
        self._onsets += [(look.onset_s, look.word) for look in looks if look.word]
        self._until_s = times_s[-1]
        states = np.array(self._states)
        rows = np.searchsorted(states[:, 0], times_s, "right") - 1
        del self._states[: rows[-1]]
        rhythms = np.hstack([noise.take(len(times_s)) for noise in self._rhythms])
        sideways = self.eyes.places(times_s)[0][:, :1] - 0.5
        sources = np.hstack([rhythms * states[rows][:, [1, 2, 2]], sideways])
        return super().__call__(times_s) + (sources @ self._maps_uv).astype(np.float32)

    def _blinks_s(self, times_s: NDArray) -> list[float]:
        reach_s = BLINK_S + 4 * BLINK_WIDTH_S
        looks = self.eyes.between(times_s[0] - reach_s, times_s[-1] + reach_s)
        return [look.onset_s - BLINK_S / 2 for look in looks if look.after_blink]


def play_to_eyes(
    schedule: Schedule,
    settings: ExperimentSettings,
    triggers: TriggerSettings,
    eyes: Eyes,
    rng: np.random.Generator,
) -> Playback:
    """What the presenter would send and log, and the tracker's samples."""
    screens, size_px = schedule.screens, eyes.typesetter.size_px
    reading_s = {i: eyes.reading_s(i) for i, screen in enumerate(screens) if screen.words}
    playback = play_offline(schedule, triggers, rng, reading_s)
    for time_s, marker in playback.markers:
        eyes.see(time_s, marker)
    times_s = np.arange(START_S, playback.markers[-1][0] + MARGIN_S, 1 / TRACKER_RATE_HZ)
    gaze = eyes.track(times_s)
    log, targets = [], []
    for (time_s, marker), screen in zip(playback.markers, screens, strict=False):
        if screen.kind == "target":
            targets.append((time_s, screen))
            continue
        if targets:
            fields = validation_fields(targets, times_s, gaze, size_px, settings)
            log.append((time_s, "validation", fields))
            targets = []
        if screen.words:
            boxes_px = lay_out(screen.words, settings.natural, eyes.typesetter).boxes_px.tolist()
            fields = {"screen": marker.screen, "size_px": size_px, "boxes_px": boxes_px}
            log.append((time_s, "boxes", fields))
    log = sorted([*playback.log, *log], key=lambda entry: entry[0])
    return replace(playback, log=log, gaze=(tracker_stream("Simulated eyes"), gaze, times_s))
