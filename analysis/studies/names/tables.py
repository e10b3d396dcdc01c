"""The names analysis as tables: peaks, every point, and every participant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mne
import numpy as np
import pandas as pd

from ...electrodes import directions, positions_m
from ...report.findings import Finding
from .group import Effect
from .scores import View

MIDLINE_REACH = 0.05
"""On a head of radius 1. Electrodes this near the midline belong to both sides."""


@dataclass(frozen=True)
class Result:
    view: View
    effects: list[Effect]

    @property
    def is_searchlight(self) -> bool:
        return self.view.patches.shape[1] > 1

    def find(self, model: str, names: str) -> Effect | None:
        return next((e for e in self.effects if (e.model, e.names) == (model, names)), None)

    def over_windows(self, values: np.ndarray, untested: Any = np.nan) -> np.ndarray:
        """A test's values, in the shape of the scores."""
        whole = np.full(self.view.patches.shape, untested)
        whole[self.view.tested] = values
        return whole


def peak_table(
    results: Sequence[Result], info: mne.Info, alpha: float, sign_flips: bool = False
) -> pd.DataFrame:
    """The highest TFCE score of each effect: over time, and on each side of the searchlight."""
    rows = []
    for result in results:
        tested = result.view.tested
        times_ms = result.view.times_ms[tested]
        for effect in result.effects:
            if (test := effect.sign_flips if sign_flips else effect.test) is None:
                continue
            for region, sets in _regions(result, info):
                heights = np.where(test.tfce.any(), test.tfce, test.t)[:, sets]
                time, place = np.unravel_index(heights.argmax(), heights.shape)
                at = time, sets[place]
                span = Finding.of_map("", "", test.p[:, sets], heights, times_ms, alpha)
                rows.append(
                    {
                        "model": effect.model,
                        "names": effect.names,
                        "region": region,
                        "peak_ms": times_ms[time],
                        "electrode": info["ch_names"][at[1]] if result.is_searchlight else "",
                        "published_score": effect.published.mean(axis=0)[tested][at],
                        "controlled_score": effect.controlled.mean(axis=0)[tested][at],
                        "t" if sign_flips else "z": test.t[at],
                        "p": test.p[at],
                        "from_ms": span.start_ms,
                        "to_ms": span.end_ms,
                    }
                )
    return pd.DataFrame(rows)


def _regions(result: Result, info: mne.Info) -> Iterator[tuple[str, np.ndarray]]:
    if not result.is_searchlight:
        yield "All electrodes", np.zeros(1, int)
        return
    rightward = directions(positions_m(info))[:, 0]
    for side, sign in (("Left", -1), ("Right", 1)):
        if len(sets := np.flatnonzero(sign * rightward > -MIDLINE_REACH)):
            yield side, sets


def point_table(result: Result, info: mne.Info) -> pd.DataFrame:
    """The group's mean scores and both tests, at every time and electrode."""
    frames = []
    for effect in result.effects:
        flips = effect.sign_flips
        tests = {"z": effect.test.t, "tfce": effect.test.tfce, "p": effect.test.p}
        if flips:
            tests |= {"t": flips.t, "tfce_sign_flips": flips.tfce, "p_sign_flips": flips.p}
        columns = {
            "published_score": effect.published.mean(axis=0),
            "controlled_score": effect.controlled.mean(axis=0),
            **{name: result.over_windows(values) for name, values in tests.items()},
        }
        places = _places(result, info) | {name: own.ravel() for name, own in columns.items()}
        frames.append(pd.DataFrame({"model": effect.model, "names": effect.names, **places}))
    return pd.concat(frames)


def participant_table(result: Result, names: Sequence[str]) -> pd.DataFrame:
    """Each participant's scores over time, for these sets of names."""
    times_ms = result.view.times_ms
    return pd.concat(
        pd.DataFrame(
            {
                "participant": np.repeat(effect.people, len(times_ms)),
                "model": effect.model,
                "names": effect.names,
                "time_ms": np.tile(times_ms, len(effect.people)),
                "published_score": effect.published.ravel(),
                "controlled_score": effect.controlled.ravel(),
            }
        )
        for effect in result.effects
        if effect.names in names
    )


def _places(result: Result, info: mne.Info) -> dict[str, np.ndarray]:
    n_windows, n_sets = result.view.patches.shape
    places = {"time_ms": np.repeat(result.view.times_ms, n_sets)}
    if result.is_searchlight:
        places["electrode"] = np.tile(info["ch_names"], n_windows)
    return places
