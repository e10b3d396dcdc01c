"""Keeps the live epochs on disk until they are saved, so that memory does not grow with a run."""

import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import StreamInfo
from .chain import CausalChain
from .events import Event
from .settings import OnlineSettings

if TYPE_CHECKING:
    import pandas as pd

EPOCHS_VERSION = 1


class EpochStore:
    """Epochs are re-referenced on saving, when it is known which channels were bad."""

    def __init__(self, chain: CausalChain, settings: OnlineSettings) -> None:
        self._chain = chain
        self._settings = settings
        self._onsets: list[tuple[str, int, float]] = []
        self._spool: IO[bytes] | None = None

    def add(self, event: Event, onset_s: float, data_uv: NDArray[np.float32]) -> None:
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115 (open for the run)
        self._spool.write(data_uv.tobytes())
        self._onsets.append((event.text_id, event.position, onset_s))

    def save(
        self, path: Path, words: "pd.DataFrame | None", bad_channels: Collection[str]
    ) -> Path | None:
        """Every epoch is saved; the `artifact` column marks those that swing too far."""
        if self._spool is None:
            return None
        import mne
        import pandas as pd

        from ...hardware.recording.raw import mne_info

        chain = self._chain
        good = chain.good_mask(bad_channels)
        data_v = np.empty((len(self._onsets), len(chain.names), len(chain.times_s)))
        artifacts = []
        self._spool.seek(0)
        for epoch_v in data_v:
            epoch_uv = np.frombuffer(self._spool.read(4 * epoch_v.size), np.float32)
            referenced_uv = chain.rereference(epoch_uv.reshape(epoch_v.shape), good)
            artifacts.append(chain.has_artifact(referenced_uv, good))
            epoch_v[:] = referenced_uv * 1e-6

        metadata = pd.DataFrame(self._onsets, columns=["text_id", "position", "lsl_time_s"])
        metadata["artifact"] = artifacts
        if words is not None:
            ids = ["text_id", "position"]
            words = words.drop_duplicates(ids)
            metadata = metadata.merge(words, "left", ids, suffixes=("", "_of_word"))

        info = mne_info(StreamInfo("live", chain.rate_hz, tuple(chain.channels)))
        info["bads"] = [name for name in chain.names if name in bad_channels]
        info["description"] = (
            f"Wordlock live epochs, version {EPOCHS_VERSION}: causal filters of "
            f"{self._settings.highpass_hz:g}-{self._settings.lowpass_hz:g} Hz"
        )
        # Event samples must differ, even for two words within one sample of each other.
        elapsed_s = metadata["lsl_time_s"].to_numpy() - metadata["lsl_time_s"].min()
        order = np.arange(len(metadata))
        samples = np.maximum.accumulate(np.round(elapsed_s * chain.rate_hz) - order) + order
        events = np.column_stack([samples, 0 * order, 0 * order + 1]).astype(int)
        with mne.use_log_level("error"):
            epochs = mne.EpochsArray(
                data_v, info, events, chain.times_s[0], {"word": 1}, metadata=metadata
            )
            epochs.save(path)
        return path
