"""Counts blinks, whose rate tells of dry eyes and tiredness."""

import math
from collections import deque
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import Channel
from .filters import CausalFilter, Values, design_filter

_BLINK_UV = 50.0
_REFRACTORY_S = 0.4
_SPAN_S = 60.0
_SETTLING_S = 5.0
_FOREHEAD_NAMES = ("fp", "af7", "af8")


class BlinkCounter:
    """A blink is a quick positive swing of the forehead, or else any of an eye channel."""

    def __init__(self, channels: Sequence[Channel], rate_hz: float) -> None:
        self._channels = channels
        self._rate_hz = rate_hz
        self._filter = CausalFilter(design_filter(rate_hz, highpass_hz=1, lowpass_hz=8))
        self._n_samples = 0
        self._was_high = False
        self._blinks_s: deque[float] = deque(maxlen=round(_SPAN_S / _REFRACTORY_S))
        self._weights = np.zeros(len(channels), np.float32)
        self._on_forehead = False
        self.set_bad(())

    def set_bad(self, bad_channels: Collection[str]) -> None:
        usable = np.array([channel.name not in bad_channels for channel in self._channels], bool)
        kinds = np.array([channel.kind for channel in self._channels], str)
        scalp = usable & (kinds == "eeg")
        eyes = scalp & np.array([_is_on_forehead(channel) for channel in self._channels], bool)
        self._on_forehead = bool(eyes.any())
        if not self._on_forehead:
            eyes = usable & (kinds == "eog")
            eyes &= np.cumsum(eyes) == 1
        weights = _mean_weights(eyes) - _mean_weights(scalp & ~eyes) * eyes.any()
        if not np.array_equal(weights, self._weights):
            self._weights = weights
            self._filter.restart()

    def feed(self, filtered_uv: Values) -> None:
        swing_uv = self._filter.apply((filtered_uv @ self._weights)[:, None])[:, 0]
        high = (swing_uv if self._on_forehead else np.abs(swing_uv)) > _BLINK_UV
        rises = np.flatnonzero(high & ~np.concatenate([[self._was_high], high[:-1]]))
        for time_s in (self._n_samples + rises) / self._rate_hz:
            if not self._blinks_s or time_s - self._blinks_s[-1] > _REFRACTORY_S:
                self._blinks_s.append(time_s)
        self._was_high = high[-1]
        self._n_samples += len(high)

    def per_minute(self) -> float | None:
        """Over the last minute."""
        now_s = self._n_samples / self._rate_hz
        if not self._weights.any() or now_s < _SETTLING_S:
            return None
        return (
            60 * sum(now_s - time_s <= _SPAN_S for time_s in self._blinks_s) / min(now_s, _SPAN_S)
        )


def _is_on_forehead(channel: Channel) -> bool:
    if channel.position_m is None:
        return channel.name.lower().startswith(_FOREHEAD_NAMES)
    return channel.position_m[1] > 0.85 * math.hypot(*channel.position_m)


def _mean_weights(chosen: NDArray[np.bool_]) -> NDArray[np.float32]:
    return (chosen / max(chosen.sum(), 1)).astype(np.float32)
