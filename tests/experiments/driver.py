"""Plays the participant of a real `wordlock run`: follows its markers and presses X11 keys."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from wordlock.app.live.launch import running_ticket
from wordlock.app.live.link import Link
from wordlock.app.live.messages import Markers, Watch
from wordlock.hardware.markers import Marker

from .rig import keys_for

DEADLINE_S = 300
X_KEYS = {"enter": "Return", "escape": "Escape", " ": "space"}


def press(*keys):
    if keys:
        subprocess.run(["xdotool", "key", *(X_KEYS.get(key, key) for key in keys)], check=True)


def escape(run):
    press("escape")


def kill_presenter(run):
    [presenter] = [child for child in run.children() if "run_presenter" in child.cmdline()[-1]]
    presenter.kill()


def cut_power(run):
    """Leaves no process the time to close a file."""
    processes = [run, *run.children(recursive=True)] if run.poll() is None else []
    for end in (psutil.Process.suspend, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                end(process)


def drive(study, stop_at=None, stop=escape, watch=lambda marker: None):
    """Runs participant 01 to the end, or until screen `stop_at` is up. Returns what was printed."""
    schedule = study.schedule("01", 0)
    command = ["run", str(study.root), "--participant", "01", "--no-console"]
    run = psutil.Popen(
        [sys.executable, "-m", "wordlock.app", *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    try:
        for marker in _markers(study, run):
            watch(marker)
            if marker.screen == stop_at:
                stop(run)
                break
            if marker.kind in ("start", "end"):
                continue
            if marker.screen < 0:
                press(study.settings.responses.continue_key)
            else:
                press(*keys_for(schedule.screens[marker.screen], study.settings))
        printed = run.communicate(timeout=DEADLINE_S)[0]
    finally:
        cut_power(run)
    assert "Traceback" not in printed, printed
    return printed


def _markers(study, run):
    deadline_s = time.monotonic() + DEADLINE_S
    while not (ticket := running_ticket(study.root)):
        assert time.monotonic() < deadline_s
        if run.poll() is not None:
            return
        time.sleep(0.05)
    with Link.connect(ticket) as link:
        link.send(Watch())
        while not link.closed:
            assert time.monotonic() < deadline_s
            for message in link.receive(0.1):
                if isinstance(message, Markers):
                    yield from (Marker.decode(text) for _, text in message.markers)
