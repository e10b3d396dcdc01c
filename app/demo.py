"""The demo: one simulated reader live through every real part, more offline, and the report."""

from pathlib import Path

from .display import ensure_display, has_display
from .errors import StudyError
from .live.run import conduct, tell
from .study.enrolment import enrol
from .study.simulation import simulate_study
from .study.templates import create_study

MODEL = "distilbert/distilgpt2"
N_OFFLINE = 7
SETTINGS = {
    "title": "Wordlock demo (simulated EEG)",
    "amplifier": {"source": "emulator://beats?packet=10"},
    "display": {"fullscreen": False},
    "reading": {"word_ms": 400, "fixation_ms": 500, "after_text_ms": 600, "practice": False},
    "models": {"surprisal": MODEL, "vectors": [MODEL]},
    "cleaning": {"epoch_ms": [-200, 800]},
    "analysis": {
        "windows_ms": {"Overall": [0, 800], "N400": [250, 500], "P600": [500, 800]},
        "test_ms": [0, 800],
    },
}


def run_demo(root: Path, null: bool) -> Path:
    from .commands.analyze import analyze_path

    effect = 0.0 if null else 1.0
    planted = "no language effects" if null else "language effects planted at 300-500 ms"
    tell(f"All EEG in this demo is SIMULATED, with {planted}. The study is made in {root}.")
    study = create_study(root, "reading", SETTINGS)

    tell("1/3  One reader, live: PsychoPy shows the words to an emulated amplifier.")
    is_watched = has_display()
    with ensure_display():
        enrolment = enrol(study, "live", 1, "simulated")
        state = conduct(enrolment, {}, console=is_watched, automatic=True, effect=effect)
    if state.outcome != "finished":
        raise StudyError(state.error or "The demo was stopped.")

    tell(f"2/3  {N_OFFLINE} more readers, faster than real time.")
    simulate_study(study, N_OFFLINE, effect=effect)

    tell("3/3  The analysis.")
    report = analyze_path(study.root)
    print(f"The report, on simulated EEG, is {report}")
    return report
