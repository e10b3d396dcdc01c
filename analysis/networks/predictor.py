"""The next-fixation predictor, whose last hidden activations are the gaze embedding.

An LSTM follows the first pass through a sentence. From the words so far, how they were fixated,
and the next word, it learns whether that word is fixated and for how long. The output layer is then
fitted again exactly, with `Corpus.context` beside the activations. So a reader's habits help the
prediction, while a sentence's embedding depends on no other sentence.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional

from ..errors import AnalysisError
from .components import Components
from .corpus import CONTEXT_SIZE, PROPERTIES, Corpus
from .folds import validation_rows
from .training import Rows, fit, in_batches, padded, seeded, tensor

N_AXES = 16
WORD_SIZE = len(PROPERTIES) + N_AXES
VECTOR_SPREAD = 0.1
"""Beside 1 for length and frequency: a few hundred words' vectors are soon learnt by heart."""
GAZE_CENTRES, GAZE_SCALES = (0.5, 0.0, 0.0), (2.0, 3.0, 3.0)
DURATION_WEIGHT = 0.1
HIDDEN = 32
GAZE_SIZE = 16
BATCH = 32
RATES = {"lstm": 1e-2, "dense": 1e-2, "out": 1e-2}


class FixationPredictor(nn.Module):
    word_mean: Tensor
    word_axes: Tensor

    def __init__(self, n_dims: int) -> None:
        super().__init__()
        self.shape = {"n_dims": n_dims}
        self.register_buffer("word_mean", torch.zeros(len(PROPERTIES) + n_dims))
        self.register_buffer("word_axes", torch.zeros(len(PROPERTIES) + n_dims, WORD_SIZE))
        self.lstm = nn.LSTM(2 * (WORD_SIZE + 1) + len(GAZE_SCALES), HIDDEN, batch_first=True)
        self.dense = nn.Linear(HIDDEN, GAZE_SIZE)
        self.out = nn.Linear(GAZE_SIZE, 2)
        self.readout = nn.Linear(GAZE_SIZE + CONTEXT_SIZE, 1)

    def forward(self, words: Tensor, gaze: Tensor, is_word: Tensor) -> tuple[Tensor, Tensor]:
        """(n_words, GAZE_SIZE) activations before each word is reached, and after it."""
        words = functional.pad(words, (0, 1), value=1) * is_word[..., None]
        so_far = functional.pad(torch.cat([words, gaze], dim=2), (0, 0, 1, 0))
        coming = functional.pad(words, (0, 0, 0, 1))
        activations = self.dense(self.lstm(torch.cat([so_far, coming], dim=2))[0]).tanh()
        return activations[:, :-1][is_word], activations[:, 1:][is_word]

    def word_embeddings(self, corpus: Corpus) -> Tensor:
        """(n_words, WORD_SIZE): length, frequency and the vectors' principal components."""
        if corpus.vectors.shape[1] != self.shape["n_dims"]:
            raise AnalysisError(
                f"This predictor takes word vectors of size {self.shape['n_dims']}, not "
                f"{corpus.vectors.shape[1]}. Use the language model that it was trained with."
            )
        features, rows = _distinct_words(corpus)
        return ((tensor(features) - self.word_mean) @ self.word_axes)[rows]

    def embed(self, corpus: Corpus) -> NDArray[np.float32]:
        return self._activations(corpus)[1].numpy()

    @torch.no_grad()
    def chances(self, corpus: Corpus) -> NDArray[np.float32]:
        """For each word, that it is fixated in the first pass."""
        return self.readout(self._evidence(corpus))[:, 0].sigmoid().numpy()

    def fit_words(self, corpus: Corpus) -> None:
        features, n = _distinct_words(corpus)[0], len(PROPERTIES)
        self.word_mean[:] = tensor(features.mean(axis=0))
        self.word_axes[:n, :n] = tensor(np.diag(1 / features[:, :n].std(axis=0).clip(min=1e-3)))
        if size := min(N_AXES, self.shape["n_dims"]):
            own = Components.of(features[:, n:], size)
            self.word_axes[n:, n : n + size] = tensor(VECTOR_SPREAD * own.axes.T / own.spreads)

    @torch.no_grad()
    def fit_readout(self, corpus: Corpus) -> None:
        evidence = self._evidence(corpus).double().numpy()
        exact = LogisticRegression(solver="newton-cholesky").fit(evidence, corpus.fixated)
        self.readout.weight[:], self.readout.bias[:] = tensor(exact.coef_), tensor(exact.intercept_)

    def _evidence(self, corpus: Corpus) -> Tensor:
        return torch.cat([self._activations(corpus)[0], tensor(corpus.context())], dim=1)

    @torch.no_grad()
    def _activations(self, corpus: Corpus) -> list[Tensor]:
        words, gaze, batches = self.word_embeddings(corpus), _gaze(corpus), []
        for batch in in_batches(np.arange(len(corpus.starts))):
            rows, is_word = padded(corpus.starts[batch], corpus.sizes[batch])
            batches.append(self(words[rows], gaze[rows], is_word))
        return [torch.cat(own) for own in zip(*batches, strict=True)]


def train_predictor(corpus: Corpus, n_steps: int, seed: int = 0) -> FixationPredictor:
    if len(np.unique(corpus.fixated)) < 2:
        raise AnalysisError("No word was skipped, so there are no fixations to predict.")

    def loss_of(batch: Rows) -> Tensor:
        rows, is_word = padded(corpus.starts[batch], corpus.sizes[batch])
        logits, durations = model.out(model(words[rows], gaze[rows], is_word)[0]).T
        signs, _, true_durations = gaze[rows][is_word].T
        fixated = (signs > 0).float()
        miss = (fixated * (durations - true_durations).square()).mean()
        return functional.binary_cross_entropy_with_logits(logits, fixated) + DURATION_WEIGHT * miss

    with seeded(seed):
        model = FixationPredictor(corpus.vectors.shape[1])
        model.fit_words(corpus)
        words, gaze = model.word_embeddings(corpus), _gaze(corpus)
        is_validation = validation_rows(corpus.sentences["item"].to_numpy(), seed)
        fit(model, loss_of, RATES, len(is_validation), n_steps, BATCH, is_validation)
    model.fit_readout(corpus)
    return model


def _gaze(corpus: Corpus) -> Tensor:
    return tensor((corpus.first_pass() - GAZE_CENTRES) * GAZE_SCALES)


def _distinct_words(corpus: Corpus) -> tuple[NDArray, Rows]:
    """The properties and vectors of the different words, and each reading's row among them."""
    used, first, rows = np.unique(corpus.words["row"], return_index=True, return_inverse=True)
    properties = corpus.words[PROPERTIES].to_numpy(np.float32)[first]
    return np.hstack([properties, corpus.vectors[used]]), rows
