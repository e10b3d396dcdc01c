"""The seeded training loop, and batches of sentences."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

CHECK_EVERY_STEPS = 10
PATIENCE_CHECKS = 5
MAX_VALIDATION_BATCHES = 16
PREDICTION_BATCH = 64

Rows = NDArray[np.intp]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def fit(
    model: nn.Module,
    loss_of: Callable[[Rows], Tensor],
    rates: dict[str, float],
    n_rows: int,
    n_steps: int,
    batch_size: int,
    is_validation: NDArray[np.bool_] | None = None,
) -> None:
    """Adam on random batches of rows, keeping the state that does best on any validation rows.

    `rates` holds the learning rate of each part of the model that learns.
    """
    parts = [
        {"params": model.get_submodule(name).parameters(), "lr": rates[name]} for name in rates
    ]
    optimizer = torch.optim.Adam(parts, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, n_steps)
    is_validation = np.zeros(n_rows, bool) if is_validation is None else is_validation
    validation = _shuffled(np.flatnonzero(is_validation))[: MAX_VALIDATION_BATCHES * batch_size]
    batches = _batches(np.flatnonzero(~is_validation), batch_size)
    best_loss, best_step, best_state = np.inf, 0, None
    for step in range(n_steps + 1):
        if len(validation) and (step % CHECK_EVERY_STEPS == 0 or step == n_steps):
            model.eval()
            with torch.no_grad():
                loss = float(loss_of(validation))
            if loss < best_loss:
                best_loss, best_step, best_state = loss, step, deepcopy(model.state_dict())
            elif step - best_step >= max(PATIENCE_CHECKS * CHECK_EVERY_STEPS, n_steps / 4):
                break
        if step < n_steps:
            model.train()
            optimizer.zero_grad()
            loss_of(next(batches)).backward()
            optimizer.step()
            schedule.step()
    if best_state:
        model.load_state_dict(best_state)
    model.eval()


def padded(starts: Rows, sizes: Rows) -> tuple[Tensor, Tensor]:
    """(n_sentences, longest): the row of each word, and whether there is one."""
    places = np.arange(sizes.max())
    is_word = places < sizes[:, None]
    return torch.tensor((starts[:, None] + places) * is_word), torch.tensor(is_word)


def in_batches(rows: Rows, batch_size: int = PREDICTION_BATCH) -> list[Rows]:
    return np.array_split(rows, max(-(-len(rows) // batch_size), 1))


def tensor(values: object) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32, order="C"))


def zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _shuffled(rows: Rows) -> Rows:
    return rows[torch.randperm(len(rows)).numpy()]


def _batches(rows: Rows, batch_size: int) -> Iterator[Rows]:
    while True:
        yield from in_batches(_shuffled(rows), batch_size)
