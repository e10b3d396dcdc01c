"""RSA, encoding and TFCE on random data of the papers' sizes, beside their peers, on one thread.

Every row first checks that the scores agree within 1e-5. The slow peers do a part of the work,
named in the row, and their time is multiplied up: each patch, time, fold or permutation costs them
the same. The peers get their model distances ready made, while our time includes ours. himalaya
is given the penalty, as we are, and fits and predicts the five folds with its Ridge.
The RSA searchlight is mne-rsa's own, at every sample; there we slide each window's sums.
"""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import mne
import mne_rsa
import numpy as np
from himalaya.ridge import Ridge
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist, pdist
from threadpoolctl import threadpool_limits

from tests.analysis.references import plain_encoding, ridge_folds
from wordlock.analysis.electrodes import adjacency, positions_m
from wordlock.analysis.encoding.ridge import grouped_folds, ridge_scores
from wordlock.analysis.encoding.similarity import EncodingFolds, model_similarities
from wordlock.analysis.rsa.scores import RankedModels, rsa_model_scores, rsa_patch_scores
from wordlock.analysis.stats.patches import Patches
from wordlock.analysis.stats.tfce import tfce_test

from .harness import Row, best_time_s, speed_row
from .name_studies import cap

TOLERANCE = 1e-5
N_WORDS, N_READERS = 1220, 14
WORD_SET_SIZES = (522, 250, 563, 476)
GROUPS = [range(28), range(10), range(10, 20), range(20, 28)]


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    with threadpool_limits(1), mne.use_log_level("ERROR"):
        for job in (grid, over_time, searchlight, ridge, encoding, tfce):
            yield job(rng)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start_s = perf_counter()
    return work(), perf_counter() - start_s


def word_models(rng: np.random.Generator) -> list[np.ndarray]:
    return [rng.standard_normal((N_WORDS, n_dims)) for n_dims in (300, 768, 768)]


def grid(rng: np.random.Generator) -> Row:
    """The paper's patterns: the mean of each group's channels over each window."""
    eeg, models = rng.standard_normal((N_WORDS, len(GROUPS), 375)), word_models(rng)
    windows_s = [(0, 1.5), (0.25, 0.5), (0.5, 1)]
    patches = Patches.grid(np.arange(375) / 250, windows_s, [[n] for n in range(len(GROUPS))])
    sets = [rng.choice(N_WORDS, size, replace=False) for size in WORD_SET_SIZES]
    parts = [eeg[rows] for rows in sets]

    def ours(n_readers: int) -> list[np.ndarray]:
        ranked = [RankedModels([model[rows] for model in models], len(rows)) for rows in sets]
        pairs = list(zip(parts, ranked, strict=True)) * n_readers
        return [rsa_patch_scores(part, own, patches) for part, own in pairs]

    distances = [[pdist(model[rows], "cosine") for model in models] for rows in sets]
    places = [(slice(None), number, window) for window, number in patches]
    pairs = zip(parts, distances, strict=True)
    theirs, peer_s = timed(lambda: [mne_rsa.rsa_array(*pair, places) for pair in pairs])
    assert_allclose(np.ravel(ours(1)), np.ravel(theirs), atol=TOLERANCE)
    job = "RSA grid: 14 readers × 4 word sets × 3 models × 3 windows × 4 groups"
    ours_s = best_time_s(lambda: ours(N_READERS), 2)
    return speed_row(job, ours_s, "mne-rsa (1 reader × 14)", N_READERS * peer_s, 10)


def over_time(rng: np.random.Generator) -> Row:
    eeg, models = rng.standard_normal((375, N_WORDS, 28)), word_models(rng)
    distances = [pdist(model, "cosine") for model in models]
    data = np.ascontiguousarray(eeg[:16].transpose(1, 2, 0))
    places = [(slice(None), slice(None), time) for time in range(16)]
    _, first_s = timed(lambda: mne_rsa.rsa_array(data, distances, places[:1]))
    theirs, peer_s = timed(lambda: mne_rsa.rsa_array(data, distances, places))
    assert_allclose(rsa_model_scores(eeg[:16], models), theirs, atol=TOLERANCE)
    peer_s = first_s + (peer_s - first_s) * 374 / 15
    ours_s = best_time_s(lambda: rsa_model_scores(eeg, models), 1)
    job = "RSA over time: 1,220 words × 375 times × 3 models"
    return speed_row(job, ours_s, "mne-rsa (16 times, scaled)", peer_s, 10)


def searchlight(rng: np.random.Generator) -> Row:
    eeg, vectors = rng.standard_normal((32, 128, 160)), rng.standard_normal((32, 768))
    distances_m = cdist(*[positions_m(cap(128))] * 2)
    places = mne_rsa.searchlight(eeg.shape, distances_m, spatial_radius=0.03, temporal_radius=10)
    theirs, peer_s = timed(lambda: mne_rsa.rsa_array(eeg, pdist(vectors, "cosine"), places))
    # Its windows are 21 samples around every sample.
    patches = Patches.searchlight(np.arange(160) / 200, cap(128), width_s=0.105, step_s=0.005)
    assert_allclose(rsa_patch_scores(eeg, [vectors], patches)[0].T, theirs, atol=TOLERANCE)
    ours_s = best_time_s(lambda: rsa_patch_scores(eeg, [vectors], patches))
    job = f"RSA searchlight: 32 items, 128 channels, {len(patches):,} patches"
    return speed_row(job, ours_s, "mne-rsa", peer_s, 50)


def ridge(rng: np.random.Generator) -> Row:
    eeg = rng.standard_normal((N_WORDS, 10_500), np.float32)
    vectors, texts = rng.standard_normal((N_WORDS, 768)), np.arange(N_WORDS) // 122
    ours = ridge_scores(eeg, vectors, texts, penalties=[100])
    folds = ridge_folds(eeg, vectors.astype(np.float32), grouped_folds(texts))
    theirs, peer_s = 0, 0.0
    for penalty, (x, y, test_x, test_y) in zip(ours.penalties, folds, strict=True):
        start_s = perf_counter()
        predicted = Ridge(penalty).fit(x, y).predict(test_x)
        peer_s += perf_counter() - start_s
        theirs += stats.pearsonr(predicted, test_y).statistic * len(test_y) / N_WORDS
    assert_allclose(ours.r, theirs, atol=TOLERANCE)
    ours_s = best_time_s(lambda: ridge_scores(eeg, vectors, texts, penalties=[100]), 2)
    job = "Ridge: 1,220 × 768 to 10,500 targets, 5 folds"
    return speed_row(job, ours_s, "himalaya", peer_s, 2)


def encoding(rng: np.random.Generator) -> Row:
    eeg, vectors = rng.standard_normal((32, 128, 160)), rng.standard_normal((32, 768))
    lengths, patches = rng.integers(5, 20, 32), Patches.searchlight(np.arange(160) / 200, cap(128))

    def ours() -> np.ndarray:
        folds = EncodingFolds([model_similarities(vectors)], lengths)
        return folds.item_scores(patches.patterns(eeg))[0].mean(axis=1)

    some = list(patches.patterns(eeg))[::171]
    theirs, peer_s = timed(lambda: [plain_encoding(one, vectors, lengths) for one in some])
    assert_allclose(ours()[::171], theirs, atol=TOLERANCE)
    job = f"Leave-two-out encoding: 32 items, {len(patches):,} searchlight patches"
    peer = f"a loop over folds ({len(some)} patches, scaled)"
    return speed_row(job, best_time_s(ours, 2), peer, peer_s * len(patches) / len(some), 200)


def tfce(rng: np.random.Generator) -> Row:
    scores, links = rng.standard_normal((33, 160, 128)), adjacency(cap(128))
    scores[:, 60:100, :30] += 0.5

    def peer(n_permutations: int) -> np.ndarray:
        return mne.stats.spatio_temporal_cluster_1samp_test(
            scores, {"start": 0, "step": 0.2}, n_permutations, 1, adjacency=links.tocoo()
        )[0]

    assert_allclose(tfce_test(scores, links, 2).tfce, peer(2), atol=TOLERANCE)
    few_s, more_s = timed(lambda: peer(2))[1], timed(lambda: peer(130))[1]
    peer_s = few_s + (more_s - few_s) * 1022 / 128
    ours_s = best_time_s(lambda: tfce_test(scores, links), 2)
    job = "TFCE: 33 × 160 × 128, 1,024 permutations"
    return speed_row(job, ours_s, "MNE (130 permutations, scaled)", peer_s, 20)
