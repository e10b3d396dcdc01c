"""Whatever happens to the recorder or its file, what is read is exact, and loss is reported."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import pyxdf

from wordlock.analysis.audit import audit_recording
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.recording import xdf
from wordlock.hardware.recording.encoder import Batch, Encoder
from wordlock.hardware.recording.raw import read_raw
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.stream import Block, Channel, StreamInfo

from ...waiting import wait_until

STREAM = StreamInfo("small", 50, (Channel("Cz"), Channel("Pz")))
SAMPLES = np.arange(1.5, 2001, dtype=np.float32).reshape(1000, 2)
TIMES_S = 100 + np.arange(1000) / 50
PACKET = 10


def write(recorder, start, stop):
    for at in range(start, stop, PACKET):
        rows = slice(at, at + PACKET)
        recorder.write_block(Block(SAMPLES[rows], TIMES_S[rows][-1]), TIMES_S[rows])


@pytest.fixture(scope="module")
def whole():
    """Twenty seconds, with a write for each packet and a marker each second."""
    encoder = Encoder()
    parts = [encoder.start(STREAM, 0.0, "", None)]
    for at in range(0, 1000, PACKET):
        rows, markers = slice(at, at + PACKET), [(TIMES_S[at], f"at {at}")] * (at % 50 == 0)
        blocks = [(TIMES_S[rows][-1], at, PACKET, 0, 0, 0)]
        parts.append(encoder.encode(Batch([SAMPLES[rows]], [TIMES_S[rows]], blocks, markers)))
    return b"".join(parts) + encoder.finish()


def opened(tmp_path, content):
    (tmp_path / "a.xdf").write_bytes(content)
    return open_recording(tmp_path / "a.xdf")


def assert_exact_outside_bad_spans(recording):
    samples, is_good = recording.read(0, recording.n_samples), np.ones(recording.n_samples, bool)
    for start, stop, _ in recording.bad_spans:
        is_good[start:stop] = False
    np.testing.assert_array_equal(samples[is_good], SAMPLES[: len(samples)][is_good])
    for event in recording.events:
        assert event.sample == pytest.approx(int(event.text.split()[1]), abs=0.01)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_hundred_kills_leave_exact_files():
    command = [sys.executable, "-m", "tests.hardware.kills", "100"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[3])
    losses_s = json.loads(output)
    # The worst of them depends on the computer's load, so the benchmark reports it.
    assert len(losses_s) == 100 and np.median(losses_s) < 0.1


def test_a_cut_at_every_byte_of_the_tail_keeps_every_whole_sample(whole, tmp_path):
    ends = np.array([whole.index(row.tobytes()) + row.nbytes for row in SAMPLES])
    # From before the last boundary and clock offsets, and again over the last writes and footers.
    for size in [*range(ends[748], ends[761]), *range(ends[-22], len(whole))]:
        recording = opened(tmp_path, whole[:size])
        assert recording.n_samples == np.count_nonzero(ends <= size), size
        assert recording.damage.unfinished and not recording.timeline.gaps
        last = recording.n_samples
        np.testing.assert_array_equal(recording.read(last - 15, last), SAMPLES[last - 15 : last])
        assert recording.timeline.time_at(last - 1) == pytest.approx(TIMES_S[last - 1], abs=1e-6)


def test_the_lost_tail_is_reported(whole, tmp_path):
    size = whole.index(SAMPLES[505].tobytes())
    (warning,) = audit_recording(opened(tmp_path, whole[:size])).warnings[:1]
    assert "not closed" in warning and "9 bytes" in warning and "10.10 s" in warning
    assert not opened(tmp_path, whole).damage.unfinished


def test_a_cut_in_the_headers_gives_a_sentence(whole, tmp_path):
    for size in range(0, whole.index(SAMPLES[0].tobytes()), 7):
        with pytest.raises(HardwareError, match=r"a\.xdf"):
            read_raw(opened(tmp_path, whole[:size]))


def test_sectors_that_a_power_cut_left_as_zeros_are_not_taken_for_samples(whole, tmp_path):
    for size in range(4096, len(whole) - 1024, 512):
        for n_zeros in (30, 4096):
            recording = opened(tmp_path, whole[:size] + bytes(n_zeros))
            assert_exact_outside_bad_spans(recording)
            assert recording.n_samples == opened(tmp_path, whole[:size]).n_samples


@pytest.mark.parametrize("harm", ["zeros", "noise", "removed", "inserted"])
def test_damage_in_the_middle_costs_seconds_and_later_markers_stay_aligned(whole, tmp_path, harm):
    rng = np.random.default_rng(0)
    for at in rng.integers(
        whole.index(SAMPLES[60].tobytes()), whole.index(SAMPLES[700].tobytes()), 25
    ):
        n_bytes = int(rng.integers(40, 600))
        patch = {"zeros": bytes(n_bytes), "removed": b""}.get(harm, rng.bytes(n_bytes))
        recording = opened(
            tmp_path, whole[:at] + patch + whole[at + n_bytes * (harm != "inserted") :]
        )
        assert_exact_outside_bad_spans(recording)
        assert recording.n_samples == 1000 and recording.timeline.n_stored >= 470
        assert recording.damage.n_skipped_bytes or recording.spoiled


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("origin", ["ours", "theirs"])
def test_random_bytes_give_a_recording_or_a_sentence(whole, tmp_path, origin):
    if origin == "theirs":
        whole = whole.replace(b"wordlock>", b"somebody>").replace(b"Wordlock", b"Somebody")
    rng, n_opened = np.random.default_rng(1), 0
    for _ in range(int(os.environ.get("WORDLOCK_FUZZ_ROUNDS", 120))):
        content = np.frombuffer(whole, np.uint8).copy()
        places = rng.integers(0, rng.choice([2500, len(whole), len(whole)]), rng.choice([1, 3, 40]))
        content[places] = rng.integers(0, 256, len(places))
        try:
            recording = opened(tmp_path, content.tobytes())
        except HardwareError:
            continue
        n_opened += 1
        assert sum(map(len, recording.chunks())) == recording.n_samples < 400_000
        assert np.isfinite([event.sample for event in recording.events]).all()
        assert np.isfinite(recording.timeline.true_rate_hz)
    assert n_opened > 60


@pytest.mark.parametrize("spoiled", [b"<datetime>", b"<name>Wordlock markers"])
def test_a_spoiled_header_costs_only_its_own_stream(whole, tmp_path, spoiled):
    recording = opened(tmp_path, whole.replace(spoiled, b"&" * len(spoiled)))
    np.testing.assert_array_equal(recording.read(0, recording.n_samples), SAMPLES)
    assert len(recording.markers) == (20 if b"date" in spoiled else 0)


def test_an_absurd_length_costs_no_memory(whole, tmp_path):
    at = whole.index(xdf.BOUNDARY_BYTES, len(whole) // 2) + len(xdf.BOUNDARY_BYTES)
    recording = opened(tmp_path, whole[:at] + b"\x08" + b"\xff" * 7 + b"\x7f\x02\x00" + whole[at:])
    assert_exact_outside_bad_spans(recording)
    assert recording.n_samples == 1000


def test_what_was_received_reaches_the_disk_unasked(tmp_path, monkeypatch):
    synced, sync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (synced.append(os.fstat(fd).st_size), sync(fd)))
    with Recorder(tmp_path / "a.xdf", STREAM) as recorder:
        write(recorder, 0, 100)
        wait_until(lambda: open_recording(recorder.path).n_samples == 100)
        wait_until(lambda: recorder.path.stat().st_size in synced)


def test_a_recording_is_never_overwritten(tmp_path):
    (tmp_path / "a.xdf").write_bytes(b"precious")
    with pytest.raises(HardwareError, match="never overwritten"):
        Recorder(tmp_path / "a.xdf", STREAM)
    assert (tmp_path / "a.xdf").read_bytes() == b"precious"


class SmallDisk:
    def __init__(self, file, n_bytes):
        self.file, self.n_bytes = file, n_bytes

    def write(self, data):
        if self.file.tell() >= self.n_bytes:
            raise OSError(errno.ENOSPC, "No space left on device")
        return self.file.write(data[: self.n_bytes - self.file.tell()])

    def __getattr__(self, name):
        return getattr(self.file, name)


@pytest.mark.parametrize("space_returns", [True, False])
def test_a_full_disk_leaves_the_file_whole_and_the_rest_waits(tmp_path, space_returns):
    recorder = Recorder(tmp_path / "a.xdf", STREAM)
    write(recorder, 0, 100)
    wait_until(lambda: open_recording(recorder.path).n_samples == 100)
    disk = recorder._file._file = SmallDisk(recorder._file._file, recorder.path.stat().st_size + 99)
    write(recorder, 100, 1000)
    wait_until(lambda: "No space" in recorder.disk().error)
    if space_returns:
        disk.n_bytes = 10**9
        recorder.close()
    else:
        with pytest.raises(HardwareError, match="No space"):
            recorder.close()
    recording = open_recording(recorder.path)
    assert_exact_outside_bad_spans(recording)
    assert recording.n_samples == (1000 if space_returns else 100)
    assert not recording.damage.n_tail_bytes
    eeg = pyxdf.load_xdf(recorder.path, select_streams=[{"type": "EEG"}])[0][0]
    np.testing.assert_array_equal(eeg["time_series"], SAMPLES[: recording.n_samples])
