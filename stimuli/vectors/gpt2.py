"""GPT-2, the default model, in numpy.

Starting torch and transformers takes longer than a study's texts take to read. Here nothing is
padded either, and texts that begin alike, as the variants of an item do, share that work.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from ..errors import StimulusError
from ..splitting import Span

BATCH_PIECES = 1024
QUERY_BLOCK = 128
VOCABULARY_BLOCK = 2048
# The original design and vocabulary. Any variation on them is left to transformers.
_DESIGN = {
    "activation_function": "gelu_new",
    "add_cross_attention": False,
    "scale_attn_by_inverse_layer_idx": False,
    "scale_attn_weights": True,
    "tie_word_embeddings": True,
    "vocab_size": 50257,
}
_TOKENIZER = {"add_prefix_space": False, "bos_token": "<|endoftext|>"}
_FUTURE = np.triu(np.full((QUERY_BLOCK, QUERY_BLOCK), -np.inf, np.float32), 1)


def is_plain_gpt2(folder: Path) -> bool:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("architectures") != ["GPT2LMHeadModel"]:
            return False
        options = json.loads((folder / "tokenizer_config.json").read_bytes())
        with safe_open(folder / "model.safetensors", "np") as file:
            names = [name for name in list(file.keys()) if name.endswith(".weight")]
            types = {file.get_slice(name).get_dtype() for name in names}
    except (OSError, ValueError, SafetensorError):
        return False
    return (
        types == {"F32"}
        and (folder / "tokenizer.json").is_file()
        and all(config.get(key, value) == value for key, value in _DESIGN.items())
        and all(options.get(key, value) == value for key, value in _TOKENIZER.items())
    )


@dataclass
class _Batch:
    """Inputs as a tree: one row for each piece, shared while they are the same from the start."""

    inputs: list[list[int]] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    """The rows of each input."""
    n_shared: list[int] = field(default_factory=list)
    """How many of these it takes from the input before it."""
    pieces: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)

    def add(self, pieces: list[int], n_fed: int) -> None:
        last_pieces, last_path = (self.inputs[-1], self.paths[-1]) if self.inputs else ([], [])
        limit = min(n_fed, len(last_path))
        n_shared = next((at for at in range(limit) if pieces[at] != last_pieces[at]), limit)
        first = len(self.pieces)
        self.inputs.append(pieces)
        self.paths.append([*last_path[:n_shared], *range(first, first + n_fed - n_shared)])
        self.n_shared.append(n_shared)
        self.pieces += pieces[n_shared:n_fed]
        self.positions += range(n_shared, n_fed)


class Gpt2:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        try:
            self.n_layers, self.n_heads = config["n_layer"], config["n_head"]
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            with safe_open(folder / "model.safetensors", "np") as file:
                self.weights = {
                    name.removeprefix("transformer."): file.get_tensor(name)
                    for name in list(file.keys())
                    if not name.endswith((".attn.bias", ".masked_bias", "lm_head.weight"))
                }
            self.window_pieces = len(self.weights["wpe.weight"])
        # The tokenizers library raises plain exceptions.
        except Exception as error:
            raise StimulusError(f"The model in {folder} is damaged: {error}") from error
        self.epsilon = config.get("layer_norm_epsilon", 1e-5)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True

    def split(self, texts: list[str]) -> tuple[list[list[int]], list[list[Span]]]:
        encoded = [self.tokenizer.encode(text, add_special_tokens=False) for text in texts]
        return [each.ids for each in encoded], [each.offsets for each in encoded]

    def special_pieces(self, start_token: bool) -> tuple[list[int], list[int]]:
        start = self.tokenizer.token_to_id(_TOKENIZER["bos_token"])
        return [start] if start_token and start is not None else [], []

    def best_order(self, texts: list[list[int]]) -> list[int]:
        return sorted(range(len(texts)), key=texts.__getitem__)

    def run(
        self, inputs: list[list[int]], states: bool, surprisal: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        batch = _Batch()
        for pieces in inputs:
            if len(batch.pieces) >= BATCH_PIECES:
                yield from self._run(batch, states, surprisal)
                batch = _Batch()
            # The last piece predicts nothing, so only its states would need it.
            batch.add(pieces, len(pieces) - (not states))
        yield from self._run(batch, states, surprisal)

    def _run(
        self, batch: _Batch, states: bool, surprisal: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        embeddings = self.weights["wte.weight"]
        hidden = embeddings[batch.pieces] + self.weights["wpe.weight"][batch.positions]
        layers = np.empty((len(hidden), (self.n_layers + 1) * states, hidden.shape[1]), np.float32)
        for layer in range(self.n_layers):
            if states:
                layers[:, layer] = hidden
            at = f"h.{layer}"
            mixed = self._linear(self._normalised(hidden, f"{at}.ln_1"), f"{at}.attn.c_attn")
            hidden += self._linear(self._attended(mixed, batch), f"{at}.attn.c_proj")
            wide = self._linear(self._normalised(hidden, f"{at}.ln_2"), f"{at}.mlp.c_fc")
            hidden += self._linear(_gelu(wide), f"{at}.mlp.c_proj")
        hidden = self._normalised(hidden, "ln_f")
        if states:
            layers[:, -1] = hidden
        before = [
            path[: len(pieces) - 1] for pieces, path in zip(batch.inputs, batch.paths, strict=True)
        ]
        log_totals = np.zeros(len(hidden), np.float32)
        if surprisal:
            rows = sorted(set().union(*before))
            log_totals[rows] = _log_totals(hidden[rows], embeddings)
        for pieces, path, rows in zip(batch.inputs, batch.paths, before, strict=True):
            nats = np.full(len(pieces), np.nan, np.float32)
            if surprisal:
                nats[1:] = log_totals[rows] - np.vecdot(hidden[rows], embeddings[pieces[1:]])
            yield layers[path], nats

    def _linear(self, rows: np.ndarray, name: str) -> np.ndarray:
        result = rows @ self.weights[f"{name}.weight"]
        result += self.weights[f"{name}.bias"]
        return result

    def _normalised(self, rows: np.ndarray, name: str) -> np.ndarray:
        result = rows - rows.mean(axis=1, keepdims=True)
        result /= np.sqrt(np.vecdot(result, result) / rows.shape[1] + self.epsilon)[:, None]
        result *= self.weights[f"{name}.weight"]
        result += self.weights[f"{name}.bias"]
        return result

    def _attended(self, mixed: np.ndarray, batch: _Batch) -> np.ndarray:
        """Causal attention. `mixed` holds each row's queries, keys and values."""
        n_rows, n_dims = len(mixed), mixed.shape[1] // 3
        head_dims = n_dims // self.n_heads
        mixed[:, :n_dims] *= head_dims**-0.5
        mixed = mixed.reshape(n_rows, 3, self.n_heads, head_dims)
        result = np.empty((n_rows, self.n_heads, head_dims), np.float32)
        for path, n_shared in zip(batch.paths, batch.n_shared, strict=True):
            queries, keys, values = mixed[path].transpose(1, 2, 0, 3)
            for start in range(n_shared, len(path), QUERY_BLOCK):
                stop = min(start + QUERY_BLOCK, len(path))
                scores = queries[:, start:stop] @ keys[:, :stop].swapaxes(1, 2)
                scores[:, :, start:] += _FUTURE[: stop - start, : stop - start]
                scores -= scores.max(axis=2, keepdims=True)
                _exponentiate(scores)
                means = scores @ values[:, :stop] / scores.sum(axis=2, keepdims=True)
                result[path[start:stop]] = means.swapaxes(0, 1)
        return result.reshape(n_rows, n_dims)


def _exponentiate(scores: np.ndarray) -> None:
    # The floor adds nothing in float32, and keeps out subnormal numbers, which are very slow.
    np.exp(np.maximum(scores, -60, out=scores), out=scores)


def _gelu(rows: np.ndarray) -> np.ndarray:
    """The tanh form, in place and a few rows at a time so that they stay in the CPU's cache."""
    scale = (2 / np.pi) ** 0.5
    for start in range(0, len(rows), 16):
        part = rows[start : start + 16]
        part *= 0.5 * np.tanh((0.044715 * scale * part * part + scale) * part) + 0.5
    return rows


def _log_totals(hidden: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    """The log of each row's summed exponentiated logits, without ever holding them all."""
    parts = []
    for start in range(0, len(embeddings), VOCABULARY_BLOCK):
        logits = hidden @ embeddings[start : start + VOCABULARY_BLOCK].T
        highest = logits.max(axis=1)
        logits -= highest[:, None]
        _exponentiate(logits)
        parts.append(highest + np.log(logits.sum(axis=1), dtype=float))
    return np.logaddexp.reduce(parts)
