"""Hidden states and surprisal of words, from any causal or masked Hugging Face model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ..errors import StimulusError
from ..hub import is_causal, load_pretrained
from .passages import Passage
from .windows import Window, piece_shares, plan_windows

MAX_WINDOW_PIECES = 1024
# Enough rows for matrix products to run at full speed, and few enough to keep the logits small.
BATCH_PIECES = 512


@dataclass(frozen=True)
class Reading:
    """What a model made of one passage."""

    states: np.ndarray | None
    """(n_layers, n_units, n_dims): the mean over each unit's pieces."""
    surprisal_nats: np.ndarray | None
    """(n_units,): the sum over each unit's pieces."""


class Transformer:
    def __init__(self, name: str) -> None:
        self.name = name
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

    def read(
        self,
        passages: Sequence[Passage],
        states: bool = True,
        surprisal: bool = False,
        start_token: bool = True,
    ) -> Iterator[tuple[int, Reading]]:
        """Each passage's index and reading, in the order in which they are finished."""
        if surprisal and not self.causal:
            raise StimulusError(
                f"{self.name} sees the words on both sides, so it gives no surprisal. "
                "Use a causal model such as gpt2."
            )
        before, after = self._special_pieces(start_token)
        encoded = self.tokenizer(
            [passage.text for passage in passages],
            add_special_tokens=False,
            return_offsets_mapping=True,
            split_special_tokens=True,
        )
        ids, size = encoded["input_ids"], self.window_pieces - len(before) - len(after)
        # A passage with no pieces still gets a window, so that it too gets a (missing) reading.
        nothing = [Window(range(0), range(0))]
        plans = [plan_windows(len(pieces), size, self.causal) or nothing for pieces in ids]
        order = sorted(range(len(ids)), key=lambda index: -len(ids[index]))
        jobs = [(index, window) for index in order for window in plans[index]]
        inputs = [before + ids[i][w.seen.start : w.seen.stop] + after or [0] for i, w in jobs]
        outputs = self._run_batches(inputs, states, surprisal)
        for index in tqdm(order, desc=self.name, unit="text", disable=None, leave=False, delay=1):
            kept_states, kept_nats = [], []
            for window in plans[index]:
                hidden, nats = next(outputs)
                first = len(before) + window.kept.start - window.seen.start
                kept_states.append(hidden[first : first + len(window.kept)])
                kept_nats.append(nats[first : first + len(window.kept)])
            shares = piece_shares(encoded["offset_mapping"][index], passages[index].spans)
            yield (
                index,
                Reading(
                    _mean_states(shares, np.concatenate(kept_states)) if states else None,
                    _summed_nats(shares, np.concatenate(kept_nats)) if surprisal else None,
                ),
            )

    def _special_pieces(self, start_token: bool) -> tuple[list[int], list[int]]:
        """The pieces that go before and after each window."""
        if self.causal:
            known = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
            return [piece for piece in known if piece is not None and start_token][:1], []
        sample = self.tokenizer("a", return_special_tokens_mask=True)
        ids, special = sample["input_ids"], sample["special_tokens_mask"]
        return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]

    def _run_batches(
        self, inputs: list[list[int]], states: bool, surprisal: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each input, (n_pieces, n_layers, n_dims) states and (n_pieces,) surprisal."""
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
        # The output layer is a third of GPT-2's work, and hidden states do not need it.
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


@lru_cache(maxsize=1)
def load_transformer(name: str, stamp: str) -> Transformer:
    """Only the last model stays in memory. `stamp` tells the versions of a local one apart."""
    return Transformer(name)


def _fuse_activations(model: torch.nn.Module) -> None:
    """GPT-2 spells its activation out in eight tensor operations; torch has the same in one."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child).__name__ == "NewGELUActivation":
                setattr(module, name, torch.nn.GELU(approximate="tanh"))


def _mean_states(shares: Any, hidden: np.ndarray) -> np.ndarray:
    n_pieces, n_layers, n_dims = hidden.shape
    members = (shares > 0).astype(np.float32)
    sums = members @ hidden.reshape(n_pieces, n_layers * n_dims)
    with np.errstate(invalid="ignore"):
        sums /= members.sum(axis=1)[:, None]
    return np.ascontiguousarray(sums.reshape(-1, n_layers, n_dims).swapaxes(0, 1))


def _summed_nats(shares: Any, nats: np.ndarray) -> np.ndarray:
    return np.where(shares.sum(axis=1) > 0, shares @ nats, np.nan).astype(np.float32)
