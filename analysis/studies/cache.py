"""Keeps each step's result, so that only steps whose inputs changed are computed again."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import joblib

T = TypeVar("T")


@cache
def _code_version() -> str:
    """Changes with any edit to the code that reads or analyses data, so no result outlives it."""
    here = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for folder in (here, here.parent / "hardware"):
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def file_stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Stands for the files' contents among a step's inputs, without reading gigabytes."""
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def fingerprint(*inputs: object) -> str:
    """A short text that differs whenever the inputs do."""
    return str(joblib.hash(inputs, hash_name="sha1"))


@dataclass(frozen=True)
class StepCache:
    """One file a step, replaced when its inputs change, so the folder does not grow."""

    folder: Path

    def within(self, name: str) -> "StepCache":
        return StepCache(self.folder / f"_{quote(name, safe='')}")

    def get(
        self, step: str, inputs: object, compute: Callable[[], T], outputs: Iterable[Path] = ()
    ) -> T:
        """The result for these inputs. `outputs` are files that `compute` also writes."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{quote(step, safe='')}.pickle"
        # Unpickling can run code. The folder's place and inode are in the key so that a cache
        # which arrives inside someone else's study is never opened.
        home = (str(self.folder.resolve()), self.folder.stat().st_ino)
        key = fingerprint(_code_version(), home, inputs).encode()
        if path.exists() and all(output.exists() for output in outputs):
            with path.open("rb") as file:
                if file.read(len(key)) == key:
                    try:
                        return pickle.load(file)
                    except (pickle.UnpicklingError, EOFError, AttributeError, ImportError):
                        pass  # Damaged, or written with other versions of the libraries.
        # An interrupted step must not leave the old entry vouching for half-written outputs.
        path.unlink(missing_ok=True)
        result = compute()
        partial = path.with_suffix(f".{os.getpid()}.partial")
        try:
            with partial.open("wb") as file:
                file.write(key)
                pickle.dump(result, file, protocol=5)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return result
