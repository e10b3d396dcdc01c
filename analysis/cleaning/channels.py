"""Repair and re-referencing, each as a matrix, so that the signal is gone through only once."""

from collections.abc import Sequence

import mne
import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import Channel
from ..electrodes import find_channels, head_centre_m, positions_m
from ..errors import AnalysisError

MASTOID_PAIRS = (("M1", "M2"), ("LM", "RM"), ("TP9", "TP10"), ("A1", "A2"))


def reference_channels(reference: str, names: Sequence[str]) -> list[str]:
    """The channels that a reference setting names; none for "average" and "recorded"."""
    choice = reference.strip().casefold()
    if choice in ("average", "recorded"):
        return []
    if choice != "mastoids":
        wanted = reference.replace(";", ",").split(",")
        return [names[i] for i in find_channels(wanted, names, "[cleaning] reference")]
    present = {name.upper(): name for name in names}
    for pair in MASTOID_PAIRS:
        # On a BioSemi, A1 and A2 are at the top of the head.
        if all(name in present for name in pair) and not (pair[0] == "A1" and "A3" in present):
            return [present[name] for name in pair]
    raise AnalysisError(
        "No channels are called M1 and M2, TP9 and TP10, or the like. Name the mastoids in "
        '[cleaning], as in reference = "EX1, EX2", or set reference = "average".'
    )


def electrode_info(channels: Sequence[Channel], rate_hz: float) -> mne.Info:
    """These channels as EEG, with whatever positions they have."""
    info = mne.create_info([channel.name for channel in channels], rate_hz, "eeg")
    placed = {channel.name: channel.position_m for channel in channels if channel.position_m}
    if placed:
        montage = mne.channels.make_dig_montage(placed, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="ERROR")
    return info


def repair_matrix(info: mne.Info, bad: Sequence[str]) -> NDArray:
    """Rebuilds the bad electrodes from the others by MNE's spherical splines."""
    identity = mne.io.RawArray(np.eye(len(info["chs"])), info.copy(), verbose="ERROR")
    identity.info["bads"] = list(bad)
    identity.interpolate_bads(origin=head_centre_m(positions_m(info)), verbose="ERROR")
    return identity.get_data()


def transform(matrix: NDArray, data: NDArray[np.float32]) -> NDArray[np.float32]:
    """`matrix @ data`, written over the first rows of `data` a block at a time."""
    matrix = matrix.astype(np.float32)
    for start in range(0, data.shape[1], 16_384):
        block = data[:, start : start + 16_384]
        block[: len(matrix)] = matrix @ block
    return data[: len(matrix)]
