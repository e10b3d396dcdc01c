"""Where computed results are kept, and under which names."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

import numpy as np
import platformdirs

from .atomic import replacing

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


def save_array(path: Path, array: np.ndarray) -> None:
    """Cache an array if that is possible: a full or read-only folder only costs time."""
    with contextlib.suppress(OSError), replacing(path) as file:
        np.save(file, array, allow_pickle=False)


def load_array(path: Path) -> np.ndarray | None:
    """The cached array, mapped and not yet read, or None if it is absent or damaged."""
    try:
        return np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        return None
