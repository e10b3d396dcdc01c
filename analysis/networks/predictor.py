"""The next-fixation predictor, whose last hidden activations are the gaze embedding.

An LSTM follows the first pass through a sentence. From the words so far, how they were fixated,
and the next word, it predicts whether that word is fixated and for how long. The reader's habit in
earlier sentences joins only the output, so that a sentence's embedding depends on no other.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional

from ..errors import AnalysisError
from .components import Components
from .corpus import PROPERTIES, Corpus
from .folds import validation_rows
from .training import Rows, fit, in_batches, padded, seeded, tensor, zeroed

N_AXES = 16
WORD_SIZE = len(PROPERTIES) + N_AXES
VECTOR_SPREAD = 0.3
"""Beside 1 for length and frequency, which are known to matter."""
GAZE_SCALES = (1.0, 3.0, 3.0)
HIDDEN = 32
GAZE_SIZE = 16
BATCH = 32
RATES = dict.fromkeys(("lstm", "dense", "out", "direct"), 5e-3)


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
        self.out = zeroed(nn.Linear(GAZE_SIZE, 2))
        self.direct = zeroed(nn.Linear(len(PROPERTIES) + 1, 2))

    def forward(
        self, words: Tensor, gaze: Tensor, habit: Tensor, is_word: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For each word: (logit, duration) before it is reached, and the activations after it."""
        words = torch.cat([words, torch.ones_like(words[..., :1])], dim=2) * is_word[..., None]
        so_far = functional.pad(torch.cat([words, gaze], dim=2), (0, 0, 1, 0))
        coming = functional.pad(words, (0, 0, 0, 1))
        activations = self.dense(self.lstm(torch.cat([so_far, coming], dim=2))[0]).tanh()
        direct = self.direct(torch.cat([words[..., : len(PROPERTIES)], habit[..., None]], dim=2))
        return direct + self.out(activations[:, :-1]), activations[:, 1:]

    def word_embeddings(self, corpus: Corpus) -> Tensor:
        """(n_words, WORD_SIZE): length, frequency and the vectors' principal components."""
        if corpus.vectors.shape[1] != self.shape["n_dims"]:
            raise AnalysisError(
                f"This predictor takes word vectors of size {self.shape['n_dims']}, not "
                f"{corpus.vectors.shape[1]}. Use the language model that it was trained with."
            )
        features, rows = _distinct_words(corpus)
        return ((tensor(features) - self.word_mean) @ self.word_axes)[rows]

    @torch.no_grad()
    def read(self, corpus: Corpus) -> tuple[NDArray, NDArray]:
        """Each word's chance of a first-pass fixation, and its gaze embedding."""
        words, gaze, habit = self.word_embeddings(corpus), _gaze(corpus), tensor(corpus.habit())
        chances, embeddings = [], []
        for batch in in_batches(np.arange(len(corpus.starts))):
            rows, is_word = padded(corpus.starts[batch], corpus.sizes[batch])
            outputs, activations = self(words[rows], gaze[rows], habit[rows], is_word)
            chances.append(outputs[is_word][:, 0].sigmoid())
            embeddings.append(activations[is_word])
        return torch.cat(chances).numpy(), torch.cat(embeddings).numpy()

    @torch.no_grad()
    def start_at(self, corpus: Corpus) -> None:
        """Logistic regression on length, frequency and habit, which training has to improve on."""
        features, n = _distinct_words(corpus)[0], len(PROPERTIES)
        self.word_mean[:] = tensor(features.mean(axis=0))
        self.word_axes[:n, :n] = tensor(np.diag(1 / features[:, :n].std(axis=0).clip(min=1e-3)))
        if size := min(N_AXES, self.shape["n_dims"]):
            own = Components.of(features[:, n:], size)
            self.word_axes[n:, n : n + size] = tensor(VECTOR_SPREAD * own.axes.T / own.spreads)
        properties = np.column_stack([self.word_embeddings(corpus)[:, :n].numpy(), corpus.habit()])
        baseline = LogisticRegression().fit(properties, corpus.fixated)
        self.direct.weight[0] = tensor(baseline.coef_[0])
        self.direct.bias[0] = float(baseline.intercept_[0])


def train_predictor(corpus: Corpus, n_steps: int, seed: int = 0) -> FixationPredictor:
    if len(np.unique(corpus.fixated)) < 2:
        raise AnalysisError("No word was skipped, so there are no fixations to predict.")

    def loss_of(batch: Rows) -> Tensor:
        rows, is_word = padded(corpus.starts[batch], corpus.sizes[batch])
        logits, durations = model(words[rows], gaze[rows], habit[rows], is_word)[0][is_word].T
        fixated, _, true_durations = gaze[rows][is_word].T
        misses = fixated * (durations - true_durations).square() / 2
        return functional.binary_cross_entropy_with_logits(logits, fixated) + 0.2 * misses.mean()

    with seeded(seed):
        model = FixationPredictor(corpus.vectors.shape[1])
        model.start_at(corpus)
        words, gaze, habit = model.word_embeddings(corpus), _gaze(corpus), tensor(corpus.habit())
        is_validation = validation_rows(corpus.sentences["item"].to_numpy(), seed)
        fit(model, loss_of, RATES, len(is_validation), n_steps, BATCH, is_validation)
    return model


def _gaze(corpus: Corpus) -> Tensor:
    return tensor(corpus.first_pass() * GAZE_SCALES)


def _distinct_words(corpus: Corpus) -> tuple[NDArray, Rows]:
    """The properties and vectors of the different words, and each reading's row among them."""
    used, first, rows = np.unique(corpus.words["row"], return_index=True, return_inverse=True)
    properties = corpus.words[PROPERTIES].to_numpy(np.float32)[first]
    return np.hstack([properties, corpus.vectors[used]]), rows
