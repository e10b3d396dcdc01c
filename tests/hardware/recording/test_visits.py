import pickle
import shutil

import pytest

from wordlock.hardware.errors import HardwareError
from wordlock.hardware.recording.visits import (
    find_visit,
    find_visits,
    new_recording_path,
    unused_files,
)
from wordlock.hardware.recording.writer import Recorder

from ..made_runs import Amplifier, reading_markers, session_entry, write_run

MARKERS = reading_markers(n_texts=3, n_words=4)


def record(folder, participant="01", shown=MARKERS, log=(), **fields):
    path = new_recording_path(folder, participant, fields.get("session", 1))
    entry = session_entry(MARKERS, participant, **fields)
    return Amplifier(rate_hz=100).record(path, shown, session=entry, log=log)


def test_a_resumed_run_is_one_visit_that_flags_the_text_shown_twice(tmp_path):
    answer = ("answer", {"screen": 6, "response": "yes"})
    marks = [("bad_channel", {"name": name, "bad": True}) for name in ("Cz", "Pz")]
    record(tmp_path, shown=MARKERS[:11], log=[answer, *marks])
    assert not find_visit(tmp_path, "01", 1).finished
    mended = ("bad_channel", {"name": "Pz", "bad": False})
    record(tmp_path, shown=MARKERS[7:], log=[mended, ("finished", {})])
    (visit,) = pickle.loads(pickle.dumps(find_visits(tmp_path)))
    words = visit.word_events()
    assert visit.finished and visit.bad_channels == ["Cz"]
    assert words["part"].tolist() == [0] * 6 + [1] * 8
    assert words.query("not first_viewing")["word"].tolist() == ["t1w1", "t1w2"]
    assert set(words.query("interrupted")["text_id"]) == {"t1"}
    assert words["duration_s"][0] == pytest.approx(0.5, abs=0.001)
    assert visit.answers()["response"].tolist() == ["yes"]


def test_words_are_joined_by_id_and_the_users_columns_survive(tmp_path):
    words = [w | {"sample": "007"} for w in reversed(session_entry(MARKERS)["words"])]
    record(tmp_path, words=words, log=[("reading_time", {"screen": 2, "rt_s": 0.31})])
    events = find_visits(tmp_path)[0].word_events()
    assert (events["word"] == events["text_id"] + "w" + events["position"].astype(str)).all()
    assert set(events["sample_materials"]) == {"007"} and events["reading_time_s"][0] == 0.31


@pytest.mark.parametrize(
    "participant", ["../x", "=1+1", "<script>", "/", "a" * 300, "学生", "*", ".."]
)
def test_any_id_stays_inside_the_folder_and_is_found_again(tmp_path, participant):
    path = record(tmp_path / "recordings", participant)
    assert path.resolve().parent.parent == tmp_path.resolve() / "recordings"
    assert find_visit(tmp_path / "recordings", participant, 1).paths == (path,)


def test_ids_that_share_a_folder_sessions_and_pilots_stay_apart(tmp_path):
    for participant in ("a/b", "a?b", "10", "9"):
        record(tmp_path, participant)
    record(tmp_path, "9", session=2)
    record(tmp_path, "9", purpose="pilot")
    keys = [(v.participant, v.session, v.purpose, len(v.paths)) for v in find_visits(tmp_path)]
    assert [key[0] for key in keys] == ["9", "9", "9", "10", "a/b", "a?b"]
    assert {key[3] for key in keys} == {1}
    assert find_visit(tmp_path, "sub-9", 1).purpose == "real"


def test_a_new_part_sorts_last_even_if_an_earlier_one_was_removed(tmp_path):
    paths = [
        new_recording_path(tmp_path, "01", 1).with_name(f"sub-01_ses-1_part-{n}.xdf")
        for n in (2, 9)
    ]
    paths[0].parent.mkdir()
    for path in paths:
        path.touch()
    assert new_recording_path(tmp_path, "01", 1).name == "sub-01_ses-1_part-10.xdf"


def test_damaged_copied_and_stray_files_are_named_and_not_used(tmp_path):
    path = record(tmp_path)
    shutil.copy(path, path.with_name(f"{path.stem} - Copy.xdf"))
    (tmp_path / "empty.xdf").touch()
    Amplifier().record(tmp_path / "plain.xdf", duration_s=1)
    assert [visit.paths for visit in find_visits(tmp_path)] == [(path,)]
    assert len(unused_files(tmp_path)) == 3
    assert find_visits(tmp_path / "absent") == []


def test_a_run_with_triggers_alone_can_resume_but_needs_an_import_for_its_words(tmp_path):
    with Recorder(new_recording_path(tmp_path, "01", 1), None) as recorder:
        write_run(recorder, MARKERS, session_entry(MARKERS), [("block_done", {"block": 0})])
    (visit,) = find_visits(tmp_path)
    assert visit.paths == () and visit.log[-1].kind == "block_done"
    with pytest.raises(HardwareError, match="wordlock import"):
        visit.word_events()
