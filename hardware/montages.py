"""Gives electrodes their positions, from one of MNE's montages or from a file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path

import mne

from .errors import HardwareError
from .stream import Channel
from .suggestions import suggest

Position = tuple[float, float, float]

TEN_FIVE = "standard_1005"
_NUMBERED = re.compile(r"(ch|channel|eeg)?[ _]?\d+", re.IGNORECASE)


def biosemi_labels(n_electrodes: int) -> list[str]:
    """A1 to A32, B1 and so on: the names of a BioSemi's inputs."""
    return [f"{chr(ord('A') + index // 32)}{index % 32 + 1}" for index in range(n_electrodes)]


def apply_montage(channels: Sequence[Channel], montage: str = "") -> list[Channel]:
    """The channels with positions, matched by name whatever its case.

    `montage` is one of MNE's names, a file, "none", or "" to recognise 10-05 names and BioSemi's
    larger caps. Electrodes that are only numbered take the names of a montage of the same size.
    """
    electrodes = [channel for channel in channels if channel.kind == "eeg"]
    names = [channel.name for channel in electrodes]
    if montage == "none" or not names:
        return list(channels)
    if not montage and any(channel.position_m for channel in electrodes):
        return list(channels)
    cap = _unnamed_inputs(names)
    is_large_cap = len(cap) in (128, 160, 256) and cap[0] == "A1"
    if not montage and not is_large_cap and 2 * len(cap) > len(names):
        return list(channels)
    positions = _positions(montage or (f"biosemi{len(cap)}" if is_large_cap else TEN_FIVE))
    if len(positions) == len(cap):
        new_names = dict(zip(cap, positions, strict=True))
        if twice := set(positions).intersection(c.name for c in channels if c.name not in cap):
            raise HardwareError(
                f"The montage {montage} has a '{min(twice)}' already. Rename yours."
            )
        channels = [replace(c, name=new_names.get(c.name, c.name)) for c in channels]
        names = list(positions)
    by_key = {_key(name): position for name, position in positions.items()}
    if 2 * sum(_key(name) in by_key for name in names) < len(names):
        if not montage:
            return list(channels)
        raise HardwareError(
            f"The montage {montage} has no place for most channels ({', '.join(names[:4])}, …). "
            f"Name the channels as it does ({', '.join(list(positions)[:4])}, …) or choose another."
        )
    # Electrodes beside the cap, such as the mastoids, are known by their 10-05 names.
    extras = {_key(c.name) for c in electrodes[len(cap) :]}
    by_key = {_key(n): p for n, p in _positions(TEN_FIVE).items() if _key(n) in extras} | by_key
    return [
        replace(c, position_m=by_key.get(_key(c.name))) if c.kind == "eeg" else c for c in channels
    ]


def _unnamed_inputs(names: list[str]) -> list[str]:
    """The first electrodes, for as long as they are called A1, A2, … or Ch1, Ch2, …"""
    labels = iter(biosemi_labels(len(names)))
    by_input = list(takewhile(lambda name: name == next(labels), names))
    return by_input or list(takewhile(_NUMBERED.fullmatch, names))


def _key(name: str) -> str:
    """EDF files pad names with dots, and put the type before and the reference after them."""
    return re.sub(r"^eeg |-ref$", "", name.lower()).rstrip(". ")


@cache
def _positions(montage: str) -> dict[str, Position]:
    with mne.use_log_level("error"):
        if Path(montage).is_file():
            try:
                loaded = mne.channels.read_custom_montage(montage)
            except (ValueError, IndexError, RuntimeError) as error:
                raise HardwareError(f"{montage} cannot be read as a montage: {error}") from error
        else:
            try:
                loaded = mne.channels.make_standard_montage(montage)
            except ValueError:
                known = mne.channels.get_builtin_montages()
                raise HardwareError(
                    f"The montage '{montage}' is neither a file nor a known name. "
                    f"{suggest(montage, known)}"
                ) from None
        to_head = mne.channels.compute_native_head_t(loaded)
    return {
        name: tuple(mne.transforms.apply_trans(to_head, position).tolist())
        for name, position in loaded.get_positions()["ch_pos"].items()
    }
