"""The amplifier, the disk and the boxes, tried as a run would use them."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing

from ...experiments.presenter.inputs import ButtonBox
from ...hardware.acquisition import Acquisition
from ...hardware.health import HOLDING_ALARMS, RATE_WINDOW_S
from ...hardware.sources.address import create_source
from ...hardware.triggers.boxes import open_trigger_box
from ...hardware.triggers.probe import TEST_CODES, check_triggers
from ..study.folder import Study
from .findings import Finding
from .plan import Plan
from .quick import check_disk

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
        if not health.stalled:
            yield Finding(
                "ok",
                f"Samples flow from {stream.name}: {len(stream.channels)} channels at "
                f"{stream.rate_hz:g} Hz.",
            )
        if study.is_simulated:
            yield Finding("note", "They are simulated. Name your amplifier under [amplifier].")
        if health.n_lost:
            yield Finding("warning", f"{health.n_lost:,} samples were lost. Check the connection.")
        for alarm in health.alarms:
            yield Finding("problem" if alarm.name in STOPPING_ALARMS else "warning", alarm.message)
        yield check_disk(study.recordings_dir, plan.longest_s, stream)
        if triggers.box != "none":
            with closing(open_trigger_box(triggers)) as box:
                check_triggers(box, acquisition)
            yield Finding("ok", f"All {len(TEST_CODES)} test triggers came back.")


def check_button_box(plan: Plan) -> Iterator[Finding]:
    responses = plan.study.settings.responses
    if responses.button_port:
        ButtonBox(responses, deque()).close()
        yield Finding("ok", f"The button box's port {responses.button_port} opens.")


def _check_without_amplifier(study: Study) -> Iterator[Finding]:
    triggers = study.settings.triggers
    if triggers.box == "none":
        yield Finding(
            "warning",
            "Another program records the EEG, but no trigger box is set under [triggers], so "
            "`wordlock import` will not be able to find the words in it.",
        )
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
