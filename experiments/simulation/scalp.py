"""Smooth maps over a cap's electrodes, which stand on a unit sphere: x right, y front, z up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...hardware.stream import Channel

HEAD_CENTRE_M = (0.0, 0.01, 0.04)
FOREHEAD = (0.0, 1.0, -0.2)
OCCIPUT = (0.0, -1.0, 0.15)
VERTEX = (0.0, 0.0, 1.0)
CENTRO_PARIETAL = (0.0, -0.35, 1.0)


def unit(vectors: ArrayLike) -> NDArray:
    return np.asarray(vectors) / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Scalp:
    def __init__(self, channels: Sequence[Channel]) -> None:
        self.n_channels = len(channels)
        self._is_eeg = np.array([channel.kind == "eeg" for channel in channels])
        self._directions = self.spread(self.n_channels)
        for index, channel in enumerate(channels):
            if channel.position_m is not None:
                self._directions[index] = unit(np.subtract(channel.position_m, HEAD_CENTRE_M))
            elif channel.kind == "eog":
                self._directions[index] = unit((0.4 * (-1) ** index, 1.0, -0.3))

    @staticmethod
    def spread(n_points: int) -> NDArray:
        """Evenly spaced directions over the part of the head that a cap covers."""
        heights = np.linspace(0.98, -0.3, n_points)
        angles = np.arange(n_points) * np.pi * (3 - np.sqrt(5))
        radii = np.sqrt(1 - heights**2)
        return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])

    def bump(self, centre: ArrayLike, width_rad: float) -> NDArray:
        """One weight a channel: 1 at `centre`, and falling off as a Gaussian."""
        angles = np.arccos(np.clip(self._directions @ unit(centre), -1, 1))
        return np.exp(-0.5 * (angles / width_rad) ** 2)

    def expendable_channels(self) -> NDArray:
        """Frontal electrodes, which can go bad without hiding a planted effect or a reference."""
        frontal = self._is_eeg & (self._directions[:, 1] > 0.1) & (self._directions[:, 2] > 0.3)
        return np.flatnonzero(frontal if frontal.any() else np.ones(self.n_channels))
