"""Replaces a file in one step, so that a reader or a crash never meets half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[IO[bytes]]:
    """A draft that takes the place of `path` once it is whole. A link is replaced, not followed.

    Only this user can read a `private` file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with open(draft, "x+b", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | memoryview, private: bool = False) -> None:
    with replacing(path, private) as file:
        file.write(content)
