"""What a model's name in the settings means: which model, of which kind, at which layers."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import StimulusError
from ..qa.recipe import STATE_FILE
from .named_files import MD5_SUMS

STATIC_ALIASES = {"glove": "glove-wiki-gigaword-300", "word2vec": "word2vec-google-news-300"}
_STATIC_ENDINGS = (".txt", ".vec", ".bin", ".gz")
_ALIASES = {
    "gpt2": "openai-community/gpt2",
    "gpt-2": "openai-community/gpt2",
    "distilgpt2": "distilbert/distilgpt2",
    "bert": "google-bert/bert-base-uncased",
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "bert-base-cased": "google-bert/bert-base-cased",
    "distilbert-base-uncased": "distilbert/distilbert-base-uncased",
    "roberta-base": "FacebookAI/roberta-base",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
    "xlm-roberta-large": "FacebookAI/xlm-roberta-large",
    **STATIC_ALIASES,
}


@dataclass(frozen=True)
class ModelName:
    source: str
    """A name on the hub, a name of static vectors, or a path."""
    layers: str = ""
    """`8`, `-2`, `9-12`, `top4`, or "" for the default. Layer 0 is the input embedding."""

    @classmethod
    def parse(cls, model: str) -> "ModelName":
        source, at, layers = model.strip().rpartition("@")
        if not at or Path(model).exists():
            source, layers = model.strip(), ""
        elif not re.fullmatch(r"-?\d+|\d+-\d+|top[1-9]\d*", layers):
            raise StimulusError(f"{model}: after @ comes a layer, as in @8, @9-12 or @top4.")
        if not source:
            raise StimulusError("A model's name is empty. Give one, such as gpt2.")
        return cls(source if _is_model(source) else _ALIASES.get(source.lower(), source), layers)

    @property
    def is_static(self) -> bool:
        """Whether a word has one vector whatever its context, as in GloVe and word2vec."""
        return self.is_named_static or (
            Path(self.source).is_file() or self.source.lower().endswith(_STATIC_ENDINGS)
        )

    @property
    def is_english_only(self) -> bool:
        """As far as is known: only the models that have a short name here are."""
        return self.is_named_static or (
            self.source in _ALIASES.values() and "xlm" not in self.source
        )

    @property
    def is_named_static(self) -> bool:
        return self.source in MD5_SUMS

    def select(self, n_layers: int, default: str = "-1") -> slice:
        """The layers to average, out of `n_layers` that include the input embedding."""
        layers = self.layers or default
        if layers.startswith("top"):
            first, last = max(n_layers - int(layers[3:]), 0), n_layers - 1
        elif "-" in layers[1:]:
            first, last = map(int, layers.split("-"))
        else:
            first = last = int(layers) + (n_layers if layers.startswith("-") else 0)
        if not 0 <= first <= last < n_layers:
            raise StimulusError(f"{self.source} has layers 0 to {n_layers - 1}, not {layers}.")
        return slice(first, last + 1)


def locate_model(model: str, materials_dir: Path) -> str:
    """A model of study.toml, with a path in it taken from materials/ or from the study folder."""
    name = ModelName.parse(model)
    for folder in (materials_dir, materials_dir.parent):
        if _is_model(path := folder / Path(name.source).expanduser()):
            return str(path.resolve()) + (f"@{name.layers}" if name.layers else "")
    return model


def _is_model(path: Path | str) -> bool:
    """A folder of results that happens to be called gpt2 must not hide the model."""
    return Path(path).is_file() or any(
        Path(path, name).is_file() for name in ("config.json", STATE_FILE)
    )
