"""Reads any stretch of one numeric XDF stream."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import HardwareError
from . import xdf
from .index import IndexedStream

_STAMPED = 8


class XdfSamples:
    def __init__(self, path: Path, stream: IndexedStream, kept: NDArray | None = None) -> None:
        """`kept` selects among the stream's chunks."""
        assert stream.value_type
        chunks = np.array(stream.chunks, np.int64).reshape(-1, 3)
        self.chunks = chunks if kept is None else chunks[kept]
        """(place in the file, bytes, samples) of each chunk."""
        self.spoiled: set[tuple[int, int]] = set()
        """Stretches in which reading met overwritten bytes."""
        self._path = path
        self._row = xdf.stamped_row(stream.value_type, stream.n_channels)
        self._n_channels = stream.n_channels
        self._starts = np.concatenate([[0], np.cumsum(self.chunks[:, 2])])
        self.n_samples = int(self._starts[-1])

    def read(self, start: int, stop: int, picks: Sequence[int] | None = None) -> NDArray:
        columns = _as_slice(range(self._n_channels) if picks is None else picks)
        n_columns = self._n_channels if picks is None else len(picks)
        values = np.empty((stop - start, n_columns), self._row["values"].base)
        flags = np.empty(stop - start, np.uint8)
        for where, rows in self._rows(start, stop):
            values[where], flags[where] = rows["values"][:, columns], rows["flag"]
        if (flags != _STAMPED).any():
            self._mend(values, flags != _STAMPED, start)
        return values

    def stamps_s(self) -> NDArray[np.float64]:
        """Each sample's own time, or NaN."""
        stamps_s = np.empty(self.n_samples)
        for where, rows in self._rows(0, self.n_samples):
            stamps_s[where] = np.where(rows["flag"] == _STAMPED, rows["time_s"], np.nan)
        return stamps_s

    def _rows(self, start: int, stop: int) -> Iterator[tuple[slice, NDArray]]:
        first = int(np.searchsorted(self._starts, start, "right")) - 1
        last = int(np.searchsorted(self._starts, stop))
        at, row_bytes = int(self._starts[first]), self._row.itemsize
        with self._path.open("rb") as file:
            for place, n_bytes, n_samples in self.chunks[first:last].tolist():
                low, high = max(start - at, 0), min(stop - at, n_samples)
                is_stamped = n_bytes == n_samples * row_bytes
                if is_stamped:
                    place, n_bytes = place + low * row_bytes, (high - low) * row_bytes
                file.seek(place)
                data = file.read(n_bytes)
                if len(data) < n_bytes:
                    raise HardwareError(f"{self._path} was changed while it was being read.")
                if is_stamped:
                    rows = np.frombuffer(data, self._row)
                else:
                    rows = self._with_all_stamps(data, n_samples)[low:high]
                yield slice(at + low - start, at + high - start), rows
                at += n_samples

    def _with_all_stamps(self, data: bytes, n_samples: int) -> NDArray:
        """A sample may leave its stamp out. It gets NaN, so that all rows are of one length."""
        no_stamp, n_value_bytes = b"\x08" + np.float64("nan").tobytes(), self._row.itemsize - 9
        parts, at = [], 0
        while at < len(data) and data[at] in (0, _STAMPED):
            end = at + 1 + data[at] + n_value_bytes
            parts += (data[at:end],) if data[at] else (no_stamp, data[at + 1 : end])
            at = end
        n_bytes = n_samples * self._row.itemsize
        return np.frombuffer(b"".join(parts).ljust(n_bytes, b"\0"), self._row, n_samples)

    def _mend(self, values: NDArray, is_spoiled: NDArray[np.bool_], start: int) -> None:
        """Hold the last good sample. The damage may begin in the row before the first bad flag."""
        is_spoiled[:-1] |= is_spoiled[1:]
        spoiled, good = np.flatnonzero(is_spoiled), np.flatnonzero(~is_spoiled)
        edges = np.flatnonzero(np.diff(is_spoiled, prepend=False, append=False)) + start
        self.spoiled.update(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
        before = np.maximum(np.searchsorted(good, spoiled) - 1, 0)
        values[spoiled] = values[good[before]] if len(good) else 0


def fill_stamps(stamps_s: NDArray[np.float64], rate_hz: float) -> NDArray[np.float64]:
    """A sample with no usable stamp comes one period after the one before it."""
    is_known = xdf.is_time(stamps_s)
    if is_known.all():
        return stamps_s
    numbers, period_s = np.arange(len(stamps_s)), 1 / rate_hz if rate_hz else 0.0
    if not is_known.any():
        return (numbers * period_s).astype(float)
    latest = np.maximum.accumulate(np.where(is_known, numbers, is_known.argmax()))
    return stamps_s[latest] + (numbers - latest) * period_s


def _as_slice(picks: Sequence[int]) -> slice | list[int]:
    """Neighbouring channels are copied several times faster as a slice."""
    picks = list(picks)
    is_run = bool(picks) and picks[0] >= 0 and picks == list(range(picks[0], picks[-1] + 1))
    return slice(picks[0], picks[-1] + 1) if is_run else picks
