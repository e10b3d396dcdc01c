"""Simulated eyes that skip, refixate, regress and blink, and the tracker that watches them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...hardware.markers import Marker
from ...hardware.stream import Channel, StreamInfo
from ..presenter.page import lay_out
from ..presenter.typesetting import Typesetter
from ..schedule import Schedule
from ..settings import ExperimentSettings
from .habits import Habits, Stop
from .responses import Lexicon, WordId

TRACKER_RATE_HZ = 500.0
USUAL_SIZE_PX = (1920, 1080)
LATENCY_S = 0.2
SACCADE_S = 0.03
BLINK_S = 0.14
NOISE_DEG = 0.012
OFFSET_DEG = 0.2
VERTICAL_DRIFT_DEG = 0.35
DRIFT_PERIOD_S = 170.0
PUPIL_AREA = 1200.0
DONE_PLACE = (0.85, 0.85)


def tracker_stream(name: str) -> StreamInfo:
    channels = (Channel("x", "misc", "pixels"), Channel("y", "misc", "pixels"))
    return StreamInfo(name, TRACKER_RATE_HZ, (*channels, Channel("pupil_area", "misc", "a.u.")))


@dataclass(frozen=True)
class Look:
    """A fixation. The saccade to it, and any blink, come just before `onset_s`."""

    onset_s: float
    place: tuple[float, float]
    """As shares of the screen."""
    word: WordId | None = None
    after_blink: bool = False

    @property
    def flight_s(self) -> float:
        return BLINK_S if self.after_blink else SACCADE_S


class Eyes:
    """They see markers, and plan their looks from then on."""

    def __init__(
        self,
        schedule: Schedule,
        settings: ExperimentSettings,
        lexicon: Lexicon,
        seed: Sequence[int],
        effect: float,
    ) -> None:
        self.screens, self._settings = schedule.screens, settings
        self._rng = np.random.default_rng([*seed, 2])
        self.habits = Habits(schedule, lexicon, seed, effect)
        self.typesetter = Typesetter(settings.display, USUAL_SIZE_PX)
        self.looks = [Look(-np.inf, (0.5, 0.5))]
        self._offset_deg = self._rng.normal(0, OFFSET_DEG, 2).clip(-0.3, 0.3)
        self._drift_phase = self._rng.uniform(0, 2 * np.pi)

    def reading_s(self, screen: int) -> float:
        """From a sentence's onset until they have finished it."""
        stops = self.habits.stops(screen)
        return LATENCY_S + sum(stop.duration_s + _flight_s(stop) for stop in stops) + 0.15

    def see(self, time_s: float, marker: Marker) -> None:
        if not 0 <= marker.screen < len(self.screens):
            return
        size_px = (marker.width_px or 0, marker.height_px or 0)
        if all(size_px) and size_px != self.typesetter.size_px:
            self.typesetter = Typesetter(self._settings.display, size_px)
        screen, time_s = self.screens[marker.screen], time_s + LATENCY_S
        del self.looks[self._index(time_s - SACCADE_S) :]
        if screen.words:
            self._read(time_s, marker.screen)
        else:
            blinks = not screen.place and self._rng.random() < 0.6
            time_s += BLINK_S if blinks else SACCADE_S
            self.looks.append(Look(time_s, screen.place or (0.5, 0.5), None, blinks))

    def between(self, start_s: float, end_s: float) -> list[Look]:
        return self.looks[self._index(start_s) : self._index(end_s)]

    def places(self, times_s: NDArray) -> tuple[NDArray, NDArray[np.bool_]]:
        """Where they truly point, as (n, 2) shares of the screen, and whether they are shut."""
        looks = self.looks[self._index(times_s[0]) - 1 : self._index(times_s[-1]) + 1]
        onsets_s, flights_s = np.array([(look.onset_s, look.flight_s) for look in looks]).T
        places = np.array([look.place for look in looks])
        last = np.searchsorted(onsets_s, times_s, "right") - 1
        coming = np.minimum(last + 1, len(looks) - 1)
        flown = (1 - (onsets_s[coming] - times_s) / flights_s[coming]).clip(0, 1) * (coming > last)
        eased = (0.5 - 0.5 * np.cos(np.pi * flown))[:, None]
        is_shut = (flown > 0) & (flights_s[coming] == BLINK_S)
        return places[last] + eased * (places[coming] - places[last]), is_shut

    def track(self, times_s: NDArray) -> NDArray:
        """(n, 3) as the tracker reports them: a little off, drifting, and NaN in a blink."""
        places, is_shut = self.places(times_s)
        errors_deg = self._offset_deg + self._rng.normal(0, NOISE_DEG, places.shape)
        waves = np.sin(2 * np.pi * times_s / DRIFT_PERIOD_S + self._drift_phase)
        errors_deg[:, 1] += VERTICAL_DRIFT_DEG * waves
        gaze_px = places * self.typesetter.size_px + errors_deg * self.typesetter.px(1)
        samples = np.column_stack([gaze_px, PUPIL_AREA * (1 + 0.03 * np.sin(times_s / 1.3))])
        samples[is_shut] = np.nan
        return samples

    def _read(self, time_s: float, index: int) -> None:
        screen = self.screens[index]
        assert screen.words and screen.text_id is not None
        boxes_px = lay_out(screen.words, self._settings.natural, self.typesetter).boxes_px
        boxes = boxes_px / np.tile(self.typesetter.size_px, 2)
        for stop in self.habits.stops(index):
            left, top, right, bottom = boxes[stop.position - 1]
            height = 0.5 + self._rng.normal(0, 0.05)
            place = (left + stop.landing * (right - left), top + height * (bottom - top))
            time_s += _flight_s(stop)
            word = (screen.text_id, stop.position)
            self.looks.append(Look(time_s, place, word, stop.after_blink))
            time_s += stop.duration_s
        self.looks.append(Look(time_s + SACCADE_S, DONE_PLACE))

    def _index(self, time_s: float) -> int:
        return bisect_left(self.looks, time_s, key=lambda look: look.onset_s)


def _flight_s(stop: Stop) -> float:
    return BLINK_S if stop.after_blink else SACCADE_S
