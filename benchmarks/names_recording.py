"""A simulated recording of the Family lexicon paper's size, made quickly."""

from pathlib import Path

import numpy as np

from wordlock.experiments.simulation.reader import SimulatedReader
from wordlock.experiments.simulation.responses import Lexicon
from wordlock.hardware.markers import Marker
from wordlock.hardware.montages import apply_montage, biosemi_labels
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.stream import Block, Channel, StreamInfo

RATE_HZ = 2048
SLOW_RATE_HZ = 256
TRIAL_S = 35 * 60 / 768
BLOCK_S = 10


def write_recording(path: Path, minutes: float) -> None:
    """128 electrodes and two EOG channels, with the paper's 768 trials in 35 minutes.

    The simulated reader runs at an eighth of the rate and its samples are repeated, which is
    cheaper to make and no cheaper to clean.
    """
    electrodes = apply_montage([Channel(name) for name in biosemi_labels(128)])
    eog = [Channel("EOG1", "eog"), Channel("EOG2", "eog")]
    stream = StreamInfo("simulated", RATE_HZ, (*electrodes, *eog), "biosemi")
    forehead = np.argsort([-channel.position_m[1] for channel in electrodes])[:2]
    reader = SimulatedReader(electrodes, SLOW_RATE_HZ, Lexicon({}, np.zeros(0), np.zeros(0)), 0)
    onsets_s = np.arange(1, 60 * minutes - 2, TRIAL_S)
    rng = np.random.default_rng(0)
    with Recorder(path, stream) as recorder:
        for number, onset_s in enumerate(onsets_s):
            marker = Marker("word", number, f"name-{number % 32}", 1)
            reader.see(onset_s, marker)
            recorder.write_marker(onset_s, marker.encode())
        for start_s in np.arange(0, 60 * minutes, BLOCK_S):
            slow_uv = reader(start_s + np.arange(BLOCK_S * SLOW_RATE_HZ) / SLOW_RATE_HZ)
            slow_uv = np.c_[slow_uv, 2 * slow_uv[:, forehead]]
            # An electrode pops in most blocks, which gives autoreject something to repair.
            at = rng.integers(len(slow_uv) - 64)
            slow_uv[at : at + 64, rng.integers(128)] += rng.normal(0, 300)
            samples_uv = np.repeat(slow_uv, RATE_HZ // SLOW_RATE_HZ, axis=0)
            times_s = start_s + np.arange(len(samples_uv)) / RATE_HZ
            recorder.write_block(Block(samples_uv, times_s[-1]), times_s)
