"""Adds an electrode fault to clean EEG and times how soon it is named."""

from dataclasses import replace

import numpy as np

from wordlock.analysis.quality.tracker import QualityTracker
from wordlock.hardware.recording.reader import open_recording

KINDS = ("saturated", "flat", "offset", "hum", "noisy", "bridged", "drifting", "uncorrelated")


def load_recording(path):
    recording = open_recording(path)
    return recording.stream, np.vstack(list(recording.chunks(padded=False)))


def without_channel(stream, samples, name):
    channels = tuple(channel for channel in stream.channels if channel.name != name)
    return replace(stream, channels=channels), np.delete(samples, stream.names.index(name), axis=1)


def plant(samples, stream, kind, channel, onset, rng):
    """A copy of (n_samples, n_channels) microvolts with the fault from sample `onset` on."""
    samples = samples.copy()
    trace = samples[onset:, channel]
    n = len(trace)
    times_s = np.arange(n) / stream.rate_hz
    if kind == "saturated":
        trace[:] = stream.full_scale_uv or 187_500
    elif kind == "flat":
        trace[:] = trace[0] % 1000 + rng.normal(0, 0.1, n)
    elif kind == "offset":
        trace += 55_000 - trace.mean()
    elif kind == "hum":
        trace += 40 * np.sin(2 * np.pi * (rng.choice([50, 60]) + 0.04) * times_s)
    elif kind == "noisy":
        trace += rng.normal(0, 60, n)
    elif kind == "bridged":
        picks = [pick for pick in stream.picks("eeg") if pick != channel]
        partner = min(picks, key=lambda pick: np.std(samples[onset:, pick] - trace))
        trace[:] = samples[onset:, partner] + rng.normal(0, 0.05, n)
    elif kind == "drifting":
        trace += rng.choice([-150, 150]) * times_s
    elif kind == "uncorrelated":
        # The channel's own spectrum with other phases: it looks like EEG, but not like this head's.
        spectrum = np.fft.rfft(trace - trace.mean())
        spectrum *= np.exp(2j * np.pi * rng.random(len(spectrum)))
        spectrum[np.fft.rfftfreq(n, 1 / stream.rate_hz) < 1] = 0
        trace[:] = trace.mean() + np.fft.irfft(spectrum, n)
    return samples


def naming_delay_s(samples, stream, kind, channel, onset):
    """From the fault's first sample to the verdict that names it, or infinity."""
    for quality in QualityTracker(stream).feed(samples):
        named = {(fault.channel, fault.kind) for fault in quality.faults}
        if quality.n_samples > onset and (stream.names[channel], kind) in named:
            return (quality.n_samples - onset) / stream.rate_hz
    return np.inf


def planted_delays_s(stream, samples, kind, n_trials, seed=0):
    """Delays for a fault planted at random channels and moments of a recording."""
    rng = np.random.default_rng(seed)
    stream = replace(stream, device="biosemi") if kind == "offset" else stream
    delays_s = []
    for _ in range(n_trials):
        n = round(6.5 * stream.rate_hz)
        start = rng.integers(len(samples) - n)
        channel = rng.choice(stream.picks("eeg"))
        onset = round(rng.uniform(2, 2.5) * stream.rate_hz)
        faulty = plant(samples[start : start + n], stream, kind, channel, onset, rng)
        delays_s.append(naming_delay_s(faulty, stream, kind, channel, onset))
    return np.array(delays_s)
