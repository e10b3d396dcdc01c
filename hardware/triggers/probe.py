"""Proves the way from the trigger box to the recording before anyone sits down."""

from ..acquisition import Acquisition
from ..errors import HardwareError
from ..lsl import now_s
from ..status import TriggerFinder, trigger_channel
from .boxes import TriggerBox

TEST_CODES = (1, 2, 4, 8, 16, 32, 64, 128, 255)
"""Each wire alone, then all together."""
INTERVAL_S = 0.1


def check_triggers(box: TriggerBox, acquisition: Acquisition, timeout_s: float = 2.0) -> None:
    """Sends test codes, and raises unless the open acquisition receives exactly those."""
    stream = acquisition.stream
    channel = trigger_channel(stream) if stream else None
    if stream is None or channel is None:
        raise HardwareError(
            'The amplifier has no trigger channel. Set [triggers] box = "none", or give the '
            'channel that the cable feeds the type "stim" in [amplifier] channel_types.'
        )
    cursor, finder = acquisition.ring.cursor(), TriggerFinder(stream)
    received: list[int] = []

    def listen(duration_s: float) -> None:
        until_s = now_s() + duration_s
        while now_s() < until_s and len(received) < len(TEST_CODES):
            if chunk := cursor.read(until_s - now_s()):
                received.extend(found.code for found in finder.feed(chunk.samples[:, channel]))

    for code in TEST_CODES:
        listen(INTERVAL_S)
        box.send(code)
    listen(timeout_s)
    if box.failure:
        raise HardwareError(box.failure)
    if not received:
        raise HardwareError(
            f"No trigger arrived on {stream.names[channel]} while test codes were sent. Check "
            "that the cable is in the amplifier's trigger input, and [triggers] box and port."
        )
    if tuple(received) != TEST_CODES:
        raise HardwareError(
            f"The codes {list(TEST_CODES)} were sent, but {received[:20]} arrived. Check the "
            "cable for a loose wire, and that [triggers] box matches the box and its switch."
        )
