"""Writes one recording, with its sidecars, into a BIDS dataset."""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from mne_bids import BIDSPath, write_raw_bids

from ...hardware.recording.raw import mne_info
from ...hardware.recording.recording import Recording
from ...stimuli.tables import write_table
from ..errors import AnalysisError
from ..gaze.recorded import Tracked
from .brainvision import write_brainvision
from .events import describe_columns
from .gaze import eye_files, screen_geometry

_AMPLIFIERS = {
    "biosemi": {"Manufacturer": "BioSemi", "EEGReference": "None: recorded against CMS and DRL"},
    "beats": {"ManufacturersModelName": "BEATS", "EEGReference": "SRB1"},
}
_HEAD_RADIUS_M = 0.09


@dataclass(frozen=True)
class Run:
    recording: Recording
    events: pd.DataFrame
    started: datetime | None
    """Already shifted."""
    bad_channels: tuple[str, ...] = ()
    gaze: Tracked | None = None


def write_run(run: Run, path: BIDSPath, on_progress: Callable[[int], object]) -> None:
    recording, stream = run.recording, run.recording.stream
    if not (recording.n_samples and stream.picks("eeg")):
        raise AnalysisError(f"{recording.path} holds no EEG to export.")
    # mne-bids describes the channels from two samples; the real ones are then streamed over them.
    outline = mne.io.RawArray(np.zeros((len(stream.channels), 2)), _info(run), verbose="error")
    with mne.use_log_level("error"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Encountered unsupported")
        path = write_raw_bids(
            outline, path, format="BrainVision", allow_preload=True, overwrite=True, readme=False
        )
    write_brainvision(path.fpath, recording, run.events, on_progress)
    sidecar = path.copy().update(extension=".json").fpath
    described = json.loads(sidecar.read_text("utf-8")) | {
        "Manufacturer": "n/a",
        "RecordingDuration": (recording.n_samples - 1) / stream.rate_hz,
        "MeasuredSamplingFrequency": round(recording.timeline.true_rate_hz, 6),
    }
    write_json(sidecar, described | _AMPLIFIERS.get(stream.device.split("-")[0], {}))
    if len(run.events):
        events = path.copy().update(suffix="events", extension=".tsv").fpath
        write_tsv(events, run.events)
        columns = describe_columns(run.events, recording.session)
        names = events.read_text("utf-8").partition("\n")[0].split("\t")
        described = dict(zip(names, columns.values(), strict=True))
        write_json(events.with_suffix(".json"), described | screen_geometry(recording))
    for number, eye in enumerate(eye_files(run.gaze, recording) if run.gaze else [], start=1):
        stem = f"{sidecar.name.removesuffix('_eeg.json')}_recording-eye{number}_physio"
        write_json(sidecar.with_name(f"{stem}.json"), eye.sidecar)
        eye.samples.to_csv(
            sidecar.with_name(f"{stem}.tsv.gz"),
            sep="\t",
            na_rep="n/a",
            header=False,
            index=False,
            lineterminator="\n",
            # The archive would otherwise hold the day of the export.
            compression={"method": "gzip", "compresslevel": 3, "mtime": 0},
        )


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")


def write_tsv(path: Path, table: pd.DataFrame) -> None:
    """BIDS has no empty cells, and its readers split on every tab and line break."""

    def cell(value: object) -> object:
        return " ".join(value.split()) or None if isinstance(value, str) else value

    table = table.rename(columns=cell)
    for index, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [cell(value) for value in table.iloc[:, index]]
            table.isetitem(index, pd.Series(cells, table.index, object))
    write_table(table, path, missing="n/a")


def _info(run: Run) -> mne.Info:
    stream, settings = run.recording.stream, run.recording.session.get("settings") or {}
    info = mne_info(stream)
    info["bads"] = [name for name in run.bad_channels if name in stream.names]
    info["line_freq"] = settings.get("amplifier", {}).get("mains_hz")
    info.set_meas_date(run.started)
    if montage := info.get_montage():
        # BIDS wants the landmarks of the head's frame. They lie on its axes by definition.
        x_m, y_m = _HEAD_RADIUS_M * np.eye(3)[:2]
        placed = montage.get_positions()["ch_pos"]
        placed = {name: place for name, place in placed.items() if np.isfinite(place).all()}
        montage = mne.channels.make_dig_montage(placed, y_m, -x_m, x_m, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="error")
    return info
