"""A text's topics, and what they say about each of its words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .lexicons import base_noun, published_items, weighted_items
from .memory import Reading
from .tokens import content_words

# Without decay, activation would only measure how far into the text a word stands.
FEATURE_CAPACITY = 7
FEATURE_DECAY_WORDS = 25


def topics_of(
    text: str, *, published: bool = False, capacity: int = 7, decay_words: int = 0
) -> list[str]:
    """Up to ten topics of an English text, the most active first."""
    reading = Reading(content_words(text), published_items if published else weighted_items)
    return reading.remember(capacity, decay_words).topics()


def topic_features(words: pd.DataFrame) -> pd.DataFrame:
    """`topic_activation` and `fact_topic` for the rows of a word table, on its index."""
    activation, is_topic = np.zeros(len(words)), np.zeros(len(words), bool)
    shown, positions = words["word"].to_numpy(), words["position"].to_numpy()
    for rows in words.groupby("text_id", sort=False).indices.values():
        in_order = rows[np.argsort(positions[rows])]
        activation[in_order], is_topic[in_order] = _text_features(shown[in_order].tolist())
    return pd.DataFrame({"topic_activation": activation, "fact_topic": is_topic}, words.index)


def _text_features(shown: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    # A displayed word may hold no content word ("the") or several ("oil-rich").
    parts = [content_words(word) for word in shown]
    reading = Reading([part for word in parts for part in word], weighted_items)
    n_parts = np.array([len(word) for word in parts])
    primed = reading.remember(FEATURE_CAPACITY, FEATURE_DECAY_WORDS).primed
    totals = np.bincount(np.repeat(np.arange(len(shown)), n_parts), primed, len(shown))
    topics = set(reading.remember(capacity=0, decay_words=0).topics())
    is_topic = [any(base_noun(part) in topics for part in word) for word in parts]
    return totals / np.maximum(n_parts, 1), np.array(is_topic)
