import mne
import numpy as np
import pytest
from himalaya.ridge import Ridge
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from wordlock.analysis import encoding_scores, regression_erps, ridge_scores
from wordlock.analysis.encoding.lanes import LANES, column_spearman
from wordlock.analysis.encoding.ridge import grouped_folds
from wordlock.analysis.encoding.similarity import EncodingFolds
from wordlock.analysis.errors import AnalysisError

from .references import plain_encoding, ridge_folds


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@settings(max_examples=15)
@given(st.integers(6, 12), st.integers(3, 300), st.integers(0, 2), st.integers(0))
def test_similarity_encoding_equals_a_loop_over_folds(n_items, n_features, n_confounds, seed):
    rng = np.random.default_rng(seed)
    eeg = 1e-6 * (rng.standard_normal((n_items, n_features)) + 5 * rng.standard_normal(n_features))
    vectors = rng.standard_normal((n_items, 7))
    confounds = rng.normal(12, 3, (n_items, n_confounds)) if n_confounds else None
    expected = plain_encoding(eeg, vectors, confounds)
    assert encoding_scores(eeg, vectors, confounds) == pytest.approx(expected, abs=1e-5)


def test_a_category_restricts_the_test_items_only(rng):
    eeg, vectors = rng.standard_normal((2, 1, 32, 128)), rng.standard_normal((32, 20))
    lengths, tested = rng.integers(5, 20, 32), np.arange(32) < 8
    scores = encoding_scores(eeg, vectors, confounds=lengths, tested=tested)
    assert scores.shape == (2, 1)
    assert scores[1, 0] == pytest.approx(
        plain_encoding(eeg[1, 0], vectors, lengths, tested), abs=1e-5
    )


def test_leaving_one_out_scores_like_leaving_two_out(rng):
    vectors, confounds = rng.standard_normal((32, 8)), rng.standard_normal((32, 4))
    eeg = rng.standard_normal((10, 32, 64)) + 0.2 * vectors @ rng.standard_normal((10, 8, 64))
    one_out = EncodingFolds([np.corrcoef(vectors)], confounds, held_out=1).item_scores(eeg)
    assert_allclose(one_out[0].mean(axis=1), encoding_scores(eeg, vectors, confounds), atol=0.01)


@pytest.mark.parametrize("n_rows", [2, 37, 128, 256, 300])
def test_column_ranks_share_ties(rng, n_rows):
    real, predicted = rng.integers(-4, 5, (2, 1, n_rows, LANES)).astype(np.float32)
    real[0, :2], predicted[0, :2] = [[1], [2]], [[0], [3]]
    expected = stats.pearsonr(*stats.rankdata([real[0], predicted[0]], axis=1)).statistic
    assert_allclose(column_spearman(real, predicted[None])[0, 0], expected, atol=1e-9)


def test_an_erp_and_a_length_effect_score_nothing(rng):
    lengths = rng.normal(13, 3, 24)
    vectors = rng.standard_normal((24, 30)) + np.outer(lengths - 13, rng.standard_normal(30)) / 3
    eeg = rng.standard_normal((200, 24, 32)) + 5 * rng.standard_normal((200, 1, 32))
    eeg += lengths[:, None] * rng.standard_normal((200, 1, 32))
    assert abs(encoding_scores(eeg, vectors, confounds=lengths).mean()) < 0.01
    assert encoding_scores(eeg, vectors).mean() > 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(4), np.eye(4)), "at least 5 items"),
        ((np.eye(6), np.ones((6, 3))), "same vector"),
        ((np.eye(6), np.eye(6), np.eye(6)), "too few to fit"),
        ((np.eye(6), np.eye(6), [1, 2]), "`confounds` must have one row"),
        ((np.eye(401), np.eye(401)), "at most 400"),
    ],
)
def test_unusable_input_is_named(arguments, message):
    with pytest.raises(AnalysisError, match=message):
        encoding_scores(*arguments)


@pytest.mark.parametrize("n_dims", [10, 150])
def test_ridge_agrees_with_himalaya(rng, n_dims):
    vectors, texts = rng.standard_normal((100, n_dims)), rng.integers(9, size=100)
    eeg = vectors[:, :5] @ rng.standard_normal((5, 12)) + 2 * rng.standard_normal((100, 12))
    ours = ridge_scores(eeg.reshape(100, 3, 4), vectors, texts)
    expected = 0
    folds = ridge_folds(eeg, vectors, grouped_folds(texts))
    for penalty, (x, y, test_x, test_y) in zip(ours.penalties, folds, strict=True):
        predicted = Ridge(penalty, solver_params={"warn": False}).fit(x, y).predict(test_x)
        expected += stats.pearsonr(predicted, test_y).statistic * len(test_y) / 100
    assert_allclose(ours.r.ravel(), expected, atol=1e-5)


def test_ridge_gains_only_where_vectors_add_to_the_baseline(rng):
    length, meaning = rng.standard_normal((600, 1)), rng.standard_normal((600, 8))
    eeg = rng.standard_normal((600, 2)) + np.c_[length, meaning[:, 0]]
    scores = ridge_scores(eeg, meaning + length, np.arange(600) // 60, baseline=length)
    assert scores.baseline_r[0] > 0.6
    assert abs(scores.gain[0]) < 0.03
    assert scores.gain[1] > 0.5


def test_differences_between_texts_do_not_pass_for_encoding(rng):
    texts = np.arange(600) // 60
    vectors = rng.standard_normal((600, 20)) + 3 * rng.standard_normal((10, 20))[texts]
    eeg = rng.standard_normal((600, 400)) + rng.standard_normal((10, 400))[texts]
    assert abs(ridge_scores(eeg, vectors, texts).r.mean()) < 0.03


def test_folds_keep_groups_whole_and_cut_a_lone_text_in_stretches(rng):
    items = rng.choice(list("abcdefghijkl"), 200)
    folds = grouped_folds(items)
    assert all(len(set(folds[items == item])) == 1 for item in items)
    assert set(folds) == set(range(5))
    assert list(grouped_folds(["a"] * 20)) == sorted([*range(5)] * 4)


def overlapping_words(rng, gaps):
    onsets, surprisal = 10 + np.cumsum(gaps), rng.normal(8, 3, len(gaps))
    erp, slope = rng.standard_normal((2, 3, 30))
    eeg = np.zeros((3, onsets[-1] + 50))
    for onset, value in zip(onsets, surprisal - surprisal.mean(), strict=True):
        eeg[:, onset - 5 : onset + 25] += erp + value * slope
    return eeg, onsets, surprisal, erp, slope


def test_regression_erps_undo_overlap_and_skip_bad_spans(rng):
    eeg, onsets, surprisal, erp, slope = overlapping_words(rng, rng.integers(6, 14, 200))
    eeg[:, 500:600] = 1000
    raw = mne.io.RawArray(eeg, mne.create_info(3, 100, "eeg"), verbose="error")
    raw.set_annotations(mne.Annotations(5, 1, "BAD_gap"))
    fit = regression_erps(raw, onsets, np.c_[surprisal, np.ones(200)], range(-5, 25))
    assert_allclose(fit.erp, erp, atol=1e-5)
    assert_allclose(fit.slopes[0], slope, atol=1e-5)
    assert np.isnan(fit.slopes[1]).all()
    assert (raw.get_data()[:, 500:600] == 1000).all()


def test_regression_erps_agree_with_mne_at_a_fixed_pace(rng):
    eeg, onsets, surprisal, _, _ = overlapping_words(rng, np.full(200, 10))
    eeg += rng.standard_normal(eeg.shape)
    raw = mne.io.RawArray(eeg, mne.create_info(3, 100, "eeg"), verbose="error")
    events = np.c_[onsets, 0 * onsets, 0 * onsets + 1]
    theirs = mne.stats.linear_regression_raw(
        raw, events, {"word": 1}, -0.05, 0.24, {"surprisal": surprisal - surprisal.mean()}
    )
    ours = regression_erps(eeg, onsets, surprisal, range(-5, 25))
    assert_allclose(ours.slopes[0], theirs["surprisal"].data, atol=1e-5)
