"""`wordlock record`: recording alone, with no window."""

import math
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...hardware.errors import HardwareError
from ..interrupts import stop_requests

if TYPE_CHECKING:
    from ...hardware.acquisition import Acquisition

LATE_S = 1.0
"""How long past the end to wait for samples that are still on their way."""
MARKERS_WAIT_S = 5.0


def command(
    source: Annotated[
        str,
        typer.Argument(
            help="beats://HOST:8080?rate=250, biosemi://HOST:778?channels=128&ex=8&rate=2048, "
            "lsl://NAME, brainflow://BOARD, emulator://beats, or a file to replay."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The new .xdf file.")],
    seconds: Annotated[
        float | None,
        typer.Option(min=0.001, max=1e7, help="Stop this long after the first sample."),
    ] = None,
    markers: Annotated[str | None, typer.Option(help="An LSL marker stream's name.")] = None,
    gaze: Annotated[str, typer.Option(help="An eye tracker's LSL stream's name.")] = "",
    montage: Annotated[str, typer.Option(help="The cap, such as biosemi64, or a file.")] = "",
    latency_ms: Annotated[
        float, typer.Option(min=-1000, max=1000, help="The amplifier's constant delay.")
    ] = 0.0,
    wait: Annotated[
        float, typer.Option(min=0.1, max=86_400, help="Seconds to wait for the amplifier.")
    ] = 20.0,
    publish: Annotated[
        bool, typer.Option("--publish", help="Offer the EEG on LSL, readable by the network.")
    ] = False,
    lab_network: Annotated[
        bool, typer.Option("--lab-network", help="Find LSL streams on other computers too.")
    ] = False,
) -> None:
    """Record an amplifier to an XDF file, until Ctrl-C or for --seconds."""
    if out.suffix.lower() != ".xdf":
        raise HardwareError(f"{out}: recordings are XDF files, so end the name in .xdf.")
    if out.exists():
        raise HardwareError(f"{out} already exists, and is never overwritten. Choose another name.")
    if math.isnan((seconds or 0) + latency_ms + wait):
        raise typer.BadParameter("'nan' is not a number.")

    from ...hardware.acquisition import Acquisition
    from ...hardware.settings import AmplifierSettings
    from ...hardware.sources.address import create_source
    from ...hardware.sources.timed import Timed

    settings = AmplifierSettings(
        montage=montage,
        latency_ms=latency_ms,
        gaze_stream=gaze,
        publish=publish,
        lab_network=lab_network,
    )
    amplifier = create_source(source, settings)
    acquisition = Acquisition(
        Timed(amplifier, seconds) if seconds else amplifier, settings, markers
    )
    simulated = " (a simulated signal)" if source.lower().startswith("emulator://") else ""
    print(f"Waiting for {source.partition('?')[0]}{simulated}", file=sys.stderr)
    # The acquisition closes first, so that a second Ctrl-C cannot cut the saving short.
    with ExitStack() as outer, acquisition:
        stream = acquisition.open(wait, record_to=out)
        should_stop = outer.enter_context(stop_requests())
        assert stream
        layout = f"{len(stream.channels)} channels at {stream.rate_hz:g} Hz"
        print(f"Recording {layout}. Ctrl-C stops.", file=sys.stderr)
        _watch(acquisition, seconds, markers, should_stop)
    if markers and not acquisition.markers:
        print(f"Warning: no marker came from the LSL stream '{markers}'.", file=sys.stderr)
    health = acquisition.health()
    print(
        f"Saved {health.n_samples:,} samples ({health.n_samples / stream.rate_hz:.1f} s, "
        f"{health.n_lost:,} lost) and {len(acquisition.markers):,} markers in {out}"
    )


def _watch(
    acquisition: "Acquisition",
    seconds: float | None,
    markers: str | None,
    should_stop: Callable[[], bool],
) -> None:
    """Shows progress and alarms until it is time to stop."""
    from tqdm import tqdm

    from ...hardware.lsl import now_s

    start_s, shown = now_s(), set()
    layout = "{l_bar}{bar}| {remaining} left" if seconds else "{elapsed}"
    with tqdm(total=seconds, bar_format=layout, disable=None, leave=False) as bar:
        while not (acquisition.finished.wait(0.1) or should_stop()):
            elapsed_s = now_s() - start_s
            bar.update(min(elapsed_s, seconds or math.inf) - bar.n)
            health = acquisition.health()
            warnings = {alarm.name: alarm.message for alarm in health.alarms}
            if "failure" in warnings:
                raise HardwareError(warnings["failure"])
            if markers and not health.markers_connected and elapsed_s > MARKERS_WAIT_S:
                warnings["markers"] = f"The LSL stream '{markers}' is not there. Start its program."
            for name in sorted(warnings.keys() - shown):
                bar.write(f"Warning: {warnings[name]}", file=sys.stderr)
            shown = set(warnings)
            if seconds and elapsed_s > seconds + LATE_S:
                return
