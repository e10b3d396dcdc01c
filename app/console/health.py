"""The alarms, and the line of figures that says whether the recording is going well."""

import statistics
import time
from collections import deque

from ...hardware.health import Health
from ..live.messages import Welcome
from .controls import Panel, banner, label, restyle, row
from .electrodes import FAULT_SIGN
from .run_bar import describe_duration

_FIGURES = ("Rate", "Lost", "Latency", "Late screens", "CMS", "Battery", "Disk", "Blinks")
_N_LATENCIES = 10
_MAX_ALARM_LENGTH = 300


class Alarms:
    """Steady and silent: the participant may be in the same room."""

    def __init__(self) -> None:
        self.banner = banner("alarm")
        self._messages: dict[str, list[str]] = {}

    def set(self, origin: str, messages: list[str]) -> None:
        """Replace the alarms that came from `origin`."""
        self._messages[origin] = messages
        lines = [line[:_MAX_ALARM_LENGTH] for lines in self._messages.values() for line in lines]
        self.banner.setText("\n".join(f"{FAULT_SIGN} {line}" for line in lines))
        self.banner.setVisible(bool(lines))


class HealthStrip(Panel):
    """A figure that the amplifier or the run cannot give is left out."""

    def __init__(self) -> None:
        super().__init__()
        self.figures = {name: label() for name in _FIGURES}
        self.last_alarm = label(style="muted", elastic=True)
        self._latencies_s: deque[float] = deque(maxlen=_N_LATENCIES)
        self._n_late_screens = 0
        self._has_stream = False
        for figure in self.figures.values():
            figure.hide()
        self.setLayout(row(*self.figures.values(), self.last_alarm, spacing=22, margin=6))

    def start(self, welcome: Welcome) -> None:
        self._has_stream = welcome.stream is not None
        self._n_late_screens = 0
        self._show("Late screens", "0" if welcome.scene.controllable else None)

    def show_health(self, health: Health) -> None:
        alarms = {alarm.name: alarm.message for alarm in health.alarms}
        if alarms:
            latest = health.alarms[-1].message
            self.last_alarm.setText(f"Last alarm, {time.strftime('%H:%M')}: {latest}")
        if health.disk_left_s is not None:
            is_short = any(name.startswith("disk") for name in alarms)
            self._show("Disk", f"{describe_duration(health.disk_left_s)} left", is_short)
        if not self._has_stream:
            return
        rate = f"{health.true_rate_hz:.2f} Hz" if health.true_rate_hz else "being measured"
        self._show("Rate", "none" if health.stalled else rate, health.stalled or "rate" in alarms)
        self._show("Lost", f"{health.n_lost:,} samples", health.n_lost > 0)
        if health.latency_s is not None:
            self._latencies_s.append(health.latency_s)
            self._show("Latency", f"{1000 * max(statistics.median(self._latencies_s), 0):.0f} ms")
        if (in_range := health.cms_in_range) is not None:
            self._show("CMS", "in range" if in_range else "out of range", not in_range)
        if health.battery_low is not None:
            self._show("Battery", "low" if health.battery_low else "good", health.battery_low)

    def add_late_screens(self, count: int) -> None:
        if count:
            self._n_late_screens += count
            self._show("Late screens", f"{self._n_late_screens:,}", is_bad=True)

    def show_blinks(self, per_minute: float | None) -> None:
        self._show("Blinks", None if per_minute is None else f"{per_minute:.0f} a minute")

    def _show(self, name: str, value: str | None, is_bad: bool = False) -> None:
        figure = self.figures[name]
        figure.setVisible(value is not None)
        figure.setText(f"{FAULT_SIGN if is_bad else ''} {name}: {value}".strip())
        restyle(figure, "warning" if is_bad else "")
        # Never shrinking keeps the line still while its numbers change.
        figure.setMinimumWidth(max(figure.minimumWidth(), figure.sizeHint().width()))
