"""Decides which electrodes are not worth keeping."""

from collections.abc import Mapping, Sequence

from ..electrodes import find_channels
from ..errors import AnalysisError
from ..quality.faults import WORDING, FaultKind
from ..quality.summary import BAD_SHARE, QualitySummary
from .cleaned import Removed
from .review import Overrides

SPOILING: tuple[FaultKind, ...] = ("saturated", "flat", "noisy", "drifting", "uncorrelated")
"""An offset is filtered out, and rebuilding a bridged electrode would only smear it further."""
MAX_HUMMING_SHARE = 0.15
"""Hum on a few electrodes shows poor contact; on more it is the room, and is filtered out."""
MAX_BAD_SHARE = 0.4


def faulty_channels(
    quality: QualitySummary, marked: Sequence[str], removed: Removed
) -> dict[str, str]:
    """Each bad channel's fault. Faults that are left alone go into the notes."""
    n_humming = sum(channel.shares.get("hum", 0) >= BAD_SHARE for channel in quality.channels)
    kinds = [
        *SPOILING,
        *(["hum"] if n_humming <= MAX_HUMMING_SHARE * len(quality.channels) else []),
    ]
    bad = {}
    for channel in quality.channels:
        shares: dict[FaultKind, float] = {
            kind: share for kind, share in channel.shares.items() if kind in kinds
        }
        if sum(shares.values()) >= BAD_SHARE:
            bad[channel.name] = WORDING[max(shares, key=shares.__getitem__)][0]
    if bridged := [c.name for c in quality.channels if c.shares.get("bridged", 0) >= BAD_SHARE]:
        removed.notes.append(f"These electrodes seem bridged, and were kept: {', '.join(bridged)}.")
    return dict.fromkeys(marked, "marked as bad") | bad


def with_overrides(
    found: Mapping[str, str], overrides: Overrides, names: Sequence[str], n_electrodes: int
) -> dict[str, str]:
    """The bad channels among `names`, whose first are the electrodes, after a person's review."""
    added, spared = (
        [names[row] for row in find_channels(typed, names, "review.toml")]
        for typed in (overrides.bad_channels, overrides.good_channels)
    )
    faults = {**found, **dict.fromkeys(added, "review.toml")}
    bad = {name: faults[name] for name in names if name in faults and name not in spared}
    lost = [name for name in names[:n_electrodes] if name in bad]
    if len(lost) > MAX_BAD_SHARE * n_electrodes:
        listed = ", ".join(f"{name} {bad[name]}" for name in lost[:6])
        raise AnalysisError(
            f"{len(lost)} of {n_electrodes} electrodes are bad ({listed}"
            f"{', …' if len(lost) > 6 else ''}). To keep some, name them as good_channels in "
            "review.toml."
        )
    return bad
