"""`wordlock gaze`: reading measures for each word."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[
        Path,
        typer.Argument(help="A study, an XDF recording, an EyeLink ASC or a ZuCo result file."),
    ],
    fixations: Annotated[
        bool, typer.Option("--fixations", help="A row for each fixation, not for each word.")
    ] = False,
    eeg: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Align an ASC file's times to this EEG, by triggers."),
    ] = None,
) -> None:
    """Print each word's reading measures as TSV."""
    from ...analysis.gaze.listing import list_gaze
    from ..shell import print_table

    print_table(list_gaze(file, eeg, fixations, partial(print, file=sys.stderr)))
