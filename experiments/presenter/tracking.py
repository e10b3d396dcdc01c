"""Listens to the eye tracker while targets are shown, in order to validate it."""

from typing import Any

import numpy as np

from ...hardware.eyes import gaze_point
from ...hardware.sources.gaze import GazeInlet
from ...stimuli.materials import Question
from ..schedule import Screen
from ..settings import ExperimentSettings
from ..validation import validation_fields
from ..wording import fill

GAZE_WAIT_S = 1.0
"""How late the tracker's samples may come."""


class Validator:
    def __init__(self, stream_name: str, settings: ExperimentSettings) -> None:
        self._inlet = GazeInlet(stream_name)
        self._settings = settings
        self._shown: list[tuple[float, Screen]] = []
        self._pulled: list = []

    def saw(self, onset_s: float, screen: Screen) -> None:
        """Call it for every screen, so that gaze does not pile up between validations."""
        if screen.kind == "target":
            self._shown.append((onset_s, screen))
        else:
            self._shown, self._pulled = [], []
            self._inlet.pull()

    def has_gaze_until(self, time_s: float) -> bool:
        self._pulled += self._inlet.pull()
        return bool(self._pulled) and self._pulled[-1][2][-1] >= time_s

    def judge(self, size_px: tuple[int, int]) -> dict[str, Any]:
        """The log's entry for the targets that have just been shown."""
        pulled, shown = self._pulled + self._inlet.pull(), self._shown
        self._pulled, self._shown = [], []
        times_s, gaze_px = np.empty(0), np.empty((0, 3))
        if pulled:
            streams, samples, times = zip(*pulled, strict=True)
            times_s = np.concatenate(times)
            gaze_px = gaze_point(streams[0], np.vstack(samples), size_px)
        return validation_fields(shown, times_s, gaze_px, size_px, self._settings)

    def choice_after(self, fields: dict[str, Any]) -> Screen:
        """What follows a failed validation. A run that nobody attends goes on."""
        wording = self._settings.wording
        prompt = fill(wording.validation_failed, self._settings, result=fields["summary"])
        options = wording.validate_again_label, wording.go_on_label
        question = Question("", prompt, "true_false", options, wording.go_on_label)
        return Screen("question", prompt, question=question)

    def close(self) -> None:
        self._inlet.close()
