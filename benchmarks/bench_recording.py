"""The recorder and the reader, on simulated samples in the system's temporary folder.

Reading: ten minutes of 137 channels at 2048 Hz, in the 40 ms chunks that the recorder writes, from
opening the file to having seen every sample and placed every marker. pyxdf streams the same file
through `on_chunk`, its fastest way; MNE reads two minutes of BDF in pieces of ten seconds.
The audit is `wordlock inspect` in a process of its own on a whole hour of that stream (4 GB).
The day of BEATS goes through the frame decoder, the live clock and the recorder on an injected
clock with drift and jitter. To save time, one in 100 of its 135,000 frames is decoded anew.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import mne
import numpy as np
import psutil
import pyxdf

from tests.hardware.made_runs import IDLE_WORD, write_bdf
from wordlock.hardware.clock.live import LiveClock
from wordlock.hardware.emulators.beats import encode_packet
from wordlock.hardware.markers import Marker
from wordlock.hardware.montages import biosemi_labels
from wordlock.hardware.recording.encoder import Batch, Encoder
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.sources.beats_wire import beats_stream, decode_packet, take_frame
from wordlock.hardware.stream import Block, Channel, StreamInfo

from .harness import Row, best_time_s, command_cost, speed_row

RATE_HZ, PACKET, CHUNK = 2048, 16, 80
NAMES = [*biosemi_labels(128), *(f"EX{number}" for number in range(1, 9))]
STREAM = StreamInfo(
    "BioSemi", RATE_HZ, (*map(Channel, NAMES), Channel("Status", "stim", "")), "biosemi"
)


def run() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        yield _day_of_beats(Path(name, "day.xdf"))
    with TemporaryDirectory() as name:
        yield _xdf_reading(_write_biosemi(Path(name, "short.xdf"), 600))
        yield _bdf_reading(Path(name, "short.bdf"))
    with TemporaryDirectory() as name:
        yield _audit(_write_biosemi(Path(name, "hour.xdf"), 3600))
    losses_s = json.loads(
        subprocess.check_output([sys.executable, "-m", "tests.hardware.kills", "100"])
    )
    worst_s = max(losses_s)
    yield Row("Most lost in 100 kills", f"{worst_s:.3f} s", "", "0.1 s", worst_s <= 0.1)


def _write_biosemi(path: Path, duration_s: int) -> Path:
    rng, encoder = np.random.default_rng(0), Encoder()
    noise = 10 * rng.standard_normal((51 * CHUNK, 137), np.float32)
    noise[:, -1] = IDLE_WORD + (np.arange(len(noise)) < PACKET)
    with path.open("wb") as file:
        file.write(encoder.start(STREAM, 0.0, "", None))
        for at in range(0, duration_s * RATE_HZ, CHUNK):
            times_s, row = np.arange(at, at + CHUNK) / RATE_HZ, at % len(noise)
            arrivals_s = times_s[PACKET - 1 :: PACKET] + rng.uniform(0, 0.003, CHUNK // PACKET)
            blocks = [(s, at + k * PACKET, PACKET, 0, 0, 0) for k, s in enumerate(arrivals_s)]
            markers = [] if row else [(times_s[0], Marker("word", at, "t", at + 1, 1).encode())]
            file.write(
                encoder.encode(Batch([noise[row : row + CHUNK]], [times_s], blocks, markers))
            )
        file.write(encoder.finish())
    return path


def _read_all(path: Path) -> None:
    recording = open_recording(path)
    assert sum(map(len, recording.chunks())) == recording.n_samples and recording.events


def _xdf_reading(path: Path) -> Row:
    nothing = np.zeros(0)

    def drop(values: np.ndarray, stamps: np.ndarray, header: dict, stream_id: int) -> tuple:
        is_text = isinstance(values, list)
        return (values, stamps, header) if is_text else (values[:0].copy(), nothing, header)

    peer_s = best_time_s(lambda: pyxdf.load_xdf(path, on_chunk=drop, verbose=False), 1)
    ours_s = best_time_s(lambda: _read_all(path), 2)
    return speed_row("Read 10 min of XDF, 137 channels at 2048 Hz", ours_s, "pyxdf", peer_s, 2)


def _bdf_reading(path: Path) -> Row:
    counts = np.random.default_rng(0).integers(-9999, 9999, (120 * RATE_HZ, 136), np.int32)
    write_bdf(path, RATE_HZ, counts, IDLE_WORD + (np.arange(len(counts)) % 2048 < 16), NAMES)

    def with_mne() -> None:
        raw = mne.io.read_raw_bdf(path, verbose="error")
        for start in range(0, raw.n_times, 10 * RATE_HZ):
            raw.get_data(start=start, stop=start + 10 * RATE_HZ)

    ours_s, peer_s = best_time_s(lambda: _read_all(path), 2), best_time_s(with_mne, 2)
    return speed_row("Read 2 min of BDF, 137 channels at 2048 Hz", ours_s, "MNE", peer_s, 2)


def _audit(path: Path) -> Row:
    cost = command_cost("inspect", path, "--json")
    report = json.loads(cost.output)
    assert report["n_samples"] == 3600 * RATE_HZ and not report["gaps"]
    return Row("Audit an hour of 137 channels at 2048 Hz", str(cost), "", "1 GB", cost.peak_gb < 1)


def _day_of_beats(path: Path) -> Row:
    rng, clock, memory_bytes = np.random.default_rng(0), LiveClock(250), []
    frames = [encode_packet(n, 50 * rng.standard_normal((160, 32))) for n in range(7)]
    n_packets, sent_sum = 24 * 3600 * 250 // 160, 0
    with Recorder(path, beats_stream(250, 32, 4)) as recorder:
        for number, jitter_s in enumerate(rng.exponential(0.005, n_packets).tolist()):
            if number % 100 == 0:
                samples = decode_packet(take_frame(bytearray(frames[number % 7]))).samples
                checksum = _checksum(samples.astype(recorder.stream.dtype))
            block = Block(samples, 0.64 * (1 + 19e-6) * number + jitter_s)
            recorder.write_block(block, clock.date(block))
            sent_sum += checksum
            if number % 100 == 0:
                # The injected clock stands still while the disk catches up, as real time would.
                recorder.wait_until_written()
            if number % (n_packets // 24) == 0:
                memory_bytes.append(psutil.Process().memory_info().rss)
    recording = open_recording(path)
    n_lost = 160 * n_packets - recording.timeline.n_stored
    is_exact = sum(map(_checksum, recording.chunks())) == sent_sum and not recording.timeline.gaps
    growth_mb = (max(memory_bytes[2:]) - memory_bytes[1]) / 1e6
    ours = f"{n_lost} samples lost, {clock.n_gaps} false gaps, {growth_mb:+.1f} MB after hour 1"
    met = is_exact and not (n_lost or clock.n_gaps) and growth_mb < 20
    return Row("Record 24 h of BEATS, 32 channels at 250 Hz", ours, "", "no loss, flat memory", met)


def _checksum(samples: np.ndarray) -> int:
    return int(np.ascontiguousarray(samples).view(np.uint32).sum(dtype=np.uint64))
