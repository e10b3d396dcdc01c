"""Hidden states and surprisal of words, from any causal or masked Hugging Face model."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
from scipy import sparse
from tqdm import tqdm

from ..errors import StimulusError
from ..hub import fetch_model, is_causal, model_stamp
from ..splitting import Span, straighten_quotes
from .gpt2 import Gpt2, is_plain_gpt2
from .passages import Passage
from .windows import Window, piece_shares, plan_windows

# Below this, a CPU is done with GPT-2 about when torch has started on a graphics card.
GPU_MIN_CHARACTERS = 20_000


class Network(Protocol):
    """A language model with its tokenizer."""

    window_pieces: int

    def split(self, texts: list[str]) -> tuple[list[list[int]], list[list[Span]]]:
        """Each text's pieces, and the characters that each piece covers."""
        ...

    def special_pieces(self, start_token: bool) -> tuple[list[int], list[int]]:
        """The pieces that go before and after each window."""
        ...

    def best_order(self, texts: list[list[int]]) -> list[int]:
        """The order in which these texts run fastest."""
        ...

    def run(
        self, inputs: list[list[int]], states: bool, surprisal: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each input, (n_pieces, n_layers, n_dims) states and (n_pieces,) surprisal."""
        ...


@dataclass(frozen=True)
class Reading:
    """What a model made of one passage."""

    states: np.ndarray | None
    """(n_layers, n_units, n_dims): the mean over each unit's pieces."""
    surprisal_nats: np.ndarray | None
    """(n_units,): the sum over each unit's pieces."""


def read_passages(
    model: str,
    passages: Sequence[Passage],
    states: bool = True,
    surprisal: bool = False,
    start_token: bool = True,
) -> Iterator[tuple[int, Reading]]:
    """Each passage's index and reading, in the order in which they are finished."""
    causal = is_causal(model)
    if surprisal and not causal:
        raise StimulusError(
            f"{model} sees the words on both sides, so it gives no surprisal. "
            "Use a causal model such as gpt2."
        )
    texts = [straighten_quotes(passage.text) for passage in passages]
    wants_gpu = sum(map(len, texts)) > GPU_MIN_CHARACTERS and bool(shutil.which("nvidia-smi"))
    network = _load_network(model, str(model_stamp(model)), wants_gpu)
    before, after = network.special_pieces(start_token)
    ids, offsets = network.split(texts)
    size = network.window_pieces - len(before) - len(after)
    # A passage with no pieces still gets a window, so that it too gets a (missing) reading.
    nothing = [Window(range(0), range(0))]
    plans = [plan_windows(len(pieces), size, causal) or nothing for pieces in ids]
    order = network.best_order(ids)
    jobs = [(index, window) for index in order for window in plans[index]]
    inputs = [before + ids[i][w.seen.start : w.seen.stop] + after or [0] for i, w in jobs]
    outputs = network.run(inputs, states, surprisal)
    for index in tqdm(order, desc=model, unit="text", disable=None, leave=False, delay=1):
        kept_states, kept_nats = [], []
        for window in plans[index]:
            hidden, nats = next(outputs)
            first = len(before) + window.kept.start - window.seen.start
            kept_states.append(hidden[first : first + len(window.kept)])
            kept_nats.append(nats[first : first + len(window.kept)])
        shares = piece_shares(texts[index], offsets[index], passages[index].spans)
        yield (
            index,
            Reading(
                _mean_states(shares, np.concatenate(kept_states)) if states else None,
                _summed_nats(shares, np.concatenate(kept_nats)) if surprisal else None,
            ),
        )


@lru_cache(maxsize=1)
def _load_network(model: str, stamp: str, wants_gpu: bool) -> Network:
    """Only the last model stays in memory. `stamp` tells the versions of a local one apart."""
    folder = fetch_model(model)
    if not wants_gpu and is_plain_gpt2(folder):
        return Gpt2(folder)
    from .transformer import Transformer

    return Transformer(model)


def _mean_states(shares: sparse.csr_array, hidden: np.ndarray) -> np.ndarray:
    n_pieces, n_layers, n_dims = hidden.shape
    members = shares.sign()
    sums = members @ hidden.reshape(n_pieces, n_layers * n_dims)
    with np.errstate(invalid="ignore"):
        sums /= np.diff(members.indptr).astype(np.float32)[:, None]
    return np.ascontiguousarray(sums.reshape(-1, n_layers, n_dims).swapaxes(0, 1))


def _summed_nats(shares: sparse.csr_array, nats: np.ndarray) -> np.ndarray:
    return np.where(np.diff(shares.indptr) > 0, shares @ nats, np.nan).astype(np.float32)
