import pickle
import struct
from pathlib import Path

import mne
import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st

from wordlock.analysis.audit import audit_recording
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.recording import xdf
from wordlock.hardware.recording.headers import to_xml
from wordlock.hardware.recording.raw import read_raw
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.recording.visits import find_visits
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.stream import Channel, StreamInfo

from ..made_runs import IDLE_WORD, START_S, Amplifier, reading_markers, write_bdf

STORED = Path(__file__).parent / "stored"
SIGNAL_UV = 10 * np.random.default_rng(0).standard_normal((2500, 1))


def write_their_xdf(path, values=SIGNAL_UV, unit="uV", stamps_s=None, markers=(), extra=b""):
    """One channel at 250 Hz and a marker stream, as another program would record them."""

    def header(stream_id, kind, value_format, rate_hz):
        fields = {"name": kind, "type": kind, "channel_count": 1, "nominal_srate": rate_hz}
        desc = {"channels": {"channel": {"label": "Cz", "unit": unit}}}
        fields |= {"channel_format": value_format, "desc": desc}
        return xdf.chunk(xdf.STREAM_HEADER, to_xml(fields), stream_id)

    stamps_s = 100 + np.arange(len(values)) / 250 if stamps_s is None else stamps_s
    parts = [xdf.MAGIC, xdf.chunk(xdf.FILE_HEADER, to_xml({"version": "1.0"}))]
    parts += [header(7, "EEG", "double64", 250), header(9, "Markers", "string", 0)]
    parts += [xdf.numbers_chunk(7, stamps_s, values), xdf.strings_chunk(9, markers), extra]
    parts += [xdf.chunk(xdf.FOOTER, to_xml({"sample_count": 0}), number) for number in (7, 9)]
    path.write_bytes(b"".join(parts))
    return path


@pytest.fixture(scope="module")
def gappy(tmp_path_factory):
    amplifier = Amplifier(triggers=True, losses={8: 0.3, 15: 1.0})
    path = amplifier.record(tmp_path_factory.mktemp("gappy") / "a.xdf", reading_markers(2))
    return open_recording(path)


def test_pyxdf_reads_what_we_read(gappy):
    streams = {s["info"]["type"][0]: s for s in pyxdf.load_xdf(gappy.path)[0]}
    stored = np.concatenate(list(gappy.chunks(padded=False)))
    np.testing.assert_array_equal(streams["EEG"]["time_series"], stored)
    assert [row[0] for row in streams["Markers"]["time_series"]] == [m[1] for m in gappy.markers]
    # pyxdf must not smear the gaps over the recording.
    true_s = Amplifier().time_s(stored[:, 0].astype(float))
    np.testing.assert_allclose(streams["EEG"]["time_stamps"], true_s, rtol=0, atol=1e-6)


@given(st.data())
def test_any_stretch_and_channels_equal_that_part_of_the_whole(gappy, data):
    near_gaps = [
        gap.start + shift for gap in gappy.timeline.gaps for shift in (0, 1, gap.n_samples)
    ]
    places = st.integers(0, gappy.n_samples) | st.sampled_from(near_gaps)
    start, stop = sorted([data.draw(places), data.draw(places)])
    picks = data.draw(st.lists(st.integers(0, 3), max_size=4))
    whole = gappy.read(0, gappy.n_samples)
    np.testing.assert_array_equal(gappy.read(start, stop, picks), whole[start:stop, picks])


def test_read_raw_gives_volts_with_words_and_gaps_as_annotations(gappy):
    raw, lazy = read_raw(gappy.path), read_raw(pickle.loads(pickle.dumps(gappy)), preload=False)
    assert raw.preload and not lazy.preload and raw.info["sfreq"] == 500
    np.testing.assert_array_equal(
        raw.get_data(["Status", "Cz"], 70, 9000), lazy.get_data([3, 1], 70, 9000)
    )
    volts = 1e-6 * gappy.read(0, gappy.n_samples)[:, 1].astype(float)
    np.testing.assert_allclose(raw.get_data("Cz")[0], volts)
    assert list(raw.annotations.description[:3]) == ["message", "fixation/t0", "word/t0/1"]
    epochs = mne.Epochs(raw, tmin=-0.1, tmax=0.3, preload=True, verbose="error")
    assert 35 <= len(epochs["word"]) < 40 and ("BAD_gap",) in epochs.drop_log
    assert set(mne.find_events(raw, verbose="error")[:, 2]) == {1, 4, 5, 6, 7}


@pytest.mark.parametrize("markers", [[], [(START_S + 1, "only one, in ü")]])
def test_a_recording_with_no_marker_or_one_opens(tmp_path, markers):
    raw = read_raw(Amplifier().record(tmp_path / "a.xdf", markers, duration_s=3))
    assert list(raw.annotations.description) == [text for _, text in markers]


def test_gaze_is_read_back_on_the_clock_of_the_eeg(tmp_path):
    tracker = StreamInfo("Eyes", 60, (Channel("x", "misc", "pixels"),), dtype="float64")
    times_s, amplifier = START_S + np.arange(60) / 60, Amplifier(jitter_s=0)
    with Recorder(tmp_path / "a.xdf", amplifier.stream) as recorder:
        for block in amplifier.blocks([], 2):
            recorder.write_block(*block)
        recorder.write_gaze(tracker, np.where(times_s > START_S, times_s, np.nan)[:, None], times_s)
    recording = pickle.loads(pickle.dumps(open_recording(tmp_path / "a.xdf")))
    assert recording.gaze.stream == tracker and np.isnan(recording.gaze.samples[0, 0])
    np.testing.assert_array_equal(recording.gaze.samples[1:, 0], times_s[1:])
    assert recording.timeline.sample_at(recording.gaze.times_s[30]) == pytest.approx(250)


def test_a_recording_of_format_1_still_opens():
    """The file is never made anew: every later release must read what the first one wrote."""
    (visit,) = find_visits(STORED)
    (recording,) = visit.recordings
    assert recording.stream.names == ["Count", "Cz", "Light", "Status"] and visit.finished
    np.testing.assert_array_equal(recording.read(0, recording.n_samples)[:, 0], np.arange(660))
    assert [(gap.start, gap.n_samples) for gap in recording.timeline.gaps] == [(100, 20)]
    words = visit.word_events()
    assert words["word"].tolist() == ["t0w1", "t0w2", "t0w3"]
    assert words["sample"].tolist() == [430, 480, 530] and set(words["timed_by"]) == {"photodiode"}
    assert visit.answers()["response"].tolist() == ["yes"] and len(recording.gaze.samples) == 5


def test_a_later_format_is_refused(gappy, tmp_path):
    later = gappy.path.read_bytes().replace(b"<format>1<", b"<format>2<")
    (tmp_path / "a.xdf").write_bytes(later)
    with pytest.raises(HardwareError, match="newer Wordlock"):
        open_recording(tmp_path / "a.xdf")


@pytest.mark.parametrize("name", ["a.xdf", "a.bdf", "a.edf", "a.vhdr", "a.set", "a.fif", "a.txt"])
@pytest.mark.parametrize("content", [None, b"", b"XDF:" + b"not EEG " * 99])
def test_what_is_no_recording_gets_a_sentence(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(HardwareError, match=name):
        open_recording(tmp_path / name)


@pytest.mark.parametrize(("unit", "per_uv"), [("uV", 1), ("µV", 1), ("microvolts", 1), ("V", 1e-6)])
def test_every_spelling_of_the_unit_gives_the_same_volts(tmp_path, unit, per_uv):
    path = write_their_xdf(tmp_path / "a.xdf", SIGNAL_UV * per_uv, unit)
    np.testing.assert_allclose(read_raw(path).get_data()[0], 1e-6 * SIGNAL_UV[:, 0])
    assert not audit_recording(open_recording(path)).warnings


@pytest.mark.parametrize(("unit", "factor"), [("uV", 1e-6), ("V", 1)])
def test_an_implausible_scale_is_flagged(tmp_path, unit, factor):
    path = write_their_xdf(tmp_path / "a.xdf", SIGNAL_UV * factor, unit)
    assert "implausible" in " ".join(audit_recording(open_recording(path)).warnings)


def test_markers_on_another_clock_are_reported_and_not_moved_to_an_edge(tmp_path):
    path = write_their_xdf(tmp_path / "a.xdf", markers=[(1.7e9 + n, "go") for n in range(5)])
    assert "different clocks" in " ".join(audit_recording(open_recording(path)).warnings)
    assert not len(read_raw(path).annotations)


def test_a_short_dropout_in_another_programs_file_is_not_smeared(tmp_path):
    jitter_s = np.random.default_rng(0).normal(0, 3e-4, 2500)
    stamps_s = 100 + np.arange(2500) / 250 + 0.2 * (np.arange(2500) >= 1200) + jitter_s
    markers = [(104.0, "before"), (106.0, "after")]
    raw = read_raw(write_their_xdf(tmp_path / "a.xdf", stamps_s=stamps_s, markers=markers))
    assert list(raw.annotations.description) == ["before", "BAD_gap", "after"]
    np.testing.assert_allclose(raw.annotations.onset, [4, 4.8, 6], atol=1e-3)


def test_a_clock_offset_that_timed_out_is_ignored(tmp_path):
    offsets = [(40, 60.0), (45, 60.0), (0, 0.0), (46, 1e9), (50, 60.0), (55, 60.0)]
    extra = b"".join(xdf.chunk(xdf.CLOCK_OFFSET, struct.pack("<dd", *row), 9) for row in offsets)
    path = write_their_xdf(tmp_path / "a.xdf", markers=[(44.0, "go")], extra=extra)
    assert open_recording(path).events[0].sample == pytest.approx(1000)


def test_code_202_is_one_event_while_upper_inputs_idle_high_and_health_bits_toggle(tmp_path):
    status = np.full(1024, IDLE_WORD)
    status[300:304] += 202
    status[200:302] ^= 1 << 20
    status[303:700] |= 1 << 22
    recording = open_recording(write_bdf(tmp_path / "a.bdf", 512, np.zeros((1024, 2)), status))
    assert [(event.sample, event.text) for event in recording.events] == [(300, "202")]
    warnings = " ".join(audit_recording(recording).warnings)
    assert "CMS" in warnings and "battery" in warnings


def test_a_sixteen_bit_code_in_another_programs_file_keeps_its_upper_byte(tmp_path):
    status = np.full(1024, 0x980000)
    status[300:304] += 0x1200
    path = write_bdf(tmp_path / "a.bdf", 512, np.zeros((1024, 2)), status)
    assert list(read_raw(path).annotations.description) == [str(0x1200)]


def test_a_bdf_that_was_cut_short_gives_its_whole_records(tmp_path):
    counts = np.arange(-1536, 1536).reshape(1536, 2) * 5000
    path = write_bdf(tmp_path / "a.bdf", 512, counts, np.full(1536, IDLE_WORD))
    path.write_bytes(path.read_bytes()[:-100])
    recording = open_recording(path)
    gain_uv = 524287 / 16777215
    read_uv = recording.read(0, recording.n_samples)[:, :2].astype(float)
    np.testing.assert_array_equal(np.rint((read_uv + 262144) / gain_uv) - 8388608, counts[:1024])


@pytest.mark.parametrize("name", ["minimal", "clock_resets", "muse_P001", "switch_example"])
def test_real_xdf_files_agree_with_pyxdf(data_dir, name):
    path = data_dir / "xdf" / f"{name}.xdf"
    recording, streams = open_recording(path), pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    eeg = next(stream for stream in streams if stream["info"]["type"] == ["EEG"])
    np.testing.assert_array_equal(
        np.concatenate([*recording.chunks(padded=False)]), eeg["time_series"]
    )
    times_s = recording.timeline.time_at(recording.timeline.padded(range(len(eeg["time_stamps"]))))
    assert np.percentile(np.abs(times_s - eeg["time_stamps"]), 95) < 0.5 / recording.stream.rate_hz
    texts = [stream for stream in streams if isinstance(stream["time_series"], list)]
    theirs_s = sorted(time_s for stream in texts for time_s in stream["time_stamps"])
    np.testing.assert_allclose(sorted(m[0] for m in recording.markers), theirs_s, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    "pattern", ["bdf/*", "continuous/*.edf", "continuous/*.set", "continuous/*/*.vhdr"]
)
def test_other_real_files_agree_with_mne(data_dir, pattern):
    paths = list(data_dir.glob(pattern))
    assert paths
    for path in paths:
        ours, theirs = read_raw(path), mne.io.read_raw(path, preload=True, verbose="error")
        names = [c["ch_name"] for c in ours.info["chs"] if c["kind"] == 2]
        np.testing.assert_allclose(
            ours.get_data(names), theirs.get_data(names), rtol=2e-7, atol=1e-15
        )
        assert set(theirs.annotations.description) <= set(ours.annotations.description)
