"""Records in JSON or JSON Lines, such as the articles of the FRANK benchmark."""

import json
from collections import Counter
from pathlib import Path

from ..errors import StimulusError


def read_records(text: str, path: Path) -> list[list[str]]:
    """A header and a row for each record. Fields that hold lists or objects are left out."""
    records = _parse(text, path)
    if all("hash" in record and "article" in record for record in records):
        records = _articles(records)
    names = {name: None for record in records for name, value in record.items() if _is_cell(value)}
    return [list(names), *([_cell(record.get(name)) for name in names] for record in records)]


def _parse(text: str, path: Path) -> list[dict]:
    line_offset = 0
    try:
        if path.suffix.lower() == ".json":
            records = json.loads(text)
        else:
            records = []
            for line in text.split("\n"):
                if line.strip():
                    records.append(json.loads(line))
                line_offset += 1
    except json.JSONDecodeError as error:
        raise StimulusError(
            f"{path.name} line {line_offset + error.lineno} is not valid JSON ({error.msg})."
        ) from error
    except (RecursionError, ValueError) as error:
        raise StimulusError(f"{path.name} is nested too deeply or holds a huge number.") from error
    records = records if isinstance(records, list) else [records]
    if not all(isinstance(record, dict) for record in records):
        raise StimulusError(f'{path.name} must hold a list of records like {{"text": "…"}}.')
    return records


def _articles(records: list[dict]) -> list[dict]:
    """FRANK repeats an article for each of its summaries; a reader sees it once."""
    articles: dict[tuple[str, str], dict] = {}
    versions: Counter[str] = Counter()
    for record in records:
        name, text = key = _cell(record["hash"]), _cell(record["article"])
        if key not in articles:
            versions[name] += 1
            suffix = f"_{versions[name]}" if versions[name] > 1 else ""
            articles[key] = {"id": name + suffix, "text": text}
        for field, value in record.items():
            if field.lower().startswith(("question", "answer")):
                articles[key].setdefault(field, value)
    return list(articles.values())


def _is_cell(value: object) -> bool:
    return not isinstance(value, list | dict)


def _cell(value: object) -> str:
    # JSON can spell half of a surrogate pair, which no file could then store.
    return "" if value is None else str(value).encode(errors="replace").decode()
