import pandas as pd

from wordlock.app import demo
from wordlock.app.commands.analyze import analyze_path
from wordlock.app.study.simulation import simulate_study
from wordlock.app.study.templates import create_study
from wordlock.hardware import read_raw

QUICKER = {"layers": False, "searchlight": False, "word_sets": []}


def findings_of(root):
    return pd.read_csv(root / "results" / "tables" / "findings.tsv", sep="\t")


def test_the_demo_finds_what_was_planted_and_when(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    monkeypatch.setitem(demo.SETTINGS["reading"], "word_ms", 100)
    monkeypatch.setitem(demo.SETTINGS, "analysis", demo.SETTINGS["analysis"] | QUICKER)
    report = demo.run_demo(tmp_path / "demo", null=False)
    assert "simulated" in report.read_text("utf-8")
    findings = findings_of(tmp_path / "demo").set_index(["analysis", "effect"])
    planted = findings.loc[[("regression", "surprisal"), ("rsa", "distilgpt2")]]
    assert planted["significant"].all()
    assert planted["peak_ms"].between(300, 500).all()
    assert (planted["n"] == demo.N_OFFLINE + 1).all()


def test_a_null_study_has_no_findings_and_a_seed_repeats_it(tmp_path):
    settings = demo.SETTINGS | {"analysis": demo.SETTINGS["analysis"] | QUICKER}
    study, twin = (create_study(tmp_path / name, "reading", settings) for name in ("null", "twin"))
    paths = simulate_study(study, 6, effect=0.0)
    analyze_path(study.root)
    findings = findings_of(study.root)
    assert {"regression", "rsa", "encoding"} <= set(findings["analysis"])
    assert not findings["significant"].any()
    (again,) = simulate_study(twin, 1, effect=0.0)
    assert (read_raw(again).get_data() == read_raw(paths[0]).get_data()).all()
    assert read_raw(paths[1]).get_data()[0, 0] != read_raw(paths[0]).get_data()[0, 0]
