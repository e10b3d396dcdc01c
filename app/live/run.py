"""One run from start to end: checks, acquisition, presentation, and a summary."""

import secrets
import sys
from contextlib import ExitStack, suppress
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...hardware.errors import HardwareError
from ...stimuli.errors import StimulusError
from ..checks.quick import quick_checks
from ..errors import StudyError
from ..shell import quoted
from ..study.enrolment import Enrolment
from ..study.folder import Study
from .launch import launched, next_state, running_ticket, state_now, ticket_path
from .link import Link
from .messages import Command, RunState, Scene
from .progress import RunPlan
from .stage import Show
from .supervisor import Supervisor
from .vsync import vsync_probe


def tell(message: str) -> None:
    with suppress(OSError):  # The terminal may have been closed.
        print(message, file=sys.stderr, flush=True)


def clear_earlier_run(study: Study) -> None:
    """Closes a recording that was left going when its run command died."""
    if not (ticket := running_ticket(study.root)):
        return
    with suppress(ConnectionError, HardwareError), Link.connect(ticket) as link:
        state = state_now(link)
        if state.supervised or state.presenting:
            raise StudyError(f"This study is being run already. {_reopen_hint(study)}")
        tell("Closing the recording that was still going.")
        link.send(Command("stop"))
        while state.phase != "ended":
            state = next_state(link, 0.1) or state


def conduct(
    enrolment: Enrolment,
    about: dict[str, Any],
    console: bool = True,
    automatic: bool = False,
    effect: float = 1.0,
    wait_s: float = 20.0,
) -> RunState:
    """With `automatic`, nobody needs to press anything. `effect` is the simulated reader's."""
    study, schedule, settings = enrolment.study, enrolment.schedule, enrolment.study.settings
    first_screen = enrolment.first_screen()
    for warning in quick_checks(study, schedule):
        tell(f"Warning: {warning}")
    # Its own name keeps this run's markers apart from those of any other on the network.
    marker_stream = f"Wordlock {secrets.token_hex(4)}"
    words, vectors = _described_words(enrolment)
    scene = Scene(
        f"{settings.title}: participant {enrolment.participant}",
        settings.online,
        settings.amplifier.mains_hz,
        enrolment.purpose,
        True,
        words.assign(purpose=enrolment.purpose),
        vectors,
        marker_stream,
        not schedule.has_sentences,
    )
    with ExitStack() as stack:
        is_real = enrolment.purpose == "real"
        require_vsync = stack.enter_context(vsync_probe(settings.display)) if is_real else None
        address = study.source
        if address and address.lower().startswith("emulator://"):
            from ...experiments.simulation.eyes import Eyes
            from ...experiments.simulation.responses import Lexicon
            from .emulation import emulated_reader

            lexicon, seed = Lexicon.from_words(words, vectors), [settings.seed, enrolment.number]
            eyes, gaze_stream = None, ""
            if schedule.has_sentences:
                eyes = Eyes(schedule, settings, lexicon, seed, effect)
                # A real tracker can be tried out beside the emulated amplifier.
                if not settings.amplifier.gaze_stream:
                    gaze_stream = f"{marker_stream} eyes"
                    amplifier = settings.amplifier.model_copy(update={"gaze_stream": gaze_stream})
                    settings = settings.model_copy(update={"amplifier": amplifier})
            address = stack.enter_context(
                emulated_reader(
                    settings.amplifier, marker_stream, lexicon, seed, effect, eyes, gaze_stream
                )
            )
        elif address:
            tell(f"Waiting for {address}")
        plan = _plan(enrolment, about, first_screen)
        ticket, link = stack.enter_context(
            launched(address, settings.amplifier, scene, plan, wait_s)
        )
        if require_vsync:
            require_vsync()
        ticket.save(ticket_path(study.root))
        stack.callback(ticket_path(study.root).unlink, missing_ok=True)
        show = Show(schedule, settings, marker_stream, enrolment.purpose, automatic)
        supervisor = Supervisor(ticket, link, show, enrolment.first_screen, tell)
        return supervisor.run(console, automatic or not console, _reopen_hint(study))


def _described_words(enrolment: Enrolment) -> tuple[pd.DataFrame, NDArray[np.float32] | None]:
    """The models are needed only for live differences, and no participant waits on their lack."""
    study, schedule = enrolment.study, enrolment.schedule
    if enrolment.purpose == "real" and not study.settings.online.show_differences:
        return schedule.words, None
    from ..study.words import WordModels

    try:
        simulated = enrolment.purpose != "real"
        return WordModels(study).describe(schedule, enrolment.participant, simulated)
    except StimulusError as error:
        tell(f"Warning: the live results go without a language model. {error}")
        return schedule.words, None


def _plan(enrolment: Enrolment, about: dict[str, Any], first_screen: int) -> RunPlan:
    durations_s = [screen.expected_s() for screen in enrolment.schedule.screens]
    visit = enrolment.visit()
    # Electrodes may have been mended since, so marks of bad channels do not carry over.
    earlier = [(kind, fields) for _, kind, fields in visit.log if kind == "answer"] if visit else []
    return RunPlan(
        enrolment.new_path(),
        enrolment.session_entry(about),
        list(accumulate(reversed(durations_s)))[::-1],
        first_screen,
        tuple(earlier),
    )


def _reopen_hint(study: Study) -> str:
    return f"To see it, enter: wordlock monitor {quoted(study.root)}"
