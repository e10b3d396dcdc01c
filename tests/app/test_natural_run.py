"""Natural reading live: PsychoPy, the emulated amplifier, gaze over LSL, and then the report."""

import re
import time

import mss
import numpy as np

from wordlock.app.commands.analyze import analyze_path
from wordlock.app.live.link import Link
from wordlock.app.live.messages import Gaze, Watch
from wordlock.hardware.recording.visits import find_visits

from ..analysis.gaze.studies import natural_study, table
from ..waiting import wait_until
from .runs import press, running


def test_a_live_run_ends_in_scan_paths_over_the_text(tmp_path):
    quiet = dict.fromkeys(("normal_instructions", "validation_instructions"), "")
    study = natural_study(
        tmp_path / "study",
        materials={"only": ["work1"], "practice": ""},
        natural={
            "target_ms": 600,
            "max_error_deg": 90,
            "text_size_deg": 1,
            "questions_per_text": 0,
        },
        wording=quiet,
    )
    texts = study.materials_dir / "texts.csv"
    texts.write_text(texts.read_text().replace("where someone worked,yes", ","))
    with running(study, "--no-console") as run:
        state = run.until(lambda state: state.word.startswith("Marta Keller"))
        assert state.notes[0].startswith("Validation: ")
        with Link.connect(run.ticket) as console:
            console.send(Watch())
            wait_until(lambda: any(isinstance(message, Gaze) for message in console.receive()))
        time.sleep(4)
        with mss.MSS() as screen:
            ink = np.array(screen.grab(screen.monitors[0]))[..., :3].min(axis=2) > 160
        press("space")
        run.until(lambda later: later.screen > state.screen)
        assert run.finish() == 0
    (visit,) = find_visits(study.recordings_dir)
    (boxes,) = (entry.fields["boxes_px"] for entry in visit.log if entry.kind == "boxes")
    for left, top, right, bottom in boxes:
        assert ink[top:bottom, left:right].any()
        ink[top:bottom, left:right] = False
    assert not ink.any()

    report = analyze_path(study.root)
    words = table(report, "reading-measures")
    assert len(words) == len(boxes)
    assert (words["n_fixations"] > 0).sum() >= 5
    assert table(report, "validation")["passed"].tolist() == [True]
    drawn = re.findall(r">([^<>]+)</text>", (report.parent / "figures/scan-paths.svg").read_text())
    assert drawn[-len(words) :] == words["word"].tolist()
    assert "Scan paths of sub-01" in report.read_text()
