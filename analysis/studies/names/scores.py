"""One participant's encoding scores, over time and in the searchlight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import mne
import numpy as np

from ...cleaning.cleaned import in_span
from ...electrodes import all_placed, positions_m
from ...encoding.shared_items import pair_products
from ...encoding.similarity import EncodingFolds
from ...errors import AnalysisError
from ...report.wording import span_text
from ...settings import AnalysisSettings
from ...stats.patches import Patches
from ..cache import StepCache
from .items import BASELINES, Items


@dataclass(frozen=True)
class View:
    """Where scores are taken, and which of those windows are tested."""

    patches: Patches
    tested: np.ndarray
    with_baselines: bool

    @property
    def times_ms(self) -> np.ndarray:
        return 1000 * self.patches.times_s

    def tested_patches(self) -> Patches:
        windows = tuple(self.patches.windows[at] for at in np.flatnonzero(self.tested))
        return Patches(windows, self.patches.channel_sets, self.patches.times_s[self.tested])


def plan_views(info: mne.Info, times_ms: np.ndarray, settings: AnalysisSettings) -> list[View]:
    """All electrodes at each sample and then, if it is wanted and possible, the searchlight."""
    times_s, tested = times_ms / 1000, in_span(times_ms, settings.test_ms)
    if not tested.any():
        raise AnalysisError(
            f"[analysis] test_ms lies outside the epochs, {span_text(times_ms[[0, -1]])}."
        )
    views = [View(Patches.over_time(times_s, len(info["chs"])), tested, True)]
    if settings.searchlight and all_placed(info):
        radius_m, width_s = settings.searchlight_radius_mm / 1000, settings.searchlight_ms / 1000
        whole = Patches.searchlight(times_s, positions_m(info), radius_m, width_s)
        # A window ends where its last sample does, so that of 300-400 ms has its middle at 350.
        whole = replace(whole, times_s=whole.times_s + (times_s[1] - times_s[0]) / 2)
        inside = np.array([tested[window].all() for window in whole.windows])
        if inside.any():
            views.append(View(View(whole, inside, False).tested_patches(), inside[inside], False))
    return views


@dataclass(frozen=True)
class Scores:
    """Each score is (n_models, n_cells, n_windows, n_channel_sets), and 0 for an empty cell."""

    published: np.ndarray
    """With name length as the confound."""
    controlled: np.ndarray
    """With familiarity and category as well. Leaving one name out scores alike, 30 times faster."""
    products: np.ndarray
    """What the item-permutation test needs, for the tested windows."""

    @classmethod
    def of(cls, eeg: np.ndarray, items: Items, view: View) -> Self:
        """`eeg` is (n_names, n_channels, n_times)."""
        models = items.similarities[: None if view.with_baselines else -len(BASELINES)]
        shares = items.masks / np.maximum(items.masks.sum(axis=1, keepdims=True), 1)
        scores = []
        for folds in (
            EncodingFolds(list(models), items.lengths),
            EncodingFolds(list(models), items.all_confounds, held_out=1),
        ):
            by_item = folds.item_scores(view.patches.patterns(eeg))
            by_cell = shares @ by_item.transpose(0, 2, 1)
            scores.append(by_cell.reshape(*by_cell.shape[:2], *view.patches.shape))
        products = pair_products(eeg, view.tested_patches(), items.all_confounds)
        return cls(scores[0], scores[1], products)


@dataclass(frozen=True)
class Task:
    participant: str
    eeg: np.ndarray
    items: Items
    views: Sequence[View]
    private_folder: Path


def score_participant(task: Task) -> list[Scores]:
    """Scores for each view. They come from private text, so their cache is in its folder."""
    return StepCache(task.private_folder / "cache").get(
        f"encoding scores of {task.participant}",
        (task.eeg, task.items, task.views),
        lambda: [Scores.of(task.eeg, task.items, view) for view in task.views],
    )
