"""EyeLink and ZuCo files, through the commands that read them."""

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.made_eyelink import SACCADE_MS, asc_trial, write_asc
from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.gaze.zuco import CHANNELS, read_zuco
from wordlock.app.commands.analyze import analyze_path

from . import made_zuco
from .studies import command, gaze, settings_file, table

TEXT = "Die Bären aßen süße\nBeeren am Fluss."
LOOKS = [(1, 200), (2, 100), (2, 150), (4, 220), (3, 180), (4, 90), (5, 240), (7, 300)]
NOUNS = ["cat", "dog", "owl", "fox", "hen", "cow", "pig", "elk", "bee", "ant"]


def assert_measures_of_looks(words):
    assert words["word"].tolist() == TEXT.split()
    assert words["n_fixations"].tolist() == [1, 2, 1, 2, 1, 0, 1]
    assert words["skipped"].tolist() == [False, False, True, False, False, True, False]
    assert_allclose(words["gd_ms"], [200, 250, np.nan, 220, 240, np.nan, 300])
    assert_allclose(words["gpt_ms"], [200, 250, np.nan, 490, 240, np.nan, 300])


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", b"\n"), ("cp1252", b"\r\n"), ("utf-8-sig", b"\r\n")]
)
def test_character_regions_become_words(tmp_path, encoding, line_end):
    path = write_asc(tmp_path / "a.ASC", asc_trial("E1I1D0", TEXT, 5000, LOOKS)[0], encoding)
    path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    assert_measures_of_looks(gaze(path))


def test_interest_areas_and_samples_alone_are_enough(tmp_path):
    areas = [
        f"MSG 90 -2 !V IAREA RECTANGLE {n} {100 * n} 0 {100 * n + 100} 60 w{n}" for n in (1, 2)
    ]
    samples = [f"{t}\t{150 + 100 * (t >= 400)}.0\t30.0\t900.0\t..." for t in range(100, 600, 2)]
    lines = ["MSG 80 TRIALID 1", *areas, "START 100 LEFT SAMPLES", *samples, "END 600"]
    words = gaze(write_asc(tmp_path / "a.asc", lines))
    assert words["word"].tolist() == ["w1", "w2"]
    assert_allclose(words["trt_ms"], [300, 200], atol=10)


def test_a_real_eyetrack_file(data_dir):
    path = data_dir / "eyetracking/eyetrack_reading.asc"
    words = gaze(path).groupby("text_id")
    assert " ".join(words.get_group("P1I1D1")["word"]).startswith("Very few cars in this garage")
    assert words.get_group("P1I1D1")["trt_ms"].sum() > 8000
    # The tracker was calibrated along one line, and the instructions have many.
    assert words.get_group("P1I1D0")["trt_ms"].isna().all()
    assert "No measures for P1I1D0" in command("gaze", path).stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.asc", "time,x,y\n", "no EyeLink recording"),
        ("a.asc", "START 1 LEFT\nEFIX L 5 9 4 x y z\n", "damaged line"),
        ("a.asc", "START 1 LEFT\nEVENTS HREF LEFT\n", "-sg"),
        ("a.asc", "START 1 LEFT\nEFIX L 5 9 4 1 1 1\nEFIX L 1", "1 fixations, but does not say"),
        ("a.edf", "", "edf2asc"),
        ("a.mat", "", "ZuCo's own name"),
        ("resultsZAB_NR.mat", "text", "cannot be read as a MATLAB file"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(AnalysisError, match=message):
        gaze(tmp_path / name)


def eyelink_beside_eeg(folder, seed):
    """The clocks differ by 83 s and 100 ppm. Gives the fixations' true onsets in the EEG."""
    rng = np.random.default_rng(seed)
    lines, triggers_ms, onsets_ms, time_ms = [], [], [], 85_000
    for number, noun in enumerate(NOUNS):
        looks = [(position, rng.integers(150, 350)) for position in range(1, 6)]
        name = f"E1I{number}D0" if number else "P1I1D0"
        own, end_ms = asc_trial(name, f"The {noun} sleeps all day", time_ms, looks)
        lines += [*own[:-1], f"INPUT\t{time_ms}\t7", f"INPUT\t{time_ms + 5}\t0", own[-1]]
        triggers_ms.append(time_ms)
        onsets_ms += [
            time_ms + sum(d + SACCADE_MS for _, d in looks[:n]) + SACCADE_MS for n in range(5)
        ]
        time_ms = end_ms + rng.integers(600, 1500)
    triggers_s, onsets_s = ((np.array(ms) / 1000 - 83) * 1.0001 for ms in (triggers_ms, onsets_ms))
    data = rng.normal(0, 4e-6, (5, 500 * int(onsets_s[-1] + 4)))
    data[-1] = 0
    # The tracker is deaf between its recordings, and misses the last trigger.
    for sample in np.rint(500 * np.r_[triggers_s, onsets_s[-1] + 2]).astype(int):
        data[-1, sample : sample + 4] = 7
    for sample in np.rint(500 * onsets_s).astype(int):
        data[0, sample + 45 : sample + 56] += 2e-5
    info = mne.create_info(["Oz", "Cz", "Fz", "Pz", "STI 014"], 500, ["eeg"] * 4 + ["stim"])
    folder.mkdir()
    mne.io.RawArray(data, info, verbose="error").save(folder / "ann.fif", verbose="error")
    write_asc(folder / "ann.asc", lines)
    return onsets_s


def test_an_asc_file_is_aligned_to_its_own_eeg_and_no_other(tmp_path):
    onsets_s = eyelink_beside_eeg(tmp_path / "a", 0)
    eyelink_beside_eeg(tmp_path / "b", 1)
    found = gaze(tmp_path / "a/ann.asc", "--fixations", "--eeg", tmp_path / "a/ann.fif")
    assert_allclose(found["onset_s"], onsets_s, atol=0.002)
    with pytest.raises(AnalysisError, match="cannot be aligned"):
        gaze(tmp_path / "a/ann.asc", "--eeg", tmp_path / "b/ann.fif")


def peak_ms(report, channel):
    frp = table(report, "frp").query("kind == 'corrected' and task == 'normal'")
    return frp.set_index("time_ms")[channel].idxmax()


def test_asc_files_beside_their_eeg_are_analysed(tmp_path):
    eyelink_beside_eeg(tmp_path / "data", 0)
    settings = settings_file(tmp_path / "lab", [*NOUNS, "the", "sleeps", "all", "day"])
    report = analyze_path(tmp_path / "data", settings=settings)
    assert peak_ms(report, "Oz") == pytest.approx(100, abs=8)
    assert table(report, "reading-measures")["text_id"].nunique() == len(NOUNS) - 1


@pytest.mark.parametrize("write", [made_zuco.write_v7, made_zuco.write_v73])
def test_both_releases_of_zuco_give_the_same(tmp_path, write):
    rng, looks = np.random.default_rng(0), [(at, ms // 2) for at, ms in LOOKS]
    sentences = [
        made_zuco.sentence(TEXT.replace("\n", " "), looks, rng, rejected=[1, 4]),
        made_zuco.without_words("Nobody read this."),
        made_zuco.sentence("Yes.", [(1, 100)], rng),
    ]
    path = write(tmp_path / "resultsYAC_TSR.mat", sentences)
    words = gaze(path)
    assert_measures_of_looks(words[:7])
    assert words.iloc[-1][["text_id", "task", "trt_ms", "pupil"]].tolist() == [
        *("TSR_3", "task_specific", 200, 900)
    ]
    onsets_s = read_zuco(path)[0].page.fixations["onset_s"]
    assert_allclose(onsets_s[:5], [0.8, np.nan, 1.16, 1.34, np.nan])
    assert len(gaze(write(tmp_path / "resultsYAD_NR.mat", sentences[2:]))) == 1


def test_a_folder_of_zuco_files_is_analysed(tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "zuco"
    for task, nouns, write in (
        ("NR", NOUNS[:5], made_zuco.write_v7),
        ("TSR", NOUNS[4:], made_zuco.write_v73),
    ):
        (folder / task).mkdir(parents=True)
        sentences = [
            made_zuco.sentence(
                f"The {noun} sleeps all day", [(n, rng.integers(70, 180)) for n in range(1, 6)], rng
            )
            for noun in nouns
        ]
        write(folder / task / f"resultsZAB_{task}.mat", sentences)
    (folder / "NR/resultsZDM_NR.mat").write_text("A download that failed")
    settings = settings_file(tmp_path / "lab", [*NOUNS, "the", "sleeps", "all", "day"])
    report = analyze_path(folder, settings=settings)
    assert peak_ms(report, "Cz") == pytest.approx(100, abs=8)
    assert "MATLAB" in table(report, "exclusions")["reason"][0]
    words = table(report, "reading-measures")
    assert words.groupby("text_id")["task"].nunique().tolist().count(2) == 1
    with np.load(report.parent / "bands/sub-zab.npz") as bands:
        assert bands["amplitude_uv"].shape == (55, 5, 105)
        assert np.isfinite(bands["amplitude_uv"]).all()
        assert tuple(bands["channels"]) == CHANNELS
