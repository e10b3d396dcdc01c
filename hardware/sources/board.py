"""Any board that BrainFlow drives."""

import time
import warnings
from collections import deque
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from brainflow.board_shim import BoardIds, BoardShim, BrainFlowInputParams
from brainflow.exit_codes import BrainFlowError
from numpy.typing import NDArray

from ..channels import MICROVOLTS, Declared, lay_out_channels
from ..errors import HardwareError
from ..lsl import now_s
from ..stream import Block, StreamInfo
from ..suggestions import suggest
from .options import Address

BOARDS = {
    board.name.lower().removesuffix("_board"): board.value
    for board in BoardIds
    if board.name != "NO_BOARD"
}
COUNTER_STEPS = {"synthetic": 1, "cyton": 1, "cyton_daisy": 2, "freeeeg32": 1, "freeeeg128": 1}
"""The boards whose counter is known to be one byte, counted by the device at every sample."""
OTHER_SIGNALS = ("analog", "accel", "gyro", "ppg", "eda")
POLL_S = 0.012
LOST_AFTER_S = 5.0


class BoardSource:
    def __init__(self, name: str, parameters: Any) -> None:
        self._name = name
        self._parameters = parameters
        self._board: Any = None
        self._blocks: deque[Block] = deque()
        self._counter: float | None = None
        self._heard_s = self._polled_s = 0.0

    def open(self, timeout_s: float) -> StreamInfo:
        self.close()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "pkg_resources is deprecated")
            BoardShim.disable_board_logger()
        try:
            self._board = BoardShim(BOARDS[self._name], self._parameters)
            stream = self._describe(BoardShim.get_board_descr(self._board.get_board_id()))
            self._board.prepare_session()
            self._board.start_stream()
        except BrainFlowError as error:
            self.close()
            raise HardwareError(
                f"BrainFlow cannot start brainflow://{self._name} ({error}). Switch the board on, "
                "and check its options, such as ?serial_port=COM3."
            ) from error
        self._counter = None
        self._heard_s = self._polled_s = now_s()
        return stream

    def read(self, timeout_s: float) -> Block | None:
        deadline_s = now_s() + timeout_s
        while not self._blocks:
            time.sleep(max(self._polled_s + POLL_S - now_s(), 0))
            self._poll()
            if now_s() >= deadline_s:
                break
        return self._blocks.popleft() if self._blocks else None

    def close(self) -> None:
        if self._board:
            with suppress(BrainFlowError):
                self._board.release_session()
        self._board = None

    def _describe(self, description: dict[str, Any]) -> StreamInfo:
        electrodes = description.get("eeg_channels") or description.get("emg_channels")
        if not electrodes or not description.get("sampling_rate"):
            raise HardwareError(f"brainflow://{self._name} has no EEG channels. Choose another.")
        names = description.get("eeg_names", "").split(",") + [""] * len(electrodes)
        rows = {
            row: Declared(name, "eeg", MICROVOLTS)
            for row, name in zip(electrodes, names, strict=False)
        }
        for signal in OTHER_SIGNALS:
            for number, row in enumerate(description.get(f"{signal}_channels", []), 1):
                rows.setdefault(row, Declared(f"{signal.title()}{number}", "misc"))
        layout = lay_out_channels(list(rows.values()))
        self._rows = np.array(list(rows))[list(layout.columns)]
        self._description = description
        name, rate_hz = description["name"], description["sampling_rate"]
        return StreamInfo(name, rate_hz, layout.channels, "brainflow", dtype="float64")

    def _poll(self) -> None:
        try:
            data = self._board.get_board_data()
        except BrainFlowError as error:
            raise ConnectionError(f"BrainFlow lost the board ({error})") from error
        previous_s, self._polled_s = self._polled_s, now_s()
        if data.shape[1]:
            self._heard_s = self._polled_s
            self._split(data, self._polled_s - previous_s)
        elif self._polled_s - self._heard_s > LOST_AFTER_S:
            # BrainFlow reports no lost link, so a long silence has to stand for one.
            raise ConnectionError("The board has gone silent")

    def _split(self, data: NDArray[np.float64], since_poll_s: float) -> None:
        n_lost = np.zeros(data.shape[1], int)
        if step := COUNTER_STEPS.get(self._name):
            counters = data[self._description["package_num_channel"]]
            n_lost = count_lost(counters, self._counter, step)
            self._counter = counters[-1]
        # Most boards are stamped on arrival, which is more exact than our polling. Trust no other.
        ages_s = time.time() - data[self._description["timestamp_channel"]]
        ages_s[~((ages_s >= 0) & (ages_s <= since_poll_s))] = 0
        for start, end in pairwise(sorted({0, *np.flatnonzero(n_lost).tolist(), len(n_lost)})):
            samples = np.ascontiguousarray(data[self._rows, start:end].T)
            arrival_s = self._polled_s - float(ages_s[end - 1])
            self._blocks.append(Block(samples, arrival_s, n_lost_before=int(n_lost[start])))


def count_lost(counters: NDArray, previous: float | None, step: int) -> NDArray[np.int64]:
    """Samples missing before each of a one-byte counter's values. Whole turns do not show."""
    steps = np.diff(counters, prepend=counters[0] - step if previous is None else previous)
    return (steps.astype(np.int64) - step) % 256 // step


def from_address(address: Address) -> BoardSource:
    parameters = BrainFlowInputParams()
    options = address.options(list(vars(parameters)))
    if "master_board" in options:
        options["master_board"] = _board_name(address, options["master_board"])
        parameters.master_board = BOARDS[options.pop("master_board")]
    ranges = {key: range(65536) for key, value in vars(parameters).items() if type(value) is int}
    vars(parameters).update(options | address.integers(options, ranges))
    return BoardSource(_board_name(address, address.place), parameters)


def _board_name(address: Address, typed: str) -> str:
    name = typed.lower().replace("-", "_").removesuffix("_board")
    name = {str(number): known for known, number in BOARDS.items()}.get(typed, name)
    if name not in BOARDS:
        raise address.refuse(f"BrainFlow has no board '{typed}'. {suggest(name, BOARDS)}")
    return name
