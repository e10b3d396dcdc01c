"""The online thread: runs `LiveResults` beside the recorder without ever holding it up."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ...hardware.ring import Chunk, RingBuffer
from ...hardware.stream import StreamInfo
from .results import LiveResults
from .settings import OnlineSettings
from .updates import OnlineFailure

if TYPE_CHECKING:
    import pandas as pd

# Handling a tenth of a second at once costs a fraction of handling each block.
_INTERVAL_S = 0.1


class AcquiredData(Protocol):
    """The part of an `Acquisition` that is read here."""

    @property
    def ring(self) -> RingBuffer: ...

    @property
    def first_recorded_index(self) -> int | None: ...

    @property
    def markers(self) -> Sequence[tuple[float, str]]: ...


class OnlineThread:
    """Publishes `Quality` and the classes of `updates`. Raises AnalysisError for bad settings."""

    def __init__(
        self,
        acquisition: AcquiredData,
        stream: StreamInfo,
        settings: OnlineSettings,
        mains_hz: float,
        words: "pd.DataFrame | None",
        publish: Callable[[object], None],
    ) -> None:
        self._acquisition = acquisition
        self._results = LiveResults(stream, settings, mains_hz, words)
        self._publish = publish
        self._cursor = acquisition.ring.cursor(from_oldest=True)
        self._n_markers = 0
        self._failure: OnlineFailure | None = None
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="online", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Returns once all that has arrived is processed."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def set_bad(self, name: str, bad: bool) -> None:
        with self._lock:
            self._results.set_bad(name, bad)

    def snapshot(self) -> list[object]:
        """The updates that bring a late console up to date."""
        with self._lock:
            return [self._failure] if self._failure else self._results.snapshot()

    def save_epochs(self, path: Path) -> Path | None:
        """After `stop`, write an `-epo.fif` file and return its path; None without epochs."""
        with self._lock:
            return self._results.save_epochs(path)

    def _run(self) -> None:
        try:
            while not self._stopping.wait(_INTERVAL_S):
                self._step(final=False)
            self._step(final=True)
        except Exception as error:  # Whatever it was, the recording must go on.
            self._failure = OnlineFailure(f"{type(error).__name__}: {error}")
            self._publish(self._failure)

    def _step(self, final: bool) -> None:
        with self._lock:
            markers = self._acquisition.markers[self._n_markers :]
            self._n_markers += len(markers)
            for time_s, text in markers:
                self._results.add_marker(time_s, text)
            end_index = self._acquisition.ring.n_written
            while self._cursor.index < end_index and (chunk := self._cursor.read()):
                self._feed(chunk)
            updates = self._results.take_updates(final)
        # Outside the lock, since a publisher may be taking a snapshot under a lock of its own.
        for update in updates:
            self._publish(update)

    def _feed(self, chunk: Chunk) -> None:
        """The filters start afresh with the recording, so that it alone determines the epochs."""
        first_index = self._acquisition.first_recorded_index
        cut = -1 if first_index is None else first_index - chunk.first_index
        if 0 < cut < len(chunk.samples):
            self._results.feed(chunk.samples[:cut], chunk.times_s[:cut], chunk.after_gap)
            self._results.feed(chunk.samples[cut:], chunk.times_s[cut:], after_gap=True)
        else:
            self._results.feed(chunk.samples, chunk.times_s, chunk.after_gap or cut == 0)
