"""`wordlock interview`: a participant's own names, and what they know about each."""

from pathlib import Path
from typing import Annotated

import typer

from ...stimuli.errors import StimulusError
from ..errors import StudyError


def command(
    folder: Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")],
    participant: Annotated[str, typer.Option(metavar="ID", help="The participant's id.")],
) -> None:
    """Write the forms for a participant's own names, and transcribe recorded answers.

    Enter it again once they are filled in, to see what is still missing.
    """
    from ...stimuli.entities import load_entities, private_folder
    from ...stimuli.interview import missing_texts, write_forms
    from ...stimuli.materials import find_file
    from ...stimuli.transcription import transcribe_interviews
    from ...stimuli.vectors.names import locate_model
    from ..study.folder import open_study

    study = open_study(folder)
    if not find_file(study.materials_dir, "entities"):
        raise StudyError(
            f"{study.root} has no materials/entities.csv, so it is not a study of names. "
            "`wordlock new DIR --template names` makes one."
        )
    language, private = study.settings.materials.language, private_folder(study.root, participant)
    is_new = not find_file(private, "names")
    write_forms(study.root, participant, language)
    model = locate_model(study.settings.models.transcriber, study.materials_dir)
    for path in transcribe_interviews(private, model, language):
        print(f"Transcribed. Read and correct {path}")
    if is_new:
        print(
            f"The forms are in {private}. With the participant:\n"
            "  1. In names.csv, enter each name and its occupation or kind of place.\n"
            "  2. In famous.csv, put yes under known for anyone met or anywhere visited.\n"
            "  3. Type the answers into own_person_1.txt and the rest, or record them as\n"
            "     own_person_1.wav and so on, in the same folder.\n"
            "  4. Enter this command again."
        )
        return
    try:
        entities = load_entities(study.root, participant, language)
    except StimulusError as error:
        raise StudyError(f"The forms are not complete. {error}") from None
    own = [entity for entity in entities if entity.personal]
    print(f"Participant {participant} can be run, with {len(own)} own names of {len(entities)}.")
    if spares := [entity.name for entity in entities if entity.spare]:
        print(f"Spares stand in for the famous names that they know: {', '.join(spares)}.")
    if lacking := missing_texts(own):
        print(f"The analysis still needs the interview on: {', '.join(lacking)}.")
