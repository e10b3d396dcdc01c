"""What is printed for the shell: commands to copy, and tables."""

import os
import shlex
import subprocess
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def print_in_utf8() -> None:
    """Into a pipe or a file, Windows writes its own code page, which has no ρ and no Chinese."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace")


def quoted(argument: object) -> str:
    text = str(argument)
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def print_table(table: "pd.DataFrame") -> None:
    from ..stimuli.tables import write_table

    write_table(table, sys.stdout)
