"""A run whose console is frozen for the first half of the words, and then killed.

`wordlock run` shows 400 words, 50 ms each, on a virtual screen and records an emulated BioSemi
(137 channels at 2048 Hz). Each word's marker is compared with its place in the schedule.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.app.runs import running, small_study
from wordlock.app.display import ensure_display
from wordlock.app.live.messages import Command
from wordlock.hardware.recording.visits import find_visits

from .bench_presentation import AMPLIFIER, FRAME_S, WORD_S
from .harness import Row, command_cost

N_WORDS = 400


def run() -> Iterator[Row]:
    os.environ["LP_NUM_THREADS"] = "0"
    with tempfile.TemporaryDirectory() as folder, ensure_display(virtual=True):
        pace = {"word_ms": 1000 * WORD_S, "fixation_ms": 2000}
        study = small_study(Path(folder, "study"), AMPLIFIER, **pace)
        words = ["before"] * (N_WORDS // 2) + ["after"] * (N_WORDS // 2)
        (study.materials_dir / "texts.csv").write_text(f"text\n{' '.join(words)}\n")
        with running(study) as live:
            live.link.send(Command("start"))
            console = live.child("run_console")
            live.until(lambda state: state.word == "before")
            console.suspend()
            live.until(lambda state: state.word == "after")
            console.kill()
            assert live.finish() == 0
        (visit,) = find_visits(study.recordings_dir)
        onsets_s = visit.word_events()["onset_s"].to_numpy()
        gaps = json.loads(command_cost("inspect", visit.paths[0], "--json").output)["gaps"]
    worst_s = np.abs(onsets_s - onsets_s[0] - WORD_S * np.arange(N_WORDS)).max()
    yield Row(
        f"{N_WORDS} words while the console is frozen, then killed",
        f"worst onset {1000 * worst_s:.1f} ms off, {len(gaps)} gaps",
        "",
        "within a frame, no gap",
        worst_s < FRAME_S and not gaps,
    )
