"""Repair and re-referencing, each as a matrix, so that the signal is gone through only once."""

from collections.abc import Collection, Mapping, Sequence

import mne
import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import Channel
from ..electrodes import MIN_PLACED, all_placed, find_channels, head_centre_m, positions_m
from ..errors import AnalysisError
from .cleaned import Removed

AVERAGE = "the average of all electrodes"
MIN_FOR_AVERAGE = 4
MIN_FOR_REPAIR = 7
MIN_PLACED_SHARE = 0.75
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
        'study.toml, as in rename_channels = { EX1 = "M1", EX2 = "M2" } under [amplifier]. For '
        'EEG that is already recorded, set reference = "EX1, EX2" or "average" under [cleaning].'
    )


def reference_matrix(
    reference: str,
    to_electrodes: NDArray,
    names: Sequence[str],
    bad: Collection[str],
    removed: Removed,
) -> NDArray:
    """The weights of the recorded channels in the signal that is subtracted from each electrode."""
    weights = np.zeros(len(names))
    if wanted := reference_channels(reference, names):
        if faulty := [name for name in wanted if name in bad]:
            # One mastoid alone, or a rebuilt one, would bend this person's maps unlike the others'.
            raise AnalysisError(
                f"The reference electrode {faulty[0]} is bad. To use it all the same, name it in "
                "good_channels in review.toml; or choose another reference in [cleaning]."
            )
        weights[[names.index(name) for name in wanted]] = 1 / len(wanted)
        removed.reference = ("the mean of " if len(wanted) > 1 else "") + " and ".join(wanted)
    elif reference.strip().casefold() == "average" and len(to_electrodes) >= MIN_FOR_AVERAGE:
        weights = to_electrodes.mean(axis=0)
        removed.reference = AVERAGE
    else:
        removed.reference = "the amplifier's own reference"
    return weights


def scalp_electrodes(channels: Sequence[Channel], removed: Removed) -> list[Channel]:
    """The EEG channels. A few with no position, such as spares, must not cost the others' maps."""
    electrodes = [channel for channel in channels if channel.kind == "eeg"]
    if not electrodes:
        raise AnalysisError("There is no EEG channel.")
    placed = [channel for channel in electrodes if channel.position_m]
    if len(placed) < max(MIN_PLACED_SHARE * len(electrodes), MIN_PLACED):
        return electrodes
    removed.dropped_channels |= {c.name: "no position" for c in electrodes if not c.position_m}
    return placed


def electrode_info(
    channels: Sequence[Channel], rate_hz: float, high_pass_hz: float, low_pass_hz: float
) -> mne.Info:
    """These channels as EEG, with whatever positions they have."""
    info = mne.create_info([channel.name for channel in channels], rate_hz, "eeg")
    placed = {channel.name: channel.position_m for channel in channels if channel.position_m}
    if placed:
        montage = mne.channels.make_dig_montage(placed, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="ERROR")
    # MNE offers no public way to record a filter that it did not apply itself.
    with info._unlock():
        info["highpass"], info["lowpass"] = float(high_pass_hz), float(low_pass_hz)
    return info


def repair_matrix(
    info: mne.Info, bad: Mapping[str, str], removed: Removed
) -> tuple[NDArray, mne.Info]:
    """Rebuilds the bad electrodes by MNE's spherical splines or, with no positions, drops them."""
    faults = {name: fault for name, fault in bad.items() if name in info["ch_names"]}
    identity = mne.io.RawArray(np.eye(len(info["chs"])), info.copy(), verbose="ERROR")
    if faults and all_placed(info) and len(info["chs"]) - len(faults) >= MIN_FOR_REPAIR:
        removed.repaired_channels |= faults
        identity.info["bads"] = list(faults)
        identity.interpolate_bads(origin=head_centre_m(positions_m(info)), verbose="ERROR")
    elif faults:
        removed.dropped_channels |= faults
        identity.drop_channels(list(faults))
    return identity.get_data(), identity.info


def transform(matrix: NDArray, data: NDArray[np.float32]) -> NDArray[np.float32]:
    """`matrix @ data`, written over the first rows of `data` a block at a time."""
    matrix = matrix.astype(np.float32)
    for start in range(0, data.shape[1], 16_384):
        block = data[:, start : start + 16_384]
        block[: len(matrix)] = matrix @ block
    return data[: len(matrix)]
