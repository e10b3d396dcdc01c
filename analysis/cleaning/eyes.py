"""Finds the independent components that are blinks and eye movements."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ..electrodes import directions
from ..errors import AnalysisError
from .cleaned import Components
from .filters import band_pass
from .review import Overrides

FIT_BAND_HZ = (1, 30)
FIT_RATE_HZ = 80
MAX_COMPONENTS = 20
MIN_CHANNELS = 8
MIN_FIT_S = 30
MAX_FIT_SAMPLES = 20_000
MAX_FIT_UV = 1000
MIN_EYE_CORRELATION = 0.5
MIN_BLINK_KURTOSIS = 3
MIN_SIDEWAYS_CORRELATION = 0.8
FRONT = 0.55
"""The forward part of an electrode's direction from which it counts as near the eyes."""


def fitting_copy(data_uv: NDArray, usable: NDArray, rate_hz: float) -> NDArray[np.float64] | None:
    """Band-passed samples spread over the recording, or None if there are too few for ICA."""
    if usable.sum() < MIN_FIT_S * rate_hz:
        return None
    step = max(int(rate_hz / FIT_RATE_HZ), -(-int(usable.sum()) // MAX_FIT_SAMPLES), 1)
    high_hz = FIT_BAND_HZ[1] if 0.4 * rate_hz > FIT_BAND_HZ[1] else None
    copy_uv = band_pass(data_uv, rate_hz, FIT_BAND_HZ[0], high_hz, step)
    return copy_uv[:, usable[::step]].astype(np.float64)


def find_eye_components(
    copy_uv: NDArray,
    electrodes: list[int],
    eog: list[int],
    positions_m: NDArray,
    overrides: Overrides,
    seed: int,
) -> tuple[NDArray, Components]:
    """The (n_channels, n_channels) matrix that removes the eyes, and the components found.

    `electrodes` and `eog` are the good rows of `copy_uv`; `positions_m` belongs to `electrodes`.
    """
    from picard import picard

    n_channels = len(copy_uv)
    to_average = np.eye(n_channels)
    to_average[:, electrodes] -= 1 / len(electrodes)
    referenced_uv = to_average @ copy_uv
    # One knock on the cap would otherwise take several components for itself.
    calm = np.abs(referenced_uv[electrodes]).max(axis=0) < MAX_FIT_UV
    if calm.mean() > 0.5:
        copy_uv, referenced_uv = copy_uv[:, calm], referenced_uv[:, calm]
    scalp_uv = referenced_uv[electrodes]
    variances = np.linalg.eigvalsh(np.cov(scalp_uv))
    n_components = min(MAX_COMPONENTS, int((variances > 1e-6 * variances[-1]).sum()))
    with warnings.catch_warnings():
        # The eyes settle in the first iterations; near-Gaussian brain sources never quite do.
        warnings.filterwarnings("ignore", "Picard did not converge")
        whitening, rotation, sources = picard(
            scalp_uv, n_components=n_components, max_iter=60, tol=1e-3, random_state=seed
        )[:3]
    unmixing = rotation @ whitening @ to_average[electrodes]
    # Regression gives every channel's share of each source, mastoids outside the fit included.
    mixing = np.linalg.lstsq(sources.T, copy_uv.T)[0].T
    maps = (to_average @ mixing)[electrodes].T
    order = np.argsort(-np.linalg.norm(maps, axis=1) * sources.std(axis=1))
    maps, sources, unmixing, mixing = maps[order], sources[order], unmixing[order], mixing[:, order]

    correlation, removed = _judge(sources, maps, scalp_uv, referenced_uv[eog], positions_m)
    for number in (*overrides.remove_components, *overrides.keep_components):
        if not 1 <= number <= n_components:
            raise AnalysisError(
                f"review.toml names component {number}, but they run from 1 to {n_components}."
            )
    removed |= dict.fromkeys(overrides.remove_components, "review.toml")
    removed = {n: removed[n] for n in sorted(removed) if n not in overrides.keep_components}
    rows = [number - 1 for number in removed]
    peaks = maps[np.arange(n_components), np.abs(maps).argmax(axis=1), None]
    return (
        np.eye(n_channels) - mixing[:, rows] @ unmixing[rows],
        Components(maps / peaks, positions_m, correlation, removed),
    )


def _judge(
    sources: NDArray, maps: NDArray, scalp_uv: NDArray, eog_uv: NDArray, positions_m: NDArray
) -> tuple[NDArray, dict[int, str]]:
    """Each component's correlation with the eyes, and why it should go, by number.

    Some component always correlates best, blinks or no blinks, so the limits are absolute.
    """

    def correlation_with(signals: NDArray) -> NDArray:
        if not len(signals):
            return np.zeros(len(sources))
        return np.abs(np.corrcoef(sources, signals)[: len(sources), len(sources) :]).max(axis=1)

    pairs = [first - second for i, first in enumerate(eog_uv) for second in eog_uv[:i]]
    with_eog = correlation_with(np.array([*eog_uv, *pairs]))
    follows_eog = with_eog >= MIN_EYE_CORRELATION
    if not np.isfinite(positions_m).all():
        return with_eog, {int(row) + 1: "follows the EOG" for row in np.flatnonzero(follows_eog)}

    right, forward, _ = directions(positions_m).T
    at_front = forward[np.abs(maps).argmax(axis=1)] > FRONT
    with_forehead = correlation_with(scalp_uv[np.argsort(-forward)[:2]].mean(axis=0)[None])
    blinks = with_forehead >= MIN_EYE_CORRELATION
    blinks &= stats.kurtosis(sources, axis=1) > MIN_BLINK_KURTOSIS
    temples = [np.argmax(0.8 * forward + side * right) for side in (-1, 1)]
    with_temples = correlation_with((scalp_uv[temples[0]] - scalp_uv[temples[1]])[None])
    sideways = with_temples >= MIN_SIDEWAYS_CORRELATION
    sideways &= maps[:, temples].prod(axis=1) < -0.25 * (maps**2).max(axis=1)
    verdicts = {"follows the EOG": follows_eog, "eye movements": sideways, "blinks": blinks}
    return np.max([with_eog, with_forehead, with_temples], axis=0), {
        int(row) + 1: reason
        for reason, found in verdicts.items()
        for row in np.flatnonzero(found & at_front)
    }
