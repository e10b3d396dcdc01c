"""Quick checks of the default tests. `benchmarks.study_calibration` measures their error rates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import squareform

from benchmarks.word_studies import CHAIN, N_CHANNELS, TIMES_S, reading_study, variant_study
from wordlock.analysis import (
    AnalysisError,
    Patches,
    SharedWords,
    encoding_test,
    ridge_test,
    rsa_test,
    tfce_test,
    word_effect_test,
)
from wordlock.analysis.stats.power import Pool, power_curve
from wordlock.analysis.stats.shuffles import free_orders, shuffled_products

OVER_TIME = Patches.over_time(TIMES_S, N_CHANNELS, 0.1)
WINDOW = Patches.grid(TIMES_S, [(0.3, 0.5)], [range(N_CHANNELS)])
DRAWS = {"n_permutations": 128}


@pytest.fixture(scope="module")
def planted():
    return reading_study(0, pattern=0.25, slope=0.15)


def test_studies_without_an_effect_are_seldom_rejected():
    rejected = []
    for seed in range(30):
        study = reading_study(seed, n_readers=4, n_texts=4, text_words=30)
        shared, length = study.shared(), study.words["length"]
        tests = [
            rsa_test(shared, [study.vectors], WINDOW, nuisance=length, **DRAWS).test,
            ridge_test(shared, study.vectors, WINDOW, baseline=length, **DRAWS),
            word_effect_test(shared, study.words["surprisal"], covariates=length, **DRAWS).test,
        ]
        rejected.append([test.p.min() < 0.05 for test in tests])
    assert np.sum(rejected, axis=0).max() <= 4


def test_rsa_finds_the_planted_model_at_the_planted_time(planted):
    other = np.random.default_rng(1).standard_normal(planted.vectors.shape)
    models, length = [planted.vectors, other], planted.words["length"]
    result = rsa_test(planted.shared(), models, OVER_TIME, nuisance=length, **DRAWS)
    assert np.argwhere(result.test.p[..., 0] < 0.01).tolist() == [[0, 3], [0, 4]]
    lower, upper = result.ceiling[:, 3, 0]
    assert 0 < lower < upper
    assert 0 < result.scores[:, 0, 3].mean() < upper


@pytest.mark.parametrize("block_words", [80, 1200])
def test_ridge_finds_the_planted_time(planted, block_words):
    options = {"baseline": planted.words["length"], "block_words": block_words, **DRAWS}
    result = ridge_test(planted.shared(), planted.vectors, OVER_TIME, **options)
    # Enhancement can lend significance to the point beside an effect.
    assert {3, 4} <= set(np.flatnonzero(result.p < 0.01)) <= {2, 3, 4, 5}
    assert result.tfce.argmax() in (3, 4)


def test_ridge_takes_a_long_corpus_of_which_each_reader_had_half():
    rng = np.random.default_rng(0)
    texts, places = np.divmod(np.arange(10_400), 200)
    words = pd.DataFrame({"text_id": texts, "position": places + 1})
    vectors, eeg = rng.standard_normal((10_400, 4)), rng.standard_normal((10_400, 3, 2))
    eeg[..., 1] += 0.1 * vectors[:, :3]
    shared = SharedWords(words, [(eeg[half], words[half]) for half in (texts < 26, texts >= 26)])
    result = ridge_test(shared, vectors, Patches.over_time(np.arange(2), 3), **DRAWS)
    assert (result.p[:, 0] < 0.01).tolist() == [False, True]


def test_ridge_does_not_learn_a_word_from_its_twin_in_another_variant():
    words = pd.DataFrame({"text_id": np.arange(200) // 100, "position": np.arange(200) % 100 + 1})
    z = []
    for rng in map(np.random.default_rng, range(10)):
        vectors = np.tile(rng.standard_normal((100, 50)), (2, 1))
        readers = [(np.tile(rng.standard_normal((100, 8, 1)), (2, 1, 1)), words)]
        studies = SharedWords(words, readers), SharedWords(words.assign(item="a"), readers)
        z.append([ridge_test(s, vectors, Patches.over_time(np.arange(1), 8)).t for s in studies])
    as_strangers, as_variants = np.mean(z, axis=0).ravel()
    assert as_strangers > 5
    assert abs(as_variants) < 1


@pytest.mark.parametrize("target", [None, 4])
def test_words_that_variants_share_do_not_count_twice(target):
    z = []
    for study in (variant_study(seed, n_readers=10) for seed in range(5)):
        include = study.words["position"] == target if target else None
        z.append(word_effect_test(study.shared(), study.vectors[:, 0], include=include).test.t)
    assert np.std(z) == pytest.approx(1, abs=0.1)


def test_a_word_effect_has_the_planted_size_time_and_place(planted):
    surprisal, length = planted.words["surprisal"], planted.words["length"]
    effect = word_effect_test(planted.shared(), surprisal, CHAIN, covariates=length, **DRAWS)
    found = effect.test.p < 0.05
    assert found[3:5, 8:].mean() > 0.8
    assert found[3:5, 7:].sum() == found.sum()
    assert effect.slopes[:, 3:5, 8:].mean() == pytest.approx(-0.15, abs=0.03)


def test_the_next_words_surprisal_does_not_pass_for_this_words_property():
    rng = np.random.default_rng(0)
    words = pd.DataFrame({"text_id": np.arange(400) // 100, "position": np.arange(400) % 100 + 1})
    surprisal = rng.standard_normal(400)
    following = np.roll(surprisal, -1) * (words["position"] < 100).to_numpy()
    eeg = rng.standard_normal((400, 2, 3)) + following[:, None, None]
    arguments = SharedWords(words, [(eeg, words)]), following + rng.standard_normal(400)
    alone, held = (word_effect_test(*arguments, covariates=surprisal, neighbours=n) for n in (0, 1))
    assert alone.test.p.min() < 0.01 < held.test.p.min()


def test_epochs_meet_their_words_by_id_and_not_by_row(planted):
    rng = np.random.default_rng(0)
    orders = [rng.permutation(len(eeg)) for eeg, _ in planted.readers]
    mixed = [
        (eeg[at], ids.iloc[at]) for (eeg, ids), at in zip(planted.readers, orders, strict=True)
    ]
    mixed[0] = (np.concatenate([mixed[0][0]] * 2), pd.concat([mixed[0][1]] * 2))
    scores = [
        rsa_test(SharedWords(planted.words, readers), [planted.vectors], WINDOW, **DRAWS).scores
        for readers in (planted.readers, mixed)
    ]
    assert_allclose(*scores, atol=1e-4)


@pytest.mark.parametrize("block_words", [80, 1200])
def test_unknown_words_and_an_empty_reader_are_left_out(planted, block_words):
    vectors = planted.vectors.copy()
    vectors[5:15] = np.nan
    eeg, ids = planted.readers[0]
    shared = SharedWords(planted.words, [*planted.readers, (eeg[:1], ids[:1])])
    result = rsa_test(shared, [vectors], WINDOW, block_words=block_words, **DRAWS)
    assert result.n_words == 240 - 10 - 6
    assert np.isnan(result.scores.ravel()).tolist() == [False] * 8 + [True]
    assert result.test.p.item() < 0.01


@pytest.mark.parametrize("n_texts", [1, 2500])
def test_one_long_text_or_list_of_words_is_paired_in_stretches(n_texts):
    texts, places = np.divmod(np.arange(2500), 2500 // n_texts)
    words = pd.DataFrame({"text_id": texts, "position": places + 1})
    chosen = SharedWords(words, [(np.zeros((2500, 1, 1)), words)]).select([])
    assert [len(block) // 10 for _, block in chosen.blocks(1200)] == [83] * 3
    assert (chosen.texts[chosen.orders(10, 0)] == chosen.texts).all()


def test_target_words_are_compared_across_their_sentences():
    study = reading_study(0, n_texts=60, text_words=3, pattern=1.0)
    result = rsa_test(study.shared(), [study.vectors], WINDOW, include=study.words["position"] == 3)
    assert result.n_words == 60
    assert result.test.p.item() < 0.01


def test_patches_of_other_data_are_refused(planted):
    too_long = Patches.over_time(np.arange(20) / 10, N_CHANNELS)
    for test, model in ((rsa_test, [planted.vectors]), (ridge_test, planted.vectors)):
        with pytest.raises(AnalysisError, match="16 good channels and 8 samples"):
            test(planted.shared(), model, too_long)


def test_shuffled_products_equal_reordering_the_matrix():
    rng = np.random.default_rng(0)
    matrix, pairs = squareform(rng.random(4950)), rng.standard_normal((2, 4950), np.float32)
    orders = free_orders(100, 300, 0)
    expected = [squareform(matrix[np.ix_(order, order)]) @ pairs.T for order in orders]
    assert_allclose(shuffled_products(matrix, orders, pairs), expected, atol=1e-3)


def test_the_item_test_sees_meaning_but_not_categories():
    rng, cells = np.random.default_rng(0), np.arange(24) % 2
    vectors = rng.standard_normal((24, 6)) + np.outer(cells, [3, -3, 3, 0, 0, 0])
    eeg = rng.standard_normal((8, 24, 20, 3))
    eeg[..., 0] += cells[:, None] * rng.standard_normal((8, 1, 20))
    eeg[..., 2] += 0.3 * vectors @ rng.standard_normal((8, 6, 20))
    patches = Patches.over_time(np.arange(3), 20)
    for held, expected in ((None, [0, 2]), (cells, [2])):
        result = encoding_test(eeg, vectors, patches, cells=held)
        assert np.flatnonzero(result.p < 0.01).tolist() == expected


def test_planned_power_equals_that_of_really_running_the_test():
    rng, effect = np.random.default_rng(0), np.zeros((6, 1))
    effect[2:4] = 0.7
    gain = np.zeros((1, 128, 6, 1))
    gain[:, 0] = effect
    pool = Pool(rng.standard_normal((8, 128, 6, 1)), gain, None, tail=0, sign_flips=True)
    planned = power_curve(pool, [5, 14], [0.05], 0)[0]
    studies = rng.standard_normal((300, 14, 6, 1)) + effect
    real = np.mean([tfce_test(own, None, 100, tail=0).p.min() < 0.05 for own in studies])
    assert planned[0] == 0
    assert planned[1] == pytest.approx(real, abs=0.1)
    assert 0.4 < real < 0.9
