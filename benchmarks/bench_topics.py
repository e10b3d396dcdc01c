"""ReAD's speed on Reuters-21578, which WORDLOCK_TEST_DATA/reuters holds.

The sweep is the whole command in a new process, with its figure. ReAD has no public
implementation, so the peer is the paper's algorithm written plainly in Python, on dictionary
entries that are already looked up. It reads every tenth story under every 13th setting, and its
time is scaled up. Growth is measured on the stories joined into one text, read with decay.
"""

import tempfile
from collections.abc import Iterable, Sequence
from itertools import product

from wordlock.stimuli.sampling import draw_sample
from wordlock.stimuli.topics.experiment import CAPACITIES, DECAYS_WORDS
from wordlock.stimuli.topics.features import topics_of
from wordlock.stimuli.topics.lexicons import published_items
from wordlock.stimuli.topics.memory import Lexicon
from wordlock.stimuli.topics.reuters import read_reuters
from wordlock.stimuli.topics.tokens import content_words

from .harness import Row, best_time_s, command_cost, public_data

N_STORIES = 246


def read_plainly(
    words: Sequence[str], lexicon: Lexicon, capacity: int, decay_words: int
) -> dict[str, float]:
    """Each item's final activation, by the three steps of the paper's algorithm."""
    activation: dict[str, float] = {}
    short_term: list[str] = []
    for word in words:
        short_term = [*(other for other in short_term if other != word), word]
        del short_term[: max(len(short_term) - capacity, 0)]
        for item, weight in lexicon(word).items():
            activation[item] = activation.get(item, 0) + weight
        if decay_words:
            held = {item for other in short_term for item in lexicon(other)}
            for item in activation.keys() - held:
                activation[item] -= 1 / decay_words
                if activation[item] <= 0:
                    del activation[item]
    return activation


def run() -> Iterable[Row]:
    if not (folder := public_data("reuters")):
        return
    stories = read_reuters(folder)
    with tempfile.TemporaryDirectory() as out:
        ours_s = command_cost("topics", folder, "--sweep", out).wall_s
    texts = [content_words(story.text) for story in draw_sample(stories, N_STORIES, seed=0)]
    settings = list(product(CAPACITIES, DECAYS_WORDS))
    some = list(product(texts[::10], settings[6::13]))
    for word in {word for text in texts[::10] for word in text}:
        published_items(word)
    some_s = best_time_s(lambda: [read_plainly(text, published_items, *s) for text, s in some], 1)
    plain_s = some_s * len(texts) * len(settings) / len(some)
    yield Row(
        f"ReAD sweep, {N_STORIES} stories × {len(settings)} settings",
        f"{ours_s:.3g} s ({plain_s / ours_s:.0f}×)",
        f"plain Python {plain_s:.0f} s (scaled up)",
        "under 60 s",
        ours_s < 60,
    )

    words = " ".join(story.text for story in stories).split()
    short, long = (" ".join(words[:count]) for count in (100_000, 1_000_000))
    long_s = best_time_s(lambda: topics_of(long, decay_words=25), 2)
    short_s = best_time_s(lambda: topics_of(short, decay_words=25))
    yield Row(
        "Topics of a text of 1,000,000 words",
        f"{long_s:.2g} s",
        f"ours on a tenth of it {short_s:.2g} s",
        "linear: under 15× that",
        long_s < 15 * short_s,
    )
