import numpy as np
import pytest

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.sampling import draw_sample
from wordlock.stimuli.topics.experiment import Sweep, count_matches, most_frequent, run_sweep
from wordlock.stimuli.topics.features import topics_of
from wordlock.stimuli.topics.reuters import Story, read_reuters
from wordlock.stimuli.topics.tokens import content_words


@pytest.fixture(scope="module")
def stories(data_dir):
    return read_reuters(data_dir / "reuters")


def test_matches_are_counted_as_in_the_papers_example():
    topics = "bank company rates dollar canada oil sand alberta exploitation financing"
    wanted = frozenset({"dollar", "price", "corporation", "oil", "business", "bank"})
    assert count_matches(topics.split(), Story("", wanted, "test")) == (2, 1)


def test_quality_dips_under_fast_decay_and_recovers_with_short_term_memory(stories):
    _, _, dip, recovery = run_sweep(draw_sample(stories, 80, seed=0)).summary()
    assert "below no decay" in dip
    assert "above no short-term memory" in recovery


def test_the_summary_claims_no_dip_where_there_is_none():
    summary = " ".join(Sweep(np.ones((20, 11, 26, 2), np.int8)).summary())
    assert summary.count("not clearly different") == 3


def test_the_default_doubles_the_published_matches_and_beats_frequent_words(stories):
    test = draw_sample([story for story in stories if story.split == "test"], 300, seed=0)

    def total(method):
        return sum(sum(count_matches(method(story.text), story)) for story in test)

    assert total(topics_of) > 2 * total(lambda text: topics_of(text, published=True)) > 0
    assert total(topics_of) > total(lambda text: most_frequent(content_words(text)))


def test_a_folder_without_the_collection_is_refused(tmp_path):
    with pytest.raises(StimulusError, match="no Reuters-21578 stories"):
        read_reuters(tmp_path)
