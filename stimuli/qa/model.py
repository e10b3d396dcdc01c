"""ESSM: embeddings, temporal convolution, transformer encoder, and start and end heads."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from ..errors import StimulusError
from .convolution import temporal_convolution
from .masking import NOT_MASKED, choose_spans, hide_spans
from .recipe import Recipe
from .windows import Window, pad


class Essm(nn.Module):
    """Wraps a Hugging Face encoder, which needs its masked-word head only for training."""

    def __init__(self, backbone: Any, tokenizer: Any, recipe: Recipe) -> None:
        super().__init__()
        embeddings = getattr(backbone.base_model, "embeddings", None)
        if embeddings is None or not tokenizer.is_fast or tokenizer.mask_token_id is None:
            raise StimulusError(
                f"{recipe.backbone} is not an encoder of BERT's kind. Name one that is, "
                "such as google-bert/bert-base-uncased."
            )
        self.backbone, self.tokenizer, self.recipe = backbone, tokenizer, recipe
        self.abstains = True  # Whether it has learned that some questions have no answer.
        self.trained_on: frozenset[str] = frozenset()  # Titles of articles, where known.
        self.span_head = nn.Linear(backbone.config.hidden_size, 2)
        self.convolution = temporal_convolution(
            backbone.get_input_embeddings().embedding_dim,
            recipe.convolution_channels,
            recipe.convolution_blocks,
        )
        # A hook leaves each architecture its own positions and attention masks.
        embeddings.register_forward_hook(lambda _, __, embedded: self.convolution(embedded))

    @property
    def device(self) -> torch.device:
        return self.span_head.weight.device

    @property
    def window_tokens(self) -> int:
        # RoBERTa spends two of its positions on padding.
        limit = getattr(self.backbone.config, "max_position_embeddings", 514) - 2
        return min(self.recipe.window_tokens, limit) // 8 * 8

    def forward(self, windows: Sequence[Window]) -> torch.Tensor:
        """Start and end scores, (n_windows, n_tokens, 2), with padding at minus infinity."""
        inputs = self._inputs(windows, [window.token_ids for window in windows])
        return self._span_scores(self.backbone.base_model(**inputs).last_hidden_state, inputs)

    def losses(
        self, windows: Sequence[Window], rng: np.random.Generator
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The mask loss, and the mean of the start and end losses. Training lowers their sum."""
        if self.recipe.mask_share:
            scores, mask_loss = self._read_masked(windows, rng)
        else:
            scores, mask_loss = self(windows), torch.zeros((), device=self.device)
        answers = torch.tensor([window.answer for window in windows], device=self.device)
        return mask_loss, cross_entropy(scores, answers)

    def _read_masked(
        self, windows: Sequence[Window], rng: np.random.Generator
    ) -> tuple[torch.Tensor, torch.Tensor]:
        rows = [
            hide_spans(
                window.token_ids,
                choose_spans(window.word_ids, self.recipe.mask_share, rng),
                self.tokenizer.mask_token_id,
                self.tokenizer.vocab_size,
                rng,
            )
            for window in windows
        ]
        inputs = self._inputs(windows, [token_ids for token_ids, _ in rows])
        labels = pad([labels for _, labels in rows], NOT_MASKED, self.device)
        masked = labels != NOT_MASKED
        states = []

        def keep_masked(_: nn.Module, __: Any, output: Any) -> None:
            # Scoring the vocabulary at every token would cost as much as a small encoder.
            states.append(output.last_hidden_state)
            output.last_hidden_state = output.last_hidden_state[masked][None]

        with self.backbone.base_model.register_forward_hook(keep_masked):
            word_scores = self.backbone(**inputs).logits[0]
        total = cross_entropy(word_scores, labels[masked], reduction="sum")
        return self._span_scores(states[0], inputs), total / max(len(word_scores), 1)

    def _inputs(
        self, windows: Sequence[Window], token_ids: list[np.ndarray]
    ) -> dict[str, torch.Tensor]:
        inputs = {
            "input_ids": pad(token_ids, self.tokenizer.pad_token_id, self.device),
            "attention_mask": pad([np.ones_like(row) for row in token_ids], 0, self.device),
        }
        if getattr(self.backbone.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = pad([window.type_ids for window in windows], 0, self.device)
        return inputs

    def _span_scores(self, states: torch.Tensor, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        with torch.autocast(self.device.type, enabled=False):
            scores = self.span_head(states.float())
        return scores.masked_fill(inputs["attention_mask"][..., None] == 0, -torch.inf)


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_precision(device: torch.device) -> AbstractContextManager[Any]:
    """bfloat16 products where the processor has them; where it is emulated it is slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
