"""The far side of every kind of source, each sending values that it remembers."""

import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass

import mne
import numpy as np
import pylsl
import pyxdf

from wordlock.hardware.acquisition import Acquisition
from wordlock.hardware.emulators.create import create_emulator
from wordlock.hardware.health import HOLDING_ALARMS
from wordlock.hardware.lsl import now_s
from wordlock.hardware.settings import AmplifierSettings
from wordlock.hardware.sources.address import create_source

BEATS_STEP_UV = 4.5e6 / 8_388_607 / 24
BIOSEMI_STEP_UV = 1 / 32
PATIENCE_S = 30


def must_hold(acquisition):
    return not alarms_of(acquisition).keys().isdisjoint(HOLDING_ALARMS)


def unique_name():
    return f"test-{uuid.uuid4().hex[:8]}"


@contextmanager
def acquiring(address, record_to=None, markers=None, **settings):
    source = create_source(address) if isinstance(address, str) else address
    with Acquisition(source, AmplifierSettings(**settings), markers) as acquisition:
        acquisition.open(PATIENCE_S, record_to)
        yield acquisition


def alarms_of(acquisition):
    return {alarm.name: alarm.message for alarm in acquisition.health().alarms}


def load_streams(path):
    """By type, as pyxdf reads them, so that our own reader cannot hide a mistake."""
    return {stream["info"]["type"][0]: stream for stream in pyxdf.load_xdf(path)[0]}


class Noise:
    """A signal of random counts over the converter's whole range."""

    def __init__(self, n_channels, step_uv, n_bits=24):
        self.n_channels, self.step_uv, self._most = n_channels, step_uv, 2 ** (n_bits - 1)
        self.times_s = []
        self._rng = np.random.default_rng(1)
        self._counts = [np.zeros((0, n_channels), int)]

    def __call__(self, times_s):
        self.times_s.extend(times_s)
        shape = len(times_s), self.n_channels
        self._counts.append(self._rng.integers(-self._most, self._most, shape))
        return self._counts[-1] * self.step_uv

    @property
    def counts(self):
        return np.vstack(self._counts)

    def to_counts(self, samples_uv):
        return np.rint(samples_uv[:, : self.n_channels].astype(float) / self.step_uv).astype(int)


@dataclass
class Rig:
    address: str
    noise: Noise
    rate_hz: float


def lsl_outlet(name, channels, rate_hz=250, value_format="float32", source_id=None):
    """`channels` are (label, type, unit)."""
    info = pylsl.StreamInfo(name, "EEG", len(channels), rate_hz, value_format, source_id or name)
    described = info.desc().append_child("channels")
    for values in channels:
        entry = described.append_child("channel")
        for tag, value in zip(("label", "type", "unit"), values, strict=True):
            entry.append_child_value(tag, value)
    return pylsl.StreamOutlet(info)


@contextmanager
def pushing(outlet, signal, rate_hz=250, clock_offset_s=0.0):
    """Sends `signal` in real time from the moment that somebody listens."""
    stopping = threading.Event()

    def push():
        while not (outlet.wait_for_consumers(0.02) or stopping.is_set()):
            pass
        times_s = now_s() + np.arange(round(rate_hz / 50)) / rate_hz
        while not stopping.wait(times_s[-1] - now_s()):
            outlet.push_chunk(signal(times_s), (times_s + clock_offset_s).tolist())
            times_s = times_s + len(times_s) / rate_hz

    thread = threading.Thread(target=push)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


@contextmanager
def emulated(device, faults=None):
    """A running emulator, and the noise that it sends."""
    if device == "beats":
        address, noise = "beats?channels=8&rate=500&packet=20", Noise(8, BEATS_STEP_UV)
    else:
        address, noise = "biosemi?channels=8&ex=2&rate=2048", Noise(10, BIOSEMI_STEP_UV)
    with create_emulator(f"emulator://{address}", noise, faults) as emulator:
        yield emulator, noise


@contextmanager
def rig_of(kind, folder):
    if kind in ("beats", "biosemi"):
        with emulated(kind) as (emulator, noise):
            yield Rig(emulator.address, noise, emulator.stream.rate_hz)
    elif kind == "lsl":
        name, noise = unique_name(), Noise(3, BIOSEMI_STEP_UV)
        channels = [(label, "EEG", "microvolts") for label in ("Fz", "Cz", "Pz")]
        with pushing(lsl_outlet(name, channels), noise):
            yield Rig(f"lsl://{name}", noise, 250)
    elif kind == "brainflow":
        noise, rows = Noise(16, BIOSEMI_STEP_UV), np.zeros((2500, 32))
        rows[:, 1:17], rows[:, 30] = noise(rows), 1e9 + np.arange(len(rows)) / 250
        np.savetxt(folder / "board.tsv", rows, "%.6f", "\t")
        options = f"file={folder / 'board.tsv'}&master_board=synthetic"
        yield Rig(f"brainflow://playback_file?{options}", noise, 250)
    else:
        noise = Noise(3, BIOSEMI_STEP_UV, n_bits=20)  # Volts in a file are not exact counts.
        info = mne.create_info(["Fz", "Cz", "Pz"], 250, "eeg")
        raw = mne.io.RawArray(noise(range(2500)).T / 1e6, info, verbose="error")
        raw.save(folder / "noise_raw.fif", fmt="double", verbose="error")
        yield Rig(str(folder / "noise_raw.fif"), noise, 250)
