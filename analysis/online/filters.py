"""Causal filters that carry their state from block to block."""

import numpy as np
from numpy.typing import NDArray
from scipy import signal

Values = NDArray[np.floating]

_LOWPASS_ORDER = 4
_NOTCH_QUALITY = 12


def design_filter(
    rate_hz: float, highpass_hz: float = 0, lowpass_hz: float = 0, notch_hz: float = 0
) -> Values:
    """Second-order sections. A frequency of 0, or one too high for the rate, is left out.

    The high-pass is of first order, the one that distorts slow ERP components least.
    """
    sections = [np.empty((0, 6))]
    top_hz = 0.49 * rate_hz
    if 0 < highpass_hz < top_hz:
        sections.append(signal.butter(1, highpass_hz, "highpass", fs=rate_hz, output="sos"))
    if 0 < lowpass_hz < top_hz:
        sections.append(signal.butter(_LOWPASS_ORDER, lowpass_hz, fs=rate_hz, output="sos"))
    if 0 < notch_hz < top_hz:
        sections.append(np.hstack(signal.iirnotch(notch_hz, _NOTCH_QUALITY, rate_hz))[None])
    return np.vstack(sections)


class CausalFilter:
    """Filters (n_samples, n_channels) blocks as if they were one long signal."""

    def __init__(self, sections: Values) -> None:
        self._sections = sections
        self._state: Values | None = None
        self._last_row: Values | None = None

    def restart(self) -> None:
        """Forget the past, as after a gap."""
        self._state = self._last_row = None

    def apply(self, samples: Values) -> NDArray[np.float32]:
        """A sample that is not a number repeats the one before, or it would spoil all the rest."""
        if not np.isfinite(samples).all():
            samples = self._fill_holes(samples)
        self._last_row = samples[-1]
        if not len(self._sections):
            return samples.astype(np.float32)
        if self._state is None:
            # Starting at rest on the first sample keeps an offset of millivolts from ringing.
            self._state = signal.sosfilt_zi(self._sections)[..., None] * samples[0]
        filtered, self._state = signal.sosfilt(self._sections, samples, axis=0, zi=self._state)
        return filtered.astype(np.float32, order="C")

    def _fill_holes(self, samples: Values) -> Values:
        before = np.zeros(samples.shape[1]) if self._last_row is None else self._last_row
        padded = np.vstack([before, samples])
        rows = np.where(np.isfinite(padded), np.arange(len(padded))[:, None], 0)
        return np.take_along_axis(padded, np.maximum.accumulate(rows), axis=0)[1:]
