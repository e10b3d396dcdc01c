"""Finds out what kind of data a path holds, and analyses it like a study of words."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ....stimuli.errors import StimulusError
from ....stimuli.features.columns import FEATURES, add_features
from ....stimuli.vectors.names import locate_model
from ....stimuli.vectors.words import fetch
from ...errors import AnalysisError
from ...settings import CleaningSettings
from ..job import Job
from ..reading.reader import MAX_CONDITIONS
from ..reading.study import analyze_words
from ..source import Source
from .continuous import ContinuousVisit, bids_visits, single_recording
from .epochs import epochs_visits, is_epochs_file
from .events import word_table

MIN_KNOWN_SHARE = 0.7
MIN_COMMON_ZIPF = 2.5
"""Words of another language get into any frequency list, but as rare ones."""


def is_bids(path: Path) -> bool:
    return (path / "dataset_description.json").is_file()


def analyze_foreign(
    job: Job, path: Path, column: str | None = None, task: str | None = None
) -> Path:
    """`column` names the events' or the metadata's column of words, if that is not `word`."""
    sources = find_sources(path, column, task, job.results_dir)
    words, with_models = described_words(job, sources)
    is_running_text = (words["position"] > 1).any() and not words["target"].any()
    is_raw = isinstance(sources[0], ContinuousVisit)
    start_ms = job.cleaning.epoch_ms[0]
    # In running text the time before a word holds the response to the last one.
    if is_raw and not is_running_text and start_ms < 0 < job.cleaning.epoch_ms[1]:
        chosen = job.cleaning.model_dump(exclude_unset=True)
        cleaning = CleaningSettings.model_validate(
            {"baseline_ms": (max(start_ms, -200), 0)} | chosen
        )
        job = replace(job, cleaning=cleaning)
    return analyze_words(job, sources, words, with_models)


def described_words(job: Job, sources: list[Source]) -> tuple[pd.DataFrame, bool]:
    """The word table of the sources, and whether the language models can be had."""
    words, notes = word_table([source.words for source in sources]), []
    with_models = not words.empty
    if with_models:
        try:
            for model in job.models.vectors:
                fetch(locate_model(model, job.materials_dir))
        except StimulusError as error:
            if "vectors" in job.models.model_fields_set:
                raise
            with_models = False
            notes.append(f"The EEG was not compared with a language model. {error}")
        words = _with_features(job, words, with_models, notes)
    elif columns := _text_columns(sources):
        notes.append(
            "No column is named 'word', so no words were analysed. If the words are in "
            f"{' or '.join(columns)}, name that column with --column."
        )
    words.attrs["notes"] = notes
    return words, with_models


def _text_columns(sources: list[Source]) -> list[str]:
    """The columns that differ from trial to trial as words do, unlike conditions."""
    found = (
        name
        for source in sources
        for name, cells in source.words.items()
        if pd.api.types.is_string_dtype(cells.dropna()) and cells.nunique() > MAX_CONDITIONS
    )
    return list(dict.fromkeys(map(str, found)))


def find_sources(
    path: Path, column: str | None, task: str | None, results_dir: Path
) -> list[Source]:
    if is_bids(path):
        return bids_visits(path, column, task)
    if path.is_file():
        return (
            epochs_visits([path], column)
            if is_epochs_file(path)
            else single_recording(path, column)
        )
    # The clean epochs of earlier analyses must not come back as further participants.
    earlier = [results_dir, *(listing.parents[1] for listing in path.rglob("cache/outputs.json"))]
    files = [
        file
        for file in sorted(filter(is_epochs_file, path.rglob("*.[fF][iI][fF]*")))
        if not any(file.is_relative_to(folder) for folder in earlier if folder != path)
    ]
    if not files:
        raise AnalysisError(
            f"{path} holds no study.toml, no dataset_description.json (BIDS) and no files ending "
            "in -epo.fif. Name a study folder, a BIDS folder, or MNE epochs."
        )
    return epochs_visits(files, column)


def _with_features(
    job: Job, words: pd.DataFrame, with_models: bool, notes: list[str]
) -> pd.DataFrame:
    """Adds the features that the settings use and the data lack."""
    settings, language = job.analysis, job.materials.language
    in_context = words["position"].max() > 1
    wanted = [*settings.predictors, *settings.nuisance]
    if "word_sets" in settings.model_fields_set:
        wanted += settings.word_sets
    if not (in_context and with_models and job.models.surprisal):
        wanted = [name for name in wanted if name != "surprisal"]
    lacking = [name for name in dict.fromkeys(wanted) if name in FEATURES and name not in words]
    words = add_features(words, lacking, language, job.models, job.materials_dir)
    if "frequency" in lacking and (words["frequency"] > MIN_COMMON_ZIPF).mean() < MIN_KNOWN_SHARE:
        words = words.drop(columns="frequency")
        notes.append(
            f"Many of the words are not common in the language '{language}', so frequency is left "
            "out. Give --language, and a model of that language with --model."
        )
    if not in_context:
        notes.append(
            "The words are taken to have been shown one by one in random order. For running "
            "text, give the data the columns text_id and position."
        )
    elif (words.groupby("text_id")["position"].agg(lambda own: own.max() - len(own)) > 0).any():
        notes.append(
            "Some words of the texts are in nobody's data, so the models read around them."
        )
    return words
