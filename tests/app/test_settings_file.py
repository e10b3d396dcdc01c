import runpy
import tomllib
from pathlib import Path

import pytest

from wordlock.app.errors import StudyError
from wordlock.app.study.folder import open_study
from wordlock.app.study.settings import StudySettings
from wordlock.app.study.settings_file import format_settings, settings_tables, table_entries
from wordlock.app.study.templates import TEMPLATES_DIR, create_study, template_names

ROOT = Path(__file__).parents[2]


def study_with(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    return open_study(tmp_path)


@pytest.mark.parametrize("template", template_names())
def test_a_new_study_says_what_its_template_says_and_has_a_schedule(tmp_path, template):
    study = create_study(tmp_path / "new", template)
    overrides = tomllib.loads((TEMPLATES_DIR / template / "study.toml").read_text("utf-8"))
    assert study.settings == StudySettings.model_validate(overrides)
    assert study.is_simulated
    assert len(study.schedule("01", 0).words) >= 32


def test_new_leaves_an_existing_folder_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(StudyError, match="already exists"):
        create_study(tmp_path, "reading")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_every_setting_is_explained_and_the_page_is_current():
    for name, table in settings_tables(StudySettings()):
        for key, _, explanation in table_entries(table):
            assert explanation, f"{name}.{key}"
    script = runpy.run_path(str(ROOT / "scripts" / "settings_page.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run make docs"


def test_awkward_text_survives_being_written(tmp_path):
    settings = StudySettings(title='"Straße" \\ <script>\n=1+1')
    assert study_with(tmp_path, format_settings(settings)).settings == settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_by_notepad(tmp_path, encoding):
    text = 'title = "Sätze über die Straße"\r\n\r\n[reading]\r\nword_ms = 300\r\n'
    settings = study_with(tmp_path, text, encoding).settings
    assert (settings.title, settings.reading.word_ms) == ("Sätze über die Straße", 300)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[reading]\nword_sm = 300",
            "unknown setting 'reading.word_sm'. Closest: 'reading.word_ms'",
        ),
        ("word_ms = 300", "Closest: 'reading.word_ms'"),
        ("[reading]\nword_ms = -3", "reading.word_ms = -3 cannot be used"),
        ("[reading]\nword_ms = 0,5", "line 2.*decimals with a point"),
        ("title = “Mine”", "straight quotes"),
        ("format_version = 2", "newer Wordlock"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(StudyError, match=message):
        study_with(tmp_path, text)


@pytest.mark.parametrize(
    ("source", "is_simulated"),
    [
        ("emulator://beats", True),
        ("brainflow://synthetic", True),
        ("yesterday.bdf", True),
        ("lsl://BioSemi", False),
        ("None", False),
    ],
)
def test_only_a_live_amplifier_gives_real_data(tmp_path, source, is_simulated):
    assert study_with(tmp_path, f'[amplifier]\nsource = "{source}"').is_simulated == is_simulated
