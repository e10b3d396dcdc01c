import json

import pytest

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.materials import Question, load_materials, read_materials, read_texts
from wordlock.stimuli.settings import MaterialsSettings
from wordlock.stimuli.splitting import join_words, split_words


@pytest.fixture
def load(tmp_path):
    def load(files, **settings):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return load_materials(tmp_path, MaterialsSettings(**settings))

    return load


@pytest.mark.parametrize(
    ("text", "words", "targets"),
    [
        ('She hasn\'t re-read the naïve "plan".', 'She hasn\'t re-read the naïve "plan".', ()),
        ("her *heeled boots* .", "her heeled boots.", (2, 3)),
        ("on earth *—*", "on earth —", (3,)),
        ("Il dit « *oui* » !", "Il dit «oui»!", (3,)),
        ("a f**k and 2*3*4 – so", "a f**k and 2*3*4 – so", ()),
        ("cafe\u0301\u00a0au\u00adlait", "café aulait", ()),
        ("学生|*喜欢*|书|。", "学生 喜欢 书。", (2,)),
        ("ذَهَبَ الوَلَدُ 12 שלום", "ذَهَبَ الوَلَدُ 12 שלום", ()),
    ],
)
def test_words_keep_their_punctuation_and_logical_order(text, words, targets):
    assert split_words(text) == (tuple(words.split()), targets)


def test_a_separator_makes_phrases():
    assert split_words("The old man/*fell over*.", "/") == (("The old man", "fell over."), (2,))


def test_models_get_chinese_without_spaces():
    assert join_words(["学生", "喜欢", "DNA", "书。"])[0] == "学生喜欢 DNA 书。"


def test_ids_are_as_typed_and_other_columns_travel_with_the_words(load):
    words = load({"Texts.CSV": "ID;Sentence;Cloze;Length\n007;A *b*.;0,5;long\nNA;C;;\n"}).words()
    assert words[["text_id", "position", "word", "target", "Cloze"]].to_numpy().tolist() == [
        ["007", 1, "A", False, "0,5"],
        ["007", 2, "b.", True, "0,5"],
        ["NA", 1, "C", False, ""],
    ]
    assert words["own_Length"][0] == "long"


def test_variants_that_share_an_id_share_its_questions(load):
    materials = load(
        {
            "texts.csv": "id,condition,text,target\n1,good,I sip tea.,tea\n1,odd,I sip sand.,sand",
            "questions.csv": "id,question,answer\n1,I drink.,Yes",
        }
    )
    assert [(text.id, text.item, text.targets) for text in materials.texts] == [
        ("1_good", "1", (3,)),
        ("1_odd", "1", (3,)),
    ]
    assert [question.text_id for question in materials.questions] == ["1_good", "1_odd"]


@pytest.mark.parametrize(
    ("rows", "conditions"),
    [
        (["1,Odd", "2,odd", "3,odd.", "4,odd"], ["odd"] * 4),
        (["1,Ab", "2,aB"], ["Ab", "aB"]),
        (["1,WORD", "1,word"], ["WORD", "word"]),
    ],
)
def test_a_slip_of_letter_case_makes_no_new_condition(load, rows, conditions):
    materials = load({"texts.csv": "item,condition,text\n" + "".join(f"{r},Hi\n" for r in rows)})
    assert [text.condition for text in materials.texts] == conditions


def test_each_kind_of_question_is_told_from_its_cells(load):
    rows = "a,Q1,FALSCH,\na,Q2,b,red|blue\na,Q3,Oslo,\na,Q4,,"
    files = {
        "texts.csv": "id,text\na,Hi",
        "questions.csv": "text_id,question,answer,options\n" + rows,
    }
    assert load(files).questions == (
        Question("a", "Q1", "true_false", ("true", "false"), "false"),
        Question("a", "Q2", "choice", ("red", "blue"), "blue"),
        Question("a", "Q3", "typed", (), "Oslo"),
        Question("a", "Q4", "true_false", ("true", "false"), None),
    )


def test_practice_comes_first_and_cannot_take_a_real_id(load):
    texts = load({"texts.csv": "text\nReal one", "practice.csv": "text\nWarm up"}).texts
    assert [(text.id, text.practice) for text in texts] == [("practice_1", True), ("1", False)]


def test_a_folder_holds_a_text_a_file(load):
    texts = load({"texts/t10.txt": "Last\nlines.", "texts/t2.txt": "First."}).texts
    assert [(text.id, text.words) for text in texts] == [
        ("t2", ("First.",)),
        ("t10", ("Last", "lines.")),
    ]


def test_a_row_a_word_is_put_in_order(load):
    rows = "word\tposition\ttext_id\tcloze\nbark.\t2.0\ta\t.9\nDogs\t1.0\ta\t.1\nHi\t1\tb\t0\n"
    words = load({"texts.txt": rows}).words()
    assert words[["word", "cloze"]].to_numpy().tolist() == [
        ["Dogs", ".1"],
        ["bark.", ".9"],
        ["Hi", "0"],
    ]


def test_frank_gives_each_article_once_with_its_questions(load):
    record = {"hash": "42", "article": "It rained.", "question1": "Dry?", "Answer1": "false"}
    records = [record | {"model_name": name} for name in ("BART", "PGN")]
    materials = load({"texts.json": json.dumps(records)})
    assert [text.id for text in materials.texts] == ["42"]
    assert [(each.prompt, each.answer) for each in materials.questions] == [("Dry?", "false")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no file called texts"),
        ({"texts.csv": "text\nA", "texts.tsv": "text\nB"}, "both texts.csv and texts.tsv"),
        ({"texts.csv": "story\nA"}, "--column"),
        ({"texts.csv": "id,text\na,Hi\n\nb,"}, "texts.csv row 4: the text is empty"),
        ({"texts.csv": "id,text\na,Hi\na,Ho"}, "row 3: the id a is already used"),
        ({"texts.csv": "text\n学生喜欢在图书馆里看书"}, "row 2: .* no word boundaries"),
        ({"texts.csv": "text,target\na b a,a"}, "row 2: the target 'a' is more than once"),
        ({"texts.txt": "Hi", "questions.csv": "id,question\nz,Q"}, "row 2: no text .* 'z'"),
        ({"texts.csv": "text,question,answer,options\nHi,Q,x,p|q"}, "row 2: the answer 'x'"),
    ],
)
def test_errors_name_the_file_and_row(load, files, message):
    with pytest.raises(StimulusError, match=message):
        load(files)


@pytest.mark.parametrize(
    ("name", "column", "n_texts", "n_targeted", "first"),
    [
        ("aurnhammer2021_stimuli.csv", "Sentence+*Target*+Completion", 400, 400, "Sofort betätigt"),
        ("erpcore_n400_trials_s1.csv", "PrimeCaption+*TargetCaption*", 120, 120, "LEFT RIGHT"),
        ("kiloword_metadata.csv", "", 960, 0, "film"),
        ("kutas_1993_sentences.csv", "", 350, 0, "She put on her high heeled boots."),
        ("naturalstories_all_stories.tok", "", 10, 0, "If you were to journey"),
        # Three of its cells hold nothing but an asterisk.
        ("provo_luke2018.tsv", "FullSentence_SentLevelMarked", 2688, 2685, "There are"),
        ("psychopy_stroop.csv", "", 6, 0, "red"),
        ("psychopy_stroop.xlsx", "", 12, 0, "red"),
        ("ucl_item-set.csv", "sentence+*word*", 1726, 1726, "Arthur placed the"),
    ],
)
def test_published_lists_are_read(data_dir, name, column, n_texts, n_targeted, first):
    texts = read_texts(data_dir / "stimuli" / name, column)
    assert len({text.id for text in texts}) == n_texts
    assert sum(bool(text.targets) for text in texts) == n_targeted
    assert " ".join(texts[0].words).startswith(first)


def test_published_designs_keep_their_items(data_dir):
    folder = data_dir / "stimuli"
    settings = MaterialsSettings(item_column="Context")
    kutas = read_materials(folder / "kutas_1993_sentences.csv", settings).texts
    assert [(text.item, text.condition) for text in kutas[:2]] == [
        ("SentenceFrame1", "R"),
        ("SentenceFrame1", "BC"),
    ]
    stories = read_texts(folder / "naturalstories_all_stories.tok")
    assert sum(len(story.words) for story in stories) == 10_256
