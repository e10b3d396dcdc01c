"""Ends a source after a set length of signal, its known gaps included."""

from dataclasses import replace

from ..stream import Block, Source, StreamInfo


class Timed:
    def __init__(self, source: Source, duration_s: float) -> None:
        self._source = source
        self._duration_s = duration_s
        self._rate_hz = 0.0
        self._n_taken = 0
        self._last_arrival_s: float | None = None
        self._was_reopened = False

    def open(self, timeout_s: float) -> StreamInfo:
        stream = self._source.open(timeout_s)
        self._was_reopened = self._last_arrival_s is not None
        self._rate_hz = self._rate_hz or stream.rate_hz
        return stream

    def read(self, timeout_s: float) -> Block | None:
        n_in_all = max(round(self._duration_s * self._rate_hz), 1)
        if self._n_taken >= n_in_all:
            raise EOFError
        block = self._source.read(timeout_s)
        if block is None:
            return None
        self._n_taken += self._count_missing(block)
        n_wanted = n_in_all - self._n_taken
        if n_wanted <= 0:
            raise EOFError
        self._n_taken += len(block.samples)
        if len(block.samples) <= n_wanted:
            return block
        # The arrival belongs to the last sample, so it moves back with the cut.
        arrival_s = block.arrival_s - (len(block.samples) - n_wanted) / self._rate_hz
        times_s = None if block.times_s is None else block.times_s[:n_wanted]
        last_s = arrival_s if times_s is None else times_s[-1]
        markers = tuple(marker for marker in block.markers if marker[0] <= last_s)
        return replace(
            block,
            samples=block.samples[:n_wanted],
            arrival_s=arrival_s,
            times_s=times_s,
            markers=markers,
        )

    def close(self) -> None:
        self._source.close()

    def _count_missing(self, block: Block) -> int:
        n_missing = block.n_lost_before
        if self._was_reopened and self._last_arrival_s is not None:
            away_s = block.arrival_s - self._last_arrival_s
            n_missing = max(round(away_s * self._rate_hz) - len(block.samples), 0)
        self._last_arrival_s, self._was_reopened = block.arrival_s, False
        return n_missing
