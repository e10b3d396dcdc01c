"""Offers EEG to other programs over LSL. Any computer on the network can read such a stream."""

from dataclasses import replace

from .lsl import SampleOutlet
from .recording.headers import stream_header, to_xml
from .stream import StreamInfo


def eeg_outlet(name: str, stream: StreamInfo) -> SampleOutlet:
    value_format = "double64" if stream.dtype == "float64" else "float32"
    header = stream_header(replace(stream, name=name), "EEG", value_format, device=stream.device)
    return SampleOutlet(to_xml(header))
