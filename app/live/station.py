"""The acquisition process: records, runs the online thread, and serves the other processes."""

import gc
import json
import threading
import time
from contextlib import suppress
from dataclasses import asdict

from ...analysis.online.thread import OnlineThread
from ...hardware.acquisition import Acquisition
from ...hardware.health import HOLDING_ALARMS
from ...hardware.recording.visits import live_epochs_path
from ...hardware.settings import AmplifierSettings
from ...hardware.sources.address import create_source
from ..errors import USER_ERRORS, describe_error
from .feed import Feed
from .link import Link, Switchboard
from .messages import Command, Log, Presented, Presenting, RunState, Scene, Supervising, Watch
from .progress import PRESENTER_LOST, Progress, RunPlan

TICK_S = 0.05
GREETING_S = 60.0
ORPHAN_S = 600.0
"""A recording that nobody is connected to goes on for this long."""
PRESENTER_EXIT_S = 10.0
TAIL_S = 3.0


def run_station(
    address: str | None,
    amplifier: AmplifierSettings,
    scene: Scene,
    plan: RunPlan | None,
    wait_s: float,
) -> None:
    """Prints one line of JSON once samples flow: the ticket, or the error."""
    try:
        station = Station(address, amplifier, scene, plan, wait_s)
    except USER_ERRORS as error:
        print(json.dumps({"error": describe_error(error)}), flush=True)
        return
    with suppress(OSError):
        print(json.dumps(asdict(station.switchboard.ticket)), flush=True)
    gc.freeze()  # A full collection would hold up every thread for 50 ms.
    station.run()


class Station:
    def __init__(
        self,
        address: str | None,
        amplifier: AmplifierSettings,
        scene: Scene,
        plan: RunPlan | None,
        wait_s: float,
    ) -> None:
        """With no plan it only serves consoles, and ends with the last of them."""
        self._scene, self._plan = scene, plan
        self._progress = Progress(plan)
        # A whole sentence that is read without gaze has no events.
        needs_gaze = bool(plan) and any("words" in screen for screen in plan.session["schedule"])
        self._holding_alarms = (*HOLDING_ALARMS, "gaze") if needs_gaze else HOLDING_ALARMS
        self._links: set[Link] = set()
        self._feeds: set[Feed] = set()
        self._is_recording = False
        self._early_log: list[Log] = []
        self._logging = threading.Lock()
        self._give_up_at_s = time.monotonic() + GREETING_S
        source = create_source(address, amplifier) if address else None
        self._acquisition = Acquisition(source, amplifier, scene.marker_stream)
        self._online = None
        if stream := self._acquisition.open(wait_s):
            try:
                self._online = OnlineThread(
                    self._acquisition, stream, scene.online, scene.mains_hz, scene.words, self._post
                )
            except BaseException:
                self._acquisition.close()
                raise
            self._online.start()
        self.switchboard = Switchboard(self._serve)

    def run(self) -> None:
        try:
            while self._progress.state.phase != "stopping":
                self._tick()
            self._wind_down()
        finally:
            self._finish()

    def _tick(self) -> None:
        time.sleep(TICK_S)
        for _, text in self._acquisition.markers[self._progress.state.n_markers :]:
            self._progress.saw(text)
        alarms = self._acquisition.health().alarms
        troubles = (alarm.message for alarm in alarms if alarm.name in self._holding_alarms)
        self._progress.hold_for(next(troubles, ""))
        if self._links:
            self._give_up_at_s = time.monotonic() + (ORPHAN_S if self._is_recording else 0)
        elif time.monotonic() > self._give_up_at_s:
            self._progress.command("stop")

    def _wind_down(self) -> None:
        """Lets the presenter leave, and the samples of its last moments arrive."""
        deadline_s = time.monotonic() + PRESENTER_EXIT_S
        while self._progress.state.presenting and time.monotonic() < deadline_s:
            self._tick()
        if not (self._is_recording and self._acquisition.markers):
            return
        deadline_s = time.monotonic() + TAIL_S
        cursor = self._acquisition.ring.cursor()
        while time.monotonic() < deadline_s:
            self._tick()
            needed_s = self._acquisition.markers[-1][0] + self._scene.online.epoch_end_ms / 1000
            if not self._online or ((chunk := cursor.read()) and chunk.times_s[-1] > needed_s):
                return

    def _finish(self) -> None:
        try:
            try:
                self._acquisition.close()
            finally:
                if self._online:
                    self._online.stop()
            if self._online and self._plan and self._is_recording:
                self._online.save_epochs(live_epochs_path(self._plan.path))
        except USER_ERRORS as error:
            self._progress.change(error=describe_error(error))
        finally:
            self.switchboard.close()
            self._progress.change(phase="ended")
            deadline_s = time.monotonic() + 2
            while self._links and time.monotonic() < deadline_s:
                time.sleep(0.01)

    def _post(self, update: object) -> None:
        for feed in list(self._feeds):
            feed.updates.append(update)

    def _serve(self, link: Link) -> None:
        """Runs in the link's own thread."""
        roles: set[type] = set()
        feed: Feed | None = None
        sent: RunState | None = None
        self._links.add(link)
        try:
            while not link.closed and not (sent and sent.phase == "ended"):
                for message in link.receive(0 if feed or not sent else TICK_S):
                    roles.add(type(message))
                    self._handle(message)
                if Watch in roles and not feed:
                    snapshot = self._online.snapshot if self._online else list
                    self._feeds.add(feed := Feed(link, self._acquisition, self._scene, snapshot))
                if feed:
                    sent = None if feed.welcome_if_needed() else sent
                    feed.send_news()
                if (state := self._progress.state) is not sent:
                    link.send(sent := state)
        finally:
            if Presenting in roles and Presented not in roles:
                self._handle(Presented("failed", PRESENTER_LOST))
            if Supervising in roles:
                self._progress.change(supervised=False)
            self._feeds -= {feed}
            self._links.discard(link)

    def _handle(self, message: object) -> None:
        match message:
            case Command("start") if self._plan and not self._is_recording:
                self._start_recording(self._plan)
            case Command(action):
                self._progress.command(action)
            case Log(kind, fields):
                self._log(message)
                self._progress.logged(kind, fields)
                if kind == "bad_channel" and self._online:
                    self._online.set_bad(fields["name"], fields["bad"])
            case Supervising():
                self._progress.change(supervised=True)
            case Presenting():
                self._progress.change(presenting=True)
            case Presented(outcome, error):
                self._progress.presented(outcome, error)

    def _start_recording(self, plan: RunPlan) -> None:
        with self._logging:
            if self._progress.state.phase != "setup":
                return
            try:
                self._acquisition.start_recording(plan.path, plan.session)
            except USER_ERRORS as error:
                problem = describe_error(error)
                self._progress.change(phase="stopping", outcome="failed", error=problem)
                return
            self._is_recording = True
            for entry in self._early_log:
                self._acquisition.log(entry.kind, **entry.fields)
            self._progress.command("start")

    def _log(self, entry: Log) -> None:
        with self._logging:
            if self._is_recording:
                self._acquisition.log(entry.kind, **entry.fields)
            else:
                self._early_log.append(entry)
