"""`wordlock export`: a study, or one recording, to EEG-BIDS."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import pandas as pd


def command(
    path: Annotated[Path, typer.Argument(help="A study's folder, or any one recording.")],
    out: Annotated[
        Path | None, typer.Option(help="A new folder. For a study, the default is its bids folder.")
    ] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Include the typed notes.")] = False,
    typed_answers: Annotated[
        bool, typer.Option("--typed-answers", help="Include what participants typed.")
    ] = False,
    without_consent: Annotated[
        bool, typer.Option("--without-consent", help="Include those who declined to share.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the participants of an earlier export.")
    ] = False,
) -> None:
    """Export to EEG-BIDS, safe to share: dates shifted, and nothing typed or private."""
    from ...analysis.bids.dataset import ExportOptions, export_recording, export_visits
    from ...analysis.bids.events import Disclosure
    from ...hardware.recording.visits import find_visits, unused_files
    from ..errors import StudyError

    options = ExportOptions(Disclosure(notes, typed_answers), without_consent, replace)
    if path.is_dir() or path.suffix == ".toml":
        from ..study.folder import open_study

        study = open_study(path)
        out, visits = out or study.root / "bids", find_visits(study.recordings_dir)
        annotations = _annotations(study.materials_dir / "words.tsv")
        exported = export_visits(visits, out, study.settings.title, options, annotations)
        exported.left_out += unused_files(study.recordings_dir).values()
    elif out is None:
        raise StudyError("Name the folder to export to, as in --out bids.")
    else:
        exported = export_recording(path, out, options)
    for reason in exported.left_out:
        print(f"Left out: {reason}", file=sys.stderr)
    for label, participant in exported.labels.items():
        if label != participant.removeprefix("sub-"):
            print(f"Participant {participant!r} is sub-{label}.")
    print(f"Exported to {out}: participants {len(exported.labels)}, recordings {exported.n_runs}.")


def _annotations(path: Path) -> "pd.DataFrame | None":
    """words.tsv as it stands, with the lab's corrections and columns. Nothing is computed."""
    import pandas as pd

    from ...stimuli.tables import read_table

    if not path.is_file():
        return None
    table = read_table(path, required=["text_id", "position", "word"])
    positions = pd.to_numeric(table["position"], errors="coerce").round()
    return table.assign(position=positions.astype("Int64"))
