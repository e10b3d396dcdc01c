import numpy as np
import pybv
import pytest
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.recording import joining
from wordlock.hardware.recording.importing import import_recording
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.recording.visits import find_visits, new_recording_path
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.settings import AmplifierSettings

from ..made_runs import START_S, Amplifier, reading_markers, session_entry, write_bdf, write_run

MARKERS = reading_markers(n_texts=4, n_words=30)
RATE_HZ = 256


def run(study, shown=MARKERS, scheduled=None):
    with Recorder(new_recording_path(study / "recordings", "01", 1), None) as recorder:
        write_run(recorder, shown, session_entry(scheduled or shown))


def amplified(markers=MARKERS, missed=()):
    amplifier = Amplifier(RATE_HZ, RATE_HZ * (1 - 340e-6), triggers=True, missed_screens=missed)
    return amplifier, amplifier.samples(markers, markers[-1][0] - START_S + 3)


def bdf(path, samples):
    """Cz counts the samples."""
    return write_bdf(path, RATE_HZ, 32 * samples[:, :2], samples[:, 3])


def join(study, path, **settings):
    (visit,) = find_visits(study / "recordings")
    return import_recording(visit, open_recording(path), AmplifierSettings(**settings))


def word_errors(study, amplifier, markers=MARKERS):
    """In samples, for each word that has EEG."""
    (visit,) = find_visits(study / "recordings")
    words = visit.word_events()
    counts = [
        visit.recordings[w.part].read(w.sample, w.sample + 1)[0, 0] for w in words.itertuples()
    ]
    true_s = np.array([time_s for time_s, marker in markers if marker.kind == "word"])
    return counts, amplifier.count_at(true_s), words


def assert_within_a_sample(study, amplifier, markers=MARKERS):
    counts, true_counts, _ = word_errors(study, amplifier, markers)
    # The file's 24 bits wrap, and its header's gain is not quite 1/32.
    wrapped = (true_counts + 2**18) % 2**19 - 2**18
    read = (np.array(counts, float) + 262144) * 16777215 / 524287 / 32 - 2**18
    assert np.abs(read - wrapped).max() < 1.02


def test_the_command_joins_an_hour_with_drift_and_missed_pulses(tmp_path):
    markers = reading_markers(n_texts=20, n_words=115, word_s=1.5)
    missed = {0, 1, 2, *np.random.default_rng(0).choice(len(markers), 200).tolist()}
    amplifier, samples = amplified(markers, missed)
    (tmp_path / "study.toml").write_text('[amplifier]\nsource = "none"\n')
    run(tmp_path, markers)
    arguments = ["import", str(tmp_path), str(bdf(tmp_path / "a.bdf", samples)), "--participant"]
    result = CliRunner().invoke(build_cli(), [*arguments, "01"], catch_exceptions=False)
    assert f"Missed pulses: {len(missed)}." in result.output
    assert_within_a_sample(tmp_path, amplifier, markers)
    assert "already" in str(CliRunner().invoke(build_cli(), [*arguments, "01"]).exception)
    assert "It has: 01" in str(CliRunner().invoke(build_cli(), [*arguments, "1"]).exception)


def test_every_sample_is_kept_and_the_studys_channel_settings_apply(tmp_path):
    run(tmp_path)
    path = bdf(tmp_path / "a.bdf", amplified()[1])
    (result,) = join(tmp_path, path, rename_channels={"Pz": "VEOG"})
    source, joined = open_recording(path), open_recording(result.path)
    np.testing.assert_array_equal(
        joined.read(0, joined.n_samples), source.read(0, source.n_samples)
    )
    assert joined.stream.channels[1].kind == "eog" and not joined.timeline.gaps


def test_triggers_that_a_file_lists_as_text_are_matched(tmp_path):
    amplifier, samples = amplified(missed=(5, 6))
    onsets = np.flatnonzero(np.diff(samples[:, 3]) > 0) + 1
    events = np.c_[onsets, samples[onsets, 3].astype(int) & 0xFF]
    data = 1e-6 * (samples[:, :2].T.astype(float) - 0.5)
    pybv.write_brainvision(
        data=data,
        sfreq=RATE_HZ,
        ch_names=["Cz", "Pz"],
        fname_base="a",
        folder_out=tmp_path,
        events=events,
    )
    run(tmp_path)
    assert join(tmp_path, tmp_path / "a.vhdr")[0].n_paired == len(MARKERS) - 2
    assert_within_a_sample(tmp_path, amplifier)


def test_another_participants_file_is_refused_though_each_text_fits(tmp_path):
    run(tmp_path)
    for seed in range(1, 30):
        theirs = amplified(reading_markers(n_texts=4, n_words=30, seed=seed))[1]
        with pytest.raises(HardwareError, match="do not match"):
            join(tmp_path, bdf(tmp_path / "a.bdf", theirs))


def test_evenly_paced_words_alone_are_ambiguous(tmp_path):
    run(tmp_path)
    start = int(Amplifier(RATE_HZ).count_at(MARKERS[5][0] - 0.2))
    words_only = amplified()[1][start : start + 10 * RATE_HZ]
    with pytest.raises(HardwareError, match="ambiguous"):
        join(tmp_path, bdf(tmp_path / "a.bdf", words_only))
    assert len(list((tmp_path / "recordings").rglob("*.xdf*"))) == 1


def test_a_run_recorded_in_two_files_takes_both(tmp_path):
    amplifier, samples = amplified()
    run(tmp_path)
    (first,) = join(tmp_path, bdf(tmp_path / "a.bdf", samples[: 45 * RATE_HZ]))
    (second,) = join(tmp_path, bdf(tmp_path / "b.bdf", samples[45 * RATE_HZ :]))
    assert first.n_covered + second.n_covered == len(MARKERS)
    assert_within_a_sample(tmp_path, amplifier)


def test_a_pause_in_actiview_becomes_a_gap(tmp_path):
    amplifier, samples = amplified()
    samples = np.delete(samples, np.s_[45 * RATE_HZ : 48 * RATE_HZ], axis=0)
    samples[45 * RATE_HZ : 46 * RATE_HZ, 3] += 1 << 16
    run(tmp_path)
    (result,) = join(tmp_path, bdf(tmp_path / "a.bdf", samples))
    (gap,) = open_recording(result.path).timeline.gaps
    assert gap.duration_s == pytest.approx(3, abs=0.01)
    assert_within_a_sample(tmp_path, amplifier)


def test_one_file_serves_both_parts_of_a_resumed_run(tmp_path):
    resumed = [(time_s + 40, marker) for time_s, marker in MARKERS[33:]]
    run(tmp_path, MARKERS[:55], MARKERS)
    run(tmp_path, resumed, MARKERS)
    amplifier, samples = amplified(MARKERS[:55] + resumed)
    assert len(join(tmp_path, bdf(tmp_path / "a.bdf", samples))) == 2
    assert_within_a_sample(tmp_path, amplifier, MARKERS[:55] + resumed)
    assert word_errors(tmp_path, amplifier)[2]["first_viewing"].sum() == 120


def test_missing_triggers_on_either_side_are_named(tmp_path):
    run(tmp_path / "a")
    with pytest.raises(HardwareError, match="holds no triggers"):
        join(tmp_path / "a", bdf(tmp_path / "a.bdf", amplified(missed=range(999))[1]))
    run(tmp_path / "b", reading_markers(codes=False))
    with pytest.raises(HardwareError, match="sent no triggers"):
        join(tmp_path / "b", bdf(tmp_path / "a.bdf", amplified()[1]))


def test_an_interrupted_import_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    run(tmp_path)
    monkeypatch.setattr(joining.Recorder, "write_block", interrupt)
    with pytest.raises(KeyboardInterrupt):
        join(tmp_path, bdf(tmp_path / "a.bdf", amplified()[1]))
    assert len(list((tmp_path / "recordings" / "sub-01").iterdir())) == 1
