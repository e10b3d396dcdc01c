"""The cleaning pipeline, on simulated and on real EEG."""

import mne
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from wordlock.analysis.cleaning.filters import Resampler
from wordlock.analysis.cleaning.parts import Part
from wordlock.analysis.cleaning.pipeline import clean
from wordlock.analysis.cleaning.review import Overrides, offer_review, read_review
from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.settings import CleaningSettings
from wordlock.experiments.simulation.reader import SimulatedReader
from wordlock.experiments.simulation.responses import Lexicon
from wordlock.hardware.montages import apply_montage
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.stream import Channel, StreamInfo

RATE_HZ = 250
NAMES = mne.channels.make_standard_montage("biosemi32").ch_names
CHANNELS = tuple(apply_montage([Channel(name) for name in NAMES]))
ONSETS_S = np.arange(2, 44, 1.5)
NO_ICA = CleaningSettings(remove_eyes=False, epoch_ms=(-200, 800))


@pytest.fixture(scope="module")
def simulated():
    """(n_samples, n_channels) microvolts, and the name of the bad electrode."""
    reader = SimulatedReader(CHANNELS, RATE_HZ, Lexicon({}, np.zeros(0), np.zeros(0)), 0)
    return reader(np.arange(48 * RATE_HZ) / RATE_HZ), NAMES[reader.background.bad_channel]


def part(samples_uv, channels=CHANNELS, gaps_s=(), onsets_s=ONSETS_S):
    events = pd.DataFrame({"onset_s": onsets_s, "text_id": np.where(onsets_s < 20, "a", "b")})
    stream = StreamInfo("test", RATE_HZ, channels)
    return Part(
        stream, len(samples_uv), lambda: np.array_split(samples_uv, 7), events, lambda: gaps_s
    )


def dropped(cleaned):
    rows = cleaned.trials[cleaned.trials["dropped"] != ""]
    return dict(zip(rows["trial"], rows["dropped"], strict=True))


@pytest.mark.parametrize(("rate_hz", "low_pass_hz", "target_hz"), [(2048, 80, 200), (250, 30, 250)])
def test_resampling_keeps_slow_waves_in_time_and_removes_fast_ones(rate_hz, low_pass_hz, target_hz):
    def slow(times_s):
        return 20 * np.sin(2 * np.pi * 0.9 * low_pass_hz * times_s) + 50 * np.sin(7 * times_s)

    times_s = np.arange(5 * rate_hz) / rate_hz
    samples = (1e5 + slow(times_s) + 30 * np.sin(2 * np.pi * 1.6 * low_pass_hz * times_s))[:, None]
    resampler = Resampler(rate_hz, low_pass_hz, target_hz)
    whole = resampler([samples], len(samples))
    assert_allclose(
        whole[0, 100:-100], slow(np.arange(5 * target_hz) / target_hz)[100:-100], atol=0.3
    )
    pieces = np.split(samples, [1, 1, 8, 500, 501])
    assert_allclose(resampler(pieces, len(samples)), whole, atol=1e-3)


def test_as_published_equals_the_obvious_recipe_and_rejects_nothing(simulated):
    samples_uv = simulated[0].astype(float)
    samples_uv[5000:5010, 3] += 2000
    cleaned = clean([part(samples_uv)], CleaningSettings(as_published=True))
    plain = mne.filter.filter_data(samples_uv.T, RATE_HZ, None, 30, verbose="ERROR")
    high_pass = signal.butter(2, 0.1, "highpass", fs=RATE_HZ, output="sos")
    plain = signal.sosfiltfilt(high_pass, plain, padtype="even", padlen=30 * RATE_HZ)
    plain -= plain.mean(axis=0)
    plain -= plain.mean(axis=1, keepdims=True)
    expected = np.array([plain[:, at : at + 375] for at in (ONSETS_S * RATE_HZ).astype(int)])
    assert cleaned.epochs_uv().shape == (len(ONSETS_S), 32, 375)
    assert (cleaned.epochs_uv() - expected).std() < 0.01 * expected.std()


def test_the_bad_electrode_is_rebuilt_and_blinks_go(simulated):
    samples_uv, bad = simulated
    cleaned = clean([part(samples_uv)], CleaningSettings())
    assert list(cleaned.removed.repaired_channels) == [bad]
    assert list(cleaned.removed.components.removed.values()) == ["blinks"]
    epochs_uv = cleaned.epochs_uv()
    assert len(epochs_uv) == len(ONSETS_S)
    assert np.diff(epochs_uv[:, NAMES.index(bad)]).std() < np.diff(epochs_uv).std()
    with_blinks = clean([part(samples_uv)], CleaningSettings(), Overrides(keep_components=(1,)))
    assert (
        np.ptp(epochs_uv[:, 0], axis=1).max()
        < 0.7 * np.ptp(with_blinks.epochs_uv()[:, 0], axis=1).max()
    )
    assert_allclose(epochs_uv.mean(axis=1), 0, atol=1e-3)


def test_blinks_leave_real_eeg_and_its_erp_survives(data_dir):
    recording = open_recording(data_dir / "continuous/eeglab_data.set")
    onsets_s = [event.sample / 128 for event in recording.events if event.text == "square"]
    parts = [Part.of(recording, pd.DataFrame({"onset_s": onsets_s}))]
    shared = {"epoch_ms": (-200, 800), "baseline_ms": (-200, 0), "rejection": "none"}
    before, after = (
        clean(parts, CleaningSettings(remove_eyes=eyes, **shared)) for eyes in (False, True)
    )
    names = [name.lower() for name in after.info["ch_names"]]
    forehead = [own.continuous.data_uv[names.index("fpz")] for own in (before, after)]
    blinks = signal.find_peaks(forehead[0], height=100, distance=64)[0]
    assert len(blinks) >= 10
    assert abs(forehead[1][blinks].mean()) < 0.1 * forehead[0][blinks].mean()
    back = [names.index(name) for name in ("pz", "poz", "po7", "po8", "oz", "p7", "p8")]
    old, new = (own.epochs_uv().mean(axis=0)[back].ravel() for own in (before, after))
    assert np.corrcoef(old, new)[0, 1] > 0.97
    assert new.std() == pytest.approx(old.std(), rel=0.1)


@pytest.mark.parametrize("padding", [0, np.nan])
def test_epochs_over_a_gap_go_and_the_gap_does_not_ring_into_the_rest(simulated, padding):
    whole_uv = simulated[0] + 20_000 * np.linspace(-1, 1, 32)
    holed_uv = whole_uv.copy()
    holed_uv[5050:5100] = padding
    gaps_s = [(20.2, 0.2)] if padding == 0 else []
    whole, holed = clean([part(whole_uv)], NO_ICA), clean([part(holed_uv, gaps_s=gaps_s)], NO_ICA)
    assert dropped(holed) == {13: "missing samples"}
    assert np.abs(np.delete(whole.epochs_uv(), 12, axis=0) - holed.epochs_uv()).max() < 5


def test_no_epoch_reaches_past_its_own_file(simulated):
    first = part(simulated[0][:5000], onsets_s=np.array([-1, 5, 19.5, 25]))
    cleaned = clean([first, part(simulated[0][5000:], onsets_s=np.array([0.1, 5]))], NO_ICA)
    assert cleaned.kept["trial"].tolist() == [2, 6]
    assert cleaned.kept["sample"].tolist() == [1250, 6250]


def test_a_person_overrules_channels_and_epochs(simulated):
    samples_uv, bad = simulated[0].copy(), simulated[1]
    samples_uv[[8000, 8400], 0] += 5000
    assert dropped(clean([part(samples_uv)], NO_ICA)) == {21: "over 200 µV", 22: "over 200 µV"}
    overrides = Overrides(
        bad_channels=("oz",),
        good_channels=(bad, "Pz"),
        keep_trials=(21,),
        drop_trials=(25,),
        drop_texts=("a",),
    )
    cleaned = clean([part(samples_uv)], NO_ICA, overrides, marked_bad=["O1", "Pz"])
    assert cleaned.removed.repaired_channels == {"O1": "marked as bad", "Oz": "review.toml"}
    assert set(dropped(cleaned)) == {*range(1, 13), 22, 25}
    assert not cleaned.continuous.usable[[600, 8400]].any()


def test_mastoids_are_the_reference_and_a_bad_one_is_refused(simulated):
    channels = (*CHANNELS, Channel("M1", "misc"), Channel("M2", "misc"))
    samples_uv = np.c_[simulated[0], simulated[0][:, [6, 23]]]
    settings = NO_ICA.model_copy(update={"reference": "mastoids", "baseline_ms": (-200, 0)})
    epochs_uv = clean([part(samples_uv, channels)], settings).epochs_uv()
    assert_allclose(epochs_uv[:, 6], -epochs_uv[:, 23], atol=1e-3)
    assert_allclose(epochs_uv[:, :, :50].mean(axis=2), 0, atol=1e-3)
    with pytest.raises(AnalysisError, match="reference electrode M2 is bad"):
        clean([part(samples_uv, channels)], settings, marked_bad=["M2"])
    with pytest.raises(AnalysisError, match="Name the mastoids"):
        clean([part(simulated[0])], settings)


def test_without_positions_a_bad_electrode_is_left_out_and_the_report_is_told(simulated):
    channels = tuple(Channel(f"Ch{number}") for number in range(32))
    cleaned = clean([part(simulated[0], channels)], CleaningSettings(rejection="autoreject"))
    assert list(cleaned.removed.dropped_channels) == [f"Ch{NAMES.index(simulated[1])}"]
    assert cleaned.epochs_uv().shape[1] == 31
    assert [note.split()[0] for note in cleaned.removed.notes] == ["Blinks", "autoreject"]


def test_autoreject_repairs_an_electrode_that_pops(simulated):
    samples_uv = simulated[0].copy()
    samples_uv[2020:2060, NAMES.index("Pz")] += 900
    cleaned = clean([part(samples_uv)], NO_ICA.model_copy(update={"rejection": "autoreject"}))
    (row,) = np.flatnonzero(cleaned.kept["trial"] == 5)
    assert np.ptp(cleaned.epochs_uv()[row, NAMES.index("Pz")]) < 100
    assert cleaned.removed.n_repaired_epochs > 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[visits.sub-01]\nbad_chanels = ['Cz']", "Closest: 'bad_channels'"),
        ("bad_channels = ['Cz']", r"under a line such as \[visits"),
        ("[visits.sub-01]\nbad_channels = 'Cz'", r"should be a \[list\]"),
        ("[visits.sub-01]\nexclude = asleep", "straight quotes"),
        ("[visits.sub-10]\nexclude = true", "no visit 'sub-10'. Closest: 'sub-01'"),
        ("format_version = 2", "newer Wordlock"),
    ],
)
def test_mistakes_in_a_review_are_named(tmp_path, text, message):
    (tmp_path / "review.toml").write_text(text)
    with pytest.raises(AnalysisError, match=message):
        read_review(tmp_path / "review.toml").check_names(["sub-01"])


def test_the_review_template_works_once_its_lines_are_uncommented(tmp_path):
    path = tmp_path / "review.toml"
    offer_review(tmp_path)
    assert not read_review(path).visits
    head, _, examples = path.read_text().partition("# [visits")
    path.write_text(head + f"[visits{examples}".replace("\n# ", "\n"))
    assert read_review(path).of("SUB-01_ses-1").model_fields_set == set(Overrides.model_fields)
