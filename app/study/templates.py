"""Makes a study folder from a template."""

import shutil
from pathlib import Path
from typing import Any

from ... import experiments
from ..errors import StudyError
from .folder import SETTINGS_FILE, Study, open_study
from .settings_file import format_settings, parse_settings, read_toml

TEMPLATES_DIR = Path(experiments.__file__).parent / "templates"


def template_names() -> list[str]:
    return sorted(path.parent.name for path in TEMPLATES_DIR.glob(f"*/{SETTINGS_FILE}"))


def create_study(root: Path, template: str, changes: dict[str, Any] | None = None) -> Study:
    """A template's own study.toml holds only what differs from the defaults, as `changes` does."""
    if template.lower() not in template_names():
        raise StudyError(
            f"There is no template '{template}'. Choose {', '.join(template_names())}."
        )
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise StudyError(f"{root} already exists, and is left as it is. Name a new folder.")
    source = TEMPLATES_DIR / template.lower()
    values = merged(template_values(template), changes or {})
    settings = parse_settings(values, root / SETTINGS_FILE)
    shutil.copytree(source, root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (root / SETTINGS_FILE).write_text(format_settings(settings), encoding="utf-8")
    return open_study(root)


def template_values(template: str) -> dict[str, Any]:
    return read_toml(TEMPLATES_DIR / template.lower() / SETTINGS_FILE)


def merged(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return values | {
        name: values.get(name, {}) | change if isinstance(change, dict) else change
        for name, change in changes.items()
    }
