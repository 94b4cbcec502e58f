"""L-BFGS (Liu and Nocedal, 1989) on many starts in step.

A small map costs a few microseconds to evaluate, far less than a library optimiser spends on one
iteration. Moving all the starts together shares that overhead, and pays for a wide search.
The benchmarks time it against SciPy's L-BFGS-B.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simlab.arrays import Booleans, Floats

MEMORY = 8
SUFFICIENT_DECREASE = 1e-4
# A squared stress this small is a perfect fit, where relative progress means nothing.
NEGLIGIBLE = 1e-17

type Objective = Callable[[Floats], tuple[Floats, Floats]]
type Preconditioner = Callable[[Floats], Callable[[Floats], Floats]]


@dataclass(frozen=True, eq=False)
class Minima:
    """Where each start ended."""

    points: Floats
    values: Floats
    converged: Booleans


def descend(
    objective: Objective,
    starts: Floats,
    *,
    preconditioner: Preconditioner,
    tolerance: float,
    iterations: int,
    floor: float = NEGLIGIBLE,
) -> Minima:
    """Minimise from each row of `starts`.

    `objective` takes rows to their values and gradients. `preconditioner` takes rows to a
    function that multiplies by about the inverse Hessian there. A row stops once it has twice
    running gained less than `tolerance` of its value, plus `floor`.
    """
    x = starts.copy()
    value, gradient = objective(x)
    ended = Minima(x.copy(), value.copy(), np.zeros(len(x), dtype=bool))
    active = np.arange(len(x))
    history: list[tuple[Floats, Floats, Floats]] = []
    gamma, length, idle = np.ones(len(x)), np.ones(len(x)), np.zeros(len(x))
    for _ in range(iterations):
        newton = preconditioner(x)
        step = _direction(gradient, history, newton, gamma)
        # No step is longer than the map is large, however flat the surface looks.
        reach = np.sqrt(np.vecdot(step, step) / np.vecdot(x, x))
        step *= (length / np.maximum(reach, 1))[:, None]
        expected = -np.vecdot(gradient, step)
        trial_value, trial_gradient = objective(x + step)

        change = trial_gradient - gradient
        curvature = np.vecdot(step, change)
        convex = curvature > 1e-10 * np.abs(expected) + NEGLIGIBLE**2
        inverse = np.divide(1, curvature, out=np.zeros(len(x)), where=convex)
        history = [*history[1 - MEMORY :], (step, change, inverse)]
        spread = np.vecdot(change, newton(change))
        gamma = np.divide(curvature, spread, out=2 * gamma, where=convex)

        # A row that overshoots stays put and tries a shorter step next time, so none waits.
        gain = value - trial_value
        accepted = gain >= SUFFICIENT_DECREASE * expected
        x = x + step * accepted[:, None]
        value = np.where(accepted, trial_value, value)
        gradient = np.where(accepted[:, None], trial_gradient, gradient)
        length = np.where(accepted, 1.0, 0.3 * length)

        idle = (idle + 1) * (np.maximum(gain, expected) < tolerance * value + floor)
        ended.points[active], ended.values[active] = x, value
        if (done := idle >= 2).any():
            ended.converged[active[done]] = True
            if done.all():
                break
            going = ~done
            active, x, value, gradient = active[going], x[going], value[going], gradient[going]
            gamma, length, idle = gamma[going], length[going], idle[going]
            history = [(s[going], y[going], rho[going]) for s, y, rho in history]
    return ended


def _direction(
    gradient: Floats,
    history: list[tuple[Floats, Floats, Floats]],
    newton: Callable[[Floats], Floats],
    gamma: Floats,
) -> Floats:
    """The two-loop recursion, over past steps s, gradient changes y and rho = 1 / s·y."""
    direction = -gradient
    alphas = []
    for s, y, rho in reversed(history):
        alphas.append(rho * np.vecdot(s, direction))
        direction -= alphas[-1][:, None] * y
    direction = gamma[:, None] * newton(direction)
    for (s, y, rho), alpha in zip(history, reversed(alphas), strict=True):
        direction += (alpha - rho * np.vecdot(y, direction))[:, None] * s
    return direction
