"""`wordlock analyze` on other people's epochs files and recordings."""

import mne
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.report import builder
from wordlock.analysis.report.findings import holm
from wordlock.app.commands.analyze import analyze_path
from wordlock.app.errors import StudyError

from .analyzed import analyze, documented

INFO = mne.create_info(mne.channels.make_standard_montage("biosemi16").ch_names, 50, "eeg")
INFO.set_montage("biosemi16")
BACK = [INFO.ch_names.index(name) for name in ("P3", "Pz", "P4", "Cz")]
WORDS = "house river bread light water stone table horse music paper glass night".split()  # noqa: SIM905


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(builder, "_render_svg", lambda draw, arguments: b"")


def write_epochs(path, seed, conditions="ab", effect_uv=0.0, metadata=None):
    """48 trials. Condition b is more negative at the back of the head from 300 to 500 ms."""
    labels = np.resize(list(conditions), 48)
    data_v = 1e-6 * np.random.default_rng(seed).normal(size=(48, 16, 40))
    data_v[np.ix_(labels == "b", BACK, range(20, 30))] -= 1e-6 * effect_uv
    codes = {name: ord(name) for name in conditions}
    events = np.c_[100 * np.arange(48), np.zeros(48, int), list(map(ord, labels))]
    epochs = mne.EpochsArray(data_v, INFO, events, -0.1, codes, metadata=metadata, verbose="ERROR")
    epochs.save(path, verbose="ERROR")


def test_real_priming_epochs_show_their_n400(data_dir, tmp_path):
    settings = tmp_path / "settings.toml"
    settings.write_text(
        "[cleaning]\nrejection = 'none'\n[analysis]\nwindows_ms = { N400 = [300, 500] }\n"
        "channel_groups = { Middle = ['Cz', 'Pz', 'CP1', 'CP2'] }\n"
    )
    path = data_dir / "word_eeg/priming_subject04-epo.fif"
    results = analyze(path, "--out", tmp_path / "out", "--settings", settings)
    finding = results.findings.loc["erp", "related − unrelated"]
    assert finding.significant
    assert 250 <= finding.start_ms < finding.peak_ms < finding.end_ms <= 550
    assert finding.peak_value > 0
    epochs = mne.read_epochs(path, verbose="ERROR").pick(["Cz", "Pz", "CP1", "CP2"]).crop(0.3, 0.48)
    means_uv = [
        epochs[name].get_data(units="uV").mean(axis=(1, 2)) for name in ("related", "unrelated")
    ]
    (row,) = results.table("contrasts").itertuples()
    assert row.t == pytest.approx(stats.ttest_ind(*means_uv).statistic, rel=1e-4)
    assert row.difference_uv == pytest.approx(means_uv[0].mean() - means_uv[1].mean(), rel=1e-4)
    assert "across trials" in results.page
    assert "cue or association, name that column with --column" in results.page
    with pytest.raises(AnalysisError, match="holds numbers"):
        analyze_path(path, "FAS", out=tmp_path / "out")
    assert "simulated" not in results.page


def test_people_are_counted_and_not_their_files(tmp_path, no_figures):
    for number in range(8):
        write_epochs(tmp_path / f"Subject{number}_run1-epo.fif", number, effect_uv=1)
    write_epochs(tmp_path / "Subject0_run2-epo.fif", 8, effect_uv=1)
    (tmp_path / "Subject9-epo.fif").write_bytes(b"cut short")
    for _ in range(2):  # The second time, the first one's clean epochs lie in the folder.
        results = analyze(tmp_path)
        finding = results.findings.loc["erp", "a − b"]
        assert (finding.significant, finding.n) == (True, 8)
        assert (finding.start_ms, finding.end_ms) == pytest.approx((300, 500), abs=30)
        assert results.table("trials-per-condition")["a"].tolist() == [48] + [24] * 7
        assert "cannot be read" in results.table("exclusions").set_index("visit").reason["sub-9"]


@pytest.mark.parametrize("effect_uv", [0, 1])
def test_groups_of_people_are_compared_when_nobody_has_both_conditions(
    tmp_path, effect_uv, no_figures
):
    for number in range(12):
        write_epochs(tmp_path / f"sub-{number}-epo.fif", number, "ab"[number % 2], effect_uv)
    findings = analyze(tmp_path).findings
    assert findings.significant.any() == bool(effect_uv)
    assert findings.test.str.contains("between participants").all()


def test_words_in_a_named_column_meet_a_model_and_their_own_ratings(tmp_path):
    rng = np.random.default_rng(0)
    vectors = tmp_path / "vectors.txt"
    vectors.write_text(
        "".join(f"{w} {' '.join(map(str, rng.normal(size=8)))}\n" for w in WORDS[1:])
    )
    metadata = pd.DataFrame(
        {"Target Word": np.resize(WORDS, 48), "rating": np.resize([0.0, 2.0], 48)}
    )
    write_epochs(tmp_path / "s1-epo.fif", 0, effect_uv=3, metadata=metadata)
    (tmp_path / "settings.toml").write_text("[analysis]\npredictors = ['Rating']\nnuisance = []\n")
    arguments = (
        "--column",
        "target_word",
        "--model",
        vectors,
        "--settings",
        tmp_path / "settings.toml",
    )
    results = analyze(tmp_path / "s1-epo.fif", *arguments)
    assert results.folder == tmp_path / "s1-epo-results"
    assert 300 <= results.findings.loc["regression", "rating"].peak_ms <= 500
    assert not results.findings.loc["rsa", "vectors.txt"].significant
    assert "lacks 1 of the 12 words" in results.page
    assert results.table("single-trials")["word"].tolist() == metadata["Target Word"].tolist()


def test_the_manuals_command_reads_a_folder_of_words(tmp_path, no_figures):
    (tmp_path / "epochs-folder").mkdir()
    (tmp_path / "vectors.txt").write_text(
        "".join(f"{w} {n} 1 {n % 5}\n" for n, w in enumerate(WORDS))
    )
    metadata = pd.DataFrame({"noun": np.resize(WORDS, 48), "subject": np.repeat(["x", "y"], 24)})
    write_epochs(tmp_path / "epochs-folder/all-epo.fif", 0, metadata=metadata)
    results = documented("--column", tmp_path)
    assert results.folder == tmp_path / "my-results"
    assert results.findings.loc["regression", "frequency"].n == 2


def test_one_real_recording_is_cut_at_its_own_markers(data_dir, tmp_path, no_figures):
    results = analyze(data_dir / "continuous/eeglab_data.set", "--out", tmp_path)
    assert results.table("participants")["epochs"].tolist() == [154]
    assert "less the mean over −200 to 0 ms" in results.page
    assert results.findings.loc["erp", "rt − square"].significant


def test_what_cannot_be_analysed_is_refused_in_a_sentence(tmp_path, no_figures):
    with pytest.raises(StudyError, match="There is no"):
        analyze(tmp_path / "missing")
    with pytest.raises(AnalysisError, match=r"holds no study\.toml"):
        analyze(tmp_path)
    assert not list(tmp_path.iterdir())
    write_epochs(tmp_path / "s1-epo.fif", 0, metadata=pd.DataFrame({"noun": np.resize(WORDS, 48)}))
    with pytest.raises(AnalysisError, match=r"no column 'verb'\. Its columns are noun"):
        analyze(tmp_path, "--column", "verb")
    (tmp_path / "settings.toml").write_text("[analysis]\ncontrasts = [['A', 'c']]")
    with pytest.raises(
        AnalysisError, match="names 'c', but the kept epochs' conditions are a and b"
    ):
        analyze(tmp_path, "--settings", tmp_path / "settings.toml")


def test_holm_matches_a_case_worked_by_hand():
    assert holm([0.04, np.nan, 0.01, 0.03, 0.6]) == pytest.approx(
        [0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True
    )
