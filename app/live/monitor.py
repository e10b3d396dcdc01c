"""Gives a console something to watch: a source, or a study's run if one is going on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...analysis.online.settings import OnlineSettings
from ...hardware.settings import AmplifierSettings
from ..errors import StudyError
from .launch import launched, running_ticket
from .link import Ticket
from .messages import Command, Scene


@contextmanager
def monitored(
    source: str,
    montage: str = "",
    lab_network: bool = False,
    markers: str | None = None,
    mains_hz: float = 50.0,
    wait_s: float = 20.0,
) -> Iterator[Ticket]:
    """`source` is an address, a file or a study, whose settings then stand for the options."""
    address, title, online = source, source, OnlineSettings()
    amplifier = AmplifierSettings().model_copy(
        update={"montage": montage, "lab_network": lab_network, "mains_hz": mains_hz}
    )
    if "://" not in source and (Path(source).is_dir() or source.endswith(".toml")):
        from ..study.folder import open_study

        study = open_study(source)
        if ticket := running_ticket(study.root):
            yield ticket
            return
        if study.source is None:
            raise StudyError(f'{source} has source = "none", so there is nothing to monitor.')
        address, title = study.source, study.settings.title
        amplifier, online = study.settings.amplifier, study.settings.online
    purpose = "simulated" if address.lower().startswith("emulator://") else "real"
    scene = Scene(title, online, amplifier.mains_hz, purpose, marker_stream=markers)
    with launched(address, amplifier, scene, wait_s=wait_s) as (ticket, link):
        try:
            yield ticket
        finally:
            link.send(Command("stop"))
