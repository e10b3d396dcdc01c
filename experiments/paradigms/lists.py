"""Which texts a participant reads, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ...hardware.ordering import natural_order
from ...stimuli.materials import Text


def count_lists(texts: Sequence[Text]) -> int:
    """How many participants it takes for every text to have been read."""
    return len(_list_names(texts)) or max(map(len, _versions_by_item(texts)), default=1)


def texts_of_list(texts: Sequence[Text], number: int) -> list[Text]:
    """What participant `number`, from 0, reads.

    The materials' own `list` column comes first; a text with that cell empty is in every list.
    Otherwise the versions of each item rotate through a Latin square.
    """
    if names := _list_names(texts):
        return [text for text in texts if text.list in (names[number % len(names)], "")]
    chosen: set[str] = set()
    # Items with different sets of conditions, such as fillers, rotate apart from each other.
    n_seen: Counter[tuple[str, ...]] = Counter()
    for versions in _versions_by_item(texts):
        conditions = tuple(sorted(versions))
        chosen.update(versions[conditions[(n_seen[conditions] + number) % len(conditions)]])
        n_seen[conditions] += 1
    return [text for text in texts if text.id in chosen]


def shuffled(texts: Sequence[Text], max_same: int, rng: np.random.Generator) -> list[Text]:
    """A random order with at most `max_same` texts of one condition in a row.

    Where one condition is too common for that, the limit rises to the least that can be met.
    """
    piles: dict[str, list[Text]] = defaultdict(list)
    for index in rng.permutation(len(texts)):
        piles[texts[index].condition].append(texts[index])
    commonest = max(map(len, piles.values()), default=0)
    limit = max(max_same or len(texts), -(-commonest // (len(texts) - commonest + 1)))
    order: list[Text] = []
    last, streak = None, 0
    while n_left := len(texts) - len(order):
        allowed = [c for c, pile in piles.items() if pile and (c != last or streak < limit)]
        # A condition must come now if the others could not otherwise keep its texts apart.
        allowed = [
            c for c in allowed if len(piles[c]) > limit * (n_left - len(piles[c]))
        ] or allowed
        counts = np.array([len(piles[c]) for c in allowed])
        condition = allowed[rng.choice(len(allowed), p=counts / counts.sum())]
        last, streak = condition, streak + 1 if condition == last else 1
        order.append(piles[condition].pop())
    return order


def _versions_by_item(texts: Sequence[Text]) -> list[dict[str, list[str]]]:
    """For each item, the ids of its texts in each condition."""
    items: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for text in texts:
        items[text.item or text.id][text.condition].append(text.id)
    return list(items.values())


def _list_names(texts: Sequence[Text]) -> list[str]:
    return sorted({text.list for text in texts if text.list}, key=natural_order)
