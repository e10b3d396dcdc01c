"""Preprocessing as in the Family lexicon paper: 35 minutes of 130 channels at 2048 Hz.

Both sides start from the same simulated XDF and end with repaired, average-referenced epochs at
200 Hz, on one thread and each in a fresh process, for its CPU time and peak memory. The peer is the
plain MNE and autoreject recipe, with the same number of ICA components and samples. At full length
it takes minutes and over 10 GB, so it gets the first five minutes and its time is multiplied by
seven, less the part of autoreject that does not grow with the recording.

    python -m benchmarks.bench_cleaning     runs the peer at full length
"""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from autoreject import AutoReject
from threadpoolctl import threadpool_limits

from wordlock.analysis.cleaning.eyes import MAX_COMPONENTS, MAX_FIT_SAMPLES
from wordlock.analysis.cleaning.parts import Part
from wordlock.analysis.cleaning.pipeline import clean
from wordlock.analysis.settings import CleaningSettings
from wordlock.hardware import read_raw
from wordlock.hardware.recording.reader import open_recording

from .harness import Row, speed_row
from .names_recording import RATE_HZ, write_recording

MINUTES = 35
SETTINGS = CleaningSettings(
    high_pass_hz=0,
    low_pass_hz=80,
    rate_hz=200,
    epoch_ms=(-100, 1200),
    baseline_ms=(-100, 0),
    rejection="autoreject",
)
FEWEST_EPOCHS = 10


def ours(path: Path, minutes: float) -> float:
    start_s = time.process_time()
    recording = open_recording(path)
    events = pd.DataFrame({"onset_s": [event.sample / RATE_HZ for event in recording.events]})
    cleaned = clean([Part.of(recording, events)], SETTINGS)
    assert len(cleaned.epochs_uv()) > 700 and cleaned.removed.components.removed
    return time.process_time() - start_s


def plain(path: Path, minutes: float) -> float:
    start_s, share = time.process_time(), minutes / MINUTES
    raw = read_raw(path, preload=False)
    raw.crop(0, min(60 * minutes, raw.times[-1])).load_data()
    ica = mne.preprocessing.ICA(MAX_COMPONENTS, method="picard", random_state=0)
    copy = raw.copy().filter(1, None)
    ica.fit(copy, decim=round(raw.n_times / (share * MAX_FIT_SAMPLES)))
    ica.exclude = ica.find_bads_eog(copy)[0]
    del copy
    raw.filter(None, 80)
    onsets = raw.time_as_index(raw.annotations.onset)
    events = np.c_[onsets, 0 * onsets, 0 * onsets + 1]
    epochs = mne.Epochs(raw, events, None, -0.1, 1.2, baseline=None, preload=True).resample(200)
    del raw
    ica.apply(epochs).apply_baseline((-0.1, 0)).pick("eeg")
    AutoReject(random_state=0, verbose=False).fit_transform(epochs).set_eeg_reference("average")
    total_s, start_s = time.process_time() - start_s, time.process_time()
    AutoReject(random_state=0, verbose=False).fit(epochs[:FEWEST_EPOCHS])
    fixed_s = time.process_time() - start_s
    return fixed_s + (total_s - fixed_s) / share


def _measured(
    work: Callable[[Path, float], float], path: Path, minutes: float
) -> tuple[float, float]:
    with mne.use_log_level("ERROR"), threadpool_limits(1):
        return work(path, minutes), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def run(peer_minutes: float = 5) -> Iterable[Row]:
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        write_recording(path := Path(scratch) / "names.xdf", MINUTES)
        for work, minutes in ((ours, MINUTES), (plain, peer_minutes)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results.append(pool.submit(_measured, work, path, minutes).result())
    (ours_s, ours_gb), (peer_s, peer_gb) = results
    job = "Cleaning 35 min of 130 channels at 2048 Hz"
    scaled = f", scaled from {peer_minutes:g} min," * (peer_minutes < MINUTES)
    yield speed_row(job, ours_s, f"MNE and autoreject{scaled}", peer_s, 3)
    peer = f"MNE and autoreject {peer_gb:.1f} GB for {peer_minutes:g} min"
    yield Row(f"{job}: memory", f"{ours_gb:.2f} GB", peer, "2 GB", ours_gb <= 2)


if __name__ == "__main__":
    print(*run(MINUTES), sep="\n")
