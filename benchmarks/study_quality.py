"""How soon planted electrode faults are named, and what untouched recordings are accused of.

`python -m benchmarks.study_quality FILE...` plants each fault of tests/analysis/planted_faults.py
100 times, at a random channel and moment, in simulated EEG and in each recording.
Electrodes that are bad already are left out of the planting.
"""

import sys
from pathlib import Path

import numpy as np

from tests.analysis.planted_faults import KINDS, load_recording, planted_delays_s, without_channel
from tests.analysis.simulated_eeg import simulate_reading
from wordlock.analysis.quality.summary import summarize_quality

N_TRIALS = 100
SEED = 2
"""Not one that the thresholds were chosen on."""


def main() -> None:
    recordings = {}
    for n_channels in (8, 32):
        reading = simulate_reading(n_channels, n_words=240, seed=SEED)
        recordings[f"simulated, {n_channels}"] = without_channel(
            reading.stream, reading.samples, reading.bad_channel
        )
    recordings |= {Path(name).name: load_recording(Path(name)) for name in sys.argv[1:]}
    print("| Recording |", " | ".join(KINDS), "| median | untouched |")
    for name, (stream, samples) in recordings.items():
        summary, good = summarize_quality(stream, [samples]), (stream, samples)
        for bad in summary.bad_channels():
            good = without_channel(*good, bad)
        delays_s = np.array([planted_delays_s(*good, kind, N_TRIALS, SEED) for kind in KINDS])
        shares = " | ".join(f"{share:.0%}" for share in (delays_s <= 3).mean(axis=1))
        accused = [f"{c.fault} ({c.faulty_share:.0%})" for c in summary.channels if c.fault]
        found = [*accused, *summary.cap_shares]
        print(f"| {name} | {shares} | {np.median(delays_s):.1f} s | {found} |", flush=True)


if __name__ == "__main__":
    main()
