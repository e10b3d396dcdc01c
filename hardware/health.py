"""Whether the recording is going well, and the alarms that say when it is not."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from .recording.writer import DiskState
from .status import FAULT_ADVICE, StatusReader
from .stream import Block, StreamInfo

STALL_S = 1.2
CLEAR_AFTER_S = 2.0
RATE_WINDOW_S = 2.0
SCALE_INTERVAL_S = 0.5
RATE_TOLERANCE = 0.2
PLAUSIBLE_UV = (0.2, 2e6)
"""What a typical electrode reaches. Outside this, the unit is wrong by a thousand or more."""
SLOW_DISK_S = 1.5
LOW_DISK_S = 3600.0
HOLDING_ALARMS = ("stall", "disk_full", "failure")


@dataclass(frozen=True)
class Alarm:
    name: str
    """`stall`, `rate`, `scale`, `cms`, `battery`, `converter`, `clock`, `gaze`, `disk_low`,
    `disk_slow`, `disk_full` or `failure`."""
    message: str
    """What is wrong and what to do, for the experimenter."""


@dataclass(frozen=True)
class Health:
    n_samples: int = 0
    true_rate_hz: float | None = None
    n_lost: int = 0
    latency_s: float | None = None
    """How old the newest sample was when it arrived."""
    stalled: bool = False
    cms_in_range: bool | None = None
    """None if the amplifier does not say; likewise `battery_low`."""
    battery_low: bool | None = None
    markers_connected: bool = False
    recording: bool = False
    disk_left_s: float | None = None
    """How long the disk's free space will last."""
    alarms: tuple[Alarm, ...] = ()


class Alarms:
    """An alarm starts at once and ends only after a calm spell, so a flicker is one alarm."""

    def __init__(self) -> None:
        self._active: dict[str, tuple[Alarm, float]] = {}

    @property
    def active(self) -> tuple[Alarm, ...]:
        return tuple(alarm for alarm, _ in self._active.values())

    def update(self, problems: dict[str, str], time_s: float) -> list[tuple[Alarm, bool]]:
        """Takes the present problems' messages by name; returns (alarm, is active) for changes."""
        changes = []
        for name, message in problems.items():
            if name not in self._active:
                changes.append((Alarm(name, message), True))
            self._active[name] = Alarm(name, message), time_s
        for name, (alarm, seen_s) in list(self._active.items()):
            if time_s - seen_s >= CLEAR_AFTER_S:
                del self._active[name]
                changes.append((alarm, False))
        return changes


class StreamWatch:
    """Notices silence, a wrong rate or unit, and the faults that the amplifier itself reports."""

    def __init__(self, stream: StreamInfo, time_s: float) -> None:
        self._stream = stream
        self._status = StatusReader(stream)
        self._unchecked: list[Block] = []
        self._heard_s = time_s
        self._block_sizes: deque[int] = deque([0], maxlen=4)
        self._window_start_s: float | None = None
        self._n_in_window = 0
        self._rates_hz: deque[float] = deque(maxlen=3)
        self._electrodes = stream.picks("eeg")
        self._sizes_uv: deque[float] = deque(maxlen=3)
        self._sized_s = -np.inf

    def observe(self, block: Block, time_s: float) -> None:
        """Only notes the block: looking at many together costs a fraction as much."""
        self._heard_s = time_s
        self._unchecked.append(block)

    def _examine(self, block: Block) -> None:
        self._block_sizes.append(len(block.samples))
        self._n_in_window += len(block.samples) + block.n_lost_before
        if self._window_start_s is None or block.new_segment:
            self._window_start_s, self._n_in_window = block.arrival_s, 0
        elif (span_s := block.arrival_s - self._window_start_s) >= RATE_WINDOW_S:
            self._rates_hz.append(self._n_in_window / span_s)
            self._window_start_s, self._n_in_window = block.arrival_s, 0
        if self._electrodes and block.arrival_s - self._sized_s >= SCALE_INTERVAL_S:
            self._sized_s = block.arrival_s
            peaks_uv = np.abs(block.samples[:, self._electrodes]).max(axis=0)
            self._sizes_uv.append(float(np.median(peaks_uv)))

    def _is_stalled(self, time_s: float) -> bool:
        # BEATS at 250 Hz is silent for 0.64 s between packets, and some senders for longer.
        usual_silence_s = min(filter(None, self._block_sizes), default=0) / self._stream.rate_hz
        return time_s - self._heard_s > max(STALL_S, 2 * usual_silence_s)

    def take_problems(self, time_s: float, stall_advice: str = "") -> dict[str, str]:
        """Silence, a wrong rate or unit, and the status word's faults since the last call."""
        blocks, self._unchecked = self._unchecked, []
        for block in blocks:
            self._examine(block)
        faults = self._status.count_faults([block.samples for block in blocks])
        problems = {fault: FAULT_ADVICE[fault] for fault in faults}
        if self._is_stalled(time_s):
            advice = stall_advice or "Check its power, cables and program."
            problems["stall"] = f"No samples are coming from {self._stream.name}. {advice}"
        errors = np.array(self._rates_hz) / self._stream.rate_hz - 1
        is_off = (errors > RATE_TOLERANCE).all() or (errors < -RATE_TOLERANCE).all()
        if len(errors) == self._rates_hz.maxlen and is_off:
            problems["rate"] = (
                f"{self._stream.name} sends about {np.median(self._rates_hz):.0f} samples a "
                f"second, not {self._stream.rate_hz:g}. Stop, and correct the source's rate."
            )
        low_uv, high_uv = PLAUSIBLE_UV
        implausible = [size for size in self._sizes_uv if 0 < size < low_uv or size > high_uv]
        if len(implausible) == self._sizes_uv.maxlen:
            problems["scale"] = (
                f"The electrodes read about {implausible[-1]:.2g} µV, which is not EEG. "
                "If an LSL stream misstates its unit, add ?unit=V, mV or uV to its address."
            )
        return problems


def disk_problems(disk: DiskState) -> dict[str, str]:
    """The messages of the disk's alarms, by name."""
    problems = {}
    if disk.error:
        fate = "Samples are being lost" if disk.n_dropped else "The data wait in memory meanwhile"
        problems["disk_full"] = (
            f"The recording cannot be written ({disk.error}). Free some space now. {fate}."
        )
    elif disk.behind_s > SLOW_DISK_S:
        problems["disk_slow"] = (
            f"The disk is {disk.behind_s:.0f} s behind. Close programs that use it, like backups."
        )
    if disk.seconds_left < LOW_DISK_S:
        problems["disk_low"] = (
            f"The disk has room for only {disk.seconds_left / 60:.0f} more minutes. Free some."
        )
    return problems
