"""The traces, electrodes and live results, checked against the pixels and curves drawn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QColor, QWheelEvent
from PyQt6.QtWidgets import QApplication

from wordlock.analysis.online.settings import OnlineSettings
from wordlock.analysis.online.updates import ALL_EPOCHS, Averages
from wordlock.app.console.traces.sweep import Sweep
from wordlock.app.live.messages import Gaze, Log, Markers, RunState, Samples, Scene, Welcome
from wordlock.hardware.stream import Channel, StreamInfo

from .console_desk import Desk, reading_and_results


@pytest.fixture
def desk(qtbot):
    return Desk(qtbot)


def bare_stream(n_channels, rate_hz=1000):
    return StreamInfo("bare", rate_hz, tuple(Channel(f"Ch{n + 1}") for n in range(n_channels)))


def drawn_swing_uv(desk):
    """How far the only trace on the screen reaches, read from its pixels."""
    view = desk.views.traces.view
    pixels = view.sweep.pixels
    inked = np.flatnonzero((pixels != pixels[0]).any(axis=1))
    return (np.ptp(inked) - 1) / len(pixels) * view.uv_per_row


def test_a_spike_of_one_sample_shows_at_every_time_span_and_scale(desk):
    samples = np.zeros((30 * 8192, 1))
    samples[-3001] = 40
    desk.watch_signal(bare_stream(1, 8192), samples)
    traces = desk.views.traces
    desk.click(traces.span.back, times=3)
    for span_s in (1, 2, 5, 10, 20, 30):
        assert traces.view.span_s == span_s
        assert drawn_swing_uv(desk) == pytest.approx(40, abs=1)
        desk.click(traces.span.forward)
    desk.click(traces.scale.forward)
    assert traces.view.uv_per_row == 200
    assert drawn_swing_uv(desk) == pytest.approx(40, abs=1)


@given(cuts=st.sets(st.integers(1, 1499), max_size=30), rate_hz=st.sampled_from([160, 5000]))
def test_the_picture_does_not_depend_on_block_sizes(cuts, rate_hz):
    values_uv = np.random.default_rng(0).normal(0, 8, (1500, 3)).astype("float32")
    times_s = np.arange(1500) / rate_hz

    def picture(cuts):
        sweep = Sweep((2000, 90), 3, 10, 100, 0, np.zeros(2000, np.uint32))
        sweep.set_colors([0xFFFFFF] * 3)
        for rows in np.split(np.arange(1500), sorted(cuts)):
            sweep.draw(values_uv[rows], times_s[rows], after_gap=False)
        return sweep.pixels

    assert_array_equal(picture(cuts), picture([]))


@pytest.mark.parametrize(
    ("hz", "control", "arrow", "clicks"),
    [(0.5, "highpass", "forward", 2), (90, "lowpass", "back", 4), (50, "notch", "forward", 1)],
)
def test_a_display_filter_acts_on_what_is_already_drawn(desk, hz, control, arrow, clicks):
    desk.watch_signal(
        bare_stream(1), 30 * np.sin(2 * np.pi * hz * np.arange(15_000)[:, None] / 1e3)
    )
    assert drawn_swing_uv(desk) > 40
    desk.click(getattr(getattr(desk.views.traces, control), arrow), times=clicks)
    assert drawn_swing_uv(desk) < 8


def test_the_reference_is_the_average_of_good_channels_or_a_chosen_one(desk):
    reading = desk.watch_run()
    views, samples = desk.views, reading.samples[:50]
    desk.click(views.traces.reference.forward)
    good_uv = np.delete(samples, reading.stream.names.index(reading.bad_channel), axis=1)
    shown_uv = views.history.referenced(samples, [0])[:, 0]
    assert_allclose(shown_uv, samples[:, 0] - good_uv.mean(axis=1), atol=1e-3)
    desk.click(views.detail.refer)
    pz_uv = samples[:, reading.stream.names.index("Pz")]
    assert_allclose(views.history.referenced(samples, [0])[:, 0], samples[:, 0] - pz_uv, atol=1e-3)


def test_256_channels_are_paged_by_arrows_wheel_and_selection(desk):
    desk.watch_signal(bare_stream(256, 250), np.zeros((500, 256)))
    traces, head = desk.views.traces, desk.views.quality.head
    desk.click(traces.page.forward)
    assert traces.view.picks == list(range(32, 64))
    place, modifiers = QPointF(200, 200), Qt.KeyboardModifier.NoModifier
    down = (QPoint(), QPoint(0, -120), Qt.MouseButton.NoButton, modifiers)
    QApplication.sendEvent(
        traces, QWheelEvent(place, place, *down, Qt.ScrollPhase.NoScrollPhase, False)
    )
    assert traces.view.picks[0] == 64
    desk.click(head, head.point_of("Ch200").toPoint())
    assert 199 in traces.view.picks
    desk.click(traces.view, QPoint(300, round(traces.view.row_centres()[3])))
    assert desk.views.states.selected == "Ch196"
    desk.click(traces.rows.forward, times=3)
    assert traces.view.picks == list(range(256))


def test_a_gap_and_a_marker_are_drawn_in_place_but_a_frozen_console_shows_no_gap(desk):
    stream, second = bare_stream(2), np.zeros((1000, 2), "float32")
    desk.watch_signal(stream, second)
    view = desk.views.traces.view
    desk.show(Samples(1000, second, 2 + np.arange(1000) / 1e3, after_gap=True))
    desk.show(Welcome(Scene("Monitor", OnlineSettings()), stream), Markers([(6.5, "square")]))
    desk.show(Samples(5000, second, 6 + np.arange(1000) / 1e3))
    desk.show(Samples(5500, second, 6.5 + np.arange(1000) / 1e3))
    assert desk.views.history.raw.n_written == 3500
    image = view.grab().toImage()

    def colors_at(time_s):
        x = view.area.left() + round(time_s / 10 * view.area.width())
        return [QColor(image.pixel(x + shift, view.area.top() + 5)) for shift in range(-2, 3)]

    assert all(color.red() > 2 * color.blue() for color in colors_at(1.5))
    assert all(color.red() < color.blue() for color in colors_at(4.5))
    assert any(color.green() > color.blue() + 30 for color in colors_at(6.5))


def test_a_faulty_electrode_is_listed_inspected_and_marked(desk):
    reading = desk.watch_run()
    quality, detail, name = desk.views.quality, desk.views.detail, reading.bad_channel
    assert desk.views.history.onsets[1].text == "keeper"
    item = quality.advice.item(0)
    assert item.text() == f"▲ {name}: mains hum, add gel"
    desk.click(quality.advice.viewport(), quality.advice.visualItemRect(item).center())
    assert detail.title.text() == f"{name}: mains hum"
    assert detail.trace.picks == [reading.stream.names.index(name)]
    hz, decibels = detail.spectrum.getData()
    assert hz[decibels.argmax()] == 50
    desk.click(detail.mark)
    desk.show(RunState("running", bad_channels=(name,)))
    assert quality.advice.item(0).text() == f"✕ {name}: marked bad"
    desk.click(detail.mark)
    assert desk.sent == [Log("bad_channel", {"name": name, "bad": bad}) for bad in (True, False)]
    pictures = []
    for _ in range(4):
        picture = quality.head.grab().toImage()
        assert picture not in pictures
        pictures.append(picture)
        desk.click(quality.figure.forward)


def averages():
    return next(update for update in reading_and_results()[1] if isinstance(update, Averages))


def test_a_pilot_shows_the_conditions_their_difference_and_the_rsa(desk, qtbot):
    desk.watch_run()
    erp, rsa = desk.views.results.erp, desk.views.results.rsa
    high, low = (averages().groups[f"{half} surprisal"].mean_uv for half in ("high", "low"))
    desk.click(erp.map, erp.map.point_of("Cz").toPoint())
    assert_array_equal(erp.curves[1].mean.getData()[1], low[averages().names.index("Cz")])
    inside = np.abs(averages().times_s - 0.4) < 0.105
    assert_allclose(erp.map.values_uv, (high - low)[:, inside].mean(axis=1), atol=0.5)

    surface, button = erp.plot.viewport(), Qt.MouseButton.LeftButton
    to_scene = erp.plot.getViewBox().mapViewToScene
    path = [erp.plot.mapFromScene(to_scene(QPointF(ms, 0))) for ms in (400, 400, 500, 600, 700)]
    qtbot.mouseMove(surface, path[0])
    qtbot.mousePress(surface, button, pos=path[0])
    for point in path[1:]:
        qtbot.wait(30)
        qtbot.mouseMove(surface, point)
    qtbot.mouseRelease(surface, button, pos=path[-1])
    assert erp.window_ms.getRegion() == pytest.approx((600, 800), abs=10)
    assert erp.map.captions[1].startswith(f"{erp.window_ms.getRegion()[0]:.0f}–")

    qtbot.waitUntil(lambda: len(rsa.curve.getData()[0]) > 0, timeout=300_000)
    times_ms, scores = rsa.curve.getData()
    assert 300 < times_ms[scores.argmax()] < 500


@pytest.mark.parametrize("asked", [False, True])
def test_a_real_run_shows_differences_only_when_the_study_asks(desk, asked):
    desk.watch_run(purpose="real", online=OnlineSettings(show_differences=asked))
    erp = desk.views.results.erp
    assert desk.views.results.rsa.isVisible() == asked
    assert sum(entry.isVisible() for entry in erp.legend) == 1 + asked
    assert ("surprisal" in erp.map.captions[0]) == asked
    everything_uv = averages().groups[ALL_EPOCHS].mean_uv[averages().names.index("Pz")]
    assert np.array_equal(erp.curves[0].mean.getData()[1], everything_uv) != asked
    desk.show(replace(averages(), groups={}, n_kept=0, n_rejected=3))
    assert erp.counts.text() == "0 epochs kept, 3 rejected (100%)"


def test_gaze_appears_when_it_arrives(desk, qtbot):
    desk.watch_run("setup")
    gaze = desk.views.results.gaze
    assert not gaze.isVisible()
    samples = np.c_[np.linspace(100, 900, 100), np.full(100, 540), np.ones(100)]
    samples[10:40] = np.nan
    desk.show(Gaze(samples, np.arange(100) / 100))
    qtbot.waitUntil(lambda: gaze.status.text() == "30% lost", timeout=20_000)
    assert gaze.isVisible()
    assert np.ravel(gaze.eye.getData()).tolist() == [900, 540]


@pytest.mark.parametrize("kind", ["eeg", "misc", "stim"])
def test_an_odd_stream_is_drawn_without_error(desk, kind):
    samples = np.tile([[np.nan], [np.inf], [0], [1e9]], (300, 1))
    desk.watch_signal(StreamInfo("odd", 100, (Channel("<b>" * 50, kind),)), samples)
    desk.click(desk.views.detail.refer)
    assert desk.views.traces.view.painted_s == pytest.approx(11.99)
