"""`wordlock inspect`: what a recording lost, its timing, and its bad electrodes."""

import json
from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[
        Path, typer.Argument(help="An XDF, BDF, EDF, BrainVision, EEGLAB or FIF file.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    photodiode: Annotated[
        str, typer.Option(help="The channel of a light sensor, if the file does not name one.")
    ] = "",
) -> None:
    """Audit a recording for lost samples, timing and bad channels."""
    from tqdm import tqdm

    from ...analysis.audit import audit_recording
    from ...analysis.audit.wording import describe
    from ...hardware.errors import HardwareError
    from ...hardware.recording.reader import open_recording
    from ...hardware.suggestions import suggest

    recording = open_recording(file)
    if photodiode:
        if photodiode not in (names := recording.stream.names):
            raise HardwareError(
                f"{file} has no channel '{photodiode}'. {suggest(photodiode, names)}"
            )
        recording.photodiode = photodiode
    n_samples = recording.timeline.n_stored
    with tqdm(total=n_samples, unit=" samples", unit_scale=True, leave=False, disable=None) as bar:
        audit = audit_recording(recording, on_progress=bar.update)
    if as_json:
        print(json.dumps(audit.to_json(), indent=2))
        return
    lines = [f"{heading:<14}{text}" for heading, text in describe(audit).items()]
    for line in (*lines, *(f"Warning: {warning}" for warning in audit.warnings)):
        # Names and markers come from the file, and must not steer the terminal.
        print("".join(letter if letter.isprintable() else " " for letter in line))
