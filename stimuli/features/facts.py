"""Fact words by the Factuality paper's dependency, entity and part-of-speech methods."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..errors import StimulusError
from ..splitting import join_words

TAGGED_FACTS = ("fact_dependency", "fact_entity", "fact_pos")
PAPER_LABELS = frozenset({
    "ROOT", "nsubj", "nsubjpass", "compound", "poss", "pcomp", "ccomp",
    "conj", "relcl", "dobj", "pobj", "iobj", "appos", "acl",
})  # fmt: skip
# The paper's labels are those of spaCy's English. These name the same relations in Universal
# Dependencies, which its other languages use, and in TIGER, which German uses.
UNIVERSAL_LABELS = frozenset({"obj", "obl", "nmod", "flat"})
TIGER_LABELS = frozenset({"sb", "sbp", "pnc", "ag", "oc", "cj", "rc", "oa", "da", "og", "app"})
NOUNS_AND_VERBS = frozenset({"NOUN", "PROPN", "VERB", "AUX"})


def tag_tokens(words: pd.DataFrame, tagger: Any) -> pd.DataFrame:
    """A row a token: its word's id, `token`, `token_start` in that word, and TAGGED_FACTS.

    A tagger with no parser, such as a bare tokenizer, gives no fact columns.
    """
    texts = list(texts_of(words))
    joined = [join_words(text["word"].tolist()) for _, text in texts]
    if max(len(text) for text, _ in joined) > tagger.max_length:
        raise StimulusError(f"A text has over {tagger.max_length:,} characters. Split it up.")
    rows = []
    documents = tagger.pipe((text for text, _ in joined), batch_size=32)
    for (text_id, text), (_, spans), document in zip(texts, joined, documents, strict=True):
        positions, ends = text["position"].tolist(), np.array([end for _, end in spans])
        for token in (token for token in document if not token.is_space):
            start, end = token.idx, token.idx + len(token)
            # Where a script has no spaces, the tagger's token can cross the user's boundaries.
            for index in range(ends.searchsorted(start, "right"), ends.searchsorted(end) + 1):
                first, last = max(start, spans[index][0]), min(end, spans[index][1])
                part = token.text[first - start : last - start]
                rows.append(
                    (text_id, positions[index], part, first - spans[index][0], *_facts(token))
                )
    columns = ["text_id", "position", "token", "token_start", *TAGGED_FACTS]
    tokens = pd.DataFrame(rows, columns=columns)
    return tokens if tagger.has_pipe("parser") else tokens.drop(columns=list(TAGGED_FACTS))


def texts_of(words: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Each text's id and its words in reading order, each once."""
    unique = words.drop_duplicates(["text_id", "position"]).sort_values("position", kind="stable")
    return iter(unique.groupby("text_id", sort=False))


def _facts(token: Any) -> tuple[bool, bool, bool]:
    label = token.dep_
    if token.lang_ == "en":
        is_core = label in PAPER_LABELS
    elif token.lang_ == "de" and label == "nk":
        is_core = token.pos_ in ("NOUN", "PROPN", "PRON")
    else:
        base = label.partition(":")[0]
        is_core = base in PAPER_LABELS or base in UNIVERSAL_LABELS or base in TIGER_LABELS
    return is_core, bool(token.ent_type_), token.pos_ in NOUNS_AND_VERBS
