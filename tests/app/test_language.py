import openpyxl
import pytest

from wordlock.app.checks.full import check_part
from wordlock.app.checks.language import check_model_language
from wordlock.app.checks.plan import Plan
from wordlock.app.checks.quick import quick_checks
from wordlock.app.errors import StudyError
from wordlock.app.study.folder import open_study
from wordlock.app.study.language import english_wording
from wordlock.app.study.templates import create_study
from wordlock.experiments.presenter.pictures import full_text
from wordlock.experiments.simulation.responses import Lexicon
from wordlock.stimuli.features.lexical import language_doubt

ITEMS = [
    ("Sie rührte den Tee mit einem {} um.", "Löffel", "Koffer"),
    ("Der König trug eine goldene {} auf dem Kopf.", "Krone", "Gurke"),
    ("Im Winter fällt weißer {} vom Himmel.", "Schnee", "Stuhl"),
    ("Er schlägt den Nagel mit dem {} ein.", "Hammer", "Pudding"),
    ("Der Hund vergräbt einen {} im Garten.", "Knochen", "Montag"),
]


def german_study(root, language="de", keep=(), header="Bedingung"):
    folder = create_study(root, "n400", {"analysis": {"contrasts": []}}).materials_dir
    for path in folder.glob("*.csv"):
        if path.name not in keep:
            path.unlink()
    book = openpyxl.Workbook()
    book.active.append(["Masterarbeit"])
    book.active.append(["Item", header, "Satz", "Zielwort", "Cloze", "Frage", "Antwort"])
    for item, (frame, fit, misfit) in enumerate(ITEMS, start=1):
        book.active.append([item, "passend", frame.format(fit), fit, "0,9", "Sinnvoll?", "ja"])
        book.active.append([item, "anomal", frame.format(misfit), misfit, "0", "Gut.", "richtig"])
    book.save(folder / "texts.xlsx")
    toml = root / "study.toml"
    text = toml.read_text(encoding="utf-8").replace('language = "en"', f'language = "{language}"')
    toml.write_text(text, encoding="utf-8")
    return open_study(root)


def test_a_german_list_needs_only_its_language_set(tmp_path):
    study = german_study(tmp_path)
    schedule = study.schedule("01", 0)
    targets = schedule.words[schedule.words["target"]]
    assert len(targets) == 5 and set(targets["condition"]) == {"passend", "anomal"}
    options = {screen.question.options for screen in schedule.screens if screen.question}
    assert options == {("Ja", "Nein"), ("Richtig", "Falsch")}
    assert "Weiter mit LEERTASTE" in full_text(schedule.screens[0], study.settings)
    assert english_wording(study.settings.wording) == []
    assert "gpt2" not in study.settings.models.model_dump_json()
    surprise = Lexicon.from_words(schedule.words).surprisal_sd[targets.index]
    assert list(surprise > 0) == list(targets["condition"] == "anomal")


def test_own_wording_and_models_stay_and_english_ones_are_named(tmp_path):
    changes = {
        "materials": {"language": "fr"},
        "wording": {"goodbye": "Merci !"},
        "models": {"surprisal": "gpt2"},
    }
    settings = create_study(tmp_path, "n400", changes).settings
    english = english_wording(settings.wording)
    assert "reading_instructions" in english and "goodbye" not in english
    assert "gpt2 learned English only" in next(check_model_language(settings)).text


def test_german_texts_are_not_run_as_english(tmp_path):
    study = german_study(tmp_path, "en")
    with pytest.raises(StudyError, match='Set language = "de"'):
        quick_checks(study, study.schedule("01", 0))
    assert language_doubt(["blick", "wug", "fep", "dax"] * 10, "en") is None


@pytest.mark.parametrize("sample", ["questions.csv", "practice.csv"])
def test_leftover_samples_are_refused(tmp_path, sample):
    with pytest.raises(StudyError, match=f"{sample} holds the .*sample"):
        german_study(tmp_path, keep=[sample]).schedule("01", 0)


def test_an_unrecognised_condition_column_is_noticed(tmp_path):
    findings = check_part("materials", Plan(german_study(tmp_path, header="Typ")))
    assert any("reads them all" in finding.text for finding in findings)


@pytest.mark.parametrize(
    "typed", [r'"D:\temp\new.elp"', r'"D:\\temp\\new.elp"', r"'D:\temp\new.elp'"]
)
def test_a_windows_path_is_read_as_typed(tmp_path, typed):
    (tmp_path / "study.toml").write_text(f"[amplifier]\nmontage = {typed}\n")
    assert open_study(tmp_path).settings.amplifier.montage == r"D:\temp\new.elp"
