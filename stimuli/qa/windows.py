"""Cuts a question and its passage into overlapping windows of tokens, and batches them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import torch

from ..errors import StimulusError
from .squad import Example

NO_WORD = -1
NO_ANSWER = 0  # The paper points both heads at the first token.
EXAMPLES_AT_ONCE = 512


@dataclass(frozen=True)
class Window:
    """The question and a stretch of the passage, with the model's special tokens."""

    example: int
    token_ids: np.ndarray
    type_ids: np.ndarray
    word_ids: np.ndarray  # Shared by the pieces of a word; NO_WORD for special tokens.
    passage_from: int  # The index of the first passage token.
    offsets: np.ndarray  # (n_passage_tokens, 2) characters in the passage.
    answer: tuple[int, int]  # The first and last token.


def cut_windows(examples: Sequence[Example], tokenizer: Any, window_tokens: int) -> list[Window]:
    """Neighbouring windows share a third of their length. An empty passage gives none."""
    windows = []
    for first in range(0, len(examples), EXAMPLES_AT_ONCE):
        some = examples[first : first + EXAMPLES_AT_ONCE]
        questions = [example.question.strip() for example in some]
        passages = [example.passage for example in some]
        encodings = tokenizer(questions, passages, verbose=False).encodings
        for index, example, encoding in zip(count(first), some, encodings):
            windows.extend(_windows_of(index, example, encoding, window_tokens))
    return windows


def _windows_of(index: int, example: Example, encoding: Any, size: int) -> Iterator[Window]:
    in_passage = np.array([part == 1 for part in encoding.sequence_ids])
    if not in_passage.any():
        return
    start, stop = np.flatnonzero(in_passage)[[0, -1]] + (0, 1)
    word_ids = np.array([NO_WORD if word is None else word for word in encoding.word_ids])
    word_ids[start:stop] += word_ids[:start].max(initial=0) + 1
    columns = np.array([encoding.ids, encoding.type_ids, word_ids], dtype=np.int32)
    offsets = np.array(encoding.offsets[start:stop], dtype=np.int32)
    answer = _answer_tokens(example, offsets)

    # A question that would crowd out the passage loses its end.
    question = np.flatnonzero(word_ids[:start] != NO_WORD)
    head = np.delete(columns[:, :start], question[size // 3 :], axis=1)
    room = size - head.shape[1] - (columns.shape[1] - stop)
    for left in count(0, room - size // 3):
        right = min(left + room, len(offsets))
        token_ids, type_ids, words = np.hstack(
            [head, columns[:, start + left : start + right], columns[:, stop:]]
        )
        target = (NO_ANSWER, NO_ANSWER)
        if answer and left <= answer[0] and answer[1] < right:
            target = (answer[0] - left + head.shape[1], answer[1] - left + head.shape[1])
        yield Window(index, token_ids, type_ids, words, head.shape[1], offsets[left:right], target)
        if right == len(offsets):
            return


def _answer_tokens(example: Example, offsets: np.ndarray) -> tuple[int, int] | None:
    if not example.answers:
        return None
    start, stop = example.answer_start, example.answer_start + len(example.answers[0])
    inside = np.flatnonzero((offsets[:, 1] > start) & (offsets[:, 0] < stop))
    if example.passage[start:stop] != example.answers[0] or not inside.size:
        raise StimulusError(
            f"Question {example.id}: the passage does not have {example.answers[0]!r} "
            f"at character {start}. Correct its answer_start."
        )
    return int(inside[0]), int(inside[-1])


def crop(window: Window, n_tokens: int, rng: np.random.Generator) -> Window:
    """Shortens the passage to a random stretch that still holds the whole answer."""
    start, n_passage = window.passage_from, len(window.offsets)
    has_answer = window.answer[0] != NO_ANSWER
    first, last = (token - start for token in window.answer) if has_answer else (n_passage, 0)
    room = max(n_tokens - (len(window.token_ids) - n_passage), n_tokens // 3, last - first + 1, 1)
    if room >= n_passage:
        return window
    left = int(rng.integers(max(last - room + 1, 0), min(first, n_passage - room), endpoint=True))
    kept = np.r_[
        :start, start + left : start + left + room, start + n_passage : len(window.type_ids)
    ]
    return replace(
        window,
        token_ids=window.token_ids[kept],
        type_ids=window.type_ids[kept],
        word_ids=window.word_ids[kept],
        offsets=window.offsets[left : left + room],
        answer=(window.answer[0] - left, window.answer[1] - left) if has_answer else window.answer,
    )


def batches_by_length(
    windows: Sequence[Window], batch_size: int, rng: np.random.Generator | None = None
) -> list[list[Window]]:
    """Windows of like length go together, which saves padding. `rng` shuffles for training."""
    lengths = np.array([len(window.token_ids) for window in windows], dtype=float)
    if rng is not None:
        # The jitter parts the questions of one passage, and changes the batches every epoch.
        lengths += rng.uniform(0, 8, len(windows))
    order = np.argsort(lengths, kind="stable")
    batches = [
        [windows[index] for index in order[first : first + batch_size]]
        for first in range(0, len(order), batch_size)
    ]
    return batches if rng is None else [batches[index] for index in rng.permutation(len(batches))]


def pad(rows: Sequence[np.ndarray], value: int, device: torch.device) -> torch.Tensor:
    """Pads on the right, where the causal convolution cannot see it."""
    # Kernels are prepared for each shape, so few shapes are quicker than many.
    width = -(-max(map(len, rows)) // 8) * 8
    padded = np.full((len(rows), width), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded).to(device)
