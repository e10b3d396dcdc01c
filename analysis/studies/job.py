"""One request for an analysis: where things are, and the settings."""

from dataclasses import dataclass, field
from pathlib import Path

from ...stimuli.settings import MaterialsSettings, ModelSettings
from ...stimuli.vectors.names import locate_model
from ..cleaning.review import Review
from ..networks.settings import NetworkSettings
from ..settings import AnalysisSettings, CleaningSettings
from .cache import StepCache
from .runner import Runner


@dataclass(frozen=True)
class Job:
    root: Path
    """The study's folder, or the folder that holds other people's data."""
    results_dir: Path
    title: str = "Untitled study"
    paradigm: str = "reading"
    seed: int = 0
    materials: MaterialsSettings = field(default_factory=MaterialsSettings)
    models: ModelSettings = field(default_factory=ModelSettings)
    cleaning: CleaningSettings = field(default_factory=CleaningSettings)
    analysis: AnalysisSettings = field(default_factory=AnalysisSettings)
    networks: NetworkSettings = field(default_factory=NetworkSettings)
    review: Review = field(default_factory=Review)
    runner: Runner = field(default_factory=Runner)

    @property
    def materials_dir(self) -> Path:
        return self.root / "materials"

    @property
    def recordings_dir(self) -> Path:
        return self.root / "recordings"

    @property
    def cache(self) -> StepCache:
        return StepCache(self.results_dir / "cache")

    def labelled_models(self) -> dict[str, str]:
        """Each model of the settings, with any path in it resolved, under a short name."""
        models: dict[str, str] = {}
        for model in dict.fromkeys(self.models.vectors):
            label = Path(model).name
            models[model if label in models else label] = locate_model(model, self.materials_dir)
        return models
