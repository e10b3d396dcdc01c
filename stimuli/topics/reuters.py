"""Reads Reuters-21578, with its editors' topic codes spelled out as the paper did."""

import html
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import StimulusError

MAX_FILE_BYTES = 100_000_000  # Each file of the collection has under 2 MB.

ABBREVIATIONS = {
    "acq": "acquisition",
    "alum": "aluminum",
    "austdlr": "australian dollar",
    "bop": "balance payments",
    "can": "canadian dollar",
    "cpi": "consumer price index",
    "cpu": "capacity utilization",
    "dfl": "guilder",
    "dkr": "krone",
    "dlr": "dollar",
    "dmk": "mark",
    "earn": "earnings",
    "f-cattle": "feeder cattle",
    "gnp": "gross national product",
    "instal-debt": "installment debt",
    "ipi": "industrial production index",
    "l-cattle": "live cattle",
    "lei": "leading economic indicators",
    "lin-meal": "linseed meal",
    "lin-oil": "linseed oil",
    "lit": "lira",
    "money-fx": "money foreign exchange",
    "nat-gas": "natural gas",
    "nkr": "krone",
    "nzdlr": "zealand dollar",
    "pet-chem": "petrochemical",
    "saudriyal": "saudi riyal",
    "sfr": "swiss franc",
    "skr": "krona",
    "stg": "sterling",
    "sun-meal": "sunflower meal",
    "sun-oil": "sunflower oil",
    "sunseed": "sunflower seed",
    "veg-oil": "vegetable oil",
    "wpi": "wholesale price index",
}


@dataclass(frozen=True)
class Story:
    text: str
    topic_words: frozenset[str]
    split: str  # ModApte's "train" or "test".


def read_reuters(folder: Path) -> list[Story]:
    """The stories of the ModApte split that have a text and at least one topic."""
    stories = []
    for path in sorted(folder.glob("*.sgm")):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise StimulusError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
        # The collection is older than UTF-8, and one of its files is not valid in it.
        for document in path.read_text(encoding="latin-1").split("<REUTERS ")[1:]:
            split = re.match(r'TOPICS="YES" LEWISSPLIT="(TRAIN|TEST)"', document)
            codes = re.findall(r"<D>([^<]*)</D>", _element(document, "TOPICS"))
            names = " ".join(ABBREVIATIONS.get(code) or code.replace("-", " ") for code in codes)
            text = f"{_element(document, 'TITLE')}\n{_element(document, 'BODY')}".strip()
            if split and codes and text:
                words = frozenset(names.split())
                stories.append(Story(html.unescape(text), words, split[1].lower()))
    if not stories:
        raise StimulusError(
            f"{folder} has no Reuters-21578 stories. Name the folder that holds reut2-000.sgm."
        )
    return stories


def _element(document: str, tag: str) -> str:
    return document.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
