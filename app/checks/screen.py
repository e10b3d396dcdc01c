"""The participant's screen, measured in the window that a run would open."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from ...experiments.presenter.pacing import Clock, Refresh, measure_refresh
from ...experiments.presenter.play import NO_VSYNC
from ...experiments.presenter.window import Window
from ...experiments.schedule import Screen
from ..display import has_display
from .drawing import USUAL_SIZE_PX, check_drawing
from .findings import Finding, listed
from .plan import Plan

# A duration that whole frames miss by less than this counts as met.
ROUNDING_TOLERANCE_S = 0.002


def check_screen(plan: Plan) -> Iterator[Finding]:
    settings, is_real = plan.study.settings, not plan.study.is_simulated
    if not has_display():
        yield Finding(
            "problem" if is_real else "warning", "This computer has no screen to measure."
        )
        return
    with closing(Window(settings.display)) as window:
        window.draw(None)
        refresh, (width, height) = measure_refresh(window.flip, Clock()), window.size_px
    yield Finding("ok", f"A window of {width} × {height} pixels opens.")
    if width / height > 1.01 * USUAL_SIZE_PX[0] / USUAL_SIZE_PX[1]:
        yield from check_drawing(plan.screens, settings, (width, height))
    if refresh.vsync:
        yield from describe_durations(plan.screens, refresh)
    elif is_real:
        yield Finding("problem", NO_VSYNC)
    else:
        yield Finding("warning", "This screen has no vsync, so it will only do for trying out.")


def describe_durations(screens: Iterable[Screen], refresh: Refresh) -> Iterator[Finding]:
    yield Finding("ok", f"The screen refreshes at {refresh.rate_hz:.2f} Hz, with vsync.")
    durations_s: dict[str, set[float]] = {}
    for screen in screens:
        if screen.duration_s and screen.kind not in ("question", "message"):
            durations_s.setdefault(screen.kind, set()).add(screen.duration_s)
    for kind, wanted_s in durations_s.items():
        outcomes = (
            f"{1000 * each:g} ms as {1000 * refresh.shown_s(each):.1f} ms "
            f"({refresh.frames(each)} frames)"
            for each in (sorted(wanted_s) if len(wanted_s) < 4 else (min(wanted_s), max(wanted_s)))
        )
        is_met = all(
            abs(refresh.shown_s(each) - each) < max(ROUNDING_TOLERANCE_S, each / 500)
            for each in wanted_s
        )
        yield Finding("ok" if is_met else "note", f"A {kind} is shown for {listed(outcomes)}.")
