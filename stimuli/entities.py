"""The people and places of a names study: famous ones, and each participant's own.

    materials/entities.csv          id, name, category, kind, spare
    materials/pages/ID.txt          an encyclopedia page for each
    private/sub-P/names.csv         id, name, category, kind
    private/sub-P/famous.csv        id, name, known: yes for those met or visited
    private/sub-P/ID.txt            the interview; lines that start with # are the questions
    private/sub-P/ID*.transcript.txt

Messages may end up in logs, so they name a private row by its number and never by its content.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from .errors import StimulusError
from .materials import find_file
from .tables import flag_column, keyword, read_table, read_text

Category = Literal["person", "place"]

TRANSCRIPT_ENDING = ".transcript.txt"
_CATEGORIES: dict[str, Category] = {
    **dict.fromkeys(("person", "people"), "person"),
    **dict.fromkeys(("place", "places"), "place"),
}
_ALIASES = {"kind": ("occupation", "type"), "known": ("met", "visited", "met_or_visited")}
OWN_ID = re.compile(r"own_(person|place)_\d{1,3}")


@dataclass(frozen=True)
class Entity:
    id: str
    name: str = field(repr=False)
    category: Category
    kind: str = field(repr=False)
    """An occupation or a kind of place, for the fine question."""
    personal: bool = False
    spare: bool = False
    text: str = field(default="", repr=False)
    """The page or the interview's answers; "" until there is one."""


def load_entities(
    study_dir: Path, participant: str, language: str = "en", simulated: bool = False
) -> list[Entity]:
    """What this participant sees: the famous names with spares swapped in, then their own."""
    folder = private_folder(study_dir, participant, simulated)
    famous = famous_entities(study_dir / "materials", language)
    own = own_entities(folder, language)
    entities = swap_in_spares(famous, _known_ids(folder, famous, language)) + own
    first_ids: dict[str, str] = {}
    for entity in entities:
        if (first := first_ids.setdefault(entity.name.casefold(), entity.id)) != entity.id:
            raise StimulusError(
                f"{first} and {entity.id} have the same name, so participant {participant} could "
                "not tell them apart. Add an initial to one."
            )
    return entities


def private_folder(study_dir: Path, participant: str, simulated: bool = False) -> Path:
    """A simulated participant with no names of their own borrows the template's invented ones."""
    if not re.fullmatch(r"[\w-]+", participant):
        raise StimulusError(
            f"'{participant}' cannot be a participant's id. Use letters and digits."
        )
    folder = study_dir / "private" / f"sub-{participant.removeprefix('sub-')}"
    sample = folder.with_name("sub-sample")
    return sample if simulated and sample.is_dir() and not find_file(folder, "names") else folder


def own_id(category: Category, number: int) -> str:
    """The id that stands for a private name in markers, logs and reports."""
    return f"own_{category}_{number}"


def famous_entities(materials_dir: Path, language: str = "en") -> list[Entity]:
    """Every row of entities.csv, the spares included."""
    path = find_file(materials_dir, "entities") or materials_dir / "entities.csv"
    return [
        replace(entity, text=read_text(page, language))
        if (page := find_file(materials_dir / "pages", f"{entity.id}.txt"))
        else entity
        for entity in _read_entities(path, personal=False, language=language)
    ]


def own_entities(folder: Path, language: str = "en") -> list[Entity]:
    """The names in a participant's private folder, with what they said about each."""
    path = find_file(folder, "names")
    if path is None:
        raise StimulusError(
            f"There is no {folder / 'names.csv'} with the participant's own names. "
            "`wordlock interview` writes the forms to fill in."
        )
    return [
        replace(entity, text=_answers(folder, entity.id, language))
        for entity in _read_entities(path, personal=True, language=language)
    ]


def files_about(folder: Path, entity_id: str) -> list[Path]:
    """ID.txt, ID.wav, ID_2.wav and so on; those of own_person_10 are not own_person_1's."""
    pattern = re.compile(rf"{re.escape(entity_id)}(?!\d)", re.IGNORECASE)
    return sorted(file for file in folder.iterdir() if pattern.match(file.name))


def swap_in_spares(famous: Sequence[Entity], known_ids: set[str]) -> list[Entity]:
    """Replace each entity that the participant knows by the spare closest in name length."""
    spares = [entity for entity in famous if entity.spare and entity.id not in known_ids]
    shown = [entity for entity in famous if not entity.spare]
    for index, known in enumerate(shown):
        if known.id in known_ids:
            misfits = {
                spare: (abs(len(spare.name) - len(known.name)), spare.kind != known.kind)
                for spare in spares
                if spare.category == known.category
            }
            if not misfits:
                raise StimulusError(
                    f"No spare {known.category} is left to replace {known.name}. "
                    "Add one to materials/entities.csv, with yes under spare."
                )
            shown[index] = min(misfits, key=misfits.__getitem__)
            spares.remove(shown[index])
    return shown


def _read_entities(path: Path, personal: bool, language: str) -> list[Entity]:
    required = ["name", "category", "kind"]
    try:
        table = read_table(path, required, ["id", "spare"], _ALIASES, language)
    except StimulusError:
        if not personal:
            raise
        # The reader's message quotes the file.
        raise StimulusError(
            f"{path} must be a table with the columns id, name, category and kind, in text cells. "
            "Put double quotes around a name that holds a comma."
        ) from None
    entities: dict[str, Entity] = {}
    rows = table.to_dict("index").items()
    for (number, row), spare in zip(rows, flag_column(table, "spare", path), strict=True):
        where = f"{path} row {number}"
        if empty := [column for column in required if not row[column]]:
            raise StimulusError(f"{where}: the {empty[0]} is empty. Fill or delete the row.")
        category = _CATEGORIES.get(keyword(row["category"]))
        if category is None:
            raise StimulusError(f"{where}: the category must be person or place.")
        name = " ".join(row["name"].split())
        if personal:
            count = sum(entity.category == category for entity in entities.values())
            entity_id = row.get("id", "").lower() or own_id(category, count + 1)
            if not OWN_ID.fullmatch(entity_id):
                raise StimulusError(
                    f"{where}: the id must be like {own_id(category, 1)}, which gives nothing away."
                )
        else:
            entity_id = row.get("id") or re.sub(r"\W+", "_", name.lower())
            if not re.fullmatch(r"\w[\w .-]*", entity_id) or OWN_ID.fullmatch(entity_id):
                raise StimulusError(f"{where}: use letters and digits for the id, as in person_1.")
        if entity_id in entities:
            raise StimulusError(f"{where}: the id {entity_id} is already used. Change one.")
        is_spare = spare and not personal
        entities[entity_id] = Entity(entity_id, name, category, row["kind"], personal, is_spare)
    if not entities:
        raise StimulusError(f"{path} has a header but no names below it.")
    return list(entities.values())


def _known_ids(folder: Path, famous: Sequence[Entity], language: str) -> set[str]:
    path = find_file(folder, "famous")
    if path is None:
        return set()
    table = read_table(path, ["id", "known"], aliases=_ALIASES, language=language)
    known = table["id"].loc[flag_column(table, "known", path)]
    for number in known.index[~known.isin([entity.id for entity in famous])]:
        raise StimulusError(f"{path} row {number}: materials/entities.csv has no such id.")
    return set(known)


def _answers(folder: Path, entity_id: str, language: str) -> str:
    files = [file for file in files_about(folder, entity_id) if file.suffix.lower() == ".txt"]
    lines = (line.strip() for file in files for line in read_text(file, language).split("\n"))
    return "\n".join(line for line in lines if line and not line.startswith("#"))
