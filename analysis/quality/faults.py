"""The faults that an electrode can have, worst first, and what to do about each."""

from dataclasses import dataclass
from typing import Literal

FaultKind = Literal[
    "saturated", "flat", "offset", "hum", "noisy", "bridged", "drifting", "uncorrelated"
]
CapFault = Literal["same_signal", "reference_hum"]

WORDING: dict[FaultKind, tuple[str, str]] = {
    "saturated": ("saturated", "reseat the electrode"),
    "flat": ("flat", "check the lead and its plug"),
    "offset": ("large offset", "add gel, or swap the electrode"),
    "hum": ("mains hum", "add gel"),
    "noisy": ("noisy", "add gel, or ask them to relax"),
    "bridged": ("bridged", "wipe off the gel between them"),
    "drifting": ("drifting", "let it settle, or cool the room"),
    "uncorrelated": ("unlike its neighbours", "check that it touches the scalp"),
}
"""Each fault's name and advice. A channel with several faults is given the first."""

CAP_WORDING: dict[CapFault, str] = {
    "same_signal": "Every channel shows the same signal: turn off the amplifier's test signal",
    "reference_hum": "Mains hum on every channel: add gel to the reference and the ground",
}


@dataclass(frozen=True)
class Fault:
    channel: str
    kind: FaultKind
    size: float = 0.0
    """Orders faults of one kind: the larger, the worse."""
    partner: str = ""
    """The other end of a bridge."""

    @property
    def name(self) -> str:
        return WORDING[self.kind][0] + (f" with {self.partner}" if self.partner else "")

    def __str__(self) -> str:
        return f"{self.channel}: {self.name}, {WORDING[self.kind][1]}"

    def rank(self) -> tuple[int, float]:
        """Sorts the worst first."""
        return list(WORDING).index(self.kind), -self.size
