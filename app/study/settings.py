"""Everything that study.toml can say."""

from pydantic import Field

from ...analysis.networks.settings import NetworkSettings
from ...analysis.online.settings import OnlineSettings
from ...analysis.settings import AnalysisSettings, CleaningSettings
from ...experiments.settings import ExperimentSettings
from ...hardware.settings import AmplifierSettings, TriggerSettings
from ...stimuli.settings import MaterialsSettings, ModelSettings

FORMAT_VERSION = 1


class StudySettings(ExperimentSettings, frozen=True):
    format_version: int = Field(default=FORMAT_VERSION, ge=1)
    """The version of this folder's layout. Leave it as it is."""
    title: str = "Untitled study"
    """The name on the console and the report."""
    paradigm: str = "reading"
    """What the participant does: "reading", "names", "natural", or your "file.py:function"."""
    seed: int = Field(default=0, ge=0)
    """Decides the random orders. The same seed gives a participant the same order again."""

    materials: MaterialsSettings = MaterialsSettings()
    """Which files in the materials folder hold the texts and questions."""
    amplifier: AmplifierSettings = AmplifierSettings()
    """Where the EEG comes from."""
    triggers: TriggerSettings = TriggerSettings()
    """The trigger cable, if there is one, and its codes."""
    models: ModelSettings = ModelSettings()
    """The language models that the EEG is compared with."""
    online: OnlineSettings = OnlineSettings()
    """The live results on the console."""
    cleaning: CleaningSettings = CleaningSettings()
    """How recordings become clean epochs."""
    analysis: AnalysisSettings = AnalysisSettings()
    """What the report tests."""
    networks: NetworkSettings = NetworkSettings()
    """The learned models of natural reading."""
