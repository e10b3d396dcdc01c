"""Reads study.toml with errors that a person can act on, and writes it with comments."""

import re
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel, ValidationError

from ...stimuli.tables import read_text
from ..errors import StudyError
from .language import localised
from .settings import FORMAT_VERSION, StudySettings

TABLE_ORDER = ("materials", "amplifier", "triggers")
PARADIGM_TABLES = ("reading", "names", "natural")
_PATH_SETTINGS = (
    "paradigm|texts|questions|practice|source|montage|port|button_port|"
    "surprisal|vectors|tagger|background_corpus|answerer|transcriber|bert"
)
_PATH_LINE = re.compile(rf'^[ \t]*(?:{_PATH_SETTINGS})[ \t]*=[ \t\[]*".*', re.MULTILINE)


def read_settings(path: Path) -> StudySettings:
    return parse_settings(read_toml(path), path)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_PATH_LINE.sub(_keep_backslashes, read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise StudyError(
            f"{path}: {error}. Write each setting as name = value, with text in straight "
            "quotes and decimals with a point."
        ) from None


def _keep_backslashes(line: re.Match[str]) -> str:
    """In a path as Windows copies it, such as "D:\\temp", TOML would take \\t for a tab."""
    is_escaped = "\\" not in line[0].replace("\\\\", "")
    return line[0] if is_escaped else line[0].replace("\\", "\\\\")


def parse_settings(values: dict[str, Any], path: Path) -> StudySettings:
    version = values.get("format_version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise StudyError(f"{path} was made by a newer Wordlock. Update Wordlock to open it.")
    try:
        return localised(StudySettings.model_validate(values))
    except ValidationError as error:
        problems = dict.fromkeys(_explain(dict(problem)) for problem in error.errors())
        raise StudyError("\n".join(f"{path}: {problem}" for problem in problems)) from None


def _explain(problem: dict[str, Any]) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown setting '{name}'. Closest: '{_closest_setting(name)}'."
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if isinstance(problem["input"], dict):
        return f"[{name}] {reason.rstrip('.')}." if name else reason
    return f"{name} = {problem['input']!r} cannot be used: {reason.rstrip('.')}."


def _closest_setting(name: str) -> str:
    """Weighs the last part most, so that a setting under the wrong table is found too."""
    from rapidfuzz.fuzz import ratio

    def likeness(known: str) -> float:
        last_parts = (text.rpartition(".")[2].lower() for text in (name, known))
        return 2 * ratio(*last_parts) + ratio(name, known)

    return max(_setting_names(StudySettings()), key=likeness)


def _setting_names(settings: BaseModel, prefix: str = "") -> Iterator[str]:
    for name, value in settings:
        yield prefix + name
        if isinstance(value, BaseModel):
            yield from _setting_names(value, f"{prefix}{name}.")


def settings_tables(settings: BaseModel, name: str = "") -> Iterator[tuple[str, BaseModel]]:
    """Each table with its dotted name, those that a new user needs first."""
    yield name, settings
    tables = {key: value for key, value in settings if isinstance(value, BaseModel)}
    for key in dict.fromkeys([*(key for key in TABLE_ORDER if key in tables), *tables]):
        yield from settings_tables(tables[key], f"{name}.{key}".lstrip("."))


def table_entries(table: BaseModel) -> Iterator[tuple[str, str, str]]:
    """The name, the value as TOML, and the explanation of each setting in one table."""
    values = table.model_dump(mode="json", exclude_none=True)
    for name, field in type(table).model_fields.items():
        if name in values and not isinstance(getattr(table, name), BaseModel):
            yield name, _inline(values[name]), " ".join((field.description or "").split())


def _inline(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_inline(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomlkit.item(value).as_string()


def format_settings(settings: StudySettings) -> str:
    """Every setting under its explanation, less the tables of the other paradigms."""
    lines = []
    for name, table in settings_tables(settings):
        if name.partition(".")[0] in set(PARADIGM_TABLES) - {settings.paradigm}:
            continue
        if name:
            lines += ["", "", f"[{name}]"]
        for key, value, explanation in table_entries(table):
            comment = textwrap.wrap(explanation, 96, initial_indent="# ", subsequent_indent="# ")
            lines += ["", *comment, f"{key} = {value}"]
    return "\n".join(lines).lstrip() + "\n"
