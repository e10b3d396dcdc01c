"""`wordlock monitor`: the console alone, or a new console for a run that is going on."""

import math
import sys
from typing import Annotated

import typer

from ..errors import StudyError


def command(
    source: Annotated[
        str,
        typer.Argument(
            help="beats://HOST:8080?rate=250, biosemi://HOST:778?channels=128&ex=8&rate=2048, "
            "lsl://NAME, brainflow://BOARD, emulator://beats, a file to replay, or a study folder."
        ),
    ],
    montage: Annotated[str, typer.Option(help="The cap, such as biosemi64, or a file.")] = "",
    markers: Annotated[str | None, typer.Option(help="An LSL marker stream's name.")] = None,
    mains_hz: Annotated[float, typer.Option(help="The mains frequency: 50 or 60.")] = 50,
    wait: Annotated[
        float, typer.Option(min=0.1, max=86_400, help="Seconds to wait for the amplifier.")
    ] = 20.0,
    lab_network: Annotated[
        bool, typer.Option("--lab-network", help="Find LSL streams on other computers too.")
    ] = False,
) -> None:
    """Watch the signal and the electrodes without recording, or rejoin a study's run."""
    if mains_hz not in (50, 60):
        raise StudyError(f"--mains-hz is 50 or 60, not {mains_hz:g}.")
    if math.isnan(wait):
        raise typer.BadParameter("'nan' is not a number.")

    from ..display import has_display

    if not has_display():
        raise StudyError("There is no screen for the console. `wordlock record` needs none.")

    from ..console.main import run_console
    from ..live.monitor import monitored

    print(f"Waiting for {source.partition('?')[0]}", file=sys.stderr)
    with monitored(source, montage, lab_network, markers, mains_hz, wait) as ticket:
        run_console(ticket)
