"""What a benchmark reports, and how it times things."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One line of the table. A `bench_*` module offers `run() -> Iterable[Row]`."""

    job: str
    ours: str
    peer: str
    target: str
    met: bool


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
