"""The whole live path with real parts: PsychoPy, LSL, the BEATS wire and three processes."""

import signal
import time

import mne
import mss
import numpy as np
import pyxdf
from PIL import Image, ImageDraw, ImageFont

from wordlock.app.live.messages import Command, Log
from wordlock.app.study.templates import create_study
from wordlock.hardware import read_raw
from wordlock.hardware.emulators.base import free_port
from wordlock.hardware.recording.visits import find_visits, live_epochs_path

from ..analysis.causal_epochs import causal_epochs_uv
from ..waiting import wait_until
from .runs import press, running, small_study

FIRST = ["Seven", "wombats", "quietly", "juggled", "marmalade."]
SECOND = ["I", "fixed", "my", "bicycle"]


def shape_of(image):
    ink = image.point(lambda value: 255 * (value > 160))
    box = ink.getbbox()
    if box is None:
        return np.zeros(96 * 24)
    pixels = np.asarray(ink.crop(box).resize((96, 24), Image.BILINEAR), float).ravel()
    return pixels / np.linalg.norm(pixels)


def drawn(word):
    image = Image.new("L", (600, 120))
    ImageDraw.Draw(image).text((10, 10), word, 255, ImageFont.truetype("DejaVuSans.ttf", 60))
    return shape_of(image)


def word_on_screen():
    """Read from the pixels, by the nearest of the words as another program draws them."""
    with mss.MSS() as screen:
        whole = screen.monitors[0]
        middle = {
            "left": 0,
            "top": whole["height"] // 2 - 60,
            "width": whole["width"],
            "height": 120,
        }
        shot = screen.grab(middle)
    seen = shape_of(
        Image.frombytes("RGB", shot.size, shot.rgb)
        .convert("L")
        .crop((200, 0, shot.width - 200, 120))
    )
    return max(FIRST + SECOND, key=lambda word: drawn(word) @ seen)


def read_on(run, words):
    """Self-paced: looks at each word, and then asks for the next."""
    seen = []
    for word in words:
        screen = run.until(lambda state, word=word: state.word == word).screen
        seen.append(word_on_screen())
        while run.until(lambda state: True).screen == screen:
            press("space")
            deadline_s = time.monotonic() + 10
            run.until(
                lambda state, s=screen, end=deadline_s: state.screen != s or time.monotonic() > end
            )
    return seen


def test_each_word_on_the_screen_is_the_word_of_its_epoch(tmp_path, wordlock):
    study = small_study(tmp_path / "study", pace="self_paced")
    with running(study, "--no-console") as run:
        seen = read_on(run, FIRST + SECOND)
        assert run.finish() == 0
    assert "SIMULATED" in run.output

    (visit,) = find_visits(study.recordings_dir)
    epochs = mne.read_epochs(live_epochs_path(visit.paths[0]), verbose="error")
    events = visit.word_events()
    assert events["word"].tolist() == seen
    # On a busy machine the live clock may take a late emulator for a gap, and skip an epoch.
    live = epochs.metadata.merge(events.assign(seen=seen), on=["text_id", "position"])
    assert len(live) == len(epochs) > 0
    assert live["word_x"].tolist() == live["seen"].tolist()
    assert (visit.purpose, visit.finished) == ("simulated", True)
    streams, _ = pyxdf.load_xdf(visit.paths[0], synchronize_clocks=False, dejitter_timestamps=False)
    by_type = {stream["info"]["type"][0]: stream for stream in streams}
    assert len(by_type["Markers"]["time_stamps"]) > len(seen)
    # The live filters began before the recording did, so a slow trend may differ.
    eeg, onsets_s = by_type["EEG"], epochs.metadata["lsl_time_s"]
    good = [name not in epochs.info["bads"] for name in epochs.ch_names]
    samples_uv = eeg["time_series"][:, :8]
    remade_uv = causal_epochs_uv(samples_uv, eeg["time_stamps"], onsets_s, 250, epochs.times, good)
    assert np.abs(np.diff(epochs.get_data() * 1e6 - remade_uv, 2)).max() < 0.01

    again = wordlock("run", study.root, "--participant", "01", fails=True)
    assert "--session 2" in again.stderr


def test_a_run_survives_its_console_its_presenter_and_its_command(tmp_path):
    study = small_study(tmp_path / "study", pace="self_paced")
    with running(study) as run:
        run.link.send(Log("note", {"text": "Cap is tight <script>"}))
        assert run.until(lambda state: state.notes).phase == "setup"
        assert not find_visits(study.recordings_dir)
        run.link.send(Command("start"))
        run.until(lambda state: state.word == FIRST[0])

        console = run.child("run_console")
        console.suspend()
        read_on(run, FIRST[:2])
        console.kill()
        wait_until(lambda: "wordlock monitor" in run.output)
        read_on(run, FIRST[2:] + SECOND[:1])

        run.child("run_presenter").kill()
        run.until(lambda state: state.phase == "interrupted")
        (visit,) = find_visits(study.recordings_dir)
        n_samples = read_raw(visit.paths[0]).n_times
        wait_until(lambda: read_raw(visit.paths[0]).n_times > n_samples)

        station = run.child("run_station")
        run.child("run_console").kill()
        run.process.kill()
        run.until(lambda state: not state.supervised)
        run.link.close()
        assert station.is_running()

        with running(study, "--no-console") as resumed:
            assert "Closing the recording" in resumed.output

            def go_on(state):
                if state.word != SECOND[0] and state.presenting and time.monotonic() % 1 < 0.03:
                    press("space")
                return state.word in SECOND

            resumed.until(go_on)
            press("Escape")
            assert resumed.finish() == 0
            assert "same command continues" in resumed.output

    (visit,) = find_visits(study.recordings_dir)
    events = visit.word_events()
    assert events["word"].tolist()[:8] == [*FIRST, *SECOND[:2], SECOND[0]]
    assert events["first_viewing"].tolist()[:8] == [True] * 7 + [False]
    assert not visit.finished
    assert [fields["text"] for _, kind, fields in visit.log if kind == "note"] == [
        "Cap is tight <script>"
    ]
    assert not visit.recordings[0].timeline.gaps


def test_ctrl_c_saves_the_recording_and_leaves_nothing_running(tmp_path):
    study = small_study(tmp_path / "study", pace="self_paced")
    with running(study, "--no-console") as run:
        run.until(lambda state: state.word == FIRST[0])
        run.process.send_signal(signal.SIGINT)
        run.finish()
    (visit,) = find_visits(study.recordings_dir)
    assert visit.word_events()["word"].tolist() == FIRST[:1]
    assert not visit.recordings[0].damage.unfinished


def test_an_unreachable_amplifier_gets_one_sentence(tmp_path, wordlock):
    source = f"biosemi://127.0.0.1:{free_port()}?channels=32&ex=8&rate=2048"
    study = create_study(tmp_path / "study", "reading", {"amplifier": {"source": source}})
    result = wordlock("run", study.root, "--participant", "01", "--wait", 1, fails=True)
    assert "ActiView" in result.stderr.splitlines()[-1]
    assert not find_visits(study.recordings_dir)


def test_a_real_participant_is_not_recorded_on_a_screen_without_vsync(tmp_path, wordlock):
    study = create_study(tmp_path / "study", "reading", {"amplifier": {"source": "none"}})
    result = wordlock("run", study.root, "--participant", "01", "--no-console", fails=True)
    assert "no vsync" in result.stderr
    assert not list(study.root.rglob("*.xdf"))
