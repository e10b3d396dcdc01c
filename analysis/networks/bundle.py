"""The three networks together: trained on one corpus, and kept in one safetensors file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
import safetensors.torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from ...stimuli.atomic import write_atomically
from ..errors import AnalysisError
from .autoencoder import BandAutoencoder, embedding_size, train_autoencoder
from .classifier import Bert, TaskClassifier, train_classifier
from .corpus import Corpus
from .predictor import FixationPredictor, train_predictor
from .scores import MODALITIES
from .settings import NetworkSettings
from .training import tensor

FORMAT_VERSION = 1
HEADER = "wordlock-networks"


@dataclass(frozen=True, eq=False)
class Networks:
    autoencoder: BandAutoencoder
    predictor: FixationPredictor
    classifier: TaskClassifier | None = None
    channels: tuple[str, ...] = ()
    word_model: str = ""
    """With `channels`, that of the corpus they were trained on. Any other is refused."""

    @classmethod
    def train(cls, corpus: Corpus, settings: NetworkSettings, seed: int = 0) -> Self:
        """The two that never see the task. `with_classifier` adds the third."""
        size = embedding_size(corpus.bands_db.shape[2], settings.eeg_share)
        return cls(
            train_autoencoder(
                corpus.bands_db[corpus.has_eeg], size, settings.autoencoder_steps, seed
            ),
            train_predictor(corpus, settings.predictor_steps, seed),
            channels=corpus.channels,
            word_model=corpus.word_model,
        )

    def with_classifier(
        self,
        bert: Bert,
        corpus: Corpus,
        weights: NDArray,
        n_steps: int,
        seed: int = 0,
        modalities: Sequence[str] = MODALITIES,
    ) -> Self:
        embeddings = self._inputs(corpus, modalities)
        classifier = train_classifier(bert, embeddings, corpus, weights, n_steps, seed)
        return replace(self, classifier=classifier)

    def embed(self, corpus: Corpus, modality: str) -> NDArray:
        """A row for each of `corpus.words`. Words without EEG have NaN in that modality."""
        kind = "channels" if modality == "eeg" else "word_model"
        if (own := getattr(self, kind)) != (given := getattr(corpus, kind)):
            raise AnalysisError(f"These networks need the {kind} {own!r}, not {given!r}.")
        if modality == "words":
            return self.predictor.word_embeddings(corpus).numpy()
        if modality == "eeg":
            return self.autoencoder.embed(corpus.bands_db)
        if modality == "gaze":
            return self.predictor.embed(corpus)
        raise AnalysisError(f"The modalities are {', '.join(MODALITIES)}, not '{modality}'.")

    def classify(self, corpus: Corpus) -> pd.Series:
        """The chance of task-specific reading for each of `corpus.sentences`.

        Readers are compared with their own mean, so pass sentences of both tasks from each.
        """
        if self.classifier is None:
            raise AnalysisError("These networks were trained without the task classifier.")
        embeddings = self._inputs(corpus, list(self.classifier.projections))
        return pd.Series(self.classifier.chances(embeddings, corpus), name="chance")

    def to_bytes(self) -> bytes:
        parts = self._parts()
        header = {"version": FORMAT_VERSION, "channels": self.channels, "words": self.word_model}
        header |= {name: part.shape for name, part in parts.items()}
        if self.classifier is not None:
            bert = self.classifier.bert
            header["bert"] = {"name": bert.name, "layers": bert.n_layers, "sha256": bert.digest()}
        weights = {name: own.clone() for name, own in parts.state_dict().items()}
        return safetensors.torch.save(weights, {HEADER: json.dumps(header)})

    def save(self, path: Path | str) -> None:
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: Path | str, bert: str | None = None) -> Self:
        """`bert` names the same pretrained model in another place."""
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()[HEADER])
            if header["version"] > FORMAT_VERSION:
                raise AnalysisError(f"{path} was written by a later Wordlock. Update Wordlock.")
            networks = cls(
                BandAutoencoder(**header["autoencoder"]),
                FixationPredictor(**header["predictor"]),
                _empty_classifier(header, bert),
                tuple(header["channels"]),
                header["words"],
            )
            networks._parts().eval().load_state_dict(safetensors.torch.load_file(path))
        except OSError as error:
            raise AnalysisError(f"{path} cannot be read: {error}") from error
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise AnalysisError(f"{path} is damaged, or holds no networks of Wordlock.") from error
        return networks

    def _parts(self) -> nn.ModuleDict:
        parts = vars(self).items()
        return nn.ModuleDict({name: part for name, part in parts if isinstance(part, nn.Module)})

    def _inputs(self, corpus: Corpus, modalities: Sequence[str]) -> dict[str, Tensor]:
        """People differ more than tasks do, so each is centred, without a look at the tasks."""
        inputs = {name: tensor(corpus.centred(self.embed(corpus, name))) for name in modalities}
        return {name: own / own.std().clamp(min=1e-6) for name, own in inputs.items()}


def _empty_classifier(header: dict[str, Any], name: str | None) -> TaskClassifier | None:
    if "classifier" not in header:
        return None
    bert = Bert.load(name or header["bert"]["name"], header["bert"]["layers"])
    if bert.digest() != header["bert"]["sha256"]:
        raise AnalysisError(f"{bert.name} is not the BERT that this classifier was trained with.")
    return TaskClassifier(bert, **header["classifier"])
