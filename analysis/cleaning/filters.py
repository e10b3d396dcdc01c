"""Zero-phase filters that never hold a recording at its full rate in memory."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy import signal

HAMMING_LENGTH_FACTOR = 3.3
"""A Hamming-windowed filter lasts this many times the inverse of its transition's width."""
HIGH_PASS_ORDER = 2
MIN_BLOCK_OUTPUTS = 24


class Resampler:
    """A low-pass filter and a change of rate in one step. Output 0 lies at input 0.

    The filter is MNE's default design. Only the samples that are kept are computed, a block at a
    time, as a matrix product with the filter's phases.
    """

    def __init__(self, rate_hz: float, low_pass_hz: float, target_rate_hz: float) -> None:
        ratio = Fraction(min(target_rate_hz / rate_hz, 1)).limit_denominator(1024)
        self.rate_hz = rate_hz * ratio.numerator / ratio.denominator
        self.low_pass_hz = min(low_pass_hz, 0.4 * self.rate_hz)
        self._ratio = ratio
        transition_hz = max(self.low_pass_hz / 4, 2)
        self.reach_s = HAMMING_LENGTH_FACTOR / transition_hz / 2
        """How far a sample spreads to either side."""
        self._margin = int(np.ceil(self.reach_s * rate_hz))
        repeats = -(-MIN_BLOCK_OUTPUTS // ratio.numerator)
        self._stride = repeats * ratio.denominator
        inputs = np.arange(-self._margin, self._stride + self._margin)
        outputs = np.arange(repeats * ratio.numerator) / float(ratio)
        lags_s = (inputs - outputs[:, None]) / rate_hz
        window = np.where(
            np.abs(lags_s) <= self.reach_s, 0.54 + 0.46 * np.cos(np.pi * lags_s / self.reach_s), 0
        )
        weights = window * np.sinc(2 * (self.low_pass_hz + transition_hz / 2) * lags_s)
        self._weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    def __call__(self, chunks: Iterable[NDArray], n_samples: int) -> NDArray[np.float32]:
        """Consecutive (n, n_channels) chunks, to (n_channels, n_out) less their first sample."""
        n_outputs = -(-n_samples * self._ratio.numerator // self._ratio.denominator)
        width = self._weights.shape[1]
        result, pending, done = np.empty((0, 0), np.float32), None, 0
        for chunk in self._padded(chunks):
            if pending is None:
                result = np.zeros((chunk.shape[1], n_outputs), np.float32)
            pending = chunk if pending is None else np.concatenate([pending, chunk])
            if len(pending) < width:
                continue
            blocks = np.lib.stride_tricks.sliding_window_view(pending, width, axis=0)
            blocks = blocks[:: self._stride].transpose(0, 2, 1)
            outputs = np.concatenate(self._weights @ blocks)[: n_outputs - done]
            result[:, done : done + len(outputs)] = outputs.T
            done += len(outputs)
            pending = pending[len(blocks) * self._stride :]
        return result

    def _padded(self, chunks: Iterable[NDArray]) -> Iterator[NDArray[np.float32]]:
        first, last = None, None
        for chunk in filter(len, chunks):
            if first is None:
                first = np.nan_to_num(chunk[0], posinf=0, neginf=0)
                yield np.zeros((self._margin, chunk.shape[1]), np.float32)
            # Offsets reach 100 mV, which would swamp the signal in float32.
            last = (chunk - first).astype(np.float32, copy=False)
            yield last
        if last is not None:
            yield np.repeat(last[-1:], self._margin + self._stride, axis=0)


def band_pass(
    data: NDArray[np.float32],
    rate_hz: float,
    low_hz: float,
    high_hz: float | None = None,
    step: int = 1,
    out: NDArray[np.float32] | None = None,
) -> NDArray[np.float32]:
    """Every `step`th sample of (n_channels, n), after a Butterworth filter in both directions."""
    edges_hz, kind = (low_hz, "highpass") if high_hz is None else ((low_hz, high_hz), "bandpass")
    sos = signal.butter(HIGH_PASS_ORDER, edges_hz, kind, fs=rate_hz, output="sos")
    n_padding = min(round(3 * rate_hz / low_hz), data.shape[1] - 1)
    result = np.empty_like(data[:, ::step]) if out is None else out
    for row, channel in zip(result, data, strict=True):
        row[:] = signal.sosfiltfilt(sos, channel, padtype="even", padlen=n_padding)[::step]
    return result
