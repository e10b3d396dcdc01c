"""Names the faults in two seconds of measures.

A fault has to last: most rules take the mildest of the four windows, so a blink, a swallow or a
movement, which spoils one or two, is no fault. docs/console.md gives the calibration.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import StreamInfo
from .faults import CapFault, Fault, FaultKind
from .measures import Measures, Values

N_WINDOWS = 4
OFFSET_LIMIT_UV = 40_000
HUM_LIMIT_UV = 10
NOISE_LIMIT_UV = 10

_FLAT_UV = 0.5
_TIMES_TYPICAL = 5
_ALWAYS_NOISY_UV = 60
_DRIFT_UV = 120
_SAME_SIGNAL_UV = 0.5
_ALIKE, _UNALIKE = 0.55, 0.25
_N_NEIGHBOURS = 6
_MIN_TO_COMPARE = 4

Mask = NDArray[np.bool_]


class Rules:
    """Judges the EEG and EOG channels of one stream."""

    def __init__(self, stream: StreamInfo) -> None:
        self.picks = stream.picks("eeg", "eog")
        channels = [stream.channels[pick] for pick in self.picks]
        self.names = [channel.name for channel in channels]
        self._scalp = np.array([channel.kind == "eeg" for channel in channels], bool)
        self._is_biosemi = stream.device == "biosemi"
        positions_m = np.array([c.position_m or (np.nan,) * 3 for c in channels]).reshape(-1, 3)
        self._distances_m = np.linalg.norm(positions_m[:, None] - positions_m, axis=-1)

    def judge(self, windows: Sequence[Measures]) -> tuple[list[Fault], list[CapFault]]:
        """Every fault that consecutive windows show, several to a channel at times."""

        def mildest(field: str) -> Values:
            return np.min([getattr(window, field) for window in windows], axis=0)

        brain_uv = np.stack([window.brain_uv for window in windows]).astype(np.float64)
        own_uv = brain_uv - np.stack([window.common_brain_uv for window in windows])[..., None]
        saturated = np.sum([window.railed for window in windows], axis=0) >= len(windows) - 1
        range_uv = np.max([window.range_uv for window in windows], axis=0)
        flat = (np.linalg.norm(brain_uv, axis=1).max(axis=0) < _FLAT_UV) & (range_uv < 10)
        offset_uv = np.abs([window.offset_uv for window in windows]).min(axis=0)
        hum_uv, fast_uv = mildest("hum_uv"), mildest("fast_uv")
        live = self._scalp & ~saturated & ~flat

        noisy = fast_uv > _ALWAYS_NOISY_UV
        if live.any():
            typical_uv = np.median(fast_uv[live])
            noisy |= fast_uv > max(NOISE_LIMIT_UV, _TIMES_TYPICAL * typical_uv)
            # In a tense participant, five times the typical channel is far too lenient.
            noisy |= fast_uv > max(2.5 * NOISE_LIMIT_UV, 3 * typical_uv)
        humming = (hum_uv > HUM_LIMIT_UV) & (hum_uv > 2.5 * mildest("hum_floor_uv"))
        drift_uv = _find_drift_uv(np.vstack([window.levels_uv for window in windows]), live)
        faults = [
            *self._name("saturated", saturated, offset_uv),
            *self._name("flat", flat, -range_uv),
            *self._name("offset", (offset_uv > OFFSET_LIMIT_UV) & self._is_biosemi, offset_uv),
            *self._name("hum", humming, hum_uv),
            *self._name("noisy", noisy, fast_uv),
            *self._name("drifting", drift_uv > 0, drift_uv),
        ]
        cap_faults: list[CapFault] = []
        # BioSemi data are unreferenced, so they share a hum that any reference removes.
        if mildest("common_hum_uv") > (2000 if self._is_biosemi else 100):
            cap_faults.append("reference_hum")
        if live.sum() >= 2:
            picks = np.flatnonzero(live)
            comparisons, same_signal = self._compare(
                brain_uv[..., picks], own_uv[..., picks], picks
            )
            faults += comparisons
            if same_signal:
                cap_faults.append("same_signal")
        return faults, cap_faults

    def _name(self, kind: FaultKind, found: Mask, sizes: Values) -> Iterator[Fault]:
        return (Fault(self.names[i], kind, float(sizes[i])) for i in np.flatnonzero(found))

    def _compare(
        self, brain_uv: Values, own_uv: Values, picks: NDArray[np.intp]
    ) -> tuple[list[Fault], bool]:
        """The faults that show between channels, and whether all carry one signal."""
        names = [self.names[pick] for pick in picks]
        enough = len(picks) >= _MIN_TO_COMPARE
        terms_uv = own_uv.reshape(-1, len(picks))
        gram_uv2 = terms_uv.T @ terms_uv / len(own_uv)
        power_uv2 = np.diag(gram_uv2)
        apart_uv = np.sqrt(np.abs(power_uv2[:, None] + power_uv2 - 2 * gram_uv2))
        np.fill_diagonal(apart_uv, np.inf)
        closest, closest_uv = apart_uv.argmin(axis=1), apart_uv.min(axis=1)
        typical_uv = np.median(closest_uv)
        same_signal = enough and np.median(np.sqrt(power_uv2)) < _SAME_SIGNAL_UV

        limit_uv = min(0.25 * typical_uv, 2.0) if len(picks) > _MIN_TO_COMPARE else _SAME_SIGNAL_UV
        # Two channels beside the reference are alike only in being small.
        size_uv = np.linalg.norm(brain_uv, axis=1).mean(axis=0)
        bridged = (closest_uv < limit_uv) & (closest_uv < 0.2 * size_uv)
        faults = [
            Fault(names[i], "bridged", -float(closest_uv[i]), names[closest[i]])
            for i in np.flatnonzero(bridged)
        ]
        if not enough:
            return faults, False

        # Blinks are as large, but a neighbour has them too.
        lasting_uv = np.linalg.norm(own_uv, axis=1).min(axis=0)
        wild = lasting_uv > max(3 * NOISE_LIMIT_UV, _TIMES_TYPICAL * np.median(lasting_uv))
        likeness = _best_correlation(brain_uv, self._neighbours(picks))
        faults += [
            Fault(names[i], "noisy", float(lasting_uv[i]))
            for i in np.flatnonzero(wild & (likeness < 0.5))
        ]
        # Where electrodes are far apart no channel is much like another, and the test is void.
        if np.percentile(likeness, 25) > _ALIKE:
            faults += [
                Fault(names[i], "uncorrelated", -float(likeness[i]))
                for i in np.flatnonzero(likeness < _UNALIKE)
            ]
        return faults, bool(same_signal)

    def _neighbours(self, picks: NDArray[np.intp]) -> Mask:
        """Each channel's nearest few; without a position, every other channel."""
        distances_m = self._distances_m[np.ix_(picks, picks)]
        reach_m = np.sort(distances_m, axis=1)[:, min(_N_NEIGHBOURS, len(picks) - 1), None]
        return ((distances_m <= reach_m) | np.isnan(reach_m)) & ~np.eye(len(picks), dtype=bool)


def _best_correlation(brain_uv: Values, neighbours: Mask) -> Values:
    """Each channel's highest correlation with a neighbour, from (window, term, channel) parts.

    Every term and every window counts alike, or one alpha burst or blink would decide it.
    """
    terms = brain_uv / (np.median(np.abs(brain_uv), axis=2, keepdims=True) + 1e-9)
    terms = np.sign(terms) * np.sqrt(np.abs(terms))
    terms /= np.linalg.norm(terms, axis=1, keepdims=True) + 1e-9
    terms = terms.reshape(-1, terms.shape[-1])
    return np.where(neighbours, terms.T @ terms / len(brain_uv), -1).max(axis=1)


def _find_drift_uv(levels_uv: Values, live: Mask) -> Values:
    """How far each channel has moved in one smooth sweep that no other channel shares, else 0."""
    drift_uv = np.zeros(len(live))
    if not live.any():
        return drift_uv
    curves = np.vander(np.linspace(-1, 1, len(levels_uv)), 3)
    smoother = curves @ np.linalg.pinv(curves)
    levels_uv = levels_uv - levels_uv.mean(axis=0)
    if live.sum() >= _MIN_TO_COMPARE:
        levels_uv = levels_uv - np.median(levels_uv[:, live], axis=1, keepdims=True)
    sweeps_uv = smoother @ levels_uv
    for channel in np.flatnonzero(live & (np.ptp(sweeps_uv, axis=0) > _DRIFT_UV / 2)):
        others_uv = np.insert(np.delete(levels_uv, channel, axis=1), 0, 0, axis=1)
        differences_uv = levels_uv[:, [channel]] - others_uv
        apart_uv = smoother @ differences_uv
        # Eye movements reach several channels, so judge what is left beside the most alike.
        alike = np.argsort(differences_uv.var(axis=0))[:_N_NEIGHBOURS]
        smoothness = apart_uv[:, alike].var(axis=0) / (differences_uv[:, alike].var(axis=0) + 1e-9)
        size_uv = np.ptp(apart_uv[:, alike[0]])
        if size_uv > _DRIFT_UV and (smoothness[0] > 0.9 or smoothness.max() > 0.95):
            drift_uv[channel] = size_uv
    return drift_uv
