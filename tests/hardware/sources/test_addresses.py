from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordlock.hardware.errors import HardwareError
from wordlock.hardware.sources.address import create_source
from wordlock.hardware.sources.board import count_lost

from .rigs import acquiring


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("biosemy://localhost", "Closest: 'biosemi'"),
        ("beats://localhost:8080", r"add the rate.*\?rate=250"),
        ("beats://localhost?rate=300", "one of 250, 500, 1000, 2000, 4000"),
        ("beats://localhost?rate=250&rate=500", "given twice"),
        ("beats://localhost:99999?rate=250", "port from 1 to 65535"),
        ("beats://?rate=250", "give a host"),
        ("beats://[::1?rate=250", "give a host"),
        ("beats://a..b?rate=250", "give a host"),
        ("beats:/localhost:8080?rate=250", "starts like beats://"),
        ("biosemi://localhost?chanels=64", "Closest: 'channels'"),
        ("biosemi://localhost?channels=²", "whole number from 0 to 256"),
        ("biosemi://localhost?ex=-1", "whole number from 0 to 8"),
        ("lsl://", "give the stream's name"),
        ("lsl://" + "x" * 3000, "at most 2000 characters"),
        ("brainflow://citon", "Closest: 'cyton'"),
        ("brainflow://cyton?ip_port=many", "whole number"),
        ("emulator://beats?channels=12", "one of 8, 16, 24, 32"),
        ("emulator://bio", "no such emulator"),
        ("", "address of an amplifier"),
    ],
    ids=lambda text: text[:40],
)
def test_a_wrong_address_says_how_to_fix_it(address, words):
    with pytest.raises(HardwareError, match=words):
        create_source(address)


PIECES = [*"?&=:/[]@#% ", "%00", "%ff", "\0", "\udcff", "é", "-1", "0", "250", "1e3", "::1"]
PIECES += ["localhost", "beats", "synthetic", "rate=", "channels=", "names=", "master_board="]


@settings(max_examples=400)
@given(
    st.sampled_from(["beats", "biosemi", "lsl", "brainflow", "emulator", "", "BEATS"]),
    st.lists(st.sampled_from(PIECES), max_size=8),
)
def test_any_address_makes_a_source_or_is_refused(scheme, pieces):
    """Nothing is opened, so nothing is contacted."""
    with suppress(HardwareError):
        create_source(f"{scheme}://{''.join(pieces)}").close()


def test_an_address_may_be_typed_loosely():
    with acquiring(" Emulator://BioSemi/?Channels=8& EX=2 &rate=2048 ") as acquisition:
        assert acquisition.stream.names[7:] == ["A8", "EX1", "EX2", "Status"]


def test_brainflows_synthetic_board_has_names_and_positions():
    with acquiring("brainflow://synthetic") as acquisition:
        stream = acquisition.stream
    assert (len(stream.picks("eeg")), stream.rate_hz, stream.names[0]) == (16, 250, "Fz")
    assert all(channel.position_m for channel in stream.channels[:16])


def test_a_one_byte_counter_shows_losses_across_its_wrap():
    assert count_lost(np.array([254.0, 255, 0, 3]), 252, 1).tolist() == [1, 0, 0, 2]
    assert count_lost(np.array([252.0, 254, 2]), None, 2).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"rename_channels": {"EX9": "M1"}}, "names 'EX9', which the amplifier lacks"),
        ({"rename_channels": {"EX1": "A1"}}, "two channels named 'A1'"),
        ({"channel_types": {"VEOG": "eog"}}, "no channel 'VEOG'"),
        ({"channel_names": [f"E{n}" for n in range(40)]}, "names 40 channels"),
        ({"photodiode_channel": "Erg1"}, "photodiode_channel names 'Erg1'"),
        ({"montage": "biosemi46"}, "biosemi"),
    ],
)
def test_settings_that_do_not_fit_the_amplifier_are_refused(study, words):
    with (
        pytest.raises(HardwareError, match=words),
        acquiring("emulator://biosemi?channels=8", **study),
    ):
        pass
