"""The forms on which a participant gives their own names, and what they know about each."""

import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from .atomic import write_atomically
from .entities import Category, Entity, famous_entities, own_id, private_folder
from .materials import find_file
from .tables import read_text, write_table

# Three each on semantic memory, episodic memory and personal semantics (Bruera & Poesio 2024).
QUESTIONS: dict[Category, tuple[str, ...]] = {
    "person": (
        "How are you and this person related, and what do they mean to you?",
        "What does this person look like?",
        "What is this person's character like?",
        "How did you first meet?",
        "Tell about the latest time with this person that stands out.",
        "Tell about another recent time with this person that stands out.",
        "Which words come to mind when you think of this person? Give up to ten.",
        "What would you talk about if you met now?",
        "Which sentence do you associate with this person?",
    ),
    "place": (
        "What ties you to this place, and what does it mean to you?",
        "What does this place look like?",
        "What is the character of this place?",
        "How did you first come to this place?",
        "Tell about the latest time at this place that stands out.",
        "Tell about another recent time at this place that stands out.",
        "Which words come to mind when you think of this place? Give up to ten.",
        "What would you do if you were there now?",
        "Which sentence do you associate with this place?",
    ),
}


def write_forms(study_dir: Path, participant: str, language: str = "en") -> list[Path]:
    """Write the forms that the participant's private folder lacks, and return their paths.

    There are as many own people and places as famous ones. A lab words the questions its own way,
    or translates them, in materials/interview_person.txt and interview_place.txt, one a line.
    """
    folder, materials_dir = private_folder(study_dir, participant), study_dir / "materials"
    famous = famous_entities(materials_dir, language)
    slots: dict[str, Category] = {
        own_id(category, number + 1): category
        for category in QUESTIONS
        for number in range(sum(each.category == category and not each.spare for each in famous))
    }
    names = [(name, "", category, "") for name, category in slots.items()]
    forms = {
        "names.csv": _sheet(names, ["id", "name", "category", "kind"]),
        "famous.csv": _sheet(
            [(each.id, each.name, "") for each in famous], ["id", "name", "known"]
        ),
    }
    for name, category in slots.items():
        forms[f"{name}.txt"] = _form(name, _questions(materials_dir, category, language))
    # Other accounts on a shared lab computer have no business here.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    written = []
    for name, text in forms.items():
        path = folder / name
        if not path.exists() and not (path.suffix == ".csv" and find_file(folder, path.stem)):
            write_atomically(path, text.encode("utf-8-sig"))
            written.append(path)
    return written


def missing_texts(entities: Sequence[Entity]) -> list[str]:
    """The ids of the entities that have no page or no answers yet."""
    return [entity.id for entity in entities if not entity.text.strip()]


def _questions(materials_dir: Path, category: Category, language: str) -> Sequence[str]:
    path = materials_dir / f"interview_{category}.txt"
    if not path.is_file():
        return QUESTIONS[category]
    return [line.strip() for line in read_text(path, language).split("\n") if line.strip()]


def _form(entity_id: str, questions: Sequence[str]) -> str:
    heading = (
        f"# About {entity_id} in names.csv. Type each answer on the lines below its question,\n"
        f"# or record the answers and save them beside this file as {entity_id}.wav.\n"
        "# Lines that start with # are not analysed.\n\n"
    )
    return heading + "".join(f"# {n}. {text}\n\n\n" for n, text in enumerate(questions, start=1))


def _sheet(rows: Sequence[tuple[str, ...]], columns: list[str]) -> str:
    text = io.StringIO()
    write_table(pd.DataFrame(rows, columns=columns), text, separator=",")
    return text.getvalue()
