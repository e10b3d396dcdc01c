import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wordlock.stimuli.downloads import fetch_study_models
from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.features import columns
from wordlock.stimuli.features.tagger import is_installed
from wordlock.stimuli.features.tokens import token_table
from wordlock.stimuli.materials import load_materials
from wordlock.stimuli.settings import MaterialsSettings, ModelSettings
from wordlock.stimuli.tables import read_table, write_table
from wordlock.stimuli.word_table import add_features, load_word_table

TEMPLATE = Path(__file__).parents[2] / "experiments/templates/reading/materials"
TEXTS = "id,text,cloze\n007,The nurse met Anna at 8:12 in Paris.,0.5\nb,Dogs bark loudly.,\n"
FACTS = ["fact_dependency", "fact_entity", "fact_pos", "fact_tfidf"]
SEVEN = ["32143053", "38329319", "32457391", "33652722", "31566848", "31920236", "38595401"]


@pytest.fixture
def tagger():
    if not is_installed("en_core_web_sm"):
        pytest.skip("en_core_web_sm is not installed")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "texts.csv").write_text(TEXTS)
    return tmp_path


def load(folder, language="en", **models):
    settings = MaterialsSettings(language=language)
    models = ModelSettings(**{"surprisal": ""} | models)
    return load_word_table(folder, load_materials(folder, settings), settings, models)


def edit(folder, word, **cells):
    table = read_table(folder / "words.tsv")
    for name, cell in cells.items():
        table.loc[table["word"] == word, name] = cell
    write_table(table, folder / "words.tsv")


def cell(table, word, name):
    return table.loc[table["word"] == word, name].item()


def test_features_describe_the_word_without_its_punctuation(folder, tagger):
    table = load(folder, surprisal="distilgpt2")
    assert cell(table, "Paris.", "length") == 5
    assert cell(table, "The", "frequency") > 7 > cell(table, "Paris.", "frequency") > 4
    assert table["word"][table["fact_entity"]].tolist() == ["Anna", "8:12", "Paris."]
    assert (table["surprisal"] > 0).all()
    assert cell(table, "nurse", "cloze") == 0.5


def test_the_file_is_written_once(folder):
    first = load(folder)
    written = (folder / "words.tsv").stat().st_mtime_ns
    pd.testing.assert_frame_equal(load(folder), first)
    assert (folder / "words.tsv").stat().st_mtime_ns == written


def test_edits_follow_their_words_when_a_text_changes(folder):
    load(folder)
    edit(folder, "nurse", frequency="1,5", fact_mine="yes")
    (folder / "texts.csv").write_text(TEXTS.replace("The nurse", "Then the old nurse"))
    for table in (load(folder), load(folder)):
        assert cell(table, "nurse", "frequency") == 1.5
        assert table["word"][table["fact_mine"]].tolist() == ["nurse"]
        assert cell(table, "old", "length") == 3
    edit(folder, "nurse", frequency="")
    assert cell(load(folder), "nurse", "frequency") > 4


def test_the_edit_of_a_word_that_has_gone_is_kept_in_a_copy(folder):
    load(folder)
    edit(folder, "nurse", frequency="1.234")
    (folder / "texts.csv").write_text(TEXTS.replace("nurse", "pilot"))
    table = load(folder)
    assert cell(table, "pilot", "frequency") > 4
    assert any("words.before-1.tsv" in note for note in table.attrs["notes"])
    assert "1.234" in (folder / "words.before-1.tsv").read_text(encoding="utf-8")


def test_sorting_and_saving_in_a_spreadsheet_changes_nothing(folder):
    before = load(folder)
    table = read_table(folder / "words.tsv").sort_values("word")
    table = table.replace({"007": "7", "8:12": "08:12:00"})
    table["frequency"] = table["frequency"].str.replace(".", ",")
    table.to_csv(folder / "words.tsv", sep=";", index=False, encoding="utf-16")
    pd.testing.assert_frame_equal(load(folder), before)


def test_a_new_setting_computes_again_and_typed_surprisal_is_owned_up_to(folder):
    load(folder, surprisal="distilgpt2")
    edit(folder, "nurse", surprisal="3")
    table = load(folder, surprisal="distilgpt2", start_token=False)
    assert table["word"][table["surprisal"].isna()].tolist() == ["The", "Dogs"]
    assert cell(table, "nurse", "surprisal") == 3
    assert any("surprisal of 1 word(s) is as typed" in note for note in table.attrs["notes"])


def test_a_bad_cell_is_named_and_the_file_left_alone(folder):
    load(folder)
    edit(folder, "nurse", fact_tfidf="maybe")
    with pytest.raises(StimulusError, match="row 3: fact_tfidf must be 1 or 0"):
        load(folder)
    assert "maybe" in (folder / "words.tsv").read_text(encoding="utf-8")


def test_a_missing_tagger_is_a_note_and_a_missing_corpus_an_error(folder):
    table = load(folder, tagger="not_installed")
    assert "fact_pos" not in table
    assert "spacy download not_installed" in table.attrs["notes"][0]
    with pytest.raises(StimulusError, match="no background corpus"):
        load(folder, background_corpus="news")


def test_models_are_fetched_ahead_and_a_missing_tagger_does_not_stop_that(folder):
    models = ModelSettings(surprisal="distilgpt2", vectors=["distilgpt2@2"], tagger="absent")
    [note] = fetch_study_models(folder, MaterialsSettings(), models)
    assert "absent is not installed" in note
    with pytest.raises(StimulusError, match=r"missing\.vec"):
        fetch_study_models(
            folder, MaterialsSettings(), ModelSettings(vectors=["missing.vec"], surprisal="")
        )


def test_the_wrong_language_is_noticed(caplog):
    words = "Sofort betätigt der Jäger den schweren Abzug und trifft das ahnungslose Opfer"
    table = pd.DataFrame({"word": words.split()})
    add_features(table, ["frequency"], "de")
    assert not caplog.text
    add_features(table, ["frequency"], "en")
    assert "--language" in caplog.text


def test_the_reading_template_needs_no_tagger_until_its_texts_change(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise StimulusError("No model here.")

    monkeypatch.setattr(columns, "load_tagger", refuse)
    monkeypatch.setattr("wordlock.stimuli.qa.checks.answer_spans", refuse)
    shutil.copytree(TEMPLATE, tmp_path, dirs_exist_ok=True)
    table = load(tmp_path)
    assert {*FACTS, "answer_span"} <= set(table), "Run scripts/annotate_template.py"
    assert cell(table, "Lisbon.", "fact_entity") and cell(table, "Lisbon.", "answer_span")
    (tmp_path / "texts.csv").write_text(TEXTS)
    (tmp_path / "questions.csv").unlink()
    assert "fact_entity" not in load(tmp_path)
    assert not list(tmp_path.glob("words.before*"))


def test_a_correction_of_a_word_reaches_its_tokens(folder, tagger):
    load(folder)
    edit(folder, "loudly.", fact_entity="1")
    tokens = token_table(load(folder), folder, MaterialsSettings(), ModelSettings())
    assert tokens["token"][tokens["fact_entity"]].tolist() == ["Anna", "8:12", "Paris", "loudly"]


def test_tfidf_keeps_what_the_corpus_lacks(tmp_path):
    (tmp_path / "news.csv").write_text("text\nthe zebra ran\nthe zebra sat\nthe end")
    words = pd.DataFrame({"text_id": "a", "position": [1, 2, 3], "word": ["The", "zebra", "is."]})
    with_corpus = ModelSettings(background_corpus="news")
    assert add_features(words, FACTS[3:], "en", with_corpus, tmp_path)[FACTS[3]].argmax() == 2
    assert add_features(words, FACTS[3:])[FACTS[3]].tolist() == [False, True, False]


@pytest.fixture(scope="module")
def seven_texts(data_dir):
    settings = MaterialsSettings(texts="bupt_computer_play.json", only=SEVEN)
    return load_materials(data_dir / "frank", settings).words()


def test_the_papers_seven_texts_give_its_1220_tokens(seven_texts, data_dir):
    models = ModelSettings(tagger="not_installed")
    tokens = token_table(seven_texts, data_dir, MaterialsSettings(), models)
    counts = tokens.groupby("text_id").size()[SEVEN]
    assert counts.tolist() == [180, 242, 176, 148, 143, 160, 171]


def test_fact_tokens_are_as_many_as_the_manual_says(seven_texts, data_dir, tagger):
    folder, models = data_dir / "frank", ModelSettings(background_corpus="frank_articles.jsonl")
    words = add_features(seven_texts, FACTS, "en", models, folder)
    tokens = token_table(words, folder, MaterialsSettings(), models)
    # The tagger's arithmetic differs a little between processors.
    np.testing.assert_allclose(tokens[FACTS].sum(), [511, 204, 555, 475], atol=2)
