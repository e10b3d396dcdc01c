import pytest

from wordlock.app.errors import StudyError
from wordlock.app.study import about
from wordlock.app.study.enrolment import enrol
from wordlock.app.study.templates import create_study
from wordlock.hardware.recording.writer import Recorder


@pytest.fixture
def study(tmp_path):
    return create_study(tmp_path / "study", "n400")


def begin(study, participant, session=1, purpose="real", list_number=None, about=None):
    enrolment = enrol(study, participant, session, purpose, list_number)
    with Recorder(enrolment.new_path(), None) as recorder:
        recorder.write_log(0, "session", enrolment.session_entry(about or {}))
    return enrolment


def test_real_participants_take_the_lists_in_turn_whatever_was_piloted(study):
    numbers = [
        begin(study, "p1", purpose="pilot").number,
        begin(study, "07").number,
        begin(study, "p2", purpose="pilot").number,
        begin(study, "03").number,
        begin(study, "07", session=2).number,
        begin(study, "replacement", list_number=2).number,
        begin(study, "09").number,
    ]
    assert numbers == [0, 0, 1, 1, 0, 1, 2]


@pytest.mark.parametrize("typed", ["1", "sub-01", "001"])
def test_a_respelled_id_does_not_become_a_second_person(study, typed):
    begin(study, "01")
    with pytest.raises(StudyError, match="participant 01 already"):
        enrol(study, typed, 1, "real")


@pytest.mark.parametrize("participant", ["../../out", "=1+1", "<script>"])
def test_any_id_stays_inside_the_recordings(study, participant):
    enrolment = begin(study, participant)
    visit = enrolment.visit()
    assert visit.participant == participant
    assert visit.run_paths[0].resolve().is_relative_to(study.recordings_dir.resolve())


def test_the_participant_is_asked_about_once(study, monkeypatch):
    typed = iter(["old", "24", "F", "", "German", "y"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    first = about.gather_about({}, None)
    assert list(first.values()) == [24, "female", None, "German", True]
    begin(study, "01", about=first)
    earlier = enrol(study, "01", 2, "real").about
    later = about.gather_about({"consent_to_share": "no"}, earlier)
    assert later == first | {"consent_to_share": False}
