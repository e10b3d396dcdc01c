"""From the `paradigm` of study.toml to one participant's schedule."""

import hashlib
import runpy
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...stimuli.errors import StimulusError
from ...stimuli.materials import Materials
from ...stimuli.settings import MaterialsSettings
from ..errors import ExperimentError
from ..schedule import Schedule
from ..settings import ExperimentSettings
from .design import Design
from .names import names
from .natural import natural
from .reading import reading

PARADIGMS: dict[str, Callable[[Design], Schedule]] = {
    "reading": reading,
    "names": names,
    "natural": natural,
}


def build_schedule(
    paradigm: str,
    study_dir: Path,
    settings: ExperimentSettings,
    materials_settings: MaterialsSettings,
    participant: str,
    number: int,
    seed: int,
    simulated: bool = False,
    session: int = 1,
    materials: Materials | None = None,
) -> Schedule:
    """The same arguments always give the same schedule.

    `number`, from 0, picks the list. A later `session` has the same list in a fresh order.
    `materials` saves reading them again for each of many schedules.
    """
    digest = hashlib.sha256(f"{seed}:{participant}:{session}".encode()).digest()
    rng = np.random.default_rng(int.from_bytes(digest))
    design = Design(
        Path(study_dir),
        settings,
        materials_settings,
        participant,
        number,
        rng,
        simulated,
        materials,
    )
    if paradigm in PARADIGMS:
        return PARADIGMS[paradigm](design)
    return _users_schedule(paradigm, design)


def _users_schedule(paradigm: str, design: Design) -> Schedule:
    file_name, _, function_name = paradigm.rpartition(":")
    if not file_name.endswith(".py"):
        raise ExperimentError(
            f"study.toml names the unknown paradigm '{paradigm}'. Choose {', '.join(PARADIGMS)}, "
            "or a function of your own as 'file.py:function'."
        )
    path = design.study_dir / file_name
    if not path.is_file():
        raise ExperimentError(f"study.toml names the paradigm file {path}, which does not exist.")
    try:
        function = runpy.run_path(str(path)).get(function_name)
        if not callable(function):
            raise ExperimentError(f"{path} has no function '{function_name}'. Check study.toml.")
        schedule = function(design)
    except (ExperimentError, StimulusError):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f"{path} line {lines[-1]}" if lines else str(path)
        raise ExperimentError(f"{where}: {type(error).__name__}: {error}") from error
    if not isinstance(schedule, Schedule):
        raise ExperimentError(f"{path}: {function_name} must return Schedule.of(blocks).")
    return schedule
