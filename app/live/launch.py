"""Starts the acquisition process, and finds one that is running already."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...hardware.errors import HardwareError
from ...hardware.settings import AmplifierSettings
from ...stimuli.cache import cache_dir
from .link import Link, Ticket
from .messages import RunState, Scene
from .progress import RunPlan
from .spawn import reap, spawn

SAVING_S = 120.0
STATION_LOST = (
    "The recording process ended unexpectedly. What it had recorded is safe: "
    "enter the same command to continue."
)


@contextmanager
def launched(
    address: str | None,
    amplifier: AmplifierSettings,
    scene: Scene,
    plan: RunPlan | None = None,
    wait_s: float = 20.0,
) -> Iterator[tuple[Ticket, Link]]:
    """Waits up to `wait_s` for samples. On leaving, waits for acquisition to save and end."""
    process = spawn(
        "live.station:run_station", address, amplifier, scene, plan, wait_s, detached=True
    )
    assert process.stdout
    try:
        with process.stdout:
            answer = json.loads(process.stdout.readline() or "{}")
        if "port" not in answer:
            raise HardwareError(answer.get("error", "Acquisition could not be started."))
        ticket = Ticket(**answer)
        link = Link.connect(ticket)
    except BaseException:
        reap(process, 0)
        raise
    try:
        yield ticket, link
    finally:
        link.finish()
        reap(process, SAVING_S)


def ticket_path(study_root: Path) -> Path:
    """Outside the study, since that may be shared or synchronised."""
    name = hashlib.sha256(bytes(study_root.resolve())).hexdigest()[:32]
    return cache_dir() / "runs" / f"{name}.json"


def running_ticket(study_root: Path) -> Ticket | None:
    """The way to this study's run, if one is going on."""
    with suppress(OSError, ValueError):
        ticket = Ticket.load(ticket_path(study_root))
        Link.connect(ticket).close()
        return ticket
    return None


def next_state(link: Link, timeout_s: float) -> RunState | None:
    """The newest state, if it changes in time."""
    states = [message for message in link.receive(timeout_s) if isinstance(message, RunState)]
    if not states and link.closed:
        raise HardwareError(STATION_LOST)
    return states[-1] if states else None


def state_now(link: Link) -> RunState:
    """The state that acquisition sends to a new link."""
    deadline_s = time.monotonic() + SAVING_S
    while not (state := next_state(link, 0.1)):
        if time.monotonic() > deadline_s:
            raise HardwareError(STATION_LOST)
    return state
