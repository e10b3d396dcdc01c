"""Running means and standard errors of epochs, in constant memory."""

import numpy as np
from numpy.typing import NDArray

from .filters import Values
from .updates import Average


class RunningAverage:
    """Counts each channel apart, so an electrode's bad minutes stay out of its average."""

    def __init__(self, n_channels: int, n_times: int) -> None:
        self._n_epochs = 0
        self._counts = np.zeros((n_channels, 1))
        self._sums_uv = np.zeros((n_channels, n_times))
        self._squares_uv2 = np.zeros((n_channels, n_times))

    def add(self, data_uv: Values, good: NDArray[np.bool_]) -> None:
        kept_uv = np.where(good[:, None], data_uv, 0).astype(np.float64)
        self._n_epochs += 1
        self._counts += good[:, None]
        self._sums_uv += kept_uv
        self._squares_uv2 += kept_uv**2

    def average(self) -> Average:
        counts = np.where(self._counts > 0, self._counts, np.nan)
        mean_uv = self._sums_uv / counts
        spread_uv2 = np.maximum(self._squares_uv2 / counts - mean_uv**2, 0)
        error_uv = np.sqrt(spread_uv2 / np.where(counts > 1, counts - 1, np.nan))
        return Average(self._n_epochs, mean_uv.astype(np.float32), error_uv.astype(np.float32))
