"""ReAD's accuracy on Reuters-21578: `python -m benchmarks.study_topics FOLDER`.

First each weight is moved from its default, on the ModApte training split. Then the methods are
compared on the test split. A match is a topic in ranks 1-10 that equals a word of the editors'
topics. Intervals are 95% bootstrap intervals over stories, paired with the default's matches.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from wordlock.stimuli.sampling import bootstrap_mean
from wordlock.stimuli.topics.experiment import count_matches, most_frequent
from wordlock.stimuli.topics.features import topics_of
from wordlock.stimuli.topics.lexicons import TUNED, Weights, base_noun, weighted_items
from wordlock.stimuli.topics.memory import Reading
from wordlock.stimuli.topics.reuters import Story, read_reuters
from wordlock.stimuli.topics.tokens import content_words

ALTERNATIVES = {
    "synonym": (0, 0.5, 2),
    "description": (0, 0.25, 1),
    "sense_power": (0, 1),
    "noun_power": (0, 0.5),
    "rarity_power": (0, 0.5),
    "familiar_uses": (0, 3),
}
METHODS = {
    "weighted (default)": topics_of,
    "published, no decay": partial(topics_of, published=True),
    "published, capacity 10, decay 1": partial(
        topics_of, published=True, capacity=10, decay_words=1
    ),
    "most frequent words": lambda text: most_frequent(content_words(text)),
    "most frequent nouns": lambda text: most_frequent(
        [noun for noun in map(base_noun, content_words(text)) if noun]
    ),
}


def matches(method: Callable[[str], list[str]], stories: Sequence[Story]) -> np.ndarray:
    return np.array([sum(count_matches(method(story.text), story)) for story in stories])


def topics_with(weights: Weights, text: str) -> list[str]:
    lexicon = partial(weighted_items, weights=weights)
    return Reading(content_words(text), lexicon).remember(0, 0).topics()


def total(values: np.ndarray) -> str:
    low, high = len(values) * np.array(bootstrap_mean(values))
    return f"{values.sum()} ({low:.0f} to {high:.0f})"


def main(folder: Path) -> None:
    stories = read_reuters(folder)
    train, test = ([s for s in stories if s.split == split] for split in ("train", "test"))
    # A third of the stories are earnings reports, so all is also given without them.
    others = np.array(["earnings" not in story.topic_words for story in train])
    trials = {"default": topics_of, "decay_words=25": partial(topics_of, decay_words=25)}
    for name, values in ALTERNATIVES.items():
        for value in values:
            trials[f"{name}={value}"] = partial(topics_with, replace(TUNED, **{name: value}))
    for name, method in trials.items():
        found = matches(method, train)
        print(f"train\t{name}\t{found.sum()}\twithout earnings\t{found[others].sum()}")

    found = {name: matches(method, test) for name, method in METHODS.items()}
    others = np.array(["earnings" not in story.topic_words for story in test])
    for label, kept in (("test", np.ones_like(others)), ("test without earnings", others)):
        for name, values in found.items():
            lead = (found["weighted (default)"] - values)[kept]
            print(f"{label}, {kept.sum()}\t{name}\t{total(values[kept])}\tlead\t{total(lead)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
