"""What a benchmark reports, and how it times things."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Row:
    """One line of the table. A `bench_*` module offers `run() -> Iterable[Row]`."""

    job: str
    ours: str
    peer: str
    target: str
    met: bool


@dataclass(frozen=True)
class Cost:
    """Of one command in a process of its own, start-up included."""

    wall_s: float
    peak_gb: float
    output: str

    def __str__(self) -> str:
        return f"{self.wall_s:.3g} s, {self.peak_gb:.2f} GB"


def command_cost(*arguments: object) -> Cost:
    """Runs `wordlock`. Memory is polled: the kernel's own peak starts from the parent's."""
    command = [sys.executable, "-m", "wordlock.app", *map(str, arguments)]
    start_s, peak_bytes = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        while True:
            peak_bytes = max(peak_bytes, child.memory_info().rss)
            with suppress(subprocess.TimeoutExpired):
                output, errors = child.communicate(timeout=0.02)
                break
    assert child.returncode == 0, errors[-1000:]
    return Cost(time.perf_counter() - start_s, peak_bytes / 1e9, output)


def public_data(name: str) -> Path | None:
    """A folder in WORDLOCK_TEST_DATA. Without it, the rows that need it are left out."""
    folder = Path(os.environ.get("WORDLOCK_TEST_DATA", ""), name).resolve()
    if folder.is_dir():
        return folder
    print(f"Some rows are left out: WORDLOCK_TEST_DATA has no folder {name}.", file=sys.stderr)
    return None


def best_time_s(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several runs, which leaves out compilation and cold caches."""
    times_s = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def speed_row(job: str, ours_s: float, peer: str, peer_s: float, target_ratio: float) -> Row:
    ratio = peer_s / ours_s
    return Row(
        job,
        f"{ours_s:.3g} s ({ratio:,.1f}×)",
        f"{peer} {peer_s:.3g} s",
        f"{target_ratio:g}×",
        ratio >= target_ratio,
    )
