"""What is printed for the shell: commands to copy, and tables."""

import os
import shlex
import subprocess
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def quoted(argument: object) -> str:
    text = str(argument)
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def print_table(table: "pd.DataFrame") -> None:
    from ..stimuli.tables import write_table

    # Windows would otherwise write its own code page, which lacks most scripts.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8")
    write_table(table, sys.stdout)
