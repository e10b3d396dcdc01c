import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from wordlock.experiments.simulation.reader import SimulatedReader
from wordlock.experiments.simulation.responses import Lexicon
from wordlock.hardware.markers import Marker
from wordlock.hardware.montages import apply_montage
from wordlock.hardware.stream import Channel

RATE_HZ = 250
NAMES = ["Fp1", "Fp2", "F3", "Fz", "F4", "C3", "Cz", "C4", "P7", "Pz", "P8", "O1", "O2"]
CHANNELS = apply_montage([Channel(name) for name in NAMES])
N_WORDS = 300
SURPRISAL = np.random.default_rng(0).normal(5, 2, N_WORDS)


def read(effect, n_blocks=1):
    """A word each second."""
    words = pd.DataFrame(
        {"text_id": "a", "position": range(1, N_WORDS + 1), "surprisal": SURPRISAL}
    )
    reader = SimulatedReader(CHANNELS, RATE_HZ, Lexicon.from_words(words), 1, effect)
    for position in words["position"]:
        reader.see(position - 1.0, Marker("word", position, "a", position))
    blocks = np.array_split(np.arange(N_WORDS * RATE_HZ) / RATE_HZ, n_blocks)
    return reader, np.vstack([reader(times_s) for times_s in blocks])


def test_the_signal_does_not_depend_on_the_size_of_the_packets():
    assert_allclose(read(1.0, n_blocks=211)[1], read(1.0)[1], atol=1e-2)


def test_the_background_has_what_real_eeg_has():
    reader, eeg_uv = read(0.0)
    hz, power = signal.welch(eeg_uv, RATE_HZ, nperseg=2 * RATE_HZ, axis=0)
    at = dict(zip(hz, power, strict=True))
    occipital, bad = NAMES.index("O1"), reader.background.bad_channel
    assert at[2.5][occipital] > 4 * at[20.5][occipital]
    assert at[10.5][occipital] > 2 * at[6.5][occipital]
    assert at[50][occipital] > 3 * at[45.5][occipital]
    assert at[50].argmax() == bad
    fast_uv = signal.sosfiltfilt(signal.butter(2, 0.5, "high", fs=RATE_HZ, output="sos"), eeg_uv.T)
    assert fast_uv[NAMES.index("Fp1")].max() > 1.5 * fast_uv[NAMES.index("Pz")].max()


@pytest.mark.parametrize("effect", [0.0, 1.0])
def test_the_n400_grows_with_surprisal_unless_it_is_left_out(effect):
    epochs_uv = read(effect)[1][:, NAMES.index("Pz")].reshape(N_WORDS, RATE_HZ)
    null_uv = read(0.0)[1][:, NAMES.index("Pz")].reshape(N_WORDS, RATE_HZ)
    slopes = np.polyfit(SURPRISAL, epochs_uv - null_uv.mean(axis=1, keepdims=True), 1)[0]
    assert (slopes[90:110].mean() < -0.6) == bool(effect)
    assert abs(slopes[:50].mean()) < 0.6
