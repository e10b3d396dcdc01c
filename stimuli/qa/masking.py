"""Span masks: runs of whole words with geometric lengths, as in SpanBERT (Joshi et al. 2020)."""

import numpy as np

from .windows import NO_WORD

GEOMETRIC_P = 0.2
MAX_SPAN_WORDS = 10
NOT_MASKED = -100  # The label that torch's cross-entropy ignores.


def draw_span_words(rng: np.random.Generator) -> int:
    """A geometric length, drawn again when over the limit. The mean is 3.8 words."""
    while (length := int(rng.geometric(GEOMETRIC_P))) > MAX_SPAN_WORDS:
        pass
    return length


def choose_spans(word_ids: np.ndarray, share: float, rng: np.random.Generator) -> list[slice]:
    """Disjoint token ranges that fill `share` of the words' tokens, to within one word.

    A span ends early at a special token, at an earlier span, or when the budget is spent.
    """
    edges = np.flatnonzero(np.diff(word_ids, prepend=NO_WORD - 1, append=NO_WORD - 1))
    free = word_ids[edges[:-1]] != NO_WORD
    budget = round(share * np.count_nonzero(word_ids != NO_WORD))
    spans = []
    while budget > 0:
        length = draw_span_words(rng)
        first = word = int(rng.choice(np.flatnonzero(free)))
        while word < min(first + length, len(free)) and free[word] and budget > 0:
            free[word] = False
            budget -= edges[word + 1] - edges[word]
            word += 1
        spans.append(slice(int(edges[first]), int(edges[word])))
    return spans


def hide_spans(
    token_ids: np.ndarray,
    spans: list[slice],
    mask_id: int,
    vocabulary_size: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The model's input and the labels to recover. BERT's 80/10/10 rule applies to whole spans."""
    inputs, labels = token_ids.copy(), np.full_like(token_ids, NOT_MASKED)
    for span in spans:
        labels[span] = token_ids[span]
        draw = rng.random()
        if draw < 0.8:
            inputs[span] = mask_id
        elif draw < 0.9:
            inputs[span] = rng.integers(vocabulary_size, size=span.stop - span.start)
    return inputs, labels
