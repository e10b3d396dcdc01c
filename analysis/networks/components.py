"""Principal components: the autoencoder's rival and starting point, and short word vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg


@dataclass(frozen=True)
class Components:
    mean: NDArray
    axes: NDArray
    """(size, n_features), of unit length, strongest first."""
    spreads: NDArray
    """The standard deviation along each axis, kept above 0."""

    @classmethod
    def of(cls, rows: NDArray, size: int) -> Self:
        mean = rows.mean(axis=0)
        centred, n = rows - mean, rows.shape[1]
        covariance = (centred.T @ centred).astype(float) / len(rows)
        powers, axes = linalg.eigh(covariance, subset_by_index=(n - size, n - 1))
        spreads = np.sqrt(powers.clip(min=1e-6 * powers.max() + 1e-12))
        return cls(mean, axes.T[::-1].astype(np.float32), spreads[::-1].astype(np.float32))


@dataclass(frozen=True)
class BandComponents:
    """Each band is scaled to a variance of 1 first, or delta would crowd out gamma."""

    scales_db: NDArray
    """(5, 1)"""
    standard: Components

    @classmethod
    def of(cls, bands_db: NDArray, size: int) -> Self:
        scales_db = np.sqrt(bands_db.var(axis=0).mean(axis=1, keepdims=True)).clip(min=1e-3)
        rows = (bands_db / scales_db).reshape(len(bands_db), -1)
        return cls(scales_db, Components.of(rows, size))

    def reconstruct(self, bands_db: NDArray) -> NDArray:
        mean, axes = self.standard.mean, self.standard.axes
        rows = (bands_db / self.scales_db).reshape(len(bands_db), len(mean)) - mean
        return (rows @ axes.T @ axes + mean).reshape(bands_db.shape) * self.scales_db
