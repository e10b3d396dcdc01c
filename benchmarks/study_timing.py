"""How far markers land from the truth over simulated hours. Run: python -m benchmarks.study_timing

Each hour has 2,200 words, a crystal 340 ppm slow that also wanders by 1 ms, exponential network
jitter, a stall of 2 s, and losses of 20 ms, 300 ms and 5 s that the device hides.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.hardware.made_runs import Amplifier, marker_errors_s, reading_markers
from wordlock.hardware.recording.reader import open_recording

LOSSES = {700.3: 0.02, 1500.1: 0.3, 2600.7: 5.0}
LINKS = [
    ("BioSemi, 2048 Hz, triggers", 2048, 16, 0.002, True),
    ("BioSemi, 2048 Hz", 2048, 16, 0.002, False),
    ("BEATS, 4000 Hz", 4000, 160, 0.002, False),
    ("BEATS, 250 Hz", 250, 160, 0.002, False),
    ("500 Hz, slow network", 500, 20, 0.010, False),
    ("BEATS, 250 Hz, slow network", 250, 160, 0.010, False),
]


def main(n_hours: int) -> None:
    print("| Link | Packet | Mean jitter | Median error | Worst error | Gaps found | False gaps |")
    for name, rate_hz, packet, jitter_s, triggers in LINKS:
        errors_ms, n_found, n_false = [], 0, 0
        for seed in range(n_hours):
            markers = reading_markers(n_texts=22, n_words=100, word_s=1.58, seed=seed)
            amplifier = Amplifier(
                rate_hz,
                rate_hz * (1 - 340e-6),
                wander_s=0.001,
                packet=packet,
                jitter_s=jitter_s,
                losses=LOSSES,
                stalls={1000: 2.0},
                triggers=triggers,
                seed=2 * seed,
            )
            with TemporaryDirectory() as folder:
                recording = open_recording(amplifier.record(Path(folder, "hour.xdf"), markers))
                errors_ms += list(1000 * np.abs(marker_errors_s(recording, amplifier, markers)))
            onsets_s = np.array([gap.onset_s for gap in recording.timeline.gaps])
            found = sum(bool((np.abs(onsets_s - onset_s) < 2).any()) for onset_s in LOSSES)
            n_found, n_false = n_found + found, n_false + len(onsets_s) - found
        print(
            f"| {name} | {1000 * packet / rate_hz:.0f} ms | {1000 * jitter_s:g} ms "
            f"| {np.median(errors_ms):.2f} ms | {max(errors_ms):.2f} ms "
            f"| {n_found} of {len(LOSSES) * n_hours} | {n_false} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
