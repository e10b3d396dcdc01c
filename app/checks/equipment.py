"""The amplifier, the disk and the boxes, tried as a run would use them."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing

from ...analysis.cleaning.channels import reference_channels
from ...analysis.errors import AnalysisError
from ...experiments.presenter.inputs import ButtonBox
from ...hardware.acquisition import Acquisition
from ...hardware.health import HOLDING_ALARMS, RATE_WINDOW_S
from ...hardware.sources.address import create_source
from ...hardware.stream import StreamInfo
from ...hardware.triggers.boxes import open_trigger_box
from ...hardware.triggers.probe import TEST_CODES, check_triggers
from ..study.folder import Study
from .findings import Finding, listed
from .plan import Plan
from .quick import check_disk, check_joinable

CONNECT_TIMEOUT_S = 15.0
# A wrong rate or unit is reported after three windows. An emulator has neither.
LISTEN_S = 3.5 * RATE_WINDOW_S + 1
SIMULATED_LISTEN_S = 0.5
STOPPING_ALARMS = (*HOLDING_ALARMS, "rate", "scale")


def check_amplifier(plan: Plan) -> Iterator[Finding]:
    study = plan.study
    amplifier, triggers = study.settings.amplifier, study.settings.triggers
    if study.source is None:
        yield from _check_without_amplifier(study)
        return
    with closing(Acquisition(create_source(study.source, amplifier), amplifier)) as acquisition:
        stream = acquisition.open(CONNECT_TIMEOUT_S)
        assert stream
        time.sleep(SIMULATED_LISTEN_S if study.is_simulated else LISTEN_S)
        health = acquisition.health()
        if not health.stalled and not any(alarm.name == "rate" for alarm in health.alarms):
            kinds = Counter(channel.kind for channel in stream.channels)
            yield Finding(
                "ok",
                f"Samples flow from {stream.name}: {len(stream.channels)} channels at "
                f"{stream.rate_hz:g} Hz ({listed(f'{n} {kind}' for kind, n in kinds.items())}).",
            )
        if study.is_simulated:
            yield Finding("note", "They are simulated. Name your amplifier under [amplifier].")
        if health.n_lost:
            yield Finding("warning", f"{health.n_lost:,} samples were lost. Check the connection.")
        for alarm in health.alarms:
            yield Finding("problem" if alarm.name in STOPPING_ALARMS else "warning", alarm.message)
        yield from _check_reference(study, stream)
        yield check_disk(study.recordings_dir, plan.longest_s, stream)
        if triggers.box != "none":
            with closing(open_trigger_box(triggers)) as box:
                check_triggers(box, acquisition)
            yield Finding("ok", f"All {len(TEST_CODES)} test triggers came back.")
        elif not study.is_simulated and any(c.kind == "stim" for c in stream.channels):
            yield Finding(
                "note",
                "The amplifier has a trigger input, but no box is set under [triggers], so words "
                "are placed by the clock alone.",
            )


def _check_reference(study: Study, stream: StreamInfo) -> Iterator[Finding]:
    """The analysis would say so too, but only once the participants have gone home."""
    try:
        reference_channels(study.settings.cleaning.in_effect().reference, stream.names)
    except AnalysisError as error:
        yield Finding("problem", str(error))


def check_button_box(plan: Plan) -> Iterator[Finding]:
    responses = plan.study.settings.responses
    if responses.button_port:
        ButtonBox(responses, deque()).close()
        yield Finding("ok", f"The button box's port {responses.button_port} opens.")


def _check_without_amplifier(study: Study) -> Iterator[Finding]:
    triggers = study.settings.triggers
    if triggers.box == "none":
        yield from check_joinable(study)
        return
    with closing(open_trigger_box(triggers)) as box:
        for code in TEST_CODES:
            box.send(code)
            time.sleep(0.1)
    if box.failure:
        yield Finding("problem", box.failure)
    else:
        codes = ", ".join(map(str, TEST_CODES))
        yield Finding("note", f"The triggers {codes} were sent. See that your recorder got them.")
