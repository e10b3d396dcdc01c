"""The live epochs and running results, from arrays and from a real acquisition."""

from dataclasses import replace
from itertools import pairwise

import mne
import numpy as np
import pandas as pd
import pytest
import pyxdf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.online.events import EventReader
from wordlock.analysis.online.results import LiveResults
from wordlock.analysis.online.settings import OnlineSettings
from wordlock.analysis.online.thread import OnlineThread
from wordlock.analysis.online.updates import ALL_EPOCHS, Averages, BlinkRate, OnlineFailure
from wordlock.hardware.acquisition import Acquisition
from wordlock.hardware.lsl import now_s
from wordlock.hardware.markers import Marker
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.settings import AmplifierSettings
from wordlock.hardware.sources.address import create_source
from wordlock.hardware.stream import Channel

from ..waiting import wait_until
from .causal_epochs import causal_epochs_uv
from .planted_faults import plant
from .simulated_eeg import simulate_reading

DEFAULTS = OnlineSettings()


@pytest.fixture(scope="module")
def reading():
    reading = simulate_reading(n_channels=16, rate_hz=500, n_words=20)
    # Offsets of many millivolts, as a DC amplifier has.
    return replace(reading, samples=reading.samples + np.linspace(-3e4, 3e4, 16, dtype="float32"))


def play(reading, block_sizes=(250,), marker_delay_s=0.0, online=DEFAULTS, gap=None):
    """Feeds the reading as the thread would. The samples in the range `gap` are lost."""
    results = LiveResults(reading.stream, online, 50, reading.words)
    n_samples, markers = len(reading.times_s), list(reading.markers)
    edges = np.cumsum(np.resize(block_sizes, n_samples))
    edges = sorted({0, *edges[edges < n_samples], *(gap or ()), n_samples})
    for start, stop in pairwise(edges):
        if not (gap and gap[0] <= start < gap[1]):
            after_gap = bool(gap) and start == gap[1]
            results.feed(reading.samples[start:stop], reading.times_s[start:stop], after_gap)
        while markers and markers[0][0] + marker_delay_s <= reading.times_s[stop - 1]:
            results.add_marker(*markers.pop(0))
        results.take_updates()
    for marker in markers:
        results.add_marker(*marker)
    results.take_updates(final=True)
    return results


def saved(results, folder):
    return mne.read_epochs(results.save_epochs(folder / "live-epo.fif"), verbose="error")


def latest(results, kind):
    return next(update for update in results.snapshot() if isinstance(update, kind))


@settings(max_examples=8)
@given(
    block_sizes=st.lists(st.integers(1, 2000), min_size=1, max_size=5).map(lambda s: [*s, 40]),
    marker_delay_s=st.floats(-1, 5),
)
def test_live_epochs_are_the_causal_processing_whatever_the_blocks(
    reading, tmp_path_factory, block_sizes, marker_delay_s
):
    epochs = saved(play(reading, block_sizes, marker_delay_s), tmp_path_factory.mktemp("epochs"))
    assert epochs.info["bads"] == [reading.bad_channel]
    assert epochs.metadata["word"].tolist() == reading.words["word"].tolist()
    good = [name != reading.bad_channel for name in reading.stream.names]
    onsets_s = [time_s for time_s, _ in reading.markers]
    expected_uv = causal_epochs_uv(
        reading.samples, reading.times_s, onsets_s, 500, epochs.times, good
    )
    assert_allclose(epochs.get_data() * 1e6, expected_uv, atol=1e-3)


def test_epochs_over_a_gap_or_past_the_end_are_left_out(reading, tmp_path):
    cut = replace(reading, samples=reading.samples[:6500], times_s=reading.times_s[:6500])
    results = play(cut, gap=(3050, 3060))
    lost = {6, 7, 19, 20}
    assert set(saved(results, tmp_path).metadata["position"]) == set(range(1, 21)) - lost


def test_the_running_erp_is_the_mean_and_standard_error_of_the_kept_epochs(reading, tmp_path):
    samples = reading.samples.copy()
    samples[4100:4150, 12] += 900
    results = play(replace(reading, samples=samples))
    averages, epochs = latest(results, Averages), saved(results, tmp_path)
    assert {10, 11} <= set(epochs.metadata.query("artifact")["position"])
    assert averages.n_kept + averages.n_rejected == 20
    assert list(averages.groups) == [ALL_EPOCHS, "high surprisal", "low surprisal"]

    average = averages.groups[ALL_EPOCHS]
    good = [name != reading.bad_channel for name in reading.stream.names]
    kept_uv = 1e6 * epochs["not artifact"].get_data()[:, good]
    assert average.n_epochs == len(kept_uv)
    assert_allclose(average.mean_uv[good], kept_uv.mean(axis=0), atol=1e-3)
    error_uv = kept_uv.std(axis=0, ddof=1) / np.sqrt(len(kept_uv))
    assert_allclose(average.error_uv[good], error_uv, atol=1e-3)


def test_a_fault_that_was_mended_before_the_first_word_is_forgiven(reading, tmp_path):
    samples = reading.samples.copy()
    samples[:4500] = plant(samples[:4500], reading.stream, "hum", 12, 0, np.random.default_rng(0))
    late = replace(reading, samples=samples, markers=reading.markers[-2:])
    assert saved(play(late), tmp_path).info["bads"] == [reading.bad_channel]


def test_a_channel_that_is_marked_bad_is_saved_as_bad(reading, tmp_path):
    results = play(reading)
    for name, bad in (("O1", True), ("O2", True), ("O1", False)):
        results.set_bad(name, bad)
    assert set(saved(results, tmp_path).info["bads"]) == {reading.bad_channel, "O2"}


def test_a_sample_that_is_no_number_spoils_nothing_later(reading, tmp_path):
    samples = reading.samples.copy()
    samples[100:103, 2] = np.nan
    assert np.isfinite(saved(play(replace(reading, samples=samples)), tmp_path).get_data()).all()


def test_a_named_reference_is_used_and_a_misspelled_one_refused(reading, tmp_path):
    epochs = saved(play(reading, online=OnlineSettings(reference=["t7", "T8"])), tmp_path)
    assert_allclose(epochs.get_data(["T7", "T8"]).sum(axis=1), 0, atol=1e-10)
    with pytest.raises(AnalysisError, match=r"\[online\] reference names M1"):
        play(reading, online=OnlineSettings(reference=["M1"]))


def test_blinks_are_counted():
    reading = simulate_reading(n_channels=8, n_words=120, seed=1)
    forehead_uv = np.convolve(
        reading.samples[:, 0] - reading.samples[:, 3].mean(), np.ones(25) / 25
    )
    high = (forehead_uv - np.convolve(forehead_uv, np.ones(250) / 250, "same") > 55)[-15_000:]
    n_blinks = np.count_nonzero(np.diff(high.astype(int)) == 1)
    assert n_blinks > 5
    assert latest(play(reading), BlinkRate).per_minute == pytest.approx(n_blinks, abs=1)


def test_only_target_words_are_contrasted_and_never_practice():
    words = pd.DataFrame(
        {
            "text_id": ["a", "a", "b", "p"],
            "position": [1, 2, 1, 1],
            "condition": ["fits", "fits", "odd", "odd"],
            "target": [False, True, True, True],
            "practice": [False, False, False, True],
        }
    )
    reader = EventReader(words)
    ids = zip(words["text_id"], words["position"], strict=True)
    assert [reader.read(Marker("word", 0, *i).encode()).group for i in ids] == [
        "",
        "fits",
        "odd",
        "",
    ]
    assert reader.read(Marker("fixation", 0).encode()) is reader.read("someone else's") is None


def test_without_a_study_triggers_make_the_conditions(reading):
    stream = replace(reading.stream, channels=(*reading.stream.channels, Channel("Status", "stim")))
    codes = np.zeros(len(reading.times_s), np.float32)
    for number, start in enumerate(range(1749, 6000, 500)):
        codes[start : start + 5] = 11 + number % 2
    with_codes = np.c_[reading.samples, codes]
    bare = replace(reading, stream=stream, samples=with_codes, markers=[], words=None)
    groups = latest(play(bare, online=OnlineSettings(reject_uv=1000)), Averages).groups
    assert {name: group.n_epochs for name, group in groups.items()} == {
        ALL_EPOCHS: 9,
        "trigger 11": 5,
        "trigger 12": 4,
    }


@pytest.fixture
def acquisition():
    amplifier = AmplifierSettings()
    source = create_source("emulator://beats?channels=8&rate=500&packet=7", amplifier)
    with Acquisition(source, amplifier) as acquisition:
        acquisition.open(30)
        yield acquisition


def wait_for_samples(acquisition, n_more):
    n_wanted = acquisition.ring.n_written + n_more
    wait_until(lambda: acquisition.ring.n_written >= n_wanted)


def test_the_threads_epochs_follow_from_the_recording_alone(acquisition, tmp_path):
    online = OnlineThread(acquisition, acquisition.stream, DEFAULTS, 50, None, lambda _: None)
    online.start()
    wait_for_samples(acquisition, 300)
    acquisition.start_recording(tmp_path / "run.xdf")
    for position in (1, 2, 3):
        wait_for_samples(acquisition, 300)
        acquisition.markers.append((now_s(), Marker("word", position, "a", position).encode()))
    wait_for_samples(acquisition, 800)
    acquisition.close()
    online.stop()
    epochs = saved(online, tmp_path)
    streams, _ = pyxdf.load_xdf(
        tmp_path / "run.xdf", [{"type": "EEG"}], synchronize_clocks=False, dejitter_timestamps=False
    )
    samples, times_s = streams[0]["time_series"][:, :8], streams[0]["time_stamps"]
    good = [name not in epochs.info["bads"] for name in epochs.ch_names]
    onsets_s = epochs.metadata["lsl_time_s"]
    expected_uv = causal_epochs_uv(samples, times_s, onsets_s, 500, epochs.times, good)
    assert_allclose(epochs.get_data() * 1e6, expected_uv, atol=1e-3)


def test_a_fault_in_the_thread_is_reported_and_the_recording_goes_on(
    acquisition, tmp_path, monkeypatch
):
    def fail(*_):
        raise MemoryError("planted")

    monkeypatch.setattr(LiveResults, "feed", fail)
    updates = []
    online = OnlineThread(acquisition, acquisition.stream, DEFAULTS, 50, None, updates.append)
    acquisition.start_recording(tmp_path / "run.xdf")
    online.start()
    while not updates:
        wait_for_samples(acquisition, 50)
    cursor = acquisition.ring.cursor()
    wait_for_samples(acquisition, 250)
    acquisition.close()
    online.stop()
    assert updates == online.snapshot() == [OnlineFailure("MemoryError: planted")]
    since = cursor.read().samples
    recorded = np.vstack(list(open_recording(tmp_path / "run.xdf").chunks(padded=False)))
    assert_array_equal(recorded[-len(since) :], since)
