"""Reading measures from an EyeLink ASC file, and band features, each beside its peer.

The ASC file is simulated: 200 trials of two lines with character regions, as UMass EyeTrack writes
them. Both sides go from the file to the six measures that they share, for each word. SideEye is
given the words' regions ready-made and assigns no lines; Wordlock does both. Their total reading
times must agree. Band features are for 32 channels, 10 minutes at 250 Hz and 2,000 fixations,
against MNE's filter and Hilbert transform.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import mne
import numpy as np
import sideeye
from sideeye.data import Item, Point, Region

from wordlock.analysis.gaze.bands import BANDS_HZ, band_features
from wordlock.analysis.gaze.eyelink import EyeLinkFile
from wordlock.analysis.gaze.measures import reading_measures

from .harness import Row, best_time_s, speed_row
from .made_eyelink import asc_trial, write_asc

N_TRIALS = 200
LINES = (
    "Marta Keller spent eleven years as an engineer at a shipyard",
    "in Hamburg before she retired to a small house by the sea.",
)
SHARED = "skip first_fixation_duration single_fixation_duration first_pass go_past total_time"


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield _measures_row(write_trials(Path(folder, "reader.asc")))
    yield _bands_row()


def write_trials(path: Path, n_trials: int = N_TRIALS) -> Path:
    rng, lines, time_ms = np.random.default_rng(0), [], 1000.0
    n_words = len(" ".join(LINES).split())
    for number in range(1, n_trials + 1):
        positions = 1 + np.cumsum(rng.choice([-1, 0, 1, 2], 40, p=[0.08, 0.12, 0.55, 0.25]))
        looks = [(at, rng.integers(120, 350)) for at in positions if 1 <= at <= n_words]
        own, end_ms = asc_trial(f"E1I{number}D0", "\n".join(LINES), time_ms, looks)
        lines += [*own, f"MSG\t{end_ms + 1:.0f} TRIAL_RESULT 7"]
        time_ms = end_ms + 1000
    return write_asc(path, lines)


def _measures_row(path: Path) -> Row:
    def regions() -> Iterator[Region]:
        for row, line in enumerate(LINES):
            ends = np.cumsum([len(word) + 1 for word in line.split()]).tolist()
            for start, end in zip([0, *ends], ends, strict=False):
                yield Region(Point(max(start - 1, 0), row), Point(end - 1, row))

    items = {str(n): {"1": Item(str(n), "1", list(regions()))} for n in range(1, N_TRIALS + 1)}

    def theirs() -> list[float]:
        experiment = sideeye.parser.asc.parse(str(path), items)
        for measure in SHARED.split():
            sideeye.calculate_measure([experiment], measure)
        trials = experiment.trials.values()
        return [own["total_time"]["value"] for t in trials for own in t.region_measures.values()]

    def ours() -> list[float]:
        return reading_measures(EyeLinkFile(path).scan_paths())["trt_ms"].tolist()

    # SideEye's fixations are one sample shorter.
    assert np.isclose(ours(), theirs(), atol=5).mean() > 0.99
    job = f"Reading measures of an ASC file with {N_TRIALS} trials"
    return speed_row(job, best_time_s(ours), "SideEye", best_time_s(theirs, 1), 2)


def _bands_row() -> Row:
    rng, rate_hz, length = np.random.default_rng(0), 250, 55
    data_uv = rng.normal(0, 10, (32, 600 * rate_hz))
    starts = rng.integers(0, data_uv.shape[1] - length, 2000)

    def theirs() -> None:
        raw = mne.io.RawArray(data_uv, mne.create_info(32, rate_hz, "eeg"), verbose="error")
        for band_hz in BANDS_HZ.values():
            band = raw.copy().filter(*band_hz, verbose="error").apply_hilbert(envelope=True)
            band.get_data()[:, starts[:, None] + np.arange(length)].mean(axis=2)

    def ours() -> None:
        band_features(data_uv, rate_hz, starts / rate_hz, np.full(len(starts), length / rate_hz))

    job = "Five bands for 2,000 fixations"
    return speed_row(job, best_time_s(ours), "MNE", best_time_s(theirs, 2), 2)
