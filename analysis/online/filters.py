"""Causal filters that carry their state from block to block."""

import numpy as np
from numba import njit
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
        self._held = np.zeros(0)

    def restart(self) -> None:
        """Forget the past, as after a gap."""
        self._state = None

    def apply(self, samples: Values) -> NDArray[np.float32]:
        """A sample that is not a number repeats the one before, or it would spoil all the rest."""
        if self._state is None:
            # Starting at rest on the first sample keeps an offset of millivolts from ringing.
            self._held = np.where(np.isfinite(samples[0]), samples[0], 0).astype(np.float64)
            at_rest = signal.sosfilt_zi(self._sections) if len(self._sections) else np.empty((0, 2))
            self._state = at_rest[..., None] * self._held
        return _run_sections(self._sections, np.ascontiguousarray(samples), self._state, self._held)


@njit(cache=True, nogil=True)
def _run_sections(
    sections: Values, samples: Values, state: Values, held: Values
) -> NDArray[np.float32]:
    """SciPy's sosfilt with channels innermost, so that they run in parallel lanes."""
    filtered = np.empty(samples.shape, np.float32)
    row = np.empty(len(held))
    for sample in range(len(samples)):
        for channel in range(len(row)):
            value = samples[sample, channel]
            row[channel] = held[channel] = value if np.isfinite(value) else held[channel]
        for section in range(len(sections)):
            b0, b1, b2, _, a1, a2 = sections[section]
            first, second = state[section, 0], state[section, 1]
            for channel in range(len(row)):
                given = row[channel]
                row[channel] = result = b0 * given + first[channel]
                first[channel] = b1 * given - a1 * result + second[channel]
                second[channel] = b2 * given - a2 * result
        for channel in range(len(row)):
            filtered[sample, channel] = row[channel]
    return filtered
