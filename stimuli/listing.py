"""The table that `wordlock words` prints."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from .errors import StimulusError
from .features.columns import FEATURES, add_features, check_feature_names
from .hub import is_causal
from .materials import WORD_ID, read_materials
from .settings import MaterialsSettings, ModelSettings
from .tables import find_column
from .vectors.names import ModelName

DECIMALS = 5

logger = logging.getLogger(__name__)


def list_words(
    path: Path,
    features: Sequence[str] | None = None,
    column: str = "",
    model: str = "",
    start_token: bool = True,
    language: str = "en",
    separator: str = "",
    corpus: str = "",
) -> pd.DataFrame:
    """`text_id`, `position`, `word`, then the features; `vector` gives a column a dimension."""
    try:
        settings = MaterialsSettings(
            column=column, language=language.lower(), word_separator=separator
        )
    except ValidationError as error:
        raise StimulusError(
            "The language must be a code such as en, and the separator a sign such as |."
        ) from error
    materials = read_materials(path, settings)
    words = materials.words()
    if features is None:
        features = ["length", "frequency", *([_main_feature(model)] if model else [])]
    own = [name for name in words if name not in (*WORD_ID, "word")]
    asked = (name.strip() for name in features if name.strip())
    names = [*dict.fromkeys(find_column([*FEATURES, "vector", *own], n) or n for n in asked)]
    check_feature_names(names, also=["vector", *own])
    model = model or ModelSettings().surprisal
    # Naming the model under `vectors` makes one pass serve surprisal and vectors both.
    models = ModelSettings(
        surprisal=model, start_token=start_token, background_corpus=corpus
    ).model_copy(update={"vectors": [model] if "vector" in names else []})
    computed = [name for name in names if name in FEATURES]
    words = add_features(words, computed, settings.language, models, materials=materials)
    parts = [_vector_columns(words, model) if n == "vector" else words[[n]] for n in names]
    table = pd.concat([words[[*WORD_ID, "word"]], *parts], axis=1)
    return table.astype(dict.fromkeys(table.select_dtypes(bool), int)).round(DECIMALS)


def _main_feature(model: str) -> str:
    name = ModelName.parse(model)
    return "surprisal" if not name.is_static and is_causal(name.source) else "vector"


def _vector_columns(words: pd.DataFrame, model: str) -> pd.DataFrame:
    from .vectors.words import word_vectors

    vectors = word_vectors(words, model).astype(float)
    if n_unknown := int(np.isnan(vectors[:, 0]).sum()):
        logger.warning(f"{n_unknown} of {len(words)} words are not in {model}, and have no vector.")
    return pd.DataFrame(vectors, columns=[f"vector_{n + 1}" for n in range(vectors.shape[1])])
