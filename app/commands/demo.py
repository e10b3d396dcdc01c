"""wordlock demo"""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer


def command(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder.  [default: wordlock-demo]")
    ] = None,
    null: Annotated[bool, typer.Option("--null", help="Leave out the language effects.")] = False,
) -> None:
    """Run a whole study on an emulated amplifier, up to its report. The EEG is simulated."""
    from ..demo import run_demo

    names = (f"wordlock-demo-{number}".removesuffix("-1") for number in count(1))
    run_demo(out or next(Path(name) for name in names if not Path(name).exists()), null)
