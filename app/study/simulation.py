"""Fills a study with simulated participants."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...experiments.simulation.eyes import Eyes
from ...experiments.simulation.natural import SimulatedNaturalReader, play_to_eyes
from ...experiments.simulation.offline import play_offline, record_offline
from ...experiments.simulation.reader import SimulatedReader
from ...experiments.simulation.responses import Lexicon
from ...hardware.emulators.create import create_emulator
from ...hardware.recording.visits import find_visits
from ...hardware.sources.naming import name_channels
from ...hardware.sources.options import Address
from ...hardware.stream import StreamInfo
from .enrolment import enrol
from .folder import Study
from .words import WordModels


def simulate_study(
    study: Study, n_participants: int, seed: int = 0, effect: float = 1.0
) -> list[Path]:
    """Adds that many recordings. `effect` scales the language effects, and 0 removes them."""
    settings, stream, models = study.settings, simulated_stream(study), WordModels(study)
    paths = []
    participants = list(islice(_free_ids(study), n_participants))
    for participant in tqdm(participants, "Simulating", unit="reader", disable=None):
        enrolment = enrol(study, participant, 1, "simulated")
        lexicon = Lexicon.from_words(*models.describe(enrolment.schedule, participant, True))
        own_seed = [seed, enrolment.number]
        schedule, rng = enrolment.schedule, np.random.default_rng([*own_seed, 1])
        brain = stream.channels, stream.rate_hz, lexicon, own_seed, effect
        if schedule.has_sentences:
            eyes = Eyes(schedule, settings, lexicon, own_seed, effect)
            reader = SimulatedNaturalReader(*brain, settings.amplifier.mains_hz, eyes)
            playback = play_to_eyes(schedule, settings, settings.triggers, eyes, rng)
        else:
            reader = SimulatedReader(*brain, settings.amplifier.mains_hz)
            playback = play_offline(schedule, settings.triggers, rng)
        session = enrolment.session_entry({}, simulation={"seed": seed, "effect": effect})
        paths.append(path := enrolment.new_path())
        try:
            record_offline(path, stream, session, playback, reader)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
    return paths


def simulated_stream(study: Study) -> StreamInfo:
    """The study's electrodes, at the lowest rate that its analysis can use, to spare the disk."""
    amplifier = study.settings.amplifier
    address = Address(amplifier.source)
    if address.scheme == "emulator":
        emulated = amplifier.source
    elif address.scheme == "biosemi":
        emulated = "emulator://biosemi?" + amplifier.source.partition("?")[2]
    else:
        emulated = "emulator://beats"
        if address.scheme != "beats":
            # This source's channels are known only once it is connected.
            amplifier = type(amplifier)()
    emulator = create_emulator(emulated)
    emulator.close()
    stream = name_channels(emulator.stream, amplifier)
    rate_hz = stream.rate_hz
    while rate_hz / 2 >= max(study.settings.cleaning.rate_hz, 200):
        rate_hz /= 2
    channels = tuple(channel for channel in stream.channels if channel.kind != "stim")
    return replace(
        stream,
        name="Simulated reader",
        rate_hz=rate_hz,
        channels=channels,
        device="",
        dtype="float32",
    )


def _free_ids(study: Study) -> Iterator[str]:
    taken = {visit.participant for visit in find_visits(study.recordings_dir)}
    return (name for number in count(1) if (name := f"sim{number:02}") not in taken)
