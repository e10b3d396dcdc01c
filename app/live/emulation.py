"""Puts a simulated reader behind an emulator, where it answers the run's own markers."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import numpy as np
from numpy.typing import NDArray

from ...experiments.simulation.eyes import Eyes
from ...experiments.simulation.natural import SimulatedNaturalReader
from ...experiments.simulation.reader import SimulatedReader
from ...experiments.simulation.responses import Lexicon
from ...hardware.emulators.create import create_emulator
from ...hardware.lsl import MarkerInlet, set_discovery
from ...hardware.markers import Marker
from ...hardware.settings import AmplifierSettings
from ...hardware.sources.naming import name_channels
from .tracker import EmulatedTracker


@contextmanager
def emulated_reader(
    amplifier: AmplifierSettings,
    marker_stream: str,
    lexicon: Lexicon,
    seed: list[int],
    effect: float,
    eyes: Eyes | None = None,
    gaze_stream: str = "",
) -> Iterator[str]:
    """Gives the address of the emulated amplifier. `eyes` are published as `gaze_stream`."""
    set_discovery(amplifier.lab_network)
    emulator = create_emulator(amplifier.source)
    stream = name_channels(emulator.stream, amplifier)
    channels = [channel for channel in stream.channels if channel.kind != "stim"]
    brain = channels, stream.rate_hz, lexicon, seed, effect, amplifier.mains_hz
    reader = SimulatedNaturalReader(*brain, eyes) if eyes else SimulatedReader(*brain)
    with ExitStack() as stack:
        inlet = stack.enter_context(closing(MarkerInlet(marker_stream)))
        tracker = None
        if eyes and gaze_stream:
            tracker = stack.enter_context(closing(EmulatedTracker(gaze_stream, eyes)))

        def signal(times_s: NDArray[np.float64]) -> NDArray[np.float32]:
            for time_s, text in inlet.pull():
                if marker := Marker.decode(text):
                    for watcher in filter(None, (reader, eyes)):
                        watcher.see(time_s, marker)
            if tracker:
                tracker.send_until(times_s[-1])
            return reader(times_s)

        emulator.signal = signal
        with emulator:
            yield emulator.address
