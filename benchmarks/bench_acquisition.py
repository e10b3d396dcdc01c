"""What recording costs while it runs, and whether the largest BioSemi loses anything.

CPU: another process sends 137 channels at 2048 Hz in real time, 16 samples a packet. Wordlock
records the LSL stream to disk and filters it with the online chain, stepped as the online thread
steps it. MNE-LSL's StreamLSL takes the same stream at the same polling interval with the same
band-pass and notch, and records nothing. Its cost grows with its buffer, so the target is judged
against a small one of 2 s; one of 10 s, which is what our chain keeps, is shown too. A second row
adds all else that the online thread does (electrode quality, blinks), on ActiView's bytes. Each
runs in a fresh process; the figure is all its threads' CPU time over wall time, for 5 s after 2 s
of warming up. That varies from run to run, so the first row is the median of seven rounds in turn.

Loss: the ActiView emulator sends 265 channels at 16,384 Hz for 7 s, in real time, and the file
is compared with what was sent, count for count.
"""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from wordlock.analysis.online.chain import HISTORY_S, CausalChain
from wordlock.analysis.online.settings import OnlineSettings
from wordlock.analysis.online.thread import OnlineThread
from wordlock.analysis.online.updates import OnlineFailure
from wordlock.hardware.acquisition import Acquisition
from wordlock.hardware.emulators.create import create_emulator
from wordlock.hardware.lsl import THIS_COMPUTER_ONLY, now_s
from wordlock.hardware.publish import eeg_outlet
from wordlock.hardware.recording.reader import open_recording
from wordlock.hardware.settings import AmplifierSettings
from wordlock.hardware.sources.actiview_wire import UV_PER_COUNT, Layout
from wordlock.hardware.sources.address import create_source
from wordlock.hardware.sources.lsl_stream import POLL_S
from wordlock.hardware.stream import StreamInfo

from .harness import Row

WARM_UP_S, MEASURED_S = 2, 5
N_ROUNDS = 7
USUAL, LARGEST = Layout(), Layout(256, rate=16384)
PACKET_SAMPLES = 16
MAINS_HZ = 50
STEP_S = 0.1


class Cycle:
    """A signal that costs its sender next to nothing: a prime number of samples, over and over."""

    def __init__(self, n_channels: int) -> None:
        counts = np.random.default_rng(0).integers(-640, 640, (10_007, n_channels))
        self._table_uv = (counts * UV_PER_COUNT).astype(np.float32)
        self._n_given = 0

    def __call__(self, times_s: NDArray) -> NDArray[np.float32]:
        rows = np.arange(self._n_given, self._n_given + len(times_s))
        self._n_given += len(times_s)
        return self._table_uv.take(rows, axis=0, mode="wrap")


def send_actiview(pipe: Connection, layout: Layout) -> None:
    address = f"emulator://biosemi?channels={layout.channels}&rate={layout.rate}"
    with create_emulator(address, Cycle(layout.n_values - 1)) as emulator:
        pipe.send(emulator.address)
        pipe.recv()
    pipe.send(emulator.n_sent)


def send_lsl(pipe: Connection, layout: Layout) -> None:
    name, signal = uuid4().hex, Cycle(layout.n_values - 1)
    with closing(eeg_outlet(name, layout.stream())) as outlet:
        pipe.send(f"lsl://{name}")
        times_s = now_s() + np.arange(PACKET_SAMPLES) / layout.rate
        while not pipe.poll(max(times_s[-1] - now_s(), 0)):
            status = np.full((PACKET_SAMPLES, 1), 0x98FF00, np.float32)
            outlet.push(np.hstack([signal(times_s), status]), times_s)
            times_s = times_s + PACKET_SAMPLES / layout.rate


@contextmanager
def sending(send: Callable, layout: Layout) -> Iterator[tuple[str, Connection]]:
    ours, theirs = get_context("spawn").Pipe()
    sender = get_context("spawn").Process(target=send, args=(theirs, layout), daemon=True)
    sender.start()
    try:
        yield ours.recv(), ours
    finally:
        sender.terminate()
        sender.join()


def cpu_share(spend: Callable[[float], None] = time.sleep) -> float:
    spend(WARM_UP_S)
    cpu_s, wall_s = time.process_time(), time.perf_counter()
    spend(MEASURED_S)
    return (time.process_time() - cpu_s) / (time.perf_counter() - wall_s)


@contextmanager
def recording(address: str) -> Iterator[tuple[Acquisition, StreamInfo]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Acquisition(create_source(address), AmplifierSettings()) as acquisition,
    ):
        stream = acquisition.open(30, Path(folder) / "run.xdf")
        assert stream
        yield acquisition, stream
    assert acquisition.health().n_samples > MEASURED_S * stream.rate_hz


def filtering_share(address: str) -> float:
    with recording(address) as (acquisition, stream):
        chain, cursor = CausalChain(stream, OnlineSettings(), MAINS_HZ), acquisition.ring.cursor()

        def filter_for(duration_s: float) -> None:
            for _ in range(round(duration_s / STEP_S)):
                time.sleep(STEP_S)
                if chunk := cursor.read():
                    chain.feed(chunk.samples, chunk.times_s, chunk.after_gap)
                    chain.take_epochs()

        return cpu_share(filter_for)


def online_share(address: str) -> float:
    updates: list[object] = []
    with recording(address) as (acquisition, stream):
        online = OnlineThread(acquisition, stream, OnlineSettings(), MAINS_HZ, None, updates.append)
        online.start()
        share = cpu_share()
        online.stop()
    assert updates and not any(isinstance(update, OnlineFailure) for update in updates)
    return share


def mne_lsl_share(address: str, buffer_s: float = 2) -> float:
    import mne_lsl

    mne_lsl.lsl.set_config_content(THIS_COMPUTER_ONLY)  # It brings a liblsl of its own.
    mne_lsl.set_log_level("error")
    stream = mne_lsl.stream.StreamLSL(bufsize=buffer_s, name=address.removeprefix("lsl://"))
    stream.connect(acquisition_delay=POLL_S, timeout=30)
    stream.filter(OnlineSettings().highpass_hz, OnlineSettings().lowpass_hz, picks="eeg")
    stream.notch_filter(MAINS_HZ, picks="eeg")
    share = cpu_share()
    assert stream.connected and stream.n_new_samples
    stream.disconnect()
    return share


def in_fresh_process(measure: Callable[..., float], *arguments: object) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def largest_row() -> Row:
    with (
        tempfile.TemporaryDirectory() as folder,
        sending(send_actiview, LARGEST) as (address, pipe),
    ):
        path = Path(folder) / "run.xdf"
        with Acquisition(create_source(address), AmplifierSettings()) as acquisition:
            acquisition.open(30, path)
            share, latency_s = cpu_share(), acquisition.health().latency_s
            pipe.send("stop")
            n_sent = pipe.recv()
            time.sleep(0.5)
        expected, n_exact = Cycle(LARGEST.n_values - 1), 0
        for chunk in open_recording(path).chunks(padded=False):
            n_exact += int((chunk[:, :-1] == expected(chunk)).all(axis=1).sum())
    return Row(
        "Record 265 channels at 16,384 Hz",
        f"{n_sent - n_exact} of {n_sent:,} samples lost or changed, {share:.0%} of a core",
        "",
        "none lost",
        n_exact == n_sent
        and n_sent > 0.95 * (WARM_UP_S + MEASURED_S) * LARGEST.rate
        and (latency_s or 0) < 1,
    )


def run() -> Iterable[Row]:
    with sending(send_lsl, USUAL) as (address, _):
        sides = filtering_share, mne_lsl_share
        rounds = np.array([[in_fresh_process(s, address) for s in sides] for _ in range(N_ROUNDS)])
        peer_with_history = in_fresh_process(mne_lsl_share, address, HISTORY_S)
    (ours, peer), ratios = np.median(rounds, axis=0), rounds[:, 1] / rounds[:, 0]
    yield Row(
        "Record and filter 137 channels at 2048 Hz",
        f"{ours:.1%} of a core ({peer / ours:.1f}×; rounds {min(ratios):.1f}–{max(ratios):.1f}×)",
        f"MNE-LSL {peer:.1%} ({peer_with_history:.1%} keeping {HISTORY_S:g} s as we do)",
        "5%, 2×",
        ours <= min(0.05, peer / 2),
    )
    with sending(send_actiview, USUAL) as (address, _):
        ours = in_fresh_process(online_share, address)
    job = "Record 137 channels at 2048 Hz with the whole online thread"
    yield Row(job, f"{ours:.1%} of a core", "", "5%", ours <= 0.05)
    yield largest_row()
