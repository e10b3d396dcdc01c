"""GloVe, word2vec and fastText vectors from their native files.

The files run to gigabytes and a study needs a few thousand rows, so only those are parsed.
"""

import contextlib
import gzip
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from ..errors import StimulusError
from ..hub import may_download_elsewhere
from ..splitting import bare
from .names import ModelName

_BLOCK_BYTES = 1 << 20


def fetch_vectors(name: ModelName) -> Path:
    """The file of static vectors, downloaded first if it is given by name."""
    if not name.is_named_static:
        if not Path(name.source).is_file():
            raise StimulusError(f"There is no file of word vectors {name.source}.")
        return Path(name.source)
    from gensim import downloader

    path = Path(downloader.BASE_DIR, name.source, f"{name.source}.gz")
    if not path.is_file() and may_download_elsewhere():
        # The downloader draws its progress on standard output, where our tables go.
        with contextlib.redirect_stdout(sys.stderr), contextlib.suppress(Exception):
            downloader.load(name.source, return_path=True)
    if not path.is_file():
        raise StimulusError(
            f"The vectors {name.source} could not be downloaded. Check the internet connection, "
            "or download the file yourself and give its path as the model."
        )
    return path


def static_vectors(words: Sequence[str], path: Path) -> np.ndarray:
    """(n_words, n_dims), with NaN for each word that the file lacks."""
    spellings = {word: _spellings(word) for word in words}
    wanted = {spelling for options in spellings.values() for spelling in options}
    try:
        with path.open("rb") as file:
            is_packed = file.read(2) == b"\x1f\x8b"
        with gzip.open(path) if is_packed else path.open("rb") as file:
            n_dims, found = _scan(file, wanted)
    except (ValueError, EOFError, gzip.BadGzipFile) as error:
        raise StimulusError(
            f"{path.name} is cut short, or is not a GloVe, word2vec or fastText .vec file."
        ) from error
    vectors = np.full((len(words), n_dims), np.nan, dtype=np.float32)
    for row, word in enumerate(words):
        if spelling := next((option for option in spellings[word] if option in found), None):
            vectors[row] = found[spelling]
    return vectors


def _spellings(word: str) -> list[bytes]:
    """The entries to try for a word, best first. word2vec joins a phrase with underscores."""
    plain = bare(word).replace("’", "'").replace(" ", "_")
    forms = [f"{plain}.", plain] if "." in plain else [plain]
    return [spelling.encode() for form in forms for spelling in (form, form.lower())]


def _scan(file: IO[bytes] | gzip.GzipFile, wanted: set[bytes]) -> tuple[int, dict]:
    first = file.readline(_BLOCK_BYTES).removeprefix(b"\xef\xbb\xbf")
    if header := re.fullmatch(rb"\s*(\d+) (\d+)\s*", first):
        n_entries, n_dims, start = int(header[1]), int(header[2]), len(first)
        first = file.readline(_BLOCK_BYTES)
        if not _is_text_entry(first):
            if not 0 < n_dims < _BLOCK_BYTES // 8:
                raise ValueError("implausible header")
            file.seek(start)
            return n_dims, dict(_binary_entries(file, n_entries, n_dims, wanted))
    if not _is_text_entry(first):
        raise ValueError("the first line is not a word and its numbers")
    n_dims, found, line = len(first.split()) - 1, {}, first
    while line:
        if (word := line[: line.find(b" ")]) in wanted and word not in found:
            values = line.split()[1:]
            if len(values) < n_dims:
                raise ValueError("short line")
            # A longer line is another entry, with a space in it, as GloVe 840B has.
            if len(values) == n_dims:
                found[word] = np.array(values, dtype=np.float32)
        line = file.readline()
    return n_dims, found


def _is_text_entry(line: bytes) -> bool:
    return bool(re.fullmatch(rb"\S+( [-+\d.eE]+){2,}\s*", line))


def _binary_entries(
    file: IO[bytes] | gzip.GzipFile, n_entries: int, n_dims: int, wanted: set[bytes]
) -> Iterator[tuple[bytes, np.ndarray]]:
    block, start = b"", 0
    for _ in range(n_entries):
        space = block.find(b" ", start)
        if space < 0 or space + 1 + 4 * n_dims > len(block):
            block, start = block[start:] + file.read(_BLOCK_BYTES), 0
            space = block.index(b" ")
            if space + 1 + 4 * n_dims > len(block):
                raise EOFError
        if (word := block[start:space].lstrip(b"\n")) in wanted:
            yield word, np.frombuffer(block, "<f4", n_dims, space + 1).copy()
        start = space + 1 + 4 * n_dims
