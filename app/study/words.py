"""A schedule's words with what the language models say of them, for live results and simulation."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...experiments.schedule import Schedule
from ...stimuli.entities import load_entities, private_folder
from ...stimuli.errors import StimulusError
from ...stimuli.materials import WORD_ID, load_materials
from ...stimuli.vectors.entities import entity_vectors
from ...stimuli.vectors.names import locate_model
from ...stimuli.vectors.words import word_surprisal, word_vectors
from .folder import Study


class WordModels:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._models = study.settings.models
        self._main = locate_model(self._models.vectors[0], study.materials_dir)

    def describe(
        self, schedule: Schedule, participant: str, simulated: bool
    ) -> tuple[pd.DataFrame, NDArray[np.float32]]:
        """The schedule's words with their `surprisal`, and the main model's vector of each."""
        words = schedule.words
        if self._study.settings.paradigm == "names":
            return words, self._name_vectors(words, participant, simulated)
        # A model must read whole texts, of which a paradigm may show only a part.
        known = self._materials_words
        key = [*WORD_ID, "word"]
        if known is None or len(words.merge(known[key])) < len(words):
            known = words.sort_values(WORD_ID, ignore_index=True)
        rows = words[key].merge(known[key].reset_index(), "left")["index"].to_numpy()
        if self._models.surprisal and "surprisal" not in words:
            model = locate_model(self._models.surprisal, self._study.materials_dir)
            is_main = self._main.partition("@")[0] == model
            nats = word_surprisal(known, model, self._models.start_token, is_main)
            words = words.assign(surprisal=nats[rows])
        return words, word_vectors(known, self._main)[rows]

    @cached_property
    def _materials_words(self) -> pd.DataFrame | None:
        """None for a paradigm of the user's own that makes up its words."""
        try:
            materials = load_materials(self._study.materials_dir, self._study.settings.materials)
        except StimulusError:
            return None
        return materials.words().reset_index(drop=True)

    def _name_vectors(
        self, words: pd.DataFrame, participant: str, simulated: bool
    ) -> NDArray[np.float32]:
        root, language = self._study.root, self._study.settings.materials.language
        entities = {e.id: e for e in load_entities(root, participant, language, simulated)}
        return entity_vectors(
            [entities[text_id] for text_id in words["text_id"]],
            self._main,
            private_folder(root, participant, simulated),
            language,
            self._models.tagger,
        )
