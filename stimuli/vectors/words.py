"""Vectors and surprisal for a table of words, cached on disk text by text.

A model reads each text as the table gives it. So pass whole texts, and select rows afterwards.
`model` is a name or path with an optional @layer (see `names`).
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..cache import cache_dir, digest, file_stamp, load_array, save_array
from ..errors import StimulusError
from ..hub import fetch_model, model_stamp
from .names import ModelName
from .passages import Passage, passages_of
from .static import fetch_vectors, static_vectors


def word_vectors(words: pd.DataFrame, model: str) -> np.ndarray:
    """(n_words, n_dims) float32, from the last layer by default. Unknown words' rows are NaN."""
    name = ModelName.parse(model)
    return _states(words, name, lambda states: states[name.select(len(states))].mean(axis=0))


def layer_vectors(words: pd.DataFrame, model: str) -> np.ndarray:
    """(n_layers, n_words, n_dims). Layer 0 is the input embedding; static vectors have only it."""
    return _states(words, ModelName.parse(model), np.array)


def word_surprisal(
    words: pd.DataFrame, model: str, start_token: bool = True, keep_states: bool = False
) -> np.ndarray:
    """(n_words,) in nats. Without a start token, a text's first word has NaN.

    `keep_states` caches the hidden states of the same pass, for a later `word_vectors`.
    """
    name = ModelName.parse(model)
    if name.is_static:
        raise StimulusError(f"{model} holds static vectors, which give no surprisal. Try gpt2.")
    passages, rows = passages_of(words)
    kinds = ["surprisal", "states"] if keep_states and start_token else ["surprisal"]
    return np.concatenate(_cached(passages, name, kinds, np.array, start_token))[rows]


def fetch(model: str) -> Path:
    """Download a model of either kind if it is not here yet, without loading it."""
    name = ModelName.parse(model)
    return fetch_vectors(name) if name.is_static else fetch_model(name.source)


def version_of(name: ModelName) -> str:
    """Changes when the model's weights do."""
    return digest(file_stamp(fetch_vectors(name)) if name.is_static else model_stamp(name.source))


def _states(
    words: pd.DataFrame, name: ModelName, reduce: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    passages, rows = passages_of(words)
    if name.is_static:
        units = [unit for passage in passages for unit in passage.units()]
        path = cache_dir() / "vectors" / version_of(name) / f"{digest(units)}.npy"
        if (vectors := load_array(path)) is None:
            save_array(path, vectors := static_vectors(units, fetch_vectors(name)))
        parts = [reduce(vectors[None])]
    else:
        parts = _cached(passages, name, ["states"], reduce)
    return np.concatenate(parts, axis=-2).take(rows, axis=-2)


def _cached(
    passages: Sequence[Passage],
    name: ModelName,
    kinds: list[str],
    reduce: Callable[[np.ndarray], np.ndarray],
    start_token: bool = True,
) -> list[np.ndarray]:
    """`reduce` of each passage's array of the first kind. The model runs on those not cached."""
    if not passages:
        raise StimulusError("There are no words to give to the language model.")
    version = version_of(name)

    def path_of(passage: Passage, kind: str) -> Path:
        key = digest(kind, start_token, passage.text, passage.spans)
        return cache_dir() / "vectors" / version / f"{key}.npy"

    results, missing = {}, []
    for passage in dict.fromkeys(passages):
        if (array := load_array(path_of(passage, kinds[0]))) is None:
            missing.append(passage)
        else:
            results[passage] = reduce(array)
    if missing:
        from .reading import read_passages

        wanted = "states" in kinds, "surprisal" in kinds
        for index, reading in read_passages(name.source, missing, *wanted, start_token):
            for kind, array in (("states", reading.states), ("surprisal", reading.surprisal_nats)):
                if array is not None:
                    save_array(path_of(missing[index], kind), array)
                    if kind == kinds[0]:
                        results[missing[index]] = reduce(array)
    return [results[passage] for passage in passages]
