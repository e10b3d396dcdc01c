"""Opens a recording that Wordlock wrote."""

from functools import partial
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from ..clock.blocks import Blocks, pieces_by_arrival, pieces_by_stamp
from ..clock.timeline import Timeline
from ..errors import HardwareError
from ..stream import StreamInfo
from . import xdf
from .headers import our_channels, start_date
from .index import Index, IndexedStream
from .log import log_of, timed_texts
from .others import load_gaze
from .recording import Recording
from .samples import XdfSamples, fill_stamps

_MAX_COUNT = 2**40


def open_ours(index: Index) -> Recording:
    path, log = index.path, log_of(index)
    eeg, block_stream = index.streams.get(xdf.EEG_ID), index.streams.get(xdf.BLOCKS_ID)
    if not eeg and log:
        raise HardwareError(
            f"{path} holds a run's markers but no EEG. Join the amplifier's own file to it with "
            "`wordlock import`."
        )
    if not (eeg and block_stream and _are_well_formed(eeg, block_stream)):
        raise HardwareError(f"{path} holds no EEG: it is cut short or damaged at its very start.")
    kept, blocks = _pair_chunks(index, eeg, block_stream)
    samples, latency_s = XdfSamples(path, eeg, kept), _number(eeg, "latency_s") or 0.0
    stream = StreamInfo(
        eeg.name,
        eeg.rate_hz,
        our_channels(eeg.header),
        eeg.header.findtext("desc/wordlock/device", ""),
        _number(eeg, "full_scale_uv"),
        "float32" if eeg.value_type == "<f4" else "float64",
    )
    stamps_s = fill_stamps(samples.stamps_s(), eeg.rate_hz) if blocks.is_timed.any() else None
    pieces = []
    for first, segment in blocks.segments():
        if stamps_s is not None and segment.is_timed[0]:
            own_s = stamps_s[first : first + segment.n_samples.sum()]
            pieces += pieces_by_stamp(segment, own_s, eeg.rate_hz)
        else:
            pieces += pieces_by_arrival(segment, eeg.rate_hz, latency_s)
    gaze = index.streams.get(xdf.GAZE_ID)
    return Recording(
        path,
        stream,
        samples,
        Timeline(pieces, eeg.rate_hz),
        markers=timed_texts(index, xdf.MARKERS_ID),
        log=log,
        damage=index.damage,
        started=start_date(index.header),
        photodiode=eeg.header.findtext("desc/wordlock/photodiode", ""),
        latency_s=latency_s,
        load_gaze=partial(load_gaze, path, gaze) if gaze and gaze.chunks else None,
        spoiled=samples.spoiled,
    )


def _are_well_formed(eeg: IndexedStream, blocks: IndexedStream) -> bool:
    has_blocks = blocks.value_type == "<f8" and blocks.n_channels == len(xdf.BLOCK_COLUMNS)
    return has_blocks and eeg.value_type in ("<f4", "<f8") and eeg.rate_hz > 0


def _number(stream: IndexedStream, name: str) -> float | None:
    try:
        number = float(stream.header.findtext(f"desc/wordlock/{name}", ""))
    except ValueError:
        return None
    return number if isfinite(number) else None


def _pair_chunks(
    index: Index, eeg: IndexedStream, block_stream: IndexedStream
) -> tuple[NDArray[np.intp], Blocks]:
    """The EEG chunks that stand right behind sound rows of their blocks, and those blocks."""
    table = XdfSamples(index.path, block_stream)
    chunks = XdfSamples(index.path, eeg).chunks
    if not len(table.chunks) or not len(chunks):
        return np.zeros(0, np.intp), Blocks.of(np.zeros(0), np.zeros((0, 5)))
    arrivals_s, rows = table.stamps_s(), table.read(0, table.n_samples)
    ends, n_rows = table.chunks[:, 0] + table.chunks[:, 1], table.chunks[:, 2]
    starts = np.cumsum(n_rows) - n_rows
    with np.errstate(invalid="ignore"):
        is_sound = ((rows >= 0) & (rows < _MAX_COUNT) & (rows == np.rint(rows))).all(axis=1)
    is_sound &= xdf.is_time(arrivals_s) & (rows[:, 1] > 0) & (rows[:, 3:] <= 1).all(axis=1)
    rows[~is_sound] = 0
    n_promised = np.add.reduceat(rows[:, 1], starts)
    own = np.maximum(np.searchsorted(ends, chunks[:, 0], "right") - 1, 0)
    is_whole = n_promised[own] == chunks[:, 2]
    is_whole[-1] = n_promised[own[-1]] >= chunks[-1, 2]
    is_whole &= np.logical_and.reduceat(is_sound, starts)[own]
    is_whole &= (ends[own] < chunks[:, 0]) & (chunks[:, 0] <= ends[own] + xdf.LONGEST_HEAD)
    index.damage.n_skipped_bytes += int(chunks[~is_whole, 1].sum())
    is_kept = np.repeat(np.isin(np.arange(len(n_rows)), own[is_whole]), n_rows)
    blocks = Blocks.of(arrivals_s[is_kept], rows[is_kept])
    return np.flatnonzero(is_whole), blocks.cut_to(int(chunks[is_whole, 2].sum()), eeg.rate_hz)
