"""The real player on a virtual clock, with a window that only remembers and a scripted person."""

import math
from collections import deque

from wordlock.app.study.templates import create_study
from wordlock.experiments.answers import right_answer
from wordlock.experiments.presenter.inputs import Press
from wordlock.experiments.presenter.pacing import Clock, Refresh
from wordlock.experiments.presenter.participant import Participant
from wordlock.experiments.presenter.player import Player
from wordlock.experiments.presenter.typesetting import Typesetter
from wordlock.experiments.wording import option_keys

THINKING_S = 0.03
TEXTS = """id,condition,text
cat,calm,The cat *slept* here.
dog,loud,A dog *barked* twice.
owl,calm,Owls *hunt* quietly.
"""
QUESTIONS = """text_id,question,answer,options
warm,Was it warm?,true,
cat,What did the cat do?,slept,ate|slept|ran
cat,The cat was awake.,false,
dog,Type the animal.,dog,
"""


def small_reading(folder, **changes):
    """Every kind of screen and question, in under two seconds of presentation."""
    reading = {"word_ms": 50, "blank_ms": 20, "fixation_ms": 50, "after_text_ms": 50}
    changes["reading"] = reading | changes.get("reading", {})
    study = create_study(folder, "reading", changes)
    for path in study.materials_dir.glob("*"):
        path.unlink()
    for name, text in {
        "texts": TEXTS,
        "questions": QUESTIONS,
        "practice": "id,text\nwarm,Warm up.\n",
    }.items():
        (study.materials_dir / f"{name}.csv").write_text(text)
    return study


def small_names(folder, **changes):
    """Participant 01 has two runs of six famous and six own names."""
    changes["names"] = {"runs": 2, "fixation_ms": 30, "name_ms": 50, "imagery_ms": 30}
    study = create_study(folder, "names", changes)
    for path, rows in (
        (study.materials_dir / "entities.csv", (0, 1, 3, 5, 9, 11, 13, 17, 19)),
        (study.private_dir / "sub-sample" / "names.csv", (0, 1, 2, 5, 9, 10, 16)),
    ):
        lines = path.read_text().splitlines()
        path.write_text("\n".join(lines[row] for row in rows))
    (study.private_dir / "sub-sample").rename(study.private_dir / "sub-01")
    return study


def keys_for(screen, settings):
    """What an attentive participant presses at a screen; a typed answer goes letter by letter."""
    if screen.question is None:
        return [settings.responses.continue_key] * (screen.duration_s is None)
    answer = right_answer(screen)
    if screen.question.kind == "typed":
        return [*answer, "enter"]
    return [option_keys(settings, screen.question.kind)[screen.question.options.index(answer)]]


class Rig:
    """`trace` is what a recording would hold, in order: log entries and `marker` entries."""

    def __init__(self, schedule, settings, rate_hz=60.0, vsync=True):
        self.schedule, self.settings = schedule, settings
        self.refresh = Refresh(rate_hz, vsync)
        self.typesetter = Typesetter(settings.display, (320, 200))
        self.time_s = 100.0
        self.clock = Clock(self._now_s, self._sleep)
        session = {"participant": "01", **schedule.stored()}
        self.trace = [(self.time_s, "session", session)]
        self.flips = []
        self.respond = lambda marker, screen: keys_for(screen, settings)
        self.stall_s = lambda n_flips: 0
        self.should_hold = lambda: False
        self._presses, self._coming = deque(), deque()

    def play(self, first_screen=0):
        participant = Participant(self.settings, self._presses, self._poll, self.clock)
        parts = {"refresh": self.refresh, "participant": participant, "clock": self.clock}
        player = Player(
            self.schedule,
            self.settings,
            self.settings.triggers,
            window=self,
            send=self._send,
            host=self,
            banner="PILOT",
            **parts,
        )
        return player.play(first_screen)

    def entries(self, kind):
        return [fields for _, entry_kind, fields in self.trace if entry_kind == kind]

    def onsets_s(self, kind):
        markers = [(time_s, f["marker"]) for time_s, k, f in self.trace if k == "marker"]
        return [time_s for time_s, marker in markers if marker.kind == kind]

    def log(self, kind, /, **fields):
        self.trace.append((self.time_s, kind, fields))

    def draw(self, image, banner="", lit=False):
        self._drawn = banner, lit

    def flip(self):
        self.time_s += 0.001 + self.stall_s(len(self.flips))
        if self.refresh.vsync:
            self.time_s = math.ceil(self.time_s * self.refresh.rate_hz) / self.refresh.rate_hz
        self.flips.append((self.time_s, *self._drawn))
        return self.time_s

    def press(self, key, after_s=THINKING_S):
        kind, _, value = key.rpartition(":")
        time_s = self.time_s + after_s
        self._coming.append(Press(kind or "key", value, time_s))
        if not kind and len(value) == 1:
            self._coming.append(Press("text", value, time_s))

    def _send(self, marker, time_s):
        self.trace.append((time_s, "marker", {"marker": marker}))
        if marker.screen < 0:
            self.press(self.settings.responses.continue_key)
        elif marker.kind != "end":
            for key in self.respond(marker, self.schedule.screens[marker.screen]):
                self.press(key, 0 if key == "escape" else THINKING_S)

    def _poll(self):
        assert self.time_s < 2000, "The player waits for a key that never comes."
        while self._coming and self._coming[0].time_s <= self.time_s:
            self._presses.append(self._coming.popleft())

    def _now_s(self):
        self.time_s += 5e-5
        return self.time_s

    def _sleep(self, duration_s):
        self.time_s += duration_s


def screens_shown(trace):
    markers = [fields["marker"] for _, kind, fields in trace if kind == "marker"]
    return [marker.screen for marker in markers if marker.screen >= 0 and marker.kind != "end"]
