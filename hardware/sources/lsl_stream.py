"""Any amplifier whose own program offers an LSL stream, BioSemi's app included."""

import time

from ..channels import lay_out_channels
from ..errors import HardwareError
from ..lsl import LINK_ERRORS, Directory, Inlet, now_s
from ..recording.headers import declared_channels, declared_device, our_channels
from ..stream import Block, StreamInfo
from . import actiview_wire, beats_wire
from .options import Address

POLL_S = 0.015
CHECK_INTERVAL_S = 0.5
FULL_SCALES_UV = {"biosemi": actiview_wire.FULL_SCALE_UV, "beats": beats_wire.FULL_SCALE_UV}


class LslSource:
    def __init__(self, name: str, unit: str = "") -> None:
        """`unit` overrides the one that the stream declares for its electrodes."""
        self._name = name
        self._unit = unit
        self._directory: Directory | None = None
        self._inlet: Inlet | None = None
        self._pulled_s = self._checked_s = 0.0

    def open(self, timeout_s: float) -> StreamInfo:
        self._directory = self._directory or Directory()
        self._inlet = None
        inlet = self._subscribe(self._directory, timeout_s)
        if inlet.carries_text or not inlet.rate_hz > 0:
            raise HardwareError(
                f"The LSL stream '{self._name}' is not EEG: it has text or no regular rate. "
                f"Name the amplifier's stream ({self._visible(self._directory)})."
            )
        header = inlet.header
        ours = our_channels(header) if header.find("desc/wordlock") is not None else ()
        kinds = {channel.name: channel.kind for channel in ours}
        self._layout = lay_out_channels(declared_channels(header), kinds=kinds, unit=self._unit)
        is_exact = header.findtext("channel_format") in ("float32", "int16", "int8")
        is_unscaled = set(self._layout.scales) == {1.0}
        self._dtype = "float32" if is_exact and is_unscaled else "float64"
        channels = self._layout.channels
        device = declared_device(header, channels)
        full_scale_uv = FULL_SCALES_UV.get(device.partition("-")[0])
        self._inlet = inlet
        return StreamInfo(self._name, inlet.rate_hz, channels, device, full_scale_uv, self._dtype)

    def read(self, timeout_s: float) -> Block | None:
        assert self._inlet and self._directory
        time.sleep(max(self._pulled_s + POLL_S - now_s(), 0))
        self._pulled_s = now_s()
        if self._pulled_s - self._checked_s > CHECK_INTERVAL_S:
            self._checked_s = self._pulled_s
            streams = self._directory.find(self._name)
            if streams and not self._inlet.is_among(streams):
                raise ConnectionError(f"The LSL stream '{self._name}' was restarted")
        try:
            samples, times_s = self._inlet.pull(timeout_s)
        except LINK_ERRORS as error:
            raise ConnectionError(f"The LSL stream '{self._name}' is gone") from error
        if not len(times_s):
            return None
        return Block(self._layout.convert(samples, self._dtype), now_s(), times_s)

    def close(self) -> None:
        self._inlet = self._directory = None

    def _subscribe(self, directory: Directory, timeout_s: float) -> Inlet:
        deadline_s = now_s() + timeout_s
        while now_s() < deadline_s:
            seen = directory.find(self._name)
            time.sleep(0.05)  # A namesake answers the same query a moment later.
            streams = directory.find(self._name) if seen else []
            if len(set(map(Inlet.identify, streams))) > 1:
                owners = ", ".join(f"{s.source_id() or s.uid()} on {s.hostname()}" for s in streams)
                raise HardwareError(
                    f"{len(streams)} LSL streams are named '{self._name}' ({owners}). "
                    "Stop or rename all but one."
                )
            try:
                if streams:
                    return Inlet(streams[0])
            except LINK_ERRORS:
                pass
        raise HardwareError(
            f"No LSL stream named '{self._name}' appeared within {timeout_s:g} s "
            f"({self._visible(directory)}). Start its program; if that runs on another "
            "computer, turn on lab_network."
        )

    def _visible(self, directory: Directory) -> str:
        return "visible: " + (", ".join(f"'{name}'" for name in directory.names()) or "none")


def from_address(address: Address) -> LslSource:
    if not address.place:
        raise address.refuse("give the stream's name, as in lsl://BioSemi.")
    return LslSource(address.place, address.options(["unit"]).get("unit", ""))
