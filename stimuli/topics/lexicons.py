"""Long-term memory: the items that a word activates, as published and with weights."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache

from .tokens import STOP_WORDS, content_words
from .wordnet import Sense, load_wordnet

WORDS_KEPT = 50_000

# Those that the paper names. Its full list also drew on WordNet's top classes.
NAMED_GENERAL_WORDS = frozenset(
    ("thing", "person", "time", "agency", "cause", "object", "used", "made", "make")
)


@lru_cache(WORDS_KEPT)
def published_items(word: str) -> dict[str, float]:
    """Each word of every noun sense and its direct hypernyms, once, with no stemming."""
    wordnet = load_wordnet()
    entries = [
        f"{entry.synonyms} {entry.gloss}"
        for noun in wordnet.nouns_for(word)
        for sense in wordnet.senses(noun)
        for entry in (sense, *map(wordnet.sense, sense.hypernyms))
    ]
    general = _general_words()
    return {item: 1.0 for item in content_words(" ".join(entries)) if item not in general}


@cache
def _general_words() -> frozenset[str]:
    return NAMED_GENERAL_WORDS | load_wordnet().top_classes()


@dataclass(frozen=True)
class Weights:
    """How much of a word's activation reaches an item. The word's own entry gets 1."""

    synonym: float = 1.0
    description: float = 0.1  # For the definition and the hypernyms.
    sense_power: float = 0.5  # The kth sense counts in proportion to k to minus this power.
    noun_power: float = 0.25  # Of the share of the word's uses in which it is a noun.
    rarity_power: float = 0.25  # Of the item's rarity among the dictionary's glosses.
    familiar_uses: float = 1.0  # An item with this many uses comes to mind half as well.


TUNED = Weights()


@lru_cache(WORDS_KEPT)
def weighted_items(word: str, weights: Weights = TUNED) -> dict[str, float]:
    """Singular nouns, each weighted by how surely the word means it and how specific it is."""
    noun = base_noun(word)
    if noun is None or _is_abbreviation(noun):
        return {}
    wordnet = load_wordnet()
    senses = wordnet.senses(noun)
    shares = [rank**-weights.sense_power for rank in range(1, len(senses) + 1)]
    reach: dict[str, float] = defaultdict(float, {noun: 1.0})
    for sense, share in zip(senses, shares, strict=True):
        for item, closeness in _neighbours(sense, weights).items():
            # An associate that readers hardly know ("lucre" for "profit") stays out of mind.
            if (uses := wordnet.noun_uses(item)) and not wordnet.mean_the_same(item, noun):
                familiarity = uses / (uses + weights.familiar_uses)
                reach[item] += share / sum(shares) * closeness * familiarity * _noun_share(item)
    strength = _noun_share(word) ** weights.noun_power
    return {
        item: strength * weight * _rarity(item) ** weights.rarity_power
        for item, weight in reach.items()
        if weight
    }


@lru_cache(WORDS_KEPT)
def base_noun(word: str) -> str | None:
    """The commonest entry that the word is a form of: "banks" is "bank", not Sir Joseph."""
    wordnet = load_wordnet()
    return max(wordnet.nouns_for(word), key=wordnet.noun_uses, default=None)


def _neighbours(sense: Sense, weights: Weights) -> dict[str, float]:
    """Examples are left out, being about anything; so are the parts of compound synonyms."""
    synonyms = " ".join(name for name in sense.synonyms.split() if name.isalpha())
    hypernyms = " ".join(load_wordnet().sense(offset).synonyms for offset in sense.hypernyms)
    definition = sense.gloss.partition('"')[0]
    parts = ((f"{hypernyms} {definition}", weights.description), (synonyms, weights.synonym))
    return {
        item: closeness
        for text, closeness in parts
        for item in filter(None, map(base_noun, content_words(text)))
        if item not in STOP_WORDS
    }


def _is_abbreviation(noun: str) -> bool:
    """Short, and used nowhere: "ct" (Connecticut) and "pct", but not "owl"."""
    return len(noun) <= 3 and load_wordnet().noun_uses(noun) + _mentions()[noun] < 3


@lru_cache(WORDS_KEPT)
def _noun_share(word: str) -> float:
    """The share of a word's uses in which it is a noun. An unseen word counts as one."""
    wordnet = load_wordnet()
    as_noun = 1 + sum(map(wordnet.noun_uses, wordnet.nouns_for(word)))
    return as_noun / (as_noun + wordnet.other_uses(word))


def _rarity(item: str) -> float:
    """Inverse frequency in the glosses, from 0 to 1."""
    return 1 - math.log(1 + _mentions()[item]) / math.log(load_wordnet().n_senses)


@cache
def _mentions() -> Counter[str]:
    mentions: Counter[str] = Counter()
    # Splitting at spaces first leaves a tenth as much text to tokenise.
    for piece, count in Counter(load_wordnet().all_glosses().split()).items():
        for word in content_words(piece):
            mentions[base_noun(word) or word] += count
    return mentions
