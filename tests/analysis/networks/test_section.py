"""From simulated recordings to the report and the saved models, by the manual's examples."""

import contextlib
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomlkit

from wordlock.analysis.networks import evaluation
from wordlock.analysis.networks.settings import NetworkSettings
from wordlock.app.study.templates import merged

from ..analyzed import analyze
from ..gaze import made_zuco
from ..gaze.studies import command, natural_study, settings_file

PAGE = (Path(__file__).parents[3] / "docs/networks.md").read_text(encoding="utf-8")
BERT = NetworkSettings().bert
STEPS = {"autoencoder_steps": 3, "predictor_steps": 10, "classifier_steps": 8}


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def reanalyzed(root, **networks):
    path = root / "study.toml"
    values = merged(tomllib.loads(path.read_text(encoding="utf-8")), {"networks": networks})
    path.write_text(tomlkit.dumps(values), encoding="utf-8")
    return analyze(root)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    networks = tomllib.loads(example("toml"))["networks"] | STEPS | {"bert_layers": 1, "bert": BERT}
    root = tmp_path_factory.mktemp("networks") / "my-study"
    natural_study(root, networks=networks, analysis={"encoding": False, "layers": False})
    command("simulate", root, "--participants", 4)
    return root


def test_the_report_has_all_three_models_and_the_saved_ones_load(root, monkeypatch):
    results = analyze(root)
    assert "Not computed" not in results.page and "not tested" not in results.page
    assert results.table("autoencoder").groupby("model")["R²"].min().min() > 0.3
    assert results.table("fixation-predictor")["AUC"].min() > 0.6
    table = results.table("task-classifier").set_index(["model", "input"])
    assert len(table) == 9 and table.loc[("BERT", "EEG"), "accuracy_percent"] > 70
    assert results.findings.loc["classifier", "p"].item() == pytest.approx(table["p"].iloc[0])
    names = {}
    with contextlib.chdir(root.parent):
        exec(example("python"), names)
    chances = names["sentences"].groupby("task")["chance"].mean()
    assert chances["task_specific"] > chances["normal"] + 0.2
    assert len(names["eeg"]) == len(names["gaze"]) == len(names["corpus"].words)

    monkeypatch.delattr(evaluation, "evaluate")
    assert analyze(root).table("task-classifier").equals(results.table("task-classifier"))


def test_without_the_classifier_the_other_two_are_still_reported(root):
    (root / "materials/empty").mkdir()
    results = reanalyzed(root, bert=str(root / "materials/empty"))
    assert "The tasks were not classified" in results.page
    assert len(results.table("autoencoder")) == 10
    for folder in sorted((root / "recordings").glob("sub-*"))[1:]:
        shutil.rmtree(folder)
    results = analyze(root)
    assert "needs 4 participants" in results.page and "on sentences that" in results.page
    assert "classifier" not in results.findings.index.get_level_values(0)


def test_zucos_fixed_order_and_sentences_give_accuracies_but_no_finding(tmp_path):
    rng, nouns = np.random.default_rng(0), [f"{a}{b}t" for a in "bchp" for b in ("a", "oo", "e")]
    (tmp_path / "zuco").mkdir()
    for reader in ("ZAB", "ZDM", "ZGW", "ZJM"):
        for task, own in (("NR", nouns[:6]), ("TSR", nouns[6:])):
            looks = [[(n, rng.integers(70, 180)) for n in (1, rng.integers(2, 4), 4)] for _ in own]
            sentences = [
                made_zuco.sentence(f"The {noun} sleeps here", at, rng)
                for noun, at in zip(own, looks, strict=True)
            ]
            made_zuco.write_v7(tmp_path / f"zuco/results{reader}_{task}.mat", sentences)
    settings = settings_file(
        tmp_path / "lab",
        [*nouns, "the", "sleeps", "here"],
        networks=STEPS | {"train": True, "bert_layers": 1},
        analysis={"encoding": False, "layers": False},
    )
    results = analyze(tmp_path / "zuco", "--settings", settings)
    assert "in the other order" in results.page and "mostly different sentences" in results.page
    assert results.table("task-classifier")["p"].isna().all()
    assert not results.findings.loc["classifier", "significant"].item()
