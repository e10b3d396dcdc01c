"""The live epochs' processing, done the obvious way on a whole recording."""

import numpy as np
from scipy import signal


def causal_epochs_uv(samples, times_s, onsets_s, rate_hz, lags_s, good, mains_hz=50):
    """(n_onsets, n_channels, n_lags) by default settings, against the `good` rows' average."""
    sections = np.vstack(
        [
            signal.butter(1, 0.1, "highpass", fs=rate_hz, output="sos"),
            signal.butter(4, 30, fs=rate_hz, output="sos"),
            signal.tf2sos(*signal.iirnotch(mains_hz, 12, rate_hz)),
        ]
    )
    filtered = signal.sosfilt(sections, samples.astype(float) - samples[0], axis=0)
    lags = np.round(np.asarray(lags_s) * rate_hz).astype(int)
    epochs = np.array([filtered[np.abs(times_s - s).argmin() + lags].T for s in onsets_s])
    epochs -= epochs[..., lags < 0].mean(axis=-1, keepdims=True)
    return epochs - epochs[:, good].mean(axis=1, keepdims=True)
