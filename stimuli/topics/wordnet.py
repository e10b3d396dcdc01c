"""The parts of WordNet that ReAD needs, read from its database files.

NLTK's own reader cannot open the copies that Linux distributions install, and takes seconds to
start, so NLTK only downloads.
"""

import os
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources.abc import Traversable
from pathlib import Path

from ..cache import cache_dir
from ..errors import StimulusError
from ..hub import may_download_elsewhere

SYSTEM_FOLDERS = (
    "/usr/share/wordnet",
    "/usr/share/wordnet-3.0/dict",
    "/usr/local/WordNet-3.0/dict",
)
FILES = ("data.noun", "index.noun", "noun.exc", "verb.exc", "cntlist.rev")
TOP_CLASSES_FILE = "03"  # noun.Tops: entity, abstraction, act and the like.
ENDINGS = {
    "noun": [
        *[("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z")],
        *[("ches", "ch"), ("shes", "sh"), ("men", "man"), ("ies", "y")],
    ],
    "verb": [
        *[("s", ""), ("ies", "y"), ("es", "")],
        *[("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    ],
}
PARTS_OF_SPEECH = {"1": "noun", "2": "verb"}


@dataclass(frozen=True)
class Sense:
    """A noun synset. Its gloss is the definition and the examples."""

    synonyms: str
    gloss: str
    hypernyms: tuple[str, ...]


class WordNet:
    def __init__(self, folder: Traversable) -> None:
        self._folder = folder
        self._synsets = self._by_first_field("data.noun")
        self._nouns = self._by_first_field("index.noun")
        self._irregular = {part: self._by_first_field(f"{part}.exc") for part in ENDINGS}
        self.n_senses = len(self._synsets)

    def nouns_for(self, word: str) -> list[str]:
        """The entries that a lower-case word may be a form of, itself first."""
        return [form for form in self._base_forms(word, "noun") if form in self._nouns]

    def senses(self, noun: str) -> list[Sense]:
        """An entry's senses, the commonest first."""
        return [self.sense(offset) for offset in self._offsets(noun)]

    def mean_the_same(self, noun: str, other: str) -> bool:
        """Whether two entries have all their senses in common, as "color" and "colour" do."""
        return set(self._offsets(noun)) == set(self._offsets(other))

    def sense(self, offset: str) -> Sense:
        head, _, gloss = self._synsets[offset].partition("|")
        fields = head.split()
        pointers_from = 3 + 2 * int(fields[2], 16) + 1
        symbols, targets = fields[pointers_from::4], fields[pointers_from + 1 :: 4]
        pointers = zip(symbols, targets, strict=True)
        return Sense(
            " ".join(fields[3 : pointers_from - 1 : 2]),
            gloss.strip(),
            tuple(target for symbol, target in pointers if symbol in ("@", "@i")),
        )

    def all_glosses(self) -> str:
        return " ".join(entry.partition("|")[2] for entry in self._synsets.values())

    def top_classes(self) -> set[str]:
        """The first name of each synset at the top of the hierarchy."""
        entries = self._synsets.values()
        return {entry.split()[3] for entry in entries if entry.startswith(TOP_CLASSES_FILE)}

    def noun_uses(self, noun: str) -> int:
        """How often the entry occurs in the tagged texts that WordNet orders its senses by."""
        return self._uses[noun, "noun"]

    def other_uses(self, word: str) -> int:
        """The same count for the word as a verb, adjective or adverb."""
        as_verb = sum(self._uses[form, "verb"] for form in self._base_forms(word, "verb"))
        return as_verb + self._uses[word, "modifier"]

    @cached_property
    def _uses(self) -> Counter[tuple[str, str]]:
        uses: Counter[tuple[str, str]] = Counter()
        for key, rest in self._by_first_field("cntlist.rev").items():
            lemma, _, kind = key.partition("%")
            uses[lemma, PARTS_OF_SPEECH.get(kind[0], "modifier")] += int(rest.split()[1])
        return uses

    def _offsets(self, noun: str) -> list[str]:
        fields = self._nouns[noun].split()
        return fields[-int(fields[1]) :]

    def _base_forms(self, word: str, part: str) -> list[str]:
        if word in self._irregular[part]:
            forms = self._irregular[part][word].split()
        elif word.endswith("ss"):
            forms = []
        else:
            forms = [word[: -len(end)] + base for end, base in ENDINGS[part] if word.endswith(end)]
        return list(dict.fromkeys([word, *forms]))

    def _by_first_field(self, name: str) -> dict[str, str]:
        lines = (self._folder / name).read_text(encoding="utf-8").splitlines()
        # The licence at the top of a file is indented, so it has no first field.
        return {key: rest for key, _, rest in (line.partition(" ") for line in lines) if key}


@cache
def load_wordnet() -> WordNet:
    return WordNet(find_wordnet())


def find_wordnet() -> Traversable:
    """The system's copy or NLTK's. If there is none, NLTK downloads one into the cache."""
    folder = next(filter(_is_complete, _places()), None)
    if folder is None and may_download_elsewhere():
        import nltk

        with redirect_stdout(sys.stderr):  # NLTK reports failures amid the command's output.
            nltk.download("wordnet", str(cache_dir() / "nltk_data"), quiet=True)
        folder = next(filter(_is_complete, _places()), None)
    if folder is None:
        raise StimulusError(
            "WordNet is not installed and could not be downloaded. Connect to the internet once, "
            "or set WNSEARCHDIR to a folder that holds its data.noun."
        )
    return folder


def _places() -> Iterator[Traversable]:
    yield from (Path(name) for name in (os.environ.get("WNSEARCHDIR"), *SYSTEM_FOLDERS) if name)
    named = [Path(name) for name in os.environ.get("NLTK_DATA", "").split(os.pathsep) if name]
    for root in (*named, Path.home() / "nltk_data", cache_dir() / "nltk_data"):
        yield root / "corpora" / "wordnet"
        if zipfile.is_zipfile(archive := root / "corpora" / "wordnet.zip"):
            yield zipfile.Path(archive, "wordnet/")


def _is_complete(folder: Traversable) -> bool:
    return all((folder / name).is_file() for name in FILES)
