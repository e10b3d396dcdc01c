"""wordlock power"""

from math import isnan
from pathlib import Path
from typing import Annotated, Any

import typer


def _number(value: float) -> float:
    if isnan(value):
        raise typer.BadParameter("give a number")
    return value


def _size(about: str, largest: float = 100) -> Any:
    return typer.Option(min=0, max=largest, callback=_number, help=about)


def command(
    folder: Annotated[Path, typer.Argument(metavar="STUDY", help="The study folder.")],
    condition_uv: Annotated[float, _size("The N400 difference between two conditions.")] = 4.0,
    surprisal_uv: Annotated[float, _size("The N400 for a standard deviation of surprisal.")] = 1.0,
    meaning_uv: Annotated[float, _size("The size of the patterns that follow the model.")] = 2.0,
    spread: Annotated[
        float, _size("The effects' SD over people, as a share of their size.", 3)
    ] = 0.5,
    max_participants: Annotated[int, typer.Option(min=3, max=300, help="The largest group.")] = 60,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same figures.")] = 0,
) -> None:
    """Plot power against the number of participants, for effects of stated sizes in µV."""
    import mne

    from ..planning.power import plan_power, verdicts, write_power
    from ..planning.questions import Effects
    from ..study.folder import open_study

    study, effects = open_study(folder), Effects(condition_uv, surprisal_uv, meaning_uv)
    with mne.use_log_level("ERROR"):
        table, problems = plan_power(study, effects, max_participants, spread, seed)
    path = write_power(study, table, problems, spread)
    print("With the simulated reader's noise:", *verdicts(table), *problems, path, sep="\n")
