"""Who is being run: their place in the study, their schedule, and how far they have come."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ...experiments.resume import resume_screen
from ...experiments.schedule import Schedule
from ...hardware.recording.visits import Visit, find_visit, find_visits, new_recording_path
from ..errors import StudyError
from .folder import Purpose, Study

MAX_ID_CHARACTERS = 64


@dataclass(frozen=True)
class Enrolment:
    study: Study
    participant: str
    session: int
    purpose: Purpose
    number: int
    """From 0; picks the list of a Latin square."""
    schedule: Schedule
    about: dict[str, Any] | None
    """Age, sex and so on, if they were asked at an earlier run."""

    def visit(self) -> Visit | None:
        """As it stands on the disk now."""
        return find_visit(self.study.recordings_dir, self.participant, self.session, self.purpose)

    def first_screen(self) -> int:
        visit = self.visit()
        return resume_screen(self.schedule, visit.log if visit else [])

    def new_path(self) -> Path:
        return new_recording_path(self.study.recordings_dir, self.participant, self.session)

    def session_entry(self, about: dict[str, Any], **more: Any) -> dict[str, Any]:
        """The first entry of a recording's log."""
        settings = self.study.settings
        return {
            "participant": self.participant,
            "session": self.session,
            "number": self.number,
            "purpose": self.purpose,
            "paradigm": settings.paradigm,
            "seed": settings.seed,
            "about": about,
            "settings": settings.model_dump(mode="json"),
            **self.schedule.stored(),
            **more,
        }


def enrol(
    study: Study, participant: str, session: int, purpose: Purpose, list_number: int | None = None
) -> Enrolment:
    """A returning participant keeps their number, and a new one gets the lowest that is free.

    `list_number`, from 1, chooses it instead, as for someone who replaces an excluded participant.
    """
    participant = participant.strip()
    if not participant or len(participant) > MAX_ID_CHARACTERS or not participant.isprintable():
        raise StudyError(
            f"A participant's id has 1 to {MAX_ID_CHARACTERS} printable characters, such as 01."
        )
    visits = [visit for visit in find_visits(study.recordings_dir) if visit.purpose == purpose]
    for visit in visits:
        if visit.participant != participant and _loosely(visit.participant) == _loosely(
            participant
        ):
            raise StudyError(
                f"There is a participant {visit.participant} already. Type that id exactly for "
                "the same person, or choose a clearly different one for another."
            )
    own = [visit.fields for visit in visits if visit.participant == participant]
    if own:
        number = own[0]["number"]
        if list_number not in (None, number + 1):
            raise StudyError(f"Participant {participant} began with --list {number + 1}.")
    elif list_number:
        number = list_number - 1
    else:
        taken = {visit.fields.get("number") for visit in visits}
        number = next(number for number in count() if number not in taken)
    schedule = study.schedule(participant, number, session, simulated=purpose != "real")
    about = own[-1].get("about") if own else None
    return Enrolment(study, participant, session, purpose, number, schedule, about)


def _loosely(participant: str) -> str:
    """1, 01 and sub-01 are surely meant as one person."""
    return participant.casefold().removeprefix("sub-").lstrip("0")
