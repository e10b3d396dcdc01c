import json
from functools import cache

import pytest

from wordlock.app.study.folder import open_study
from wordlock.experiments.errors import ExperimentError
from wordlock.experiments.resume import resume_screen

from .rig import Rig, keys_for, screens_shown, small_names, small_reading

STUDIES = {
    "reading": small_reading,
    "self-paced": lambda folder: small_reading(
        folder, reading={"pace": "self_paced", "wait_before_text": True, "break_every_texts": 2}
    ),
    "words alone": lambda folder: small_reading(
        folder,
        reading=dict.fromkeys(
            ("blank_ms", "fixation_ms", "after_text_ms", "questions_per_text", "break_every_texts"),
            0,
        ),
    ),
    "names": small_names,
}


@pytest.fixture(scope="module", params=STUDIES)
def run(request, tmp_path_factory):
    """A schedule, its settings, and the trace of playing it from a given screen to the end."""
    study = STUDIES[request.param](tmp_path_factory.mktemp("study"))
    schedule = study.schedule("01", 0)

    @cache
    def trace_from(first_screen):
        rig = Rig(schedule, study.settings)
        assert rig.play(first_screen) == "finished"
        return rig.trace

    return schedule, study.settings, trace_from


def assert_nothing_lost_or_needlessly_repeated(schedule, before, after):
    screens, seen, seen_later = schedule.screens, screens_shown(before), screens_shown(after)
    assert list(dict.fromkeys(seen + seen_later)) == list(range(len(screens)))
    answered = {fields["screen"] for _, kind, fields in before + after if kind == "answer"}
    assert answered == {index for index, screen in enumerate(screens) if screen.question}
    if repeated := [index for index in seen_later if index in seen]:
        interrupted = screens[seen[-1]].block
        assert repeated == [
            index for index in dict.fromkeys(seen) if screens[index].block == interrupted
        ]


def test_a_run_cut_after_any_entry_goes_on_at_the_interrupted_block(run):
    schedule, _, trace_from = run
    whole = trace_from(0)
    for cut in range(len(whole)):
        first = resume_screen(schedule, whole[:cut])
        assert_nothing_lost_or_needlessly_repeated(schedule, whole[:cut], trace_from(first))
    assert resume_screen(schedule, whole) == len(schedule.screens)


def test_a_resumed_run_can_be_cut_anywhere_again(run):
    schedule, _, trace_from = run
    before = trace_from(0)[: len(trace_from(0)) // 2]
    resumed = trace_from(resume_screen(schedule, before))
    for cut in range(len(resumed)):
        log = before + resumed[:cut]
        assert_nothing_lost_or_needlessly_repeated(
            schedule, log, trace_from(resume_screen(schedule, log))
        )


def test_escape_at_any_screen_stops_there_and_the_run_goes_on_later(run):
    schedule, settings, trace_from = run
    last = len(schedule.screens) - 1
    for stop_at in range(last):
        rig = Rig(schedule, settings)
        rig.respond = lambda marker, screen, stop_at=stop_at: (
            ["escape"] if marker.screen == stop_at else keys_for(screen, settings)
        )
        start = next(
            i for i, s in enumerate(schedule.screens) if s.block == schedule.screens[stop_at].block
        )
        outcome = rig.play(start)
        assert screens_shown(rig.trace)[-1] == stop_at
        assert rig.entries("marker")[-1]["marker"].kind == "end"
        assert outcome == "stopped"
        earlier = trace_from(0)
        cut = next(i for i in range(len(earlier)) if screens_shown([earlier[i]]) == [start])
        assert resume_screen(schedule, earlier[:cut] + rig.trace) == start


def test_escape_at_the_goodbye_leaves_the_run_finished(run):
    schedule, settings, _ = run
    rig = Rig(schedule, settings)
    rig.respond = lambda marker, screen: ["escape"]
    assert rig.play(len(schedule.screens) - 1) == "finished"


def begun(study):
    session = json.loads(json.dumps({"participant": "01", **study.schedule("01", 0).stored()}))
    return [(0.0, "session", session), (1.0, "block_done", {"block": 0})]


def edited(study, name, old, new):
    path = study.root / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return open_study(study.root).schedule("01", 0)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("materials/texts.csv", "twice", "once", "word 4 of 'dog' was 'twice.' and is now 'once.'"),
        ("materials/texts.csv", "quietly.", "quietly. Yes.", "word 4 of 'owl' is new"),
        ("materials/texts.csv", " here.", "", "word 4 of 'cat' is no longer shown"),
        ("materials/texts.csv", "dog,loud", "dog,noisy", "condition of word 1 of 'dog'"),
        ("materials/texts.csv", "*hunt*", "hunt", "target of word 2 of 'owl'"),
        ("materials/questions.csv", "awake.,false", "awake.,true", "question of 'cat'"),
        ("study.toml", "\nword_ms = 50.0", "\nword_ms = 60", "lasted 50 ms and now lasts 60 ms"),
        ("study.toml", "seed = 0", "seed = 2", "the order differs"),
    ],
)
def test_a_change_under_a_half_finished_participant_is_named(tmp_path, name, old, new, message):
    study = small_reading(tmp_path)
    log = begun(study)
    with pytest.raises(ExperimentError, match=message):
        resume_screen(edited(study, name, old, new), log)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("study.toml", "Take a break.", "Rest."),
        ("study.toml", 'button_port = ""', 'button_port = "COM4"'),
        ("materials/texts.csv", ",", ";"),
    ],
)
def test_changes_that_leave_the_trials_alone_are_accepted(tmp_path, name, old, new):
    study = small_reading(tmp_path)
    log = begun(study)
    assert resume_screen(edited(study, name, old, new), log) == 1


def test_an_edited_private_name_is_noticed_and_not_quoted(tmp_path):
    study = small_names(tmp_path)
    log = begun(study)
    with pytest.raises(ExperimentError, match="own names") as raised:
        resume_screen(edited(study, "private/sub-01/names.csv", "Odile", "Odette"), log)
    assert "Od" not in str(raised.value)
