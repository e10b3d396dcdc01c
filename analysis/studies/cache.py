"""Keeps each step's result, so that only steps whose inputs changed are computed again.

Unpickling can run code, and a folder of results may come from anyone. So each entry is signed
with a key that stays in the user's cache folder, and one that fails the check is never loaded.
"""

import hashlib
import hmac
import pickle
import re
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import IO, Any, TypeVar

import joblib

from ...stimuli.atomic import replacing, write_atomically
from ...stimuli.cache import cache_dir, digest, file_stamp
from ..threads import one_thread

T = TypeVar("T")

KEY_FILE = "results.key"
DIGEST_BYTES = 32
LIBRARIES = ("mne", "numpy", "pandas", "scipy")


@cache
def _code_version() -> str:
    """Changes with the code that reads or analyses data, so that no result outlives it."""
    here = Path(__file__).parents[1]
    code = hashlib.sha256(" ".join(map(metadata.version, LIBRARIES)).encode())
    for folder in (here, here.parent / "hardware"):
        for path in sorted(folder.rglob("*.py")):
            code.update(path.read_bytes())
    return code.hexdigest()


def file_stamps(paths: Iterable[Path]) -> list[object]:
    """Stands for the files' contents among a step's inputs, without reading gigabytes."""
    return [file_stamp(path) for path in paths]


def fingerprint(*inputs: object) -> str:
    """A short text that differs whenever the inputs do."""
    return str(joblib.hash(inputs, hash_name="sha1"))


@dataclass(frozen=True)
class StepCache:
    """One file a step, replaced when its inputs change, so the folder does not grow.

    An entry is a label for its inputs, the signature of its pickle, and the pickle.
    """

    folder: Path

    def within(self, name: str) -> "StepCache":
        return StepCache(self.folder / _file_name(name))

    def get(
        self, step: str, inputs: object, compute: Callable[[], T], outputs: Iterable[Path] = ()
    ) -> T:
        """The result for these inputs. `outputs` are files that `compute` also writes."""
        path = self.folder / f"{_file_name(step)}.pickle"
        subject = fingerprint(_code_version(), str(self.folder.resolve()), step, inputs)
        key = hmac.digest(_user_key(), subject.encode(), "sha256")
        label = hashlib.sha256(key).digest()
        if path.is_file() and all(output.exists() for output in outputs):
            with path.open("rb") as file:
                if file.read(DIGEST_BYTES) == label and _is_signed(file, key):
                    file.seek(2 * DIGEST_BYTES)
                    return pickle.load(file)
        # An interrupted step must not leave the old entry vouching for half-written outputs.
        path.unlink(missing_ok=True)
        with one_thread():
            result = compute()
        with replacing(path) as file:
            file.seek(2 * DIGEST_BYTES)
            pickle.dump(result, file, protocol=5)
            signature = _signature(file, key)
            file.seek(0)
            file.write(label + signature)
        return result


def _user_key() -> bytes:
    """Read each time, so that processes which make one at once soon agree.

    Where none can be kept, each key is new and every step is computed again.
    """
    path = cache_dir() / KEY_FILE
    with suppress(OSError):
        if len(key := path.read_bytes()) == DIGEST_BYTES:
            return key
    key = secrets.token_bytes(DIGEST_BYTES)
    with suppress(OSError):
        write_atomically(path, key, private=True)
    return key


def _is_signed(file: IO[bytes], key: bytes) -> bool:
    return hmac.compare_digest(file.read(DIGEST_BYTES), _signature(file, key))


def _signature(file: Any, key: bytes) -> bytes:
    file.seek(2 * DIGEST_BYTES)
    return hashlib.file_digest(file, lambda: hmac.new(key, digestmod="sha256")).digest()


def _file_name(name: str) -> str:
    """Short and legal on every system, and distinct even where letter case is ignored."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[:32]}_{digest(name)[:8]}"
