import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.qa.answering import MAX_ANSWER_TOKENS, best_span, find_spans
from wordlock.stimuli.qa.checkpoints import new_model
from wordlock.stimuli.qa.convolution import temporal_convolution
from wordlock.stimuli.qa.masking import NOT_MASKED, choose_spans, draw_span_words, hide_spans
from wordlock.stimuli.qa.squad import Example
from wordlock.stimuli.qa.windows import NO_ANSWER, NO_WORD, crop, cut_windows

FILLER = "Samuel bakes bread in Bristol. "


@pytest.fixture(scope="module")
def model(recipe):
    return new_model(recipe).eval()


def test_span_lengths_are_geometric_and_cut_at_ten_words():
    rng = np.random.default_rng(0)
    shares = np.bincount([draw_span_words(rng) for _ in range(20_000)])[1:] / 20_000
    expected = 0.8 ** np.arange(10)
    np.testing.assert_allclose(shares, expected / expected.sum(), atol=0.01)


def test_masks_in_a_long_passage_keep_those_lengths():
    spans = choose_spans(np.arange(20_000), 0.15, np.random.default_rng(0))
    lengths = [span.stop - span.start for span in spans]
    assert (sum(lengths), max(lengths)) == (3000, 10)
    assert np.mean(lengths) == pytest.approx(3.7, abs=0.3)


@given(st.lists(st.integers(1, 4), min_size=2, max_size=80), st.integers(0, 99))
def test_masks_fill_the_budget_with_whole_words_and_no_special_token(pieces, seed):
    words = np.repeat(np.arange(len(pieces)), pieces)
    word_ids = np.insert(words, [0, pieces[0], len(words)], NO_WORD)
    times_masked = np.zeros(len(word_ids), int)
    for span in choose_spans(word_ids, 0.15, np.random.default_rng(seed)):
        times_masked[span] += 1
    masked = times_masked == 1
    assert 0 <= masked.sum() - round(0.15 * len(words)) < max(pieces)
    assert times_masked.max() <= 1
    assert not set(word_ids[masked]) & {NO_WORD, *word_ids[~masked]}


def test_hidden_spans_are_labelled_and_mostly_masked():
    tokens, spans = np.arange(10, 4010), [slice(at, at + 2) for at in range(0, 4000, 4)]
    inputs, labels = hide_spans(tokens, spans, 4, 5000, np.random.default_rng(0))
    hidden = np.arange(4000) % 4 < 2
    assert np.array_equal(labels, np.where(hidden, tokens, NOT_MASKED))
    assert np.array_equal(inputs[~hidden], tokens[~hidden])
    assert np.mean(inputs[hidden] == 4) == pytest.approx(0.8, abs=0.04)


def test_the_convolution_sees_only_the_past_within_its_dilated_reach():
    torch.manual_seed(0)
    convolution = temporal_convolution(width=4, channels=6, n_blocks=2).double().eval()
    for weight in convolution.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    tokens = torch.randn(1, 40, 4, dtype=torch.double, requires_grad=True)
    convolution(tokens)[0, 20].sum().backward()
    seen = tokens.grad[0].abs().sum(dim=1).nonzero().ravel().tolist()
    assert seen == list(range(20 - 2 * 2 * (1 + 2), 21))


def test_a_new_convolution_changes_nothing():
    tokens = torch.randn(2, 9, 4)
    assert torch.equal(temporal_convolution(4, 6, 3)(tokens), tokens)


def test_padding_does_not_change_a_windows_scores(model):
    asked = [Example("Who?", FILLER), Example("Who?", FILLER * 9)]
    short, long = cut_windows(asked, model.tokenizer, 128)
    n_tokens = len(short.token_ids)
    torch.testing.assert_close(model([short, long])[0, :n_tokens], model([short])[0, :n_tokens])


@given(st.integers(0, 15), st.integers(0, 15), st.integers(1, 40))
def test_windows_and_crops_cover_the_passage_and_keep_the_answer(model, before, after, n_crop):
    passage = f"{FILLER * before}The lighthouse broke. {FILLER * after}".strip()
    example = Example("What broke?", passage, ("The lighthouse",), len(FILLER) * before)
    windows = cut_windows([example], model.tokenizer, 32)
    assert max(len(window.token_ids) for window in windows) <= 32
    starts, stops = np.array([window.offsets[[0, -1], [0, 1]] for window in windows]).T
    assert (starts[0], stops[-1]) == (0, len(passage))
    assert all(starts[1:] < stops[:-1])
    crops = [crop(window, n_crop, np.random.default_rng(before)) for window in windows]
    assert max(len(window.token_ids) for window in crops) <= max(n_crop, 9)
    for some in (windows, crops):
        answers = {
            model.tokenizer.decode(window.token_ids[window.answer[0] : window.answer[1] + 1])
            for window in some
            if window.answer[0] != NO_ANSWER
        }
        assert answers == {"the lighthouse"}


def test_an_answer_that_is_not_where_the_file_says_is_refused(model):
    with pytest.raises(StimulusError, match="Question q7"):
        cut_windows([Example("Who?", FILLER, ("Samuel",), 3, "q7")], model.tokenizer, 32)


def test_an_endless_question_is_cut_and_an_empty_passage_has_no_answer(model):
    long, empty = find_spans(model, [Example("who " * 900, FILLER), Example("Who?", " ")])
    assert long.text(FILLER)
    assert not empty.is_answer


@given(st.integers(1, 60), st.integers(0, 99))
def test_the_best_span_is_that_of_a_full_search(n_tokens, seed):
    scores = np.random.default_rng(seed).normal(size=(n_tokens, 2))
    total, first, last = max(
        (scores[first, 0] + scores[last, 1], first, last)
        for first in range(n_tokens)
        for last in range(first, min(first + MAX_ANSWER_TOKENS, n_tokens))
    )
    assert best_span(scores) == (first, last, total)
