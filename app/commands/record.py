"""`wordlock record`: recording alone, with no window."""

import math
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...hardware.errors import HardwareError

if TYPE_CHECKING:
    from ...hardware.acquisition import Acquisition

LATE_S = 1.0
"""How long past the end to wait for samples that are still on their way."""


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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        if source.startswith("emulator://"):
            from ...hardware.emulators.create import create_emulator

            source = stack.enter_context(create_emulator(source)).address
            print("The signal is simulated.", file=sys.stderr)
        amplifier = create_source(source, settings)
        acquisition = Acquisition(
            Timed(amplifier, seconds) if seconds else amplifier, settings, markers
        )
        stack.callback(acquisition.close)
        print(f"Waiting for {source.partition('?')[0]}", file=sys.stderr)
        stream = acquisition.open(wait, record_to=out)
        assert stream
        with suppress(KeyboardInterrupt):
            layout = f"{len(stream.channels)} channels at {stream.rate_hz:g} Hz"
            print(f"Recording {layout}. Ctrl-C stops.", file=sys.stderr)
            _watch(acquisition, seconds)
        # A second Ctrl-C must not cut the saving short.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
    if markers and not acquisition.markers:
        print(f"Warning: no marker came from the LSL stream '{markers}'.", file=sys.stderr)
    health = acquisition.health()
    print(
        f"Saved {health.n_samples:,} samples ({health.n_samples / stream.rate_hz:.1f} s, "
        f"{health.n_lost:,} lost) and {len(acquisition.markers):,} markers in {out}"
    )


def _watch(acquisition: "Acquisition", seconds: float | None) -> None:
    """Shows progress and alarms until it is time to stop."""
    from tqdm import tqdm

    from ...hardware.lsl import now_s

    start_s, shown = now_s(), set()
    layout = "{l_bar}{bar}| {remaining} left" if seconds else "{elapsed}"
    with tqdm(total=seconds, bar_format=layout, disable=None, leave=False) as bar:
        while not acquisition.finished.wait(0.1):
            elapsed_s = now_s() - start_s
            bar.update(min(elapsed_s, seconds or math.inf) - bar.n)
            alarms = acquisition.health().alarms
            for alarm in alarms:
                if alarm.name == "failure":
                    raise HardwareError(alarm.message)
                if alarm.name not in shown:
                    bar.write(f"Warning: {alarm.message}", file=sys.stderr)
            shown = {alarm.name for alarm in alarms}
            if seconds and elapsed_s > seconds + LATE_S:
                return
