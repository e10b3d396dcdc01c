"""`wordlock check`: everything that can be known before the participant sits down."""

import shutil
import sys
import textwrap
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import StudyError

if TYPE_CHECKING:
    from ..checks.findings import Finding

COLOURS = {"ok": "green", "note": "cyan", "warning": "yellow", "problem": "red"}
LABEL_WIDTH = 11


class Part(StrEnum):
    materials = "materials"
    balance = "balance"
    screen = "screen"
    equipment = "equipment"
    models = "models"


def command(
    folder: Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")],
    participant: Annotated[
        str | None, typer.Option(metavar="ID", help="Check this participant's own names too.")
    ] = None,
    skip: Annotated[
        list[Part] | None,
        typer.Option(case_sensitive=False, help="Leave a part out; give it once for each."),
    ] = None,
) -> None:
    """Check the materials, screen, equipment and models before anyone sits down."""
    from ..checks.full import check_part
    from ..checks.plan import Plan
    from ..live.launch import running_ticket
    from ..study.folder import open_study

    plan = Plan(open_study(folder), participant)
    parts = [part for part in Part if part not in (skip or ())]
    if {Part.screen, Part.equipment} & set(parts) and running_ticket(plan.study.root):
        raise StudyError(
            "A run of this study is going on, and a test window or trigger would disturb it. "
            "Wait for its end, or add --skip screen --skip equipment."
        )
    # Every part needs the schedules, so unreadable materials are reported once, here.
    _ = plan.schedules
    counts: Counter[str] = Counter()
    for part in parts:
        for index, finding in enumerate(check_part(part, plan)):
            if index == 0:
                typer.secho(part.capitalize(), bold=True)
            _print(finding)
            counts[finding.level] += 1
    warnings = _counted(counts["warning"], "warning")
    if counts["problem"]:
        raise StudyError(f"{_counted(counts['problem'], 'problem')} to put right, and {warnings}.")
    print(f"\nNo problems{' in the parts checked' if skip else ''}, and {warnings}.")


def _print(finding: "Finding") -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = textwrap.wrap(finding.text, max(20, width - LABEL_WIDTH), break_on_hyphens=False)
    label = typer.style(f"  {finding.level}".ljust(LABEL_WIDTH), fg=COLOURS[finding.level])
    typer.echo(label + f"\n{' ' * LABEL_WIDTH}".join(lines))


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"
