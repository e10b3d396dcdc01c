"""Writes docs/settings.md from the settings' own explanations. `make docs` runs it."""

from collections.abc import Iterator
from pathlib import Path

from wordlock.app.study.settings import StudySettings
from wordlock.app.study.settings_file import settings_tables, table_entries

PAGE = Path(__file__).parent.parent / "docs" / "settings.md"
INTRODUCTION = """# Settings

Everything that `study.toml` can say, with the defaults. A setting that is left out takes its
default, and a misspelled one is refused with the closest name. A template from `wordlock new`
changes a few of them. `make docs` writes this page from the code.
"""


def lines() -> Iterator[str]:
    yield INTRODUCTION
    for name, table in settings_tables(StudySettings()):
        yield f"## `[{name}]`\n" if name else "## At the top of the file\n"
        yield "| Setting | Default | Meaning |\n|---|---|---|"
        for key, value, explanation in table_entries(table):
            cells = (f"`{key}`", f"`{value}`", explanation.replace("*", "\\*"))
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        yield ""


def page() -> str:
    return "\n".join(lines())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
