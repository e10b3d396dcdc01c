"""What will be asked of the EEG: the words, their properties and the models' vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....hardware.suggestions import suggest
from ....stimuli.features.columns import FEATURES
from ....stimuli.materials import WORD_ID
from ....stimuli.tables import as_flag, find_column
from ....stimuli.vectors.words import word_vectors
from ...errors import AnalysisError
from ...settings import AnalysisSettings
from ..job import Job

MAX_OVERLAPPING = 3
"""The most neighbours on one side whose responses are held constant."""
STEP_MS = 20
"""Tests and models see the EEG in steps of this length."""


@dataclass(frozen=True)
class Plan:
    settings: AnalysisSettings
    words: pd.DataFrame
    """A row a word, with none where the data name no words."""
    predictors: list[str] = field(default_factory=list)
    nuisance: list[str] = field(default_factory=list)
    word_sets: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)
    """Each model's name or path by its label, the main one first."""
    vectors: dict[str, NDArray] = field(default_factory=dict)
    keep_samples: bool = False
    """Whether single trials are needed at the full rate."""
    notes: list[str] = field(default_factory=list)

    @property
    def targets(self) -> NDArray[np.bool_] | None:
        """The marked words, if there are any."""
        marked = self.words["target"].to_numpy(bool)
        return marked if marked.any() else None

    def rows(self, trials: pd.DataFrame) -> NDArray[np.intp]:
        """Each trial's row in `words`, or -1."""
        if not set(WORD_ID) <= set(trials):
            return np.full(len(trials), -1)
        ids = pd.MultiIndex.from_frame(self.words[WORD_ID])
        return ids.get_indexer(pd.MultiIndex.from_frame(trials[WORD_ID]))

    def values(self, names: Sequence[str]) -> NDArray:
        """(n_words, n_names). What describes a whole text, as cloze does, is its target's alone."""
        columns = self.words[list(names)].astype(float)
        if self.targets is not None and len(names):
            of_text = columns.groupby(self.words["text_id"]).nunique().max() <= 1
            columns.loc[~self.targets, of_text] = np.nan
        return columns.to_numpy().reshape(len(self.words), len(names))

    def held(self, names: Sequence[str]) -> NDArray:
        """`values`, and whether each word is among the first or last few of its text.

        Those epochs lack the responses to neighbours, and every model knows where a text ends.
        """
        position = self.words["position"]
        from_end = position.groupby(self.words["text_id"]).transform("max") - position
        edges = [position == 1, position == 2, *(from_end == n for n in range(MAX_OVERLAPPING))]
        return np.column_stack(
            [self.values(names), *(edge for edge in edges if edge.nunique() > 1)]
        )


def make_plan(job: Job, words: pd.DataFrame, n_people: int, with_models: bool = True) -> Plan:
    settings, notes = job.analysis, list(words.attrs.get("notes", []))
    if job.cleaning.as_published:
        settings = settings.model_copy(update={"unit": "token", "pattern": "channel-mean"})
    keep_samples = job.cleaning.as_published or n_people == 1
    words = words.reset_index(drop=True)
    if words.empty:
        return Plan(settings, words, keep_samples=keep_samples, notes=notes)
    predictors, nuisance, word_sets = (
        _columns(words, getattr(settings, name), name)
        for name in ("predictors", "nuisance", "word_sets")
    )
    for name in {*predictors, *nuisance}:
        if words[name].dtype.kind not in "biuf":
            words[name] = _flags(words[name], "numbers")
    for name in word_sets:
        words[name] = _flags(words[name], "yes or no")
    used = [*settings.predictors, *settings.nuisance, *settings.word_sets]
    notes = [n for n in notes if not n.startswith("Left out") or any(name in n for name in used)]
    if "surprisal" in used and "surprisal" not in words and job.materials.language != "en":
        notes.append(
            "Surprisal is left out, since the default model knows English only. Name a model of "
            "the texts' language as surprisal under [models]."
        )
    models = job.labelled_models() if with_models else {}
    vectors = {label: word_vectors(words, model) for label, model in models.items()}
    return Plan(
        settings, words, predictors, nuisance, word_sets, models, vectors, keep_samples, notes
    )


def _columns(words: pd.DataFrame, names: Sequence[str], setting: str) -> list[str]:
    """A built-in feature that could not be had is skipped: the word table's notes say why."""
    found = {name: find_column(words.columns, name) for name in names}
    for name in [name for name in names if not found[name] and name not in FEATURES]:
        raise AnalysisError(
            f"[analysis] {setting} names '{name}', but the words have no such column. "
            f"{suggest(name, list(words.columns))}"
        )
    return list(dict.fromkeys(filter(None, found.values())))


def _flags(cells: pd.Series, wanted: str) -> pd.Series:
    texts = (
        cells.astype(object).where(cells.notna(), "").map(lambda cell: str(cell).removesuffix(".0"))
    )
    if odd := [text for text in texts.unique() if text.strip() and as_flag(text) is None]:
        raise AnalysisError(
            f"[analysis] needs {wanted} in the column '{cells.name}', but it holds '{odd[0]}'."
        )
    return texts.map(lambda text: bool(as_flag(text))).astype(bool)
