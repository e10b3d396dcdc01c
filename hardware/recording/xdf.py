"""XDF 1.0's bytes, and the parts of the format that are Wordlock's own (see docs/formats.md)."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 1

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, FOOTER = range(1, 7)
BOUNDARY_BYTES = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")
VARINT_WIDTHS = (1, 4, 8)
LONGEST_HEAD = 24
"""The bytes before a chunk's first sample: its length, tag, stream and count."""
VALUE_TYPES = {
    "int8": "<i1",
    "int16": "<i2",
    "int32": "<i4",
    "int64": "<i8",
    "float32": "<f4",
    "double64": "<f8",
}

EEG_ID, BLOCKS_ID, MARKERS_ID, LOG_ID, GAZE_ID = range(1, 6)
LOG_NAME = "Wordlock log"
BLOCK_COLUMNS = ("first_sample", "n_samples", "n_lost_before", "new_segment", "device_timed")
"""The Blocks stream has one row a block, stamped with its arrival time."""


def stamped_row(value_type: str, n_channels: int) -> np.dtype:
    """A sample that carries its own time."""
    return np.dtype([("flag", "u1"), ("time_s", "<f8"), ("values", value_type, (n_channels,))])


def chunk(tag: int, content: bytes, stream_id: int | None = None) -> bytes:
    head = struct.pack("<H", tag) if stream_id is None else struct.pack("<HI", tag, stream_id)
    return b"".join((_varint(len(head) + len(content)), head, content))


def numbers_chunk(stream_id: int, times_s: NDArray, values: NDArray) -> bytes:
    rows = np.empty(len(values), stamped_row(values.dtype.newbyteorder("<").str, values.shape[1]))
    rows["flag"], rows["time_s"], rows["values"] = 8, times_s, values
    return chunk(SAMPLES, _varint(len(rows)) + rows.tobytes(), stream_id)


def strings_chunk(stream_id: int, rows: Sequence[tuple[float, str]]) -> bytes:
    parts = [_varint(len(rows))]
    for time_s, text in rows:
        encoded = text.encode("utf-8", "replace")
        parts += (struct.pack("<Bd", 8, time_s), _varint(len(encoded)), encoded)
    return chunk(SAMPLES, b"".join(parts), stream_id)


def is_time(seconds: Any) -> Any:
    """Whether a number, or each of an array, could be a clock's reading. NaN is not."""
    return abs(seconds) < 1e13


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The number at `at`, and where it ends."""
    end = at + 1 + data[at]
    if data[at] not in VARINT_WIDTHS or end > len(data):
        raise ValueError
    return int.from_bytes(data[at + 1 : end], "little"), end


def _varint(value: int) -> bytes:
    return struct.pack("<BB", 1, value) if value < 256 else struct.pack("<BI", 4, value)
