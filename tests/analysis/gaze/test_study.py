"""A simulated natural-reading study, from its recordings to its report and its export."""

import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.made_eyelink import write_asc
from wordlock.analysis.cleaning.cleaned import Cleaned, Continuous, Removed
from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.gaze.fixations import fixation_table
from wordlock.analysis.gaze.recorded import visit_scan_paths
from wordlock.analysis.gaze.scan_paths import Page, ScanPaths
from wordlock.analysis.studies.natural.signals import fixation_potentials, word_bands
from wordlock.analysis.studies.natural.visits import fixation_events
from wordlock.app.study import simulation
from wordlock.hardware.recording.visits import find_visits
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.stream import Block, Channel, StreamInfo

from ..test_export import assert_valid
from .studies import command, gaze, natural_study, table

DOCS = Path(__file__).parents[3] / "docs/natural-reading.md"


def simulated(root, monkeypatch, change=lambda playback: playback, **settings):
    """One reader's visit, and their true fixations on words."""
    study, seen, play = natural_study(root, 8, **settings), [], simulation.play_to_eyes

    def watched(schedule, settings, triggers, eyes, rng):
        seen.append(eyes)
        return change(play(schedule, settings, triggers, eyes, rng))

    monkeypatch.setattr(simulation, "play_to_eyes", watched)
    simulation.simulate_study(study, 1)
    looks = [look for look in seen[0].looks if look.word and look.word[0].startswith("work")]
    return find_visits(study.recordings_dir)[0], looks


def assert_finds(visit, looks):
    found = visit_scan_paths(visit).fixations.query("position > 0")
    assert list(zip(found["text_id"], found["position"], strict=True)) == [k.word for k in looks]
    assert_allclose(found["onset_s"], [look.onset_s - 1000 for look in looks], atol=0.008)


def test_every_simulated_fixation_is_found_on_its_word(tmp_path, monkeypatch):
    assert_finds(*simulated(tmp_path / "s", monkeypatch, natural={"text_size_deg": 1.2}))


def test_a_sentence_without_gaze_has_no_measures(tmp_path, monkeypatch):
    def lose_half_of_the_last(playback):
        stream, samples, times_s = playback.gaze
        onset_s = max(time_s for time_s, marker in playback.markers if marker.kind == "sentence")
        kept = times_s < onset_s + 1.5
        return replace(playback, gaze=(stream, samples[kept], times_s[kept]))

    simulated(tmp_path / "s", monkeypatch, lose_half_of_the_last)
    unread = gaze(tmp_path / "s").groupby("viewing")["skipped"].count() == 0
    assert unread.tolist() == [False] * 7 + [True]


def test_an_asc_file_beside_a_run_stands_in_for_the_stream(tmp_path, monkeypatch):
    lines = ["START 1 RIGHT SAMPLES"]

    def to_file(playback):
        _, samples, times_s = playback.gaze
        lines.extend(f"INPUT {1000 * t + 5e5:.0f} {m.code}" for t, m in playback.markers)
        for time_ms, (x, y, pupil) in zip(1000 * times_s + 5e5, samples.tolist(), strict=True):
            lines.append(f"{time_ms:.0f} {x:.1f} {y:.1f} {pupil:.0f} ...".replace("nan", "."))
        return replace(playback, gaze=None)

    box = {"box": "biosemi", "port": "COM3", "fixation_code": 0}
    visit, looks = simulated(tmp_path / "s", monkeypatch, to_file, triggers=box)
    with pytest.raises(AnalysisError, match="No gaze was recorded"):
        visit_scan_paths(visit)
    write_asc(visit.paths[0].with_name("another session.asc"), ["START 1 RIGHT"])
    with pytest.raises(AnalysisError, match="do not fit"):
        visit_scan_paths(visit)
    write_asc(visit.paths[0].with_name("p01.asc"), lines)
    assert_finds(visit, looks)


def test_gaze_recorded_alone_is_listed_and_exported_as_it_was_sent(tmp_path):
    eeg = StreamInfo("EEG", 100, (Channel("Cz"),))
    eyes = StreamInfo("Eyes", 100, (Channel("x", "misc"), Channel("y", "misc")))
    times_s = 50 + np.arange(300) / 100
    with Recorder(tmp_path / "a.xdf", eeg) as recorder:
        recorder.write_block(Block(np.ones((300, 1), np.float32), times_s[-1]), times_s)
        recorder.write_gaze(eyes, np.repeat([[0.25, 0.5], [0.5, 0.5]], 150, axis=0), times_s)
    assert gaze(tmp_path / "a.xdf", "--fixations")["x_px"].tolist() == [480, 960]
    command("export", tmp_path / "a.xdf", "--out", tmp_path / "bids")
    assert_valid(tmp_path / "bids")
    (samples,) = (tmp_path / "bids").rglob("*_physio.tsv.gz")
    assert pd.read_csv(samples, sep="\t", header=None)[1].unique().tolist() == [0.25, 0.5]


def made_signal():
    """Two tasks with a response each, a response to each page, and no noise."""
    rng, lags = np.random.default_rng(0), np.arange(-60, 100)
    shapes = {
        kind: size * np.exp(-(((lags - peak) / 8) ** 2))
        for kind, size, peak in (("normal", 5, 10), ("task_specific", -3, 40), ("page", 9, 30))
    }
    data, pages = np.zeros((1, 30_000), np.float32), []
    for number in range(40):
        task, start = ("normal", "task_specific")[number % 2], 100 + 700 * number
        onsets = start + np.cumsum(rng.integers(15, 40, 12))
        for onset, kind in [(start, "page"), *((onset, task) for onset in onsets)]:
            data[0, onset + lags] += shapes[kind]
        rows = np.column_stack([onsets / 100, np.full((12, 4), 140)])
        fixations = fixation_table(rows).assign(position=[1, *range(1, 12)])
        columns = {"task": task, "part": 0, "shown_s": start / 100}
        pages.append(Page(f"t{number}", ["w"] * 12, np.zeros((12, 4)), fixations, columns))
    paths = ScanPaths.of(pages)
    trials = fixation_events(paths, False)
    trials = trials.assign(sample=np.rint(100 * trials["onset_s"]).astype(int), dropped="")
    signal = Continuous(data, np.ones(data.shape[1], bool))
    return Cleaned({"sfreq": 100}, lags, trials, Removed(), continuous=signal), paths, shapes


def test_regression_recovers_the_potentials_that_overlap_hides():
    cleaned, paths, shapes = made_signal()
    potentials = fixation_potentials(cleaned, paths)
    assert list(potentials) == ["normal", "task_specific"]
    for task, own in potentials.items():
        assert_allclose(own.corrected_uv[0], shapes[task], atol=0.01)
        assert np.abs(own.plain_uv[0] - shapes[task]).max() > 1


def test_words_without_clean_eeg_have_no_band_features():
    cleaned, paths, _ = made_signal()
    cleaned.continuous.usable[cleaned.trials["sample"][[0, 2]] + 3] = False
    missing = np.isnan(word_bands(cleaned, paths)).all(axis=(1, 2))
    # The first word has a second fixation, and each text's last word has none.
    assert np.flatnonzero(missing).tolist() == [1, *range(11, 480, 12)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The docs' own commands, on a smaller study."""
    study = natural_study(tmp_path_factory.mktemp("natural") / "my-study")
    for line in re.findall(
        r"^wordlock (?:simulate|analyze|gaze) my-study[^>#\n]*", DOCS.read_text(), re.M
    ):
        command(*(study.root if word == "my-study" else word for word in shlex.split(line)[1:]))
    return study


def test_the_report_finds_the_planted_differences(study):
    report = study.results_dir / "report.html"
    findings = table(report, "findings").set_index("analysis")
    assert (findings.loc[["gaze", "bands", "rsa"], "p"] < 0.05).all()
    assert findings.loc["bands", "peak_channel"].startswith(("theta", "gamma"))
    assert table(report, "reading-measures-by-task")["difference"].iloc[-1] > 0
    assert table(report, "frp")["time_ms"].agg(["min", "max"]).tolist() == [-600, 992]
    assert table(report, "validation")["mean_deg"].between(0.02, 0.8).all()
    assert "Not computed" not in report.read_text()
    drawn = re.findall(r">([^<>]+)</text>", (report.parent / "figures/scan-paths.svg").read_text())
    words = table(report, "reading-measures").query("participant == 'sim01'")
    shown = words[words["text_id"].isin(text.split(", ")[-1] for text in drawn)]
    assert shown["text_id"].nunique() == 4
    assert [text for text in drawn if not text.startswith("sub-")] == shown["word"].tolist()


def test_the_python_example_in_the_docs(study, monkeypatch):
    monkeypatch.chdir(study.root.parent)
    names = {}
    exec(re.search(r"```python\n(.*?)```", DOCS.read_text(), re.S)[1], names)
    assert names["scores"].shape == (5,)
    assert np.isfinite(names["scores"]).all()


def test_the_export_holds_the_gaze_and_is_valid(study, tmp_path):
    copy = natural_study(tmp_path / "one")
    shutil.copytree(study.recordings_dir / "sub-sim01", copy.recordings_dir / "sub-sim01")
    command("export", copy.root)
    folder = copy.root / "bids/sub-sim01/eeg"
    assert_valid(copy.root / "bids")
    events = pd.read_csv(folder / "sub-sim01_task-natural_events.tsv", sep="\t")
    fixations = events[events["trial_type"] == "gaze_fixation"].dropna(subset="position")
    assert len(fixations) == gaze(copy.root)["n_fixations"].sum()
    physio = folder / "sub-sim01_task-natural_recording-eye1_physio.json"
    sidecar = json.loads(physio.read_text())
    samples = pd.read_csv(physio.with_suffix(".tsv.gz"), sep="\t", names=sidecar["Columns"])
    assert samples["x_coordinate"].isna().any()
    middles_s = fixations["onset"] + fixations["duration"] / 2 - sidecar["StartTime"]
    x_px = samples["x_coordinate"][(middles_s * sidecar["SamplingFrequency"]).round()]
    assert_allclose(x_px, fixations["x_px"], atol=10)
    last = fixations.iloc[-1]
    boxes = events.query("trial_type == 'sentence'")["word_boxes"].iloc[-1]
    word, left, _, right, _ = json.loads(boxes)[int(last["position"]) - 1]
    assert word == last["word"]
    assert left <= last["x_px"] < right
