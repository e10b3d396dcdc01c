"""A new file that only ever grows by whole writes, and that reaches the disk twice a second."""

import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from ..errors import HardwareError

SYNC_INTERVAL_S = 0.4


class DurableFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.n_bytes = self.n_synced_bytes = 0
        self.sync_error: OSError | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = path.open("xb", buffering=0)
        except FileExistsError:
            raise HardwareError(
                f"{path} already exists, and a recording is never overwritten. Choose another name."
            ) from None
        self._synced_at_s = time.monotonic()
        self._closing = threading.Event()
        # A thread of its own, because a sync can take longer than a kill may lose.
        self._syncer = threading.Thread(target=self._keep_synced, name="disk sync", daemon=True)
        self._syncer.start()

    @property
    def unsynced_s(self) -> float:
        """How much a power cut would lose now."""
        return time.monotonic() - self._synced_at_s

    @property
    def free_bytes(self) -> int:
        try:
            return shutil.disk_usage(self.path.parent).free
        except OSError:  # The drive was unplugged.
            return 0

    def append(self, data: bytes) -> None:
        """Write all of `data`, or raise OSError and leave the file as it was."""
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            self._file.seek(self.n_bytes)
            self._file.truncate()
            raise
        self.n_bytes += len(data)

    def close(self) -> None:
        self._closing.set()
        self._syncer.join()
        self._sync()
        self._file.close()

    def _keep_synced(self) -> None:
        # The file's name must survive a power cut too. Windows cannot open a folder, nor needs to.
        with suppress(OSError):
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        while not self._closing.wait(SYNC_INTERVAL_S):
            self._sync()

    def _sync(self) -> None:
        started_s, n_bytes = time.monotonic(), self.n_bytes
        try:
            if n_bytes > self.n_synced_bytes:
                os.fsync(self._file.fileno())
        except OSError as error:
            self.sync_error = error
        else:
            self.n_synced_bytes, self._synced_at_s, self.sync_error = n_bytes, started_s, None
