"""Trains every model afresh in each fold, and tests it on readers and sentences it never saw."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from ..errors import AnalysisError
from .baselines import SENTENCE_C, fixation_features, logistic_chances, sentence_features
from .bundle import Networks
from .classifier import Bert
from .components import BandComponents
from .corpus import Corpus
from .folds import Mask, drift_terms, drift_weights, held_out, task_weights
from .scores import (
    ABLATIONS,
    BERT,
    LOGISTIC,
    LSTM,
    TIME,
    Evaluation,
    fixation_table,
    reconstruction_table,
)
from .settings import NetworkSettings


def evaluate(
    corpus: Corpus,
    settings: NetworkSettings,
    bert: Bert | None,
    seed: int = 0,
    ablations: Mapping[str, Sequence[str]] = ABLATIONS,
) -> Evaluation:
    """Without `bert` the tasks are not classified. With it, every reader must have done both."""
    folds = list(held_out(corpus.sentences, settings.folds, seed))
    tasks = corpus.sentences["is_specific"]
    if bert is not None and any(tasks[rows].nunique() < 2 for fold in folds for rows in fold):
        raise AnalysisError("A fold lacks one of the tasks. Use fewer folds or more sentences.")
    is_controlled = all(drift_weights(corpus.sentences[test]) is not None for _, test in folds)
    errors_db = defaultdict(lambda: np.zeros_like(corpus.bands_db))
    chances = defaultdict(lambda: np.zeros(len(corpus.words)))
    baselines, predictions = fixation_features(corpus), []
    for train, test in tqdm(folds, "Networks", unit="fold", disable=None, leave=False):
        seen, unseen = corpus.select(train), corpus.select(test)
        train_words, test_words = corpus.word_mask(train), corpus.word_mask(test)
        networks = Networks.train(seen, settings, seed)
        pca = BandComponents.of(seen.bands_db[seen.has_eeg], networks.autoencoder.shape["size"])
        for name, model in (("autoencoder", networks.autoencoder), ("PCA", pca)):
            errors_db[name][test_words] = model.reconstruct(unseen.bands_db) - unseen.bands_db
        chances[LSTM][test_words] = networks.predictor.chances(unseen)
        for name, features in baselines.items():
            own = logistic_chances(features, corpus.fixated, train_words, test_words)
            chances[name][test_words] = own
        if bert is None:
            continue
        weights = task_weights(corpus.sentences[train], is_controlled)
        tested = corpus.sentences[test].drop(columns=["item", "time"])
        tested["weight"] = task_weights(corpus.sentences[test], is_controlled)
        for given, modalities in ablations.items():
            steps = settings.classifier_steps
            trained = networks.with_classifier(bert, seen, weights, steps, seed, modalities)
            own = trained.classify(unseen).to_numpy()
            predictions.append(tested.assign(model=BERT, input=given, chance=own))
        for given, own in _baseline_chances(corpus, networks, train, test, weights):
            predictions.append(tested.assign(model=LOGISTIC, input=given, chance=own))
    errors_db = {name: own[corpus.has_eeg] for name, own in errors_db.items()}
    return Evaluation(
        reconstruction_table(corpus.bands_db[corpus.has_eeg], errors_db),
        fixation_table(corpus.fixated, chances),
        pd.concat(predictions, ignore_index=True) if predictions else pd.DataFrame(),
        is_controlled,
    )


def train_on_all(
    corpus: Corpus, settings: NetworkSettings, bert: Bert | None, seed: int = 0
) -> Networks:
    networks = Networks.train(corpus, settings, seed)
    if bert is None:
        return networks
    weights = task_weights(corpus.sentences)
    return networks.with_classifier(bert, corpus, weights, settings.classifier_steps, seed)


def _baseline_chances(
    corpus: Corpus, networks: Networks, train: Mask, test: Mask, weights: NDArray
) -> Iterator[tuple[str, NDArray]]:
    means = sentence_features(corpus, networks.embed(corpus, "words"))
    inputs = {given: np.hstack([means[name] for name in own]) for given, own in ABLATIONS.items()}
    labels = corpus.sentences["is_specific"].to_numpy()
    for given, features in inputs.items():
        yield given, logistic_chances(features, labels, train, test, weights, SENTENCE_C)
    # Unweighted, so that it learns whatever the time gives away, and the scoring must undo that.
    yield TIME, logistic_chances(drift_terms(corpus.sentences), labels, train, test)
