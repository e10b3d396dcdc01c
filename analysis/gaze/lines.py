"""Assigns fixations to lines of text, although the tracker drifts up and down.

The likeliest sequence of (line, drift) is found by dynamic programming. The drift changes slowly
and may tilt across the screen; a new line is likely only after a long sweep to the line's start.
Heights are in line spacings, and costs are negative log-probabilities.
"""

import numpy as np
from numpy.typing import NDArray

DRIFTS = np.linspace(-1.2, 1.2, 25)
TILTS = np.linspace(-0.75, 0.75, 7)
"""How much the drift grows from one side of the text to the other."""
SCATTER = 0.14
DRIFT_SPREAD = 0.45
DRIFT_CHANGE_COST = 12.0
TILT_COST = 6.0
LINE_CHANGE_COST = 8.0
REREADING_COST = 5.0
SWEEP_SHARE = 0.4
PAST_END_COST = 3.0


def assign_lines(
    x_px: NDArray, y_px: NDArray, lines_px: NDArray, right_to_left: bool = False
) -> tuple[NDArray[np.intp], NDArray]:
    """Each fixation's line from 0, and its distance from that line once the drift is taken out.

    `lines_px` is (n_lines, 3): each line's left end, right end and middle height, from the top.
    """
    # A tracker that was calibrated along one line reports one height, and knows of no other line.
    if len(lines_px) == 1 or not len(x_px) or (len(y_px) > 2 and np.ptp(y_px) == 0):
        distances_px = y_px - lines_px[0, 2]
        return np.zeros(len(x_px), np.intp), distances_px
    left, right, middles = lines_px.T
    spacing_px, width_px = np.median(np.diff(middles)), right.max() - left.min()
    across = (x_px - left.min()) / width_px
    beyond = np.maximum(left - x_px[:, None], x_px[:, None] - right) / spacing_px
    # (n_fixations, n_tilts, n_lines, n_drifts)
    heights = ((y_px[:, None] - middles) / spacing_px)[:, None, :, None]
    misses = (heights - np.outer(across - 0.5, TILTS)[:, :, None, None] - DRIFTS).astype(np.float32)
    costs = 2.5 * np.log1p((misses / SCATTER) ** 2 / 4)
    costs += PAST_END_COST * (beyond - 0.3).clip(0, 1)[:, None, :, None]
    costs[0] += 0.5 * (DRIFTS / DRIFT_SPREAD) ** 2 + TILT_COST * TILTS[:, None, None] ** 2
    costs[0, :, 1:] += LINE_CHANGE_COST / 2
    steps = np.diff(across) * (-1 if right_to_left else 1)
    tilt, lines, drifts = _cheapest_path(costs, _line_costs(steps, len(middles)))
    return lines, spacing_px * misses[np.arange(len(lines)), tilt, lines, drifts]


def _line_costs(steps: NDArray, n_lines: int) -> NDArray[np.float32]:
    """(n_saccades, from, to), given how far each saccade went forward as a share of the text."""
    jumps = np.arange(n_lines) - np.arange(n_lines)[:, None]
    back, ahead = (
        np.clip(side * steps / SWEEP_SHARE, 0, 1)[:, None, None] ** 2 for side in (-1, 1)
    )
    costs = LINE_CHANGE_COST + 0.7 * np.abs(jumps) + 0 * back
    costs = np.where(jumps == 0, REREADING_COST * back, costs)
    costs = np.where(jumps == 1, LINE_CHANGE_COST * (1 - back), costs)
    costs = np.where(jumps == -1, LINE_CHANGE_COST * (1 - 0.7 * ahead), costs)
    return costs.astype(np.float32)


def _cheapest_path(costs: NDArray, line_costs: NDArray) -> tuple[int, NDArray, NDArray]:
    """Viterbi's algorithm, in place. The drift moves by one step at most between fixations."""
    step_cost = np.float32(DRIFT_CHANGE_COST * (DRIFTS[1] - DRIFTS[0]))
    for before, now, moves in zip(costs, costs[1:], line_costs, strict=False):
        drifted, dearer = before.copy(), before + step_cost
        np.minimum(drifted[..., 1:], dearer[..., :-1], out=drifted[..., 1:])
        np.minimum(drifted[..., :-1], dearer[..., 1:], out=drifted[..., :-1])
        now += (drifted[:, :, None] + moves[:, :, None]).min(axis=1)
    tilt, line, drift = map(int, np.unravel_index(costs[-1].argmin(), costs.shape[1:]))
    path = [(line, drift)]
    drift_costs = np.abs(np.subtract.outer(*[np.arange(len(DRIFTS))] * 2))
    drift_costs = np.where(drift_costs > 1, np.inf, step_cost * drift_costs)
    for before, moves in zip(costs[-2::-1, tilt], line_costs[::-1], strict=True):
        best = (before + moves[:, line, None] + drift_costs[drift]).argmin()
        line, drift = divmod(int(best), len(DRIFTS))
        path.append((line, drift))
    lines, drifts = np.array(path[::-1]).T
    return tilt, lines, drifts
