"""The XML that describes a stream, as XDF files and LSL streams both carry it."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, tostring

from ..channels import Declared, unique_labels
from ..stream import Channel, ChannelKind, StreamInfo

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XDF_TYPES: dict[ChannelKind, str] = {
    "eeg": "EEG",
    "eog": "EOG",
    "ecg": "ECG",
    "emg": "EMG",
    "stim": "Trigger",
}


def to_xml(fields: Mapping[str, object]) -> bytes:
    """An `info` document. A dict nests, a list repeats its tag, and None is left out."""
    root = Element("info")
    _fill(root, fields)
    return b'<?xml version="1.0"?>' + tostring(root, encoding="unicode").encode()


def stream_header(
    stream: StreamInfo, stream_type: str, value_format: str, **ours: object
) -> dict[str, object]:
    """The fields of a stream's header. `ours` go under `desc/wordlock`."""
    return {
        "name": stream.name,
        "type": stream_type,
        "channel_count": len(stream.channels),
        "nominal_srate": stream.rate_hz,
        "channel_format": value_format,
        "desc": {
            "channels": {"channel": [_channel_fields(channel) for channel in stream.channels]},
            # Without this, pyxdf smears a short dropout over the whole recording.
            "synchronization": {"can_drop_samples": "true"},
            "wordlock": ours or None,
        },
    }


def declared_channels(info: Element) -> list[Declared]:
    """What a stream's `info` says of each channel. Positions are read from our own headers only,
    since other programs disagree on the axes."""
    n_channels = int(info.findtext("channel_count", "0"))
    is_ours = info.find("desc/wordlock") is not None
    declared = [
        Declared(
            entry.findtext("label") or entry.findtext("name", ""),
            entry.findtext("type", ""),
            entry.findtext("unit", ""),
            _position_m(entry) if is_ours else None,
        )
        for entry in info.findall("desc/channels/channel")[:n_channels]
    ]
    return declared + [Declared()] * (n_channels - len(declared))


def our_channels(info: Element) -> tuple[Channel, ...]:
    """The channels of a header that `stream_header` made, exactly as they were."""
    kinds: dict[str, ChannelKind] = {xdf_type: kind for kind, xdf_type in _XDF_TYPES.items()}
    declared = declared_channels(info)
    return tuple(
        Channel(label, kinds.get(entry.type, "misc"), entry.unit, entry.position_m)
        for label, entry in zip(unique_labels(declared), declared, strict=True)
    )


def declared_device(info: Element, channels: Sequence[Channel]) -> str:
    """Whose status words a stream carries. BioSemi's LSL app is known by its `Trig1`."""
    if any(channel.name == "Trig1" for channel in channels):
        return info.findtext("desc/wordlock/device", "biosemi-usb")
    return info.findtext("desc/wordlock/device", "lsl")


def gaze_stream(info: Element, name: str, rate_hz: float) -> StreamInfo:
    channels = tuple(
        Channel(entry.label or f"Ch{number}", "misc", entry.unit)
        for number, entry in enumerate(declared_channels(info), 1)
    )
    return StreamInfo(name, rate_hz, channels, dtype="float64")


def start_date(file_header: Element) -> datetime | None:
    try:
        return datetime.fromisoformat(file_header.findtext("datetime", "")).astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def _channel_fields(channel: Channel) -> dict[str, object]:
    position_m = channel.position_m
    return {
        "label": channel.name,
        "type": _XDF_TYPES.get(channel.kind, "Misc"),
        "unit": channel.unit,
        "location": position_m and {a: 1000 * m for a, m in zip("XYZ", position_m, strict=True)},
    }


def _position_m(entry: Element) -> tuple[float, float, float] | None:
    try:
        x, y, z = (float(entry.findtext(f"location/{axis}", "")) / 1000 for axis in "XYZ")
    except ValueError:
        return None
    return x, y, z


def _fill(parent: Element, fields: Mapping[str, object]) -> None:
    for tag, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, dict):
                _fill(SubElement(parent, tag), value)
            elif value is not None:
                SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", str(value))
