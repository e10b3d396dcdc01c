"""Joins a source, its clock, the markers, the ring buffer and the recording."""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from .clock.live import LiveClock
from .errors import HardwareError
from .health import Alarm, Alarms, Health, StreamWatch, disk_problems
from .lsl import MarkerInlet, SampleOutlet, now_s, set_discovery
from .publish import eeg_outlet
from .recording.writer import Recorder
from .ring import RingBuffer
from .settings import AmplifierSettings
from .sources.foreign_clock import StampCheck, clock_problem
from .sources.gaze import GazeInlet
from .sources.naming import study_layout
from .sources.reconnecting import Reconnecting
from .stream import Block, Source, StreamInfo

PUBLISHED_NAME = "Wordlock EEG"
RING_S = 30
RING_BYTES = 128e6
GAZE_RING_SAMPLES = 60_000
READ_TIMEOUT_S = 0.1
FIRST_SAMPLE_S = 3.0
COLLECT_INTERVAL_S = 0.03
HEALTH_INTERVAL_S = 0.2


class Acquisition:
    """One thread reads the source, and another collects markers and gaze and raises alarms."""

    def __init__(
        self,
        source: Source | None,
        settings: AmplifierSettings,
        marker_stream: str | None = None,
    ) -> None:
        """With no source it takes markers alone."""
        set_discovery(settings.lab_network)
        self.stream: StreamInfo | None = None
        self.ring = RingBuffer(0)
        self.gaze_ring = RingBuffer(GAZE_RING_SAMPLES)
        self.gaze_stream: StreamInfo | None = None
        self.markers: list[tuple[float, str]] = []
        """(time_s, text); only ever appended to."""
        self.finished = threading.Event()
        """Set when the source has ended, as a replayed file does."""
        self.first_recorded_index: int | None = None
        """Where in the ring the recording starts."""
        self._stamps = StampCheck()
        self._source = Reconnecting(source) if source else None
        self._settings = settings
        self._marker_stream = marker_stream
        self._marker_inlet: MarkerInlet | None = None
        self._gaze_inlet: GazeInlet | None = None
        self._outlet: SampleOutlet | None = None
        self._recorder: Recorder | None = None
        self._watch: StreamWatch | None = None
        self._alarms = Alarms()
        self._failures: dict[str, str] = {}
        self._health = Health()
        self._latency_s: float | None = None
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._threads: list[threading.Thread] = []

    def open(self, timeout_s: float, record_to: Path | None = None) -> StreamInfo | None:
        """Waits for the first samples. With `record_to`, the recording starts with them."""
        try:
            if self._marker_stream:
                self._marker_inlet = MarkerInlet(self._marker_stream)
            if self._settings.gaze_stream:
                self._gaze_inlet = GazeInlet(self._settings.gaze_stream)
            first = self._open_source(self._source, timeout_s) if self._source else None
            if record_to:
                self.start_recording(record_to)
            if first:
                self._take(first)
                self._start(self._read_source)
            self._assess()
            self._start(self._attend)
        except BaseException:
            self.close()
            raise
        return self.stream

    def start_recording(self, path: Path, session: dict[str, Any] | None = None) -> None:
        """Records from now on; `session` becomes the log's first entry."""
        if self._recorder:
            raise HardwareError(f"{self._recorder.path} is still being recorded. Stop that first.")
        recorder = Recorder(
            path, self.stream, self._settings.latency_ms / 1000, self._settings.photodiode_channel
        )
        if session is not None:
            recorder.write_log(now_s(), "session", session)
        with self._lock:
            self._recorder = recorder
            for alarm in self._alarms.active:
                self._log_alarm(alarm, True)

    def log(self, kind: str, /, **fields: Any) -> None:
        """Adds an entry to the recording's log, if one is being made. Never waits for the disk."""
        with self._lock:
            if self._recorder:
                self._recorder.write_log(now_s(), kind, fields)

    def health(self) -> Health:
        return self._health

    def close(self) -> None:
        """Saves all that was received, and raises if the disk did not take it."""
        self._closing.set()
        for thread in self._threads:
            thread.join()
        # In reverse order, and each step even if the one before it raised.
        with ExitStack() as steps:
            steps.callback(self._end_recording)
            steps.callback(self._collect)
            for part in (self._outlet, self._gaze_inlet, self._marker_inlet, self._source):
                if part:
                    steps.callback(part.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _end_recording(self) -> None:
        with self._lock:
            recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close()
        self._health = self._with_amplifier(replace(self._health, recording=False))

    def _open_source(self, source: Source, timeout_s: float) -> Block:
        deadline_s = now_s() + timeout_s
        stream = source.open(timeout_s)
        self._layout = study_layout(stream, self._settings)
        self._is_reordered = list(self._layout.columns) != sorted(self._layout.columns)
        stream = self.stream = replace(stream, channels=self._layout.channels)
        bytes_per_sample = len(stream.channels) * np.dtype(stream.dtype).itemsize
        self.ring.capacity = int(min(RING_S * stream.rate_hz, RING_BYTES / bytes_per_sample))
        self._clock = LiveClock(stream.rate_hz, self._settings.latency_ms / 1000)
        deadline_s = max(deadline_s, now_s() + min(timeout_s, FIRST_SAMPLE_S))
        while not (first := source.read(READ_TIMEOUT_S)):
            if now_s() > deadline_s:
                raise HardwareError(
                    f"The source {stream.name} is there but sent no samples within "
                    f"{timeout_s:g} s. Switch the amplifier on and start its own program."
                )
        self._watch = StreamWatch(stream, now_s())
        if self._settings.publish:
            self._outlet = eeg_outlet(PUBLISHED_NAME, stream)
        return first

    def _start(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._failures["failure"] = f"Acquisition failed ({error!r}). Start it again."
                self._assess()

        self._threads.append(threading.Thread(target=guarded, name=work.__name__, daemon=True))
        self._threads[-1].start()

    def _read_source(self) -> None:
        assert self._source
        try:
            while not self._closing.is_set():
                if block := self._source.read(READ_TIMEOUT_S):
                    self._take(block)
        except EOFError:
            self.finished.set()

    def _take(self, block: Block) -> None:
        assert self._watch
        block = self._stamps.vet_block(block)
        if self._is_reordered:
            block = replace(block, samples=block.samples.take(self._layout.columns, axis=1))
        times_s = self._clock.date(block)
        self._add_markers(block.markers)
        if recorder := self._recorder:
            if self.first_recorded_index is None:
                self.first_recorded_index = self.ring.n_written
            recorder.write_block(block, times_s)
        self.ring.write(block.samples, times_s, self._clock.gap_before)
        with self._lock:
            self._watch.observe(block, now_s())
        self._latency_s = block.arrival_s - float(times_s[-1])
        if self._outlet:
            self._outlet.push(block.samples, times_s)

    def _add_markers(self, markers: Iterable[tuple[float, str]]) -> None:
        for time_s, text in markers:
            self.markers.append((time_s, text))
            if recorder := self._recorder:
                recorder.write_marker(time_s, text)

    def _attend(self) -> None:
        assess_at_s = 0.0
        listens = self._marker_inlet or self._gaze_inlet
        while not self._closing.wait(COLLECT_INTERVAL_S if listens else HEALTH_INTERVAL_S):
            self._collect()
            if now_s() >= assess_at_s:
                assess_at_s = now_s() + HEALTH_INTERVAL_S
                self._assess()

    def _collect(self) -> None:
        if self._marker_inlet:
            self._add_markers(self._marker_inlet.pull())
        for stream, samples, times_s in self._gaze_inlet.pull() if self._gaze_inlet else ():
            self.gaze_stream = stream
            self.gaze_ring.write(samples, times_s)
            if recorder := self._recorder:
                recorder.write_gaze(stream, samples, times_s)

    def _assess(self) -> None:
        time_s, recorder = now_s(), self._recorder
        disk = recorder.disk() if recorder else None
        problems = (disk_problems(disk) if disk else {}) | self._failures
        if self._gaze_inlet:
            problems |= self._gaze_inlet.problems()
        with self._lock:
            problems |= self._source_problems(time_s)
            for alarm, is_active in self._alarms.update(problems, time_s):
                self._log_alarm(alarm, is_active)
            health = Health(
                stalled="stall" in problems,
                markers_connected=bool(self._marker_inlet and self._marker_inlet.connected),
                recording=recorder is not None,
                disk_left_s=disk.seconds_left if disk else None,
                alarms=self._alarms.active,
            )
            self._health = self._with_amplifier(health)

    def _source_problems(self, time_s: float) -> dict[str, str]:
        inlets = filter(None, (self._marker_inlet, self._gaze_inlet))
        foreign = [inlet.name for inlet in inlets if inlet.stamps.is_foreign]
        if not (self._watch and self._source and self.stream):
            return clock_problem(foreign)
        foreign += [self.stream.name] if self._stamps.is_foreign else []
        advice = "It has come to its end." if self.finished.is_set() else self._source.trouble
        return self._watch.take_problems(time_s, advice) | clock_problem(foreign)

    def _with_amplifier(self, health: Health) -> Health:
        if not (self._watch and (stream := self.stream)):
            return health
        alarms = {alarm.name for alarm in health.alarms}
        tells = stream.device.startswith("biosemi") and stream.picks("stim")
        return replace(
            health,
            n_samples=self.ring.n_written,
            true_rate_hz=self._clock.true_rate_hz,
            n_lost=self._clock.n_lost,
            latency_s=self._latency_s,
            cms_in_range="cms" not in alarms if tells else None,
            battery_low="battery" in alarms if tells else None,
        )

    def _log_alarm(self, alarm: Alarm, is_active: bool) -> None:
        self.log("alarm", name=alarm.name, message=alarm.message, active=is_active)
