"""The emulators misbehave, all at once, and the recording must still hold what they sent."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from wordlock.hardware.emulators.faults import Faults
from wordlock.hardware.recording.reader import open_recording

from ...waiting import wait_until
from .rigs import acquiring, emulated, load_streams, must_hold

FAULTS = {
    "fragments": Faults(fragment_bytes=61),
    "bursts": Faults(burst_s=0.5),
    "stall": Faults(stalls=((1.0, 3.0),)),
    "drop": Faults(drops=((2.0, 0.3),)),
    "drift": Faults(drift_ppm=-340),
    "disconnection": Faults(disconnections=((1.0, 3.0),)),
    "all": Faults(997, 0.1, 200, ((0.5, 0.5),), ((1.5, 0.02),), ((2.0, 0.2), (3.5, 0.0))),
}
DEVICES = ("beats", "biosemi")
LENGTH_S = 5.0


def record(device, faults, path):
    held = set()
    with (
        emulated(device, faults) as (emulator, noise),
        acquiring(emulator.address, path) as acquisition,
    ):

        def has_run_its_course():
            held.add(must_hold(acquisition))
            is_calm = not must_hold(acquisition)
            return is_calm and noise.times_s[-1] - noise.times_s[0] > LENGTH_S

        wait_until(has_run_its_course)
        emulator.close()
        wait_until(lambda: acquisition.ring.n_written >= emulator.n_sent)
    return SimpleNamespace(noise=noise, path=path, held=True in held, streams=load_streams(path))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with ThreadPoolExecutor(len(FAULTS) * len(DEVICES)) as pool:
        return {
            (device, name): pool.submit(record, device, faults, folder / f"{device}-{name}.xdf")
            for device in DEVICES
            for name, faults in FAULTS.items()
        }


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("device", DEVICES)
def test_every_value_sent_is_in_the_file_once(runs, device, fault):
    run = runs[device, fault].result()
    assert_array_equal(run.noise.to_counts(run.streams["EEG"]["time_series"]), run.noise.counts)
    assert (np.diff(run.streams["EEG"]["time_stamps"]) > 0).all()


@pytest.mark.parametrize("fault", ["stall", "disconnection"])
@pytest.mark.parametrize("device", DEVICES)
def test_silence_raises_an_alarm_that_holds_the_run_and_clears(runs, device, fault):
    run = runs[device, fault].result()
    entries = [json.loads(text)["fields"] for (text,) in run.streams["Log"]["time_series"]]
    stalls = [entry["active"] for entry in entries if entry.get("name") == "stall"]
    assert run.held
    assert stalls[:2] == [True, False]


@pytest.mark.parametrize("device", DEVICES)
def test_a_disconnection_becomes_a_gap_of_its_length(runs, device):
    gaps = open_recording(runs[device, "disconnection"].result().path).timeline.gaps
    assert max(gap.duration_s for gap in gaps) > 2.5


@pytest.mark.parametrize(
    ("faults", "ready_s", "released_s"),
    [
        (Faults(), 1.2, 1.2),
        (Faults(burst_s=0.5), 1.2, 1.5),
        (Faults(stalls=((1, 2), (2.5, 1))), 1.2, 3.5),
    ],
)
def test_faults_hold_a_packet_back(faults, ready_s, released_s):
    assert faults.release_s(ready_s) == pytest.approx(released_s)


def test_an_emulator_drops_and_drifts_as_asked():
    with (
        emulated("beats", Faults(drift_ppm=1e4, drops=((0.1, 0.2),))) as (emulator, noise),
        acquiring(emulator.address) as acquisition,
    ):
        wait_until(lambda: acquisition.ring.n_written > 100)
    steps = np.diff(noise.times_s) * 505
    assert sorted(set(np.round(steps, 3))) == [1, 103]
