import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.bench_topics import read_plainly
from wordlock.stimuli.topics.memory import Reading

ITEMS = {
    "cat": {"animal": 1.0, "pet": 1.0},
    "dog": {"animal": 1.0, "bark": 1.0},
    "car": {"wheel": 1.0},
    "zoo": {"animal": 0.5, "cage": 2.0, "wheel": 0.25},
    "odd": {},
}


def read(text, capacity, decay_words):
    memory = Reading(text.split(), ITEMS.__getitem__).remember(capacity, decay_words)
    return memory, dict(zip(memory.items, memory.activation, strict=True))


def test_activations_worked_out_by_hand():
    # One word is held, and every other item loses a half.
    #        animal  pet  bark  wheel
    #  cat    1      1
    #  dog    2      0.5  1
    #  car    1.5    0    0.5   1
    #  cat    2.5    1    0     0.5
    memory, activation = read("cat dog car cat", capacity=1, decay_words=2)
    assert activation == {"animal": 2.5, "pet": 1, "bark": 0, "wheel": 0.5}
    assert memory.primed.tolist() == [0, 0.5, 0, 0.75]
    assert memory.topics() == ["animal", "pet", "wheel"]


def test_a_rehearsed_word_outlasts_a_newer_one():
    _, activation = read("cat dog cat car", capacity=2, decay_words=1)
    assert (activation["pet"], activation["bark"]) == (2, 0)


def test_the_fastest_decay_leaves_nothing_without_short_term_memory():
    assert read("cat dog cat", capacity=0, decay_words=1)[0].topics() == []


@given(st.lists(st.sampled_from(list(ITEMS)), max_size=40), st.integers(0, 8), st.integers(0, 6))
def test_lazy_decay_equals_the_plain_algorithm(words, capacity, decay_words):
    _, activation = read(" ".join(words), capacity, decay_words)
    plain = read_plainly(words, ITEMS.__getitem__, capacity, decay_words)
    assert activation == pytest.approx(dict.fromkeys(activation, 0) | plain)
