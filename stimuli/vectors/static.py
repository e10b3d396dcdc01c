"""GloVe, word2vec and fastText vectors from their native files.

The files run to gigabytes and a study needs a few thousand rows. So a file is indexed once, and
only those rows are read. The index says nothing of which words were asked for.
"""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from ..cache import cache_dir, digest, file_stamp, load_array, save_array
from ..errors import StimulusError
from ..splitting import bare
from .named_files import fetch_named_file
from .names import ModelName

_BLOCK_BYTES = 1 << 20
_CLITIC = re.compile(r"'(s|d|m|re|ve|ll)", re.IGNORECASE)

File = IO[bytes] | gzip.GzipFile


@dataclass(frozen=True)
class _Layout:
    start: int
    """The byte at which the first entry begins."""
    n_dims: int
    n_binary_entries: int | None = None
    """None in a text file."""


def fetch_vectors(name: ModelName) -> Path:
    """The file of static vectors, downloaded first if it is given by name."""
    if name.is_named_static:
        return fetch_named_file(name.source)
    if not (path := Path(name.source).expanduser()).is_file():
        raise StimulusError(f"There is no file of word vectors {name.source}.")
    return path


def static_vectors(words: Sequence[str], path: Path) -> np.ndarray:
    """(n_words, n_dims), with NaN for each word that the file lacks."""
    spellings = {word: _spellings(word) for word in words}
    wanted = {spelling for options in spellings.values() for spelling in options}
    try:
        with path.open("rb") as file:
            is_packed = file.read(2) == b"\x1f\x8b"
        with gzip.open(path) if is_packed else path.open("rb") as file:
            layout = _read_layout(file)
            found = _look_up(file, layout, _index(file, layout, path), wanted)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise StimulusError(
            f"{path.name} is cut short, or is not a GloVe, word2vec or fastText .vec file. "
            "If it is a zip archive, unpack it."
        ) from error
    vectors = np.full((len(words), layout.n_dims), np.nan, dtype=np.float32)
    for row, word in enumerate(words):
        if spelling := next((option for option in spellings[word] if option in found), None):
            vectors[row] = found[spelling]
    return vectors


def _spellings(word: str) -> list[bytes]:
    """The entries to try for a word, best first. word2vec joins a phrase with underscores."""
    word = word.replace("’", "'")
    plain = word if _CLITIC.fullmatch(word) else bare(word).replace(" ", "_")
    forms = [f"{plain}.", plain] if "." in plain else [plain]
    return [spelling.encode() for form in forms for spelling in (form, form.lower())]


def _read_layout(file: File) -> _Layout:
    line = file.readline(_BLOCK_BYTES)
    first = line.removeprefix(b"\xef\xbb\xbf")
    start = len(line) - len(first)
    if header := re.fullmatch(rb"\s*(\d+) (\d+)\s*", first):
        start, first = len(line), file.readline(_BLOCK_BYTES)
        if not _is_text_entry(first) and 0 < int(header[2]) < _BLOCK_BYTES // 8:
            return _Layout(start, int(header[2]), int(header[1]))
    if not _is_text_entry(first):
        raise ValueError("the first line is not a word and its numbers")
    return _Layout(start, len(first.split()) - 1)


def _is_text_entry(line: bytes) -> bool:
    return bool(re.fullmatch(rb"\S+([ \t][-+\d.eE]+){2,}\s*", line))


def _index(file: File, layout: _Layout, path: Path) -> np.ndarray:
    """(2, n_entries): the checksums of the words, sorted, and the bytes at which they begin."""
    stored = cache_dir() / "indexes" / f"{digest(str(path.resolve()), file_stamp(path))}.npy"
    if (index := load_array(stored)) is None:
        file.seek(layout.start)
        scan = _text_entries if layout.n_binary_entries is None else _binary_entries
        pairs = ((zlib.crc32(word), start) for word, start in scan(file, layout))
        entries = np.fromiter(pairs, dtype=np.dtype((np.int64, 2)))
        index = np.ascontiguousarray(entries[entries[:, 0].argsort()].T)
        save_array(stored, index)
    return index


def _text_entries(file: File, layout: _Layout) -> Iterator[tuple[bytes, int]]:
    start, last = layout.start, b""
    for line in file:
        if not line.isspace():
            yield (last := line).split(None, 1)[0], start
        start += len(line)
    if len(last.split()) <= layout.n_dims:
        raise EOFError


def _binary_entries(file: File, layout: _Layout) -> Iterator[tuple[bytes, int]]:
    block, block_start, at, size = b"", layout.start, 0, 1 + 4 * layout.n_dims
    for _ in range(layout.n_binary_entries or 0):
        space = block.find(b" ", at)
        if space < 0 or space + size > len(block):
            block, block_start, at = block[at:] + file.read(_BLOCK_BYTES), block_start + at, 0
            space = block.index(b" ")
            if space + size > len(block):
                raise EOFError
        word = block[at:space].lstrip(b"\n")
        yield word, block_start + space - len(word)
        at = space + size


def _look_up(
    file: File, layout: _Layout, index: np.ndarray, wanted: set[bytes]
) -> dict[bytes, np.ndarray]:
    words = list(wanted)
    sums = [zlib.crc32(word) for word in words]
    ranges = zip(
        words, index[0].searchsorted(sums), index[0].searchsorted(sums, "right"), strict=True
    )
    places = [(start, word) for word, low, high in ranges for start in index[1, low:high].tolist()]
    found = {}
    # In the file's order, since a packed file can only be read forwards.
    for start, word in sorted(places):
        file.seek(start)
        if layout.n_binary_entries is None:
            entry, *values = file.readline().split()
            # A longer line is another entry, with a space in it, as GloVe 840B has.
            if entry == word and len(values) == layout.n_dims:
                found.setdefault(word, np.array(values, dtype=np.float32))
        elif file.read(len(word) + 1) == word + b" ":
            found.setdefault(word, np.frombuffer(file.read(4 * layout.n_dims), "<f4"))
    return found
