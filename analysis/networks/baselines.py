"""The logistic regressions that the networks are compared with."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from .corpus import PROPERTIES, Corpus
from .folds import Mask
from .scores import CONTEXT, LEXICAL

SENTENCE_C = 0.1
"""Sentences are few and features many, so they are shrunk more than by default."""


def logistic_chances(
    features: NDArray,
    labels: NDArray,
    train: Mask,
    test: Mask,
    weights: NDArray | None = None,
    c: float = 1.0,
) -> NDArray:
    """For the test rows. `weights` belong to the training rows."""
    standard = StandardScaler().fit(features[train]).transform
    model = LogisticRegression(C=c, max_iter=1000)
    model.fit(standard(features[train]), labels[train], sample_weight=weights)
    return model.predict_proba(standard(features[test]))[:, 1]


def fixation_features(corpus: Corpus) -> dict[str, NDArray]:
    """The second baseline shows how much of the LSTM's gain needs no network."""
    context = corpus.context()
    return {LEXICAL: context[:, : len(PROPERTIES)], CONTEXT: context}


def sentence_features(corpus: Corpus, word_embeddings: NDArray) -> dict[str, NDArray]:
    """Each sentence's mean of the words' embeddings, band features and reading measures."""
    measures = corpus.words[["n_fixations", "ffd_ms", "gd_ms", "gpt_ms", "trt_ms"]].to_numpy(float)
    by_word = {
        "words": word_embeddings,
        "eeg": corpus.bands_db.reshape(len(corpus.words), -1),
        "gaze": np.column_stack([corpus.fixated, np.log1p(measures)]),
    }
    sentences = np.repeat(np.arange(len(corpus.starts)), corpus.sizes)
    readers = corpus.sentences["participant"].to_numpy()
    means = {name: pd.DataFrame(own).groupby(sentences).mean() for name, own in by_word.items()}
    return {
        name: (own - own.groupby(readers).transform("mean")).fillna(0).to_numpy()
        for name, own in means.items()
    }
