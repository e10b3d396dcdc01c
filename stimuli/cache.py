"""Where computed results are kept, and how a file is replaced without ever being half written."""

import contextlib
import hashlib
import io
import json
import os
import uuid
from pathlib import Path

import numpy as np
import platformdirs

CACHE_VERSION = 1


def cache_dir() -> Path:
    """The user's cache folder. Nothing derived from private text may go here."""
    return Path(os.environ.get("WORDLOCK_CACHE") or platformdirs.user_cache_dir("wordlock"))


def digest(*parts: object) -> str:
    """A file name that changes whenever one of the JSON-serialisable parts does."""
    return hashlib.sha256(json.dumps([CACHE_VERSION, *parts]).encode()).hexdigest()[:32]


def file_stamp(path: Path) -> list[object]:
    """What tells one state of a file, or of a folder's files, from another without reading it."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    """Replace `path` in one step, so that a reader or a crash never meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def save_array(path: Path, array: np.ndarray) -> None:
    """Cache an array if that is possible: a full or read-only folder only costs time."""
    buffer = io.BytesIO()
    np.save(buffer, array)
    with contextlib.suppress(OSError):
        write_atomically(path, buffer.getbuffer())


def load_array(path: Path) -> np.ndarray | None:
    """The cached array, mapped and not yet read, or None if it is absent or damaged."""
    try:
        return np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        return None
