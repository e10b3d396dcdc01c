import errno
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordlock.hardware.errors import HardwareError
from wordlock.hardware.health import Alarms, StreamWatch, disk_problems
from wordlock.hardware.recording.disk import DurableFile
from wordlock.hardware.recording.writer import DiskState
from wordlock.hardware.ring import RingBuffer
from wordlock.hardware.sources.address import create_source
from wordlock.hardware.stream import Block, Channel, StreamInfo

from ..waiting import wait_until
from .sources.rigs import acquiring, alarms_of, emulated, load_streams, must_hold

STREAM = StreamInfo("Amp", 250, (Channel("Cz"), Channel("Pz")))


def watched(n_per_block=10, interval_s=0.04, size_uv=20.0):
    """A watch that has seen blocks for 10 s, and the time of the last."""
    watch = StreamWatch(STREAM, 0)
    for time_s in np.arange(0, 10, interval_s):
        watch.observe(Block(np.full((n_per_block, 2), size_uv), time_s), time_s)
    return watch, time_s


@pytest.mark.parametrize(("n_per_block", "interval_s"), [(10, 0.04), (125, 0.5), (160, 0.64)])
def test_a_stall_is_noticed_well_within_two_seconds_and_bursts_are_none(n_per_block, interval_s):
    watch, last_s = watched(n_per_block, interval_s)
    assert watch.take_problems(last_s + 1.1) == {}
    assert "No samples are coming from Amp" in watch.take_problems(last_s + 1.4)["stall"]


def test_a_wrong_rate_is_named():
    watch, last_s = watched(n_per_block=160)
    assert "about 4000 samples a second, not 250" in watch.take_problems(last_s)["rate"]


@pytest.mark.parametrize(
    ("size_uv", "is_flagged"), [(2e-5, True), (0.02, True), (3, False), (4e4, False), (2e7, True)]
)
def test_an_implausible_scale_is_flagged(size_uv, is_flagged):
    watch, last_s = watched(size_uv=size_uv)
    assert ("scale" in watch.take_problems(last_s)) == is_flagged


def test_a_flickering_problem_is_one_alarm():
    alarms, changes = Alarms(), []
    for time_s, problems in enumerate([{"cms": "!"}, {}, {"cms": "!"}, {}, {}, {}]):
        changes += [(time_s, is_active) for _, is_active in alarms.update(problems, time_s)]
    assert changes == [(0, True), (4, False)]


def test_the_disk_is_reported_well_before_it_fills():
    assert disk_problems(DiskState(1e5, 0.5, "", 0)) == {}
    assert "50 more minutes" in disk_problems(DiskState(3000, 0.5, "", 0))["disk_low"]
    assert "4 s behind" in disk_problems(DiskState(1e5, 4, "", 0))["disk_slow"]


def test_a_full_disk_holds_the_run_and_loses_nothing_if_space_is_freed(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with (
        emulated("beats") as (emulator, noise),
        acquiring(emulator.address, tmp_path / "run.xdf") as acquisition,
        monkeypatch.context() as patch,
    ):
        patch.setattr(DurableFile, "append", refuse)
        wait_until(lambda: "No space left" in alarms_of(acquisition).get("disk_full", ""))
        assert must_hold(acquisition)
    recorded = noise.to_counts(load_streams(tmp_path / "run.xdf")["EEG"]["time_series"])
    assert np.array_equal(recorded, noise.counts[: acquisition.ring.n_written])


def test_recording_can_start_later_and_never_overwrites(tmp_path):
    (tmp_path / "old.xdf").write_text("precious")
    with acquiring("emulator://beats?packet=5") as acquisition:
        with pytest.raises(HardwareError, match="never overwritten"):
            acquisition.start_recording(tmp_path / "old.xdf")
        acquisition.start_recording(tmp_path / "new.xdf", {"participant": "01"})
        acquisition.log("note", text="sneezed")
        wait_until(lambda: acquisition.first_recorded_index)
    streams = load_streams(tmp_path / "new.xdf")
    n_recorded = acquisition.ring.n_written - acquisition.first_recorded_index
    assert len(streams["EEG"]["time_series"]) == n_recorded
    log = [json.loads(text) for (text,) in streams["Log"]["time_series"]]
    assert log[0] == {"kind": "session", "fields": {"participant": "01"}}
    assert {"kind": "note", "fields": {"text": "sneezed"}} in log
    assert (tmp_path / "old.xdf").read_text() == "precious"


def test_a_crashing_driver_raises_an_alarm_and_the_file_is_whole(tmp_path):
    source = create_source("emulator://beats?packet=5")
    with acquiring(source, tmp_path / "run.xdf") as acquisition:
        source.read = lambda _: 1 / 0
        wait_until(lambda: "ZeroDivisionError" in alarms_of(acquisition).get("failure", ""))
        assert must_hold(acquisition)
    eeg = load_streams(tmp_path / "run.xdf")["EEG"]
    assert len(eeg["time_series"]) == acquisition.ring.n_written


def test_a_driver_that_fails_to_close_does_not_cost_the_end_of_the_file(tmp_path):
    source = create_source("emulator://beats?packet=5")
    close = source.close
    source.close = lambda: close() or 1 / 0
    with pytest.raises(ZeroDivisionError), acquiring(source, tmp_path / "run.xdf") as acquisition:
        wait_until(lambda: acquisition.ring.n_written)
    eeg = load_streams(tmp_path / "run.xdf")["EEG"]
    assert int(eeg["footer"]["info"]["sample_count"][0]) == acquisition.ring.n_written


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.booleans()), max_size=30))
def test_a_ring_reader_gets_each_sample_once_or_is_told_what_it_missed(steps):
    ring, gaps = RingBuffer(12), set()
    cursor, n_read = ring.cursor(), 0
    for n_samples, after_gap, reads in steps:
        numbers = np.arange(ring.n_written, ring.n_written + n_samples, dtype=float)
        gaps |= {ring.n_written} if after_gap and n_samples else set()
        ring.write(numbers[:, None], numbers, after_gap)
        while reads and (chunk := cursor.read()):
            indices = range(chunk.first_index, chunk.end_index)
            assert chunk.samples[:, 0].tolist() == chunk.times_s.tolist() == list(indices)
            assert chunk.overrun == (chunk.first_index > n_read)
            assert not chunk.overrun or ring.n_written - chunk.first_index >= 12
            assert chunk.after_gap == (chunk.overrun or chunk.first_index in gaps)
            assert not gaps.intersection(indices[1:])
            n_read = chunk.end_index
        assert not reads or n_read == ring.n_written
    assert sum(len(chunk.samples) for chunk in ring.chunks_from(0, 0)) < 12 + 9
