"""Electrode faults are named quickly, and good electrodes are left alone."""

from dataclasses import replace

import numpy as np
import pytest

from wordlock.analysis.quality.summary import summarize_quality
from wordlock.analysis.quality.tracker import QualityTracker
from wordlock.hardware.stream import Channel, StreamInfo

from .planted_faults import KINDS, load_recording, plant, planted_delays_s, without_channel
from .simulated_eeg import simulate_reading


@pytest.fixture(scope="module")
def clean():
    """Simulated EEG with blinks, without the simulated reader's own bad electrode."""
    reading = simulate_reading(n_channels=32, n_words=50)
    return without_channel(reading.stream, reading.samples, reading.bad_channel)


def named(stream, samples):
    verdicts = QualityTracker(stream).feed(samples)
    return {(fault.channel, fault.kind) for verdict in verdicts for fault in verdict.faults}


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_in_simulated_eeg_is_named_within_3_s(clean, kind):
    assert planted_delays_s(*clean, kind, n_trials=5).max() <= 3


@pytest.mark.parametrize("file", ["eeglab_data.set", "motor_64ch_124s.edf"])
def test_faults_in_real_eeg_are_named_within_3_s(data_dir, file):
    recording = load_recording(data_dir / "continuous" / file)
    for kind in KINDS:
        # A movement of the whole head can hide a fault for a moment.
        assert np.sort(planted_delays_s(*recording, kind, n_trials=8))[-2] <= 3, kind


@pytest.mark.parametrize(
    ("file", "plain_to_see"),
    [
        ("continuous/eeglab_data.set", {("EOG2", "hum")}),
        ("continuous/motor_64ch_124s.edf", set()),
        ("continuous/brainvision/test.vhdr", set()),
        ("xdf/switch_example.xdf", {("F4", "hum"), ("FC3", "hum"), ("C3", "hum")}),
    ],
)
def test_untouched_recordings_show_only_their_real_faults(data_dir, file, plain_to_see):
    assert named(*load_recording(data_dir / file)) == plain_to_see


@pytest.mark.parametrize(("n_channels", "seed"), [(8, 0), (8, 1), (16, 2), (64, 3)])
def test_blinks_and_a_sparse_cap_are_no_faults_and_a_name_does_not_flicker(n_channels, seed):
    reading = simulate_reading(n_channels, n_words=100, seed=seed)
    assert named(reading.stream, reading.samples) == {(reading.bad_channel, "hum")}


def test_verdicts_do_not_depend_on_block_sizes(clean):
    stream, samples = clean
    samples = plant(samples, stream, "noisy", 3, 1000, np.random.default_rng(0))
    tracker = QualityTracker(stream)
    pieces = [verdict for block in np.array_split(samples, 611) for verdict in tracker.feed(block)]
    whole = QualityTracker(stream).feed(samples)
    assert [v.faults for v in pieces] == [v.faults for v in whole]
    assert str(whole[-1].faults[0]) == f"{stream.names[3]}: noisy, add gel, or ask them to relax"


def test_a_mended_electrode_is_cleared(clean):
    stream, samples = clean
    faulty = plant(samples, stream, "hum", 3, 0, np.random.default_rng(0))
    verdicts = QualityTracker(stream).feed(np.vstack([faulty[:2500], samples[2500:3500]]))
    assert verdicts[10].faults and not verdicts[-1].faults


def test_the_summary_gives_each_channel_its_share_of_faulty_time(clean):
    stream, samples = clean
    rng = np.random.default_rng(0)
    samples = plant(samples, stream, "flat", 3, len(samples) // 2, rng)
    samples = plant(samples, stream, "hum", 5, len(samples) - 1000, rng)
    summary = summarize_quality(stream, np.array_split(samples, 7))
    assert {name: f.kind for name, f in summary.bad_channels().items()} == {stream.names[3]: "flat"}
    assert summary.channels[3].faulty_share == pytest.approx(0.5, abs=0.06)


def test_what_all_channels_share_is_blamed_on_the_cap(clean):
    stream, samples = clean
    hum_uv = 300 * np.sin(2 * np.pi * 50 * np.arange(len(samples)) / stream.rate_hz)[:, None]
    verdict = QualityTracker(stream).feed(samples + hum_uv)[-1]
    assert (verdict.cap_faults, verdict.faults) == (["reference_hum"], [])
    # A BioSemi's data have no reference yet, so there the same hum is normal.
    assert (
        not QualityTracker(replace(stream, device="biosemi")).feed(samples + hum_uv)[-1].cap_faults
    )
    same_uv = np.repeat(samples[:, :1], samples.shape[1], axis=1)
    assert QualityTracker(stream).feed(same_uv)[-1].cap_faults == ["same_signal"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, np.nan, np.inf])
@pytest.mark.parametrize(("n_channels", "rate_hz"), [(1, 250), (2, 16_384), (5, 10)])
def test_a_dead_amplifier_reads_as_flat(value, n_channels, rate_hz):
    stream = StreamInfo("dead", rate_hz, tuple(Channel(f"Ch{i}") for i in range(n_channels)))
    samples = np.full((5 * rate_hz, n_channels), value, np.float32)
    assert named(stream, samples) == {(name, "flat") for name in stream.names}
