"""What keeps the scores honest: the folds, the weights and the test."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from benchmarks.natural_studies import natural_study
from wordlock.analysis import AnalysisError
from wordlock.analysis.gaze.readers import NaturalReader
from wordlock.analysis.networks.baselines import logistic_chances
from wordlock.analysis.networks.corpus import Corpus
from wordlock.analysis.networks.folds import (
    drift_weights,
    held_out,
    sentences_are_shared,
)
from wordlock.analysis.networks.scores import reconstruction_table, task_table

EVEN, UNEVEN = (True, False) * 4, (True,) * 6 + (False,) * 2


def sentences_of(orders, n_sentences=24):
    return natural_study(0, 0, 0, orders, n_sentences, n_words=3, n_channels=1).sentences


@pytest.mark.parametrize(("orders", "n_folds"), [(EVEN, 2), (UNEVEN, 2), (EVEN + EVEN[:3], 3)])
def test_every_sentence_is_tested_once_on_a_model_of_other_readers_and_items(orders, n_folds):
    sentences = sentences_of(orders)
    folds = list(held_out(sentences, n_folds, seed=1))
    assert (sum(test for _, test in folds) == 1).all()
    for train, test in folds:
        for column in ("participant", "item"):
            assert not set(sentences[column][train]) & set(sentences[column][test])
        assert (sentences[test].groupby("participant")["task"].nunique() == 2).all()
        assert drift_weights(sentences[test]) is not None


def test_one_reader_is_tested_on_other_sentences_and_too_few_sentences_are_refused():
    sentences = sentences_of([True])
    assert [(train ^ test).all() for train, test in held_out(sentences, 2, 0)] == [True, True]
    with pytest.raises(AnalysisError, match="need 8 different sentences"):
        list(held_out(sentences[:6], 2, 0))


def test_the_same_wording_or_item_is_never_on_both_sides():
    table = pd.DataFrame(
        {"text_id": list("abcde"), "word": list("xxyzw"), "item": ["", "k", "k", "", None]}
    ).assign(position=1)
    words = table.drop(columns="item").assign(viewing=range(5), task="normal")
    corpus = Corpus.of([NaturalReader("01", words, None, np.ones((5, 5, 1)))], table)
    assert pd.factorize(corpus.sentences["item"])[0].tolist() == [0, 0, 0, 1, 2]


def test_the_weights_take_from_slow_drift_what_uneven_orders_gave_it():
    sentences = sentences_of(UNEVEN)
    weights, signs = drift_weights(sentences), 2 * sentences["is_specific"] - 1
    assert np.mean(signs * sentences["time"]) > 0.2
    for power in range(4):
        assert abs(np.average(signs * sentences["time"] ** power, weights=weights)) < 1e-3


def test_one_order_for_all_has_no_such_weights_unless_its_blocks_alternate():
    sentences = sentences_of([True] * 4)
    assert drift_weights(sentences) is None
    assert drift_weights(sentences.assign(is_specific=sentences["viewing"] // 2 % 2 == 0)).min() > 0


def test_sentences_that_belong_to_one_task_are_noticed():
    assert sentences_are_shared(sentences_of(EVEN))
    assert not sentences_are_shared(sentences_of([True, False]))


def test_drift_is_seldom_significant_although_the_orders_are_uneven():
    sentences, rng, p = sentences_of(UNEVEN), np.random.default_rng(0), []
    folds = [
        (train, test, drift_weights(sentences[train]), drift_weights(sentences[test]))
        for train, test in held_out(sentences, 2, 0)
    ]
    labels, time = sentences["is_specific"].to_numpy(), sentences[["time"]].to_numpy()
    for _ in range(40):
        features = rng.normal(size=(len(labels), 4)) + np.exp(time * rng.normal(size=4))
        predictions = pd.concat(
            sentences[test].assign(
                weight=tested, chance=logistic_chances(features, labels, train, test, weights)
            )
            for train, test, weights, tested in folds
        )
        p.append(task_table(predictions.assign(model="", input=""))["p"].item())
    assert np.mean(np.array(p) < 0.05) <= 0.05 and 0.35 < np.mean(p) < 0.65


def test_the_table_of_bands_agrees_with_scikit_learn():
    true_db, errors_db = np.random.default_rng(0).normal(size=(2, 50, 5, 3)) * [1, 2, 3]
    table = reconstruction_table(true_db, {"model": errors_db / 2})
    for band, row in table.iterrows():
        pair = true_db[:, band], (true_db + errors_db / 2)[:, band]
        assert row["mse_db2"] == pytest.approx(metrics.mean_squared_error(*pair))
        assert row["mae_db"] == pytest.approx(metrics.mean_absolute_error(*pair))
        assert row["r2"] == pytest.approx(metrics.r2_score(*pair, multioutput="variance_weighted"))
