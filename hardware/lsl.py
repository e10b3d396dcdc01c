"""The one door to the Lab Streaming Layer, which keeps discovery on this computer by default."""

import os
import re
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring

import numpy as np
import pylsl
from numpy.typing import NDArray
from pylsl.lib import lib
from pylsl.util import LostError
from pylsl.util import TimeoutError as LslTimeoutError

from .markers import Marker
from .sources.foreign_clock import StampCheck

LINK_ERRORS = (LostError, LslTimeoutError)
CONNECT_TIMEOUT_S = 3.0
_QUIET = "[log]\nlevel = -3\n"
THIS_COMPUTER_ONLY = f"""{_QUIET}
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
Interfaces = {{127.0.0.1}}
MachineAddresses = {{127.0.0.1}}
[lab]
KnownPeers = {{127.0.0.1}}
"""
_confined = True
"""Whether every stream that can be seen is on this computer, and so shares its clock."""


def _lab_has_own_configuration() -> bool:
    places = ["lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg"]
    places.append(os.environ.get("LSLAPICFG", ""))
    return any(Path(place).expanduser().is_file() for place in places)


def set_discovery(lab_network: bool) -> None:
    """Chooses how far discovery reaches. liblsl reads this once, at the process's first stream."""
    global _confined
    if _lab_has_own_configuration():
        _confined = False
    else:
        pylsl.set_config_content(_QUIET if lab_network else THIS_COMPUTER_ONLY)
        _confined &= not lab_network


set_discovery(lab_network=False)


def now_s() -> float:
    """The monotonic clock that every process on this computer shares."""
    return pylsl.local_clock()


class Outlet:
    """A stream that other programs can subscribe to."""

    def __init__(self, description: Any, buffer_s: int = 360) -> None:
        self._outlet: Any = pylsl.StreamOutlet(description, max_buffered=buffer_s)

    def wait_for_consumers(self, timeout_s: float) -> bool:
        return self._outlet.wait_for_consumers(timeout_s)

    def close(self) -> None:
        if self._outlet is not None and self._outlet.have_consumers():
            time.sleep(0.25)  # liblsl has no flush, and drops what it has not yet sent.
        self._outlet = None


class MarkerOutlet(Outlet):
    def __init__(self, name: str) -> None:
        # A fixed source id lets listeners find a restarted program again.
        super().__init__(pylsl.StreamInfo(name, "Markers", 1, 0, "string", f"wordlock {name}"))

    def push(self, marker: Marker | str, time_s: float) -> None:
        self._outlet.push_sample([marker if isinstance(marker, str) else marker.encode()], time_s)


class SampleOutlet(Outlet):
    def __init__(self, header_xml: bytes) -> None:
        """Described by a header as XDF files have them."""
        header = fromstring(header_xml)
        name, content, n_channels, rate_hz, value_format = (
            header.findtext(tag, "")
            for tag in ("name", "type", "channel_count", "nominal_srate", "channel_format")
        )
        description = pylsl.StreamInfo(
            name, content, int(n_channels), float(rate_hz), value_format, f"wordlock {name}"
        )
        _copy_children(header.findall("desc/*"), description.desc())
        super().__init__(description, buffer_s=30)

    def push(self, samples: NDArray[np.floating], times_s: NDArray[np.float64]) -> None:
        self._outlet.push_chunk(samples, times_s.tolist())


def _copy_children(children: list[Element], parent: Any) -> None:
    for child in children:
        if len(child):
            _copy_children(list(child), parent.append_child(child.tag))
        else:
            parent.append_child_value(child.tag, child.text or "")


def _header(description: Any) -> Element:
    """Programs write µ in Latin-1 and control characters in labels, and neither is fatal."""
    text = lib.lsl_get_xml(description.obj).decode("utf-8", "replace")
    return fromstring(re.sub(r"&#\d+;", " ", text))


def _name(found: Any) -> str:
    return lib.lsl_get_name(found.obj).decode("utf-8", "replace")


class Directory:
    """The streams that can be seen, kept up to date in the background."""

    def __init__(self) -> None:
        # Names are compared here, since liblsl would paste them into an XPath query.
        self._resolver = pylsl.ContinuousResolver(forget_after=3.0)

    def names(self) -> list[str]:
        return sorted({_name(found) for found in self._resolver.results()})

    def find(self, name: str) -> list[Any]:
        return [found for found in self._resolver.results() if _name(found) == name]


class Inlet:
    """A subscription to one stream, with times on this computer's clock."""

    def __init__(self, found: Any) -> None:
        self.identity = self.identify(found)
        self.carries_text = found.channel_format() == pylsl.cf_string
        self.rate_hz: float = found.nominal_srate()
        self._inlet = pylsl.StreamInlet(found, max_buflen=60, as_numpy=True)
        self.header = _header(self._inlet.info(CONNECT_TIMEOUT_S))
        self._offset_s = 0.0 if _confined else self._inlet.time_correction(CONNECT_TIMEOUT_S)
        self._inlet.open_stream(CONNECT_TIMEOUT_S)
        self._max_samples = max(256, int(self.rate_hz / 4))
        # Fresh memory for each pull would cost more than the pull.
        shape = self._max_samples, found.channel_count()
        self._space = None if self.carries_text else np.empty(shape, self._inlet.np_dtype)

    @staticmethod
    def identify(found: Any) -> tuple[object, ...]:
        """What must stay the same for liblsl's own recovery to be trusted; it ignores the rate."""
        layout = found.channel_count(), found.channel_format(), found.nominal_srate()
        return found.source_id() or found.uid(), found.type(), *layout

    def is_among(self, streams: list[Any]) -> bool:
        return self.identity in map(self.identify, streams)

    def pull(self, timeout_s: float) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """All that has arrived, after waiting up to `timeout_s` for the first sample.

        The next pull overwrites the samples.
        """
        pull = self._inlet.pull_chunk
        samples, times_s = pull(0.0, self._max_samples, self._space)
        if not len(times_s) and timeout_s:
            samples, times_s = pull(timeout_s, self._max_samples, self._space, min_samples=1)
        if len(times_s) and not _confined:
            with suppress(*LINK_ERRORS):  # These samples are kept whatever became of the sender.
                self._offset_s = self._inlet.time_correction(CONNECT_TIMEOUT_S)
        return samples, times_s + self._offset_s if self._offset_s else times_s


class Follower:
    """Receives the stream of one name in the background, whenever it is there."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.connected = False
        self.stamps = StampCheck()
        self._received: deque[tuple[Inlet, NDArray[Any], NDArray[np.float64]]] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, name=f"LSL {name}", daemon=True)
        self._thread.start()

    def take(self) -> list[tuple[Inlet, NDArray[Any], NDArray[np.float64]]]:
        """(inlet, samples, times_s) for all that arrived since the last call. Never blocks."""
        return [self._received.popleft() for _ in range(len(self._received))]

    def close(self) -> None:
        """Stops listening. What had arrived can still be taken."""
        self._closing.set()
        self._thread.join()

    def _follow(self) -> None:
        directory = Directory()
        inlet = None
        while not self._closing.wait(0.01 if inlet else 0.05):
            streams = directory.find(self.name)
            try:
                if inlet:
                    self._receive(inlet, 0.1)
                if streams and not (inlet and inlet.is_among(streams)):
                    inlet, self.stamps = Inlet(streams[0]), StampCheck()
            except LINK_ERRORS:
                inlet = None
            self.connected = bool(inlet and streams)
        with suppress(*LINK_ERRORS):
            while inlet and self._receive(inlet, 0.0):
                pass
        self.connected = False

    def _receive(self, inlet: Inlet, timeout_s: float) -> bool:
        samples, times_s = inlet.pull(timeout_s)
        if len(times_s):
            self._received.append((inlet, samples.copy(), self.stamps.vet_times(times_s, now_s())))
        return len(times_s) > 0


class MarkerInlet(Follower):
    def pull(self) -> list[tuple[float, str]]:
        """(time_s, text) of the markers that arrived since the last call. Never blocks."""
        return [
            (float(time_s), " ".join(map(_marker_text, values)))
            for _, samples, times_s in self.take()
            for values, time_s in zip(samples, times_s, strict=True)
        ]


def _marker_text(value: Any) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else f"{value:.15g}"
