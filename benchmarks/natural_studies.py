"""Simulated natural reading at the level of words, quick enough to repeat many times.

Each reader reads half of the sentences in one task and then half in the other. Readers differ in
pace, skipping and every band feature. The task shortens fixations, raises skipping, and adds theta
and gamma on a few electrodes. Drift moves the very same things, so only the design can tell the two
apart, and a slow random walk lies on top.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wordlock.analysis.gaze.readers import NORMAL, TASK_SPECIFIC, NaturalReader
from wordlock.analysis.networks.corpus import Corpus

N_SOURCES = 6
TASK_DB, TASK_LOG_DURATION, TASK_SKIPPING_LOGIT = 2.0, -0.12, 0.7
WALK_PER_DRIFT = 0.3


def word_table(n_sentences: int, n_words: int, rng: np.random.Generator) -> pd.DataFrame:
    sizes = rng.integers(n_words - 2, n_words + 3, n_sentences)
    table = pd.DataFrame({"text_id": np.repeat([f"s{n}" for n in range(n_sentences)], sizes)})
    length = rng.integers(1, 11, len(table))
    return table.assign(
        position=table.groupby("text_id").cumcount() + 1,
        word=[f"w{n}" for n in range(len(table))],
        length=length,
        frequency=7 - 0.4 * length + rng.normal(0, 0.7, len(table)),
    )


def natural_study(
    effect: float,
    drift: float,
    seed: int,
    normal_first: Sequence[bool] = (True, False) * 4,
    n_sentences: int = 48,
    n_words: int = 14,
    n_channels: int = 32,
) -> Corpus:
    """`drift` is the change from the start of a session to its end, in units of the task's."""
    rng = np.random.default_rng(seed)
    table = word_table(n_sentences, n_words, rng)
    mixing = rng.normal(0, 1, (N_SOURCES, n_channels))
    change_db = np.zeros((5, n_channels))
    change_db[1, : n_channels // 4] = change_db[4, -n_channels // 4 :] = TASK_DB
    texts, readers = table["text_id"].unique(), []
    for number, starts_normally in enumerate(normal_first):
        normal, specific = map(rng.permutation, np.split(texts, 2)[:: 1 - number // 2 % 2 * 2])
        order = np.r_[normal, specific] if starts_normally else np.r_[specific, normal]
        words = table.assign(viewing=pd.Index(order).get_indexer(table["text_id"]))
        words = words.sort_values(["viewing", "position"], ignore_index=True)
        n, is_specific = len(words), words["text_id"].isin(specific).to_numpy()
        walk = np.cumsum(rng.normal(0, WALK_PER_DRIFT / np.sqrt(n), n))
        state = effect * is_specific + drift * (np.linspace(0, 1, n) ** 1.5 + walk)
        logit = 1.6 - 0.6 * words["length"] + rng.normal(0, 0.25) + TASK_SKIPPING_LOGIT * state
        skipped = (rng.logistic(size=n) < logit).to_numpy()
        logs = rng.normal(rng.normal(0, 0.08) + TASK_LOG_DURATION * state, 0.25)
        durations_ms = np.where(skipped, np.nan, 210 * np.exp(logs))
        words = words.assign(
            task=np.where(is_specific, TASK_SPECIFIC, NORMAL),
            skipped=skipped,
            n_fixations=1 - skipped,
            **dict.fromkeys(("ffd_ms", "gd_ms", "gpt_ms", "trt_ms"), durations_ms),
        )
        bands_db = rng.normal(0, 1, (n, 5, N_SOURCES)) @ mixing + state[:, None, None] * change_db
        bands_db += rng.normal(rng.normal(10, 3, (5, n_channels)), 1, bands_db.shape)
        bands_db[skipped] = np.nan
        bands_uv = (10 ** (bands_db / 20)).astype(np.float32)
        readers.append(NaturalReader(f"{number + 1:02}", words, pd.DataFrame(), bands_uv))
    return Corpus.of(readers, table, rng.normal(0, 1, (len(table), 24)))
