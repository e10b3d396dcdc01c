"""Opens BDF, EDF, BrainVision, EEGLAB and FIF recordings, whose headers MNE reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import mne
import numpy as np
from mne.io.constants import FIFF
from numpy.typing import NDArray

from ..channels import Declared, lay_out_channels
from ..clock.timeline import Timeline
from ..errors import HardwareError
from ..status import BIOSEMI_CMS_BIT, BIOSEMI_STEADY_BITS, trigger_channel
from ..stream import StreamInfo
from .bdf import BdfSamples
from .events import Event
from .recording import Converted, Recording, Samples

SUFFIXES = (".bdf", ".edf", ".vhdr", ".set", ".fif", ".fif.gz")
_PAUSES = ("boundary", "New Segment/", "BAD boundary")
_MAX_PRELOADED_VALUES = 2**26
_MAX_CHANGING_SHARE = 0.5


@dataclass(frozen=True)
class _MneSamples:
    raw: mne.io.BaseRaw

    def read(self, start: int, stop: int, picks: Sequence[int] | None = None) -> NDArray:
        picks = list(range(len(self.raw.ch_names)) if picks is None else picks)
        if start == stop or not len(picks):
            return np.empty((stop - start, len(picks)))
        try:
            return np.ascontiguousarray(self.raw.get_data(picks, start, stop, verbose="error").T)
        except (ValueError, RuntimeError, AssertionError, IndexError) as error:
            raise HardwareError(f"{self.raw.filenames[0]} is cut short or damaged.") from error


def open_with_mne(path: Path) -> Recording:
    try:
        raw, samples, declared = _open(path)
    except (HardwareError, FileNotFoundError, PermissionError):
        raise
    # MNE's readers meet a damaged header with errors of every kind.
    except Exception as error:
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        raise HardwareError(f"{path} cannot be read as a recording: {reason}") from error
    rate_hz, n_samples = float(raw.info["sfreq"]), int(raw.n_times)
    if not (0 < rate_hz < np.inf and n_samples):
        raise HardwareError(f"{path} holds no samples.")
    head = samples.read(0, min(n_samples, round(2 * rate_hz) + 1))
    declared = [_checked(entry, column) for entry, column in zip(declared, head.T, strict=True)]
    layout = lay_out_channels(declared)
    stream = StreamInfo(path.stem, rate_hz, layout.channels, "file")
    pick = trigger_channel(stream)
    if isinstance(samples, BdfSamples) and pick is not None:
        word = int(head[0, layout.columns[pick]])
        if word & (BIOSEMI_STEADY_BITS | BIOSEMI_CMS_BIT):
            stream = replace(stream, device="biosemi")
    annotations = [
        Event((onset_s - raw.first_time) * rate_hz, str(text), float(duration_s))
        for onset_s, duration_s, text in zip(
            raw.annotations.onset.tolist(),
            raw.annotations.duration,
            raw.annotations.description,
            strict=True,
        )
    ]
    pauses = {round(event.sample) for event in annotations if event.text.startswith(_PAUSES)}
    return Recording(
        path,
        stream,
        Converted(samples, layout, stream.dtype),
        Timeline.regular(n_samples, rate_hz),
        annotations=annotations,
        started=raw.info["meas_date"],
        breaks=sorted(sample for sample in pauses if 0 < sample < n_samples),
    )


def _open(path: Path) -> tuple[mne.io.BaseRaw, Samples, list[Declared]]:
    suffix = path.suffix.lower()
    options = {"encoding": "latin-1"} if suffix in (".edf", ".bdf") else {}
    try:
        raw = mne.io.read_raw(path, verbose="error")
    except Exception:
        if not options:
            raise
        # The standard asks for UTF-8 annotations, but many programs write Latin-1.
        raw = mne.io.read_raw(path, verbose="error", **options)
    kinds = raw.get_channel_types()
    declared = [
        Declared(
            channel["ch_name"],
            kind,
            "V" if channel["unit"] == FIFF.FIFF_UNIT_V else "",
            _position_m(channel["loc"][:3]) if kind == "eeg" else None,
        )
        for channel, kind in zip(raw.info["chs"], kinds, strict=True)
    ]
    if suffix == ".bdf" and (bdf := BdfSamples.open(path, [kind == "stim" for kind in kinds])):
        return raw, bdf, [replace(d, unit=u) for d, u in zip(declared, bdf.units, strict=True)]
    if suffix in (".edf", ".bdf") and raw.n_times * len(kinds) < _MAX_PRELOADED_VALUES:
        # Channels of a lower rate are resampled, which goes wrong at the edges of each piece read.
        raw.load_data(verbose="error")
    return raw, _MneSamples(raw), declared


def _position_m(location: NDArray) -> tuple[float, float, float] | None:
    x, y, z = location.tolist()
    return (x, y, z) if 0 < np.linalg.norm(location) < np.inf else None


def _checked(entry: Declared, values: NDArray) -> Declared:
    """A "trigger" channel that changes with nearly every sample holds a signal, not codes."""
    if (
        entry.type == "stim"
        and np.mean(np.diff(values, prepend=values[0]) != 0) > _MAX_CHANGING_SHARE
    ):
        return replace(entry, type="misc", unit="")
    return entry
