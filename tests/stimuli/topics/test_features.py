import pandas as pd
import pytest

from wordlock.stimuli.topics.features import topic_features, topics_of

STORY = "The ship left the harbour in a storm. Its captain feared that the old ship would sink."


def table(**texts):
    rows = [
        (text_id, position, word)
        for text_id, text in texts.items()
        for position, word in enumerate(text.split(), start=1)
    ]
    return pd.DataFrame(rows, columns=["text_id", "position", "word"])


def test_the_repeated_noun_is_the_first_topic_however_it_is_typed():
    assert topics_of(STORY)[0] == "ship"
    assert topics_of(STORY.upper()) == topics_of(STORY)


@pytest.mark.parametrize("text", ["", "of the and", "12 34", "你好 世界"])
def test_a_text_without_nouns_has_no_topics(text):
    assert topics_of(text) == topics_of(text, published=True) == []


def test_repeated_and_related_words_find_their_items_active():
    words = table(same="A car, a car.", near="An automobile, a car.", far="A banana, a car.")
    same, near, far = topic_features(words)["topic_activation"][words["position"] == 4]
    assert min(same, near) > 0.3
    assert far < 0.01


def test_activation_depends_only_on_earlier_words_of_the_same_text():
    words = table(first=STORY, second=STORY)
    whole = topic_features(words)["topic_activation"]
    assert whole[words["text_id"] == "second"].tolist() == whole[: len(STORY.split())].tolist()
    assert topic_features(words[:15])["topic_activation"].tolist() == whole[:15].tolist()
    assert whole[14] > 0


def test_features_follow_word_ids_and_not_row_order():
    words = table(story=STORY, bare="Of the")
    features = topic_features(words)
    shuffled = topic_features(words.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled.sort_index(), features)
    marked = set(words["word"][features["fact_topic"]])
    assert {"ship", "storm."} <= marked
    assert not {"the", "feared"} & marked
