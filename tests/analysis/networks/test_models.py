import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from sklearn.decomposition import PCA

from benchmarks import study_networks
from benchmarks.natural_studies import natural_study
from wordlock.analysis import AnalysisError
from wordlock.analysis.networks.autoencoder import train_autoencoder
from wordlock.analysis.networks.bundle import HEADER, Networks
from wordlock.analysis.networks.classifier import Bert
from wordlock.analysis.networks.components import BandComponents
from wordlock.analysis.networks.corpus import Corpus
from wordlock.analysis.networks.evaluation import evaluate, train_on_all
from wordlock.analysis.networks.scores import ALL, BERT, LEXICAL, LSTM, MODALITIES, task_table
from wordlock.analysis.networks.settings import NetworkSettings

QUICK = NetworkSettings(autoencoder_steps=3, predictor_steps=10, classifier_steps=10, bert_layers=1)


def small_study(effect, drift, orders=(True, False) * 4):
    return natural_study(effect, drift, 0, orders, n_sentences=32, n_words=6, n_channels=8)


@pytest.fixture(scope="module")
def bert():
    return Bert.load(QUICK.bert, QUICK.bert_layers)


@pytest.fixture(scope="module")
def corpus():
    return small_study(3, 1)


@pytest.fixture(scope="module")
def networks(corpus, bert):
    return train_on_all(corpus, QUICK, bert)


def classified(corpus, bert):
    result = evaluate(corpus, QUICK, bert, ablations={ALL: MODALITIES})
    table = task_table(result.predictions, result.drift_is_controlled)
    return table.set_index(["model", "input"]).loc[BERT, ALL]


def test_the_classifier_finds_a_planted_difference(corpus, bert):
    found = classified(corpus, bert)
    assert found["accuracy_percent"] > 80 and found["p"] < 0.01


def test_drift_does_not_pass_for_the_task_even_with_uneven_orders(bert):
    found = classified(small_study(0, 8, (True,) * 6 + (False,) * 2), bert)
    assert abs(found["accuracy_percent"] - 50) < 10 and found["p"] > 0.05


def test_with_one_order_for_all_drift_is_learnt_and_so_not_tested(bert):
    found = classified(small_study(0, 8, (True,) * 4), bert)
    assert found["accuracy_percent"] > 70 and np.isnan(found["p"])


def test_a_seed_fixes_the_weights_and_leaves_the_callers_random_numbers(corpus, bert, networks):
    state, digest = torch.get_rng_state(), bert.digest()
    assert train_on_all(corpus, QUICK, bert).to_bytes() == networks.to_bytes()
    assert train_on_all(corpus, QUICK, bert, seed=1).to_bytes() != networks.to_bytes()
    assert torch.equal(state, torch.get_rng_state()) and bert.digest() == digest


def test_saved_networks_and_corpus_give_the_same_results(corpus, networks, tmp_path):
    networks.save(tmp_path / "n.safetensors")
    corpus.save(tmp_path / "c.npz")
    loaded, again = Networks.load(tmp_path / "n.safetensors"), Corpus.load(tmp_path / "c.npz")
    np.testing.assert_array_equal(loaded.classify(again), networks.classify(corpus))
    np.testing.assert_array_equal(
        loaded.predictor.chances(again), networks.predictor.chances(corpus)
    )
    for modality in MODALITIES:
        np.testing.assert_array_equal(
            loaded.embed(again, modality), networks.embed(corpus, modality)
        )


def test_files_that_cannot_be_used_say_why(networks, tmp_path):
    path = tmp_path / "n.safetensors"
    for load in (Networks.load, Corpus.load):
        with pytest.raises(AnalysisError, match="cannot be read"):
            load(tmp_path / "absent")
        for content in (b"", b"PK\x03\x04", networks.to_bytes()[:-9]):
            path.write_bytes(content)
            with pytest.raises(AnalysisError, match="is damaged"):
                load(path)
    safetensors.torch.save_file({}, path, {HEADER: json.dumps({"version": 2})})
    with pytest.raises(AnalysisError, match="later Wordlock"):
        Networks.load(path)
    digest = networks.classifier.bert.digest().encode()
    path.write_bytes(networks.to_bytes().replace(digest, digest[::-1]))
    with pytest.raises(AnalysisError, match="not the BERT"):
        Networks.load(path)


def test_other_electrodes_vectors_or_kinds_of_model_are_refused(corpus, networks):
    for change in ({"channels": ("Cz",)}, {"word_model": "gpt2"}):
        with pytest.raises(AnalysisError, match="These networks need"):
            networks.classify(replace(corpus, **change))
    with pytest.raises(AnalysisError, match="needs an encoder"):
        Bert.load("distilbert/distilgpt2", 1)


def test_the_predictor_sees_neither_the_word_it_predicts_nor_later_ones(corpus, networks):
    word, words = corpus.starts[5] + 2, corpus.words.copy()
    words.loc[word:, ["skipped", "ffd_ms", "gd_ms"]] = False, 900.0, 900.0
    before, after = map(networks.predictor.chances, (corpus, replace(corpus, words=words)))
    np.testing.assert_allclose(before[: word + 1], after[: word + 1], atol=1e-6)
    assert abs(before[word + 1] - after[word + 1]) > 1e-4


def test_padding_changes_no_sentence(corpus, networks):
    inputs = {
        name: torch.tensor(corpus.centred(networks.embed(corpus, name))) for name in MODALITIES
    }
    rows = np.array([corpus.sizes.argmax(), corpus.sizes.argmin()])
    together, alone = (networks.classifier.pool_all(inputs, corpus, r) for r in (rows, rows[1:]))
    np.testing.assert_allclose(together[1], alone[0], atol=1e-4)


def test_the_components_are_scikit_learns(corpus):
    bands_db = corpus.bands_db[corpus.has_eeg]
    ours = BandComponents.of(bands_db, 6)
    rows = (bands_db / ours.scales_db).reshape(len(bands_db), -1)
    pca = PCA(6, svd_solver="full").fit(rows)
    theirs = pca.inverse_transform(pca.transform(rows)).reshape(bands_db.shape) * ours.scales_db
    np.testing.assert_allclose(ours.reconstruct(bands_db), theirs, atol=1e-2)


def test_the_autoencoder_learns_a_curve_that_components_cannot():
    latent = np.random.default_rng(0).uniform(-2, 2, (400, 1, 1))
    bands_db = (latent ** np.array([1, 1, 1, 2, 2])[:, None] * np.ones(4)).astype(np.float32)
    models = train_autoencoder(bands_db[:300], 1, 100), BandComponents.of(bands_db[:300], 1)
    ours, linear = (np.mean((m.reconstruct(bands_db[300:]) - bands_db[300:]) ** 2) for m in models)
    assert ours < linear / 2


def test_the_autoencoder_restores_every_band_of_a_real_recording(data_dir):
    bands_db = study_networks.recording_bands_db(data_dir / "continuous/eeglab_data.set")
    r2 = study_networks.autoencoder_scores(bands_db).pivot(index="band", columns="model")["r2"]
    assert (r2["autoencoder"] > 0.8).all() and r2["autoencoder"].mean() > r2["PCA"].mean()


def test_the_predictor_beats_length_and_frequency_on_real_reading(data_dir):
    corpus = study_networks.zuco_corpus(data_dir / "zuco/sr_word")
    table, by_reader = study_networks.predictor_scores(corpus)
    losses = table.set_index("model")["log_loss"]
    assert losses[LSTM] < losses[LEXICAL] - 0.02
    assert (by_reader[LSTM] < by_reader[LEXICAL]).sum() >= 7
