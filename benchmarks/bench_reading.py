"""From recordings to report at the size of the Factuality paper.

14 simulated readers of its seven texts, at 1.5 s a word on 32 electrodes, against GloVe, BERT and
GPT-2. `wordlock analyze` runs once on the first readers to cache the word vectors. Its results are
then deleted, and a run on all 14 is measured. Another shows what the cache of steps saves.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .harness import Row, command_cost, public_data

TEXTS = ["32143053", "38329319", "32457391", "33652722", "31566848", "31920236", "38595401"]
N_READERS, N_FIRST_READERS = 14, 2


def run() -> Iterator[Row]:
    if not (frank := public_data("frank")) or not (vectors := public_data("vectors")):
        return
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder)
        (study / "materials").mkdir()
        shutil.copyfile(frank / "bupt_computer_play.json", study / "materials/texts.json")
        models = ["gpt2", "bert", str(vectors / "glove.6B.50d-relativized.txt")]
        (study / "study.toml").write_text(
            f"[materials]\nonly = {json.dumps(TEXTS)}\n[models]\nvectors = {json.dumps(models)}\n"
        )
        command_cost("simulate", study, "--participants", N_FIRST_READERS)
        command_cost("analyze", study)
        command_cost("simulate", study, "--participants", N_READERS - N_FIRST_READERS)
        shutil.rmtree(study / "results")
        first, again = command_cost("analyze", study), command_cost("analyze", study)
    yield Row(
        f"`wordlock analyze`, {N_READERS} readers of seven texts",
        f"{first}; {again.wall_s:.0f} s if nothing has changed",
        "",
        "120 s, 2 GB",
        first.wall_s <= 120 and first.peak_gb <= 2,
    )
