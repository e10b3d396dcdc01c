"""What the analysis knows of one participant's names. It holds no name and no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ....stimuli.entities import Entity, famous_entities, own_entities
from ....stimuli.vectors.entities import entity_vectors, name_lengths, orthographic_distances
from ...encoding.similarity import model_similarities
from ...errors import AnalysisError
from ..job import Job

CELLS = ("Personal people", "Personal places", "Famous people", "Famous places")
BASELINES = ("Name length", "Orthography")
MIN_NAMES = 10
MAX_NAMES = 150


@dataclass(frozen=True)
class Items:
    ids: tuple[str, ...]
    cells: np.ndarray
    """Each one's place in `CELLS`."""
    lengths: np.ndarray
    similarities: np.ndarray
    """(n_models, n_items, n_items): the language models, and then the `BASELINES`."""

    @classmethod
    def of(cls, entities: Sequence[Entity], models: Sequence[np.ndarray]) -> Self:
        lengths = name_lengths(entities)
        # Names of one length leave that baseline nothing to say, which is no fault.
        baselines = [
            model_similarities(values[:, None]) if np.ptp(values) else np.zeros((len(values),) * 2)
            for values in (lengths, orthographic_distances(entities))
        ]
        return cls(
            tuple(entity.id for entity in entities),
            np.array([2 * (not own.personal) + (own.category == "place") for own in entities]),
            lengths,
            np.array([model_similarities(own.astype(np.float64)) for own in models] + baselines),
        )

    @property
    def masks(self) -> np.ndarray:
        """(n_cells, n_items)."""
        return self.cells == np.arange(len(CELLS))[:, None]

    @property
    def all_confounds(self) -> np.ndarray:
        """Name length, familiarity and category."""
        return np.column_stack([self.lengths, self.masks.T])

    def shuffle_cells(self, participant: str) -> list[tuple[str, int]]:
        """Famous names trade places alike for everyone, and personal ones for each person alone."""
        return [(participant if cell < 2 else "", int(cell)) for cell in self.cells]


def load_items(job: Job, ids: Sequence[str], folder: Path) -> Items:
    """The names with these ids, in this order. `folder` is the participant's private one."""
    if not MIN_NAMES <= len(ids) <= MAX_NAMES:
        raise AnalysisError(
            f"{len(ids)} names have usable EEG, and encoding needs {MIN_NAMES} to {MAX_NAMES}."
        )
    language = job.materials.language
    known = {entity.id: entity for entity in famous_entities(job.materials_dir, language)}
    if not set(ids) <= set(known):
        known |= {entity.id: entity for entity in own_entities(folder, language)}
    if missing := [name for name in ids if name not in known]:
        raise AnalysisError(
            f"{', '.join(missing)} was shown, but is no longer in materials/entities.csv or the "
            "participant's private names.csv. Put it back."
        )
    entities = [known[name] for name in ids]
    models = job.labelled_models().values()
    tagger = job.models.tagger
    return Items.of(
        entities, [entity_vectors(entities, model, folder, language, tagger) for model in models]
    )
