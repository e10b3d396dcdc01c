"""The tables of `wordlock gaze`, from any file that holds eye movements."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ...hardware.errors import HardwareError
from ..errors import AnalysisError
from ..report.wording import listed
from .eyelink import EyeLinkFile
from .measures import MEASURES, reading_measures
from .scan_paths import NO_WORD, ScanPaths
from .zuco import read_zuco

WORD_COLUMNS = ["text_id", "position", "word", "viewing", "task", *MEASURES]
FIXATION_COLUMNS = ["text_id", "position", "word", "viewing", "task", "part"]
FIXATION_COLUMNS += ["onset_s", "duration_ms", "x_px", "y_px", "pupil"]


def measure_listing(paths: ScanPaths) -> pd.DataFrame:
    return tidy(reading_measures(paths), WORD_COLUMNS)


def fixation_listing(paths: ScanPaths) -> pd.DataFrame:
    rows = paths.word_rows()
    positions = paths.fixations["position"].astype("Int64")
    words = paths.words["word"].reindex(rows).to_numpy()
    table = paths.fixations.assign(word=words, position=positions.mask(positions == NO_WORD))
    return tidy(table, FIXATION_COLUMNS)


def list_gaze(
    path: Path, eeg: Path | None, by_fixation: bool, tell: Callable[[str], object]
) -> pd.DataFrame:
    """A row a word, or a row a fixation. With `eeg`, an ASC file's times become that file's."""
    kind = path.suffix.lower()
    if not path.exists():
        raise AnalysisError(f"There is no {path}. Name a study, or an XDF, ASC or ZuCo file.")
    if eeg and kind != ".asc":
        raise AnalysisError("--eeg aligns an EyeLink ASC file. Other files hold their own EEG.")
    table_of = fixation_listing if by_fixation else measure_listing
    if path.is_dir():
        return _study_table(path, table_of, tell)
    if kind == ".mat":
        return table_of(ScanPaths.of([sentence.page for sentence in read_zuco(path)]))
    if kind not in (".asc", ".xdf"):
        advice = "Convert it with edf2asc." if kind == ".edf" else "Name an XDF, ASC or ZuCo file."
        raise AnalysisError(f"Eye movements cannot be read from {path.name}. {advice}")
    paths, fixations = _from_eyelink(path, eeg, tell) if kind == ".asc" else _from_xdf(path)
    if len(paths.words):
        seen = paths.fixations["viewing"][paths.fixations["position"] != NO_WORD]
        if unseen := list(paths.words["text_id"][~paths.words["viewing"].isin(seen)].unique()):
            tell(f"No measures for {listed(unseen)}: the gaze was lost, or fell on no word.")
        return table_of(paths)
    if by_fixation:
        return tidy(fixations, FIXATION_COLUMNS)
    raise AnalysisError(
        f"{path.name} has {len(fixations):,} fixations, but does not say where any words stood, "
        "so there are no reading measures. List the fixations alone with --fixations."
    )


def _from_eyelink(
    path: Path, eeg: Path | None, tell: Callable[[str], object]
) -> tuple[ScanPaths, pd.DataFrame]:
    tracker = EyeLinkFile(path)
    paths, fixations = tracker.scan_paths(), tracker.fixations
    if eeg is None:
        return paths, fixations
    from ...hardware.recording.reader import open_recording
    from .alignment import align

    tell(str(alignment := align(tracker, open_recording(eeg))))
    return alignment.moved(paths), fixations.assign(onset_s=alignment.eeg_s(fixations["onset_s"]))


def _from_xdf(path: Path) -> tuple[ScanPaths, pd.DataFrame]:
    from ...hardware.recording.reader import open_recording
    from ...hardware.recording.visits import visit_of
    from .recorded import recorded_pages, tracked_gaze

    recording = open_recording(path)
    if (tracked := tracked_gaze(recording)) is None:
        raise AnalysisError(f"{path.name} holds no stream of type Gaze.")
    visit = visit_of(recording)
    pages = list(recorded_pages(recording, tracked, visit.events())) if visit else []
    return ScanPaths.of(pages), tracked.fixations


def _study_table(
    folder: Path, table_of: Callable[[ScanPaths], pd.DataFrame], tell: Callable[[str], object]
) -> pd.DataFrame:
    from tqdm import tqdm

    from ...hardware.recording.visits import find_visits
    from .recorded import visit_scan_paths

    tables = {}
    for visit in tqdm(find_visits(folder), "Visits", disable=None, leave=False):
        try:
            table = table_of(visit_scan_paths(visit))
        except (AnalysisError, HardwareError) as error:
            tell(f"Left out: {visit.name}. {error}")
        else:
            tables[visit.participant, visit.session, visit.purpose] = table
    if not tables:
        raise AnalysisError(f"{folder} holds no run with gaze. Name a study, or a single file.")
    names = ["participant", "session", "purpose"]
    return pd.concat(tables, names=names).reset_index(names).reset_index(drop=True)


def tidy(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    table = table[[name for name in columns if name in table]]
    return table.round({name: 4 if name == "onset_s" else 2 for name in table.select_dtypes(float)})
