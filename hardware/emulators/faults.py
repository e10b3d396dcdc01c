"""The ways in which an emulator can misbehave."""

from dataclasses import dataclass

Span = tuple[float, float]
"""(start_s, duration_s), counted from the emulator's first sample."""


@dataclass(frozen=True)
class Faults:
    fragment_bytes: int = 0
    """Send in pieces of random size up to this, cut anywhere."""
    burst_s: float = 0.0
    """Hold the data back and send it at this interval."""
    drift_ppm: float = 0.0
    """How much faster than its nominal rate the amplifier samples."""
    stalls: tuple[Span, ...] = ()
    """The network holds the data, then delivers all of it."""
    drops: tuple[Span, ...] = ()
    """Samples vanish inside the amplifier, and nothing on the wire says so."""
    disconnections: tuple[Span, ...] = ()
    """The connection closes, and the samples of that span are lost."""

    def release_s(self, ready_s: float) -> float:
        """When a packet that is complete at `ready_s` goes out."""
        if self.burst_s:
            ready_s += -ready_s % self.burst_s
        for start_s, duration_s in sorted(self.stalls):
            if start_s <= ready_s < start_s + duration_s:
                ready_s = start_s + duration_s
        return ready_s
