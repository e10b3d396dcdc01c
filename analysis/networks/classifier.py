"""The task classifier: word, EEG and gaze embeddings, projected to one size and read by BERT.

Each word is one of BERT's input positions. BERT is frozen; the projections before it, through
which the gradient runs, and the layer after it are trained.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ...stimuli.errors import StimulusError
from ...stimuli.hub import is_causal, load_pretrained
from ..errors import AnalysisError
from .corpus import Corpus
from .scores import MODALITIES
from .training import Rows, fit, in_batches, padded, seeded, tensor, zeroed

MAX_WORDS = 256
BATCH = 16
MAX_CALIBRATION_SENTENCES = 256
INPUT_SPREAD = 0.05
"""About that of BERT's own word embeddings."""
RATES = {"projections": 2e-2, "out": 3e-3}

Embeddings = Mapping[str, Tensor]
"""(n_words, size) for some of MODALITIES."""


@dataclass(frozen=True, eq=False)
class Bert:
    """Not a part of the classifier's state, so it is shared and never saved."""

    name: str
    n_layers: int
    model: Any

    @classmethod
    def load(cls, name: str, n_layers: int) -> Self:
        try:
            config = load_pretrained("AutoConfig", name)
            if is_causal(name) or config.is_encoder_decoder or not hasattr(config, "vocab_size"):
                raise AnalysisError(f"[networks] bert needs an encoder of text, unlike {name}.")
            n_layers = min(n_layers, config.num_hidden_layers)
            with seeded(0):
                model = load_pretrained(
                    "AutoModel", name, num_hidden_layers=n_layers, dtype=torch.float32
                )
        except StimulusError as error:
            raise AnalysisError(str(error)) from error
        return cls(name, n_layers, model.requires_grad_(False).eval())

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, weights in self.model.named_parameters():
            if not name.startswith("pooler"):
                digest.update(weights.contiguous().numpy())
        return digest.hexdigest()


class TaskClassifier(nn.Module):
    def __init__(self, bert: Bert, sizes: dict[str, int]) -> None:
        super().__init__()
        self.bert, self.shape = bert, {"sizes": sizes}
        self.width = bert.model.get_input_embeddings().embedding_dim
        self.part = -(-self.width // len(MODALITIES))
        self.projections = nn.ModuleDict(
            {name: nn.Linear(size, self.part, bias=False) for name, size in sizes.items()}
        )
        self.standardize = nn.BatchNorm1d(bert.model.config.hidden_size, affine=False, momentum=1)
        self.out = zeroed(nn.Linear(bert.model.config.hidden_size, 1))

    def pooled(self, embeddings: Embeddings, corpus: Corpus, batch: Rows) -> Tensor:
        """BERT's output, averaged over the words of each sentence of the batch."""
        rows, is_word = padded(corpus.starts[batch], corpus.sizes[batch].clip(max=MAX_WORDS))
        parts = [
            self.projections[name](embeddings[name][rows])
            if name in self.projections
            else torch.zeros(*rows.shape, self.part)
            for name in MODALITIES
        ]
        inputs = INPUT_SPREAD * torch.cat(parts, dim=2)[..., : self.width]
        states = self.bert.model(inputs_embeds=inputs, attention_mask=is_word.long())[0]
        return (states * is_word[..., None]).sum(dim=1) / is_word.sum(dim=1, keepdim=True)

    def forward(self, pooled: Tensor) -> Tensor:
        return self.out(self.standardize(pooled))[:, 0]

    @torch.no_grad()
    def pool_all(self, embeddings: Embeddings, corpus: Corpus, rows: Rows) -> Tensor:
        order = np.argsort(corpus.sizes[rows], kind="stable")
        batches = in_batches(rows[order], 2 * BATCH)
        pooled = torch.cat([self.pooled(embeddings, corpus, batch) for batch in batches])
        return pooled[np.argsort(order)]

    @torch.no_grad()
    def chances(self, embeddings: Embeddings, corpus: Corpus) -> NDArray[np.float32]:
        """For each sentence, that it was read in search of a relation."""
        pooled = self.pool_all(embeddings, corpus, np.arange(len(corpus.starts)))
        return self(pooled).sigmoid().numpy()


def train_classifier(
    bert: Bert, embeddings: Embeddings, corpus: Corpus, weights: NDArray, n_steps: int, seed: int
) -> TaskClassifier:
    """`weights` has one for each sentence. Only the modalities in `embeddings` are used."""
    labels, shares = tensor(corpus.sentences["is_specific"]), tensor(weights / weights.mean())

    def loss_of(batch: Rows) -> Tensor:
        logits = model(model.pooled(embeddings, corpus, batch))
        return functional.binary_cross_entropy_with_logits(logits, labels[batch], shares[batch])

    with seeded(seed):
        model = TaskClassifier(bert, {name: own.shape[1] for name, own in embeddings.items()})
        fit(model, loss_of, RATES, len(labels), n_steps, BATCH)
        sample = torch.randperm(len(labels))[:MAX_CALIBRATION_SENTENCES].numpy()
    # One batch is too few to say where the boundary between the tasks lies.
    model.standardize.train()(model.pool_all(embeddings, corpus, sample))
    return model.eval()
