"""The order in which people expect numbered names."""

import re


def natural_order(name: str) -> list[int | str]:
    """A sort key that puts part-2 before part-10."""
    return [int(run) if run.isdecimal() else run for run in re.split(r"(\d+)", name)]
