"""Each command as it is typed, on a usual input and on one ten times as large.

Times include start-up, and nothing is cached but the downloads and compiled code. The texts are
Reuters stories cut to 100 words, which no command here but `topics` was tuned on. The EEG and the
gaze are simulated. A row is met if time and memory both grow less than the input.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from wordlock.stimuli.topics.reuters import read_reuters

from .bench_gaze import write_trials
from .harness import Cost, Row, command_cost, public_data

MODEL = "distilbert/distilgpt2"
TEXT_WORDS, USUAL_WORDS, GROWTH = 100, 800, 10
SETTINGS = f"""
[reading]
word_ms = 500
practice = false
questions_per_text = 0
[models]
surprisal = "{MODEL}"
vectors = ["{MODEL}"]
"""


def run() -> Iterator[Row]:
    help_s = min(command_cost("--help").wall_s for _ in range(5))
    yield Row("`wordlock --help`", f"{help_s:.2f} s", "", "0.3 s", help_s <= 0.3)
    if not (reuters := public_data("reuters")):
        return
    stories = (story.text.split() for story in read_reuters(reuters))
    texts = [" ".join(words[:TEXT_WORDS]) for words in stories if len(words) >= TEXT_WORDS]
    n_texts = USUAL_WORDS // TEXT_WORDS
    usual, large = dict(_costs(texts[:n_texts])), dict(_costs(texts[-GROWTH * n_texts :]))
    for job, cost in usual.items():
        growth = max(large[job].wall_s / cost.wall_s, large[job].peak_gb / cost.peak_gb)
        yield Row(job, f"{cost}; tenfold {large[job]}", "", f"grows {GROWTH}×", growth <= GROWTH)


def _costs(texts: list[str]) -> Iterator[tuple[str, Cost]]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORDLOCK_CACHE"] = str(Path(folder, "cache"))
        study = Path(folder, "study")
        file = study / "materials" / "texts.csv"
        file.parent.mkdir(parents=True)
        pd.DataFrame({"text": texts}).to_csv(file, index=False)
        (study / "study.toml").write_text(SETTINGS)
        words = f"{USUAL_WORDS} words"
        yield f"`words`, {words}", command_cost("words", file)
        yield f"`words --model`, {words}", command_cost("words", file, "--model", MODEL)
        yield f"`topics`, {words}", command_cost("topics", file)
        yield f"`qa answer`, {words}", command_cost("qa", "answer", file, "Who made a profit?")
        yield f"`check`, {words}", command_cost("check", study, "--skip", "screen")
        simulated = command_cost("simulate", study, "--participants", 2)
        yield f"`simulate`, 2 readers of {words}", simulated
        yield f"`inspect`, a reader of {words}", command_cost("inspect", min(study.rglob("*.xdf")))
        yield f"`export`, 2 readers of {words}", command_cost("export", study)
        yield f"`analyze`, 2 readers of {words}", command_cost("analyze", study)
        yield f"`power`, {words}", command_cost("power", study)
        asc = write_trials(Path(folder, "reader.asc"), 25 * len(texts))
        yield "`gaze`, 200 trials", command_cost("gaze", asc)
