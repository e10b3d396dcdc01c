import tracemalloc
from itertools import combinations

import mne
import mne_rsa
import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.spatial.distance import cosine, pdist

from wordlock.analysis import Patches, SharedWords, class_cosines, rsa_patch_scores, rsa_scores
from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.rsa.ranks import pair_ranks
from wordlock.analysis.rsa.scores import rsa_model_scores

from .references import plain_rsa


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@given(
    st.integers(4, 40), st.integers(3, 30), st.sampled_from([1e-13, 1e-6, 1, 1e4]), st.integers(0)
)
def test_scores_equal_the_obvious_version_in_any_unit(n_items, n_features, unit, seed):
    rng = np.random.default_rng(seed)
    eeg = unit * (50 + rng.standard_normal((2, n_items, n_features)))
    vectors = rng.standard_normal((n_items, 5))
    assert_allclose(rsa_scores(eeg, vectors), [plain_rsa(x, vectors) for x in eeg], atol=1e-5)


@pytest.mark.parametrize("n_items", [60, 200, 500])
@pytest.mark.parametrize("erp", [0, 30, 1000])
def test_scores_stay_exact_when_similarities_crowd_together(rng, n_items, erp):
    eeg = rng.standard_normal((n_items, 28)) + erp * rng.standard_normal(28)
    vectors = rng.standard_normal((n_items, 20)) + erp
    assert rsa_scores(eeg, vectors) == pytest.approx(plain_rsa(eeg, vectors), abs=1e-5)


def test_repeated_words_share_their_ranks(rng):
    vectors = rng.standard_normal((12, 50))[rng.integers(12, size=200)]
    eeg = rng.standard_normal((200, 30)) + vectors[:, :30]
    tied = np.round(pdist(vectors, "cosine"), 10)
    expected = stats.spearmanr(pdist(eeg, "correlation"), tied).statistic
    assert rsa_scores(eeg, vectors) == pytest.approx(expected, abs=1e-5)
    assert_allclose(pair_ranks(vectors @ vectors.T), stats.zscore(stats.rankdata(-tied)), atol=1e-5)


def test_models_may_come_as_a_notebook_holds_them(rng):
    eeg, vectors, held = rng.standard_normal((3, 20, 6))
    expected = rsa_scores(eeg, vectors, nuisance=[held[:, 0], held[:, 1]])
    assert rsa_scores(eeg, pd.Series(list(vectors)), nuisance=pd.DataFrame(held[:, :2])) == expected
    expected = rsa_scores(eeg, vectors, nuisance=[held[:, 0]])
    assert rsa_scores(eeg, sparse.csr_array(vectors), nuisance=list(held[:, 0])) == expected


def test_leading_axes_and_layers_keep_their_places(rng):
    eeg, layers = rng.standard_normal((2, 3, 12, 6)), rng.standard_normal((4, 12, 5))
    scores = rsa_model_scores(eeg, layers)
    assert scores.shape == (4, 2, 3)
    assert scores[3, 1, 0] == pytest.approx(plain_rsa(eeg[1, 0], layers[3]), abs=1e-6)


def test_nuisance_models_give_the_partial_spearman_correlation(rng):
    length, other = rng.integers(2, 9, 30).astype(float), rng.standard_normal((30, 4))
    vectors = np.c_[other, length] + rng.standard_normal((30, 5))
    eeg = vectors @ rng.standard_normal((5, 20)) + rng.standard_normal((30, 20))
    pairs = pd.DataFrame(
        {
            "eeg": pdist(eeg, "correlation"),
            "model": pdist(vectors, "cosine"),
            "length": pdist(length[:, None]),
            "other": pdist(other, "cosine"),
        }
    )
    expected = pingouin.partial_corr(pairs, "eeg", "model", ["length", "other"], method="spearman")
    score = rsa_scores(eeg, vectors, nuisance=[length, other])
    assert score == pytest.approx(expected["r"].item(), abs=1e-5)
    assert rsa_scores(eeg, vectors, nuisance=[vectors]) == 0


@pytest.mark.parametrize("n_items", [20, 160])
def test_searchlight_agrees_with_mne_rsa(rng, n_items):
    data, vectors = rng.standard_normal((n_items, 10, 20)), rng.standard_normal((n_items, 8))
    patches = Patches.searchlight(np.arange(20) / 100, rng.uniform(0, 0.06, (10, 3)))
    theirs = [(slice(None), patches.channel_sets[number], window) for window, number in patches]
    expected = mne_rsa.rsa_array(data, pdist(vectors, "cosine"), theirs)
    assert patches.shape == (2, 10)
    assert_allclose(rsa_patch_scores(data, [vectors], patches).ravel(), expected, atol=1e-5)


def test_a_sliding_searchlight_equals_scoring_each_patch_afresh(rng):
    data, vectors = 9 + rng.standard_normal((12, 6, 30)), rng.standard_normal((12, 8))
    patches = Patches.searchlight(np.arange(30) / 100, rng.uniform(0, 0.05, (6, 3)), step_s=0.02)
    expected = [plain_rsa(pattern, vectors) for pattern in patches.patterns(data)]
    assert patches.shape == (11, 6)
    assert_allclose(rsa_patch_scores(data, [vectors], patches).ravel(), expected, atol=1e-6)


def test_windows_start_at_zero_on_the_middles_of_time_steps():
    patches = Patches.over_time((np.arange(50) + 0.5) * 20 / 1000, 4, 0.04)
    assert patches.windows == tuple(slice(start, start + 2) for start in range(0, 50, 2))


def test_windows_have_the_papers_numbers_of_samples():
    patches = Patches.grid(np.arange(375) / 250, [(0, 1.5), (0.25, 0.5), (0.5, 1)], [[0]])
    assert [window.stop - window.start for window in patches.windows] == [375, 62, 125]


def test_epochs_give_a_score_a_time_from_their_good_electrodes(rng):
    info = mne.create_info(list("abcdef"), 100, ["eeg"] * 5 + ["eog"])
    info["bads"] = ["a"]
    data, vectors = rng.standard_normal((15, 6, 4)), rng.standard_normal((15, 3))
    epochs = mne.EpochsArray(data, info, verbose="error")
    assert_allclose(
        rsa_scores(epochs, vectors), rsa_scores(data[:, 1:5].transpose(2, 0, 1), vectors)
    )
    with pytest.raises(AnalysisError, match="position"):
        Patches.searchlight(epochs.times, info)
    info.set_montage(
        mne.channels.make_dig_montage(
            dict(zip("abcde", np.eye(5, 3) + 1, strict=True)), coord_frame="head"
        )
    )
    assert Patches.searchlight(epochs.times, info, width_s=0.02).shape == (2, 4)


def test_memory_does_not_grow_with_the_number_of_times(rng):
    eeg = rng.standard_normal((6, 2000, 64), np.float32)
    vectors = rng.standard_normal((2000, 50))
    peaks = []
    for n_times in (2, 6):
        tracemalloc.start()
        rsa_scores(eeg[:n_times], vectors)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < min(1.1 * peaks[0], 300e6)


@pytest.mark.parametrize(
    ("eeg", "vectors", "message"),
    [
        (np.eye(5), np.eye(4), "one row for each of the 5 items"),
        (np.full((5, 4), np.nan), np.eye(5), r"missing or infinite value at index \(0, 0\)"),
        (np.eye(2), np.eye(2), "at least 3 items"),
        (np.eye(5), np.ones((5, 3)), "more alike than others"),
        ("words", np.eye(5), "array of numbers"),
        (1j * np.eye(5), np.eye(5), "complex"),
        (np.ma.masked_equal(np.eye(5), 1), np.eye(5), "missing"),
        (np.eye(5, 4), np.tri(5), "flat for 1 item.*index 4"),
        (np.eye(5), np.tri(5, k=-1), "zeros for 1 item.*index 0"),
        (np.eye(5), 1 - np.eye(5), "distances"),
        (np.ones((5, 4, 3)), np.tri(5), "Move its items"),
        (np.ones((10_001, 2)), np.ones((10_001, 2)), "at most 10,000"),
    ],
)
def test_unusable_input_is_named(eeg, vectors, message):
    with pytest.raises(AnalysisError, match=message):
        rsa_scores(eeg, vectors)


def cosines_of(eeg, facts):
    words = pd.DataFrame({"text_id": np.arange(len(eeg)), "position": 1})
    patches = Patches.grid(np.arange(eeg.shape[2]), [(0, 99)], [range(eeg.shape[1])])
    table = class_cosines(SharedWords(words, [(eeg, words)]), {"fact": facts}, patches)
    return table.set_index("measure")


@pytest.mark.parametrize("n_times", [8, 12])
def test_class_cosines_follow_the_papers_equations(rng, n_times):
    eeg, facts = rng.standard_normal((30, 3, n_times)) + 0.3, np.arange(30) % 3 == 0
    flat = eeg.reshape(30, -1)
    within = [
        np.mean([1 - cosine(a, b) for a, b in combinations(flat[mask], 2)])
        for mask in (facts, ~facts)
    ]
    between = 1 - cosine(flat[facts].mean(axis=0), flat[~facts].mean(axis=0))
    assert_allclose(cosines_of(eeg, facts)["cosine"], [between, *within], atol=1e-5)


def test_a_cosine_of_minus_one_without_an_effect_is_not_significant(rng):
    eeg, facts = rng.standard_normal((60, 3, 8)), rng.random(60) < 0.4
    row = cosines_of(eeg - eeg.mean(axis=0), facts).loc["between"]
    assert_allclose(row[["cosine", "null_median", "p"]].astype(float), [-1, -1, 1], atol=1e-4)
    planted = eeg + np.where(facts, 1, -1)[:, None, None] * rng.standard_normal((3, 8)) + 0.5
    assert cosines_of(planted, facts).loc["between", "p"] < 0.01
