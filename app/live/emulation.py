"""Puts a simulated reader behind an emulator, where it answers the run's own markers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from numpy.typing import NDArray

from ...experiments.simulation.reader import SimulatedReader
from ...experiments.simulation.responses import Lexicon
from ...hardware.emulators.create import create_emulator
from ...hardware.lsl import MarkerInlet, set_discovery
from ...hardware.markers import Marker
from ...hardware.settings import AmplifierSettings
from ...hardware.sources.naming import name_channels


@contextmanager
def emulated_reader(
    amplifier: AmplifierSettings,
    marker_stream: str,
    lexicon: Lexicon,
    seed: list[int],
    effect: float,
) -> Iterator[str]:
    """Gives the address of the emulated amplifier."""
    set_discovery(amplifier.lab_network)
    emulator = create_emulator(amplifier.source)
    stream = name_channels(emulator.stream, amplifier)
    channels = [channel for channel in stream.channels if channel.kind != "stim"]
    reader = SimulatedReader(channels, stream.rate_hz, lexicon, seed, effect, amplifier.mains_hz)
    with closing(MarkerInlet(marker_stream)) as inlet:

        def signal(times_s: NDArray[np.float64]) -> NDArray[np.float32]:
            for time_s, text in inlet.pull():
                if marker := Marker.decode(text):
                    reader.see(time_s, marker)
            return reader(times_s)

        emulator.signal = signal
        with emulator:
            yield emulator.address
