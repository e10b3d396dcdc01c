from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wordlock.hardware.lsl import now_s
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.sources.replay import ReplaySource
from wordlock.hardware.sources.timed import Timed
from wordlock.hardware.stream import Block, Channel, StreamInfo

REAL_FILES = [
    *(f"xdf/{name}.xdf" for name in ("switch_example", "muse_P001", "clock_resets", "minimal")),
    "xdf/empty_streams.xdf",
    "bdf/biosemi64_1s.bdf",
    "bdf/biosemi128_6s.edf",
    "bdf/Newtest17-256.bdf",
    *(f"bdf/MK2_speedmode{mode}_*.bdf" for mode in (0, 4, 6)),
    "bdf/test_bdf_stim_channel.bdf",
    "bdf/multiple_annotation_chans.bdf",
    "continuous/eeglab_data.set",
    "continuous/motor_64ch_124s.edf",
    "continuous/brainvision/test.vhdr",
]


def write_ramp(path):
    """Two seconds at 100 Hz, in which each sample is its own number, and 80 to 119 are lost."""
    with Recorder(path, StreamInfo("Ramp", 100, (Channel("Cz"),))) as recorder:
        for start in [*range(0, 80, 20), *range(120, 200, 20)]:
            numbers = np.arange(start, start + 20)
            times_s = 50 + numbers / 100
            block = Block(numbers[:, None], times_s[-1], n_lost_before=40 * (start == 120))
            recorder.write_block(block, times_s)
        recorder.write_marker(50.3, "early")
        recorder.write_marker(51.5, "late")
    return path


def play(source):
    source.open(1)
    blocks = []
    with suppress(EOFError):
        while True:
            blocks.extend(filter(None, [source.read(0.05)]))
    return blocks


@pytest.mark.parametrize("pattern", REAL_FILES)
def test_every_real_file_replays_with_its_markers(data_dir, pattern):
    (path,) = data_dir.glob(pattern)
    recording, blocks = open_recording(path), play(ReplaySource(path, speed=1e5))
    samples = np.vstack([block.samples for block in blocks])
    assert_array_equal(samples, np.vstack(list(recording.chunks(padded=False))))
    assert [text for block in blocks for _, text in block.markers] == [
        event.text for event in recording.events if -0.5 <= event.sample < recording.n_samples
    ]


def test_gaps_and_markers_keep_their_places_and_nothing_comes_early(tmp_path):
    blocks = play(ReplaySource(write_ramp(tmp_path / "ramp.xdf"), speed=10))
    numbers = np.concatenate([block.samples[:, 0] for block in blocks])
    times_s = np.concatenate([block.times_s for block in blocks])
    assert numbers.tolist() == [*range(80), *range(120, 200)]
    assert_allclose(times_s - times_s[0], numbers / 1000, atol=1e-6)
    assert [block.n_lost_before for block in blocks if block.n_lost_before] == [40]
    markers = {text: time_s - times_s[0] for block in blocks for time_s, text in block.markers}
    assert markers == pytest.approx({"early": 0.03, "late": 0.15}, abs=1e-5)
    assert all(block.times_s[-1] < block.arrival_s + 0.001 < now_s() + 0.002 for block in blocks)


def test_a_loop_starts_over_and_a_time_limit_counts_the_gaps(tmp_path):
    looping = ReplaySource(write_ramp(tmp_path / "ramp.xdf"), speed=100, loop=True)
    blocks = play(Timed(looping, 4.5))
    numbers = np.concatenate([block.samples[:, 0] for block in blocks])
    assert numbers.tolist() == [*range(80), *range(120, 200)] * 2 + [*range(50)]
    assert [text for block in blocks for _, text in block.markers] == ["early", "late"] * 2 + [
        "early"
    ]
    assert sum(block.new_segment for block in blocks) == 2
