import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.topics import wordnet
from wordlock.stimuli.topics.lexicons import base_noun, published_items, weighted_items


def test_gold_has_the_items_of_the_papers_example():
    listed = "gold coins precious metal common valuable metals jewelry amber deep yellow color"
    items = published_items("gold")
    assert {*listed.split(), "light", "illuminated", "room", "yellowness", "pigment"} <= set(items)
    assert not {"used", "made", "make", "the"} & set(items)
    assert set(items.values()) == {1}


@pytest.mark.parametrize(
    ("word", "noun"),
    [("mice", "mouse"), ("banks", "bank"), ("boxes", "box"), ("boss", "boss"), ("quickly", None)],
)
def test_words_find_their_entries(word, noun):
    assert base_noun(word) == noun


def test_weights_fall_from_the_word_to_its_synonyms_to_its_definition():
    items = weighted_items("cars")
    assert items["car"] > items["automobile"] > items["wheel"] > 0
    assert "neighbor" not in weighted_items("neighbour")


@pytest.fixture
def no_wordnet(monkeypatch, tmp_path):
    """Hides every installed copy, and gives the place of one."""
    installed = wordnet.find_wordnet()
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDERS", ())
    monkeypatch.setattr(wordnet, "may_download_elsewhere", lambda: True)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("WORDLOCK_CACHE", str(tmp_path / "cache"))
    for name in ("WNSEARCHDIR", "NLTK_DATA"):
        monkeypatch.delenv(name, raising=False)
    return installed


def test_a_missing_wordnet_is_downloaded_once_and_read_from_its_archive(no_wordnet, monkeypatch):
    downloads = []

    def download(name, folder, quiet):
        downloads.append(name)
        (Path(folder) / "corpora").mkdir(parents=True)
        with zipfile.ZipFile(Path(folder) / "corpora" / "wordnet.zip", "w") as archive:
            for file in wordnet.FILES:
                archive.writestr(f"wordnet/{file}", (no_wordnet / file).read_bytes())

    monkeypatch.setitem(sys.modules, "nltk", SimpleNamespace(download=download))
    wordnet.find_wordnet()
    assert wordnet.WordNet(wordnet.find_wordnet()).nouns_for("geese") == ["goose"]
    assert downloads == ["wordnet"]


def test_a_failed_download_says_what_to_do(no_wordnet, monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk", SimpleNamespace(download=lambda *_, **__: False))
    with pytest.raises(StimulusError, match="WNSEARCHDIR"):
        wordnet.find_wordnet()
