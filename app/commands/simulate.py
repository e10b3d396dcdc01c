"""wordlock simulate"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="STUDY", help="The study folder.")],
    participants: Annotated[int, typer.Option(min=1, max=1000, help="How many to add.")],
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same EEG.")] = 0,
    null: Annotated[bool, typer.Option("--null", help="Leave out the language effects.")] = False,
) -> None:
    """Add simulated recordings to a study, faster than real time."""
    from ..shell import quoted
    from ..study.folder import open_study
    from ..study.simulation import simulate_study

    study = open_study(folder)
    simulate_study(study, participants, seed, effect=0.0 if null else 1.0)
    print(
        f"Added {participants} simulated recording(s) to {study.recordings_dir}. They are never "
        f"pooled with real ones.\nNext: wordlock analyze {quoted(folder)}"
    )
