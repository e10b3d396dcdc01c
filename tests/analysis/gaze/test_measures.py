import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import fft, signal

from benchmarks.reading_data import drift_trials, sideeye_pages
from wordlock.analysis.gaze.bands import BANDS_HZ, band_features, band_gain
from wordlock.analysis.gaze.eyelink import EyeLinkFile
from wordlock.analysis.gaze.fixations import detect_fixations
from wordlock.analysis.gaze.lines import assign_lines
from wordlock.analysis.gaze.measures import MEASURES, reading_measures
from wordlock.analysis.gaze.scan_paths import Page, ScanPaths, locate_words

N_WORDS = 6
SIDEEYE = {
    "skipped": "skip",
    "ffd_ms": "first_fixation_duration",
    "sfd_ms": "single_fixation_duration",
    "gd_ms": "first_pass",
    "gpt_ms": "go_past",
    "trt_ms": "total_time",
}


def test_the_measures_equal_sideeyes(data_dir):
    folder = data_dir / "eyetracking/sideeye"
    ours = reading_measures(ScanPaths.of(sideeye_pages(folder)))
    theirs = pd.read_csv(folder / "sample_output.csv")
    assert len(ours) == len(theirs) == 55
    for name, their_name in SIDEEYE.items():
        assert_array_equal(ours[name].astype(float), theirs[their_name].astype(float), name)


def obvious_measures(looks, word):
    looks = [look for look in looks if look[0]]
    own = [duration for at, duration in looks if at == word]
    entry = next((i for i, (at, _) in enumerate(looks) if at >= word), None)
    first, go_past = [], []
    if entry is not None and looks[entry][0] == word:
        for at, duration in looks[entry:]:
            if at > word:
                break
            if at == word and len(first) == len(go_past):
                first.append(duration)
            go_past.append(duration)
    first_pass = [np.nan] * 4
    if first:
        first_pass = [first[0], first[0] if len(first) == 1 else np.nan, sum(first), sum(go_past)]
    mean = np.mean(own) if own else np.nan
    return [len(own), *first_pass, sum(own), mean, 2 * mean, not first] if looks else [np.nan] * 9


@given(st.lists(st.lists(st.tuples(st.integers(0, N_WORDS), st.integers(1, 900))), max_size=3))
def test_the_measures_equal_an_obvious_version(trials):
    pages = []
    for looks in trials:
        fixations = pd.DataFrame(looks, columns=["position", "duration_ms"], dtype=float)
        fixations["pupil"] = 2 * fixations["duration_ms"]
        pages.append(Page("a", ["word"] * N_WORDS, np.zeros((N_WORDS, 4)), fixations, {}))
    expected = [obvious_measures(looks, n + 1) for looks in trials for n in range(N_WORDS)]
    measures = reading_measures(ScanPaths.of(pages))[list(MEASURES)].astype(float)
    assert_allclose(measures, np.array(expected, float).reshape(-1, len(MEASURES)))


def test_lines_agree_with_the_corrections_of_carr_et_al(data_dir):
    hits = [
        (assign_lines(x, y, lines)[0] == corrected)[corrected >= 0]
        for x, y, lines, corrected in drift_trials(data_dir / "eyetracking/drift")
    ]
    assert len(hits) == 48
    assert np.concatenate(hits).mean() >= 0.95


@pytest.mark.parametrize("right_to_left", [False, True])
def test_words_are_found_although_the_drift_reaches_the_next_line(right_to_left):
    lines, columns = np.divmod(np.arange(40), 10)
    columns = 9 - columns if right_to_left else columns
    boxes = np.column_stack([80 * columns, 60 * lines, 80 * columns + 80, 60 * lines + 60])
    x, y = boxes[:, 0] + 40.0, boxes[:, 1] + 30 + np.linspace(5, 50, 40)
    found = locate_words(np.r_[x, 400, 1500], np.r_[y, 900, y[-1]], boxes)
    assert found.tolist() == [*range(1, 41), 0, 0]


@pytest.mark.parametrize("name", ["test_eyelink.asc", "eyetrack_reading.asc"])
def test_fixations_are_found_where_the_eyelink_finds_them(data_dir, name):
    tracker = EyeLinkFile(data_dir / "eyetracking" / name)
    times_s, eyes = tracker.samples()
    ours = detect_fixations(times_s, eyes["right"])["onset_s"].to_numpy()
    theirs = tracker.fixations["onset_s"].to_numpy()
    theirs = theirs[np.isin(theirs.round(3), times_s.round(3))]
    apart_s = np.abs(ours[:, None] - theirs)
    assert (apart_s.min(axis=0) < 0.02).mean() > 0.95
    assert len(ours) < 1.05 * len(theirs)


@pytest.mark.parametrize(("rate_hz", "noise_px"), [(60, 2), (250, 1), (1000, 0.5), (2000, 1)])
def test_fixations_survive_uneven_stamps_repeats_and_blinks(rate_hz, noise_px):
    rng = np.random.default_rng(0)
    times_s = np.arange(0, 6, 1 / rate_hz)
    steps, phases = np.divmod(times_s, 0.3)
    x = 100 * (steps + ((phases - 0.27) / 0.03).clip(0))
    gaze = np.column_stack([x, 0 * x, 0 * x]) + rng.normal(0, noise_px, (len(x), 3))
    gaze[steps == 7] = np.nan
    kept = np.sort(np.r_[np.flatnonzero(steps != 12), 5, 5, 90])
    stamps_s = times_s + rng.uniform(0, 0.3 / rate_hz, len(times_s))
    found = detect_fixations(stamps_s[kept], gaze[kept])
    expected = np.setdiff1d(np.arange(20), [7, 12])
    assert_allclose(found["x_px"], 100 * expected, atol=4)
    assert_allclose(found["onset_s"], 0.3 * expected, atol=0.01 + 2 / rate_hz)
    assert_allclose(found["duration_ms"], 270, atol=15 + 2000 / rate_hz)


@pytest.mark.parametrize("gaze", [np.empty((0, 3)), np.ones((2, 3)), np.full((500, 3), np.nan)])
def test_no_gaze_gives_no_fixations(gaze):
    assert detect_fixations(np.arange(len(gaze)) / 500, gaze).empty


def test_a_rhythm_has_its_amplitude_in_its_own_band():
    times_s = np.arange(0, 30, 1 / 250)
    data_uv = 7 * np.sin(2 * np.pi * np.outer([2, 6, 10, 20, 38], times_s)) + 500
    features_uv = band_features(data_uv, 250, [15, -1, 29.9, np.nan], [0.2] * 4)
    assert_allclose(features_uv[0], 7 * np.eye(5), atol=0.02)
    assert np.isnan(features_uv[1:]).all()


def test_bands_equal_a_filter_and_a_hilbert_transform():
    rng = np.random.default_rng(0)
    data_uv, starts = rng.normal(0, 10, (2, 500 * 60)), rng.integers(5000, 25_000, 30)
    features_uv = band_features(data_uv, 500, starts / 500, np.full(30, 0.24))
    for band, band_hz in enumerate(BANDS_HZ.values()):
        gain = band_gain(fft.rfftfreq(data_uv.shape[1], 1 / 500), band_hz)
        envelope = np.abs(signal.hilbert(fft.irfft(fft.rfft(data_uv) * gain)))
        expected = [envelope[:, start : start + 120].mean(axis=1) for start in starts]
        assert_allclose(features_uv[:, band], expected, rtol=0.04)
