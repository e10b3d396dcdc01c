"""Simulated runs whose truth is known: an amplifier with its own crystal, behind a bad network."""

from dataclasses import dataclass, field

import numpy as np

from wordlock.hardware.markers import Marker
from wordlock.hardware.recording.writer import Recorder
from wordlock.hardware.stream import Block, Channel, StreamInfo

START_S = 5000.0
IDLE_WORD = 0x98FF00
"""A BioSemi Mk2 with its CMS in range and nothing on inputs 9 to 16."""
CZ = Channel("Cz", position_m=(0.0, 0.0, 0.095))


def reading_markers(n_texts=3, n_words=20, word_s=0.5, seed=0, codes=True):
    """(time_s, Marker) of a run in which the participant sets the pace between the texts."""
    rng, time_s, rows = np.random.default_rng(seed), START_S + 1, []

    def show(kind, code, duration_s, text_id=None, position=None):
        nonlocal time_s
        rows.append((time_s, Marker(kind, len(rows), text_id, position, code * codes)))
        time_s += duration_s + rng.normal(0, 1e-4)

    for text in range(n_texts):
        show("message", 6, rng.uniform(1, 3))
        show("fixation", 4, 1.0, f"t{text}")
        for position in range(1, n_words + 1):
            show("word", 1, word_s, f"t{text}", position)
        show("question", 5, rng.uniform(1, 3), f"t{text}")
    show("end", 7, 0)
    return rows


def session_entry(markers, participant="01", **fields):
    blocks = np.cumsum([marker.kind == "message" for _, marker in markers]) - 1
    return {
        "participant": participant,
        "session": 1,
        "purpose": "real",
        "paradigm": "reading",
        "schedule": [
            {"kind": m.kind, "block": int(block), "text_id": m.text_id}
            for (_, m), block in zip(markers, blocks, strict=True)
        ],
        "words": [
            {"text_id": m.text_id, "position": m.position, "word": f"{m.text_id}w{m.position}"}
            for _, m in markers
            if m.kind == "word"
        ],
    } | fields


@dataclass
class Amplifier:
    """Its first channel counts the samples, so that any sample says which one it is."""

    rate_hz: float = 500.0
    true_rate_hz: float | None = None
    wander_s: float = 0.0
    """How far the crystal strays from a straight line, over half an hour."""
    packet: int = 20
    jitter_s: float = 0.002
    latency_s: float = 0.0
    burst_s: float = 0.0
    losses: dict = field(default_factory=dict)
    """Seconds lost without a sign, by the second at which they begin."""
    stalls: dict = field(default_factory=dict)
    triggers: bool = False
    missed_screens: tuple = ()
    light_lags_s: dict | None = None
    seed: int = 0

    @property
    def stream(self):
        channels = [Channel("Count", "misc", ""), CZ, Channel("Light", "misc")]
        channels += [Channel("Status", "stim", "")] * self.triggers
        return StreamInfo("made", self.rate_hz, tuple(channels), "biosemi" * self.triggers)

    def time_s(self, counts):
        elapsed_s = np.asarray(counts) / (self.true_rate_hz or self.rate_hz)
        return START_S + elapsed_s + self.wander_s * np.sin(2 * np.pi * elapsed_s / 1800)

    def count_at(self, times_s):
        counts = 0
        for _ in range(8):
            counts = counts + (times_s - self.time_s(counts)) * (self.true_rate_hz or self.rate_hz)
        return counts

    def samples(self, markers, duration_s):
        rng, n_samples = np.random.default_rng(self.seed), round(duration_s * self.rate_hz)
        samples = np.zeros((n_samples, 4), np.float32)
        samples[:, 0], samples[:, 3] = np.arange(n_samples), IDLE_WORD
        samples[:, 1:3] = 10 * rng.standard_normal((n_samples, 2), np.float32)
        for time_s, marker in (row for row in markers if isinstance(row[1], Marker)):
            at = int(np.ceil(self.count_at(time_s)))
            if marker.screen not in self.missed_screens and at >= 0:
                samples[at : at + max(round(0.008 * self.rate_hz), 2), 3] += marker.code
            if self.light_lags_s and marker.kind == "word":
                lit = self.count_at(time_s + self.light_lags_s[marker.screen])
                near = np.arange(int(lit) - 4, int(lit + 0.05 * self.rate_hz))
                samples[near, 2] -= 5000 * np.clip((near - lit) / 4 + 0.5, 0, 1)
        return samples[:, : len(self.stream.channels)]

    def blocks(self, markers, duration_s):
        samples = self.samples(markers, duration_s)
        counts = np.arange(len(samples))
        for onset_s, lost_s in self.losses.items():
            counts = counts[
                (counts < onset_s * self.rate_hz) | (counts >= (onset_s + lost_s) * self.rate_hz)
            ]
        packets = counts[: len(counts) // self.packet * self.packet].reshape(-1, self.packet)
        jitters_s = np.random.default_rng(self.seed + 1).exponential(self.jitter_s, len(packets))
        arrivals_s = self.time_s(packets[:, -1]) + self.latency_s + jitters_s
        if self.burst_s:
            arrivals_s = np.ceil(arrivals_s / self.burst_s) * self.burst_s
        for onset_s, stalled_s in self.stalls.items():
            is_held = (arrivals_s > START_S + onset_s) & (
                arrivals_s < START_S + onset_s + stalled_s
            )
            arrivals_s[is_held] = START_S + onset_s + stalled_s
        for packet, arrival_s in zip(packets, np.maximum.accumulate(arrivals_s), strict=True):
            yield Block(samples[packet], arrival_s), self.time_s(packet)

    def record(self, path, markers=(), duration_s=None, session=None, log=(), latency_s=0.0):
        duration_s = duration_s or markers[-1][0] - START_S + 2
        with Recorder(
            path, self.stream, latency_s, "Light" if self.light_lags_s else ""
        ) as recorder:
            write_run(recorder, markers, session, log)
            for block, times_s in self.blocks(markers, duration_s):
                recorder.write_block(block, times_s)
        return path


def write_run(recorder, markers, session=None, log=()):
    if session:
        recorder.write_log(markers[0][0] - 1, "session", session)
    for kind, fields in log:
        recorder.write_log(START_S + 2, kind, fields)
    for time_s, marker in markers:
        recorder.write_marker(time_s, marker if isinstance(marker, str) else marker.encode())


def marker_errors_s(recording, amplifier, truth):
    """How far each marker clear of a gap lies from the sample that was taken at its true time."""
    counts = np.concatenate([chunk[:, 0] for chunk in recording.chunks([0])])
    samples = {event.marker.screen: event.sample for event in recording.events if event.marker}
    errors = []
    for time_s, marker in truth:
        sample = samples[marker.screen]
        if not any(start - 1 <= sample <= stop for start, stop, _ in recording.bad_spans):
            errors.append(counts[int(sample)] + sample % 1 - amplifier.count_at(time_s))
    return np.array(errors) / amplifier.rate_hz


def write_bdf(path, rate_hz, counts, status, names=("Cz", "Pz")):
    """A file as ActiView writes it: one-second records, channel after channel, 24 bits a value."""
    data = np.column_stack([counts, status]).astype("<i4")
    n_records, n = len(data) // rate_hz, data.shape[1]
    rows = [(name, "", "uV", -262144, 262143) for name in names]
    rows.append(("Status", "", "Boolean", -8388608, 8388607))
    columns = [
        *zip(*rows, strict=True),
        *([value] * n for value in (-8388608, 8388607, "", rate_hz, "")),
    ]
    head = f"{'Maria Example':80}{'':80}03.04.2510.11.12"
    head += f"{256 * (n + 1):<8}{'24BIT':44}{n_records:<8}{1:<8}{n:<4}"
    for column, width in zip(columns, (16, 80, 8, 8, 8, 8, 8, 80, 8, 32), strict=True):
        head += "".join(f"{value:<{width}}" for value in column)
    records = data[: n_records * rate_hz].reshape(n_records, rate_hz, n).transpose(0, 2, 1).copy()
    body = records.view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
    path.write_bytes(b"\xffBIOSEMI" + head.encode() + body)
    return path
