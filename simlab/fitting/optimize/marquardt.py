"""Marquardt's damped Gauss-Newton steps, taken from many starts at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, as_floats

MAX_ITERATIONS = 400


def marquardt(
    linearise: Callable[[Floats, Integers], Floats],
    starts: Floats,
    *,
    margin: Callable[[Any], Any],
    best: float | None = None,
    limits: tuple[Floats, Floats] | None = None,
    geometric: Booleans | None = None,
    quorum: float = np.inf,
) -> tuple[Floats, Floats]:
    """End points and their sums of squares.

    `linearise(points, which starts)` gives each point's Gram matrix of [Jacobian, residuals].
    With `best` the starts are rivals, and one is dropped once it has no prospect of leading.
    All stop once a `quorum` of them have ended at the best value.
    `geometric` coordinates step by a factor, and their derivatives are by their logarithms.
    """
    size = starts.shape[1]
    gram = linearise(starts, np.arange(len(starts)))
    ends, values = starts.copy(), np.fmin(gram[:, size, size], np.inf)
    live = np.flatnonzero(np.isfinite(values))
    points, current, gram = starts[live], values[live], gram[live]
    identity, damping, pace = np.eye(size), np.full(len(live), 1e-2), 0.03 * current
    for iteration in range(MAX_ITERATIONS):
        if not len(live):
            break
        curvature, slope = gram[:, :size, :size], gram[:, :size, size]
        scale = 1 / np.sqrt(curvature.diagonal(0, 1, 2))
        scale[~np.isfinite(scale)] = 0
        if limits:
            rising = slope if geometric is None else np.where(geometric, slope * points, slope)
            scale[np.where(rising < 0, points <= limits[0], points >= limits[1])] = 0
        slope = slope * scale
        system = curvature * scale[:, :, None] * scale[:, None] + damping[:, None, None] * identity
        step = np.linalg.solve(system, slope[:, :, None])[:, :, 0]
        promised = np.vecdot(step, slope + damping[:, None] * step)
        step *= scale
        trial = points + step
        if geometric is not None:
            trial = np.where(geometric, points * np.exp(step), trial)
        if limits:
            trial = np.clip(trial, *limits)

        tried = linearise(trial, live)
        gain = current - tried[:, size, size]
        better = gain > 0
        np.copyto(points, trial, where=better[:, None])
        np.copyto(gram, tried, where=better[:, None, None])
        current = gram[:, size, size]
        ratio, damped = gain / promised, damping > 1e-7
        damping *= np.where(ratio > 0.6, 0.1, np.where(ratio > 0.2, 1.0, 6.0))
        np.maximum(damping, 1e-14, out=damping)

        if best is not None:
            best = min(best, float(current.min()))
        going = promised > 1e-2 * margin(current if best is None else best)
        going = (going | (better & damped)) & (damping < 1e8)
        if best is not None:
            pace = 0.5 * (pace + np.fmax(gain, 0))
            # Early on a start may still be finding its valley, so it is given more credit.
            steps_ahead = 200 if iteration < 15 else 60 if iteration < 40 else 15
            going &= current - steps_ahead * pace <= best
        if not going.all():
            ends[live], values[live] = points, current
            live, points, current, gram, damping, pace = (
                array[going] for array in (live, points, current, gram, damping, pace)
            )
            ended = np.delete(values, live)
            if best is not None and np.sum(ended <= best + margin(best)) >= quorum:
                break
    ends[live], values[live] = points, current
    return ends, values


def least_squares(
    residuals: Callable[[Floats, Integers], Floats], starts: ArrayLike, *, tolerance: float = 1e-10
) -> tuple[Floats, Floats]:
    """Refine k separate small problems together, each from its own good start.

    Parameters
    ----------
    residuals : callable
        `residuals(parameters, problems)` maps (m, q) parameters, and the m numbers of the problems
        that they belong to, to (m, n) residuals.
    starts : array of shape (k, q)
        A start for each problem.
    tolerance : float
        A problem is done when a step promises less than about this share of its sum of squares.

    Returns
    -------
    parameters : array of shape (k, q)
    sums_of_squares : array of shape (k,)

    References
    ----------
    Marquardt (1963), Journal of the Society for Industrial and Applied Mathematics 11:431.
    """
    first = as_floats(starts, "starts", ndim=2)
    size = first.shape[1]
    typical = np.abs(first).mean(axis=0)
    nudges = 1e-7 * np.where(typical > 0, typical, 1)
    shifts = np.vstack([np.diag(nudges), np.zeros(size)])

    def linearise(points: Floats, problems: Integers) -> Floats:
        shifted = (points[:, None] + shifts).reshape(-1, size)
        rows = residuals(shifted, problems.repeat(size + 1)).reshape(len(points), size + 1, -1)
        slopes = (rows[:, size:] - rows[:, :size]) / nudges[:, None]
        rows = np.concatenate([slopes, rows[:, size:]], axis=1)
        return rows @ rows.mT

    with np.errstate(all="ignore"):
        return marquardt(linearise, first, margin=lambda value: tolerance * value)
