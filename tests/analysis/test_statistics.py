import mne
import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from wordlock.analysis import bonferroni_comparisons, repeated_anova, tfce_test, tfce_trials_test
from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.stats.enhancement import enhance, neighbour_graph
from wordlock.analysis.stats.shuffles import joint_orders, rotated_orders


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def mne_tfce(scores, adjacency, tail, n_permutations=2):
    threshold = {"start": 0, "step": -0.2 if tail < 0 else 0.2}
    tfce, _, p, _ = mne.stats.spatio_temporal_cluster_1samp_test(
        scores,
        threshold,
        n_permutations,
        tail,
        adjacency=sparse.coo_array(adjacency),
        verbose="error",
    )
    return tfce, p.reshape(tfce.shape)


def test_tfce_worked_out_by_hand():
    # Thresholds 1, 2 and 3 each add sqrt(extent) * height**2. The first three points are one
    # cluster at 1, the second and third at 2, and the second is alone at 3, as the last is at 1.
    heights = np.array([[1.5, 3.5, 2.5, 0.5, 1.5]])
    expected = [3**0.5, 3**0.5 + 4 * 2**0.5 + 9, 3**0.5 + 4 * 2**0.5, 0, 1]
    assert_allclose(enhance(heights, neighbour_graph(5, 1, None), 1.0, 1)[0], expected)


@given(st.integers(3, 12), st.integers(1, 9), st.integers(2, 9), st.integers(-1, 1), st.integers(0))
def test_tfce_scores_equal_mnes(n_subjects, n_times, n_channels, tail, seed):
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal((n_subjects, n_times, n_channels))
    scores[:, 0, 0] += 2 * (tail or 1)
    links = rng.random((n_channels, n_channels)) < 0.2
    ours = tfce_test(scores, links | links.T, 2, tail=tail)
    assert_allclose(ours.t, stats.ttest_1samp(scores, 0).statistic, rtol=1e-6)
    assert_allclose(
        np.abs(ours.tfce), np.abs(mne_tfce(scores, links | links.T, tail)[0]), atol=1e-8
    )


def test_exact_p_values_equal_mnes(rng):
    scores, chain = rng.normal(0.7, 1, (7, 6, 4)), np.eye(4, k=1) + np.eye(4, k=-1)
    ours = tfce_test(scores, chain)
    assert ours.n_permutations == 128
    assert_allclose(ours.p, mne_tfce(scores, chain, 1, 1024)[1], atol=1.01 / 128)


def test_sign_flips_are_seeded_and_survive_flat_points(rng):
    scores = rng.standard_normal((15, 20))
    scores[:, 3], scores[:, 10] = 0, 1
    result = tfce_test(scores, seed=3)
    assert_array_equal(result.p, tfce_test(scores, seed=3).p)
    assert result.p[3] == 1
    assert 1 / 1024 <= result.p[10] < 0.005


def test_one_participant_is_tested_by_the_two_sample_t(rng):
    data, related = rng.standard_normal((80, 10, 3)), np.arange(80) < 30
    data[related, 4:6, 1] += 1.5
    result = tfce_trials_test(data, related)
    assert_allclose(result.t, stats.ttest_ind(data[related], data[~related]).statistic)
    assert np.argwhere(result.p < 0.01).tolist() == [[4, 1], [5, 1]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((1, 4, 3)),), "at least 2"),
        ((np.ones((5, 4, 3)), np.eye(4)), r"must be \(3, 3\)"),
        ((np.ones((5, 4, 3)), None, 0), "n_permutations"),
        ((np.full((5, 4), np.nan),), "missing"),
        ((np.ones((5, 4, 3)), None, 1e3), "an integer"),
        ((np.ones((5, 4, 3)), np.full((3, 3), 0.04)), "not distances"),
    ],
)
def test_unusable_input_is_named(arguments, message):
    with pytest.raises(AnalysisError, match=message):
        tfce_test(*arguments)


def test_evokeds_and_mnes_adjacency_are_taken_as_they_come():
    info = mne.create_info(["Fz", "Cz", "Pz", "C3", "C4"], 100, "eeg").set_montage("biosemi32")
    waves = np.random.default_rng(0).normal(0.5, 1, (6, 5, 5))
    evokeds = [mne.EvokedArray(wave, info) for wave in waves]
    found = mne.channels.find_ch_adjacency(info, "eeg")
    expected = tfce_test(waves.transpose(0, 2, 1), found[0].toarray())
    assert_allclose(tfce_test(evokeds, found).tfce, expected.tfce)
    evokeds[2].info["bads"] = ["Cz"]
    with pytest.raises(AnalysisError, match="Evoked 2 differs"):
        tfce_test(evokeds)


def test_shared_items_move_alike_and_stay_in_their_cells():
    items = [list("abcdxy"), list("dcbaxy"), list("abcxy")]
    cells = [[0] * (len(own) - 2) + [number + 1] * 2 for number, own in enumerate(items)]
    orders = joint_orders(items, cells, 200, 0)
    first, second, third = (np.array(own)[order] for own, order in zip(items, orders, strict=True))
    assert first[0].tolist() == items[0]
    assert_array_equal(first[:, :4], second[:, 3::-1])
    assert (first[:, 4] != second[:, 4]).any()
    assert all(sorted(row[:3]) == list("abc") for row in third)
    assert ((third[:, :3] == first[:, :3]) | (first[:, :3] == "d")).all()


def test_texts_turn_like_rings():
    orders = rotated_orders(np.array([5, 3]), np.arange(2), 50, 0)
    assert (np.diff(orders[:, :5]) % 5 == 1).all()
    assert (orders[:, 5:] >= 5).all()
    assert len(np.unique(orders, axis=0)) > 10


def long_table(scores):
    index = pd.MultiIndex.from_product(map(range, scores.shape), names=["who", "a", "b"])
    return pd.Series(scores.ravel(), index, name="y").reset_index()


def test_three_way_anova_agrees_with_pingouin(rng):
    scores = rng.standard_normal((14, 4, 3, 2)) * [[[1]], [[1]], [[2]], [[5]]] + [[0], [1], [0]]
    factors = {"set": list("abcd"), "model": list("xyz"), "window": ["N400", "P600"]}
    table = repeated_anova(scores, factors).set_index("effect")
    mean, difference = long_table(scores.mean(axis=3)), long_table(scores[..., 0] - scores[..., 1])
    # With two windows, the interactions with window are the effects on their difference.
    for frame, ending in ((mean, ""), (difference, " × window")):
        theirs = pingouin.rm_anova(frame, "y", ["a", "b"], "who", effsize="np2")
        ours = table.loc[[name + ending for name in ("set", "model", "set × model")]]
        assert_allclose(
            ours[["F", "p_uncorrected", "partial_eta_squared"]], theirs[["F", "p_unc", "np2"]]
        )
        assert_allclose(
            ours[["epsilon", "p_greenhouse_geisser"]][:2], theirs[["eps", "p_GG_corr"]][:2]
        )
    mauchly = pingouin.sphericity(pd.DataFrame(scores.mean(axis=(2, 3))))
    row = table.loc["set"]
    assert_allclose([row["mauchly_w"], row["mauchly_p"]], [mauchly.W, mauchly.pval], rtol=0.01)
    assert row["corrected"]
    assert row["p"] == row["p_greenhouse_geisser"]


def test_every_f_of_the_papers_design_agrees_with_mne(rng):
    scores = rng.standard_normal((14, 4, 3, 3))
    table = repeated_anova(scores, {"A": "abcd", "B": "abc", "C": "abc"}).set_index("effect")
    for effect, row in table.iterrows():
        name = effect.replace(" × ", ":")
        f, p = mne.stats.f_mway_rm(scores.reshape(14, -1), [4, 3, 3], name)
        assert_allclose([row["F"], row["p_uncorrected"]], [f, p])
    assert len(table) == 7


def test_bonferroni_comparisons_agree_with_pingouin(rng):
    scores = rng.standard_normal((10, 3, 2)) + np.array([[0], [1], [2]])
    ours = bonferroni_comparisons(scores, {"a": "xyz", "b": "uv"})[:3]
    theirs = pingouin.pairwise_tests(
        long_table(scores), "y", within="a", subject="who", padjust="bonf"
    )
    assert_allclose(ours[["t", "p"]], theirs[["T", "p_corr"]].astype(float))
