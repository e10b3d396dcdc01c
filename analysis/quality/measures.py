"""What half a second of raw EEG says about each electrode."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

WINDOW_S = 0.5
N_LEVELS = 4
"""How many local means a window is cut into, to follow slow changes."""

# Both mains frequencies are measured, so no setting can hide a hum.
_MAINS_HZ = (50, 60, 100, 120, 150, 180)
_SLOW_DEGREE = 2
_BRAIN_TOP_HZ = 30
_MUSCLE_TOP_HZ = 200
_MIN_FOR_REFERENCE = 4

Values = NDArray[np.floating]


@dataclass(frozen=True)
class Measures:
    """One window's figures, in microvolts. Channels are on the last axis."""

    offset_uv: Values
    range_uv: Values
    """From the lowest sample to the highest; 0 where samples are not numbers."""
    railed: NDArray[np.bool_]
    """Whether the signal leans on the converter's limit."""
    levels_uv: Values
    """(N_LEVELS, n_channels) local means."""
    brain_uv: Values
    """(n_terms, n_channels) orthogonal parts from 2 to 30 Hz, whose squares sum to the power."""
    common_brain_uv: Values
    """(n_terms,) the same for what all channels share."""
    hum_uv: Values
    """RMS at the mains frequencies, without what all channels share."""
    hum_floor_uv: Values
    """The share of `hum_uv` that broadband noise alone would give."""
    common_hum_uv: float
    fast_uv: Values
    """RMS above 30 Hz, without mains and without what all channels share."""


class Meter:
    """Measures windows of one stream by projecting them on one orthonormal basis."""

    def __init__(self, rate_hz: float, full_scale_uv: float | None) -> None:
        self.n_samples = N_LEVELS * max(2, round(WINDOW_S * rate_hz / N_LEVELS))
        self._full_scale_uv = full_scale_uv
        n = self.n_samples
        times_s = np.arange(n) / rate_hz
        ramp = np.linspace(-1, 1, n)
        slow = [ramp**degree for degree in range(_SLOW_DEGREE + 1)]
        mains = []
        for frequency_hz in (f for f in _MAINS_HZ if f < 0.48 * rate_hz):
            waves = [f(2 * np.pi * frequency_hz * times_s) for f in (np.sin, np.cos)]
            # The ramped waves take up a mains frequency that is slightly off.
            mains += waves + [wave * ramp for wave in waves if frequency_hz <= 60]
        top = min(round(2 * _BRAIN_TOP_HZ * n / rate_hz), n - len(mains) - 1)
        brain = [np.cos(np.pi * k * (np.arange(n) + 0.5) / n) for k in range(len(slow), top + 1)]
        basis = np.linalg.qr(np.array(slow + mains + brain).T)[0].T / np.sqrt(n)
        levels = np.kron(np.eye(N_LEVELS), np.full(n // N_LEVELS, N_LEVELS / n))
        self._projection = np.vstack([basis, levels]).astype(np.float32)
        self._mains = slice(len(slow), len(slow) + len(mains))
        self._brain = slice(self._mains.stop, len(basis))
        n_fast = min(n - len(basis), 2 * WINDOW_S * (_MUSCLE_TOP_HZ - _BRAIN_TOP_HZ))
        self._hum_floor_share = np.sqrt(len(mains) / max(n_fast, 1))

    def measure(self, window_uv: Values) -> Measures:
        """Measure (n_samples, n_channels) raw microvolts."""
        low_uv, high_uv = window_uv.min(axis=0), window_uv.max(axis=0)
        usable = np.isfinite(low_uv) & np.isfinite(high_uv)
        if not usable.all():
            window_uv, low_uv, high_uv = (
                np.where(usable, values, 0) for values in (window_uv, low_uv, high_uv)
            )
        # Offsets reach many millivolts, which would swamp the signal in float32.
        middle_uv = (low_uv + high_uv) / 2
        signal_uv = (window_uv - middle_uv).astype(np.float32, copy=False)
        parts_uv = self._projection @ signal_uv
        levels_uv = parts_uv[-N_LEVELS:] + middle_uv.astype(np.float64)
        parts_uv = parts_uv[:-N_LEVELS]

        weights = _common_weights(parts_uv[1:])
        common_uv = parts_uv @ weights
        own_uv = parts_uv - common_uv[:, None]
        signal_uv -= (signal_uv @ weights)[:, None]
        power_uv2 = np.einsum("ij,ij->j", signal_uv, signal_uv) / self.n_samples
        fast_uv = np.sqrt(np.maximum(power_uv2 - np.einsum("ij,ij->j", own_uv, own_uv), 0))
        return Measures(
            offset_uv=levels_uv.mean(axis=0),
            range_uv=high_uv - low_uv,
            railed=self._find_railed(window_uv, low_uv, high_uv),
            levels_uv=levels_uv,
            brain_uv=parts_uv[self._brain],
            common_brain_uv=common_uv[self._brain],
            hum_uv=np.linalg.norm(own_uv[self._mains], axis=0),
            hum_floor_uv=fast_uv * self._hum_floor_share,
            common_hum_uv=float(np.linalg.norm(common_uv[self._mains])),
            fast_uv=fast_uv,
        )

    def _find_railed(self, window_uv: Values, low_uv: Values, high_uv: Values) -> NDArray[np.bool_]:
        peak_uv = np.maximum(high_uv, -low_uv)
        railed = peak_uv >= 0.98 * (self._full_scale_uv or np.inf)
        # The limit is often unknown. It then shows as a stuck value that no scalp produces,
        # or as many samples that equal the extreme of a large swing.
        railed |= (high_uv == low_uv) & (peak_uv >= 2000)
        large = np.flatnonzero(high_uv - low_uv >= 100)
        swings_uv = window_uv[:, large]
        at_extreme = (swings_uv == high_uv[large]) | (swings_uv == low_uv[large])
        railed[large] |= at_extreme.sum(axis=0) >= max(8, self.n_samples // 5)
        return railed


def _common_weights(parts_uv: Values) -> Values:
    """Weights that average the middle half of the channels by size, so no faulty one counts."""
    n_channels = parts_uv.shape[1]
    weights = np.zeros(n_channels, np.float32)
    if n_channels >= _MIN_FOR_REFERENCE:
        by_size = np.argsort(np.linalg.norm(parts_uv, axis=0))
        middle = by_size[n_channels // 4 : n_channels - n_channels // 4]
        weights[middle] = 1 / len(middle)
    return weights
