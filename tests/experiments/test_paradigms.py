import json
import re
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordlock.app.study.templates import create_study, template_names
from wordlock.experiments.errors import ExperimentError
from wordlock.experiments.paradigms.lists import count_lists, shuffled, texts_of_list
from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.materials import Text

from .rig import Rig, small_names, small_reading

DOCS = Path(__file__).parents[2] / "docs" / "experiments.md"


def of_kind(schedule, kind):
    return [screen for screen in schedule.screens if screen.kind == kind and not screen.practice]


def text_order(schedule):
    return list(dict.fromkeys(screen.text_id for screen in of_kind(schedule, "word")))


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    return {name: create_study(tmp_path_factory.mktemp(name), name) for name in template_names()}


def test_the_reading_template_follows_the_factuality_paper(templates):
    schedule = templates["reading"].schedule("01", 0)
    kinds = "".join(screen.kind[0] for screen in schedule.screens)
    assert re.fullmatch(r"mm(fw+bqqqm){5}", kinds)
    assert {screen.duration_s for screen in of_kind(schedule, "word")} == {1.5}
    assert {screen.duration_s for screen in of_kind(schedule, "fixation")} == {5}


def test_each_participant_keeps_an_order_of_their_own(templates):
    study = templates["n400"]
    first, again, other = (text_order(study.schedule(name, 0)) for name in ("01", "01", "03"))
    assert first == again != other
    assert sorted(first) == sorted(other)


def test_the_n400_lists_show_each_item_once_and_cover_every_version(templates):
    lists = [templates["n400"].schedule("01", number).words for number in (0, 1)]
    targets = [words[words["target"]] for words in lists]
    for shown in targets:
        assert shown["item"].is_unique
        assert Counter(shown["condition"]) == {"expected": 20, "unexpected": 20}
    assert not set(targets[0]["text_id"]) & set(targets[1]["text_id"])
    assert all(words["text_id"][words["condition"] == "filler"].nunique() == 16 for words in lists)


@given(st.integers(1, 5), st.integers(1, 12), st.randoms())
def test_a_latin_square_is_balanced_whatever_the_order_of_rows(n_conditions, n_items, random):
    texts = [
        Text(f"{item}-{condition}", ("a",), str(condition), str(item))
        for item in range(n_items)
        for condition in range(n_conditions)
    ]
    random.shuffle(texts)
    lists = [texts_of_list(texts, number) for number in range(count_lists(texts))]
    assert sorted(text.id for each in lists for text in each) == sorted(text.id for text in texts)
    for each in lists:
        assert len({text.item for text in each}) == len(each) == n_items
        assert max(Counter(text.condition for text in each).values()) == -(-n_items // n_conditions)


def test_the_materials_own_lists_come_first():
    texts = [Text(name or "all", ("a",), list=name) for name in ("10", "2", "")]
    assert [[text.id for text in texts_of_list(texts, number)] for number in range(3)] == [
        ["2", "all"],
        ["10", "all"],
        ["2", "all"],
    ]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(1, 4), st.integers(0, 99))
def test_conditions_are_kept_apart_as_far_as_they_can_be(sizes, limit, seed):
    texts = [Text(f"{c}-{n}", ("a",), str(c)) for c, size in enumerate(sizes) for n in range(size)]
    order = shuffled(texts, limit, np.random.default_rng(seed))
    assert sorted(text.id for text in order) == sorted(text.id for text in texts)
    least_possible = -(-max(sizes) // (sum(sizes) - max(sizes) + 1))
    streaks = [len(list(run)) for _, run in groupby(text.condition for text in order)]
    assert max(streaks) <= max(limit, least_possible)


def test_durations_grow_with_length_and_jitter_goes_to_the_blanks(tmp_path):
    study = small_reading(tmp_path, reading={"pace": "length", "jitter_ms": 10, "after_text_ms": 0})
    schedule = study.schedule("01", 0)
    for word in of_kind(schedule, "word"):
        assert word.duration_s == pytest.approx(0.19 + 0.02 * len(word.text))
    blanks_s = {screen.duration_s for screen in of_kind(schedule, "blank")}
    assert len(blanks_s) > 3
    assert 0.02 <= min(blanks_s) < max(blanks_s) <= 0.03


def test_markers_carry_the_codes_of_conditions_and_targets(tmp_path):
    triggers = {"box": "biosemi", "port": "COM3", "target_codes": {"loud": 21}}
    study = small_reading(tmp_path, triggers=triggers)
    schedule = study.schedule("01", 0)
    codes = {
        screen.text: schedule.marker(index, study.settings.triggers).code
        for index, screen in enumerate(schedule.screens)
    }
    assert [codes[text] for text in ("dog", "slept", "barked", "+")] == [1, 2, 21, 4]


def test_the_names_template_follows_the_family_lexicon_paper(templates):
    schedule = templates["names"].schedule("01", 0)
    assert Counter(schedule.words["condition"]) == {
        f"{who}_{what}": 8 for who in ("famous", "personal") for what in ("person", "place")
    }
    trials = [screen for screen in schedule.screens if screen.kind != "message"]
    assert [(screen.kind, screen.duration_s) for screen in trials] == [
        ("fixation", 0.5),
        ("word", 0.5),
        ("fixation", 1.0),
        ("question", None),
    ] * (32 * 24)
    ids = np.array([screen.text_id for screen in trials[1::4]]).reshape(24, 32)
    assert all(len(set(run)) == 32 for run in ids)
    assert len({tuple(run) for run in ids}) == 24
    assert (ids.ravel()[1:] != ids.ravel()[:-1]).all()
    types = [(s.text.startswith("Does"), s.question.answer) for s in trials[3::4]]
    assert set(Counter(zip(ids.ravel(), types, strict=True)).values()) == {6}
    assert set(Counter(zip(np.repeat(range(24), 32), types, strict=True)).values()) == {8}


def test_the_answers_about_names_are_true(templates):
    study = templates["names"]
    tables = [study.materials_dir / "entities.csv", study.private_dir / "sub-sample" / "names.csv"]
    rows = [line.split(",") for path in tables for line in path.read_text().splitlines()]
    truths = {row[0]: row[2:4] for row in rows}
    for screen in of_kind(study.schedule("01", 0), "question"):
        asked = screen.text.removesuffix("?").split()[-1]
        assert (screen.question.answer == "Yes") == (asked in truths[screen.text_id])


def test_a_famous_name_that_the_participant_knows_gives_way_to_a_spare(tmp_path):
    study = small_names(tmp_path)
    (study.private_dir / "sub-01" / "famous.csv").write_text("id,known\nrio,yes\n")
    shown = set(study.schedule("01", 0).words["text_id"])
    assert "buenos_aires" in shown
    assert "rio" not in shown


def test_a_real_participant_never_gets_the_sample_names(templates):
    with pytest.raises(StimulusError, match="wordlock interview"):
        templates["names"].schedule("01", 0, simulated=False)


def test_nothing_that_leaves_the_presenter_holds_a_private_name_or_kind(tmp_path):
    study = small_names(tmp_path)
    schedule = study.schedule("01", 0)
    rig = Rig(schedule, study.settings)
    rig.play()
    assert "Odile Varnham" in [screen.text for screen in schedule.screens]
    sent = json.dumps(rig.trace, default=lambda marker: marker.encode()) + repr(schedule.screens)
    assert "own_person_1" in sent
    assert not re.search("Odile|Ilse|Wrenfold|Brackwater|nurse|librarian|village|farm", sent)


def own_paradigm(folder, source):
    study = create_study(folder, "reading", {"paradigm": "priming.py:priming"})
    (folder / "priming.py").write_text(source)
    return study


def test_the_paradigm_in_the_docs_runs(tmp_path):
    [source] = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
    assert len(source.splitlines()) <= 30
    study = own_paradigm(tmp_path, source)
    schedule = study.schedule("01", 0)
    rig = Rig(schedule, study.settings)
    assert rig.play() == "finished"
    assert [answer["correct"] for answer in rig.entries("answer")] == [True] * 4
    targets = schedule.words[schedule.words["target"]]
    assert Counter(targets["condition"]) == {"related": 2, "unrelated": 2}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1 / 0", "priming.py line 3: ZeroDivisionError"),
        ("return (", "SyntaxError"),
        ("return []", "must return Schedule.of"),
        ("return Schedule.of([Screen('blank')])", "list of Screen"),
        ("return Schedule.of([[Screen('word', 'a', 1)]])", "word with no id"),
        ("return Schedule.of([[Screen('picture')]])", "of kind 'picture'"),
        ("return Schedule.of([[Screen('blank', '', -1)]])", "lasts -1 s"),
        ("return Schedule.of([[Screen('blank', '', 1)]])", "shows no words"),
    ],
)
def test_a_mistake_in_a_users_paradigm_is_explained(tmp_path, body, message):
    imports = "from wordlock.experiments.schedule import Schedule, Screen"
    study = own_paradigm(tmp_path, f"{imports}\ndef priming(design):\n    {body}\n")
    with pytest.raises(ExperimentError, match=message):
        study.schedule("01", 0)
