"""`wordlock replay`: a recording, as LSL streams."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..interrupts import stop_requests

if TYPE_CHECKING:
    from ...hardware.lsl import Outlet

SECOND_STREAM_S = 1.0
"""A program that has subscribed to one of the streams gets this long to take the other."""


def command(
    file: Annotated[
        Path, typer.Argument(help="An XDF, BDF, EDF, BrainVision, EEGLAB or FIF recording.")
    ],
    speed: Annotated[
        float, typer.Option(min=0.01, max=1000, help="How many times its own pace.")
    ] = 1.0,
    loop: Annotated[bool, typer.Option("--loop", help="Start over at the end.")] = False,
    name: Annotated[str, typer.Option(help="The stream's name; the file's by default.")] = "",
    wait: Annotated[
        float, typer.Option(min=0, max=86_400, help="Seconds to wait for a listener first.")
    ] = 5.0,
    lab_network: Annotated[
        bool, typer.Option("--lab-network", help="Announce the streams to other computers too.")
    ] = False,
) -> None:
    """Play a recording as two LSL streams, EEG and markers, which the network can read."""
    if math.isnan(speed + wait):
        raise typer.BadParameter("'nan' is not a number.")

    from tqdm import tqdm

    from ...hardware.lsl import MarkerOutlet, set_discovery
    from ...hardware.publish import eeg_outlet
    from ...hardware.sources.replay import ReplaySource

    set_discovery(lab_network)
    source = ReplaySource(file, speed, loop)
    stream, name = source.open(0), name.strip() or file.stem
    n_samples = n_markers = 0
    with (
        stop_requests() as should_stop,
        closing(eeg_outlet(name, stream)) as eeg,
        closing(MarkerOutlet(f"{name}-markers")) as markers,
    ):
        print(
            f"Playing {len(stream.channels)} channels at {stream.rate_hz:g} Hz as the LSL streams "
            f"'{name}' and '{name}-markers'. Ctrl-C stops.",
            file=sys.stderr,
        )
        _await_listener([eeg, markers], wait, should_stop)
        total = None if loop else source.recording.n_samples
        bar = tqdm(total=total, unit=" samples", unit_scale=True, disable=None, leave=False)
        with bar, suppress(EOFError):
            while not should_stop():
                if not (block := source.read(0.1)) or block.times_s is None:
                    continue
                for time_s, text in block.markers:
                    markers.push(text, time_s)
                eeg.push(block.samples, block.times_s)
                n_samples += len(block.samples)
                n_markers += len(block.markers)
                bar.update(source.position - bar.n)
    print(f"Played {n_samples:,} samples and {n_markers:,} markers.")


def _await_listener(outlets: "list[Outlet]", wait_s: float, stop: Callable[[], bool]) -> None:
    deadline_s = time.monotonic() + wait_s
    while time.monotonic() < deadline_s and not stop():
        if any(outlet.wait_for_consumers(0.05) for outlet in outlets):
            for outlet in outlets:
                outlet.wait_for_consumers(SECOND_STREAM_S)
            return
