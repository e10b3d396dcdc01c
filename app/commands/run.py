"""wordlock run"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import StudyError

About = Annotated[str | None, typer.Option(help="Saves being asked.", show_default=False)]


def command(
    folder: Annotated[Path, typer.Argument(metavar="STUDY", help="The study folder.")],
    participant: Annotated[str, typer.Option(help="An id such as 01; never a name.")],
    session: Annotated[int, typer.Option(min=1, max=999, help="2 starts a second visit.")] = 1,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="A try-out, which is never pooled with real data.")
    ] = False,
    list_number: Annotated[
        int | None,
        typer.Option(
            "--list",
            min=1,
            max=100_000,
            help="The list of the Latin square, as for a replacement; otherwise the next in turn.",
        ),
    ] = None,
    console: Annotated[bool, typer.Option(help="Without it, the run starts at once.")] = True,
    wait: Annotated[float, typer.Option(min=0.1, help="Seconds to wait for the amplifier.")] = 20,
    age: About = None,
    sex: About = None,
    handedness: About = None,
    native_language: About = None,
    consent_to_share: About = None,
) -> None:
    """Present the study and record one participant. An unfinished run continues."""
    from ..display import has_display
    from ..live.run import clear_earlier_run, conduct, tell
    from ..shell import quoted
    from ..study.about import gather_about
    from ..study.enrolment import enrol
    from ..study.folder import open_study

    study = open_study(folder)
    if not has_display():
        raise StudyError("There is no screen to show the words on. Run this from a desktop.")
    clear_earlier_run(study)
    purpose = "simulated" if study.is_simulated else "pilot" if pilot else "real"
    enrolment = enrol(study, participant, session, purpose, list_number)
    if (visit := enrolment.visit()) and visit.finished:
        raise StudyError(
            f"Participant {enrolment.participant} has finished session {session}. "
            f"For another visit, add --session {session + 1}."
        )
    if first_screen := enrolment.first_screen():
        tell(f"Continuing, with {first_screen / len(enrolment.schedule.screens):.0%} done.")
    if purpose == "simulated":
        tell("The EEG is SIMULATED. To record a person, set the amplifier's source in study.toml.")
    given = {
        "age": age,
        "sex": sex,
        "handedness": handedness,
        "native_language": native_language,
        "consent_to_share": consent_to_share,
    }
    path = enrolment.new_path()
    state = conduct(enrolment, gather_about(given, enrolment.about), console, wait_s=wait)
    if state.n_answered:
        print(f"{state.n_correct} of {state.n_answered} answers were correct.")
    print(f"The recording is {path}." if path.exists() else "Nothing was recorded.")
    if path.exists() and study.source is None:
        print(
            "It holds no EEG yet. Stop the other program's recording, and join its file with:\n"
            f"  wordlock import {quoted(study.root)} FILE --participant "
            f"{quoted(enrolment.participant)}{f' --session {session}' * (session > 1)}"
        )
    if state.error:
        raise StudyError(state.error)
    if state.outcome == "finished":
        print("The run is finished.")
    elif path.exists():
        print("The run was stopped. The same command continues it.")
