"""Trains ESSM. Chance depends only on the seed and the step, so a resumed run ends the same."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ..errors import StimulusError
from .checkpoints import load_checkpoint, new_model, save_checkpoint
from .model import Essm, fast_precision
from .recipe import STATE_FILE, Recipe
from .squad import Example
from .windows import Window, batches_by_length, crop, cut_windows

SAVE_EVERY_S = 120
WARMUP_SHARE = 0.1


def train(
    examples: Sequence[Example],
    recipe: Recipe,
    folder: Path,
    clock: Callable[[], float] = time.monotonic,
) -> Essm:
    """Train into `folder`, or go on from the checkpoint that is there."""
    model, progress = _start_or_resume(examples, recipe, folder)
    windows = cut_windows(examples, model.tokenizer, model.window_tokens)
    if not windows:
        raise StimulusError("Every passage is empty, so there is nothing to train on.")
    folder.mkdir(parents=True, exist_ok=True)  # Fails now, and not at the first checkpoint.
    n_steps = recipe.epochs * math.ceil(len(windows) / recipe.batch_size)
    optimizer = _optimizer(model)
    if "optimizer" in progress:
        optimizer.load_state_dict(progress.pop("optimizer"))

    losses = progress["losses"]  # The mask loss and the answer loss of each step.
    batches = islice(_batches(windows, recipe), len(losses), None)
    saved_s = clock()
    model.train()
    with tqdm(batches, "Training", n_steps, initial=len(losses), unit="step", disable=None) as bar:
        for batch in bar:
            losses.append(_step(model, optimizer, batch, len(losses), n_steps))
            mask, answer = np.mean(losses[-20:], axis=0)
            bar.set_postfix_str(f"mask loss {mask:.2f}, answer loss {answer:.2f}", refresh=False)
            if len(losses) == n_steps:
                save_checkpoint(folder, model, progress)
            elif clock() - saved_s >= SAVE_EVERY_S:
                save_checkpoint(folder, model, progress | {"optimizer": optimizer.state_dict()})
                saved_s = clock()
    return model.eval()


def _start_or_resume(
    examples: Sequence[Example], recipe: Recipe, folder: Path
) -> tuple[Essm, dict[str, Any]]:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(repr(example).encode())
    if (folder / STATE_FILE).exists():
        model, progress = load_checkpoint(folder)
        changes = [f"{name} = {old}" for name, old in model.recipe if old != getattr(recipe, name)]
        if progress["questions"] != digest.hexdigest():
            changes.append("other questions")
        if changes:
            raise StimulusError(
                f"{folder} holds a run with {', '.join(changes)}. "
                "Repeat its command to resume it, or name a new folder."
            )
        return model, progress
    model = new_model(recipe)
    model.abstains = any(not example.answers for example in examples)
    articles = sorted({example.article for example in examples})
    return model, {"questions": digest.hexdigest(), "articles": articles, "losses": []}


def _batches(windows: Sequence[Window], recipe: Recipe) -> Iterator[list[Window]]:
    rng = np.random.default_rng(recipe.seed)
    for _ in range(recipe.epochs):
        yield from batches_by_length(windows, recipe.batch_size, rng)


def _optimizer(model: Essm) -> torch.optim.AdamW:
    matrices = [weight for weight in model.parameters() if weight.ndim > 1]
    biases_and_norms = [weight for weight in model.parameters() if weight.ndim <= 1]
    groups = [{"params": matrices}, {"params": biases_and_norms, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)


def _step(
    model: Essm, optimizer: torch.optim.AdamW, batch: list[Window], step: int, n_steps: int
) -> tuple[float, float]:
    rng = np.random.default_rng([model.recipe.seed, step + 1])
    torch.manual_seed(int(rng.integers(2**31)))
    if model.recipe.crop_tokens:
        batch = [crop(window, model.recipe.crop_tokens, rng) for window in batch]
    rising = (step + 1) / math.ceil(WARMUP_SHARE * n_steps)
    falling = (n_steps - step) / ((1 - WARMUP_SHARE) * n_steps)
    for group in optimizer.param_groups:
        group["lr"] = model.recipe.learning_rate * min(rising, falling, 1)
    with fast_precision(model.device):
        mask_loss, answer_loss = model.losses(batch, rng)
    loss = mask_loss + answer_loss
    if not loss.isfinite():
        raise StimulusError(f"Training diverged at step {step + 1}. Lower the learning rate.")
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    return mask_loss.item(), answer_loss.item()
