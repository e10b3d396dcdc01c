"""Draws traces into an image, one pixel column at a time, like an oscilloscope's sweep.

Only new columns are drawn, each from the lowest to the highest value that falls in it, so a frame
costs the same for any time span and no spike is lost.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ....analysis.online.filters import Values

ERASED_COLUMNS = 14
"""The blank stretch that runs ahead of the newest column."""

_SHADES = 16
_REACH_ROWS = 6
_MIN_REACH_PIXELS = 30
_BATCH_COLUMNS = 128


class Sweep:
    """Columns are counted from `origin_s` on; column c lies at x = c % width."""

    def __init__(
        self,
        size: tuple[int, int],
        n_rows: int,
        span_s: float,
        uv_per_row: float,
        origin_s: float,
        background: NDArray[np.uint32],
    ) -> None:
        """`background` gives each x its 0xRRGGBB colour."""
        self.width, self.height = size
        self._background = background | np.uint32(0xFF000000)
        self.pixels = np.tile(self._background, (self.height, 1))
        self.newest_column: int | None = None
        self._columns_per_s = self.width / span_s
        self._origin_s = origin_s
        centres, row_height = lay_out_rows(self.height, n_rows)
        self._centres = centres.astype(np.float32)
        self._pixels_per_uv = row_height / uv_per_row
        self._reaches = (max(_REACH_ROWS * row_height, _MIN_REACH_PIXELS), 0.55 * row_height)
        self._reach = np.full(n_rows, self._reaches[0], np.float32)
        self._half_width = 0.65 if row_height > 20 else 0.5
        self._shades = np.zeros(n_rows * _SHADES, np.uint32)
        self._tail: tuple[Values, Values] | None = None

    def set_colors(self, colors: Sequence[int]) -> None:
        """One 0xRRGGBB colour a row, for the columns drawn from now on."""
        shifts = np.array([16, 8, 0])
        ink = (np.array(colors)[:, None, None] >> shifts) & 255
        paper = (int(self._background[-1]) >> shifts) & 255
        # The power makes up for the screen's gamma, which would thin half-covered pixels.
        cover = (np.arange(1, _SHADES + 1) / _SHADES)[:, None] ** 0.7
        mixed = np.rint(paper + (ink - paper) * cover).astype(np.int64)
        self._shades = ((mixed << shifts).sum(axis=-1).ravel() | 0xFF000000).astype(np.uint32)

    def confine(self, rows: Sequence[bool]) -> None:
        """Keep these traces within their own rows, so that a wild one hides no other."""
        self._reach = np.take(self._reaches, np.array(rows, int)).astype(np.float32)

    def position(self, time_s: float | Values) -> Values:
        """In columns."""
        return (np.asarray(time_s) - self._origin_s) * self._columns_per_s

    def draw(self, values_uv: Values, times_s: Values, after_gap: bool) -> range:
        """Draw (n_samples, n_rows) on from the last call; return the columns that changed."""
        positions = self.position(times_s)
        if self._tail is not None and not after_gap:
            positions = np.concatenate([self._tail[0], positions])
            values_uv = np.vstack([self._tail[1], values_uv])
        # The live clock's corrections can step back by a hair.
        positions = np.maximum.accumulate(positions)
        last = int(np.floor(positions[-1]))
        first = int(np.floor(positions[0])) if after_gap or self._tail is None else None
        if first is None:
            first = min(self.newest_column or 0, last)
        erased_from = first if self.newest_column is None else min(first, self.newest_column + 1)
        changed = range(erased_from, last + 1 + ERASED_COLUMNS)[-self.width :]
        for x in self.x_ranges(changed):
            self.pixels[:, x.start : x.stop] = self._background[x.start : x.stop]
        for start in range(max(first, changed.start), last + 1, _BATCH_COLUMNS):
            columns = np.arange(start, min(start + _BATCH_COLUMNS, last + 1))
            self._fill(columns % self.width, *column_extremes(values_uv, positions, columns))
        # The newest column is not complete, and will be drawn again with these.
        kept = max(0, int(np.searchsorted(positions, last)) - 1)
        self._tail, self.newest_column = (positions[kept:], values_uv[kept:]), last
        return changed

    def x_ranges(self, columns: range) -> list[range]:
        """Where at most one width of columns lies: in two parts if it wraps round."""
        start = columns.start % self.width
        stop = start + len(columns)
        return [x for x in (range(start, min(stop, self.width)), range(stop - self.width)) if x]

    def _fill(self, xs: NDArray[np.intp], low_uv: Values, high_uv: Values) -> None:
        def to_y(values_uv: Values, edge: float) -> Values:
            rise = np.clip(values_uv * self._pixels_per_uv, -self._reach, self._reach)
            return (np.clip(self._centres - rise, 1, self.height - 1) + edge).T.ravel()

        top, bottom = to_y(high_uv, -self._half_width), to_y(low_uv, self._half_width)
        first_y = top.astype(np.int32)
        lengths = np.ceil(bottom).astype(np.int32) - first_y
        stroke = np.repeat(np.arange(len(top), dtype=np.int32), lengths)
        starts = (np.cumsum(lengths) - lengths).astype(np.int32)
        y = np.arange(len(stroke), dtype=np.int32) + (first_y - starts)[stroke]
        cover = np.minimum(y + 1, bottom[stroke]) - np.maximum(y, top[stroke])
        trace, column = np.divmod(stroke, len(xs))
        shade = trace * _SHADES + (cover * (_SHADES - 0.01)).astype(np.int32)
        self.pixels.ravel()[y * self.width + xs[column]] = self._shades[shade]


def lay_out_rows(height: float, n_rows: int) -> tuple[Values, float]:
    """Each row's centre, and their distance. The first has room above it for blinks."""
    headroom = 0.8 if n_rows > 1 else 0
    row_height = height / (max(n_rows, 1) + headroom)
    return (np.arange(n_rows) + 0.5 + headroom) * row_height, row_height


def column_extremes(
    values: Values, positions: Values, columns: NDArray[np.intp]
) -> tuple[Values, Values]:
    """The lowest and highest point in each column of the lines that join the samples."""
    edges = np.append(columns, columns[-1] + 1)
    after = np.searchsorted(positions, edges)
    left, right = np.maximum(after - 1, 0), np.minimum(after, len(positions) - 1)
    apart = np.maximum(positions[right] - positions[left], 1e-9)
    share = np.clip((edges - positions[left]) / apart, 0, 1).astype(np.float32)[:, None]
    at_edges = values[left] + (values[right] - values[left]) * share
    low, high = np.minimum(at_edges[:-1], at_edges[1:]), np.maximum(at_edges[:-1], at_edges[1:])
    counts = np.diff(after)
    if counts.any():
        # Gathering each column's samples into one array is far quicker than `reduceat`.
        held = np.flatnonzero(counts)
        within = np.minimum(np.arange(counts.max())[:, None], counts[held] - 1)
        inside = values[after[held] + within]
        low[held] = np.minimum(low[held], inside.min(axis=0))
        high[held] = np.maximum(high[held], inside.max(axis=0))
    return low, high
