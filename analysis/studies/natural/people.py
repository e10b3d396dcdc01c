"""Each person's gaze and band features, with their visits pooled."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...errors import AnalysisError
from ...gaze.bands import MIN_RATE_HZ
from ...gaze.readers import NaturalReader
from ...gaze.scan_paths import NO_WORD
from ..cohort import Record
from ..reading.group import Group
from .visits import GazeReader, VisitGaze


def gaze_visits(group: Group, participant: str) -> Iterator[tuple[str, VisitGaze, list[int]]]:
    """The name, gaze and shared electrodes of each of a person's visits that count."""
    records: list[Record] = group.cohort.people[participant]
    for record in records:
        assert isinstance(record.summary, GazeReader)
        yield record.source.name, record.summary.gaze, group.cohort.picks(record)


def natural_readers(group: Group) -> list[NaturalReader]:
    """Sentences in which the tracker saw no word being fixated are left out."""
    return [_pooled(group, participant) for participant in group.cohort.people]


def _pooled(group: Group, participant: str) -> NaturalReader:
    words, fixations, bands_uv, n_before = [], [], [], 0
    for _, gaze, picks in gaze_visits(group, participant):
        if gaze.bands_uv is None:
            raise AnalysisError(f"The bands need rate_hz of {MIN_RATE_HZ:g} or more in [cleaning].")
        was_read = gaze.measures["n_fixations"].notna().to_numpy()
        own = gaze.measures[was_read].astype({"n_fixations": int, "skipped": bool})
        words.append(own.assign(viewing=own["viewing"] + n_before))
        own = gaze.paths.fixations[gaze.paths.fixations["position"] != NO_WORD]
        fixations.append(own.assign(viewing=own["viewing"] + n_before))
        bands_uv.append(gaze.bands_uv[was_read][:, :, picks])
        n_before += gaze.measures["viewing"].max() + 1
    all_words, all_fixations = (pd.concat(own, ignore_index=True) for own in (words, fixations))
    return NaturalReader(participant, all_words, all_fixations, np.concatenate(bands_uv))
