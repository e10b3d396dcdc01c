import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from wordlock.app.checks import equipment, quick
from wordlock.app.checks.balance import permutation_p
from wordlock.app.checks.full import PARTS, check_part
from wordlock.app.checks.plan import Plan
from wordlock.app.checks.quick import quick_checks
from wordlock.app.checks.screen import describe_durations
from wordlock.app.cli import build_cli
from wordlock.app.commands.check import Part
from wordlock.app.errors import StudyError
from wordlock.app.study.templates import create_study, template_names
from wordlock.experiments.presenter import fonts
from wordlock.experiments.presenter.pacing import Refresh
from wordlock.experiments.schedule import Screen
from wordlock.hardware.emulators.cable import TriggerCable
from wordlock.hardware.emulators.create import create_emulator
from wordlock.hardware.stream import Channel, StreamInfo
from wordlock.stimuli.qa import checks
from wordlock.stimuli.qa.squad import Span

DOCS = Path(__file__).parents[2] / "docs" / "experiments.md"


def said(study, part, level, participant=None):
    findings = check_part(part, Plan(study, participant))
    return "\n".join(finding.text for finding in findings if finding.level == level)


def study_of(folder, texts, **changes):
    study = create_study(folder, "reading", changes)
    shutil.rmtree(study.materials_dir)
    study.materials_dir.mkdir()
    (study.materials_dir / "texts.csv").write_text(texts, encoding="utf-8")
    return study


def test_every_part_can_be_skipped():
    assert list(Part) == list(PARTS)


@pytest.mark.parametrize("template", template_names())
def test_a_template_passes_as_it_is(tmp_path, template):
    study = create_study(tmp_path, template)
    assert "Every screen can be drawn" in said(study, "materials", "ok")
    assert not said(study, "materials", "problem") + said(study, "materials", "warning")
    assert not re.search("length|frequency", said(study, "balance", "warning"))


def test_the_commands_in_the_docs_work(tmp_path, wordlock):
    for line in re.findall(r"^wordlock (?:new|check|interview) .*", DOCS.read_text(), re.M):
        arguments = [str(tmp_path / a) if a.startswith("my-") else a for a in shlex.split(line)[1:]]
        if arguments[0] != "check":
            assert CliRunner().invoke(build_cli(), arguments).exit_code == 0
            continue
        printed = wordlock(*arguments, "--skip", "models").stdout
        for expected in ("2 lists", "differ in cloze", "no vsync", "Samples flow", "GB free"):
            assert expected in printed


def test_words_that_cannot_be_drawn_are_found_in_every_list(tmp_path):
    study = study_of(tmp_path, f"list,text\n1,Fine words.\n2,The 学生 said {'ha' * 60}\n")
    problems = said(study, "materials", "problem")
    assert re.search(r"cannot draw “学生” \(text 2, word 2\)", problems)
    assert re.search(r"Too large for the screen: “hahaha\w*…” \(text 2, word 4\)", problems)
    assert quick_checks(study, study.schedule("01", 0)) == []
    with pytest.raises(StudyError, match="学生"):
        quick_checks(study, study.schedule("02", 1))


def test_scripts_that_need_shaping_are_refused_where_it_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts.features, "check", lambda feature: False)
    problems = said(study_of(tmp_path, "text\ncafé Straße שלום\n"), "materials", "problem")
    assert re.match(r"The letters of “שלום” \(text 1, word 3\) would not be joined", problems)


def test_a_private_name_that_cannot_be_drawn_goes_by_its_id(tmp_path):
    study = create_study(tmp_path, "names")
    names = study.private_dir / "sub-sample" / "names.csv"
    names.write_text(names.read_text().replace("Odile Varnham", "学生"), encoding="utf-8")
    problems = said(study, "materials", "problem", "sample")
    assert "own_person_1" in problems
    assert "学生" not in problems


def test_a_misspelled_condition_in_the_settings_is_a_problem(tmp_path):
    study = create_study(tmp_path, "n400", {"triggers": {"target_codes": {"expectd": 11}}})
    assert "names expectd, but" in said(study, "materials", "problem")


def test_a_full_disk_stops_a_run(tmp_path, monkeypatch):
    study = create_study(tmp_path, "reading")
    schedule, usage = study.schedule("01", 0), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(quick.shutil, "disk_usage", lambda path: usage._replace(free=100e6))
    assert "0.1 GB free" in quick_checks(study, schedule)[0]
    assert not quick_checks(study, schedule, StreamInfo("small", 250, (Channel("Cz"),) * 8))
    with pytest.raises(StudyError, match="Make room"):
        quick_checks(study, schedule, StreamInfo("large", 2048, (Channel("Cz"),) * 137))


def test_durations_are_given_in_the_frames_of_the_measured_rate():
    findings = describe_durations([Screen("word", "a", 0.3)], Refresh(75, vsync=True))
    assert "300 ms as 293.3 ms (22 frames)" in list(findings)[-1].text


@pytest.mark.parametrize("paired", [False, True])
def test_the_permutation_test_agrees_with_scipys_exact_one(paired):
    rng = np.random.default_rng(1)
    first = rng.normal(size=7)
    second = first + rng.normal(0.4, 0.6, size=7)
    exact = stats.permutation_test(
        (first, second),
        lambda a, b, axis: a.mean(axis) - b.mean(axis),
        permutation_type="samples" if paired else "independent",
    )
    items = np.arange(14) % (7 if paired else 14)
    p = permutation_p(np.r_[first, second], np.repeat([0, 1], 7), items)
    assert p == pytest.approx(exact.pvalue, abs=0.02)


def test_imbalance_is_found_in_the_targets_and_fillers_are_left_out(tmp_path):
    rows = [
        f"{n},short,I saw a *cat*,{n}\n{n},long,I saw a *hippopotamus*,{7 - n}" for n in range(8)
    ]
    study = study_of(tmp_path, "\n".join(["item,condition,text,rating", *rows, "f,filler,Hello,"]))
    assert "differ in length (long 12, short 3;" in said(study, "balance", "warning")
    assert "differ in frequency" in said(study, "balance", "warning")
    assert "no difference in rating" in said(study, "balance", "ok")


def test_ratings_of_famous_people_and_places_are_compared(tmp_path):
    study = create_study(tmp_path, "names")
    path = study.materials_dir / "entities.csv"
    header, *rows = path.read_text().splitlines()
    rated = [f"{row},{4.5 if ',person,' in row else 3}" for row in rows]
    path.write_text("\n".join([f"{header},familiarity", *rated]))
    assert "familiarity rating (famous_person 4.5, famous_place 3;" in said(
        study, "balance", "warning"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("plugged_in", [True, False])
def test_test_triggers_must_come_back(tmp_path, monkeypatch, plugged_in):
    monkeypatch.setattr(equipment, "LISTEN_S", 0.1)
    address = "emulator://biosemi?channels=32&rate=2048"
    amplifier, another = create_emulator(address), create_emulator(address)
    with amplifier, TriggerCable(amplifier if plugged_in else another) as cable:
        triggers = {"box": "biosemi", "port": cable.port}
        study = create_study(
            tmp_path, "reading", {"amplifier": {"source": amplifier.address}, "triggers": triggers}
        )
        text = said(study, "equipment", "ok" if plugged_in else "problem")
    assert ("test triggers came back" if plugged_in else "No trigger arrived") in text


def test_one_failure_does_not_hide_the_next(tmp_path):
    changes = {"amplifier": {"source": "none.bdf"}, "responses": {"button_port": "nowhere"}}
    problems = said(create_study(tmp_path, "reading", changes), "equipment", "problem")
    assert re.search(r"none\.bdf.*\n.*button box on nowhere", problems)


def test_topics_and_doubtful_questions_are_listed_and_a_missing_model_is_a_problem(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(checks, "_cached_spans", lambda asked, _: [Span(0, 3, False)] * len(asked))
    study = create_study(tmp_path, "reading", {"models": {"surprisal": "", "vectors": ["no.vec"]}})
    assert "no file of word vectors no.vec" in said(study, "models", "problem")
    assert "“Where was the ship going?”" in said(study, "models", "warning")
    assert re.search(r"Topics of bees: .*\bbee\b", said(study, "models", "note"))


def test_missing_mastoids_are_found_before_anyone_is_recorded(tmp_path):
    amplifier = {"source": "emulator://biosemi?channels=128&rate=256"}
    study = create_study(tmp_path, "n400", {"amplifier": amplifier})
    assert "rename_channels" in said(study, "equipment", "problem")
