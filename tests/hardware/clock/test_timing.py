"""Markers land on the sample that was taken at their time, through drift, jitter and loss."""

from dataclasses import replace

import numpy as np
import pytest

from wordlock.hardware.clock.arrivals import fit_arrivals
from wordlock.hardware.clock.live import LiveClock
from wordlock.hardware.clock.pulses import Pulses
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.stream import Block

from ..made_runs import Amplifier, marker_errors_s, reading_markers, write_run

MINUTE = reading_markers(n_texts=4, n_words=25)
LOSSES = {700.3: 0.02, 1500.1: 0.3, 2600.7: 5.0}


def rewritten(path, amplifier, change, markers=MINUTE):
    """Records what `change` makes of the amplifier's (block, times) pairs."""
    with Recorder(path, amplifier.stream) as recorder:
        write_run(recorder, markers)
        for block, times_s in change(list(amplifier.blocks(markers, 75))):
            recorder.write_block(block, times_s)
    return open_recording(path)


@pytest.mark.parametrize(
    ("amplifier", "limit_s"),
    [
        (Amplifier(500, 499.83, packet=50, triggers=True, latency_s=0.03), 1 / 500),
        (Amplifier(500, 499.83, packet=50), 0.001),
        (Amplifier(250, 250.005, packet=160), 0.001),
    ],
)
def test_an_hour_with_drift_jitter_and_hidden_losses(tmp_path, amplifier, limit_s):
    markers = reading_markers(n_texts=22, n_words=100, word_s=1.58)
    amplifier = replace(amplifier, wander_s=0.001, losses=LOSSES, stalls={1000: 2.0})
    recording = open_recording(amplifier.record(tmp_path / "a.xdf", markers))
    errors_s = marker_errors_s(recording, amplifier, markers)
    assert len(errors_s) > len(markers) - 10 and np.abs(errors_s).max() <= limit_s
    gaps = recording.timeline.gaps
    assert [gap.duration_s for gap in gaps] == pytest.approx(list(LOSSES.values()), abs=0.0041)
    assert recording.timeline.true_rate_hz == pytest.approx(amplifier.true_rate_hz, abs=0.001)
    # Outside the annotated spans, no sample may stand in another's place.
    is_wrong = np.concatenate([*recording.chunks([0])])[:, 0] != np.arange(recording.n_samples)
    for start, stop, _ in recording.bad_spans:
        is_wrong[start:stop] = False
    assert not is_wrong.any()


@pytest.mark.parametrize(
    "amplifier", [Amplifier(burst_s=0.5), Amplifier(stalls={20: 5.0}), Amplifier(jitter_s=0.03)]
)
def test_data_that_are_late_but_complete_show_no_gap(tmp_path, amplifier):
    assert not open_recording(amplifier.record(tmp_path / "a.xdf", MINUTE)).timeline.gaps
    clock = LiveClock(amplifier.rate_hz)
    times_s = np.concatenate([clock.date(block) for block, _ in amplifier.blocks([], 75)])
    assert clock.n_gaps == 0 and (np.diff(times_s) > 0).all()


def test_the_live_clock_finds_a_hidden_loss_and_the_true_rate():
    amplifier, clock = Amplifier(500, 499.83, losses={40: 0.3}), LiveClock(500)
    errors_s = [clock.date(block)[-1] - true_s[-1] for block, true_s in amplifier.blocks([], 120)]
    assert (clock.n_gaps, clock.n_lost) == (1, 150) and np.abs(errors_s[-500:]).max() < 0.001
    assert clock.true_rate_hz == pytest.approx(499.83, abs=0.01)


@pytest.mark.parametrize("timed", [False, True])
def test_exactly_256_packets_lost_under_a_one_byte_counter_are_found(tmp_path, timed):
    amplifier = Amplifier(250, packet=1, jitter_s=0.001, losses={30: 256 / 250})

    def stamped(blocks):
        return [
            (replace(block, times_s=times_s if timed else None), times_s)
            for block, times_s in blocks
        ]

    (gap,) = rewritten(tmp_path / "a.xdf", amplifier, stamped).timeline.gaps
    assert gap.n_samples == 256 and gap.start <= 7500 <= gap.start + gap.n_doubtful


@pytest.mark.parametrize("sign", [{"n_lost_before": 2000}, {"new_segment": True}])
def test_a_counted_loss_and_a_reconnection_become_exact_gaps(tmp_path, sign):
    def interrupt(blocks):
        return [*blocks[:500], (replace(blocks[600][0], **sign), blocks[600][1]), *blocks[601:]]

    recording = rewritten(tmp_path / "a.xdf", Amplifier(), interrupt)
    assert recording.bad_spans == [(10_000, 12_000, "BAD_gap")]
    assert np.abs(marker_errors_s(recording, Amplifier(), MINUTE)).max() < 0.001


def test_the_latency_setting_takes_out_a_constant_delay(tmp_path):
    amplifier = Amplifier(latency_s=0.04)
    recording = open_recording(amplifier.record(tmp_path / "a.xdf", MINUTE, latency_s=0.04))
    assert np.abs(marker_errors_s(recording, amplifier, MINUTE)).max() < 0.001


def test_a_marker_whose_pulse_was_missed_is_timed_like_its_neighbours(tmp_path):
    amplifier = Amplifier(triggers=True, latency_s=0.4, missed_screens=(0, 2, 40, 41))
    recording = open_recording(amplifier.record(tmp_path / "a.xdf", MINUTE))
    assert [e.marker.screen for e in recording.events if e.timed_by == "clock"] == [0, 2, 40, 41]
    assert np.abs(marker_errors_s(recording, amplifier, MINUTE)).max() <= 1 / 500


def test_evenly_paced_pulses_are_not_paired_one_word_off():
    times_s, codes = 0.3 * np.arange(50), np.ones(50, int)
    paired = Pulses(times_s[1:] + 0.01, codes[1:]).pair(times_s[:-1], codes[:-1])
    assert paired.tolist() == list(range(-1, 48))


@pytest.mark.parametrize("word_s", [0.12, 0.5])
def test_the_photodiode_moves_each_word_to_its_flash(tmp_path, word_s):
    markers = reading_markers(word_s=word_s)
    lags_s = np.random.default_rng(0).normal(0.018, 0.001, len(markers))
    lags_s[10] += 1 / 60
    amplifier = Amplifier(1000, triggers=True, light_lags_s=dict(enumerate(lags_s)))
    recording = open_recording(amplifier.record(tmp_path / "a.xdf", markers))
    lit = [(time_s + lags_s[m.screen], m) for time_s, m in markers if m.kind == "word"]
    assert np.abs(marker_errors_s(recording, amplifier, lit)).max() < 0.0002


def test_a_photodiode_that_sees_nothing_moves_nothing(tmp_path):
    recording = open_recording(Amplifier().record(tmp_path / "a.xdf", MINUTE))
    recording.photodiode = "Light"
    assert {event.timed_by for event in recording.events} == {"clock"}


@pytest.mark.parametrize("rate_hz", [250, 1000])
def test_bursts_that_do_not_divide_the_packets_invent_neither_drift_nor_loss(rate_hz):
    counts = np.arange(159, 30 * rate_hz, 160.0)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        bursts = np.ceil(counts / rate_hz / 0.5 + rng.uniform()).astype(int)
        arrivals_s = 0.5 * bursts + rng.exponential(0.01, 99)[bursts]
        fit, clock = fit_arrivals(counts, arrivals_s, rate_hz), LiveClock(rate_hz)
        for arrival_s in arrivals_s:
            clock.date(Block(np.zeros((160, 1)), arrival_s))
        assert fit.starts == [0] and clock.n_gaps == 0
        assert 1 / fit.period_s == pytest.approx(rate_hz, rel=3e-4)


def test_a_few_lucky_packets_are_not_taken_for_a_loss_after_them():
    counts = np.arange(0, 5000, 4.0)
    delays_s = np.where((counts < 2300) & (counts % 200 == 0), 0, 0.004)
    assert fit_arrivals(counts, counts / 250 + delays_s, 250).starts == [0]


@pytest.mark.parametrize("true_rate_hz", [125, 1000])
def test_a_wrong_nominal_rate_still_places_the_markers(tmp_path, true_rate_hz):
    amplifier = Amplifier(500, true_rate_hz)
    recording = open_recording(amplifier.record(tmp_path / "a.xdf", MINUTE[:20], duration_s=60))
    assert recording.timeline.true_rate_hz == pytest.approx(true_rate_hz, rel=1e-4)
    assert not recording.timeline.gaps
    assert np.abs(marker_errors_s(recording, amplifier, MINUTE[:20])).max() < 0.001
