"""The two figures that most analyses of words need: curves by group, and rows of scalp maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...erp import Bins
from ...report.builder import Section
from ...report.curves import Curve, Panel, draw_curves
from ...report.findings import Finding
from ...report.scalp import ScalpRow, draw_scalp_rows
from .group import Group

MAX_MAPS = 10


@dataclass(frozen=True)
class Wave:
    label: str
    values: NDArray
    """(n_people or n_trials, n_channels, n_times)."""
    significant: NDArray[np.bool_] | None = None
    """(n_channels, n_bins)."""


def error_band(group: Group) -> str:
    return f"Bands are standard errors over {'trials' if group.is_one_person else 'participants'}."


def echoes(group: Group) -> str:
    """For the captions of measures that overlap is not taken out of."""
    if not group.n_overlapping:
        return ""
    return (
        f" A word was seen every {group.pace_ms:.0f} ms and neighbours resemble each other, so an "
        "effect can echo at that distance."
    )


def show_waves(
    section: Section,
    group: Group,
    name: str,
    caption: str,
    waves: Sequence[Wave],
    unit: str,
    strongest: Sequence[Finding] = (),
) -> None:
    """A panel for each group of electrodes, at the samples or the bins, as the waves have it.

    The electrode of the largest significant finding among `strongest` gets a figure before them.
    """
    in_bins = waves[0].values.shape[-1] == len(group.bins.times_ms)
    times_ms = group.bins.times_ms if in_bins else group.times_ms

    def panel(title: str, rows: list[int]) -> Panel:
        curves = []
        for wave in waves:
            marks = None if wave.significant is None else wave.significant[rows].sum(axis=0) > 0
            if marks is not None and not in_bins:
                marks = group.bins.weights @ marks > 0
            curves.append(Curve.of(wave.label, wave.values[:, rows].mean(axis=1), marks))
        return Panel(title, curves)

    if found := [
        own for own in strongest if own.significant and own.peak_channel in group.channels
    ]:
        electrode = max(found, key=lambda own: abs(own.peak_value)).peak_channel
        panels = [
            panel(f"{electrode}, where the effect is largest", [group.channels.index(electrode)])
        ]
        section.figure(f"{name}-peak", caption, draw_curves, times_ms, panels, unit)
        caption = "The same, averaged over each group of electrodes."
    panels = [
        panel(title, rows) for title, rows in group.groups.items() if title not in group.cancelling
    ]
    # Field power grows with noise, so it cannot compare waves made of different numbers of trials.
    if not panels or (len(waves) == 1 and group.cancelling):
        power = [Curve(wave.label, wave.values.mean(axis=0).std(axis=0)) for wave in waves]
        panels.insert(0, Panel("Global field power", power))
    section.figure(name, caption, draw_curves, times_ms, panels, unit)


def show_maps(
    section: Section,
    group: Group,
    name: str,
    caption: str,
    rows: Sequence[ScalpRow],
    times_ms: NDArray,
    unit: str,
) -> None:
    """Each row's (n_times, n_channels) values at `times_ms`, averaged into up to ten maps."""
    if group.positions_m is None or not rows:
        return
    sample_ms = times_ms[1] - times_ms[0] if len(times_ms) > 1 else group.settings.searchlight_ms
    step_ms = max(50 * np.ceil(len(times_ms) * sample_ms / MAX_MAPS / 50 - 1e-6), sample_ms)
    bins = Bins.of(times_ms, step_ms)
    maps = [
        ScalpRow(
            row.label,
            bins(row.values.T).T,
            None if row.significant is None else bins(row.significant.T).T > 0,
        )
        for row in rows
    ]
    step_ms = step_ms if len(bins.times_ms) < len(times_ms) else sample_ms
    starts_ms = np.floor(bins.times_ms / step_ms + 1e-6) * step_ms
    columns = [f"{start:.0f}–{start + step_ms:.0f}" for start in starts_ms]
    columns[-1] += " ms"
    section.figure(name, caption, draw_scalp_rows, group.positions_m, maps, columns, unit)
