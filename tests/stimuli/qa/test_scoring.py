import json

import pytest

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.qa.scoring import score
from wordlock.stimuli.qa.squad import Example, read_predictions, read_squad

from .tiny import write_squad


def test_the_bert_ensemble_gets_its_known_scores_on_xquad(data_dir):
    examples = read_squad(data_dir / "squad/xquad.en.json")
    answers = read_predictions(data_dir / "squad/predictions_v1.1_bert_ensemble.json")
    result = score(examples, answers)
    assert (round(result["exact"], 2), round(result["f1"], 2)) == (74.87, 86.32)
    assert result["f1_95"][0] < result["f1"] < result["f1_95"][1]


def test_scores_worked_out_by_hand():
    cases = [
        (("Oslo", "the old oven"), "An old oven!"),  # 1 and 1.
        (("old red oven",), "oven"),  # 0 and 1/2.
        (("oven",), ""),
        ((), ""),  # 1 and 1.
        ((), "oven"),
    ]
    examples = [Example("", "", keys, id=str(id)) for id, (keys, _) in enumerate(cases)]
    answers = {str(id): answer for id, (_, answer) in enumerate(cases)}
    result = score(examples, answers)
    assert (result["exact"], result["f1"]) == (40, 50)
    assert (result["HasAns_f1"], result["NoAns_f1"]) == (50, 50)

    del answers["3"]
    result = score(examples, answers)
    assert (result["exact"], result["missing"]) == (20, 1)
    with pytest.raises(StimulusError, match="none of the questions' ids"):
        score(examples, {"other": "oven"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_editors_read_the_same(examples, tmp_path, encoding):
    path = write_squad(tmp_path / "tiny.json")
    path.write_text(path.read_text(), encoding=encoding)
    assert read_squad(path) == examples


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        (json.dumps({"data": []}), "no questions"),
        (json.dumps({"data": [{"paragraphs": [{"qas": []}]}]}), "data.0.paragraphs.0.context"),
    ],
    ids=["empty", "nested", "no questions", "no passage"],
)
def test_a_faulty_file_is_refused_with_its_fault(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(StimulusError, match=message):
        read_squad(tmp_path / "bad.json")
