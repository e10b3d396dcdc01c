import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from wordlock.analysis.audit import audit_recording, audit_table
from wordlock.app.cli import build_cli
from wordlock.hardware.recording.reader import open_recording

from ..hardware.made_runs import IDLE_WORD, Amplifier, reading_markers, session_entry, write_bdf

MARKERS = reading_markers(n_texts=4, n_words=40)


def inspect(*arguments):
    command = ["inspect", *map(str, arguments)]
    return CliRunner().invoke(build_cli(), command, catch_exceptions=False).stdout


def test_the_photodiodes_lag_jitter_and_late_word_are_recovered(tmp_path):
    lags_s = np.random.default_rng(0).normal(0.018, 0.001, len(MARKERS))
    lags_s[50] += 1 / 60
    amplifier = Amplifier(1000, light_lags_s=dict(enumerate(lags_s)))
    path = amplifier.record(tmp_path / "a.xdf", MARKERS, session=session_entry(MARKERS))
    audit = audit_recording(open_recording(path))
    assert audit.photodiode.median_ms == pytest.approx(18, abs=0.3)
    assert audit.photodiode.jitter_ms == pytest.approx(1, abs=0.15)
    assert audit.measured_latency_ms == pytest.approx(18, abs=0.3)
    assert [screen.name for screen in audit.late_screens] == ["word 6 of text t1 (t1w6)"]
    assert "t1w6" in inspect(path)


def test_the_json_has_the_samples_gaps_rate_triggers_late_frames_and_alarms(tmp_path):
    markers = [(time_s, replace(m, late_frames=2 * (m.screen == 9))) for time_s, m in MARKERS]
    amplifier = Amplifier(
        500, 499.83, losses={20: 0.3}, triggers=True, latency_s=0.012, missed_screens=(100,)
    )
    alarm = ("alarm", {"name": "stall", "message": "No samples.", "active": True})
    path = amplifier.record(tmp_path / "a.xdf", markers, duration_s=110.3, log=[alarm])
    report = json.loads(inspect(path, "--json"))
    assert report["n_samples"] == 55_000
    assert report["gaps"] == [{"onset_s": pytest.approx(20, abs=0.05), "duration_s": 0.3}]
    assert report["true_rate_hz"] == pytest.approx(499.83, abs=0.005)
    assert report["triggers"]["median_ms"] == pytest.approx(13, abs=0.7)
    assert report["triggers"]["n_expected"] - report["triggers"]["n_found"] in (1, 2)
    assert [round(screen["late_ms"]) for screen in report["late_screens"]] == [33]
    assert "No samples." in report["warnings"][-1]


def test_a_sound_recording_has_no_warning_and_a_short_table(tmp_path):
    audit = audit_recording(open_recording(Amplifier().record(tmp_path / "a.xdf", MARKERS)))
    table = audit_table({"01": audit})
    assert audit.warnings == [] and table["markers"].tolist() == [len(MARKERS)]
    assert "trigger_offset_ms" not in table


def test_a_dead_trigger_cable_is_named(tmp_path):
    amplifier = Amplifier(triggers=True, missed_screens=range(999))
    assert "No trigger was found for any" in inspect(amplifier.record(tmp_path / "a.xdf", MARKERS))


def test_a_flat_electrode_is_named_and_a_given_quality_is_used(tmp_path):
    counts = 320 * np.random.default_rng(0).standard_normal((2560, 2)) * [1, 0]
    status = np.full(2560, IDLE_WORD | 1 << 22)
    recording = open_recording(write_bdf(tmp_path / "a.bdf", 256, counts, status))
    audit = audit_recording(recording)
    assert audit.bad_channels == {"Pz": "flat"} and audit.status_faults == {"battery": 1}
    assert audit_recording(recording, audit.quality) == audit


def test_labrecorders_file_with_a_clock_reset_is_audited(data_dir):
    report = json.loads(inspect(data_dir / "xdf" / "clock_resets.xdf", "--json"))
    assert (report["n_samples"], report["n_markers"], report["n_markers_outside"]) == (
        27815,
        175,
        0,
    )
    assert max(gap["duration_s"] for gap in report["gaps"]) > 250
