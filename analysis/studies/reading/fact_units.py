"""What the Factuality paper's tables count, words or tokens, and the EEG pattern of each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....stimuli.features.tokens import token_table
from ....stimuli.vectors.words import word_vectors
from ...stats.patches import Patches
from .group import Group, Person


class Units:
    def __init__(self, group: Group) -> None:
        self._group = group
        plan, job, settings = group.plan, group.job, group.settings
        self.name = settings.unit
        self.table, self.vectors = plan.words, plan.vectors
        if self.name == "token":
            self.table = token_table(plan.words, job.materials_dir, job.materials, job.models)
            self.vectors = {
                label: word_vectors(self.table, model) for label, model in plan.models.items()
            }
        places = self.table.groupby("text_id").cumcount() + 1
        self.ids = pd.DataFrame({"text_id": self.table["text_id"], "position": places})
        self._word_rows = plan.rows(self.table)
        self._at_samples = job.cleaning.as_published
        self.inputs = self.table, settings.pattern, group.windows_ms, group.groups
        """Whatever changes the patterns, beside the EEG."""

    def patterns(self, person: Person, groups: Sequence[str]) -> tuple[NDArray, NDArray, Patches]:
        """The units that this person has EEG for, that EEG, and its windows × `groups`."""
        group = self._group
        eeg, times_ms = person.binned_uv, group.bins.times_ms
        # Whole patterns are not the paper's in any case, and at full rate would take a gigabyte.
        is_papers = self._at_samples and not set(groups) <= group.cancelling
        if is_papers and person.samples_uv is not None:
            eeg, times_ms = person.samples_uv, group.times_ms
        channel_sets = [group.groups[name] for name in groups]
        if group.settings.pattern == "channel-mean":
            # A mean that the reference cancels is rounding error, so there the pattern is kept.
            parts = [
                eeg[:, rows]
                if name in group.cancelling
                else eeg[:, rows].mean(axis=1, keepdims=True)
                for name, rows in zip(groups, channel_sets, strict=True)
            ]
            ends = np.cumsum([part.shape[1] for part in parts])
            channel_sets = np.split(np.arange(ends[-1]), ends[:-1])
            eeg = np.concatenate(parts, axis=1)
        words, first, inverse, counts = np.unique(
            group.plan.rows(person.trials),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        rows = np.flatnonzero(np.isin(self._word_rows, words))
        places = np.searchsorted(words, self._word_rows[rows])
        patterns = eeg[first[places]]
        for unit in np.flatnonzero(counts[places] > 1):
            patterns[unit] = eeg[inverse == places[unit]].mean(axis=0)
        windows_s = np.array(list(group.windows_ms.values())) / 1000
        return rows, patterns, Patches.grid(times_ms / 1000, windows_s.tolist(), channel_sets)
