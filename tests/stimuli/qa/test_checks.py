import pytest

from wordlock.stimuli.materials import Materials, Question, Text
from wordlock.stimuli.qa import checkpoints
from wordlock.stimuli.qa.checks import answer_spans, check_questions
from wordlock.stimuli.qa.keys import key_agrees

SHORT = "Marta kept the lighthouse for thirty years. Her ship sailed to Lisbon in May."
LONG = "The wind blew and the rain fell on the town. " * 45 + "Then Samuel bought a yellow canoe."
TEXTS = (Text("short", tuple(SHORT.split())), Text("long", tuple(LONG.split())))


@pytest.mark.parametrize(
    ("key", "options", "found", "agrees"),
    [
        ("the boxes", (), "A box", True),
        ("Marta Silva", (), "“Marta’s”", True),
        ("colour", (), "color", True),
        ("35", (), "thirty-five years", True),
        ("1000", (), "1,000", True),
        ("two", (), "2", True),
        ("30", (), "thirty-five years", False),
        ("Austria", (), "Australia", False),
        ("a red car", (), "a blue car", False),
        ("3 May 1990", (), "3 May 1991", False),
        ("red car", ("red car", "green car"), "the blue car", False),
        ("York", ("York", "New York"), "New York", False),
        ("New York", ("York", "New York"), "New York", True),
        ("York", ("York", "New York"), "York", True),
        ("by the night train", ("by the night train", "on foot"), "a slow train", True),
    ],
)
def test_keys_are_compared_by_their_telling_words(key, options, found, agrees):
    question = Question("text", "?", "choice" if options else "typed", options, key)
    assert key_agrees(question, found) == agrees


def test_the_default_answerer_finds_faults_and_marks_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLOCK_CACHE", str(tmp_path))
    questions = (
        Question("short", "How long did Marta keep the lighthouse?", "typed", (), "30 years"),
        Question("short", "Where did her ship sail?", "choice", ("Oslo", "Lisbon"), "Oslo"),
        Question("short", "What was the name of her dog?", "typed", (), "Rex"),
        Question("long", "Who bought a canoe?", "typed"),
    )
    materials = Materials(TEXTS, questions)
    wrong_key, unanswered = check_questions(materials)
    assert "the key is “Oslo”, but the text seems to say “Lisbon”" in wrong_key
    assert "her dog?”: the text does not seem to answer it" in unanswered

    monkeypatch.delattr(checkpoints, "load_answerer")  # From here on, the cache must do.
    words = materials.words().merge(answer_spans(materials), validate="1:1")
    assert words["word"][words["answer_span"]].tolist() == ["thirty", "years.", "Lisbon", "Samuel"]
    assert check_questions(Materials(TEXTS, questions[:1])) == []


def test_questions_of_yes_or_no_need_no_model(tmp_path):
    questions = (
        Question("short", "Marta had a dog.", "true_false", ("true", "false"), "false"),
        Question("short", "Did she sail?", "choice", ("Yes", "No"), "Yes"),
    )
    materials = Materials(TEXTS, questions)
    assert check_questions(materials, model=str(tmp_path)) == []
    assert not answer_spans(materials, model=str(tmp_path))["answer_span"].any()
