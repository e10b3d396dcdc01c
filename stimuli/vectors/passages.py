"""A table of words as the running texts that a language model or a tagger reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..splitting import Span, join_words


@dataclass(frozen=True)
class Passage:
    text: str
    spans: tuple[Span, ...]
    """The characters of each unit that is to get a value, in reading order."""

    def units(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]


def passages_of(words: pd.DataFrame) -> tuple[list[Passage], np.ndarray]:
    """The texts, and for each row of `words` its index among the units of all of them.

    Rows may be in any order and may repeat. Without ids, each word stands alone. In a table of
    tokens, the units are the tokens.
    """
    shown = words["word"].fillna("").astype(str).tolist()
    has_ids = "text_id" in words and "position" in words
    text_ids = words["text_id"].tolist() if has_ids else shown
    positions = words["position"].astype(int).tolist() if has_ids else [1] * len(shown)
    if "token_start" in words:
        starts = words["token_start"]
        parts = zip(starts, starts + words["token"].str.len(), strict=True)
    else:
        parts = ((0, len(word)) for word in shown)
    keys = list(zip(text_ids, positions, parts, strict=True))
    texts: dict[str, dict[tuple[int, Span], str]] = {}
    for (text_id, position, part), word in zip(keys, shown, strict=True):
        texts.setdefault(text_id, {})[position, part] = word
    passages, indices = [], {}
    for text_id, units in texts.items():
        ordered = sorted(units)
        by_position = {position: units[position, part] for position, part in ordered}
        text, word_spans = join_words(list(by_position.values()))
        offsets = {at: span[0] for at, span in zip(by_position, word_spans, strict=True)}
        spans = tuple((offsets[at] + start, offsets[at] + end) for at, (start, end) in ordered)
        passages.append(Passage(text, spans))
        for position, part in ordered:
            indices[text_id, position, part] = len(indices)
    return passages, np.array([indices[key] for key in keys], dtype=int)
