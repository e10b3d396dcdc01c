"""Surprisal and hidden states, beside a loop that gives transformers a sentence at a time.

Both sides read the N400 template's sentences on one thread, with nothing cached, and their values
are checked against each other. The rows marked "loaded" leave out imports and loading the model.
The other row times whole processes: `wordlock words`, and that loop as a script. The template's
items have variants that begin alike, which Wordlock reads once. A peer that batched its
sentences would come closer, and on one long text the gain is little more than the start-up.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from .harness import Row, best_time_s, speed_row

TEXTS = Path(__file__).parents[1] / "experiments/templates/n400/materials/texts.csv"
CAUSAL, MASKED = "distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2"
PEER = "transformers loop"


def run() -> Iterable[Row]:
    import torch
    from threadpoolctl import threadpool_limits

    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield _loaded_row(CAUSAL, "Surprisal and states, distilgpt2")
        yield _loaded_row(MASKED, "States, MiniLM")
    yield _command_row()


def _loaded_row(name: str, job: str) -> Row:
    from wordlock.stimuli.materials import Materials, read_texts
    from wordlock.stimuli.vectors.words import word_surprisal, word_vectors

    texts = read_texts(TEXTS)
    words, results = Materials(texts).words(), {}

    def ours() -> None:
        with (
            tempfile.TemporaryDirectory() as empty,
            mock.patch.dict(os.environ, WORDLOCK_CACHE=empty),
        ):
            nats = word_surprisal(words, name, keep_states=True) if name == CAUSAL else None
            results["ours"] = word_vectors(words, name), nats

    def peer(loaded: tuple[Any, Any]) -> None:
        results["peer"] = list(_loop(*loaded, [" ".join(text.words) for text in texts]))

    ours_s, peer_s = best_time_s(ours), best_time_s(partial(peer, _load(name)), repeats=2)
    states, nats = zip(*results["peer"], strict=True)
    np.testing.assert_allclose(results["ours"][0], states, atol=1e-3)
    if name == CAUSAL:
        np.testing.assert_allclose(results["ours"][1], nats, atol=1e-3)
    return speed_row(f"{job}, {len(texts)} sentences, loaded", ours_s, PEER, peer_s, 2)


def _command_row() -> Row:
    def start(*arguments: str) -> None:
        with tempfile.TemporaryDirectory() as empty:
            limits = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
            environment = os.environ | limits | {"WORDLOCK_CACHE": empty}
            command = [sys.executable, "-m", *arguments]
            root = Path(__file__).parents[1]
            subprocess.run(command, env=environment, cwd=root, check=True, capture_output=True)

    options = "--features", "surprisal", "--model", CAUSAL
    ours_s = best_time_s(partial(start, "wordlock.app", "words", str(TEXTS), *options), repeats=2)
    peer_s = best_time_s(partial(start, __name__), repeats=1)
    return speed_row("`wordlock words`, surprisal, start-up included", ours_s, PEER, peer_s, 2)


def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

    kind = AutoModelForCausalLM if name == CAUSAL else AutoModel
    return kind.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def _loop(model: Any, tokenizer: Any, sentences: list[str]) -> Iterator[tuple[np.ndarray, float]]:
    """Each word's last hidden state and surprisal."""
    import torch

    for sentence in sentences:
        start = tokenizer.bos_token or ""
        encoded = tokenizer(start + sentence, return_offsets_mapping=True, return_tensors="pt")
        ids, offsets = encoded["input_ids"][0], encoded["offset_mapping"][0].tolist()
        with torch.inference_mode():
            output = model(ids[None], output_hidden_states=True)
        nats = np.zeros(len(ids))
        if start:
            nats[1:] = -output.logits[0].log_softmax(-1)[range(len(ids) - 1), ids[1:]].numpy()
        ends = [end - len(start) for _, end in offsets]
        owners = np.array([sentence[:end].count(" ") if end > 0 else -1 for end in ends])
        states = output.hidden_states[-1][0].numpy()
        for word in range(owners.max() + 1):
            yield states[owners == word].mean(axis=0), nats[owners == word].sum()


if __name__ == "__main__":
    import csv

    with TEXTS.open(encoding="utf-8") as file:
        lines = [row["sentence"].replace("*", "") for row in csv.DictReader(file)]
    for _, word_nats in _loop(*_load(CAUSAL), lines):
        print(word_nats)
