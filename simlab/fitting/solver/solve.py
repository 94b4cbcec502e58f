"""From a model and its data to the best parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.fitting.formula.black_box import BlackBoxModel
from simlab.fitting.formula.model import Model, ModelCurve
from simlab.fitting.optimize.marquardt import marquardt
from simlab.fitting.optimize.search import Method, Search
from simlab.fitting.projection import Bounds, Projection, Sample, limits
from simlab.fitting.rows import UnfittableError
from simlab.fitting.solver.polish import Solution, polish
from simlab.fitting.solver.precise import solve_precisely
from simlab.fitting.solver.sum_of_squares import AGREEMENT, SumOfSquares, has_spike
from simlab.fitting.solver.symmetry import conventional, is_undersampled
from simlab.fitting.starts.draw import Starts

MOST_CANCELLATION = 1e9
"""Past this, doubles would leave a linear model's curve fewer than seven digits."""
REFINED_CELLS = 200_000
"""Starts × rows × parameters. A larger problem is refined from its most promising starts."""
SEARCH_ROWS = 1000
"""A table over twice this long is searched on samples of this size, and refined on all its rows."""


@dataclass(frozen=True, eq=False)
class Solved:
    model: Model
    sample: Sample
    solution: Solution
    redundant: Booleans
    """Parameters that are loose wherever one looks, and not just at this solution."""
    search: Search | None = None
    """None for a linear model, which needs no search, and where each group had its own."""
    undersampled: bool = False
    groups: Mapping[str, Solved] = field(default_factory=dict)

    @property
    def searches(self) -> list[Search]:
        return [part.search for part in (self, *self.groups.values()) if part.search]


def refine(model: Model, sample: Sample, starts: Floats, bounds: Bounds) -> Solution:
    """The best of the minima that these sets of all the parameters lead down to."""
    problem = Projection(model, sample, model.linear_parameters(sample.columns), bounds)
    if not problem.size:
        return _solve_linear(problem, bounds)
    points = np.unique(starts[:, np.isin(model.parameters, problem.searched)], axis=0)
    if len(points) > (most := max(2, REFINED_CELLS // (len(sample.y) * len(model.parameters)))):
        points = points[problem.evaluate(points).argsort()[:most]]

    def descend(points: Floats, least_effect: float) -> tuple[Floats, Solution]:
        """A parameter is held if doubling it would move the fitted values by less than this."""

        def linearise(points: Floats, _: Integers) -> Floats:
            gram = problem.linearise(points, None)
            effects = np.abs(points) * np.sqrt(gram.diagonal(0, 1, 2)[:, :-1])
            start, idle = np.nonzero(effects < least_effect)
            gram[start, idle, :] = gram[start, :, idle] = 0
            return gram

        ends, values = marquardt(
            linearise,
            points,
            margin=lambda value: AGREEMENT * value,
            best=np.inf,
            limits=(problem.lower, problem.upper),
        )
        return ends, polish(model, sample, problem.complete(ends[values.argmin()]), bounds)

    ends, solution = descend(points, 0)
    if solution.gain > AGREEMENT * solution.rss:
        # One group's parameter on a plateau takes wild steps, which stall those of all the others.
        solution = descend(ends, 0.01 * np.sqrt(solution.rss))[1]
    return solution


def _solve_linear(problem: Projection, bounds: Bounds) -> Solution:
    model, sample = problem.model, problem.sample
    _require_a_value(np.isfinite(problem.evaluate(np.empty((1, 0)))).all())
    solution = polish(model, sample, problem.complete(np.empty(0)), bounds)
    if model.tree and (solution.loose.any() or solution.cancellation > MOST_CANCELLATION):
        precise = solve_precisely(model.tree, model.parameters, sample)
        lower, upper = limits(model.parameters, bounds)
        if ((lower <= precise.values) & (precise.values <= upper)).all():
            return precise
    return solution


def solve(
    model: Model,
    sample: Sample,
    *,
    bounds: Bounds,
    start: Mapping[str, float],
    method: Method,
    rng: np.random.Generator,
    rough: bool = False,
) -> Solved:
    """A `rough` solution lacks its last digits, and serves as a start."""
    options: dict[str, Any] = {"bounds": bounds, "start": start, "method": method, "rng": rng}
    if isinstance(model, BlackBoxModel) and (read := model.read_on(sample.columns)):
        solved = solve(read[0], replace(sample, columns=read[1]), rough=rough, **options)
        # The tree holds for these rows only, so predictions must call the function.
        curve = ModelCurve(model, solved.solution.values, solved.solution.root_inverse)
        return replace(solved, solution=replace(solved.solution, curve=curve))
    plain = method == "plain"
    linear = () if plain else model.linear_parameters(sample.columns)
    problem = Projection(model, sample, linear, bounds)
    if not problem.size:
        solution = _solve_linear(problem, bounds)
        return Solved(model, sample, solution, solution.loose)

    starts = Starts(problem, scaled=not plain)
    whole = SumOfSquares(problem, starts)
    known = np.array([start.get(label, np.nan) for label in problem.searched])
    given = np.empty((0, problem.size))
    if np.isfinite(known).any():
        given = np.tile(known, (8 if np.isnan(known).any() else 1, 1))
        given = starts.draw(given, np.isnan(given), None, rng)

    # A function that cannot be read may need all its rows at once, as a convolution does.
    if len(sample.y) > 2 * SEARCH_ROWS and model.tree and not plain:
        point, search = _search_samples(whole, given, bounds, method, rng)
    else:
        search = _search(whole, given, method, rng)
        point = _choose(search, known, whole)
    if not len(given):
        point = conventional(whole, point, rng)
    solution = polish(model, sample, problem.complete(point), bounds, move=not (plain or rough))
    redundant = solution.loose
    if redundant.any():
        others = whole.draw(12, rng)
        for other in others[np.isfinite(whole.evaluate(others))]:
            redundant &= polish(model, sample, problem.complete(other), {}, move=False).loose
    undersampled = not len(given) and is_undersampled(whole, point)
    return Solved(model, sample, solution, redundant, search, undersampled)


def _search(
    objective: SumOfSquares, given: Floats, method: Method, rng: np.random.Generator
) -> Search:
    search = Search(objective, method, rng)
    search.run(given)
    _require_a_value(len(search.values) > 0)
    return search


def _require_a_value(found: object) -> None:
    if not found:
        raise UnfittableError(
            "The model has no finite value on all the rows, for any parameters that were tried. "
            "Look for a logarithm or root of a negative number, a division by zero, or bounds "
            "that exclude every valid value."
        )


def _choose(search: Search, known: Floats, objective: SumOfSquares) -> Floats:
    """Of the ends that tie, the nearest to the caller's start, or else the least extreme."""
    ends = search.ends[: search.agreed]
    if np.isfinite(known).any():
        cost = np.nansum(np.abs(ends - known) / (np.abs(ends) + np.abs(known)), axis=1)
    elif is_undersampled(objective, ends[0]):
        # An alias can use its shift of phase to follow the noise a little more closely.
        allowance = 1 + 10 / len(objective.problem.sample.y)
        ends = search.ends[search.values <= allowance * search.best + objective.margin(search.best)]
        cost = np.array([is_undersampled(objective, end) for end in ends])
    else:
        # In whole decades, so that where ends differ only by rounding the lowest is taken.
        cost = np.rint(np.abs(np.log10(np.abs(ends)))).sum(axis=1)
    return np.asarray(ends[cost.argmin()])


def _search_samples(
    whole: SumOfSquares, given: Floats, bounds: Bounds, method: Method, rng: np.random.Generator
) -> tuple[Floats, Search]:
    """Search one sample, then more that dwell on the rows fitted worst, until none does better."""
    problem, best = whole.problem, np.inf
    unexplained = problem.sample.weigh(problem.sample.y - np.median(problem.sample.y))
    for _ in range(4):
        part = Projection(
            problem.model, _draw_rows(problem.sample, unexplained, rng), problem.linear, bounds
        )
        search = _search(SumOfSquares(part, whole.starts), given, method, rng)
        ends, values = whole.descend(search.distinct_ends()[:3], rng, best)
        if values.min() + whole.margin(values.min()) < best:
            given, best = ends[[values.argmin()]], values.min()
            unexplained = problem.solve(given)[1][0]
        elif not has_spike(unexplained):
            break
    if np.isinf(best):
        search = _search(whole, given, method, rng)
        return search.ends[0], search
    return given[0], search


def _draw_rows(sample: Sample, unexplained: Floats, rng: np.random.Generator) -> Sample:
    """A sample that favours large residuals, weighted so that its sum of squares is unbiased."""
    interest = (unexplained / (np.abs(unexplained).max() or 1)) ** 2
    # A narrow feature needs its flanks too, so each row shares its interest with its neighbours.
    order = sample.orders[0]
    interest[order] = np.convolve(interest[order], np.ones(5), mode="same")
    chance = SEARCH_ROWS / 2 * (1 / len(interest) + interest / (interest.sum() or 1))
    # The ends of each column decide where a formula is defined, so they are always present.
    for column in sample.columns.values():
        chance[[column.argmin(), column.argmax()]] = 1
    rows = np.flatnonzero(rng.random(len(chance)) < chance)
    part = sample.take(rows)
    return replace(part, root_weights=part.weigh(np.minimum(chance[rows], 1) ** -0.5))
