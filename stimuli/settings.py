"""The [materials] and [models] tables of study.toml."""

from pydantic import BaseModel, Field

from .qa.recipe import DEFAULT_ANSWERER


class MaterialsSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """What the participants read."""

    language: str = Field(default="en", pattern=r"^[a-z]{2,3}$")
    """The language of the texts, as a short code such as en, de or zh. With another than en, the
    [models] and [wording] that are left at their English defaults give way to suitable ones."""
    texts: str = Field(default="texts", min_length=1)
    """The file in materials/ (or folder of .txt files) with the texts; its ending is optional."""
    questions: str = "questions"
    """The file in materials/ with the comprehension questions, if there are any."""
    practice: str = "practice"
    """The file in materials/ with the practice texts, if there are any."""
    column: str = ""
    """The column with the texts, if not text or sentence; "start+*noun*+end" joins three."""
    item_column: str = ""
    """The column that says which texts are variants of one item, if it is not called item."""
    word_separator: str = Field(default="", max_length=3)
    """A sign such as | that separates the words or phrases to show, in place of spaces."""
    only: list[str] = []
    """The ids of the texts to use, in this order; leave it empty to use them all."""


class ModelSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The language models that describe each word."""

    surprisal: str = "openai-community/gpt2"
    """The Hugging Face model that says how unexpected each word is, or "" for none. The default
    knows English only, so in another language it counts as none."""
    start_token: bool = True
    """Whether that model sees a start token, without which a first word has no surprisal."""
    vectors: list[str] = Field(default=["openai-community/gpt2"], min_length=1)
    """Models or vector files to compare with the EEG, the main one first; name@8 picks layer 8.
    In another language than English, the default stands for multilingual BERT."""
    tagger: str = ""
    """The spaCy pipeline that finds fact words; "" is the small one of the study's language."""
    background_corpus: str = ""
    """A file of many texts in materials/ for TF-IDF; "" uses the language's word frequencies."""
    tfidf_share: float = Field(default=0.39, gt=0, lt=1)
    """The share of each text's words, highest TF-IDF first, that count as fact words."""
    answerer: str = DEFAULT_ANSWERER
    """The model that finds the answers to open and multiple-choice questions, or "" for none."""
    transcriber: str = "openai/whisper-small"
    """The Whisper model that turns recorded interviews into text, on this computer."""
