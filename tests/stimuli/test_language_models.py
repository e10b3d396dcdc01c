import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.hub import fetch_model, load_pretrained
from wordlock.stimuli.materials import Materials, Text
from wordlock.stimuli.splitting import split_words
from wordlock.stimuli.vectors import gpt2, reading
from wordlock.stimuli.vectors.passages import Passage
from wordlock.stimuli.vectors.transformer import Transformer
from wordlock.stimuli.vectors.windows import plan_windows
from wordlock.stimuli.vectors.words import layer_vectors, word_surprisal, word_vectors

CAUSAL, MASKED = "distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2"
PLAN = 'She hasn\'t re-read the naïve "plan".'
SENTENCES = [
    PLAN,
    "She hasn't re-read the map.",
    "She",
    "学生 saw <|endoftext|> and 🦆 too",
    "She hasn't",
]


def table(*sentences):
    texts = (Text(str(n), split_words(text)[0]) for n, text in enumerate(sentences))
    return Materials(tuple(texts)).words()


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLOCK_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def networks():
    return {"numpy": gpt2.Gpt2(fetch_model(CAUSAL)), "torch": Transformer(CAUSAL)}


@pytest.fixture(params=["numpy", "torch"])
def network(request, networks, monkeypatch):
    monkeypatch.setattr(reading, "_load_network", lambda *arguments: networks[request.param])
    return networks[request.param]


@torch.inference_mode()
def obvious(model, tokenizer, words, before, after=()):
    """Each word tokenized by itself, and the sentence run alone."""
    options = {"add_special_tokens": False, "split_special_tokens": True}
    pieces = [tokenizer.encode(" " * bool(n) + word, **options) for n, word in enumerate(words)]
    ids = torch.tensor([[*before, *(piece for word in pieces for piece in word), *after]])
    output = model(ids, output_hidden_states=True)
    edges = np.cumsum([len(before), *map(len, pieces)])
    spans = [slice(*edges[n : n + 2]) for n in range(len(words))]
    layers = torch.cat(output.hidden_states)
    states = torch.stack([layers[:, span].mean(1) for span in spans], 1).numpy()
    if "logits" not in output:
        return states, None
    nats = [np.nan, *-output.logits[0].log_softmax(-1)[range(ids.shape[1] - 1), ids[0, 1:]]]
    return states, [np.sum(nats[span]) for span in spans]


@pytest.fixture(scope="module")
def causal_reference():
    model = load_pretrained("AutoModelForCausalLM", CAUSAL)
    tokenizer = load_pretrained("AutoTokenizer", CAUSAL)
    return {
        start: [obvious(model, tokenizer, text.split(), [50256] * start) for text in SENTENCES]
        for start in (True, False)
    }


@pytest.mark.parametrize("start_token", [True, False])
def test_surprisal_follows_the_chain_rule(network, causal_reference, start_token):
    words = table(*SENTENCES)
    nats = word_surprisal(words, CAUSAL, start_token)
    expected = np.concatenate([nats for _, nats in causal_reference[start_token]])
    np.testing.assert_allclose(nats, expected, atol=1e-3)
    firsts = nats[words["position"] == 1]
    assert (firsts > 0).all() if start_token else np.isnan(firsts).all()


def test_causal_states_are_those_of_transformers(network, causal_reference, monkeypatch):
    monkeypatch.setattr(gpt2, "QUERY_BLOCK", 4)
    monkeypatch.setattr(gpt2, "BATCH_PIECES", 15)
    expected = np.concatenate([states for states, _ in causal_reference[True]], axis=1)
    words = table(*SENTENCES)
    np.testing.assert_allclose(layer_vectors(words, CAUSAL), expected, atol=1e-3)
    for layers, mean in {"": [6], "@2": [2], "@-2": [5], "@1-2": [1, 2], "@top2": [5, 6]}.items():
        vectors = word_vectors(words, CAUSAL + layers)
        np.testing.assert_allclose(vectors, expected[mean].mean(axis=0), atol=1e-3)


def test_a_later_word_changes_nothing_before_it(network, monkeypatch):
    monkeypatch.setattr(network, "window_pieces", 8)
    first, second = table(PLAN), table(PLAN.replace('"plan".', "manuscript at all."))
    assert len(first) == 6
    for feature in (word_surprisal, word_vectors):
        np.testing.assert_allclose(
            feature(first, CAUSAL)[:5], feature(second, CAUSAL)[:5], atol=1e-3
        )


def test_a_long_text_is_read_with_the_context_of_its_window(network, monkeypatch):
    words = ["the", "cat", "sat", "on", "the", "mat", "and", "the", "dog", "lay", "by", "it"]
    # The start token and eight pieces: the second window holds words 5 to 12.
    expected = word_surprisal(table(" ".join(words[:8])), CAUSAL)
    [(_, rest)] = reading.read_passages(
        CAUSAL, [Passage(" the mat and the dog lay by it", ((17, 20), (21, 24)))], False, True
    )
    monkeypatch.setattr(network, "window_pieces", 9)
    nats = word_surprisal(table(" ".join(words)), CAUSAL)
    np.testing.assert_allclose(nats[:10], [*expected, *rest.surprisal_nats], atol=1e-3)


def test_curly_quotes_surprise_no_more_than_straight_ones(network):
    nats = word_surprisal(table(PLAN, "She hasn’t re-read the naïve “plan”."), CAUSAL)
    np.testing.assert_allclose(nats[:6], nats[6:], atol=1e-3)


def test_values_go_by_id_and_come_from_the_cache_the_second_time(network, monkeypatch):
    words = table(*SENTENCES[:2])
    nats = word_surprisal(words, CAUSAL, keep_states=True)
    monkeypatch.setattr(reading, "_load_network", None)
    rows = [*np.random.default_rng(0).permutation(len(words)), 3, 3]
    np.testing.assert_array_equal(word_surprisal(words.iloc[rows], CAUSAL), nats[rows])
    assert word_vectors(words, CAUSAL).shape == (11, 768)


@given(st.integers(0, 200), st.integers(4, 40), st.booleans())
def test_windows_keep_each_piece_once_with_context(n_pieces, size, causal):
    windows = plan_windows(n_pieces, size, causal)
    assert [piece for window in windows for piece in window.kept] == list(range(n_pieces))
    for window in windows:
        assert len(window.seen) <= size and set(window.kept) <= set(window.seen)
    for window in windows[1:]:
        assert window.kept.start - window.seen.start >= size // (2 if causal else 4)


def test_masked_states_are_those_of_transformers():
    model, tokenizer = (load_pretrained(kind, MASKED) for kind in ("AutoModel", "AutoTokenizer"))
    ends = [tokenizer.cls_token_id], [tokenizer.sep_token_id]
    expected = [obvious(model, tokenizer, text.split(), *ends)[0] for text in SENTENCES]
    states = layer_vectors(table(*SENTENCES), MASKED)
    np.testing.assert_allclose(states, np.concatenate(expected, axis=1), atol=1e-4)


def test_a_text_longer_than_the_model_has_a_vector_for_every_word():
    assert np.isfinite(word_vectors(table("The old dog barked. " * 130), MASKED)).all()


def test_words_without_ids_stand_alone():
    vectors = word_vectors(pd.DataFrame({"word": ["bank", "river", "bank", None]}), MASKED)
    np.testing.assert_array_equal(vectors[0], vectors[2])
    assert np.isnan(vectors).all(axis=1).tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("feature", "model", "message"),
    [
        (word_surprisal, MASKED, "gives no surprisal"),
        (word_surprisal, "glove", "static vectors"),
        (word_vectors, f"{MASKED}@9", "layers 0 to 6"),
        (word_vectors, f"{MASKED}@last", "after @ comes a layer"),
        (word_vectors, "not a model's name", "could not be downloaded"),
    ],
)
def test_an_unsuitable_model_is_explained(feature, model, message):
    with pytest.raises(StimulusError, match=message):
        feature(table("Hello"), model)


def test_gpt2_surprisal_matches_the_published_column(data_dir):
    published = pd.read_csv(data_dir / "word_eeg/ucl_frank2015_all_measures.csv")
    sentences = published.drop_duplicates("sent_id")
    texts = (Text(row.sent_id, tuple(row.sentence.split())) for row in sentences.itertuples())
    words = Materials(tuple(texts)).words()
    words["nats"] = word_surprisal(words, "gpt2", start_token=False)
    published = published.assign(
        text_id=published["sent_id"], position=published["context_length"] + 1
    )
    both = published.merge(words, on=["text_id", "position"], suffixes=("_published", ""))
    plain = both[(both["is_multitoken_GPT2"] == 0) & both["word"].str.isalpha()]
    assert len(plain) == 1481
    np.testing.assert_allclose(plain["nats"], plain["s_GPT2"], atol=0.01)
