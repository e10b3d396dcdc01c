"""Any Hugging Face model, run by transformers in batches of like length."""

from collections.abc import Iterator

import numpy as np
import torch

from ..errors import StimulusError
from ..hub import is_causal, load_pretrained
from ..splitting import Span

MAX_WINDOW_PIECES = 1024
# Enough rows for matrix products to run at full speed, and few enough to keep the logits small.
BATCH_PIECES = 512


class Transformer:
    def __init__(self, name: str) -> None:
        config = load_pretrained("AutoConfig", name)
        self.causal = is_causal(name)
        self.tokenizer = load_pretrained("AutoTokenizer", name)
        if not self.tokenizer.is_fast:
            raise StimulusError(f"{name} cannot say where its pieces are in a text. Use another.")
        kind = "AutoModelForCausalLM" if self.causal else "AutoModel"
        model = load_pretrained(kind, name, dtype=torch.float32)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model = (model.get_encoder() if config.is_encoder_decoder else model).to(self.device)
        _fuse_activations(self.model)
        positions = getattr(config, "max_position_embeddings", None) or MAX_WINDOW_PIECES
        # RoBERTa's first two positions are reserved.
        positions -= 2 * ("roberta" in config.model_type)
        self.window_pieces = min(self.tokenizer.model_max_length, positions, MAX_WINDOW_PIECES)

    def split(self, texts: list[str]) -> tuple[list[list[int]], list[list[Span]]]:
        encoded = self.tokenizer(
            texts, add_special_tokens=False, return_offsets_mapping=True, split_special_tokens=True
        )
        return encoded["input_ids"], encoded["offset_mapping"]

    def best_order(self, texts: list[list[int]]) -> list[int]:
        return sorted(range(len(texts)), key=lambda index: -len(texts[index]))

    def special_pieces(self, start_token: bool) -> tuple[list[int], list[int]]:
        if self.causal:
            known = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
            return [piece for piece in known if piece is not None and start_token][:1], []
        sample = self.tokenizer("a", return_special_tokens_mask=True)
        ids, special = sample["input_ids"], sample["special_tokens_mask"]
        return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]

    def run(
        self, inputs: list[list[int]], states: bool, surprisal: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        batch: list[list[int]] = []
        longest = 0
        for pieces in inputs:
            if batch and (len(batch) + 1) * max(longest, len(pieces)) > BATCH_PIECES:
                yield from zip(*self._run(batch, states, surprisal), strict=True)
                batch, longest = [], 0
            batch.append(pieces)
            longest = max(longest, len(pieces))
        yield from zip(*self._run(batch, states, surprisal), strict=True)

    @torch.inference_mode()
    def _run(
        self, batch: list[list[int]], states: bool, surprisal: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        lengths = torch.tensor([len(pieces) for pieces in batch], device=self.device)
        rows = [torch.tensor(pieces, device=self.device) for pieces in batch]
        padding = self.tokenizer.pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        mask = torch.arange(ids.shape[1], device=self.device) < lengths[:, None]
        # The output layer is much of a small model's work, and hidden states do not need it.
        model = self.model.base_model if self.causal and not surprisal else self.model
        options = {"use_cache": False} if self.causal else {}
        output = model(
            input_ids=ids, attention_mask=mask.long(), output_hidden_states=states, **options
        )
        nats = torch.full(ids.shape, torch.nan, device=self.device)
        if surprisal:
            for row, length in enumerate(lengths.tolist()):
                nats[row, 1:length] = torch.nn.functional.cross_entropy(
                    output.logits[row, : length - 1], ids[row, 1:length], reduction="none"
                )
        hidden = torch.stack(output.hidden_states, dim=2) if states else torch.empty(ids.shape)
        return hidden.cpu().numpy(), nats.cpu().numpy()


def _fuse_activations(model: torch.nn.Module) -> None:
    """GPT-2 spells its activation out in eight tensor operations; torch has the same in one."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child).__name__ == "NewGELUActivation":
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
