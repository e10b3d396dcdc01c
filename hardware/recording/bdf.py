"""Reads BDF samples with the whole status word, of which MNE drops the amplifier's health bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_FIELD_BYTES = (16, 80, 8, 8, 8, 8, 8, 80, 8, 32)
_ANNOTATIONS = b"BDF Annotations"
_GROUP = 16  # channels at a time, so that the steps stay in the processor's cache


@dataclass(frozen=True)
class BdfSamples:
    """Values in each channel's own unit. Status channels give their counts."""

    path: Path
    n_header_bytes: int
    n_record_bytes: int
    n_per_record: int
    places: NDArray[np.int64]
    """Where each channel starts in a record."""
    gains: NDArray[np.float64]
    offsets: NDArray[np.float64]
    units: list[str]

    @classmethod
    def open(cls, path: Path, is_status: Sequence[bool]) -> "BdfSamples | None":
        """None if the channels differ in rate, which MNE knows how to even out."""
        with path.open("rb") as file:
            n_signals = int(file.read(256)[252:])
            fields = [[file.read(n).strip() for _ in range(n_signals)] for n in _FIELD_BYTES]
        kept = [index for index, label in enumerate(fields[0]) if label != _ANNOTATIONS]
        low, high, lowest, highest = np.array(fields[3:7], float)[:, kept]
        lengths = np.array(fields[8], np.int64)
        if len(kept) != len(is_status) or np.ptp(lengths[kept]) or (highest == lowest).any():
            return None
        gains = np.where(is_status, 1, (high - low) / (highest - lowest))
        return cls(
            path,
            256 * (n_signals + 1),
            3 * int(lengths.sum()),
            int(lengths[kept[0]]),
            3 * (np.cumsum(lengths) - lengths)[kept],
            gains,
            np.where(is_status, 0, low - lowest * gains),
            [fields[2][index].decode("latin-1") for index in kept],
        )

    def read(self, start: int, stop: int, picks: Sequence[int] | None = None) -> NDArray:
        """Laid out channel after channel, as the file is, since transposing is slow."""
        picks = list(range(len(self.places)) if picks is None else picks)
        values, length = np.empty((len(picks), stop - start), np.float32), self.n_per_record
        if not picks:
            return values.T
        first = int(self.places[picks].min())
        n_bytes = int(self.places[picks].max()) - first + 3 * length
        groups = []
        for row in range(0, len(picks), _GROUP):
            group = picks[row : row + _GROUP]
            scaling = _column(self.gains[group]), _column(self.offsets[group])
            groups.append((row, (self.places[group] - first) // 3, *scaling))
        with self.path.open("rb") as file:
            for record in range(start // length, -(-stop // length)):
                low, high = max(start - record * length, 0), min(stop - record * length, length)
                at = record * length + low - start
                # Starting a byte early, each count is the top three bytes of a 32-bit number.
                file.seek(self.n_header_bytes + record * self.n_record_bytes + first - 1)
                shape = ((n_bytes - 3 * length) // 3 + 1, high - low)
                words = np.ndarray(shape, "<i4", file.read(n_bytes + 1), 3 * low, (3, 3))
                for row, starts, gains, offsets in groups:
                    counts = words[starts]
                    counts >>= 8
                    scaled = counts.astype(float)
                    scaled *= gains
                    scaled += offsets
                    values[row : row + _GROUP, at : at + high - low] = scaled
        return values.T


def _column(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Channels mostly share one value, and NumPy applies a lone number three times as fast."""
    return values[0] if (values == values[0]).all() else values[:, None]
