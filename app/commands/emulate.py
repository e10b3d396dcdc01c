"""`wordlock emulate`: an amplifier's side of the wire."""

import math
import time
from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated

import typer

from ..interrupts import stop_requests


class Device(StrEnum):
    beats = "beats"
    biosemi = "biosemi"


def _spans(texts: list[str] | None) -> tuple[tuple[float, float], ...]:
    spans = []
    for text in texts or ():
        try:
            start_s, duration_s = map(float, text.split(":"))
        except ValueError:
            start_s = duration_s = math.nan
        if not (0 <= start_s < 1e7 and 0 <= duration_s < 1e7):
            raise typer.BadParameter(f"write '{text}' as START:LENGTH in seconds, such as 10:0.3.")
        spans.append((start_s, duration_s))
    return tuple(spans)


def _span_option(what: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="START:LENGTH", help=f"{what} In seconds; may be repeated.")


def command(
    device: Device,
    host: Annotated[
        str, typer.Option(help="Where BEATS connects to, or where ActiView listens.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="8080 for beats, 778 for biosemi.")
    ] = None,
    channels: Annotated[int | None, typer.Option(help="32 for beats, 128 for biosemi.")] = None,
    ex: Annotated[int | None, typer.Option(help="BioSemi's external electrodes: 8.")] = None,
    rate: Annotated[int | None, typer.Option(help="250 for beats, 2048 for biosemi.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    fragment_bytes: Annotated[
        int, typer.Option(min=0, max=10**7, help="Send in random pieces of up to this size.")
    ] = 0,
    burst_seconds: Annotated[
        float, typer.Option(min=0, max=3600, help="Send in bursts at this interval.")
    ] = 0.0,
    drift_ppm: Annotated[
        float, typer.Option(min=-1e5, max=1e5, help="Sample faster than the nominal rate.")
    ] = 0.0,
    stall: Annotated[list[str] | None, _span_option("Hold data back, then deliver it.")] = None,
    drop: Annotated[list[str] | None, _span_option("Lose samples silently.")] = None,
    disconnect: Annotated[list[str] | None, _span_option("Close the connection.")] = None,
    trigger_box: Annotated[
        str,
        typer.Option(help="Wire this [triggers] box to the BioSemi, on a port that is printed."),
    ] = "",
) -> None:
    """Pretend to be a BEATS or a BioSemi's ActiView, with a simulated signal, until Ctrl-C."""
    from ...hardware.emulators.actiview import ActiViewEmulator
    from ...hardware.emulators.cable import TriggerCable
    from ...hardware.emulators.create import create_emulator
    from ...hardware.emulators.faults import Faults
    from ...hardware.sources import actiview, beats_wire

    if math.isnan(burst_seconds + drift_ppm + (seconds or 0)):
        raise typer.BadParameter("'nan' is not a number.")
    spans = _spans(stall), _spans(drop), _spans(disconnect)
    faults = Faults(fragment_bytes, burst_seconds, drift_ppm, *spans)
    options = {"channels": channels, "ex": ex, "rate": rate}
    query = "&".join(f"{key}={value}" for key, value in options.items() if value is not None)
    if port is None:
        port = (beats_wire if device is Device.beats else actiview).DEFAULT_PORT
    emulator = create_emulator(f"emulator://{device}?{query}", None, faults, host, port)
    stop_s = time.monotonic() + (math.inf if seconds is None else seconds)
    with stop_requests() as should_stop, emulator, ExitStack() as stack:
        if trigger_box:
            if not isinstance(emulator, ActiViewEmulator):
                raise typer.BadParameter("BEATS has no trigger input for --trigger-box.")
            cable = stack.enter_context(TriggerCable(emulator, trigger_box))
            print(f'The trigger box is on the port "{cable.port}"')
        print(f'Sending a simulated signal. Its source is "{emulator.address}"', flush=True)
        while emulator.is_running and time.monotonic() < stop_s and not should_stop():
            time.sleep(0.1)
    print(f"Sent {emulator.n_sent:,} samples.")
