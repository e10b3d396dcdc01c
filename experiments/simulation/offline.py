"""Records a simulated reader faster than real time, as the presenter would have played to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...hardware.markers import Marker
from ...hardware.recording.writer import Recorder
from ...hardware.settings import TriggerSettings
from ...hardware.stream import Block, StreamInfo
from ..answers import answer_fields, right_answer
from ..schedule import Schedule, Screen
from .reader import SimulatedReader

START_S = 1000.0
"""On the recording's clock, whose zero is arbitrary."""
MARGIN_S = 3.0
BLOCK_S = 4.0
FRAME_S = 1 / 60
ACCURACY = 0.9
MESSAGE_S = 3.0


@dataclass
class Playback:
    """What the presenter would send and log, with the times."""

    markers: list[tuple[float, Marker]] = field(default_factory=list)
    log: list[tuple[float, str, dict[str, Any]]] = field(default_factory=list)
    gaze: tuple[StreamInfo, NDArray, NDArray] | None = None
    """An eye tracker's stream, samples and times."""


def play_offline(
    schedule: Schedule,
    triggers: TriggerSettings,
    rng: np.random.Generator,
    reading_s: Mapping[int, float] | None = None,
) -> Playback:
    """`reading_s` says how long the reader stays on some of the screens that wait for a key."""
    playback, screens = Playback(), schedule.screens
    time_s = START_S + MARGIN_S
    for index, screen in enumerate(screens):
        playback.markers.append((time_s, schedule.marker(index, triggers)))
        duration_s = _duration_s(screen, rng)
        if reading_s and index in reading_s and screen.duration_s is None:
            duration_s = reading_s[index]
            playback.log.append(
                (time_s + duration_s, "reading_time", {"screen": index, "rt_s": duration_s})
            )
        time_s += duration_s
        if screen.question:
            fields = answer_fields(index, screen, _response(screen, rng), duration_s)
            playback.log.append((time_s, "answer", fields))
        if index + 1 == len(screens) or screens[index + 1].block != screen.block:
            playback.log.append((time_s, "block_done", {"block": screen.block}))
    playback.markers.append((time_s, schedule.marker(len(screens), triggers)))
    playback.log.append((time_s, "finished", {}))
    return playback


def record_offline(
    path: Path,
    stream: StreamInfo,
    session: dict[str, Any],
    playback: Playback,
    reader: SimulatedReader,
) -> None:
    """`stream` has the reader's channels."""
    n_samples = int((playback.markers[-1][0] + MARGIN_S - START_S) * stream.rate_hz)
    block_samples = int(BLOCK_S * stream.rate_hz)
    markers, log = playback.markers[::-1], playback.log[::-1]
    with Recorder(path, stream) as recorder:
        recorder.write_log(START_S, "session", session)
        if playback.gaze:
            recorder.write_gaze(*playback.gaze)
        for first in range(0, n_samples, block_samples):
            indices = np.arange(first, min(first + block_samples, n_samples))
            times_s = START_S + indices / stream.rate_hz
            while markers and markers[-1][0] <= times_s[-1]:
                time_s, marker = markers.pop()
                reader.see(time_s, marker)
                recorder.write_marker(time_s, marker.encode())
            recorder.write_block(Block(reader(times_s), float(times_s[-1])), times_s)
            while log and log[-1][0] <= times_s[-1]:
                recorder.write_log(*log.pop())


def _duration_s(screen: Screen, rng: np.random.Generator) -> float:
    if screen.duration_s is not None and not screen.question:
        return screen.duration_s
    typical_s = MESSAGE_S if screen.kind == "message" else screen.expected_s()
    reaction_s = min(typical_s * rng.lognormal(-0.2, 0.25), screen.duration_s or np.inf)
    return max(round(reaction_s / FRAME_S), 1) * FRAME_S


def _response(screen: Screen, rng: np.random.Generator) -> str:
    assert screen.question
    right = right_answer(screen)
    wrong = [option for option in screen.question.options if option != right] or ["no idea"]
    return right if rng.random() < ACCURACY else wrong[rng.integers(len(wrong))]
