import json
import shutil
import subprocess
import sys
from pathlib import Path

import mne_bids
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from wordlock.analysis.bids import runs
from wordlock.analysis.errors import AnalysisError
from wordlock.app.cli import build_cli
from wordlock.hardware.recording.raw import read_raw
from wordlock.hardware.recording.visits import new_recording_path

from ..hardware.made_runs import (
    IDLE_WORD,
    START_S,
    Amplifier,
    reading_markers,
    session_entry,
    write_bdf,
)

MARKERS = reading_markers(n_texts=2, n_words=8)
WORDS = ["café", "Straße", "学生", "NA", "007", '"plan', "=1+1", "8:12"]
SECRETS = ["Grandma Rose called", "my typed memory", "rose_miller", "C:/Users/maria"]


def export(*arguments):
    command = ["export", *map(str, arguments)]
    return CliRunner().invoke(build_cli(), command, catch_exceptions=False)


def assert_valid(root):
    validator = shutil.which("bids-validator-deno", path=Path(sys.executable).parent)
    result = subprocess.run([validator, root, "--json"], capture_output=True, check=False)
    issues = json.loads(result.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []


def table(root, pattern):
    (path,) = root.rglob(pattern)
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


def all_text(root):
    paths = [path for path in root.rglob("*") if path.is_file() and path.suffix != ".eeg"]
    return " ".join(f"{path.relative_to(root)} {path.read_text('utf-8')}" for path in paths)


def read_back(root, **entities):
    path = mne_bids.BIDSPath(root=root, datatype="eeg", **entities)
    return mne_bids.read_raw_bids(path, verbose="error")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    (root / "study.toml").write_text('title = "Cats"\n')
    (root / "materials").mkdir()
    (root / "materials" / "words.tsv").write_text(
        "text_id\tposition\tword\tsurprisal\nt0\t1\tcafé\t4.5\nt0\t2\tsince edited\t9\n", "utf-8"
    )
    text = json.dumps([session_entry(MARKERS), [marker.encode() for _, marker in MARKERS]])
    entry, encoded = json.loads(text.replace("t1", "rose_miller"))
    for word, shown in zip(entry["words"], WORDS, strict=False):
        word |= {"word": shown, "cloze": 0.25, "duration": "long\tone"}
    for screen in entry["schedule"]:
        screen["private"] = screen["text_id"] == "rose_miller"
    triggers = {"box": "biosemi", "port": "COM3"}
    entry["settings"] = {"amplifier": {"mains_hz": 60, "montage": SECRETS[3]}, "triggers": triggers}
    answer = {"kind": "typed", "n_options": 0, "screen": 10, "response": SECRETS[1], "rt_s": 1.5}
    choice = {"kind": "choice", "n_options": 2, "screen": 21, "response": "yes", "correct": True}
    log = [("note", {"text": SECRETS[0]}), ("answer", answer), ("answer", choice)]
    log.append(("bad_channel", {"name": "Cz", "bad": True}))
    markers = [(time_s, text) for (time_s, _), text in zip(MARKERS, encoded, strict=True)]
    people = [("01", {"about": {"age": 93, "sex": "female", "native_language": "=cmd()"}})]
    people += [("01", {"purpose": "pilot"}), ("no", {"about": {"consent_to_share": False}})]
    people += [(name, {}) for name in ("../x", "=1+1", "<script>", "11")]
    for participant, fields in [*people, ("11", {"session": 2}), ("11", {"session": 2})]:
        path = new_recording_path(root / "recordings", participant, fields.get("session", 1))
        session = entry | {"participant": participant} | fields
        amplifier = Amplifier(100, losses={6: 0.5})
        markers = [(time_s + 0.001, text) for time_s, text in markers]
        amplifier.record(path, markers, session=session, log=log)
    return root


@pytest.fixture(scope="module")
def exported(study):
    result = export(study)
    assert "Participant no" in result.stderr and "'../x' is sub-x" in result.stdout
    return study / "bids"


def test_a_study_passes_the_validator_with_a_safe_label_for_every_id(exported):
    assert_valid(exported)
    people = table(exported, "participants.tsv").set_index("participant_id")
    labels = ["01", "01pilot", "11", "11x2", "script", "x"]
    assert people.index.tolist() == [f"sub-{label}" for label in labels]
    assert people.loc["sub-01"].tolist() == ["89", "female", "'=cmd()", "real"]
    assert len(list(exported.glob("sub-11/ses-2/eeg/*run-2_eeg.vhdr"))) == 1


def test_each_word_has_its_row_and_the_users_columns_are_described(exported):
    events = table(exported / "sub-01", "*events.tsv")
    words = events[events["trial_type"] == "word"]
    assert words["word"].tolist()[:8] == [word.replace("=", "'=") for word in WORDS]
    assert len(words) == 16 and words["surprisal"].tolist()[:2] == ["4.5", "n/a"]
    assert words[["cloze", "duration_materials"]].iloc[0].tolist() == ["0.25", "long one"]
    assert events.query("trial_type == 'question'")["response"].tolist() == ["n/a", "yes"]
    described = json.loads(next(exported.rglob("sub-01_*events.json")).read_text("utf-8"))
    assert list(described) == list(events) and described["value"]["Levels"]["1"] == "word"


def test_mne_bids_reads_back_the_same_samples_and_gaps(study, exported):
    raw = read_back(exported, subject="01", session="1", task="reading")
    ours = read_raw(study / "recordings" / "sub-01" / "sub-01_ses-1_part-1.xdf")
    np.testing.assert_array_equal(raw.get_data(), ours.get_data())
    assert raw.info["bads"] == ["Cz"] and raw.info["line_freq"] == 60
    assert raw.info["meas_date"].year == 1920 and "BAD_gap" in raw.annotations.description
    places_m = [recording.info["chs"][1]["loc"][:3] for recording in (raw, ours)]
    np.testing.assert_allclose(*places_m)


def test_nothing_typed_or_private_is_shared_unless_asked_for(study, exported, tmp_path):
    assert [secret for secret in SECRETS if secret in all_text(exported)] == []
    export(next(study.rglob("sub-x_*.xdf")), "--out", tmp_path, "--notes", "--typed-answers")
    assert [secret for secret in SECRETS if secret in all_text(tmp_path)] == SECRETS[:2]
    with pytest.raises(AnalysisError, match="did not consent"):
        export(next(study.rglob("sub-no_*.xdf")), "--out", tmp_path / "no")


def test_the_last_word_of_an_hour_at_499_83_hz_is_on_its_pulse(tmp_path):
    markers = reading_markers(n_texts=22, n_words=100, word_s=1.58)
    amplifier = Amplifier(500, 499.83, packet=250, triggers=True)
    path = amplifier.record(tmp_path / "a.xdf", markers, session=session_entry(markers))
    export(path, "--out", tmp_path / "bids")
    raw = read_back(tmp_path / "bids", subject="01", task="reading")
    last_pulse = np.flatnonzero(np.diff(raw.get_data("Status")[0]) == 1)[-1] + 1
    last_word_s = raw.annotations.onset[raw.annotations.description == "word"][-1]
    assert abs(last_word_s * 500 - last_pulse) < 1 and last_word_s > 3500


@pytest.mark.parametrize("markers", [[], [(START_S + 1, "one\tmarker")]])
def test_a_recording_with_no_marker_or_one_exports(tmp_path, markers):
    export(
        Amplifier().record(tmp_path / "a.xdf", markers, duration_s=2), "--out", tmp_path / "bids"
    )
    raw = read_back(tmp_path / "bids", subject="01", task="recording")
    assert list(raw.annotations.description) == ["one marker"] * len(markers)


def test_an_export_replaces_only_an_earlier_one_and_only_when_told(tmp_path, monkeypatch):
    status = np.full(256, IDLE_WORD)
    path, out = write_bdf(tmp_path / "Maria.bdf", 256, np.ones((256, 2)), status), tmp_path / "out"
    with pytest.raises(AnalysisError, match="not empty"):
        export(path, "--out", tmp_path, "--replace")
    export(path, "--out", out)
    assert "Maria" not in all_text(out) and "2025-" not in all_text(out)
    with pytest.raises(AnalysisError, match="--replace"):
        export(path, "--out", out)
    (out / "README").write_text("Our own account.")
    export(path, "--out", out, "--replace")
    before = all_text(out)
    assert "Our own account." in before
    monkeypatch.setattr(runs, "write_brainvision", lambda *_: sys.exit(130))
    export(path, "--out", out, "--replace")
    export(path, "--out", tmp_path / "new")
    assert all_text(out) == before and not (tmp_path / "new").exists()


def test_every_real_file_exports_with_no_options_and_passes_the_validator(data_dir, tmp_path):
    patterns = ["xdf/*", "bdf/*", "continuous/*.edf", "continuous/*.set", "continuous/*/*.vhdr"]
    paths = [path for pattern in patterns for path in data_dir.glob(pattern)]
    paths.remove(data_dir / "xdf" / "empty_streams.xdf")
    assert len(paths) == 15
    for number, path in enumerate(paths):
        export(path, "--out", out := tmp_path / str(number))
        ours, back = read_raw(path), read_back(out, subject="01", task="recording")
        np.testing.assert_allclose(back.get_data("eeg"), ours.get_data("eeg"), rtol=1e-7)
        assert len(back.annotations) - len(ours.annotations) == (path.stem == "minimal"), path
        # One dataset of them all, since the validator is slow to start.
        if number:
            for file in (out / "sub-01" / "eeg").iterdir():
                renamed = file.name.replace("sub-01", f"sub-{number}")
                folder = tmp_path / "0" / f"sub-{number}" / "eeg"
                folder.mkdir(parents=True, exist_ok=True)
                content = file.read_bytes()
                if file.suffix != ".eeg":
                    content = content.replace(b"sub-01", f"sub-{number}".encode())
                (folder / renamed).write_bytes(content)
    (tmp_path / "0" / "participants.tsv").unlink()
    (tmp_path / "0" / "participants.json").unlink()
    assert_valid(tmp_path / "0")
