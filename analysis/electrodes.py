"""Where electrodes are: their positions, their neighbours and the groups they form."""

from collections.abc import Mapping, Sequence

import mne
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import Delaunay

from .errors import AnalysisError

MIN_PLACED = 4
CENTRAL_DEG = 25
"""How far the central band reaches from the vertex. It parts F from FC and CP from P."""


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
    names = info["ch_names"]
    if declared:
        return {
            group: find_channels(wanted, names, f"[analysis] channel_groups.{group}")
            or list(range(len(names)))
            for group, wanted in declared.items()
        }
    groups = {"Overall": list(range(len(names)))}
    if all_placed(info):
        forward_deg = np.degrees(np.arcsin(directions(positions_m(info))[:, 1]))
        forward_deg -= _vertex_offset_deg(names, forward_deg)
        bands = {
            "Frontal": forward_deg > CENTRAL_DEG,
            "Central": np.abs(forward_deg) <= CENTRAL_DEG,
            "Parietal": forward_deg < -CENTRAL_DEG,
        }
        groups |= {
            band: np.flatnonzero(inside).tolist()
            for band, inside in bands.items()
            if 1 < inside.sum() < len(names)
        }
    return groups


def _vertex_offset_deg(names: Sequence[str], forward_deg: NDArray) -> float:
    """Head frames are tilted by up to 10° from one montage to another; Cz says by how much."""
    lowered = [name.lower() for name in names]
    return float(forward_deg[lowered.index("cz")]) if "cz" in lowered else 0.0
