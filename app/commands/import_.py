"""`wordlock import`: joins EEG that another program recorded to a run."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    study: Annotated[Path, typer.Argument(help="The study's folder.")],
    file: Annotated[Path, typer.Argument(help="The other program's recording, such as a .bdf.")],
    participant: Annotated[str, typer.Option(help="The id that the run was given.")],
    session: Annotated[int, typer.Option(min=1)] = 1,
) -> None:
    """Join EEG that other software recorded to a run, by its triggers."""
    from tqdm import tqdm

    from ...hardware.recording.importing import import_recording
    from ...hardware.recording.reader import open_recording
    from ...hardware.recording.visits import find_visit, find_visits
    from ..errors import StudyError
    from ..study.folder import open_study

    opened = open_study(study)
    visit = find_visit(opened.recordings_dir, participant.strip(), session)
    if visit is None:
        known = [
            f"{v.participant} (session {v.session})" for v in find_visits(opened.recordings_dir)
        ]
        raise StudyError(
            f"{opened.root} has no run of participant {participant}, session {session}. "
            f"It has: {', '.join(known) or 'none yet'}."
        )
    recording = open_recording(file)
    n_samples = recording.timeline.n_stored
    with tqdm(total=n_samples, unit=" samples", unit_scale=True, leave=False, disable=None) as bar:
        results = import_recording(visit, recording, opened.settings.amplifier, bar.update)
    for result in results:
        print(f"{result.path}: {result.n_paired:,} of {result.n_markers:,} triggers matched.")
        if (n_missed := result.n_covered - result.n_paired) > 0:
            print(f"  Missed pulses: {n_missed:,}. Their screens are timed by the others.")
        if n_outside := result.n_markers - result.n_covered:
            print(
                f"  Screens with no EEG in this file: {n_outside:,}. Import any further file too."
            )
