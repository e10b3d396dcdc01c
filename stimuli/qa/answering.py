"""Picks each question's best span from all the windows of its passage."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from tqdm import tqdm

from .model import Essm, fast_precision
from .squad import Example, Span
from .windows import NO_ANSWER, batches_by_length, cut_windows

MAX_ANSWER_TOKENS = 30
WINDOWS_AT_ONCE = 8


def find_spans(model: Essm, examples: Sequence[Example]) -> list[Span]:
    """The score for "no answer" is that of the window which is surest of having one."""
    unlabelled = [Example(example.question, example.passage) for example in examples]
    windows = cut_windows(unlabelled, model.tokenizer, model.window_tokens)
    best = [(-np.inf, 0, 0)] * len(examples)
    no_answer = np.full(len(examples), np.inf)
    batches = batches_by_length(windows, WINDOWS_AT_ONCE)
    model.eval()
    # Unlike inference_mode, no_grad lets autocast keep its converted weights between batches.
    with torch.no_grad(), fast_precision(model.device):
        for batch in tqdm(batches, "Answering", unit="batch", disable=None, delay=2, leave=False):
            for window, scores in zip(batch, model(batch).cpu().numpy(), strict=True):
                first, last, score = best_span(scores[window.passage_from :][: len(window.offsets)])
                found = (score, int(window.offsets[first, 0]), int(window.offsets[last, 1]))
                best[window.example] = max(best[window.example], found)
                no_answer[window.example] = min(no_answer[window.example], scores[NO_ANSWER].sum())
    if not model.abstains:
        no_answer[np.isfinite(no_answer)] = -np.inf
    return [
        Span(start, stop, float(score - null))
        for (score, start, stop), null in zip(best, no_answer, strict=True)
    ]


def best_span(scores: np.ndarray) -> tuple[int, int, float]:
    """The first and last token with the highest summed score, given (n_tokens, 2) scores."""
    ends = np.pad(scores[:, 1], (0, MAX_ANSWER_TOKENS - 1), constant_values=-np.inf)
    totals = scores[:, :1] + sliding_window_view(ends, MAX_ANSWER_TOKENS)
    first, further = divmod(int(totals.argmax()), MAX_ANSWER_TOKENS)
    return first, first + further, float(totals[first, further])


def predict(model: Essm, examples: Sequence[Example], may_abstain: bool) -> dict[str, str]:
    """Answers by question id, with "" for none. SQuAD 1.1 is scored with no abstaining."""
    return {
        example.id: span.text(example.passage) if span.is_answer or not may_abstain else ""
        for example, span in zip(examples, find_spans(model, examples), strict=True)
    }
