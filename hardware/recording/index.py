"""Finds the whole chunks of an XDF file without reading their samples, however it was damaged."""

import struct
from array import array
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from ..errors import HardwareError
from . import xdf

MAX_RATE_HZ = 1e6
_MAX_TEXT_BYTES = 2**30
_SECTOR_BYTES = 512
_SEARCH_BYTES = 2**20
_OF_A_STREAM = (xdf.SAMPLES, xdf.CLOCK_OFFSET, xdf.FOOTER)


@dataclass
class Damage:
    unfinished: bool = False
    """The file was never closed: its recorder was killed, or is still running."""
    n_tail_bytes: int = 0
    """Cut short at the end, and so left out."""
    n_skipped_bytes: int = 0
    """Unreadable, before the end."""


@dataclass
class IndexedStream:
    header: Element
    n_channels: int
    rate_hz: float
    value_type: str | None
    """None for text."""
    chunks: array = field(default_factory=lambda: array("q"))
    """Each numeric chunk's place in the file, its bytes and its samples, end to end."""
    texts: list[tuple[int, float, str]] = field(default_factory=list)
    """Each text sample's place in the file, its stamp (NaN if it has none) and its text."""
    clock_offsets: list[tuple[int, float, float]] = field(default_factory=list)
    """Each measurement's place in the file, its time and its value."""
    has_footer: bool = False

    def __post_init__(self) -> None:
        self.n_value_bytes = self.n_channels * np.dtype(self.value_type or "u1").itemsize

    @property
    def name(self) -> str:
        return self.header.findtext("name", "").strip()

    @property
    def type(self) -> str:
        return self.header.findtext("type", "").strip().lower()

    @property
    def n_samples(self) -> int:
        return sum(self.chunks[2::3]) + len(self.texts)


@dataclass
class Index:
    path: Path
    header: Element = field(default_factory=lambda: Element("info"))
    streams: dict[int, IndexedStream] = field(default_factory=dict)
    damage: Damage = field(default_factory=Damage)


def index_xdf(path: Path, is_enough: Callable[[Index], bool] | None = None) -> Index:
    """Index the whole file, or its head until `is_enough`."""
    with path.open("rb") as file:
        if file.read(len(xdf.MAGIC)) != xdf.MAGIC:
            raise HardwareError(f"{path} is empty or is not an XDF recording.")
        return _Scanner(path, file).scan(is_enough)


class _Scanner:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._file = file
        self._index = Index(path)
        self._size = file.seek(0, 2)
        self._end = self._written_end()
        self._latest: IndexedStream | None = None
        self._unreadable: set[int] = set()
        """Streams whose header makes no sense. They must not cost the others their chunks."""

    def scan(self, is_enough: Callable[[Index], bool] | None) -> Index:
        index, place = self._index, len(xdf.MAGIC)
        while place < self._end:
            try:
                place = self._take_chunk(place)
            except (ValueError, LookupError, struct.error, ParseError):
                place = self._skip_damage(place)
            if is_enough and is_enough(index):
                break
        index.damage.n_tail_bytes += self._size - self._end
        index.damage.unfinished = not all(stream.has_footer for stream in index.streams.values())
        return index

    def _read(self, place: int, n_bytes: int) -> bytes:
        self._file.seek(place)
        return self._file.read(n_bytes if place + n_bytes < self._end else self._end - place)

    def _written_end(self) -> int:
        """After a power cut, the sectors that never reached the disk can read as zeros."""
        end = self._size
        while end:
            start = self._file.seek(max(end - 16 * _SECTOR_BYTES, 0))
            if kept := self._file.read(end - start).rstrip(b"\0"):
                return min(-(-(start + len(kept)) // _SECTOR_BYTES) * _SECTOR_BYTES, self._size)
            end = start
        return 0

    def _take_chunk(self, place: int) -> int:
        """Index the chunk at `place`, and say where the next one starts."""
        head = self._read(place, xdf.LONGEST_HEAD)
        length, at = xdf.read_varint(head, 0)
        end = place + at + length
        (tag,) = struct.unpack_from("<H", head, at)
        (stream_id,) = struct.unpack_from("<I", head, at + 2)
        if tag in _OF_A_STREAM and stream_id in self._unreadable and length >= 6:
            self._index.damage.n_skipped_bytes += len(self._content(place, end))
        elif tag == xdf.SAMPLES:
            stream = self._index.streams[stream_id]
            n_samples, at = xdf.read_varint(head, at + 6)
            if stream.value_type:
                return self._take_numbers(stream, place + at, end, n_samples)
            stream.texts += _texts(stream, place, self._content(place + at, end), n_samples)
        else:
            self._take_description(tag, place, self._content(place + at + 2, end))
        self._latest = None
        return end

    def _content(self, start: int, end: int) -> bytes:
        if not start <= end <= min(self._end, start + _MAX_TEXT_BYTES):
            raise ValueError
        return self._read(start, end - start)

    def _take_numbers(self, stream: IndexedStream, start: int, end: int, n_samples: int) -> int:
        n_stamp_bytes = end - start - n_samples * (1 + stream.n_value_bytes)
        if n_stamp_bytes % 8 or not 0 <= n_stamp_bytes <= 8 * n_samples:
            raise ValueError
        n_bytes = end - start
        if end > self._end:
            if self._next_boundary(start) is not None:
                raise ValueError
            is_stamped = n_stamp_bytes == 8 * n_samples
            n_samples = (self._end - start) // (9 + stream.n_value_bytes) if is_stamped else 0
            n_bytes = n_samples * (9 + stream.n_value_bytes)
            self._index.damage.n_tail_bytes += self._end - start - n_bytes
        if n_samples:
            stream.chunks.extend((start, n_bytes, n_samples))
        self._latest = stream if n_samples else None
        return end

    def _take_description(self, tag: int, place: int, content: bytes) -> None:
        streams = self._index.streams
        if tag == xdf.FILE_HEADER:
            with suppress(ParseError):
                self._index.header = _parse(content)
        elif tag == xdf.STREAM_HEADER:
            (stream_id,) = struct.unpack_from("<I", content)
            try:
                streams.setdefault(stream_id, _stream(_parse(content[4:])))
            except (ValueError, KeyError, ParseError):
                if stream_id in streams:
                    raise
                self._unreadable.add(stream_id)
        elif tag == xdf.CLOCK_OFFSET:
            stream_id, time_s, offset_s = struct.unpack("<Idd", content)
            if xdf.is_time(time_s) and xdf.is_time(offset_s):
                streams[stream_id].clock_offsets.append((place, time_s, offset_s))
        elif tag == xdf.FOOTER and content.rstrip().endswith(b">"):
            streams[struct.unpack_from("<I", content)[0]].has_footer = True
        elif tag != xdf.BOUNDARY or len(content) != len(xdf.BOUNDARY_BYTES):
            raise ValueError

    def _skip_damage(self, place: int) -> int:
        damage, resumed = self._index.damage, self._next_boundary(place + 1)
        if self._latest and not (resumed is None and self._is_cut_short(place)):
            # Nonsense where a chunk should start: the damage may have begun in the one before.
            place = self._latest.chunks[-3]
            del self._latest.chunks[-3:]
        self._latest = None
        if resumed is None:
            damage.n_tail_bytes += self._end - place
            return self._end
        damage.n_skipped_bytes += resumed - place
        return resumed

    def _is_cut_short(self, place: int) -> bool:
        head = self._read(place, xdf.LONGEST_HEAD)
        if head[0] not in xdf.VARINT_WIDTHS:
            return False
        return len(head) < xdf.LONGEST_HEAD or place + sum(xdf.read_varint(head, 0)) > self._end

    def _next_boundary(self, place: int) -> int | None:
        """Where the chunk after the next boundary starts."""
        for start in range(place, self._end, _SEARCH_BYTES):
            found = self._read(start, _SEARCH_BYTES + xdf.LONGEST_HEAD).find(xdf.BOUNDARY_BYTES)
            if found >= 0:
                return start + found + len(xdf.BOUNDARY_BYTES)
        return None


def _parse(content: bytes) -> Element:
    return fromstring(content.decode("utf-8", "replace"))


def _stream(header: Element) -> IndexedStream:
    n_channels = int(header.findtext("channel_count", ""))
    rate_hz = float(header.findtext("nominal_srate", ""))
    value_format = header.findtext("channel_format", "").strip()
    if not (0 < n_channels < 2**24 and isfinite(rate_hz) and 0 <= rate_hz <= MAX_RATE_HZ):
        raise ValueError
    value_type = None if value_format == "string" else xdf.VALUE_TYPES[value_format]
    return IndexedStream(header, n_channels, rate_hz, value_type)


def _texts(
    stream: IndexedStream, place: int, content: bytes, n_samples: int
) -> list[tuple[int, float, str]]:
    rows, at = [], 0
    for _ in range(n_samples):
        n_stamp_bytes = content[at]
        (stamp_s,) = struct.unpack_from("<d", content, at + 1) if n_stamp_bytes else (np.nan,)
        at += 9 if n_stamp_bytes else 1
        cells = []
        for _ in range(stream.n_channels):
            length, at = xdf.read_varint(content, at)
            cells.append(content[at : at + length].decode("utf-8", "replace"))
            at += length
        rows.append((place, stamp_s, " ".join(cells)))
    if at != len(content):
        raise ValueError
    return rows
