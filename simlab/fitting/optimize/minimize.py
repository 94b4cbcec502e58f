"""The global minimum of any function inside a box."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Readable, Seed, as_floats
from simlab.errors import InputError, RunError, check_choice
from simlab.fitting.optimize.bfgs import bfgs
from simlab.fitting.optimize.cma_es import cma_es, population_size
from simlab.fitting.optimize.search import Method, Search, Step, one_or_two

MAX_ROUNDS = 40
MOST_LEVELS = 5
"""With more local minima than this, a function counts as rugged."""


@dataclass(frozen=True, eq=False, repr=False)
class Minimum(Readable):
    """The lowest point found, `x`, and its value, `fun`."""

    x: Floats
    fun: float
    converged: bool
    """False if the search gave up before three restarts agreed and the best value had stood."""
    agreed: int
    """How many restarts ended at `fun`, to within the tolerance."""
    evaluations: int
    ends: Floats = field(repr=False)
    """Every restart's end point, best first. Those that fell far behind were stopped early."""
    values: Floats = field(repr=False)
    trace: tuple[Step, ...] = field(repr=False)


def minimize(
    function: Callable[[Floats], Any],
    bounds: ArrayLike,
    *,
    rng: Seed = None,
    vectorised: bool = False,
    start: ArrayLike | None = None,
    restarts: int | None = None,
    tolerance: float = 1e-8,
    max_evaluations: int | None = None,
    stop_on_agreement: bool = True,
    method: Method = "auto",
) -> Minimum:
    """Find the global minimum of a function inside a box.

    Parameters
    ----------
    function : callable
        Maps a (q,) array to a number. It need not be smooth, and may return NaN.
    bounds : array of shape (q, 2)
        A finite (low, high) pair for each coordinate.
    rng : int, Generator or None
        The source of the random starts. None draws fresh entropy.
    vectorised : bool
        Whether `function` maps a (k, q) array to k values, which is much faster.
    start : array of shape (q,) or (k, q), optional
        Points to try beside the random ones.
    restarts : int, optional
        The least number of restarts.
    tolerance : float
        Two values agree if they differ by less than this share of their size.
    max_evaluations : int, optional
        A budget that is never exceeded.
    stop_on_agreement : bool
        If false the whole budget is spent, so that searches compare fairly.
    method : {"auto", "contraction-expansion", "plain"}
        As in `fit`.

    Returns
    -------
    Minimum
        With `x`, `fun` and `converged`, and every restart's `ends` and `values`.

    References
    ----------
    Hansen (2016), The CMA evolution strategy: a tutorial, arXiv:1604.00772.

    Examples
    --------
    >>> found = minimize(lambda x: (x[0] - 1) ** 2 + abs(x[1] - 2), [(-5, 5), (-5, 5)], rng=0)
    >>> found.x.round(3).tolist(), found.converged
    ([1.0, 2.0], True)
    """
    check_choice("method", method, Method)
    box = as_floats(bounds, "bounds", ndim=2)
    if box.shape[1] != 2 or not len(box) or (box[:, 0] > box[:, 1]).any():
        raise InputError("bounds must hold a (low, high) pair for each coordinate, low first.")
    if not 0 < tolerance < 1:
        raise InputError(f"tolerance is {tolerance}. It must lie between 0 and 1.")
    if max_evaluations is not None and max_evaluations < 1:
        raise InputError(f"max_evaluations is {max_evaluations}. It must be at least 1.")
    if max_evaluations is None and not stop_on_agreement:
        raise InputError("Without stop_on_agreement the search needs max_evaluations to end it.")
    given = np.empty((0, len(box)))
    if start is not None:
        given = np.atleast_2d(as_floats(start, "start", ndim=(1, 2)))
    if given.shape[1] != len(box) or ((given < box[:, 0]) | (given > box[:, 1])).any():
        raise InputError(f"start must have {len(box)} coordinates, each within its bounds.")

    objective = _BoxObjective(function, box, vectorised, tolerance, max_evaluations, restarts or 0)
    # A budget that must be spent leaves time for CMA-ES, which is the surer search.
    objective.seems_smooth = stop_on_agreement and method != "plain"
    search = Search(objective, method, np.random.default_rng(rng))
    given = (given - box[:, 0]) / np.where(objective.width > 0, objective.width, 1)
    search.run(given, restarts=objective.restarts if stop_on_agreement else np.inf)
    if not len(search.values):
        raise RunError("The function had no finite value at any point tried. Check the bounds.")
    if method != "plain":
        search.ends[0], search.values[0] = objective.last_digits(search.ends[0], search.best)
    ends = objective.unscale(search.ends)
    return Minimum(
        x=ends[0],
        fun=search.best,
        converged=search.converged,
        agreed=search.agreed,
        evaluations=objective.evaluations,
        ends=ends,
        values=search.values,
        trace=tuple(search.trace),
    )


class _BoxObjective:
    """The function as an `Objective`, with its box mapped to the unit cube.

    While it seems smooth, with few minima, starts descend by BFGS. After that, by CMA-ES.
    """

    descent = "contraction"
    seems_smooth = False

    def __init__(
        self,
        function: Callable[[Floats], Any],
        box: Floats,
        vectorised: bool,
        tolerance: float,
        budget: int | None,
        restarts: int,
    ) -> None:
        self.function, self.vectorised, self.box = function, vectorised, box
        self.tolerance, self.budget, self.restarts = tolerance, budget or np.inf, restarts
        self.size, self.width = len(box), box[:, 1] - box[:, 0]
        self.lower, self.upper = np.zeros(self.size), np.ones(self.size)
        self.evaluations = 0
        self._value_scale, self._cma_runs = 0.0, 0

    def unscale(self, points: Floats) -> Floats:
        return np.minimum(self.box[:, 0] + points * self.width, self.box[:, 1])

    def evaluate(self, points: Floats) -> Floats:
        allowed = int(min(len(points), self.budget - self.evaluations))
        values = np.full(len(points), np.inf)
        if allowed:
            values[:allowed] = self._call(points[:allowed])
        return values

    def _call(self, points: Floats) -> Floats:
        self.evaluations += len(points)
        x = self.unscale(points)
        returned = self.function(x) if self.vectorised else [self.function(row) for row in x]
        values = np.asarray(returned, dtype=np.float64)
        if values.size != len(points):
            raise InputError(
                f"The function returned {values.size} values for {len(points)} points. "
                "It must return one number for each point."
            )
        finite = np.isfinite(values.ravel())
        if not self._value_scale and finite.any():
            self._value_scale = float(np.ptp(np.quantile(values.ravel()[finite], [0, 0.1])))
        return np.where(finite, values.ravel(), np.inf)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.random((count, self.size))

    def redraw(self, points: Floats, rng: np.random.Generator, best_point: Floats) -> Floats:
        return np.where(one_or_two(len(points), self.size, rng), rng.random(points.shape), points)

    def descend(
        self, points: Floats, rng: np.random.Generator, best: float
    ) -> tuple[Floats, Floats]:
        if self.seems_smooth:
            ends, values = bfgs(self.evaluate, points, margin=lambda v: self.margin(v) / 10)
            # Starts that cannot move lie on a plateau, where agreement proves nothing.
            self.seems_smooth = bool((ends == points).all(axis=1).mean() < 0.2)
            return ends, values
        self._cma_runs += len(points)
        # Wide populations follow the overall trend; narrow ones stay in the basin where they start.
        radii = np.resize([0.08, 0.25, 0.02, 0.004], len(points))
        return cma_es(
            self.evaluate, points, radii, rng, best=best, margin=self.margin, spent=self._spent
        )

    def last_digits(self, point: Floats, value: float) -> tuple[Floats, float]:
        (end,), (lower,) = bfgs(
            self.evaluate, point[None], margin=lambda v: 1e-15 * abs(v), central=True
        )
        return (end, lower) if lower < value else (point, value)

    def first_step(self, point: Floats) -> Floats:
        return np.full(self.size, 0.2)

    def margin(self, value: Any) -> Any:
        # A minimum of zero has no size of its own, so the function's range lends it one.
        return self.tolerance * (abs(value) + 1e-4 * self._value_scale) + np.finfo(float).tiny

    def round_size(self, round_number: int) -> tuple[int, int]:
        pool, kept = max(100 * self.size, 4 * self.restarts), max(8, self.restarts // 2)
        # On a tight budget a few runs that settle beat many that are cut short.
        left = self.budget - self.evaluations
        affordable = left / (population_size(self.size) * (20 + 4 * self.size))
        if self.seems_smooth:
            pool, kept = max(pool // 2, 100), max(kept, 12)
        return int(min(pool, 2 + left / 8)), int(min(kept, max(2, affordable)))

    def patience(self, best_point: Floats, values: Floats, agreed: int) -> int:
        if self.seems_smooth:
            levels = 1 + np.sum(np.diff(values) > 1e3 * self.margin(values[1:]))
            self.seems_smooth = levels <= MOST_LEVELS and len(values) < 100
        if self.seems_smooth:
            return 0 if agreed == len(values) else max(int(levels) - 1, 1)
        return 1 if agreed >= 0.9 * self._cma_runs > 0 else 4

    def exhausted(self, rounds: int) -> bool:
        return self._spent() or (rounds >= MAX_ROUNDS and self.budget == np.inf)

    def _spent(self) -> bool:
        return self.evaluations >= self.budget
