import json
import socket
import struct
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from wordlock.hardware.emulators.base import free_port
from wordlock.hardware.emulators.beats import encode_packet
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.sources import beats, beats_listener
from wordlock.hardware.sources.address import create_source
from wordlock.hardware.sources.beats_wire import FrameError, decode_packet, take_frame
from wordlock.hardware.sources.reconnecting import Reconnecting

from ...waiting import wait_until
from .rigs import BEATS_STEP_UV, PATIENCE_S, acquiring

# Written out from the protocol, not by the emulator.
BODY = (
    b'{"pkgnum": 7, "dec_data": [[2.2e-08, -2.2e-08, 0.1875, -0.187500022, 0.0, 4.5e-08, '
    b"0.000100002, -0.000999995], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 6.7e-08]], "
    b'"time_stamp": ["2022-08-06 12:00:00.000001"], "status": [[12582912], [12582913]]}'
)
COUNTS = [[1, -1, 8388607, -8388608, 0, 2, 4474, -44739], [0, 0, 0, 0, 0, 0, 0, 3]]


def frame(number=1, n_channels=8, **changes):
    fields = json.loads(BODY) | {"pkgnum": number, "dec_data": [[number / 1e6] * n_channels] * 2}
    body = json.dumps(fields | changes).encode()
    return struct.pack("<i", len(body)) + body


@pytest.fixture
def pc():
    """A listening source, and a function that connects to it and sends."""
    port = free_port()
    source = Reconnecting(create_source(f"beats://127.0.0.1:{port}?rate=250"))
    with ExitStack() as stack:
        stack.callback(source.close)
        with pytest.raises(HardwareError, match="did not connect"):
            source.open(0)

        def call(data):
            link = stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE_S))
            link.sendall(data)
            return link

        yield source, call


def next_block(source):
    return wait_until(lambda: source.read(0.01))


def test_bytes_written_by_hand_decode_to_their_counts():
    received = bytearray(bytes([len(BODY), 0, 0, 0]) + BODY + b"\x05\x00")
    packet = decode_packet(take_frame(received))
    assert (packet.number, packet.n_electrodes, packet.n_chips) == (7, 8, 1)
    assert_array_equal(np.rint(packet.samples[:, :8] / BEATS_STEP_UV), COUNTS)
    assert_allclose(packet.samples[0, :3], [0.022, -0.022, 187_500])
    assert packet.samples[:, 8].tolist() == [0xC00000, 0xC00001]
    assert take_frame(received) is None
    assert received == b"\x05\x00"


def test_the_emulator_writes_those_same_bytes():
    sent = encode_packet(7, np.array(COUNTS) * BEATS_STEP_UV)
    assert sent[:4] == bytes([len(BODY), 0, 0, 0])
    assert sent[4:].partition(b'["20')[0] == BODY.partition(b'["20')[0]
    assert sent.endswith(b'"], "status": [[12582912], [12582912]]}')


def test_a_numeric_time_stamp_is_accepted():
    assert decode_packet(frame(time_stamp=[1659787200.5])[4:]).number == 1


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


def decodes_or_is_refused(body):
    with suppress(FrameError):
        packet = decode_packet(body)
        assert np.isfinite(packet.samples).all()
        assert min(len(packet.samples), packet.n_electrodes, packet.n_chips) > 0


@settings(max_examples=80)
@given(st.sampled_from(["pkgnum", "dec_data", "status"]), JSON)
def test_any_field_decodes_or_is_refused(key, value):
    decodes_or_is_refused(frame(**{key: value})[4:])


@settings(max_examples=150)
@given(st.integers(0, len(BODY)), st.integers(0, 8), st.binary(max_size=4))
def test_any_damage_decodes_or_is_refused(start, length, garbage):
    decodes_or_is_refused(BODY[:start] + garbage + BODY[start + length :])


@pytest.mark.parametrize(
    "body",
    [
        b"[" * 100_000,
        b"[]",
        BODY.replace(b"0.1875", b"NaN"),
        BODY.replace(b"0.1875", b"1e999"),
        BODY.replace(b"0.1875", b"1" * 400),
        BODY.replace(b"0.1875, ", b""),
        BODY.replace(b"0.1875", b"null"),
        BODY.replace(b", [12582913]", b""),
        frame(dec_data=[[], []])[4:],
        frame(dec_data=["12", "34"])[4:],
        frame(n_channels=257)[4:],
    ],
    ids=range(11),
)
def test_malformed_packets_are_refused(body):
    with pytest.raises(FrameError):
        decode_packet(body)


@pytest.mark.parametrize("head", [b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\0\0", b"GET "])
def test_an_absurd_length_is_refused_from_its_four_bytes(pc, head, monkeypatch):
    monkeypatch.setattr(beats, "AFTER_STRANGER_S", 0)
    source, call = pc
    stranger = call(head)
    with pytest.raises(HardwareError, match="was sent a frame length of"):
        source.open(PATIENCE_S)
    assert stranger.recv(1) == b""


def test_the_real_sender_gets_in_behind_strangers(pc):
    source, call = pc
    call(b"")
    call(b"GET / HTTP/1.1\r\n")
    call(frame(n_channels=24))
    assert len(source.open(PATIENCE_S).picks("eeg")) == 24


def test_the_counter_shows_losses_and_restarts(pc):
    source, call = pc
    damaged = frame(5).replace(b"dec_data", b"dec_d\xffta")
    call(b"".join([frame(1), frame(4), damaged, frame(6), frame(1), frame(2**39), frame(3)]))
    source.open(PATIENCE_S)
    blocks = [next_block(source) for _ in range(6)]
    assert [block.n_lost_before for block in blocks] == [0, 4, 2, 0, 0, 0]
    assert [block.new_segment for block in blocks] == [False] * 3 + [True] * 3


def test_strangers_cannot_displace_a_silent_sender(pc, monkeypatch):
    monkeypatch.setattr(beats_listener, "ABANDONED_AFTER_S", 0)
    source, call = pc
    pi = call(frame(1))
    source.open(PATIENCE_S)
    next_block(source)
    for data in [b"", frame(9)[:-1], b"\xff\xff\xff\x7f"] * 4:
        call(data)
        assert source.read(0.01) is None
    pi.sendall(frame(2))
    block = next_block(source)
    assert (block.samples[0, 0], block.new_segment) == (2, False)


def test_a_restarted_pi_replaces_its_dead_connection(pc, monkeypatch):
    monkeypatch.setattr(beats_listener, "ABANDONED_AFTER_S", 0.05)
    source, call = pc
    call(frame(8) + frame(9)[:50])
    source.open(PATIENCE_S)
    next_block(source)
    call(frame(1))
    block = next_block(source)
    assert (block.samples[0, 0], block.new_segment) == (1, True)


def test_a_sender_that_returns_with_other_channels_is_not_mixed_in(pc):
    source, call = pc
    call(frame(1)).close()
    source.open(PATIENCE_S)
    next_block(source)
    call(frame(1, n_channels=16))
    wait_until(lambda: source.read(0.01) is None and "other channels" in source.trouble)


def test_a_silent_sender_is_named(pc):
    source, call = pc
    call(b"")
    with pytest.raises(HardwareError, match="BEATS connected but sent no samples"):
        source.open(0.2)


def test_a_taken_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as other:
        source = create_source(f"beats://127.0.0.1:{other.getsockname()[1]}?rate=250")
        with pytest.raises(HardwareError, match="another program has that port"):
            source.open(0)


@pytest.mark.parametrize(("n_channels", "rate_hz"), [(8, 250), (16, 1000), (24, 2000), (32, 4000)])
def test_every_size_of_board(n_channels, rate_hz):
    with acquiring(f"emulator://beats?channels={n_channels}&rate={rate_hz}&packet=50") as running:
        stream = running.stream
    assert (len(stream.picks("eeg")), stream.rate_hz) == (n_channels, rate_hz)
    assert len(stream.picks("stim")) == n_channels // 8
    assert all(channel.position_m for channel in stream.channels[:n_channels])
