"""A study folder: its settings, and where its parts are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...experiments.paradigms.registry import build_schedule
from ...experiments.schedule import Schedule
from ..errors import StudyError
from .samples import refuse_leftover_samples
from .settings import StudySettings
from .settings_file import read_settings

SETTINGS_FILE = "study.toml"
Purpose = Literal["real", "pilot", "simulated"]


@dataclass(frozen=True)
class Study:
    root: Path
    settings: StudySettings

    @property
    def materials_dir(self) -> Path:
        return self.root / "materials"

    @property
    def recordings_dir(self) -> Path:
        return self.root / "recordings"

    @property
    def private_dir(self) -> Path:
        return self.root / "private"

    @property
    def results_dir(self) -> Path:
        return self.root / "results"

    @property
    def source(self) -> str | None:
        """The amplifier's address, with a file found from here; None if another program records."""
        address = self.settings.amplifier.source.strip()
        if address.lower() == "none":
            return None
        return address if "://" in address else str(self.root / address)

    @property
    def is_simulated(self) -> bool:
        """Whether the source gives anything but the EEG of the person in the chair."""
        if (address := self.source) is None:
            return False
        is_file = "://" not in address
        return is_file or address.lower().startswith(("emulator://", "brainflow://synthetic"))

    def schedule(
        self, participant: str, number: int, session: int = 1, simulated: bool | None = None
    ) -> Schedule:
        """`number`, from 0, picks the participant's list of a Latin square."""
        settings = self.settings
        refuse_leftover_samples(self.materials_dir, settings.materials)
        return build_schedule(
            settings.paradigm,
            self.root,
            settings,
            settings.materials,
            participant,
            number,
            settings.seed,
            self.is_simulated if simulated is None else simulated,
            session,
        )


def is_study(path: Path) -> bool:
    return path.name == SETTINGS_FILE or (path / SETTINGS_FILE).is_file()


def open_study(path: Path | str) -> Study:
    """`path` is the folder or its study.toml."""
    root = Path(path)
    root = root.parent if root.name == SETTINGS_FILE else root
    if not (root / SETTINGS_FILE).is_file():
        problem = f"has no {SETTINGS_FILE}" if root.is_dir() else "is not a folder"
        raise StudyError(f"{root} {problem}. Name a study folder, or make one with `wordlock new`.")
    settings = read_settings(root / SETTINGS_FILE)
    if (montage := root / settings.amplifier.montage).is_file():
        amplifier = settings.amplifier.model_copy(update={"montage": str(montage)})
        settings = settings.model_copy(update={"amplifier": amplifier})
    return Study(root, settings)
