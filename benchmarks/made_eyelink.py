"""Writes EyeLink ASC files as UMass EyeTrack does, for tests and benchmarks."""

from collections.abc import Iterable, Sequence
from pathlib import Path

CHARACTER_PX, LINE_PX, LEFT_PX, TOP_PX = 10, 60, 100, 200

Look = tuple[int, float]
"""A word's position from 1, and the fixation's duration in ms."""
SACCADE_MS = 30


def asc_trial(
    name: str, text: str, start_ms: float, looks: Iterable[Look]
) -> tuple[list[str], float]:
    """The lines of one trial as EyeTrack writes them, and when it ends."""
    lines, middles, number = [f"MSG\t{start_ms - 300:.0f} TRIALID {name}"], [], 0
    for row, line in enumerate(text.split("\n")):
        top = TOP_PX + row * LINE_PX
        for column, character in enumerate(line):
            left = LEFT_PX + column * CHARACTER_PX
            box = f"{left} {top} {left + CHARACTER_PX} {top + LINE_PX - 5}"
            lines.append(f"MSG\t{start_ms - 200:.0f} REGION CHAR {number} 1 {character} {box}")
            number += 1
        column = 0
        for word in line.split(" "):
            middles.append(
                (LEFT_PX + (column + len(word) // 2 + 0.5) * CHARACTER_PX, top + LINE_PX / 2)
            )
            column += len(word) + 1
    lines += [
        f"START\t{start_ms - 100:.0f} \tRIGHT\tEVENTS",
        "EVENTS\tGAZE\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2",
        f"MSG\t{start_ms:.0f} SYNCTIME",
    ]
    time_ms = start_ms
    for count, (position, duration_ms) in enumerate(looks):
        time_ms += SACCADE_MS
        x, y = middles[position - 1]
        times = f"{time_ms:.0f}\t{time_ms + duration_ms - 1:.0f}\t{duration_ms:.0f}"
        lines.append(f"EFIX R   {times}\t{x:7.1f}\t{y + count % 3:7.1f}\t   1500")
        time_ms += duration_ms
    return [*lines, f"END\t{time_ms:.0f} \tEVENTS\tRES\t  41.74\t  34.00"], time_ms


def write_asc(path: Path, lines: Sequence[str], encoding: str = "utf-8") -> Path:
    path.write_text("\n".join(["** CONVERTED FROM MADE.EDF", "", *lines, ""]), encoding)
    return path
