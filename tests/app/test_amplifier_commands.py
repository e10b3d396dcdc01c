"""`wordlock record`, `replay` and `emulate`, and the examples of docs/amplifiers.md."""

import re
import shlex
import signal
import subprocess
import sys
import tomllib
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.lsl import MarkerOutlet, now_s
from wordlock.hardware.settings import AmplifierSettings, TriggerSettings
from wordlock.hardware.sources.actiview_wire import Layout
from wordlock.hardware.sources.address import create_source
from wordlock.hardware.sources.naming import name_channels

from ..hardware.sources.rigs import PATIENCE_S, acquiring, load_streams, unique_name
from ..hardware.sources.test_replay import write_ramp
from ..waiting import wait_until

PAGE = (Path(__file__).parents[2] / "docs" / "amplifiers.md").read_text(encoding="utf-8")
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def invoke(*arguments):
    return CliRunner().invoke(build_cli(), list(map(str, arguments)), catch_exceptions=False)


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "wordlock.app", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, pattern):
    return next(match for line in process.stdout if (match := re.search(pattern, line)))


def test_the_pages_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines()
    recorded, replayed, emulated = (invoke(*shlex.split(line)[1:]).stdout for line in lines)
    n_samples, n_channels = load_streams("test.xdf")["EEG"]["time_series"].shape
    assert n_channels == 41
    assert f"Saved {n_samples:,} samples" in recorded
    assert f"Played {n_samples:,} samples" in replayed
    assert 'Its source is "biosemi://127.0.0.1:' in emulated


def test_the_pages_settings_and_addresses_are_valid():
    tables = tomllib.loads("".join(re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)))
    assert TriggerSettings(**tables["triggers"]).target_codes["related"] == 11
    stream = name_channels(Layout(64).stream(), AmplifierSettings(**tables["amplifier"]))
    assert [stream.names[pick] for pick in stream.picks("eeg")[-3:]] == ["O2", "M1", "M2"]
    for address in re.findall(r"`(\w+://[^`]+)`", PAGE):
        create_source(address).close()


def test_a_recorded_file_keeps_its_markers_and_counts_seconds_from_the_first_sample(tmp_path):
    invoke(
        "record", write_ramp(tmp_path / "in.xdf"), "--out", tmp_path / "out.xdf", "--seconds", 0.5
    )
    streams = load_streams(tmp_path / "out.xdf")
    assert streams["EEG"]["time_series"][:, 0].tolist() == list(range(50))
    assert streams["Markers"]["time_series"] == [["early"]]


def test_replay_reaches_another_program_whole(tmp_path):
    name, path = unique_name(), write_ramp(tmp_path / "ramp.xdf")
    with (
        started("replay", path, "--speed", 4, "--name", name, "--wait", 60, "--loop"),
        acquiring(f"lsl://{name}", markers=f"{name}-markers") as acquisition,
    ):
        wait_until(lambda: acquisition.ring.n_written > 320 and len(acquisition.markers) > 2)
    chunks = acquisition.ring.chunks_from(0, 0)
    numbers = np.concatenate([chunk.samples[:, 0] for chunk in chunks])
    times_s = np.concatenate([chunk.times_s for chunk in chunks])
    first = np.flatnonzero(numbers == 0)[0]
    assert numbers[first : first + 160].tolist() == [*range(80), *range(120, 200)]
    for time_s, text in acquisition.markers[:3]:
        if time_s > times_s[0]:
            assert_allclose(
                np.interp(time_s, times_s, numbers), {"early": 30, "late": 150}[text], atol=0.01
            )


@needs_signals
def test_emulate_and_record_meet_and_stop_cleanly(tmp_path):
    name, path = unique_name(), tmp_path / "new folder" / "run.xdf"
    with started(
        "emulate", "biosemi", "--port", 0, "--channels", 8, "--trigger-box", "biosemi"
    ) as emulator:
        port = read_until(emulator, 'port "(.*)"')[1]
        address = read_until(emulator, 'source is "(.*)"')[1]
        with (
            started("record", address, "--out", path, "--markers", name) as recorder,
            closing(MarkerOutlet(name)) as outlet,
        ):
            read_until(recorder, "Recording 17 channels at 2048 Hz")
            assert outlet.wait_for_consumers(PATIENCE_S)
            outlet.push("naïve", now_s())
            Path(port).write_bytes(bytes([202]))
            status_word = np.float32(0x98FF00 + 202).tobytes()
            wait_until(lambda: all(s in path.read_bytes() for s in ("naïve".encode(), status_word)))
            recorder.send_signal(signal.SIGINT)
            assert "and 1 markers in" in recorder.communicate()[0]
        emulator.terminate()
        assert "Sent " in emulator.communicate()[0]
    assert (recorder.returncode, emulator.returncode) == (0, 0)
    assert "footer" in load_streams(path)["EEG"]


def test_record_refuses_before_it_touches_anything(tmp_path):
    (tmp_path / "old.xdf").write_text("precious")
    for name, words in [("old.xdf", "never overwritten"), ("new.bdf", "end the name in .xdf")]:
        with pytest.raises(HardwareError, match=words):
            invoke("record", "emulator://beats", "--out", tmp_path / name)
    with pytest.raises(HardwareError, match="No LSL stream named"):
        invoke("record", f"lsl://{unique_name()}", "--out", tmp_path / "new.xdf", "--wait", 0.1)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("old.xdf", "precious")
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("emulate beats --drop soon", "START:LENGTH"),
        ("emulate beats --stall 1:nan", "START:LENGTH"),
        ("replay any.bdf --speed 0", "--speed"),
        ("replay any.bdf --speed nan", "Invalid value"),
    ],
)
def test_wrong_options_are_explained(arguments, words):
    result = invoke(*arguments.split())
    assert (result.exit_code, words in result.stderr) == (2, True)
