"""A simulated reader's EEG and markers, for the tests of the online thread and the console."""

from dataclasses import dataclass

import mne
import numpy as np
import pandas as pd

from wordlock.experiments.simulation.reader import SimulatedReader
from wordlock.experiments.simulation.responses import Lexicon
from wordlock.hardware.markers import Marker
from wordlock.hardware.montages import apply_montage
from wordlock.hardware.stream import Channel, StreamInfo

EIGHT = ("Fp1", "Fp2", "C3", "Cz", "C4", "Pz", "O1", "O2")
TEXT = (
    "The keeper climbed the stairs at dusk and found that a gull had nested beside the lamp. "
    "He left it there all summer, and ships passing the point saw a shadow turn with the light."
)
START_S = 1000.0


@dataclass
class Reading:
    stream: StreamInfo
    samples: np.ndarray
    times_s: np.ndarray
    markers: list
    words: pd.DataFrame
    vectors: np.ndarray
    bad_channel: str


def cap(n_channels, rate_hz):
    montage = "" if n_channels == 8 else f"biosemi{n_channels}"
    names = mne.channels.make_standard_montage(montage).ch_names if montage else EIGHT
    channels = apply_montage([Channel(name) for name in names], montage)
    return StreamInfo("Simulated", rate_hz, tuple(channels))


def simulate_reading(n_channels=32, rate_hz=250, n_words=40, word_s=0.5, seed=0, effect=1.0):
    """Words begin after 3 s, and the signal goes on for 2 s after the last."""
    rng = np.random.default_rng(seed)
    stream = cap(n_channels, rate_hz)
    words = pd.DataFrame(
        {
            "text_id": "lighthouse",
            "position": np.arange(1, n_words + 1),
            "word": np.resize(TEXT.split(), n_words),
            "surprisal": rng.gamma(3, 2, n_words),
        }
    )
    vectors = rng.standard_normal((n_words, 8)).astype(np.float32)
    reader = SimulatedReader(
        stream.channels, rate_hz, Lexicon.from_words(words, vectors), seed, effect
    )
    markers = []
    for index in range(n_words):
        time_s = START_S + 3 + index * word_s + rng.uniform(0, 0.02)
        marker = Marker("word", index, "lighthouse", index + 1)
        reader.see(time_s, marker)
        markers.append((time_s, marker.encode()))
    times_s = START_S + np.arange(round((5 + n_words * word_s) * rate_hz)) / rate_hz
    bad_channel = stream.names[reader.background.bad_channel]
    return Reading(stream, reader(times_s), times_s, markers, words, vectors, bad_channel)
