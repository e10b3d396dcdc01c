"""Other people's natural reading: ZuCo's result files, or EyeLink files beside their EEG."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from ....hardware.errors import HardwareError
from ....hardware.montages import apply_montage
from ....hardware.recording.reader import open_recording
from ....hardware.stream import Channel, StreamInfo
from ....stimuli.errors import StimulusError
from ....stimuli.materials import WORD_ID
from ....stimuli.tasks import NORMAL
from ...cleaning.cleaned import Cleaned
from ...cleaning.parts import Part
from ...cleaning.pipeline import clean
from ...cleaning.review import Overrides
from ...errors import AnalysisError
from ...gaze import zuco
from ...gaze.alignment import align
from ...gaze.eyelink import EyeLinkFile
from ...gaze.scan_paths import ScanPaths
from ...settings import CleaningSettings
from ..cache import file_stamps
from ..cohort import nobody_counts
from ..foreign.continuous import ContinuousVisit
from ..foreign.study import described_words
from ..job import Job
from ..source import Source, visit_name
from .study import analyze_fixations, compares_tasks
from .visits import fixation_events

EEG_SUFFIXES = (".vhdr", ".bdf", ".set", ".xdf", ".fif", ".edf")
"""An EyeLink's own raw file also ends in .edf, so that comes last."""
_EYETRACK_ID = re.compile(r"([EFP])(\d+)I(\d+)D(\d+)")
"""Experimental, filler or practice; the condition; the item; and above 0 for a question."""


@dataclass(frozen=True, kw_only=True, eq=False)
class EyeLinkVisit(ContinuousVisit):
    scan_paths: ScanPaths

    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned:
        with_events = replace(self, words=fixation_events(self.scan_paths, False))
        return ContinuousVisit.clean(with_events, settings, overrides, seed)


@dataclass(frozen=True, kw_only=True, eq=False)
class ZucoVisit(Source):
    """Each file is a part, in which the sentences' EEG lies end to end."""

    scan_paths: ScanPaths
    by_task: bool = False

    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned:
        channels = apply_montage([Channel(name) for name in zuco.CHANNELS], "GSN-HydroCel-129")
        stream = StreamInfo("ZuCo", zuco.RATE_HZ, tuple(channels))
        events, parts = fixation_events(self.scan_paths, self.by_task), []
        for number, path in enumerate(self.paths):
            chunks = [sentence.eeg_uv.T for sentence in zuco.read_zuco(path)]
            ends = np.cumsum([len(chunk) for chunk in chunks])
            joins_s = [(end / zuco.RATE_HZ, 0.0) for end in ends]
            own = events[events["part"] == number]
            parts.append(Part(stream, int(ends[-1]), chunks.__iter__, own, joins_s.copy))
        return clean(parts, settings, overrides, seed=seed)

    def inputs(self) -> object:
        return super().inputs(), self.words, self.by_task


def natural_files(path: Path) -> list[Path]:
    """The ZuCo files at a path or, if there are none, the ASC files that have EEG beside them."""
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    return [file for file in files if zuco.is_zuco_file(file)] or [
        file for file in files if file.suffix.lower() == ".asc" and (file == path or _eeg_of(file))
    ]


def analyze_natural_files(job: Job, files: Sequence[Path]) -> Path:
    people: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        is_zuco = zuco.is_zuco_file(file)
        people[zuco.participant_and_task(file)[0] if is_zuco else file.stem].append(file)
    ids: dict[tuple[str, ...], str] = {}
    sources = [
        _source(job, person.removeprefix("sub-"), own, ids)
        for person, own in tqdm(people.items(), "Reading", disable=None, leave=False)
    ]
    if all(source.problem for source in sources):
        raise AnalysisError(nobody_counts({source.name: source.problem for source in sources}))
    words, with_models = described_words(job, sources)
    by_task = compares_tasks(sources, words)
    sources = [replace(s, by_task=by_task) if isinstance(s, ZucoVisit) else s for s in sources]
    return analyze_fixations(job, sources, words, with_models)


def _source(job: Job, person: str, files: list[Path], ids: dict[tuple[str, ...], str]) -> Source:
    name = visit_name(person, None)
    try:
        if zuco.is_zuco_file(files[0]):
            read = partial(_zuco_paths, files)
            paths = job.cache.within("zuco").get(name, file_stamps(files), read)
            make = partial(ZucoVisit, paths=tuple(files))
        else:
            paths, eeg = _eyelink_paths(files)
            make = partial(EyeLinkVisit, paths=(*files, eeg), files=(eeg,))
    except (AnalysisError, HardwareError, StimulusError) as error:
        return ContinuousVisit(name=name, participant=person, paths=(), problem=str(error))
    paths = _with_shared_ids(paths, ids)
    words = paths.words.reindex(columns=[*WORD_ID, "word", "item", "condition"], fill_value="")
    return make(name=name, participant=person, words=words.assign(target=False), scan_paths=paths)


def _zuco_paths(files: list[Path]) -> ScanPaths:
    pages = []
    for part, file in enumerate(files):
        start_s, sentences = 0.0, zuco.read_zuco(file)
        if not sentences:
            raise AnalysisError(f"No sentence of {file.name} has words.")
        for sentence in sentences:
            page = sentence.page
            fixations = page.fixations.assign(onset_s=page.fixations["onset_s"] + start_s)
            columns = page.columns | {"part": part, "shown_s": start_s}
            pages.append(replace(page, fixations=fixations, columns=columns))
            start_s += sentence.eeg_uv.shape[1] / zuco.RATE_HZ
    return ScanPaths.of(pages)


def _eyelink_paths(files: list[Path]) -> tuple[ScanPaths, Path]:
    file, eeg = files[0], _eeg_of(files[0])
    if len(files) > 1:
        raise AnalysisError(f"Several files are called {file.name}. Name each after its reader.")
    if eeg is None:
        raise AnalysisError(f"{file.name} needs an EEG file of the same name beside it.")
    tracker = EyeLinkFile(file)
    if (paths := tracker.scan_paths()).words.empty:
        raise AnalysisError(f"{file.name} does not say where any words stood.")
    paths = align(tracker, open_recording(eeg)).moved(paths)
    kind, condition, item, question = (
        cells for _, cells in paths.words["text_id"].str.extract(_EYETRACK_ID).fillna("").items()
    )
    words = paths.words.assign(task=NORMAL, condition=kind + condition, item=kind + item)
    counted = words["viewing"][(kind != "P") & question.isin(["", "0"])]
    return ScanPaths(words, paths.fixations.assign(task=NORMAL)).only(counted.unique()), eeg


def _eeg_of(file: Path) -> Path | None:
    beside = {own.suffix.lower(): own for own in file.parent.iterdir() if own.stem == file.stem}
    return next((beside[suffix] for suffix in EEG_SUFFIXES if suffix in beside), None)


def _with_shared_ids(paths: ScanPaths, ids: dict[tuple[str, ...], str]) -> ScanPaths:
    """One id for the same words, whoever read them: a trial's name may be only its number."""
    new, taken = {}, set(ids.values())
    for viewing, own in paths.words.groupby("viewing"):
        if (text := tuple(own["word"])) not in ids:
            name = own["text_id"].iloc[0]
            ids[text] = f"{name}_{len(ids) + 1}" if name in taken else name
            taken.add(ids[text])
        new[viewing] = ids[text]
    tables: list[pd.DataFrame] = [paths.words, paths.fixations]
    return ScanPaths(*(table.assign(text_id=table["viewing"].map(new)) for table in tables))
