"""Runs each benchmark in a fresh process on one thread and prints one table.

`python -m benchmarks rsa tfce` runs only those.
"""

import os
import pkgutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from .harness import Row

PREFIX = "bench_"


def measure(name: str) -> list[Row]:
    return list(import_module(f"{__package__}.{PREFIX}{name}").run())


def format_row(row: Row) -> str:
    return f"| {row.job} | {row.ours} | {row.peer} | {row.target} | {'yes' if row.met else 'NO'} |"


def main() -> None:
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    names = sys.argv[1:] or [name.removeprefix(PREFIX) for name in modules if PREFIX in name]
    rows: list[Row] = []
    failed = []
    for name in names:
        start_s = time.perf_counter()
        try:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                measured = pool.submit(import_module(f"{__package__}.__main__").measure, name)
                rows += (new_rows := measured.result())
            print(*map(format_row, new_rows), sep="\n", file=sys.stderr)
        except Exception as error:
            failed.append(f"{name} failed: {error!r}")
        print(f"{name} took {time.perf_counter() - start_s:.0f} s", file=sys.stderr)
    print("\n| Job | Wordlock | Peer | Target | Met |\n|---|---|---|---|---|")
    print(*map(format_row, rows), sep="\n")
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()
