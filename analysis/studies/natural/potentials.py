"""The report's section on fixation-related potentials, plain and corrected for overlap."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...report.builder import Report
from ...report.scalp import ScalpRow
from ..reading.drawing import Wave, show_maps, show_waves
from ..reading.group import Group
from .eye_movements import TASK_NAMES
from .people import gaze_visits

TITLE = "Fixation-related potentials"
KINDS = ("plain", "corrected")


def add_potentials(report: Report, group: Group) -> list[str]:
    section = report.section(TITLE)
    plain_uv, corrected_uv = both_uv = _by_person(group, None)
    bands = " Bands are standard errors over participants." * (not group.is_one_person)
    caption = (
        "The EEG around the start of a fixation on a word. The plain mean also holds the responses "
        f"to the fixations before and after; regression on the continuous EEG removes them.{bands}"
    )
    waves = [Wave("Plain", plain_uv), Wave("Corrected for overlap", corrected_uv)]
    show_waves(section, group, "frp", caption, waves, "Amplitude (µV)")
    rows = [
        ScalpRow(kind.title(), group.bins(own_uv.mean(axis=0))[:, group.tested].T)
        for kind, own_uv in zip(KINDS, both_uv, strict=True)
    ]
    show_maps(section, group, "frp-maps", "Their scalp maps.", rows, group.tested_ms, "µV")
    by_task = {task: own for task in TASK_NAMES if len(own := _by_person(group, task))}
    if len(by_task) > 1:
        caption = (
            "The corrected potentials in each task. Plain means can differ between tasks merely "
            "because the eyes move at another pace."
        )
        waves = [Wave(TASK_NAMES[task].capitalize(), own[1]) for task, own in by_task.items()]
        show_waves(section, group, "frp-tasks", caption, waves, "Amplitude (µV)")
    tables = {
        (task, kind): pd.DataFrame(own_uv.mean(axis=0).T, group.times_ms, group.channels)
        for task, both_uv in by_task.items()
        for kind, own_uv in zip(KINDS, both_uv, strict=True)
    }
    table = pd.concat(tables, names=["task", "kind", "time_ms"])
    report.save_table("frp", table.reset_index(allow_duplicates=True))
    return [
        "Fixation-related potentials were averaged, and also estimated by regression on the "
        "continuous EEG, together with the responses to other fixations and to each sentence's "
        "onset, which corrects for overlap."
    ]


def _by_person(group: Group, task: str | None) -> NDArray:
    """(2, n_people, n_channels, n_times), plain and corrected, in one task or in all."""
    people = []
    for person in group.cohort.people:
        parts = [
            (np.array([own.plain_uv, own.corrected_uv])[:, picks], own.n_epochs)
            for _, gaze, picks in gaze_visits(group, person)
            for name, own in gaze.potentials.items()
            if task in (None, name)
        ]
        if parts:
            values_uv, counts = zip(*parts, strict=True)
            people.append(np.average(values_uv, axis=0, weights=counts))
    return np.stack(people, axis=1) if people else np.empty(0)
