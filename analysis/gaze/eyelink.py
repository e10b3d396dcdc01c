"""Reads EyeLink ASC files: fixations, the words on each trial's screen, samples and triggers.

MNE's reader needs samples in every block, which reading labs often leave out, and keeps no regions.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...hardware.eyes import mean_of_eyes
from ...stimuli.tables import decode_text
from ..errors import AnalysisError
from .fixations import detect_fixations, fixation_table
from .scan_paths import Page, ScanPaths, fixations_between

MAX_BYTES = 4 * 10**9
_WANTED = re.compile(rb"\n((?:MSG|EFIX|INPUT|START|END|SAMPLES|EVENTS)[ \t][^\r\n]*)")
_NOT_SAMPLE = re.compile(rb"\n(?!\d)[^\n]*")
_MESSAGE = re.compile(r"MSG\s+([\d.]+)\s+(?:(-?\d+)\s+(?=\S))?(.*)")
_BOX = r"\s+(-?[\d.]+)" * 4
_CHARACTER = re.compile(rf"REGION CHAR\s+\d+\s+\d+\s(.*?){_BOX}\s*")
_AREA = re.compile(rf"!V IAREA RECTANGLE\s+\d+{_BOX}\s+(\S.*?)\s*")
_TRIGGER = re.compile(r"(?!TRIAL|ERROR|DISPLAY)([A-Za-z_]+)[:=\s]*(\d{1,5})\s*|()(\d{1,5})\s*")

Region = tuple[str, float, float, float, float]


@dataclass
class Trial:
    name: str
    shown_s: float = np.nan
    end_s: float = np.inf
    characters: list[Region] = field(default_factory=list)
    areas: list[Region] = field(default_factory=list)


class EyeLinkFile:
    """Times are seconds on the tracker's clock."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise AnalysisError(f"{path.name} is over the limit of {MAX_BYTES / 1e9:g} GB.")
        self.path, self.trials = path, [Trial("1")]
        self.triggers: dict[str, list[tuple[float, int]]] = defaultdict(list)
        """(time, code) at the input port, and for each keyword of messages such as `trigger 12`."""
        self._fixations: dict[str, list[list[float]]] = defaultdict(list)
        self._sides: set[tuple[str, ...]] = set()
        self._port = 0
        content = path.read_bytes()
        lines = _WANTED.findall(b"\n" + content.removeprefix(b"\xef\xbb\xbf"))
        # A file that was cut off may end in half a number.
        if lines and content.endswith(lines[-1]) and not lines[-1].startswith(b"END"):
            lines.pop()
        for line in decode_text(b"\n".join(lines), f"Among the events of {path.name},").split("\n"):
            try:
                self._take(line)
            except (ValueError, IndexError):
                raise AnalysisError(f"{path.name} has a damaged line: {line[:80]}") from None
        if not self._sides:
            raise AnalysisError(
                f"{path.name} holds no EyeLink recording. Convert the EDF file with edf2asc."
            )

    @cached_property
    def fixations(self) -> pd.DataFrame:
        """The tracker's own, of the eye that it followed longest, or else found in the samples."""
        if not self._fixations:
            times_s, eyes = self.samples()
            return detect_fixations(times_s, mean_of_eyes(list(eyes.values())))
        eyes = [np.array(self._fixations[side]) for side in sorted(self._fixations, reverse=True)]
        rows = max(eyes, key=lambda rows: round(rows[:, 1].sum(), -3))
        rows = rows[np.isfinite(rows[:, :4]).all(axis=1)]
        return fixation_table(rows[np.argsort(rows[:, 0], kind="stable")])

    def samples(self) -> tuple[NDArray, dict[str, NDArray]]:
        """Times, and each eye's (n, 3) x, y and pupil size, NaN where it was lost."""
        sides = min(self._sides)
        if len(self._sides) > 1:
            raise AnalysisError(
                f"{self.path.name} changes eyes between blocks, so only its events can be read."
            )
        content = self.path.read_bytes()
        text = _NOT_SAMPLE.sub(b"", b"\n" + content[: content.rfind(b"\n")])
        columns = range(1 + 3 * len(sides))
        rows = np.empty((0, len(columns)))
        if text:
            try:
                rows = pd.read_csv(
                    BytesIO(text), sep=r"\s+", header=None, usecols=columns, na_values="."
                ).to_numpy(float, copy=True)
            except ValueError as error:
                raise AnalysisError(f"{self.path.name} has a damaged sample: {error}") from None
        eyes = {side: rows[:, 1 + 3 * n : 4 + 3 * n] for n, side in enumerate(sides)}
        for eye in eyes.values():
            eye[np.isnan(eye[:, 0])] = np.nan
        return rows[:, 0] / 1000, eyes

    def scan_paths(self) -> ScanPaths:
        """A page for each trial that has regions and was recorded."""
        pages = []
        for trial in self.trials:
            regions = list(_words(trial.characters)) or trial.areas
            if regions and np.isfinite(trial.shown_s):
                words, *box = zip(*regions, strict=True)
                fixations = fixations_between(self.fixations, trial.shown_s, trial.end_s, True)
                columns = {"shown_s": trial.shown_s}
                pages.append(Page(trial.name, words, np.transpose(box), fixations, columns))
        return ScanPaths.of(pages)

    def _take(self, line: str) -> None:
        if message := _MESSAGE.fullmatch(line):
            # The offset says how long before the message its event was.
            self._take_message((float(message[1]) - int(message[2] or 0)) / 1000, message[3])
            return
        kind, *fields = line.split() or [""]
        trial = self.trials[-1]
        if kind == "EFIX":
            start_ms, _, *rest = (np.nan if own == "." else float(own) for own in fields[1:7])
            duration_ms, x_px, y_px, pupil = rest
            self._fixations[fields[0]].append([start_ms / 1000, duration_ms, x_px, y_px, pupil])
        elif kind == "INPUT":
            if (code := int(fields[1])) not in (0, self._port):
                self.triggers["INPUT"].append((float(fields[0]) / 1000, code))
            self._port = code
        elif kind == "START":
            self._sides.add(tuple(side.lower() for side in fields if side in ("LEFT", "RIGHT")))
            trial.shown_s, trial.end_s = np.fmin(trial.shown_s, float(fields[0]) / 1000), np.inf
        elif kind == "END":
            trial.end_s = min(trial.end_s, float(fields[0]) / 1000)
        elif kind in ("SAMPLES", "EVENTS") and fields[0] != "GAZE":
            raise AnalysisError(
                f"{self.path.name} holds {fields[0]} positions, not places on the screen. "
                "Convert it again with the option -sg."
            )

    def _take_message(self, time_s: float, text: str) -> None:
        trial = self.trials[-1]
        if character := _CHARACTER.fullmatch(text):
            trial.characters.append(_region(character[1].strip(), character.groups()[1:]))
        elif area := _AREA.fullmatch(text):
            trial.areas.append(_region(area[5], area.groups()[:4]))
        elif text.startswith("TRIALID"):
            # One recording may run through several trials, with no START of their own.
            is_recording = np.isfinite(trial.shown_s) and trial.end_s == np.inf
            trial.end_s = min(trial.end_s, time_s)
            name = text.removeprefix("TRIALID").strip() or str(len(self.trials))
            self.trials.append(Trial(name, time_s if is_recording else np.nan))
        elif text.startswith(("SYNCTIME", "DISPLAY ON")):
            trial.shown_s = time_s
        elif trigger := _TRIGGER.fullmatch(text):
            self.triggers[trigger[1] or "MSG"].append((time_s, int(trigger[2] or trigger[4])))


def _region(text: str, box: tuple[str, ...]) -> Region:
    left, top, right, bottom = map(float, box)
    return text, left, top, right, bottom


def _words(characters: list[Region]) -> Iterator[Region]:
    """Runs of characters on a line, each with the space before it."""
    word: Region | None = None
    for character, left, top, right, bottom in characters:
        if word and (top != word[2] or (word[0] and not character)):
            if word[0]:
                yield word
            word = None
        text, first, _, last, _ = word or ("", left, top, right, bottom)
        word = (text + character, min(first, left), top, max(last, right), bottom)
    if word and word[0]:
        yield word
