import time
from contextlib import closing

import numpy as np
import psutil
import pylsl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wordlock.hardware.acquisition import PUBLISHED_NAME, Acquisition
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.lsl import Directory, MarkerInlet, MarkerOutlet, now_s
from wordlock.hardware.settings import AmplifierSettings
from wordlock.hardware.sources.address import create_source
from wordlock.hardware.sources.foreign_clock import StampCheck
from wordlock.hardware.status import TriggerFinder, status_faults
from wordlock.hardware.stream import Block

from ...waiting import wait_until
from .rigs import (
    PATIENCE_S,
    Noise,
    acquiring,
    alarms_of,
    load_streams,
    lsl_outlet,
    pushing,
    unique_name,
)

CZ = [("Cz", "EEG", "uV")]


def receive(channels, rows, options=""):
    name = unique_name()
    outlet = lsl_outlet(name, channels)
    with closing(create_source(f"lsl://{name}{options}")) as source:
        stream = source.open(PATIENCE_S)
        outlet.push_chunk(rows)
        received = []
        while len(received) < len(rows):
            received.extend(wait_until(lambda: source.read(0.1)).samples)
    return stream, np.array(received)


def test_every_spelling_of_a_unit_gives_the_same_microvolts():
    units = {"uV": 1, "µV": 1, "μV": 1, "microvolts": 1, "": 1, "mV": 1e-3, "V": 1e-6}
    channels = [(f"E{number}", "EEG", unit) for number, unit in enumerate(units)]
    stream, samples = receive(channels, [[25 * scale for scale in units.values()]])
    assert_allclose(samples, 25, rtol=1e-6)
    assert {channel.unit for channel in stream.channels} == {"microvolts"}


def test_the_address_overrides_a_misstated_unit():
    assert_allclose(receive(CZ, [[25e-6]], "?unit=V")[1], 25, rtol=1e-6)


def test_labels_in_another_encoding_or_with_control_characters_are_no_obstacle():
    name = unique_name()
    info = pylsl.StreamInfo(name, "EEG", 1, 250, "float32", name)
    entry = info.desc().append_child("channels").append_child("channel")
    pylsl.lib.lib.lsl_append_child_value(entry.e, b"label", b"Cz\x01")
    pylsl.lib.lib.lsl_append_child_value(entry.e, b"unit", b"\xb5V")
    outlet = pylsl.StreamOutlet(info)
    with closing(create_source(f"lsl://{name}")) as source:
        (channel,) = source.open(PATIENCE_S).channels
    assert (channel.name, channel.unit, outlet.channel_count) == ("Cz", "microvolts", 1)


def test_the_biosemi_apps_signed_trig1_becomes_a_status_channel():
    labels = [("Trig1", "Trigger"), ("A1", "EEG"), ("EX1", "EXG"), ("AUX1", "AUX")]
    idle = 0x88FF00 - 2**24
    rows = [[idle + code, 1, 2, 3] for code in (0, 0, 202, 202, 0)]
    stream, samples = receive([(*label, "microvolts") for label in labels], rows)
    assert stream.names == ["A1", "EX1", "AUX1", "Trig1"]
    assert [channel.kind for channel in stream.channels] == ["eeg", "misc", "misc", "stim"]
    assert samples[0].tolist() == [1, 2, 3, 0x88FF00]
    assert TriggerFinder(stream).feed(samples[:, -1]) == [(2, 202)]
    assert status_faults(stream, samples) == {}


def test_a_stream_that_sends_nothing_starts_no_recording(tmp_path):
    name = unique_name()
    outlet = lsl_outlet(name, CZ)
    source = create_source(f"lsl://{name}")
    source.open(PATIENCE_S)
    with pytest.raises(HardwareError, match=f"{name}.* within"):
        Acquisition(source, AmplifierSettings()).open(0.5, tmp_path / "none.xdf")
    assert outlet.channel_count == 1
    assert not list(tmp_path.iterdir())


def test_namesakes_are_listed_and_markers_are_not_eeg():
    twin, marker_name, directory = unique_name(), unique_name(), Directory()
    outlets = [lsl_outlet(twin, CZ, source_id=side) for side in ("left", "right")]
    outlets.append(MarkerOutlet(marker_name))
    wait_until(lambda: len(directory.find(twin)) == 2)
    with pytest.raises(HardwareError, match=r"2 LSL streams.*(left.*right|right.*left)"):
        create_source(f"lsl://{twin}").open(PATIENCE_S)
    with pytest.raises(HardwareError, match="is not EEG"):
        create_source(f"lsl://{marker_name}").open(PATIENCE_S)


@pytest.mark.parametrize("second_id", ["first", "second"])
def test_a_restarted_stream_is_found_again(second_id, tmp_path):
    name, noise = unique_name(), Noise(1, 1 / 32)
    acquisition = Acquisition(create_source(f"lsl://{name}"), AmplifierSettings())
    with acquisition:
        for source_id in ("first", second_id):
            outlet, n_before = lsl_outlet(name, CZ, source_id=source_id), len(noise.counts)
            with pushing(outlet, noise):
                if not n_before:
                    acquisition.open(PATIENCE_S, tmp_path / "run.xdf")
                wait_until(lambda n=n_before: acquisition.ring.n_written > n + 20)
            wait_until(lambda: acquisition.ring.n_written == len(noise.counts))
            del outlet
    recorded = load_streams(tmp_path / "run.xdf")["EEG"]["time_series"]
    assert_array_equal(noise.to_counts(recorded), noise.counts)


def test_markers_survive_a_restart_of_their_program():
    name = unique_name()
    with Acquisition(None, AmplifierSettings(), name) as acquisition:
        acquisition.open(0)
        sent = [(now_s(), "Straße 学生"), (now_s() + 1, "again")]
        for marker in sent:
            with closing(MarkerOutlet(name)) as outlet:
                assert outlet.wait_for_consumers(PATIENCE_S)
                outlet.push(marker[1], marker[0])
                wait_until(lambda marker=marker: marker in acquisition.markers)
    assert acquisition.markers == sent


def test_numeric_markers_become_text():
    name = unique_name()
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(name, "Markers", 1, 0, "int32", name))
    with closing(MarkerInlet(name)) as inlet:
        assert outlet.wait_for_consumers(PATIENCE_S)
        outlet.push_sample([202])
        assert wait_until(inlet.pull)[0][1] == "202"


def test_streams_stamped_with_the_time_of_day_are_reported_and_dated_by_arrival():
    name, marker_name, start_s = unique_name(), unique_name(), now_s()
    with (
        closing(MarkerOutlet(marker_name)) as outlet,
        pushing(lsl_outlet(name, CZ), Noise(1, 1e-5), clock_offset_s=time.time() - now_s()),
        acquiring(f"lsl://{name}", markers=marker_name) as acquisition,
    ):
        assert outlet.wait_for_consumers(PATIENCE_S)
        outlet.push("word", time.time())
        wait_until(lambda: marker_name in alarms_of(acquisition).get("clock", ""))
        assert name in alarms_of(acquisition)["clock"]
    assert start_s < acquisition.markers[0][0] < now_s()
    assert start_s - 1 < acquisition.ring.cursor(from_oldest=True).read().times_s[0] < now_s()


def test_a_long_backlog_keeps_its_stamps_and_a_reset_starts_a_segment():
    check = StampCheck()
    stamps_and_arrivals_s = [(100, 100), (101, 150), (90, 151), (5000, 152), (np.nan, 153)]
    blocks = [
        check.vet_block(Block(np.zeros((1, 1)), arrival_s, np.array([stamp_s], float)))
        for stamp_s, arrival_s in stamps_and_arrivals_s
    ]
    assert [block.times_s is None for block in blocks] == [False, False, False, True, True]
    assert [block.new_segment for block in blocks] == [False, False, True, True, False]


def test_gaze_is_recorded_with_the_eeg(tmp_path):
    name, noise = unique_name(), Noise(2, 1 / 32)
    channels = [("x", "ScreenX", "pixels"), ("y", "ScreenY", "pixels")]
    with (
        pushing(lsl_outlet(name, channels), noise),
        acquiring("emulator://beats?packet=5", tmp_path / "run.xdf", gaze_stream=name) as running,
    ):
        wait_until(lambda: running.gaze_ring.n_written > 20)
    recorded = noise.to_counts(load_streams(tmp_path / "run.xdf")["Gaze"]["time_series"])
    assert running.gaze_stream.names == ["x", "y"]
    assert_array_equal(recorded, noise.counts[: running.gaze_ring.n_written])


def test_published_eeg_arrives_as_it_is(monkeypatch):
    name = f"{PUBLISHED_NAME} {unique_name()}"
    monkeypatch.setattr("wordlock.hardware.acquisition.PUBLISHED_NAME", name)
    study = {"publish": True, "channel_types": {"EX1": "eeg"}}
    with (
        acquiring("emulator://biosemi?channels=8", **study) as ours,
        acquiring(f"lsl://{name}") as theirs,
    ):
        received = theirs.ring.chunks_from(0, 0)[0]
    assert theirs.stream.channels == ours.stream.channels
    assert (theirs.stream.device, theirs.stream.full_scale_uv) == ("biosemi", 262_144)
    sent = np.vstack([chunk.samples for chunk in ours.ring.chunks_from(0, 0)])
    assert received.samples.tobytes() in sent.tobytes()


def test_listening_for_markers_opens_no_server():
    def servers():
        connections = psutil.Process().net_connections("tcp")
        return {found.laddr for found in connections if found.status == "LISTEN"}

    before = servers()
    with acquiring(None, markers=unique_name()):
        assert servers() <= before
