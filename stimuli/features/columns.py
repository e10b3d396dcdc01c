"""Each word feature by name: how it is computed, and which settings it depends on."""

import difflib
import logging
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ..cache import digest, file_stamp
from ..errors import StimulusError
from ..materials import WORD_ID, Materials, find_file
from ..settings import ModelSettings
from ..vectors.names import ModelName, locate_model
from .facts import TAGGED_FACTS, tag_tokens
from .lexical import word_lengths, zipf_frequencies
from .tagger import load_tagger, tagger_name
from .tfidf import tfidf_facts

# Once in a million words. The median word of running text is a hundred times as frequent.
RARE_ZIPF = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    """What features are computed from, beside the words."""

    language: str = "en"
    models: ModelSettings = field(default_factory=ModelSettings)
    materials_dir: Path = Path()
    materials: Materials = field(default_factory=lambda: Materials(()))

    def asks_questions(self) -> bool:
        """Whether there are questions that the answerer can put to their texts."""
        is_open = any(question.kind != "true_false" for question in self.materials.questions)
        return is_open and bool(self.models.answerer) and self.language == "en"

    def corpus(self) -> Path | None:
        name = self.models.background_corpus
        path = find_file(self.materials_dir, name) if name else None
        if name and path is None:
            raise StimulusError(f"There is no background corpus {self.materials_dir / name}.")
        return path


@dataclass(frozen=True)
class Family:
    """Features that one computation gives together."""

    names: tuple[str, ...]
    compute: Callable[[pd.DataFrame, Sources], pd.DataFrame]
    recipe: Callable[[Sources], str]
    """Changes whenever the settings would give other values."""
    applies: Callable[[Sources], bool] = lambda sources: True
    """Whether a study with these settings has the features at all."""
    is_demanded: Callable[[Sources], bool] = lambda sources: False
    """Whether a failure is a mistake in the settings, and not a limit of this computer."""


def add_features(
    words: pd.DataFrame,
    names: Sequence[str],
    language: str = "en",
    models: ModelSettings | None = None,
    materials_dir: Path = Path(),
    materials: Materials | None = None,
) -> pd.DataFrame:
    """A copy of `words` with the named features. Without word ids, each word stands alone."""
    check_feature_names(names)
    sources = Sources(
        language, models or ModelSettings(), materials_dir, materials or Materials(())
    )
    keyed = pd.DataFrame({"word": words["word"].fillna("").astype(str).to_numpy()})
    has_ids = all(name in words for name in WORD_ID)
    keyed["text_id"] = words["text_id"].to_numpy() if has_ids else keyed["word"]
    keyed["position"] = words["position"].astype(int).to_numpy() if has_ids else 1
    unique = keyed.drop_duplicates(WORD_ID, ignore_index=True)
    rows = keyed.groupby(WORD_ID, sort=False).ngroup().to_numpy()
    columns = {}
    for family in FAMILIES:
        if wanted := [name for name in names if name in family.names]:
            values = family.compute(unique, sources)
            columns |= {name: values[name].to_numpy()[rows] for name in wanted}
    return words.assign(**{name: columns[name] for name in names})


def check_feature_names(names: Sequence[str], also: Sequence[str] = ()) -> None:
    known = [*FEATURES, *also]
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = f"Closest: '{close[0]}'." if close else f"There are: {', '.join(known)}."
            raise StimulusError(f"Unknown feature '{name}'. {advice}")


def _length(words: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    return pd.DataFrame({"length": word_lengths(words["word"].tolist())})


def _frequency(words: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    zipf = zipf_frequencies(words["word"].tolist(), sources.language)
    if len(zipf) >= 10 and np.median(zipf) < RARE_ZIPF:
        logger.warning(
            f"Most of these words are rare or unknown in the language '{sources.language}'. If "
            "they are in another, give it with --language or as `language` in study.toml."
        )
    return pd.DataFrame({"frequency": zipf})


def _surprisal(words: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    from ..vectors.words import word_surprisal

    models = sources.models
    if not models.surprisal:
        raise StimulusError("No model is set for surprisal.")
    is_reused = ModelName.parse(models.surprisal).source in (
        ModelName.parse(model).source for model in models.vectors
    )
    model = locate_model(models.surprisal, sources.materials_dir)
    nats = word_surprisal(words, model, models.start_token, keep_states=is_reused)
    return pd.DataFrame({"surprisal": nats.astype(float)})


def _tagged_facts(words: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    tokens = tag_tokens(words, load_tagger(sources.language, sources.models.tagger))
    if TAGGED_FACTS[0] not in tokens:
        raise StimulusError(f"The tagger {sources.models.tagger} has no parser. Choose another.")
    facts = tokens.groupby(WORD_ID)[list(TAGGED_FACTS)].any()
    return facts.reindex(pd.MultiIndex.from_frame(words[WORD_ID]), fill_value=False)


def _tfidf(words: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    share = sources.models.tfidf_share
    facts = tfidf_facts(words["word"], words["text_id"], sources.language, share, sources.corpus())
    return pd.DataFrame({"fact_tfidf": np.asarray(facts)})


def _tfidf_recipe(sources: Sources) -> str:
    corpus = sources.corpus()
    return (
        f"{sources.language} {sources.models.tfidf_share} {digest(corpus and file_stamp(corpus))}"
    )


def _topics(words: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    from ..topics.features import topic_features

    if sources.language != "en":
        raise StimulusError("Topics come from WordNet, which is English.")
    return topic_features(words)


def _answer_spans(words: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    from ..qa.checks import answer_spans

    if not sources.asks_questions():
        raise StimulusError("answer_span needs open or multiple-choice questions in English.")
    model = locate_model(sources.models.answerer, sources.materials_dir)
    return words[WORD_ID].merge(answer_spans(sources.materials, model), how="left", on=WORD_ID)


def _answers_recipe(sources: Sources) -> str:
    questions = [astuple(question) for question in sources.materials.questions]
    return f"{sources.models.answerer} {digest(questions)}"


def is_flag(feature: str) -> bool:
    """Whether the column says yes or no of each word."""
    return feature.startswith("fact_") or feature == "answer_span"


FAMILIES = (
    Family(("length",), _length, lambda sources: "characters"),
    Family(("frequency",), _frequency, lambda sources: sources.language),
    Family(
        ("surprisal",),
        _surprisal,
        lambda sources: f"{sources.models.surprisal} {sources.models.start_token}",
        applies=lambda sources: bool(sources.models.surprisal),
        is_demanded=lambda sources: True,
    ),
    Family(
        TAGGED_FACTS,
        _tagged_facts,
        lambda sources: tagger_name(sources.language, sources.models.tagger),
    ),
    Family(
        ("fact_tfidf",),
        _tfidf,
        _tfidf_recipe,
        is_demanded=lambda sources: bool(sources.models.background_corpus),
    ),
    Family(
        ("fact_topic", "topic_activation"),
        _topics,
        lambda sources: sources.language,
        applies=lambda sources: sources.language == "en",
    ),
    Family(("answer_span",), _answer_spans, _answers_recipe, applies=Sources.asks_questions),
)
FEATURES = tuple(name for family in FAMILIES for name in family.names)
