"""Commands that are printed for a user to copy."""

import os
import shlex
import subprocess


def quoted(argument: object) -> str:
    text = str(argument)
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)
