"""The console as a process of its own, against a real acquisition process."""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

from wordlock.analysis.online.settings import OnlineSettings
from wordlock.app.cli import build_cli
from wordlock.app.errors import StudyError
from wordlock.app.live.launch import launched, next_state
from wordlock.app.live.messages import Command, Scene
from wordlock.app.live.progress import RunPlan
from wordlock.app.live.supervisor import open_console
from wordlock.hardware.emulators.create import create_emulator
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.settings import AmplifierSettings

from ..waiting import wait_until

pytestmark = pytest.mark.skipif(not shutil.which("xdotool"), reason="needs xdotool to find windows")
RATE_HZ = 2048


def has_window(title):
    search = ["xdotool", "search", "--onlyvisible", "--name", re.escape(title)]
    return subprocess.run(search, capture_output=True).returncode == 0


def test_a_console_that_freezes_for_10_s_and_is_killed_costs_no_sample_and_no_command(tmp_path):
    emulator = create_emulator(f"emulator://biosemi?channels=128&ex=0&rate={RATE_HZ}&packet=128")
    emulator.signal = lambda t: np.tile((emulator.n_sent + np.arange(len(t)))[:, None], 128)
    plan = RunPlan(tmp_path / "run.xdf", {"schedule": []}, [])
    scene = Scene("Frozen", OnlineSettings(), controllable=True)
    with emulator, launched(emulator.address, AmplifierSettings(), scene, plan, 120) as run:
        ticket, link = run

        def command(action, phase):
            link.send(Command(action))
            wait_until(lambda: (state := next_state(link, 0.1)) and state.phase == phase)

        console = open_console(ticket)
        try:
            wait_until(lambda: has_window("Frozen"))
            command("start", "running")
            psutil.Process(console.pid).suspend()
            n_wanted = emulator.n_sent + 10 * RATE_HZ
            wait_until(lambda: emulator.n_sent > n_wanted)
            # The presenter's link is served in the same way, so words would go on too.
            command("pause", "paused")
        finally:
            console.kill()
            console.wait()
        command("continue", "running")
        command("stop", "ended")
    counts = np.vstack(list(open_recording(plan.path).chunks([0], padded=False)))[:, 0]
    assert len(counts) > 9 * RATE_HZ
    assert set(np.diff(counts).round()) == {1}


def test_the_manuals_command_opens_a_window_and_ctrl_c_leaves_nothing_behind():
    manual = (Path(__file__).parents[2] / "docs" / "console.md").read_text(encoding="utf-8")
    address = re.search(r'wordlock monitor "(emulator://.*?)"', manual)[1]
    command = [sys.executable, "-m", "wordlock.app", "monitor", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: has_window("emulator://") or process.poll() is not None)
            assert process.poll() is None, process.communicate()[1]
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0 and "Traceback" not in errors
    assert children and not any(child.is_running() for child in children)


def test_a_wrong_mains_frequency_is_refused():
    result = CliRunner().invoke(build_cli(), ["monitor", "emulator://beats", "--mains-hz", "55"])
    assert isinstance(result.exception, StudyError) and "50 or 60" in str(result.exception)
