"""The promises that hold for every kind of source."""

import threading
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from wordlock.hardware.emulators.base import free_port
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.lsl import now_s
from wordlock.hardware.sources.address import create_source

from ...waiting import wait_until
from .rigs import acquiring, load_streams, rig_of


def listening():
    connections = psutil.Process().net_connections("tcp")
    return {found.laddr for found in connections if found.status == "LISTEN"}


@pytest.fixture(scope="module", params=["beats", "biosemi", "lsl", "brainflow", "replay"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with rig_of(request.param, folder) as rig:
        start_s, ports_before, threads_before = now_s(), listening(), set(threading.enumerate())
        with acquiring(rig.address, folder / "run.xdf", channel_names=["O1", "O2"]) as acquisition:
            wait_until(lambda: acquisition.ring.n_written >= rig.rate_hz / 2)
            new_ports = listening() - ports_before
        return SimpleNamespace(
            rig=rig,
            acquisition=acquisition,
            span_s=(start_s, now_s()),
            new_ports=new_ports,
            left_behind=(listening() - ports_before) | set(threading.enumerate()) - threads_before,
            eeg=load_streams(folder / "run.xdf")["EEG"],
        )


def test_every_value_is_recorded_count_for_count(run):
    recorded = run.rig.noise.to_counts(run.eeg["time_series"])
    assert len(recorded) == run.acquisition.health().n_samples >= run.rig.rate_hz / 2
    assert_array_equal(recorded, run.rig.noise.counts[: len(recorded)])


def test_the_ring_holds_what_was_recorded(run):
    chunks = run.acquisition.ring.chunks_from(0, 0)
    assert_array_equal(np.vstack([chunk.samples for chunk in chunks]), run.eeg["time_series"])
    assert run.acquisition.first_recorded_index == 0


def test_times_rise_on_the_lsl_clock(run):
    times_s = run.eeg["time_stamps"]
    assert (np.diff(times_s) > 0).all()
    assert run.span_s[0] - 1 < times_s[0] < times_s[-1] < run.span_s[1] + 1


def test_electrodes_come_first_in_microvolts_under_the_studys_names(run):
    stream = run.acquisition.stream
    assert stream.rate_hz == float(run.eeg["info"]["nominal_srate"][0]) == run.rig.rate_hz
    assert {channel.unit for channel in stream.channels[: run.rig.noise.n_channels]} == {
        "microvolts"
    }
    assert stream.names[:2] == ["O1", "O2"]
    assert stream.picks("eeg") == list(range(len(stream.picks("eeg"))))


def test_nothing_listens_beyond_this_computer(run):
    assert {address.ip for address in run.new_ports} <= {"127.0.0.1"}


def test_closing_leaves_no_port_or_thread(run):
    assert not run.left_behind


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("beats://127.0.0.1:{port}?rate=250", "BEATS did not connect"),
        ("biosemi://127.0.0.1:{port}", "ActiView does not answer at biosemi://127.0.0.1"),
        ("lsl://absent-{port}", "No LSL stream named 'absent-"),
        ("brainflow://cyton?serial_port={folder}/absent", "cannot start brainflow://cyton"),
        ("{folder}/absent.bdf", "absent.bdf"),
    ],
)
def test_an_absent_source_is_named(address, words, tmp_path):
    with pytest.raises(HardwareError, match=words):
        source = create_source(address.format(port=free_port(), folder=tmp_path))
        try:
            source.open(0.2)
        finally:
            source.close()
