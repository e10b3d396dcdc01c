"""Where electrodes are: their positions, their neighbours and the groups they form."""

from collections.abc import Mapping, Sequence
from itertools import chain

import mne
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import Delaunay

from .errors import AnalysisError

MIN_PLACED = 4
CENTRAL_DEG = 25
"""How far the central band reaches from the vertex. It parts F from FC and CP from P."""
CPZ_DEG = -22
CENTROPARIETAL_DEG = 29
"""Around CPz, this takes in Cz, CP1, CP2 and Pz."""


def positions_m(info: mne.Info) -> NDArray[np.float64]:
    """(n_channels, 3) in the head frame, NaN for a channel with no position."""
    positions = np.array([channel["loc"][:3] for channel in info["chs"]])
    positions[~positions.any(axis=1)] = np.nan
    return positions


def all_placed(info: mne.Info) -> bool:
    return len(info["chs"]) >= MIN_PLACED and bool(np.isfinite(positions_m(info)).all())


def head_centre_m(positions: NDArray) -> NDArray[np.float64]:
    """The centre of the sphere that fits the placed electrodes best."""
    placed = positions[np.isfinite(positions).all(axis=1)]
    design = np.c_[2 * placed, np.ones(len(placed))]
    centre = np.linalg.lstsq(design, (placed**2).sum(axis=1))[0][:3]
    # A few electrodes in one patch or plane fit absurd spheres.
    usual = np.array([0, 0, 0.04])
    return centre if np.linalg.norm(centre - usual) < 0.06 else usual


def directions(positions: NDArray) -> NDArray[np.float64]:
    """Unit vectors from the centre of the head: x to the right, y to the nose, z up."""
    offsets = positions - head_centre_m(positions)
    return offsets / np.linalg.norm(offsets, axis=1, keepdims=True)


def flat_positions(positions: NDArray) -> NDArray[np.float64]:
    """(n_channels, 2) seen from above, with the head's equator at radius 1."""
    x, y, z = directions(positions).T
    azimuth = np.arctan2(y, x)
    return np.c_[np.cos(azimuth), np.sin(azimuth)] * (np.arccos(z) / (np.pi / 2))[:, None]


def adjacency(info: mne.Info) -> sparse.csr_array:
    """Which electrodes are neighbours. Without positions, none is."""
    if not all_placed(info):
        return sparse.csr_array(sparse.eye_array(len(info["chs"])))
    triangles = Delaunay(flat_positions(positions_m(info)), qhull_options="QJ").simplices
    return sparse.csr_array(mne.spatial_tris_adjacency(triangles, verbose="ERROR"))


def find_channels(wanted: Sequence[str], names: Sequence[str], where: str) -> list[int]:
    """The indices of channels that a person typed, in any letter case."""
    indices = {name.casefold(): index for index, name in enumerate(names)}
    if missing := [name for name in wanted if name.strip().casefold() not in indices]:
        raise AnalysisError(
            f"{where} names {', '.join(missing)}, but the channels are {', '.join(names)}."
        )
    return [indices[name.strip().casefold()] for name in wanted]


def channel_groups(info: mne.Info, declared: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    """The declared groups, or else all electrodes and three bands from front to back."""
    names, regions = info["ch_names"], _regions(info)
    everyone = list(range(len(names)))
    if not declared:
        bands = {band: regions.get(band.lower(), []) for band in ("Frontal", "Central", "Parietal")}
        parts = {band: rows for band, rows in bands.items() if 1 < len(rows) < len(names)}
        return {"Overall": everyone} | parts
    groups = {}
    for group, wanted in declared.items():
        where = f"[analysis] channel_groups.{group}"
        rows = [regions.get(n.strip().lower()) or find_channels([n], names, where) for n in wanted]
        groups[group] = list(dict.fromkeys(chain(*rows))) or everyone
    return groups


def _regions(info: mne.Info) -> dict[str, list[int]]:
    if not all_placed(info):
        return {}
    right, forward, up = directions(positions_m(info)).T
    forward_deg = np.degrees(np.arcsin(forward))
    forward_deg -= _vertex_offset_deg(info["ch_names"], forward_deg)
    from_cpz_deg = np.hypot(forward_deg - CPZ_DEG, np.degrees(np.arcsin(right)))
    regions = {
        "frontal": forward_deg > CENTRAL_DEG,
        "central": np.abs(forward_deg) <= CENTRAL_DEG,
        "parietal": forward_deg < -CENTRAL_DEG,
        "centroparietal": (from_cpz_deg <= CENTROPARIETAL_DEG) & (up > 0),
    }
    return {name: np.flatnonzero(inside).tolist() for name, inside in regions.items()}


def _vertex_offset_deg(names: Sequence[str], forward_deg: NDArray) -> float:
    """Head frames are tilted by up to 10° from one montage to another; Cz says by how much."""
    lowered = [name.lower() for name in names]
    return float(forward_deg[lowered.index("cz")]) if "cz" in lowered else 0.0
