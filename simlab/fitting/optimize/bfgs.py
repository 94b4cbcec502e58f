"""BFGS steps on numerical slopes, taken in the unit cube from many starts at once."""

from collections.abc import Callable

import numpy as np

from simlab.arrays import Floats

NUDGE, FIRST_STEP = 1e-8, 0.03


@np.errstate(all="ignore")
def bfgs(
    evaluate: Callable[[Floats], Floats],
    starts: Floats,
    *,
    margin: Callable[[Floats], Floats],
    central: bool = False,
) -> tuple[Floats, Floats]:
    """Where each start ends, and its value. `central` differences cost double, for more digits."""
    count, size = starts.shape
    identity = np.eye(size)

    def slopes(points: Floats, values: Floats) -> Floats:
        def moved(nudges: Floats) -> Floats:
            around = np.clip(points[:, None] + nudges[:, None] * identity, 0, 1)
            return evaluate(around.reshape(-1, size)).reshape(-1, size)

        ahead = np.where(points > 0.5, -NUDGE, NUDGE)
        behind = central * (np.clip(points - ahead, 0, 1) - points)
        rise = moved(ahead) - (moved(behind) if central else values[:, None])
        return np.where(np.isfinite(rise), rise, 0) / (ahead - behind)

    points, values = starts.copy(), evaluate(starts)
    slope = slopes(points, values)
    # The inverse of the curvature, at first such that a step goes a short way straight downhill.
    steepness = np.hypot.reduce(slope, axis=1, initial=0)
    inverse = identity * (FIRST_STEP / np.where(steepness > 0, steepness, np.inf))[:, None, None]
    live, length, idle = np.arange(count), np.ones(count), np.zeros(count)
    for _ in range(100 + 30 * size):
        here, uphill = points[live], slope[live]
        free = np.where(uphill > 0, here > 0, here < 1)
        direction = -np.vecdot(inverse[live], (uphill * free)[:, None]) * free
        trial = np.clip(here + length[live, None] * direction, 0, 1)
        tried = evaluate(trial)
        gain, promised = values[live] - tried, np.vecdot(uphill, here - trial)
        better = gain > np.maximum(1e-4 * promised, 0)
        idle[live] = (idle[live] + 1) * ~(np.fmax(gain, abs(promised)) > margin(values[live]))
        # A step that fails is cut back to the bottom of the parabola that it has revealed.
        cut = np.fmin(np.fmax(promised / (2 * (promised - gain)), 0.1), 0.5)
        length[live] = np.where(better, 1, length[live] * cut)
        if len(moved := live[better]):
            step, new = (trial - here)[better], slopes(trial[better], tried[better])
            inverse[moved] = _update(inverse[moved], step, (new - slope[moved]) * free[better])
            points[moved], values[moved], slope[moved] = trial[better], tried[better], new
        if not len(live := live[(idle[live] < 2) & (length[live] > 1e-12)]):
            break
    return points, values


def _update(inverse: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS update. Where the function does not curve upwards, the steps are lengthened."""
    bend = np.vecdot(step, change)[:, None, None]
    expected = np.vecdot(inverse, change[:, None])
    # BFGS is slow to correct steps that are too short, so they are first scaled up.
    stretch = np.fmax(bend / np.vecdot(change, expected)[:, None, None], 1)
    turn = np.eye(step.shape[1]) - step[:, :, None] * change[:, None] / bend
    updated = turn @ (stretch * inverse) @ turn.mT + step[:, :, None] * step[:, None] / bend
    return np.where(bend > 0, updated, 3 * inverse)
