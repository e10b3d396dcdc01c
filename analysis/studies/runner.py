"""Runs one function for each participant: here, on local cores, or on a Dask cluster."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, TypeVar

import mne
from tqdm import tqdm

from ...hardware.errors import HardwareError
from ...stimuli.errors import StimulusError
from ..errors import AnalysisError
from ..threads import one_thread

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10
MAX_ON_WINDOWS = 61
"""A pool of more processes is refused there."""
PROCESS_DIED = "The process that analysed it stopped, perhaps for lack of memory."


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class Runner:
    jobs: int = 1
    """How many participants to work on at once on this computer."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers see the study at the same path."""

    def run(
        self, work: Callable[[Task], Result], tasks: Mapping[str, Task], label: str = "Participants"
    ) -> tuple[dict[str, Result], dict[str, str]]:
        """The results of the tasks that worked, and the reasons of those that did not, by name.

        `work` is a module-level function, and tasks and results can be pickled.
        """
        if self.scheduler:
            stream = _on_cluster(work, tasks, self.scheduler)
        elif self.jobs > 1 and len(tasks) > 1:
            stream = _on_cores(work, tasks, self.jobs)
        else:
            stream = ((name, _attempt(work, task)) for name, task in tasks.items())
        done = dict(tqdm(stream, desc=label, total=len(tasks), disable=None))
        return (
            {name: done[name] for name in tasks if not isinstance(done[name], Failure)},
            {name: done[name].reason for name in tasks if isinstance(done[name], Failure)},
        )


def _attempt(work: Callable[[Any], Any], task: object) -> Any:
    try:
        # One thread gives the same rounding, and so the same numbers, wherever the work runs.
        with mne.use_log_level("ERROR"), one_thread():
            return work(task)
    except (AnalysisError, HardwareError, StimulusError, OSError) as error:
        return Failure(str(error))
    except Exception as error:  # Libraries raise anything on damaged data; the rest must go on.
        return Failure(f"The analysis failed ({type(error).__name__}: {error}).")


def _on_cores(
    work: Callable[[Any], Any], tasks: Mapping[str, object], jobs: int
) -> Iterator[tuple[str, Any]]:
    n_processes = min(jobs, len(tasks), MAX_ON_WINDOWS if sys.platform == "win32" else jobs)
    pool = ProcessPoolExecutor(
        n_processes,
        multiprocessing.get_context("spawn"),
        # Ctrl-C reaches the workers too, and each would print a traceback. They are ended below.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    others = set(multiprocessing.active_children())
    lost = []
    try:
        names = {pool.submit(_attempt, work, task): name for name, task in tasks.items()}
        for future in as_completed(names):
            try:
                yield names[future], future.result()
            except BrokenProcessPool:
                lost.append(names[future])
    finally:
        # After Ctrl-C, waiting for the running tasks could take minutes.
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        pool.shutdown(cancel_futures=True)
    if len(tasks) == 1:
        yield from ((name, Failure(PROCESS_DIED)) for name in lost)
    else:
        # One dead process breaks the whole pool. Alone, only the task at fault dies again.
        for name in lost:
            yield from _on_cores(work, {name: tasks[name]}, 1)


def _on_cluster(
    work: Callable[[Any], Any], tasks: Mapping[str, object], address: str
) -> Iterator[tuple[str, Any]]:
    import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AnalysisError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    with client:
        if not client.nthreads():
            print(f"Waiting for workers to join {address}.", file=sys.stderr)
        parcels = {name: _Parcel(work, task) for name, task in tasks.items()}
        names = {client.submit(parcel, pure=False): name for name, parcel in parcels.items()}
        for future in distributed.as_completed(names, loop=client.loop):
            try:
                yield names[future], future.result()
            except distributed.KilledWorker:
                yield names[future], Failure(PROCESS_DIED)
            except Exception as error:  # The work itself is guarded, so this is the cluster.
                raise AnalysisError(
                    f"The cluster at {address} could not run the analysis ({error}). Its "
                    "scheduler and workers need this version of Wordlock. Finished steps are "
                    "kept, so the same command continues."
                ) from error


@dataclass(frozen=True)
class _Parcel:
    """Hides a task from Dask, which would otherwise take its dataclasses and tuples apart."""

    work: Callable[[Any], Any]
    task: object

    def __call__(self) -> Any:
        return _attempt(self.work, self.task)
