"""`wordlock analyze` and `wordlock power` on a small simulated names study."""

import base64
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

from benchmarks.name_studies import cap, names_study, temporo_parietal
from wordlock.analysis import AnalysisError, tfce_test
from wordlock.analysis.electrodes import adjacency
from wordlock.analysis.settings import AnalysisSettings
from wordlock.analysis.studies.names.group import ALL, group_effects
from wordlock.analysis.studies.names.scores import Scores, plan_views
from wordlock.app.cli import build_cli
from wordlock.app.study.folder import open_study
from wordlock.app.study.simulation import simulate_study

from .analyzed import analyze
from .references import plain_encoding

SETTINGS = """
paradigm = "names"
[amplifier]
source = "emulator://biosemi?channels=32"
montage = "biosemi32"
[names]
runs = 4
imagery_ms = 300
[models]
surprisal = ""
vectors = ["simulated.txt", "unrelated.txt"]
[cleaning]
low_pass_hz = 20
rate_hz = 50
epoch_ms = [-100, 700]
baseline_ms = [-100, 0]
remove_eyes = false
reject_uv = 1000
[analysis]
test_ms = [0, 600]
n_permutations = 300
searchlight_radius_mm = 50
"""
PEOPLE = ("sim01", "sim02", "sim03")


def command(*arguments):
    result = CliRunner().invoke(build_cli(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("names") / "study", np.random.default_rng(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORDLOCK_CACHE", str(root.parent / "cache"))
        command("new", root, "--template", "names")
        (root / "study.toml").write_text(SETTINGS)
        texts = " ".join(path.read_text("utf-8") for path in root.glob("*/*/*.txt"))
        words = sorted(set(re.findall(r"[a-z]+", texts.lower())))
        for name in ("simulated", "unrelated"):
            rows = pd.DataFrame(rng.standard_normal((len(words), 10)), words)
            rows.to_csv(root / f"materials/{name}.txt", sep=" ", header=False)
        for person in PEOPLE:
            shutil.copytree(root / "private/sub-sample", root / f"private/sub-{person}")
        simulate_study(open_study(root), len(PEOPLE), effect=3)
        yield root


@pytest.fixture(scope="module")
def results(study):
    return analyze(study)


def test_the_simulated_readers_model_is_found_and_the_other_is_not(results):
    findings = results.findings
    for analysis in ("encoding", "searchlight"):
        found = findings.loc[analysis, "simulated.txt"]
        assert found["significant"]
        assert 300 <= found["peak_ms"] <= 500
        assert findings.loc[analysis, "simulated.txt > unrelated.txt"]["significant"]
        assert not findings.loc[analysis, "unrelated.txt"]["significant"]
    assert re.match("C?P|T", findings.loc["searchlight", "simulated.txt"]["peak_channel"])


def test_the_report_has_the_papers_figures_baselines_and_peaks(results):
    figures = {path.stem for path in results.folder.glob("figures/*.svg")}
    for name in ("models", "kinds-simulated-txt", "kinds-unrelated-txt"):
        assert {f"{name}-over-time", f"{name}-searchlight-published"} <= figures
    peaks = results.table("peaks")
    assert {"Name length", "Orthography"} <= set(peaks["model"])
    assert {"Personal people", "Famous places"} <= set(peaks["names"])
    sides = peaks.query("model == 'simulated.txt' and names == @ALL").set_index("region")
    assert sides.loc["Left", "electrode"][-1] in "1357z"
    assert sides.loc["Right", "electrode"][-1] in "2468z"
    points = results.table("encoding-over-time")
    assert (points["p_sign_flips"].notna() == points["time_ms"].between(0, 599)).all()


def test_nothing_private_leaves_the_private_folder(study, results):
    names = pd.read_csv(study / "private/sub-sim01/names.csv")["name"]
    interview = (study / "private/sub-sim01/own_person_1.txt").read_text("utf-8")
    images = re.findall(r"base64,([\w+/=]+)", results.page)
    files = [path for path in study.parent.rglob("*") if "private" not in path.parts[-5:]]
    written = b"".join(path.read_bytes() for path in files if path.is_file())
    written += b"".join(map(base64.b64decode, images))
    assert not [secret for secret in [*names, interview[:30]] if secret.encode() in written]
    assert not list(results.folder.rglob("encoding*scores*"))
    assert list(study.glob("private/sub-sim01/cache/encoding*scores*"))


def test_a_second_run_scores_nothing_again(study, results, monkeypatch):
    before = results.table("peaks")
    monkeypatch.delattr(Scores, "of")
    assert_frame_equal(analyze(study).table("peaks"), before)


def test_a_lost_interview_excludes_its_participant_alone(study, results, tmp_path):
    interview = study / "private/sub-sim02/own_place_3.txt"
    text = interview.read_bytes()
    interview.unlink()
    try:
        fewer = analyze(study, "--out", tmp_path)
    finally:
        interview.write_bytes(text)
    ((visit, reason),) = fewer.table("exclusions").to_numpy()
    assert visit == "sub-sim02"
    assert "no text about own_place_3" in reason
    assert set(fewer.findings["n"]) == {2}


def test_a_famous_name_that_was_changed_afterwards_is_refused(study):
    path = study / "materials/entities.csv"
    text = path.read_text("utf-8")
    path.write_text(text.replace("Marie Curie", "Pierre Curie"), "utf-8")
    try:
        with pytest.raises(AnalysisError, match="materials differ"):
            analyze(study)
    finally:
        path.write_text(text, "utf-8")


def test_power_rises_with_the_number_of_participants(study):
    output = command("power", study, "--meaning-uv", 3, "--max-participants", 20)
    table = pd.read_csv(study / "results/power/tables/power.tsv", sep="\t")
    assert output.count("participants for 80% power") == table["test"].nunique() == 2
    for _, rows in table.groupby("test"):
        assert rows["power"].iloc[0] + 0.2 < rows["power"].iloc[-1]
        assert (rows["power_among_10_findings"] <= rows["power"]).all()


def test_group_scores_equal_the_loop_and_the_planted_place_is_found():
    info, times_ms = cap(32, 20), np.arange(0, 800, 50.0)
    study = names_study(0, info, times_ms, n_people=4, meaning=3)
    settings = AnalysisSettings(test_ms=(0, 800), searchlight_radius_mm=50)
    view, links = plan_views(info, times_ms, settings)[1], adjacency(info)
    scores = {who: Scores.of(study.eeg[who], own, view) for who, own in study.items.items()}
    effects = group_effects(study.items, scores, view, ["A", "B"], links, 128, 0)
    effects = {(effect.model, effect.names): effect for effect in effects}
    items, pattern = study.items["02"], next(view.patches.patterns(study.eeg["02"]))
    # Rows whose correlations are the model's similarities.
    powers, axes = np.linalg.eigh(items.similarities[0])
    half = axes * np.sqrt(powers.clip(0))
    for names, tested in ((ALL, None), ("Famous people", items.cells == 2)):
        expected = plain_encoding(pattern, np.c_[half, -half], items.lengths, tested)
        assert effects["A", names].published[1, 0, 0] == pytest.approx(expected, abs=1e-5)
    first, difference = effects["A", ALL], effects["A > B", ALL]
    assert_allclose(difference.published, first.published - effects["B", ALL].published, atol=1e-9)
    assert_allclose(first.sign_flips.p, tfce_test(first.published, links).p)
    window, electrode = np.unravel_index(first.test.tfce.argmax(), view.patches.shape)
    assert first.test.p[window, electrode] < 0.01
    assert 300 < view.times_ms[window] < 500
    assert temporo_parietal(info)[view.patches.channel_sets[electrode]].any()
