import socket
import threading
from contextlib import closing, contextmanager, suppress

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from wordlock.hardware.emulators.actiview import encode_counts
from wordlock.hardware.emulators.create import create_emulator
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.sources.actiview_wire import Layout, count_channels, decode_counts
from wordlock.hardware.sources.address import create_source

from ...waiting import wait_until
from .rigs import PATIENCE_S, acquiring, alarms_of

# Written out from the protocol, not by the emulator: two electrodes, an EX and a Mk2's status.
BYTES = bytes.fromhex("010000 ffffff 200000 00ff98   ffff7f 000080 563412 caff98")
MICROVOLTS = [[1 / 32, -1 / 32, 1], [8388607 / 32, -262144, 0x123456 / 32]]
STATUS = 0x98FF00 - 2**24


@contextmanager
def served(data, options, hang_up=True):
    """A source connected to a server that sends `data` once."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = threading.Event()

        def serve():
            with server.accept()[0] as link, suppress(OSError):
                link.sendall(data)
                done.wait(0 if hang_up else PATIENCE_S)

        threading.Thread(target=serve, daemon=True).start()
        address = f"biosemi://127.0.0.1:{server.getsockname()[1]}?{options}"
        with closing(create_source(address)) as source:
            yield source
        done.set()


def read_all(source):
    blocks = []
    with suppress(ConnectionError):
        while True:
            blocks.append(source.read(0.1))
    return [row for block in blocks if block for row in block.samples.tolist()]


def eeg_counts(n_values, offset_counts, n_samples=400):
    rng = np.random.default_rng(n_values)
    counts = rng.normal(0, 300, (n_samples, n_values)) + rng.normal(0, offset_counts, n_values)
    counts[:, -1] = STATUS
    counts[100:116, -1] += 202
    return counts.astype(np.int32)


def test_bytes_written_by_hand_decode_to_their_values():
    with served(BYTES * 200 + BYTES[:5], "channels=2&ex=1&rate=512") as source:
        stream = source.open(PATIENCE_S)
        rows = read_all(source)
    assert (stream.names, stream.rate_hz) == (["A1", "A2", "EX1", "Status"], 512)
    assert rows == [[*MICROVOLTS[0], 0x98FF00], [*MICROVOLTS[1], 0x98FFCA]] * 200


def test_the_emulator_writes_those_same_bytes():
    counts = np.column_stack([np.array(MICROVOLTS) * 32, [0x98FF00, 0x98FFCA]])
    assert encode_counts(counts.astype(np.int32)) == BYTES


@given(st.binary(min_size=3, max_size=60))
def test_the_decoder_agrees_with_the_obvious_one(data):
    values = [data[start : start + 3] for start in range(0, len(data) - 2, 3)]
    expected = [int.from_bytes(value, "little", signed=True) for value in values]
    assert decode_counts(data, len(values)).tolist() == expected


def test_41_channels_are_refused_when_the_address_says_40():
    with (
        served(encode_counts(eeg_counts(41, 300_000)), "channels=32&ex=7") as source,
        pytest.raises(HardwareError, match="sends 41 channels, but the address says 40"),
    ):
        source.open(PATIENCE_S)


@given(st.integers(2, 265), st.integers(2, 265), st.sampled_from([0, 3e4, 5e5]))
def test_the_true_count_of_channels_is_found(n_sent, n_expected, offset_counts):
    assert count_channels(eeg_counts(n_sent, offset_counts).ravel(), n_expected) == n_sent


@pytest.mark.parametrize("status", [0, 0x10FF00, 0x880000, STATUS])
def test_unplugged_electrodes_do_not_pass_for_the_status_channel(status):
    counts = np.zeros((400, 41), np.int32)
    counts[:, -1] = status
    assert count_channels(counts.ravel(), 41) == 41


def test_an_electrode_does_not_pass_for_a_missing_status_channel():
    counts = eeg_counts(42, 0)[:, :-1] + 50_000
    assert count_channels(counts.ravel(), 41) is None


def test_a_real_recording_passes_the_check(data_dir):
    path = data_dir / "bdf" / "biosemi64_1s.bdf"
    n_values = len(mne.io.read_raw_bdf(path, verbose="error").ch_names)
    by_channel = decode_counts(path.read_bytes()[256 * (n_values + 1) :], n_values * 2048)
    counts = by_channel.reshape(n_values, -1).T
    with served(encode_counts(counts), "channels=64&ex=8") as source:
        source.open(PATIENCE_S)
        assert_array_equal(np.array(read_all(source))[:, :-1] * 32, counts[:, :-1])


@pytest.mark.parametrize("n_missing", [1, 2, 3, 30])
def test_bytes_lost_on_the_way_end_the_connection_before_scrambled_data(n_missing):
    counts = eeg_counts(41, 300_000, 20_000)
    data, cut = encode_counts(counts), 3 * 41 * 19_000 + 7
    with served(data[:cut] + data[cut + n_missing :], "channels=32") as source:
        source.open(PATIENCE_S)
        assert_array_equal(np.array(read_all(source))[:, :-1] * 32, counts[:19_000, :-1])


@pytest.mark.parametrize("seed", range(8))
def test_random_bytes_are_refused(seed):
    data = np.random.default_rng(seed).bytes(10 ** (1 + seed % 4) * 9)
    with served(data, "channels=2&ex=0") as source, pytest.raises(HardwareError, match="sends no"):
        source.open(PATIENCE_S)


def test_a_server_that_sends_nothing_is_named():
    with (
        served(b"", "channels=32", hang_up=False) as source,
        pytest.raises(HardwareError, match=r"ActiView at biosemi://127.* sent no samples"),
    ):
        source.open(0.2)


def test_the_128_channel_cap_has_positions():
    stream = Layout().stream()
    assert (len(stream.channels), stream.names[127:129]) == (137, ["D32", "EX1"])
    positions_m = np.array([channel.position_m for channel in stream.channels[:128]])
    assert positions_m[:, 2].argmax() == stream.names.index("A1")
    assert stream.picks("stim") == [136]


def test_the_study_names_types_and_places_the_channels():
    study = {
        "montage": "biosemi64",
        "rename_channels": {"EX1": "M1", "EX3": "VEOG"},
        "channel_types": {"EX4": "emg"},
        "photodiode_channel": "EX8",
    }
    with acquiring("emulator://biosemi?channels=64", **study) as acquisition:
        channels = {channel.name: channel for channel in acquisition.stream.channels}
    assert list(channels)[:2] == ["Fp1", "AF7"]
    assert channels["Fp1"].position_m[1] > 0.07
    kinds = [channels[name].kind for name in ("M1", "EX2", "VEOG", "EX4", "EX8", "Status")]
    assert kinds == ["eeg", "misc", "eog", "emg", "misc", "stim"]


def test_the_largest_system_is_taken():
    with acquiring("emulator://biosemi?channels=256&rate=16384") as acquisition:
        assert (len(acquisition.stream.channels), acquisition.stream.rate_hz) == (265, 16384)


def test_cms_and_battery_raise_alarms():
    with (
        create_emulator("emulator://biosemi?channels=8") as emulator,
        acquiring(emulator.address) as acquisition,
    ):
        assert acquisition.health().cms_in_range is True
        emulator.cms_in_range, emulator.battery_low = False, True
        wait_until(lambda: {"cms", "battery"} <= alarms_of(acquisition).keys())
        health = acquisition.health()
    assert (health.cms_in_range, health.battery_low) == (False, True)
