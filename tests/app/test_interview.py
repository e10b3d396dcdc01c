import shutil

import numpy as np
import soundfile
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.app.study.templates import create_study
from wordlock.stimuli import transcription


def interview(study):
    result = CliRunner().invoke(build_cli(), ["interview", str(study.root), "--participant", "01"])
    return result.output + str(result.exception or "")


def test_from_empty_forms_to_a_participant_who_can_be_run(tmp_path, monkeypatch):
    study = create_study(tmp_path, "names")
    folder = study.private_dir / "sub-01"
    assert f"The forms are in {folder}" in interview(study)
    assert "row 2: the name is empty" in interview(study)

    shutil.copy(study.private_dir / "sub-sample" / "names.csv", folder)
    (folder / "famous.csv").write_text("id,known\nrio,yes\n")
    (folder / "own_person_1.txt").write_text("She is my sister.")
    soundfile.write(folder / "own_person_2.wav", np.zeros(100), 16_000)
    monkeypatch.setattr(transcription, "transcribe", lambda *_: "We met at school.")
    printed = interview(study)
    assert "We met at school." in (folder / "own_person_2.transcript.txt").read_text()
    assert "16 own names of 32" in printed
    assert "Buenos Aires" in printed
    assert "interview on: own_person_3," in printed
    assert "Odile" not in printed
    assert len(study.schedule("01", 0, simulated=False).words) == 32


def test_a_study_of_texts_has_no_interview(tmp_path):
    assert "not a study of names" in interview(create_study(tmp_path, "reading"))
    assert not (tmp_path / "private").exists()
