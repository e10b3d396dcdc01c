"""Kills recorders at random moments and prints what each lost: python -m tests.hardware.kills N"""

import json
import mmap
import os
import signal
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.stream import Block, Channel, StreamInfo

RATE_HZ, PACKET = 2048, 16
STREAM = StreamInfo("killed", RATE_HZ, tuple(Channel(f"Ch{n}") for n in range(137)))


def samples_at(start, stop):
    return (np.arange(start, stop)[:, None] * 137 + np.arange(137)).astype(np.float32)


def record_for_ever(path, n_received):
    recorder, start_s = Recorder(path, STREAM), time.monotonic()
    while os.getppid() != 1:
        at = int(n_received[0])
        times_s = start_s + np.arange(at, at + PACKET) / RATE_HZ
        time.sleep(max(times_s[-1] - time.monotonic(), 0))
        n_received[0] += PACKET
        recorder.write_block(Block(samples_at(at, at + PACKET), times_s[-1]), times_s)


def kill_one(path, delay_s):
    """The seconds that were received and are not in the file. What is in it must be exact."""
    n_received = np.frombuffer(mmap.mmap(-1, 8), np.int64)
    if not (child := os.fork()):
        try:
            record_for_ever(path, n_received)
        finally:
            os._exit(1)
    deadline_s = time.monotonic() + 60
    while not n_received[0] and time.monotonic() < deadline_s:
        time.sleep(0.002)
    time.sleep(delay_s)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    recording = open_recording(path)
    assert recording.damage.unfinished and n_received[0]
    assert np.array_equal(
        recording.read(0, recording.n_samples), samples_at(0, recording.n_samples)
    )
    return (int(n_received[0]) - recording.n_samples) / RATE_HZ


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        delays_s = np.random.default_rng(0).uniform(0.08, 0.25, int(sys.argv[1]))
        print(json.dumps([kill_one(Path(folder, f"{n}.xdf"), s) for n, s in enumerate(delays_s)]))
