"""The simulated reader: sees markers, and answers with EEG."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...hardware.markers import Marker
from ...hardware.stream import Channel
from .background import Background
from .responses import RESPONSE_S, Lexicon, Responses, WordId
from .scalp import Scalp


class SimulatedReader:
    """An emulator's signal function. `channels` are the electrodes, without a status channel."""

    def __init__(
        self,
        channels: Sequence[Channel],
        rate_hz: float,
        lexicon: Lexicon,
        seed: int | Sequence[int],
        effect: float = 1.0,
        mains_hz: float = 50.0,
    ) -> None:
        scalp = Scalp(channels)
        background_rng, response_rng = np.random.default_rng(seed).spawn(2)
        self.background = Background(scalp, rate_hz, mains_hz, background_rng)
        self.responses = Responses(scalp, lexicon, effect, response_rng)
        self._onsets: list[tuple[float, WordId]] = []

    def see(self, time_s: float, marker: Marker) -> None:
        if marker.kind == "word":
            self._onsets.append((time_s, (marker.text_id or "", marker.position or 0)))

    def __call__(self, times_s: NDArray) -> NDArray[np.float32]:
        """(n_samples, n_channels) microvolts at `times_s`, which follow those of the last call."""
        samples_uv = self.background(times_s)
        for onset_s, word in self._onsets:
            start, stop = np.searchsorted(times_s, (onset_s, onset_s + RESPONSE_S))
            if start < stop:
                samples_uv[start:stop] += self.responses(word, times_s[start:stop] - onset_s)
        self._onsets = [onset for onset in self._onsets if onset[0] + RESPONSE_S > times_s[-1]]
        return samples_uv
