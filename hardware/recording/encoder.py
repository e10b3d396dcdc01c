"""Turns what the recorder was given into XDF chunks. It touches no file and no thread."""

import struct
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from ..stream import Channel, StreamInfo
from . import xdf
from .headers import stream_header, to_xml

_BOUNDARY_INTERVAL_S = 5.0


@dataclass
class Batch:
    """What came in since the last write."""

    samples: list[NDArray] = field(default_factory=list)
    times_s: list[NDArray] = field(default_factory=list)
    blocks: list[tuple[float, ...]] = field(default_factory=list)
    """Each block's arrival time, then its `xdf.BLOCK_COLUMNS`."""
    markers: list[tuple[float, str]] = field(default_factory=list)
    log: list[tuple[float, str]] = field(default_factory=list)
    gaze: list[tuple[StreamInfo, NDArray, NDArray]] = field(default_factory=list)
    n_bytes: int = 0


@dataclass
class _Tally:
    first_s: float = 0.0
    last_s: float = 0.0
    n_samples: int = 0
    offset_at_s: float = -np.inf


class Encoder:
    def __init__(self) -> None:
        self._tallies: dict[int, _Tally] = {}

    def start(
        self, stream: StreamInfo | None, latency_s: float, photodiode: str, started: datetime | None
    ) -> bytes:
        header = {
            "version": "1.0",
            "datetime": (started or datetime.now()).astimezone().isoformat(timespec="seconds"),
            "wordlock": {"format": xdf.FORMAT_VERSION, "version": version("wordlock")},
        }
        parts = [xdf.MAGIC, xdf.chunk(xdf.FILE_HEADER, to_xml(header))]
        if stream:
            parts.append(
                self._declare(
                    xdf.EEG_ID,
                    stream,
                    "EEG",
                    "float32" if stream.dtype == "float32" else "double64",
                    device=stream.device,
                    full_scale_uv=stream.full_scale_uv,
                    latency_s=latency_s,
                    photodiode=photodiode,
                )
            )
            blocks = _irregular("Wordlock blocks", *xdf.BLOCK_COLUMNS)
            parts.append(self._declare(xdf.BLOCKS_ID, blocks, "Blocks", "double64"))
        markers, log = _irregular("Wordlock markers", "marker"), _irregular(xdf.LOG_NAME, "entry")
        parts.append(self._declare(xdf.MARKERS_ID, markers, "Markers", "string"))
        parts.append(self._declare(xdf.LOG_ID, log, "Log", "string"))
        return b"".join(parts)

    def encode(self, batch: Batch) -> bytes:
        parts = []
        for stream_id, rows in ((xdf.LOG_ID, batch.log), (xdf.MARKERS_ID, batch.markers)):
            if rows:
                parts.append(self._count(stream_id, rows[0][0], rows[-1][0], len(rows)))
                parts.append(xdf.strings_chunk(stream_id, rows))
        if batch.blocks:
            blocks, times_s = np.array(batch.blocks, float), np.concatenate(batch.times_s)
            # Nothing comes between these two, so a reader that finds the samples has their blocks.
            parts.append(self._count(xdf.BLOCKS_ID, blocks[0, 0], blocks[-1, 0], len(blocks)))
            parts.append(self._count(xdf.EEG_ID, times_s[0], times_s[-1], len(times_s)))
            parts.append(xdf.numbers_chunk(xdf.BLOCKS_ID, blocks[:, 0], blocks[:, 1:]))
            parts.append(xdf.numbers_chunk(xdf.EEG_ID, times_s, np.concatenate(batch.samples)))
        for stream, samples, times_s in batch.gaze:
            if xdf.GAZE_ID not in self._tallies:
                parts.append(self._declare(xdf.GAZE_ID, stream, "Gaze", "double64"))
            parts.append(self._count(xdf.GAZE_ID, times_s[0], times_s[-1], len(times_s)))
            parts.append(xdf.numbers_chunk(xdf.GAZE_ID, times_s, samples))
        return b"".join(parts)

    def finish(self) -> bytes:
        footers = {
            stream_id: {
                "first_timestamp": float(tally.first_s),
                "last_timestamp": float(tally.last_s),
                "sample_count": tally.n_samples,
            }
            for stream_id, tally in self._tallies.items()
        }
        return b"".join(xdf.chunk(xdf.FOOTER, to_xml(footers[i]), i) for i in footers)

    def _declare(
        self, stream_id: int, stream: StreamInfo, kind: str, value_format: str, **ours: object
    ) -> bytes:
        self._tallies[stream_id] = _Tally()
        header = stream_header(stream, kind, value_format, **ours)
        return xdf.chunk(xdf.STREAM_HEADER, to_xml(header), stream_id)

    def _count(self, stream_id: int, first_s: float, last_s: float, n_samples: int) -> bytes:
        """Add to the footer's tally. Now and then, returns a boundary and a clock offset."""
        tally = self._tallies[stream_id]
        if not tally.n_samples:
            tally.first_s = first_s
        tally.last_s = last_s
        tally.n_samples += n_samples
        if last_s - tally.offset_at_s < _BOUNDARY_INTERVAL_S:
            return b""
        tally.offset_at_s = last_s
        # Every time is on the recorder's clock already, but readers expect to be told so.
        offset = xdf.chunk(xdf.CLOCK_OFFSET, struct.pack("<dd", last_s, 0.0), stream_id)
        return xdf.chunk(xdf.BOUNDARY, xdf.BOUNDARY_BYTES) + offset


def _irregular(name: str, *labels: str) -> StreamInfo:
    return StreamInfo(name, 0, tuple(Channel(label, "misc", "") for label in labels))
