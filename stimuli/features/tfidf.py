"""Fact words by TF-IDF: those that are frequent in their text and rare in other texts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import StimulusError
from ..materials import read_materials
from ..settings import MaterialsSettings
from ..splitting import bare
from .lexical import zipf_frequencies

# The Factuality paper takes FRANK's articles of fewer than 1,000 words.
MAX_DOCUMENT_WORDS = 1000
# With no corpus, the share of documents that hold a word is estimated for documents this long.
TYPICAL_DOCUMENT_WORDS = 400


def tfidf_facts(
    units: pd.Series, text_ids: pd.Series, language: str, share: float, corpus: Path | None = None
) -> np.ndarray:
    """Whether each word or token is in the highest `share` of its own text by TF-IDF.

    Units that tie are kept or left together, whichever comes closer to the share.
    """
    terms = [_term(unit) for unit in units]
    counts = Counter(zip(text_ids, terms, strict=True))
    frequencies = np.array([counts[key] for key in zip(text_ids, terms, strict=True)])
    idf = _corpus_idf(terms, corpus, language) if corpus else _estimated_idf(terms, language)
    is_word = np.array([any(map(str.isalnum, term)) for term in terms])
    # Dividing by the text's length, as TF does, would change no rank within that text.
    scores = pd.Series(frequencies * idf * is_word).groupby(text_ids.to_numpy())
    places = (scores.rank(ascending=False) - 0.5) / scores.transform("size")
    return (places <= share).to_numpy() & is_word


def _term(word: str) -> str:
    return bare(word).casefold().replace("’", "'").removesuffix("'s")


def _corpus_idf(terms: Sequence[str], corpus: Path, language: str) -> np.ndarray:
    texts = read_materials(corpus, MaterialsSettings(language=language)).texts
    documents = [set(text.words) for text in texts if len(text.words) < MAX_DOCUMENT_WORDS]
    if len(documents) < 2:
        raise StimulusError(
            f"The background corpus {corpus.name} needs many texts of fewer than "
            f"{MAX_DOCUMENT_WORDS:,} words: one a row, or a folder of .txt files."
        )
    term_of = {word: _term(word) for word in set().union(*documents)}
    n_holding = Counter(term for words in documents for term in {term_of[word] for word in words})
    # A term that the corpus lacks is in one document at least: the one being scored.
    return np.log([len(documents) / max(n_holding[term], 1) for term in terms])


def _estimated_idf(terms: Sequence[str], language: str) -> np.ndarray:
    uses_per_document = 10 ** (zipf_frequencies(terms, language) - 9) * TYPICAL_DOCUMENT_WORDS
    return -np.log(-np.expm1(-uses_per_document))
