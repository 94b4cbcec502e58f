"""A least-squares problem as an `Objective`: how hard to search it, and when to believe it."""

import math

import numpy as np

from simlab.arrays import Floats
from simlab.fitting.formula.expression import is_kinked, rounding_error
from simlab.fitting.optimize.marquardt import marquardt
from simlab.fitting.optimize.search import one_or_two
from simlab.fitting.projection import Projection
from simlab.fitting.starts.draw import Starts

MAX_ROUNDS, MAX_EVALUATIONS = 30, 500_000
AGREEMENT, QUORUM = 1e-7, 10


def has_spike(residuals: Floats) -> bool:
    """Whether some row stands out by more than normal noise would: a peak may have been missed."""
    squares = residuals**2
    return bool(squares.max() > (2 * math.log(len(squares)) + 6) * squares.mean())


class SumOfSquares:
    descent = "marquardt"

    def __init__(self, problem: Projection, starts: Starts) -> None:
        """`starts` may see more rows than `problem` does."""
        self.problem, self.starts = problem, starts
        self.size, self.lower, self.upper = problem.size, problem.lower, problem.upper
        weighted = problem.sample.weigh(problem.sample.y)
        self._size = float(np.linalg.norm(weighted))
        # A kink or a jump leaves a local minimum between every two rows.
        self._kinked = is_kinked(problem.model.tree, problem.searched)
        kinds = {role.kind for roles in starts.roles.values() for role in roles}
        self._may_oscillate = "frequency" in kinds

    @property
    def evaluations(self) -> int:
        return self.problem.evaluations

    def evaluate(self, points: Floats) -> Floats:
        return self.problem.evaluate(points)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.starts.draw(np.empty((count, self.size)), None, None, rng)

    def redraw(self, points: Floats, rng: np.random.Generator, best_point: Floats) -> Floats:
        chosen = one_or_two(len(points), self.size, rng)
        redrawn = self.starts.draw(points, chosen, best_point, rng)
        # Two parameters that have taken each other's parts make a minimum that is hard to leave.
        rows = np.arange(0, len(points), 8)
        first, second = chosen[rows].argmax(axis=1), -1 - chosen[rows, ::-1].argmax(axis=1)
        rows, first, second = (a[chosen[rows].sum(axis=1) == 2] for a in (rows, first, second))
        redrawn[rows, first], redrawn[rows, second] = points[rows, second], points[rows, first]
        return np.clip(redrawn, self.lower, self.upper)

    def descend(
        self, points: Floats, rng: np.random.Generator, best: float
    ) -> tuple[Floats, Floats]:
        geometric = self.starts.geometric if self.starts.geometric.any() else None
        ends, values = marquardt(
            lambda points, _: self.problem.linearise(points, geometric),
            points,
            margin=self.margin,
            best=best,
            limits=(self.lower, self.upper) if self.problem.bounded else None,
            geometric=geometric,
            # An easy problem shows itself in the first round, and need not wait for stragglers.
            quorum=max(QUORUM, len(points) / 3) if math.isinf(best) else math.inf,
        )
        for index in np.argsort(values):
            if not values[index] < best:
                break
            noise, residual = self._rounding(ends[index]), math.sqrt(values[index])
            if noise <= 1e-4 * residual + 1e-10 * self._size:
                break
            # 1 - exp(-b·x) at b = 1e-16 is a staircase, and must not win by a lucky step.
            values[index] = np.fmin((residual + noise) ** 2, np.inf)
            best = min(best, values[index])
        return ends, values

    def _rounding(self, point: Floats) -> float:
        """The length of the error that rounding makes in the fitted values."""
        model, sample = self.problem.model, self.problem.sample
        if not model.tree:
            return 0.0
        values = dict(zip(model.parameters, self.problem.complete(point), strict=True))
        error = rounding_error(model.tree, values | dict(sample.columns))
        return float(np.linalg.norm(sample.weigh(np.broadcast_to(error, sample.y.shape))))

    def first_step(self, point: Floats) -> Floats:
        return np.where(point != 0, np.abs(point), 1) / 2.5

    def margin(self, value: float) -> float:
        # The second term is what rounding in the residuals does to their sum of squares.
        return AGREEMENT * value + 1e-14 * self._size * (math.sqrt(value) + 1e-8 * self._size)

    def round_size(self, round_number: int) -> tuple[int, int]:
        growth = min(1 + round_number // 4, 3)
        # With few rows a step costs about the same for forty starts as for ten.
        nearly_free = min(24, 600 // len(self.problem.sample.y))
        return (40 * self.size + 4 * nearly_free) * growth, (
            6 + 4 * self.size + nearly_free
        ) * growth

    def patience(self, best_point: Floats, values: Floats, agreed: int) -> int:
        share = agreed / len(values)
        if self._kinked or self._on_plateau(best_point):
            return 5
        easy = share >= 1 / 3 and agreed >= QUORUM
        if easy and self._little_to_gain(values[0]):
            return 0
        residuals = self.problem.solve(best_point[None])[1][0]
        pattern = self._pattern(residuals)
        if pattern > 0.8 and self._may_oscillate:
            return 5 + self.size  # Many starts may agree on a wave that is one whole turn out.
        if pattern > len(residuals) ** -0.5 or has_spike(residuals) or self._cancels(best_point):
            return 1 if easy else 2 if share > 0.25 else 2 + self.size
        return 0 if easy else 1 if share > 0.15 else 2

    def exhausted(self, rounds: int) -> bool:
        return rounds >= MAX_ROUNDS or self.evaluations >= MAX_EVALUATIONS

    def _little_to_gain(self, rss: float) -> bool:
        """Whether the curve is as near to the means of replicates as their scatter explains."""
        sample = self.problem.sample
        pure, dof = sample.pure_error
        spare = len(sample.y) - dof - len(self.problem.model.parameters)
        return dof >= 8 and (rss - pure) * dof < 3 * spare * pure

    def _cancels(self, point: Floats) -> bool:
        """Whether it fits by large terms that nearly cancel, as two peaks imitating a third do."""
        return self.problem.largest_term(point) > 1.5 * self._size

    def _on_plateau(self, point: Floats) -> bool:
        """Whether some direction is flat. Many starts stall there, so agreement proves little."""
        curvature = self.problem.linearise(point[None], self.starts.geometric)[0, :-1, :-1]
        scale = np.sqrt(curvature.diagonal())
        if not np.isfinite(curvature).all() or not (scale > 0).all():
            return True
        reach = scale * np.where(self.starts.geometric, 1, np.abs(point))
        return bool(
            reach.min() < 1e-5 * self._size
            or np.linalg.eigvalsh(curvature / scale / scale[:, None])[0] < 1e-10
        )

    def _pattern(self, residuals: Floats) -> float:
        """The correlation of neighbouring residuals, along the column where it is highest."""
        orders = self.problem.sample.orders
        products = (residuals[order[1:]] @ residuals[order[:-1]] for order in orders)
        return float(max(products) / (residuals @ residuals))
