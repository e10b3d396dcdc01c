"""The two tasks of natural reading, and the columns of the materials that decide between them."""

from dataclasses import dataclass, field

from .errors import StimulusError
from .materials import Text
from .tables import as_flag, column_key

NORMAL, TASK_SPECIFIC = "normal", "task_specific"
_TASKS = {
    **dict.fromkeys(("normal", "normalreading", "nr"), NORMAL),
    **dict.fromkeys(("taskspecific", "taskspecificreading", "specific", "tsr"), TASK_SPECIFIC),
}


@dataclass(frozen=True)
class Relation:
    """What a reader is to look for in a text."""

    key: str
    name: str = field(compare=False)
    is_present: bool | None
    """None leaves the judgement unscored."""
    is_fixed: bool
    """Whether everyone reads the text in search of it, and not half of the participants."""


def relation_of(text: Text) -> Relation | None:
    """From the columns relation, has_relation and task; None for a text that is read normally."""
    cells = {column_key(name): cell for name, cell in text.columns.items() if isinstance(cell, str)}
    name, present, task = (
        cells.get(key, "").strip() for key in ("relation", "hasrelation", "task")
    )
    where = f"The text '{text.id}'"
    if task and column_key(task) not in _TASKS:
        raise StimulusError(f"{where} has the task '{task}'. Use normal, task_specific or nothing.")
    if present and as_flag(present) is None:
        raise StimulusError(f"{where} has '{present}' under has_relation. Use yes or no.")
    task = _TASKS.get(column_key(task), "")
    if not name and (task == TASK_SPECIFIC or (present and not task)):
        raise StimulusError(f"{where} names no relation to look for. Fill in its relation.")
    if not name or task == NORMAL:
        return None
    return Relation(column_key(name), name, as_flag(present) if present else None, bool(task))
