"""Applies the study's channel names, types and montage to what a source reports."""

from dataclasses import replace

from ..channels import Declared, Layout, lay_out_channels
from ..errors import HardwareError
from ..montages import apply_montage
from ..settings import AmplifierSettings
from ..stream import StreamInfo
from ..suggestions import suggest

# An external electrode that is given one of these names is EEG, and so is watched for faults.
MASTOID_NAMES = ("M1", "M2", "LM", "RM", "TP9", "TP10")


def with_positions(stream: StreamInfo) -> StreamInfo:
    return replace(stream, channels=tuple(apply_montage(stream.channels)))


def study_layout(stream: StreamInfo, settings: AmplifierSettings) -> Layout:
    for name in settings.rename_channels:
        _require_channel(name, stream.names, "rename_channels")
    new_names = [settings.rename_channels.get(name, name) for name in stream.names]
    if twice := [name for name in settings.rename_channels.values() if new_names.count(name) > 1]:
        raise HardwareError(f"rename_channels leaves two channels named '{twice[0]}'. Change one.")
    declared = [
        # A position belongs to a name, so new names are placed anew.
        Declared(name, c.kind, c.unit, None if settings.channel_names else c.position_m)
        for name, c in zip(new_names, stream.channels, strict=True)
    ]
    # The source's kinds stand; a new name, such as VEOG, may suggest another.
    kept = {c.name: c.kind for c in stream.channels if c.name not in settings.rename_channels}
    kept |= {n: "eeg" for n in settings.rename_channels.values() if n.upper() in MASTOID_NAMES}
    layout = lay_out_channels(
        declared,
        names=settings.channel_names,
        kinds={**({} if settings.channel_names else kept), **settings.channel_types},
        montage=settings.montage,
    )
    if settings.photodiode_channel:
        names = [channel.name for channel in layout.channels]
        _require_channel(settings.photodiode_channel, names, "photodiode_channel")
        channels = tuple(
            replace(c, kind="misc", position_m=None)
            if c.name == settings.photodiode_channel and c.kind != "stim"
            else c
            for c in layout.channels
        )
        layout = replace(layout, channels=channels)
    return layout


def name_channels(stream: StreamInfo, settings: AmplifierSettings) -> StreamInfo:
    return replace(stream, channels=study_layout(stream, settings).channels)


def _require_channel(name: str, names: list[str], setting: str) -> None:
    if name not in names:
        raise HardwareError(
            f"{setting} names '{name}', which the amplifier lacks. {suggest(name, names)}"
        )
