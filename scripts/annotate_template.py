"""Annotate the reading template again, after a change to its texts or questions.

It ships the record of its fact words and answer spans, so that the demo needs neither a tagger nor
a question-answering model. They count as computed, not as edits: other texts simply replace them.
"""

import shutil
import tempfile
from pathlib import Path

from wordlock.stimuli.features.facts import TAGGED_FACTS
from wordlock.stimuli.materials import load_materials
from wordlock.stimuli.settings import MaterialsSettings, ModelSettings
from wordlock.stimuli.word_edits import RECORD_NAME, Record
from wordlock.stimuli.word_table import load_word_table

MATERIALS = Path(__file__).parents[1] / "experiments/templates/reading/materials"
SHIPPED = (*TAGGED_FACTS, "answer_span")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "materials")
        shutil.copytree(MATERIALS, folder, ignore=shutil.ignore_patterns("words.*"))
        settings = MaterialsSettings()
        materials = load_materials(folder, settings)
        table = load_word_table(folder, materials, settings, ModelSettings(surprisal=""))
        if not all(name in table for name in SHIPPED):
            raise SystemExit("A model is missing, so the record was left as it is.")
        record = Record.read(folder / RECORD_NAME)
    recipes = {name: record.recipes[name] for name in SHIPPED}
    cells = {name: record.cells[name] for name in SHIPPED}
    Record(record.words, recipes, cells).write(MATERIALS / RECORD_NAME)


if __name__ == "__main__":
    main()
