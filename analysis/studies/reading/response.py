"""The response to all words, and the tables that other statistics programs start from."""

import numpy as np
import pandas as pd

from ...report.builder import Report
from ...report.scalp import ScalpRow
from .drawing import Wave, error_band, show_maps, show_waves
from .group import Group
from .reader import EVERY_TRIAL

INTERNAL_COLUMNS = ["dropped", "compared", "sample", "part", "practice"]


def add_response(report: Report, group: Group) -> list[str]:
    event = "events" if group.plan.words.empty else "words"
    section = report.section(f"Response to {event}")
    erps_uv = group.responses_uv(EVERY_TRIAL)
    caption = f"The mean response to all {event}. {error_band(group)}"
    if group.cancelling:
        caption += (
            " After an average reference the mean of all electrodes is zero, so their standard "
            "deviation (the global field power) stands in for it."
        )
    if group.n_overlapping:
        caption += f" A word was seen every {group.pace_ms:.0f} ms, so the responses overlap."
    show_waves(section, group, "erp", caption, [Wave("All", erps_uv)], "Amplitude (µV)")
    mean_uv = erps_uv.mean(axis=0)
    row = ScalpRow("", group.bins(mean_uv)[:, group.tested].T)
    show_maps(section, group, "erp-maps", "Its scalp maps, nose up.", [row], group.tested_ms, "µV")
    table = pd.DataFrame(mean_uv.T, columns=group.channels)
    table.insert(0, "time_ms", group.times_ms, allow_duplicates=True)
    report.save_table("erp", table)
    section.table(
        "single-trials",
        "Each trial's mean amplitude in every window and group of electrodes, with its participant "
        "and item, for mixed models. The clean epochs are in the folder epochs.",
        _single_trials(group),
        folded=True,
    )
    return []


def _single_trials(group: Group) -> pd.DataFrame:
    tables = []
    for person in group.people:
        trials = person.trials.drop(columns=INTERNAL_COLUMNS, errors="ignore")
        trials = trials.assign(participant=person.name)
        amplitudes = {
            f"{window}_{electrodes}_uv": np.round(values.astype(float), 3)
            for (window, electrodes), values in person.amplitudes_uv.items()
        }
        first = ["participant", "visit", "trial"]
        tables.append(trials[list(dict.fromkeys([*first, *trials]))].assign(**amplitudes))
    return pd.concat(tables, ignore_index=True)
