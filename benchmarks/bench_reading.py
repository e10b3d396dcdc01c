"""From recordings to report at the size of the Factuality paper.

14 simulated readers of its seven texts, at 1.5 s a word on 32 electrodes, against GloVe, BERT and
GPT-2. `wordlock analyze` runs once to cache the word vectors; its results are then deleted, and a
second run, in a process of its own, is measured. A third shows what the cache of steps saves.

    WORDLOCK_TEST_DATA=DIR python -m benchmarks.study_paper_size [STUDY]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TEXTS = ["32143053", "38329319", "32457391", "33652722", "31566848", "31920236", "38595401"]
WORDLOCK = [sys.executable, "-m", "wordlock.app"]


def make_study(study: Path, data_dir: Path) -> None:
    (study / "materials").mkdir(parents=True)
    shutil.copyfile(data_dir / "frank/bupt_computer_play.json", study / "materials/texts.json")
    models = ["gpt2", "bert", str(data_dir / "vectors/glove.6B.50d-relativized.txt")]
    (study / "study.toml").write_text(
        f"[materials]\nonly = {json.dumps(TEXTS)}\n[models]\nvectors = {json.dumps(models)}\n"
    )
    subprocess.run([*WORDLOCK, "simulate", study, "--participants", "14"], check=True)


def analyze(study: Path) -> str:
    start_s = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([*WORDLOCK, "analyze", study]).pid, 0)
    assert status == 0
    wall_s, cpu_s = time.perf_counter() - start_s, usage.ru_utime + usage.ru_stime
    return f"{wall_s:.0f} s ({cpu_s:.0f} s of CPU), {usage.ru_maxrss / 1e6:.2f} GB"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        if not (study / "study.toml").exists():
            make_study(study, Path(os.environ["WORDLOCK_TEST_DATA"]).resolve())
            analyze(study)
        shutil.rmtree(study / "results", ignore_errors=True)
        print("From recordings to report:", analyze(study))
        print("Again, with nothing changed:", analyze(study))


if __name__ == "__main__":
    main()
