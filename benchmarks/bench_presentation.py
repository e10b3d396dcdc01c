"""A software photodiode watches a real run. This tests the software, and not a monitor.

`wordlock run` shows 1,000 different words, 50 ms each, on a virtual screen with no vsync, while it
records an emulated BioSemi (137 channels at 2048 Hz) and makes live epochs. Another process reads
one pixel of the patch as fast as it can. A word's delay is the time at which that pixel is first
read as white, less the time of the word's marker in the recording. No word is left out.
The virtual screen and the photodiode stand in for hardware, so they get the presenter's priority.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice, product
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from wordlock.experiments.presenter.priority import undisturbed
from wordlock.hardware.lsl import now_s

from .harness import Row

N_WORDS = 1000
WORD_S = 0.05
FRAME_S = 1 / 60
AMPLIFIER = "emulator://biosemi?channels=128&ex=8&rate=2048"
# Once the patch has turned white it is left alone for a while, which spares the two cores.
REFRACTORY_S = 0.4 * WORD_S
QUIET_S = 1.0


def watch_patch(pipe: Connection) -> None:
    """Sends the times at which the top left corner turned from black to white."""
    import mss

    corner = {"left": 2, "top": 2, "width": 1, "height": 1}
    onsets_s, was_dark = [], False
    with undisturbed(), mss.MSS() as screen:
        pipe.send("watching")
        # The screen is black beside the patch until the window has opened.
        while not (screen.grab(corner | {"top": 400}).raw[2] or pipe.poll(0.05)):
            pass
        while not pipe.poll(0.05 if onsets_s and now_s() > onsets_s[-1] + QUIET_S else 0):
            for _ in range(100):
                red = screen.grab(corner).raw[2]
                if was_dark and red == 255:
                    onsets_s.append(now_s())
                    time.sleep(REFRACTORY_S)
                was_dark = red == 0
    pipe.send(onsets_s)


def measure(folder: Path, n_words: int = N_WORDS) -> tuple[np.ndarray, np.ndarray, float]:
    """The times of the words as seen and as marked, and that of the marker after the last."""
    import pyxdf

    from wordlock.app.display import ensure_display
    from wordlock.app.study.templates import create_study
    from wordlock.hardware.emulators.create import create_emulator
    from wordlock.hardware.markers import Marker

    with ExitStack() as stack:
        with undisturbed():
            stack.enter_context(ensure_display(virtual=True))
        amplifier = stack.enter_context(create_emulator(AMPLIFIER))
        changes = {
            "amplifier": {"source": amplifier.address},
            "display": {"photodiode": "top_left"},
            "wording": {"reading_instructions": ""},
            "materials": {"questions": "", "practice": ""},
            "reading": {"word_ms": 1000 * WORD_S, "fixation_ms": 2000},
            "models": {"surprisal": "", "vectors": ["none.vec"]},
        }
        study = create_study(folder, "reading", changes)
        words = map("".join, islice(product(ascii_lowercase, repeat=6), n_words))
        (study.materials_dir / "texts.csv").write_text(f"text\n{' '.join(words)}\n")
        context = get_context("spawn")
        ours, theirs = context.Pipe()
        photodiode = context.Process(target=watch_patch, args=(theirs,))
        photodiode.start()
        try:
            ours.recv()
            command = ["run", str(folder), "--participant", "01", "--pilot", "--no-console"]
            result = subprocess.run(
                [sys.executable, "-m", "wordlock.app", *command],
                capture_output=True,
                input=b"",
                # The software renderer then draws in the presenter's thread, at its priority.
                env=os.environ | {"LP_NUM_THREADS": "0"},
            )
            ours.send("stop")
            seen_s = np.array(ours.recv())
        finally:
            photodiode.kill()
            photodiode.join()
    if result.returncode:
        raise RuntimeError(result.stderr.decode())
    [path] = study.recordings_dir.glob("*/*.xdf")
    [stream], _ = pyxdf.load_xdf(path, [{"type": "Markers"}], synchronize_clocks=False)
    kinds = [
        marker and marker.kind
        for [text] in stream["time_series"]
        for marker in [Marker.decode(text)]
    ]
    is_word = np.flatnonzero(np.array(kinds) == "word")
    return seen_s, stream["time_stamps"][is_word], stream["time_stamps"][is_word[-1] + 1]


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        seen_s, marked_s, end_s = measure(Path(folder))
    nearest = np.abs(seen_s[:, None] - marked_s).argmin(axis=1)
    delays_ms = 1000 * (seen_s - marked_s[nearest])
    n_seen, sd_ms = len(set(nearest)), delays_ms.std(ddof=1)
    yield Row(
        "Software photodiode against the markers, recording 137 channels",
        f"{n_seen:,} of {N_WORDS:,} words seen; mean {delays_ms.mean():+.2f} ms, SD {sd_ms:.2f} ms",
        "none",
        "every word, SD 0.5 ms",
        n_seen == len(seen_s) == N_WORDS and sd_ms <= 0.5,
    )
    error_s = end_s - marked_s[0] - N_WORDS * WORD_S
    yield Row(
        f"End of {N_WORDS:,} words against their schedule",
        f"{1000 * error_s:+.1f} ms",
        "none",
        f"one frame, {1000 * FRAME_S:.1f} ms",
        len(marked_s) == N_WORDS and abs(error_s) <= FRAME_S,
    )
