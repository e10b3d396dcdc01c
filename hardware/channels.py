"""Turns the labels, types and units that a device or a file declares into Channels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast, get_args

import numpy as np
from numpy.typing import NDArray

from .errors import HardwareError
from .montages import apply_montage
from .stream import Channel, ChannelKind
from .suggestions import suggest

MICROVOLTS = "microvolts"
MAX_CHANNELS = 4096
STATUS_MASK = 0xFFFFFF

_VOLTAGE = re.compile(r"(|m|milli|u|µ|μ|micro|n|nano)[ -]?(?:v|volts?)")
_MICROVOLTS_PER_PREFIX = {"": 1e6, "m": 1e3, "milli": 1e3, "n": 1e-3, "nano": 1e-3}
# Many programs call every channel EEG, so a telling label outranks that type.
_KIND_OF_LABEL: dict[ChannelKind, re.Pattern[str]] = {
    "stim": re.compile(r"^(status|trig(ger)?s?|trg|sti|stim|markers?|events?)[ _]?\d*$"),
    "eog": re.compile(r"eog"),
    "ecg": re.compile(r"e[ck]g"),
    "emg": re.compile(r"emg"),
    "misc": re.compile(
        r"^exg? ?\d|aux|^(acc|gyro|aib|erg|gsr|resp|plet|temp|photo|diode|batt|count|packet|time)"
    ),
}
_KIND_OF_TYPE: dict[str, ChannelKind] = {
    **dict.fromkeys(("", "eeg", "ref"), "eeg"),
    **dict.fromkeys(("eog", "heog", "veog"), "eog"),
    **dict.fromkeys(("ecg", "ekg"), "ecg"),
    **dict.fromkeys(("stim", "trig", "trigger", "trg", "status", "marker", "markers"), "stim"),
    "emg": "emg",
}


@dataclass(frozen=True)
class Declared:
    """A channel as its device or file describes it. Anything may be left empty."""

    label: str = ""
    type: str = ""
    unit: str = ""
    position_m: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class Layout:
    """The channels in Wordlock's order, and how to get there from the declared ones."""

    channels: tuple[Channel, ...]
    columns: tuple[int, ...]
    """Where each channel stands among the declared ones."""
    scales: tuple[float, ...]
    """What each channel's declared values are multiplied by."""

    def convert(self, samples: NDArray, dtype: str = "float32") -> NDArray[np.floating]:
        """Declared (n_samples, n_channels) values, reordered, in µV, status words unsigned."""
        return self.scale(samples.take(self._column_array, axis=1), dtype)

    def select(self, picks: Sequence[int]) -> "Layout":
        return Layout(
            tuple(self.channels[pick] for pick in picks),
            tuple(self.columns[pick] for pick in picks),
            tuple(self.scales[pick] for pick in picks),
        )

    def scale(self, reordered: NDArray, dtype: str) -> NDArray[np.floating]:
        """`convert` for values that are in order already. It may overwrite them."""
        if self._factors is not None:
            reordered = reordered * self._factors
        converted = reordered.astype(dtype, copy=False)
        for index in self._status_columns:
            words = converted[:, index]
            if not np.isfinite(words).all():
                words[~np.isfinite(words)] = 0
            np.mod(np.rint(words), STATUS_MASK + 1, out=words)
        return converted

    # A live stream is converted many times a second, so the plan is worked out once.
    @cached_property
    def _column_array(self) -> NDArray[np.intp]:
        return np.array(self.columns, np.intp)

    @cached_property
    def _factors(self) -> NDArray[np.float64] | None:
        return None if set(self.scales) <= {1.0} else np.array(self.scales)

    @cached_property
    def _status_columns(self) -> list[int]:
        return [index for index, channel in enumerate(self.channels) if channel.kind == "stim"]


def microvolts_per(unit: str) -> float | None:
    """How many microvolts one `unit` is, or None if it is no voltage."""
    match = _VOLTAGE.fullmatch(unit.strip().lower())
    return _MICROVOLTS_PER_PREFIX.get(match[1], 1.0) if match else None


def lay_out_channels(
    declared: Sequence[Declared],
    *,
    names: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    montage: str = "",
    unit: str = "",
) -> Layout:
    """Settle every channel's name, kind, unit and position; voltages first, status words last.

    The keywords are the study's overrides: `names` for the first channels that are no status
    word, `kinds` by final name, `montage` (see `apply_montage`), and `unit` for every electrode.
    An electrode with no unit is taken to be in microvolts.
    """
    if not 0 < len(declared) <= MAX_CHANNELS:
        raise HardwareError(f"{len(declared)} channels: Wordlock takes 1 to {MAX_CHANNELS}.")
    if unit and microvolts_per(unit) is None:
        raise HardwareError(f"'{unit}' is not a unit of voltage. Use uV, mV or V.")
    declared = _renamed(declared, names)
    labels = unique_labels(declared)
    kinds = kinds or {}
    channels, scales = [], []
    for label, entry in zip(labels, declared, strict=True):
        kind = _checked_kind(label, kinds[label]) if label in kinds else _kind(entry)
        scale = microvolts_per(entry.unit)
        if kind not in ("stim", "misc") or scale is not None:
            scale = microvolts_per(unit) or scale or 1.0
        if kind == "stim":
            channels.append(Channel(label, kind, ""))
            scales.append(1.0)
        else:
            final_unit = entry.unit.strip() if scale is None else MICROVOLTS
            channels.append(Channel(label, kind, final_unit, entry.position_m))
            scales.append(scale or 1.0)
    channels = apply_montage(channels, montage)
    _check_known(kinds, [*labels, *(channel.name for channel in channels)])
    channels = [
        replace(c, kind=_checked_kind(c.name, kinds[c.name])) if c.name in kinds else c
        for c in channels
    ]
    order = sorted(
        range(len(channels)),
        key=lambda index: (channels[index].kind == "stim", channels[index].unit != MICROVOLTS),
    )
    return Layout(
        tuple(channels[index] for index in order),
        tuple(order),
        tuple(scales[index] for index in order),
    )


def _kind(entry: Declared) -> ChannelKind:
    kind = _KIND_OF_TYPE.get(entry.type.strip().lower(), "misc")
    if kind not in ("eeg", "misc"):
        return kind
    for label_kind, pattern in _KIND_OF_LABEL.items():
        if pattern.search(entry.label.strip().lower()):
            return label_kind if kind == "eeg" or label_kind != "stim" else kind
    return kind


def _checked_kind(name: str, kind: str) -> ChannelKind:
    known = get_args(ChannelKind)
    if kind.lower() not in known:
        raise HardwareError(f"Channel {name} has the type '{kind}'. Use one of {', '.join(known)}.")
    return cast(ChannelKind, kind.lower())


def _check_known(asked: Mapping[str, str], names: list[str]) -> None:
    for name in asked:
        if name not in names:
            raise HardwareError(
                f"There is no channel '{name}' to give a type. {suggest(name, names)}"
            )


def _renamed(declared: Sequence[Declared], names: Sequence[str]) -> list[Declared]:
    signals = [index for index, entry in enumerate(declared) if _kind(entry) != "stim"]
    if len(names) > len(signals):
        raise HardwareError(
            f"The study names {len(names)} channels, but the amplifier sends {len(signals)}. "
            "Correct the channel names in study.toml."
        )
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise HardwareError(f"The channel name '{repeated[0]}' is used twice. Change one of them.")
    renamed = list(declared)
    for index, name in zip(signals, names, strict=False):
        renamed[index] = replace(renamed[index], label=name)
    return renamed


def unique_labels(declared: Sequence[Declared]) -> list[str]:
    labels: dict[str, None] = {}
    for number, entry in enumerate(declared, 1):
        label = " ".join(entry.label.split()) or f"Ch{number}"
        while label in labels:
            label += f"-{number}"
        labels[label] = None
    return list(labels)
