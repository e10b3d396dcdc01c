"""The five frequency bands of the Cognitive state paper, as mean Hilbert amplitudes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from ..errors import AnalysisError

BANDS_HZ = {
    "delta": (0.5, 4.0),
    "theta": (4.0, 8.0),
    "alpha": (8.0, 12.0),
    "beta": (12.0, 30.0),
    "gamma": (30.0, 45.0),
}
MIN_RATE_HZ = 90
MAX_TRANSITION_HZ = 2.0
ENVELOPE_RATE_HZ = 50.0
PADDING_S = 4.0
FLOOR_UV = 1e-3
"""Keeps a flat channel, such as the reference, finite in decibels."""


def decibels(amplitudes_uv: NDArray) -> NDArray:
    return 20 * np.log10(amplitudes_uv + FLOOR_UV)


def band_gain(frequencies_hz: NDArray, band_hz: tuple[float, float]) -> NDArray:
    """1 inside the band and a half at its edges, so that neighbouring bands add up to 1."""
    rising, falling = (
        0.5 + 0.5 * np.sin(np.pi * np.clip((frequencies_hz - edge_hz) / width_hz, -0.5, 0.5))
        for edge_hz in band_hz
        for width_hz in [min(edge_hz, MAX_TRANSITION_HZ)]
    )
    return rising - falling


def band_features(
    data_uv: ArrayLike, rate_hz: float, onsets_s: ArrayLike, durations_s: ArrayLike
) -> NDArray[np.float32]:
    """(n_spans, 5, n_channels) microvolts, from continuous (n_channels, n_samples) EEG.

    A span that does not lie within the data is NaN.
    """
    data_uv = np.atleast_2d(np.asarray(data_uv, np.float32))
    if rate_hz < MIN_RATE_HZ:
        raise AnalysisError(f"Gamma needs EEG at {MIN_RATE_HZ} Hz or more, not {rate_hz:g} Hz.")
    starts_s = np.asarray(onsets_s, float)
    ends_s = starts_s + np.asarray(durations_s, float)
    inside = (starts_s >= 0) & (ends_s > starts_s) & (ends_s <= data_uv.shape[1] / rate_hz + 1e-9)
    features_uv = np.full((len(starts_s), len(BANDS_HZ), len(data_uv)), np.nan, np.float32)
    if not inside.any():
        return features_uv
    n_before = round(PADDING_S * rate_hz)
    n_padded = fft.next_fast_len(data_uv.shape[1] + 2 * n_before, real=True)
    padding = (n_before, n_padded - n_before - data_uv.shape[1])
    frequencies_hz = fft.rfftfreq(n_padded, 1 / rate_hz)
    gains = [band_gain(frequencies_hz, band_hz).astype(np.float32) for band_hz in BANDS_HZ.values()]
    bins = [np.flatnonzero(gain) for gain in gains]
    # Shifting a band down to 0 Hz keeps its amplitude, which then needs far fewer samples.
    n_envelope = fft.next_fast_len(int(n_padded * ENVELOPE_RATE_HZ / rate_hz))
    edges = (np.array([starts_s, ends_s])[:, inside] * rate_hz + n_before) * n_envelope / n_padded
    whole, part = np.divmod(edges + 0.5, 1)
    whole = whole.astype(int)
    for channel, signal_uv in enumerate(data_uv):
        spectrum = fft.rfft(np.pad(signal_uv - signal_uv.mean(), padding, "reflect"))
        for band, (gain, own) in enumerate(zip(gains, bins, strict=True)):
            envelope = np.abs(fft.ifft(spectrum[own] * gain[own], n_envelope))
            areas = np.cumsum(envelope, dtype=float)[whole - 1] + part * envelope[whole]
            means = (areas[1] - areas[0]) / (edges[1] - edges[0])
            features_uv[inside, band, channel] = means * 2 * n_envelope / n_padded
    return features_uv
