import os
import sys
from contextlib import closing, contextmanager
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from wordlock.hardware.emulators.cable import TriggerCable
from wordlock.hardware.emulators.create import create_emulator
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.settings import TriggerSettings
from wordlock.hardware.status import TriggerFinder, status_faults, trigger_channel
from wordlock.hardware.stream import Channel, StreamInfo
from wordlock.hardware.triggers import boxes, probe
from wordlock.hardware.triggers.boxes import NoBox, open_trigger_box
from wordlock.hardware.triggers.codes import code_for, codebook
from wordlock.hardware.triggers.probe import check_triggers

from ..waiting import wait_until
from .sources.rigs import PATIENCE_S, acquiring

BIOSEMI = StreamInfo("BioSemi", 2048, (Channel("Status", "stim"),), "biosemi")
needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


def find(words, cuts=()):
    finder = TriggerFinder(BIOSEMI)
    pieces = [words[start:stop] for start, stop in pairwise([0, *sorted(cuts), len(words)])]
    return [trigger for piece in pieces for trigger in finder.feed(piece)] + finder.flush()


@contextmanager
def wired(box):
    """A trigger box whose cable feeds an emulated BioSemi, which is being acquired."""
    with (
        create_emulator("emulator://biosemi?channels=8&ex=0") as emulator,
        TriggerCable(emulator, box) as cable,
        acquiring(emulator.address) as acquisition,
        closing(open_trigger_box(TriggerSettings(box=box, port=cable.port))) as opened,
    ):
        yield opened, cable, acquisition


def test_a_code_is_one_event_among_idle_lines_and_toggling_health_bits():
    words = np.full(40, 0x98FF00)
    words[10:26] |= 202
    words[::3] ^= 1 << 20
    words[15:] |= 1 << 22
    assert find(words) == [(10, 202)]
    assert status_faults(BIOSEMI, words[:, None].astype("float32")) == {"cms": 14, "battery": 25}


@given(st.sets(st.integers(0, 5)))
def test_a_settling_code_is_one_event_wherever_blocks_split(cuts):
    assert find([0, 16, 17, 17, 0], cuts) == [(1, 17)]


@pytest.mark.parametrize(
    ("words", "triggers"),
    [
        ([0, 17, 17, 1, 0], [(1, 17)]),
        ([0, 5, 0, 5, 0], [(1, 5), (3, 5)]),
        ([0, 1, 1, 2, 2], [(1, 1), (3, 2)]),
        ([9, 9, 0, 0, 3], [(4, 3)]),
    ],
)
def test_tails_brief_pulses_steps_and_edges(words, triggers):
    assert find(words) == triggers


@given(st.lists(st.sampled_from([0, 0, 1, 16, 17]), max_size=30), st.sets(st.integers(0, 30)))
def test_triggers_never_depend_on_the_blocks(words, cuts):
    assert find(words, cuts) == find(words)


@pytest.mark.parametrize(
    ("pattern", "faults"), [("biosemi64_1s.bdf", set()), ("MK2_speedmode0_*.bdf", {"cms"})]
)
def test_real_status_words_are_understood(data_dir, pattern, faults):
    recording = open_recording(next(data_dir.glob(f"bdf/{pattern}")))
    assert status_faults(recording.stream, recording.read(0, 2048)).keys() == faults


def test_beats_has_no_trigger_input_but_reports_misreads():
    beats = StreamInfo("BEATS", 250, (Channel("Cz"), Channel("Status1", "stim")), "beats")
    assert trigger_channel(beats) is None
    assert status_faults(beats, np.array([[0, 0xC00000], [0, 0x600000]])) == {"converter": 1}


@needs_pty
@pytest.mark.parametrize(
    ("box", "baud", "latches"),
    [
        ("biosemi", 115_200, False),
        ("mmbt-s", 9600, False),
        ("mmbt-s-latched", 9600, True),
        ("triggerbox", 115_200, True),
        ("triggerbox-plus", 2_000_000, True),
    ],
)
def test_codes_sent_at_once_reach_the_status_channel_one_by_one(box, baud, latches):
    import termios

    codes, found = [49, 49, 10, 13, 255], []
    with wired(box) as (opened, cable, acquisition):
        cursor, finder = acquisition.ring.cursor(), TriggerFinder(acquisition.stream)
        finder.feed([0])
        for code in [0, *codes]:
            opened.send(code)
        while len(found) < len(codes):
            found += finder.feed(cursor.read(PATIENCE_S).samples[:, -1])
        port = os.open(cable.port, os.O_RDONLY | os.O_NOCTTY)
        assert termios.tcgetattr(port)[5] == getattr(termios, f"B{baud}", baud)
        os.close(port)
        opened.close()
        expected = [0, 49, 0, 49, 0, 10, 0, 13, 0, 255, 0] if latches else codes
        wait_until(lambda: len(cable.received) >= len(expected))
    assert [trigger.code for trigger in found] == codes
    assert [byte for _, byte in cable.received] == expected


@needs_pty
def test_sending_never_waits_for_a_pulse_or_for_a_box_that_reads_nothing():
    box_end, computer_end = os.openpty()
    settings = TriggerSettings(box="triggerbox", port=os.ttyname(computer_end), pulse_ms=20)
    with closing(open_trigger_box(settings)) as box:
        for _ in range(100_000):  # Over half an hour of pulses, if each were waited for.
            box.send(1)
    assert set(os.read(box_end, 4096)) == {0, 1}
    os.close(box_end)
    os.close(computer_end)


@needs_pty
def test_an_unplugged_box_is_reported_and_found_again(tmp_path, monkeypatch):
    monkeypatch.setattr(boxes, "REOPEN_INTERVAL_S", 0.02)
    port = tmp_path / "ttyUSB0"
    with closing(create_emulator("emulator://biosemi?channels=8")) as emulator:
        with TriggerCable(emulator) as cable:
            port.symlink_to(cable.port)
            box = open_trigger_box(TriggerSettings(box="biosemi", port=str(port)))
            port.unlink()
        box.send(1)
        assert "Replug it" in box.failure
        with TriggerCable(emulator) as cable, closing(box):
            port.symlink_to(cable.port)
            wait_until(lambda: not box.failure)
            box.send(2)
            assert wait_until(lambda: cable.received)[0][1] == 2


@needs_pty
def test_the_check_passes_a_good_cable_and_names_a_dead_one(monkeypatch):
    monkeypatch.setattr(probe, "INTERVAL_S", 0.02)
    with wired("biosemi") as (box, _, acquisition):
        check_triggers(box, acquisition, PATIENCE_S)
        with pytest.raises(HardwareError, match="No trigger arrived on Status"):
            check_triggers(NoBox(), acquisition, 0.1)


@needs_pty
def test_the_check_finds_a_loose_wire(monkeypatch):
    monkeypatch.setattr(probe, "INTERVAL_S", 0.02)
    with wired("biosemi") as (box, _, acquisition):
        send = box.send
        box.send = lambda code: send(code & ~4)
        with pytest.raises(HardwareError, match=r"but \[1, 2, 8, .* arrived"):
            check_triggers(box, acquisition, 1)


def test_a_missing_port_is_explained(tmp_path):
    with pytest.raises(HardwareError, match="cannot be opened: plug it in"):
        open_trigger_box(TriggerSettings(box="biosemi", port=str(tmp_path / "absent")))
    with pytest.raises(ValidationError, match="needs a port"):
        TriggerSettings(box="biosemi")


def test_the_most_specific_code_is_sent_and_the_codebook_explains_it():
    settings = TriggerSettings(
        box="biosemi",
        port="COM3",
        message_code=0,
        condition_codes={"related": 10, "unrelated": 10},
        target_codes={"related": 11},
    )
    screens = [("word",), ("word", "related"), ("word", "related", True), ("word", "other", True)]
    screens += [("fixation", "related"), ("blank",), ("message",)]
    assert [code_for(settings, *screen) for screen in screens] == [1, 10, 11, 2, 4, 0, 0]
    assert code_for(TriggerSettings(), "word") == 0
    book = codebook(settings)
    assert list(book) == [1, 2, 3, 4, 5, 7, 10, 11]
    assert book[11] == "target word in condition related"
    assert "condition related; " in book[10]
