"""Simulated EEG with no task in it: 1/f activity, alpha, blinks, hum, drift, a bad electrode."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from .scalp import FOREHEAD, OCCIPUT, Scalp

N_SOURCES = 48
BRAIN_RMS_UV = 9.0
SENSOR_RMS_UV = 1.2
ALPHA_RMS_UV = 6.0
HUM_UV = 1.5
DRIFT_UV = 25.0
BLINK_UV = 130.0
BLINK_WIDTH_S = 0.06
MEAN_BLINK_INTERVAL_S = 5.0
BAD_NOISE_RMS_UV = 45.0
BAD_HUM_UV = 70.0


class ColouredNoise:
    """Unit-variance filtered noise that continues from one block to the next."""

    def __init__(
        self, sos: NDArray, n_sources: int, rate_hz: float, rng: np.random.Generator
    ) -> None:
        impulse = signal.unit_impulse(int(10 * rate_hz))
        self._gain = 1 / np.linalg.norm(signal.sosfilt(sos, impulse))
        self._sos, self._rng = sos, rng
        self._state = np.zeros((len(sos), 2, n_sources))

    def take(self, n_samples: int) -> NDArray:
        white = self._rng.standard_normal((n_samples, self._state.shape[2]), dtype=np.float32)
        noise, self._state = signal.sosfilt(self._sos, white, axis=0, zi=self._state)
        return self._gain * noise


def pink_filter(rate_hz: float) -> NDArray:
    """Poles and zeros that alternate along log frequency give power that falls as 1/f."""
    poles_hz = np.array([0.4, 2.4, 14.0, 45.0])
    zeros_hz = np.array([1.0, 6.0])
    zeros, poles = (np.exp(-2 * np.pi * hz / rate_hz) for hz in (zeros_hz, poles_hz))
    return signal.zpk2sos(zeros, poles, 1.0)


class Background:
    """Call it with consecutive sample times; it returns (n_samples, n_channels) microvolts."""

    def __init__(
        self,
        scalp: Scalp,
        rate_hz: float,
        mains_hz: float,
        rng: np.random.Generator,
        artefacts: bool = True,
    ) -> None:
        """Without `artefacts` it is as after cleaning: no blinks, hum, drift or bad electrode."""
        self._mains_hz = mains_hz
        self._sensor_rng, self._blink_rng, brain_rng, alpha_rng = rng.spawn(4)
        self._brain = ColouredNoise(pink_filter(rate_hz), N_SOURCES, rate_hz, brain_rng)
        alpha_band = signal.butter(2, (8.5, 11.5), "bandpass", fs=rate_hz, output="sos")
        self._alpha = ColouredNoise(np.asarray(alpha_band), 1, rate_hz, alpha_rng)
        # Sources wax and wane, as real ones do; ICA cannot separate steady Gaussian noise.
        self._waxing_hz = rng.uniform(0.03, 0.3, N_SOURCES)
        self._drift_hz = rng.uniform(0.004, 0.03, 3)
        self._blinks_s: list[float] = []
        self.planned_blinks: Callable[[NDArray], list[float]] | None = None
        """Gives the blinks near some times, where simulated eyes decide on them."""

        n_channels = scalp.n_channels
        self.bad_channel = int(rng.choice(scalp.expendable_channels()))
        hum_uv = HUM_UV * rng.uniform(0.7, 1.3, n_channels)
        hum_uv[self.bad_channel] = BAD_HUM_UV
        self._sensor_uv = np.full(n_channels, SENSOR_RMS_UV, dtype=np.float32)
        if artefacts:
            self._sensor_uv[self.bad_channel] = BAD_NOISE_RMS_UV
        brain = np.stack([scalp.bump(centre, 0.5) for centre in scalp.spread(N_SOURCES)])
        self._maps_uv = np.vstack(
            [
                BRAIN_RMS_UV * brain / np.linalg.norm(brain, axis=0),
                ALPHA_RMS_UV * scalp.bump(OCCIPUT, 0.7),
                BLINK_UV * scalp.bump(FOREHEAD, 0.5),
                hum_uv,
                DRIFT_UV * rng.standard_normal((len(self._drift_hz), n_channels)),
            ]
        ).astype(np.float32)
        if not artefacts:
            self._maps_uv[N_SOURCES + 1 :] = 0

    def __call__(self, times_s: NDArray) -> NDArray[np.float32]:
        n_samples = len(times_s)
        turns = 2 * np.pi * times_s[:, None]
        waxing = 1 + 0.5 * np.sin((turns * self._waxing_hz % (2 * np.pi)).astype(np.float32))
        sources = np.hstack(
            [
                self._brain.take(n_samples) * waxing,
                self._alpha.take(n_samples),
                self._blink_course(times_s)[:, None],
                np.sin(turns * self._mains_hz),
                np.sin(turns * self._drift_hz),
            ],
            dtype=np.float32,
        )
        sensors = self._sensor_rng.standard_normal((n_samples, len(self._sensor_uv)), np.float32)
        return np.asarray(sources @ self._maps_uv + sensors * self._sensor_uv, np.float32)

    def _blink_course(self, times_s: NDArray) -> NDArray:
        reach_s = 4 * BLINK_WIDTH_S
        blinks_s = self._blinks_s or [times_s[0] + 1.0]
        while blinks_s[-1] < times_s[-1] + reach_s:
            blinks_s.append(blinks_s[-1] + self._blink_rng.gamma(3, MEAN_BLINK_INTERVAL_S / 3))
        self._blinks_s = [blink_s for blink_s in blinks_s if blink_s > times_s[0] - reach_s]
        blinks_s = self.planned_blinks(times_s) if self.planned_blinks else self._blinks_s
        course = np.zeros(len(times_s))
        for blink_s in blinks_s:
            near = slice(*np.searchsorted(times_s, (blink_s - reach_s, blink_s + reach_s)))
            course[near] += np.exp(-0.5 * ((times_s[near] - blink_s) / BLINK_WIDTH_S) ** 2)
        return course
