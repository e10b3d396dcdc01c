"""The paper's experiment: topic matches against short-term capacity and decay."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..sampling import bootstrap_mean
from .lexicons import published_items
from .memory import N_TOPICS, Lexicon, Reading
from .reuters import Story
from .tokens import content_words

CAPACITIES = range(11)
DECAYS_WORDS = range(26)


@dataclass(frozen=True)
class Sweep:
    """Matches with the editors' topics, for each story, in ranks 1–5 and in ranks 6–10."""

    matches: np.ndarray  # (n_stories, n_capacities, n_decays, 2)

    def table(self) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([CAPACITIES, DECAYS_WORDS], names=["capacity", "decay"])
        totals = self.matches.sum(axis=0).reshape(-1, 2)
        return pd.DataFrame(totals, index, ["ranks_1_5", "ranks_6_10"]).reset_index()

    def summary(self) -> list[str]:
        """Whether quality dips and recovers, by paired intervals over stories."""
        both = self.matches.sum(axis=-1)
        baseline, fast, held = both[:, 0, 0], both[:, 0, 1], both[:, -1, 1]
        return [
            f"Matches in ranks 1-10 over {len(both)} stories (differences with 95% intervals):",
            f"  no decay: {baseline.sum()}",
            f"  fastest decay, no short-term memory: {fast.sum()}; "
            f"{_verdict(fast - baseline, 'no decay')}",
            f"  fastest decay, capacity {CAPACITIES[-1]}: {held.sum()}; "
            f"{_verdict(held - fast, 'no short-term memory')}; "
            f"{_verdict(held - baseline, 'no decay')}",
        ]


def count_matches(topics: Sequence[str], story: Story) -> tuple[int, int]:
    """The paper's "top 5" and "top 10", of which the second counts ranks 6–10 only."""
    return len(story.topic_words & {*topics[:5]}), len(story.topic_words & {*topics[5:N_TOPICS]})


def most_frequent(words: Sequence[str]) -> list[str]:
    """The baseline that needs no dictionary."""
    return [word for word, _ in Counter(words).most_common(N_TOPICS)]


def run_sweep(stories: Sequence[Story], lexicon: Lexicon = published_items) -> Sweep:
    matches = np.zeros((len(stories), len(CAPACITIES), len(DECAYS_WORDS), 2), np.int8)
    for index, story in enumerate(tqdm(stories, "Reading", unit="story", disable=None)):
        reading = Reading(content_words(story.text), lexicon)
        for capacity in CAPACITIES:
            for decay in DECAYS_WORDS:
                topics = reading.remember(capacity, decay).topics()
                matches[index, capacity, decay] = count_matches(topics, story)
    return Sweep(matches)


def draw_sweep(sweep: Sweep, path: Path) -> None:
    """The paper's Figure 1, with a panel for every capacity."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    totals = sweep.matches.sum(axis=0)
    figure = Figure(figsize=(11, 7), layout="constrained")
    *panels, key = figure.subplots(3, 4, sharex=True, sharey=True).ravel()
    for capacity, panel in zip(CAPACITIES, panels, strict=True):
        for column, ranks in enumerate(("Ranks 1–5", "Ranks 6–10")):
            colour, line = f"C{column}", totals[capacity, :, column]
            panel.plot(DECAYS_WORDS[1:], line[1:], ".-", color=colour, label=ranks)
            panel.axhline(line[0], color=colour, ls="--", lw=1, label=f"{ranks}, no decay")
        panel.set_title(f"Capacity {capacity}", fontsize="medium")
    key.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    key.axis("off")
    key.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.suptitle(f"ReAD on {len(sweep.matches)} Reuters stories")
    figure.supxlabel("Decay η: words that it takes to lose one unit of activation (1 is fastest)")
    figure.supylabel("Matches with the editors' topics")
    figure.savefig(path, dpi=110)


def _verdict(differences: np.ndarray, reference: str) -> str:
    low, high = len(differences) * np.array(bootstrap_mean(differences))
    relation = "below" if high < 0 else "above" if low > 0 else "not clearly different from"
    return f"{relation} {reference} ({low:+.0f} to {high:+.0f})"
