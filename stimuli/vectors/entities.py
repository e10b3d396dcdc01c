"""One vector for each person or place, from the words of a text about it (Bruera & Poesio 2024)."""

import logging
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ..cache import cache_dir, digest, load_array, save_array
from ..entities import Entity
from ..errors import StimulusError
from ..features.tagger import is_installed, load_tagger, load_tokenizer, tagger_name
from ..splitting import count_letters
from .names import ModelName
from .passages import Passage
from .static import fetch_vectors, static_vectors
from .words import version_of

MIN_PASSAGE_WORDS = 20
CONTENT_TAGS = frozenset({"NOUN", "PROPN", "VERB", "ADJ", "ADV"})

logger = logging.getLogger(__name__)


def entity_vectors(
    entities: Sequence[Entity],
    model: str,
    private_folder: Path,
    language: str = "en",
    tagger: str = "",
) -> np.ndarray:
    """(n_entities, n_dims): content words averaged within passages, then across passages.

    A transformer gives the mean of its top four layers, unless `model` names others. A personal
    entity's vector is cached in `private_folder`, and nothing else is kept of its text.
    """
    if lacking := [entity.id for entity in entities if not entity.text.strip()]:
        raise StimulusError(
            f"There is no text about {', '.join(lacking)}. A famous name needs "
            "materials/pages/ID.txt, and a personal one its interview in the private folder."
        )
    name = ModelName.parse(model)
    has_tagger = is_installed(tagger_name(language, tagger))
    if not has_tagger:
        logger.warning("With no tagger installed, content words are all but the stop words.")
    recipe = version_of(name), name.layers, language, has_tagger and tagger_name(language, tagger)
    paths = [
        (private_folder / "cache" if entity.personal else cache_dir() / "entities")
        / f"{digest(recipe, entity.text)}.npy"
        for entity in entities
    ]
    vectors = {path: vector for path in paths if (vector := load_array(path)) is not None}
    pending = {path: entities[at] for at, path in enumerate(paths) if path not in vectors}
    if pending:
        nlp = load_tagger(language, tagger) if has_tagger else load_tokenizer(language)
        groups = [content_passages(entity.text, nlp) for entity in pending.values()]
        means = iter(_passage_vectors(list(chain.from_iterable(groups)), name))
        for (path, entity), group in zip(pending.items(), groups, strict=True):
            known = [mean for mean in (next(means) for _ in group) if mean is not None]
            if not known:
                raise StimulusError(f"{model} knows no content word in the text about {entity.id}.")
            vectors[path] = np.mean(known, axis=0)
            save_array(path, vectors[path])
    return np.array([vectors[path] for path in paths], dtype=np.float32)


def name_lengths(entities: Sequence[Entity]) -> np.ndarray:
    """The first baseline: the characters of each name as it is shown."""
    return np.array([count_letters(entity.name) for entity in entities], dtype=float)


def orthographic_distances(entities: Sequence[Entity]) -> np.ndarray:
    """The second baseline: each name's mean Levenshtein distance to the other names."""
    names = [entity.name for entity in entities]
    return cdist(names, names, scorer=Levenshtein.distance).sum(axis=1) / max(len(names) - 1, 1)


def content_passages(text: str, nlp: Any) -> list[Passage]:
    """Runs of whole sentences of at least 20 words, with their content words as the units.

    A shorter remainder joins the last passage.
    """
    lines = [" ".join(line.split()) for line in text.split("\n") if line.strip()]
    groups: list[list[Any]] = [[]]
    n_words = 0
    for sentence in (sentence for line in nlp.pipe(lines) for sentence in line.sents):
        if n_words >= MIN_PASSAGE_WORDS:
            groups.append([])
            n_words = 0
        groups[-1].append(sentence)
        n_words += sum(not token.is_punct for token in sentence)
    if n_words < MIN_PASSAGE_WORDS and len(groups) > 1:
        groups[-2:] = [groups[-2] + groups[-1]]
    passages = [_passage(group) for group in groups]
    return [passage for passage in passages if passage.spans]


def _passage(sentences: list[Any]) -> Passage:
    spans, offset = [], 0
    for sentence in sentences:
        for token in filter(_is_content, sentence):
            start = offset + token.idx - sentence.start_char
            spans.append((start, start + len(token)))
        offset += len(sentence.text) + 1
    return Passage(" ".join(sentence.text for sentence in sentences), tuple(spans))


def _is_content(token: Any) -> bool:
    return token.pos_ in CONTENT_TAGS if token.pos_ else token.is_alpha and not token.is_stop


def _passage_vectors(passages: list[Passage], name: ModelName) -> list[np.ndarray | None]:
    """The mean over each passage's known units, or None if it has none."""
    if not passages:
        return []
    if name.is_static:
        units = [unit for passage in passages for unit in passage.units()]
        ends = np.cumsum([len(passage.spans) for passage in passages])
        vectors = static_vectors(units, fetch_vectors(name))
        return [_known_mean(part) for part in np.split(vectors, ends[:-1])]
    from .reading import read_passages

    means: list[np.ndarray | None] = [None] * len(passages)
    for index, reading in read_passages(name.source, passages):
        assert reading.states is not None
        layers = name.select(len(reading.states), default="top4")
        means[index] = _known_mean(reading.states[layers].mean(axis=0))
    return means


def _known_mean(vectors: np.ndarray) -> np.ndarray | None:
    known = vectors[~np.isnan(vectors[:, 0])]
    return known.mean(axis=0) if len(known) else None
