"""`wordlock analyze` on a small simulated reading study."""

import logging
import shutil
import threading

import distributed
import mne
import numpy as np
import pandas as pd
import psutil
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

from wordlock.analysis import rsa_scores
from wordlock.analysis.electrodes import channel_groups
from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.online.results import LiveResults
from wordlock.analysis.report import builder
from wordlock.analysis.studies import recorded
from wordlock.analysis.studies.exclusions import Comprehension
from wordlock.app.cli import build_cli
from wordlock.app.study.enrolment import enrol
from wordlock.app.study.folder import open_study
from wordlock.app.study.simulation import simulate_study, simulated_stream
from wordlock.experiments.simulation import offline
from wordlock.experiments.simulation.offline import play_offline, record_offline
from wordlock.experiments.simulation.reader import SimulatedReader
from wordlock.experiments.simulation.responses import Lexicon
from wordlock.hardware.recording.visits import find_visits, live_epochs_path

from .analyzed import analyze, documented

WORDS = [
    first + second
    for first in ("ba", "di", "ko", "lu", "mera")
    for second in ("t", "ns", "m", "rko")
]
N_TEXTS, N_WORDS = 3, 30
SETTINGS = """
title = "Small"
[reading]
word_ms = 700
fixation_ms = 500
[models]
surprisal = ""
vectors = ["vectors.txt"]
[materials]
language = "fi"
[analysis]
n_permutations = 256
test_ms = [0, 600]
predictors = ["length"]
nuisance = ["length"]
word_sets = ["fact_tfidf"]
windows_ms = { Early = [0, 200], N400 = [300, 500] }
{analysis}
[cleaning]
epoch_ms = [-100, 600]
{cleaning}
"""
OWN_PARADIGM = f"""
import pandas as pd
from wordlock.experiments.schedule import Schedule, Screen

def build(*arguments):
    words = pd.DataFrame({{"text_id": {WORDS}, "position": 1, "condition": ["short", "long"] * 10}})
    blocks = [[Screen("word", w, 1.0, text_id=w, position=1)] for w in words.text_id]
    return Schedule.of(blocks, words)
"""
QUICK = {"analysis": "searchlight = false\nencoding = false", "cleaning": "remove_eyes = false"}


def configure(root, analysis="", cleaning=""):
    text = SETTINGS.replace("{analysis}", analysis).replace("{cleaning}", cleaning)
    (root / "study.toml").write_text(text)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("reading") / "my-study", np.random.default_rng(0)
    (root / "materials").mkdir(parents=True)
    texts = [f"t{n},{' '.join(rng.choice(WORDS, N_WORDS))}" for n in range(N_TEXTS)]
    (root / "materials/texts.csv").write_text("\n".join(["id,text", *texts]))
    questions = [f"t{n},Is it number {k}?,yes" for n in range(N_TEXTS) for k in range(2)]
    (root / "materials/questions.csv").write_text(
        "\n".join(["text_id,question,answer", *questions])
    )
    (root / "materials/practice.csv").write_text("id,text\np,bat dim lut")
    lines = [f"{word} {' '.join(map(str, rng.normal(size=6)))}\n" for word in WORDS]
    (root / "materials/vectors.txt").write_text("".join(lines))
    configure(root)
    simulate_study(open_study(root), 3)
    return root


@pytest.fixture(scope="module")
def results(root):
    return documented("my-study\n", root.parent)


@pytest.fixture
def copy(root, tmp_path, monkeypatch):
    """The study without its results, set to be analysed quickly."""
    monkeypatch.setattr(builder, "_render_svg", lambda draw, arguments: b"")
    folder = shutil.copytree(root, tmp_path / "my-study", ignore=shutil.ignore_patterns("results"))
    configure(folder, **QUICK)
    return folder


def record(root, participant, purpose="simulated", session=1, n_wrong=0, screens=slice(None)):
    """One run, or some of its screens, with no language effects."""
    study = open_study(root)
    enrolment, stream = enrol(study, participant, session, purpose), simulated_stream(study)
    playback = play_offline(enrolment.schedule, study.settings.triggers, np.random.default_rng(0))
    answers = [
        fields for _, kind, fields in playback.log if kind == "answer" and not fields["practice"]
    ]
    for number, fields in enumerate(answers):
        fields["correct"] = number >= n_wrong
    playback.markers = playback.markers[screens]
    playback.log.insert(0, (playback.markers[0][0], "note", {"text": "<b>sneezed</b>"}))
    playback.log.insert(0, (playback.markers[0][0], "bad_channel", {"name": "Oz", "bad": True}))
    if screens.stop:
        playback.log = [entry for entry in playback.log if entry[0] < playback.markers[-1][0]]
    reader = SimulatedReader(
        stream.channels, stream.rate_hz, Lexicon({}, np.zeros(0), np.zeros(0)), 9
    )
    record_offline(enrolment.new_path(), stream, enrolment.session_entry({}), playback, reader)


def test_the_planted_pattern_is_found_in_its_window(results):
    for analysis in ("rsa", "searchlight", "encoding"):
        finding = results.findings.loc[analysis, "vectors.txt"]
        assert finding.significant
        assert 240 <= finding.start_ms < finding.peak_ms < finding.end_ms <= 560
    grid = results.table("rsa-grid").set_index(["window", "electrodes"])
    assert grid.p["N400", "Parietal"] < 0.05 < grid.p["Early", "Parietal"]


def test_the_report_has_its_parts_in_order_and_says_that_the_eeg_is_simulated(results):
    titles = [
        "Findings",
        "Participants",
        "Data quality",
        "Response to words",
        "Fact words",
        "Methods",
    ]
    places = [results.page.index(f"<h2>{title}</h2>") for title in titles]
    assert places == sorted(places)
    assert "The EEG in this report is simulated" in results.page
    assert "Not computed" not in results.page
    methods = (results.folder / "tables/methods.txt").read_text(encoding="utf-8")
    for fact in ("3 simulated participants", "ICA", "−100 to 600 ms", "256 permutations", "seed 0"):
        assert fact in methods
    for name in ("audit", "cosines", "anova", "comparisons", "regression", "fact-words"):
        assert len(results.table(name))


def test_epochs_and_single_trials_carry_each_words_id_and_no_practice(root, results):
    epochs = mne.read_epochs(results.folder / "epochs/sub-sim02-epo.fif", verbose="ERROR")
    texts = pd.read_csv(root / "materials/texts.csv", index_col="id")["text"].str.split()
    metadata = epochs.metadata
    assert metadata["word"].tolist() == [
        texts[t][p - 1] for t, p in metadata[["text_id", "position"]].to_numpy()
    ]
    assert len(epochs) == N_TEXTS * N_WORDS
    trials = results.table("single-trials").query("participant == 'sim02'")
    assert trials["word"].tolist() == metadata["word"].tolist()
    assert {"item", "N400_Parietal_uv"} <= set(trials)


def test_only_what_changed_is_computed_again(copy, monkeypatch):
    first, cleanings, real = analyze(copy).findings, [], recorded.clean
    monkeypatch.setattr(
        recorded, "clean", lambda *arguments: cleanings.append(1) or real(*arguments)
    )
    stamps = {path: path.stat().st_mtime_ns for path in (copy / "results/cache").rglob("*.pickle")}
    assert_frame_equal(analyze(copy).findings, first)
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    (copy / "review.toml").write_text(
        "[visits.sim01]\nbad_channels = ['Cz']\n[visits.sub-sim03]\nexclude = 'slept'"
    )
    results = analyze(copy)
    assert len(cleanings) == 1
    assert "Cz (review.toml)" in results.table("cleaning")["electrodes_repaired"][0]
    assert results.table("exclusions").to_numpy().tolist() == [["sub-sim03", "review.toml: slept"]]
    assert set(results.findings.n) == {2}
    assert not (copy / "results/epochs/sub-sim03-epo.fif").exists()


def test_real_data_stand_alone_and_the_rules_on_who_counts_hold(copy, monkeypatch):
    record(copy, "half", "real", n_wrong=3)
    record(copy, "guess", "real", n_wrong=2)
    record(copy, "guess", "real", session=2, n_wrong=2)
    record(copy, "try", "pilot")
    record(copy, "cut", "real", screens=slice(0, 25))
    monkeypatch.setattr(offline, "START_S", 5000.0)
    record(copy, "cut", "real")
    (copy / "recordings/broken.xdf").write_bytes(b"XDF:nonsense")
    results = analyze(copy)
    people = results.table("participants").set_index("visit")
    assert people["counted"].to_dict() == {
        "sub-cut": True,
        "sub-guess": True,
        "sub-guess_ses-2": True,
        "sub-half": False,
    }
    assert people["epochs"]["sub-cut"] == N_TEXTS * N_WORDS
    assert set(results.findings.n) == {2}
    assert not results.findings.significant.any()
    assert "Oz (marked as bad)" in results.table("cleaning")["electrodes_repaired"][0]
    for text in (
        "3 of 6 answers",
        "above chance on the questions: guess.",
        "3 simulated visits",
        "1 pilot visit",
        "sneezed",
        "was resumed",
        "broken.xdf",
    ):
        assert text in results.page
    assert "The EEG in this report is simulated" not in results.page


def test_the_first_real_participant_keeps_single_trials_beside_simulated_ones(copy, monkeypatch):
    def stop(job, sources, summarize, words):
        (plan,) = summarize.args
        raise AnalysisError(f"single trials: {plan.keep_samples}")

    record(copy, "01", "real", screens=slice(0, 25))
    monkeypatch.setattr("wordlock.analysis.studies.reading.study.gather", stop)
    with pytest.raises(AnalysisError, match="single trials: True"):
        analyze(copy)


def test_a_paradigm_of_the_users_own_brings_its_words_and_conditions(copy):
    shutil.rmtree(copy / "recordings")
    (copy / "materials/texts.csv").unlink()
    (copy / "own.py").write_text(OWN_PARADIGM)
    settings = copy / "study.toml"
    settings.write_text('paradigm = "own.py:build"' + settings.read_text())
    record(copy, "01")
    results = analyze(copy)
    assert results.table("trials-per-condition")[["long", "short"]].to_numpy().tolist() == [
        [10, 10]
    ]
    assert results.table("single-trials")["word"].tolist() == WORDS
    assert not results.findings.loc["rsa", "vectors.txt"].significant


def test_the_chance_of_guessing_mixes_kinds_of_question():
    answers = [(True, 0.5), (True, 0.25), (False, 0.25)]
    assert Comprehension.of(answers).p_guessing == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("t1,", "t1,extra ", "'t1', word 1 was"), ("\nt2,", " extra\nt2,", "word 31 was absent")],
)
def test_materials_that_differ_from_those_shown_are_refused(copy, old, new, message):
    path = copy / "materials/texts.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(AnalysisError, match=message):
        analyze(copy)


def test_as_published_counts_tokens_and_keeps_every_epoch(copy):
    configure(copy, QUICK["analysis"], "as_published = true")
    results = analyze(copy)
    assert results.table("cleaning").columns.tolist() == ["visit", "kept_percent"]
    assert results.table("texts")["tokens"].sum() == N_TEXTS * N_WORDS
    assert len(results.table("erp")) == 375
    epochs = mne.read_epochs(copy / "results/epochs/sub-sim01-epo.fif", verbose="ERROR")
    epochs = epochs[epochs.metadata["fact_tfidf"].to_numpy()]
    rows = channel_groups(epochs.info, {})["Parietal"]
    eeg = epochs.get_data(rows)[:, :, 75:125].mean(axis=1)
    vectors = pd.read_csv(copy / "materials/vectors.txt", sep=" ", header=None, index_col=0)
    expected = rsa_scores(eeg, vectors.loc[epochs.metadata["word"]].to_numpy())
    grid = results.table("rsa-grid-participants").set_index(["participant", "window", "electrodes"])
    assert grid["published"]["sim01", "N400", "Parietal"] == pytest.approx(expected, abs=1e-3)


def test_an_export_to_bids_gives_the_studys_own_results(copy):
    result = CliRunner().invoke(build_cli(), ["export", str(copy), "--out", str(copy / "bids")])
    assert result.exit_code == 0, result.output
    own = analyze(copy)
    exported = analyze(copy / "bids", "--settings", copy / "study.toml")
    assert exported.folder == copy / "bids/derivatives/wordlock"
    assert "The EEG in this report is simulated" in exported.page
    assert_frame_equal(exported.table("rsa")[["rho"]], own.table("rsa")[["rho"]], atol=0.01)


def test_live_epochs_are_accepted_in_a_study_and_as_files(copy):
    settings = open_study(copy).settings
    for visit in find_visits(copy / "recordings"):
        (recording,) = visit.recordings
        live = LiveResults(
            recording.stream, settings.online, 50, pd.DataFrame(visit.fields["words"])
        )
        for time_s, text in recording.markers:
            live.add_marker(time_s, text)
        for start in range(0, recording.n_samples, 1000):
            samples = np.arange(start, min(start + 1000, recording.n_samples))
            live.feed(recording.read(start, samples[-1] + 1), recording.timeline.time_at(samples))
            live.take_updates()
        live.save_epochs(live_epochs_path(recording.path))
    configure(copy, QUICK["analysis"], "live_epochs = true")
    for results in (analyze(copy), analyze(copy / "recordings", "--settings", copy / "study.toml")):
        assert results.table("participants")["epochs"].tolist() == [N_TEXTS * N_WORDS] * 3
        assert results.findings.loc["rsa", "vectors.txt"].significant
        assert 300 <= results.findings.loc["rsa", "vectors.txt"].peak_ms <= 500
        assert "The EEG in this report is simulated" in results.page


def test_a_cluster_gives_the_local_numbers_although_a_worker_is_killed(copy):
    local = documented("--jobs", copy.parent)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        killed, done = [], threading.Event()

        def kill_a_busy_worker():
            while not killed and not done.wait(0.02):
                for worker in list(cluster.scheduler.workers.values()):
                    if worker.processing and not killed:
                        psutil.Process(worker.pid).kill()
                        killed.append(worker.pid)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        try:
            remote = analyze(copy, "--scheduler", cluster.scheduler_address, "--out", copy / "far")
        finally:
            done.set()
            killer.join()
    assert killed
    for name in ("findings", "single-trials", "regression", "rsa"):
        assert_frame_equal(remote.table(name), local.table(name), check_exact=True)
