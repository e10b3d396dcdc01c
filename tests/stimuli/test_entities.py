import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from wordlock.stimuli.entities import Entity, load_entities, own_entities, private_folder
from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.features.tagger import load_tokenizer
from wordlock.stimuli.interview import missing_texts, write_forms
from wordlock.stimuli.transcription import transcribe_interviews
from wordlock.stimuli.vectors.entities import (
    content_passages,
    entity_vectors,
    name_lengths,
    orthographic_distances,
)
from wordlock.stimuli.vectors.words import word_vectors

TEMPLATE = Path(__file__).parents[2] / "experiments/templates/names"
# Synthesised by eSpeak NG: "My sister works in a hospital. We walk in the park on Sunday."
SPEECH = Path(__file__).parent / "data/speech.ogg"
MASKED, WHISPER = "sentence-transformers/all-MiniLM-L6-v2", "openai/whisper-tiny"
NAMES = "Name;Category;Occupation\nZoë Quill;Person;nurse\nCafé Marzolo;place;café\n"


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(TEMPLATE, tmp_path / "study")


@pytest.fixture
def folder(study):
    (folder := private_folder(study, "01")).mkdir()
    (folder / "names.csv").write_bytes(NAMES.encode("cp1252"))
    return folder


def about(text, personal=False):
    return Entity("x", "X", "person", "cook", personal, text=text)


def test_the_template_has_eight_names_of_each_kind(study):
    entities = load_entities(study, "sim01", simulated=True)
    kinds = pd.Series([(each.category, each.personal) for each in entities]).value_counts()
    assert kinds.tolist() == [8] * 4
    assert not missing_texts(entities)
    with pytest.raises(StimulusError, match="wordlock interview"):
        load_entities(study, "sim01")


def test_a_known_famous_name_gives_way_to_a_spare_of_its_category(study, folder):
    before = load_entities(study, "01")
    (folder / "famous.csv").write_text("id,known\nmerkel,yes\ncurie,\n")
    pairs = zip(before, load_entities(study, "01"), strict=True)
    [(known, spare)] = [(old, new) for old, new in pairs if old != new]
    assert (known.id, spare.spare, spare.category) == ("merkel", True, "person")
    (folder / "famous.csv").write_text("id,known\n" + "".join(f"{e.id},x\n" for e in before[:8]))
    with pytest.raises(StimulusError, match="No spare person"):
        load_entities(study, "01")


def test_forms_hold_nine_questions_and_never_replace_answers(study, folder):
    write_forms(study, "01")
    form = folder / "own_person_1.txt"
    assert "# 9. " in form.read_text(encoding="utf-8")
    assert missing_texts(own_entities(folder)) == ["own_person_1", "own_place_1"]
    with form.open("a", encoding="utf-8") as file:
        file.write("She is my aunt.\n")
    (folder / "own_person_10.txt").write_text("Someone else.")
    assert write_forms(study, "01") == []
    first = own_entities(folder)[0]
    assert (first.name, first.kind, first.text) == ("Zoë Quill", "nurse", "She is my aunt.")
    assert not any(secret in repr(first) for secret in ("Zoë", "nurse", "aunt"))


@pytest.mark.parametrize(
    "rows",
    [
        "Quill,person,nurse",
        "name,category,kind\nQuill,,nurse",
        "name,category,kind\nperson,Quill,nurse",
        "id,name,category,kind\nquill,Quill,person,nurse",
        "name,category,kind\nQuill,person,nurse\nquill,person,cook",
    ],
)
def test_errors_never_quote_a_private_name(study, folder, rows):
    (folder / "names.csv").write_text(rows)
    with pytest.raises(StimulusError) as error:
        load_entities(study, "01")
    assert "quill" not in str(error.value).lower().replace(str(study).lower(), "")


def test_an_id_cannot_leave_the_private_folder(study):
    with pytest.raises(StimulusError, match="cannot be a participant's id"):
        private_folder(study, "../materials")


def test_passages_are_whole_sentences_of_twenty_words_or_more():
    passages = content_passages("The dog ran to the old red barn. " * 7, load_tokenizer("en"))
    assert [len(passage.text.split()) for passage in passages] == [24, 32]
    assert passages[0].units()[:5] == ["dog", "ran", "old", "red", "barn"]


def test_content_words_are_averaged_within_passages_and_then_across(tmp_path):
    (model := tmp_path / "vectors.txt").write_text("the 9 9\ndog 1 0\ncat 0 1\nbird 0 3\n")
    text = "The dog " + "and the dog " * 6 + "barked.\n" + "The cat and the bird " * 4 + "slept."
    np.testing.assert_allclose(entity_vectors([about(text)], str(model), tmp_path), [[0.5, 1]])


def test_a_transformer_gives_the_top_four_layers_of_content_words_only(tmp_path):
    text = "The nurse and the doctor walked to the hospital"
    words = pd.DataFrame({"text_id": "a", "position": range(9), "word": text.split()})
    expected = word_vectors(words, f"{MASKED}@3-6")[[1, 4, 5, 8]].mean(axis=0)
    np.testing.assert_allclose(
        entity_vectors([about(text)], MASKED, tmp_path), [expected], atol=1e-5
    )


def test_private_text_leaves_nothing_outside_the_private_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLOCK_CACHE", str(tmp_path / "shared"))
    entity = about("My aunt keeps bees.", personal=True)
    vectors = entity_vectors([entity], MASKED, tmp_path / "private")
    assert [path.parts[len(tmp_path.parts)] for path in tmp_path.rglob("*.npy")] == ["private"]
    np.testing.assert_array_equal(entity_vectors([entity], MASKED, tmp_path / "private"), vectors)
    changed = replace(entity, text="My aunt flies planes.")
    assert not np.allclose(entity_vectors([changed], MASKED, tmp_path / "private"), vectors)
    with pytest.raises(StimulusError, match="no text about x"):
        entity_vectors([about(" ")], MASKED, tmp_path)


def test_the_baselines_are_length_and_mean_levenshtein_distance():
    entities = [replace(about(""), name=name) for name in ("Zoë", "Zoe", "Jo Zoe")]
    assert name_lengths(entities).tolist() == [3, 3, 6]
    assert orthographic_distances(entities).tolist() == [2.5, 2, 3.5]


def test_speech_past_half_a_minute_is_transcribed_and_corrections_stay(folder):
    speech, rate_hz = soundfile.read(SPEECH)
    # The second reading straddles the 30 s that Whisper hears at once.
    audio = np.concatenate([speech, np.zeros(28 * rate_hz - len(speech)), speech])
    soundfile.write(folder / "own_person_1.wav", np.column_stack([audio, audio]), rate_hz)
    [transcript] = transcribe_interviews(folder, WHISPER)
    text = own_entities(folder)[0].text.lower()
    assert text.count("my sister works in a hospital") == 2
    transcript.write_text("Corrected.")
    assert transcribe_interviews(folder, WHISPER) == []
    assert own_entities(folder)[0].text == "Corrected."


@pytest.mark.parametrize(
    ("name", "message"),
    [("own_place_1.wav", "is silent"), ("own_place_1.m4a", "Save it as WAV"), ("a.wav", "Rename")],
)
def test_an_unusable_recording_is_explained(folder, name, message):
    soundfile.write(folder / name, np.zeros(8000), 8000, format="WAV")
    if name.endswith("m4a"):
        (folder / name).write_bytes(b"\0\0\0\x20ftypM4A " + bytes(100))
    with pytest.raises(StimulusError, match=message):
        transcribe_interviews(folder, WHISPER)
