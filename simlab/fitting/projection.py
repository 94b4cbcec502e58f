"""Variable projection (Golub & Pereyra 1973; Kaufman 1975) for many points at once.

At each trial of the nonlinear parameters θ the linear ones β are solved for exactly, so the search
never sees them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.fitting.formula.model import Columns, Model, flatten_undefined

BATCH_CELLS = 84_000
"""Points × rows × parameters (at least 7) in one batch, to stay in the processor's cache."""

type Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows to fit."""

    columns: Columns
    y: Floats
    root_weights: Floats | None

    @cached_property
    def orders(self) -> list[Integers]:
        """For each column, the rows in its rising order."""
        return [np.argsort(column, kind="stable") for column in self.columns.values()]

    @property
    def weights(self) -> Floats:
        return self.weigh(np.ones(len(self.y))) ** 2

    @cached_property
    def pure_error(self) -> tuple[float, int]:
        """The sum of squares among replicates, which no curve can lower, and its dof."""
        columns = np.array([*self.columns.values()])
        order = np.lexsort(columns)
        cells = np.cumsum(np.diff(columns[:, order], prepend=columns[:, order[:1]]).any(axis=0))
        y, weights = self.y[order], self.weights[order]
        means = np.bincount(cells, weights * y) / np.bincount(cells, weights)
        return float(weights @ (y - means[cells]) ** 2), len(y) - len(means)

    def take(self, rows: Integers) -> Sample:
        weights = None if self.root_weights is None else self.root_weights[rows]
        return Sample(
            {k: column[rows] for k, column in self.columns.items()}, self.y[rows], weights
        )

    def weigh(self, values: Floats) -> Floats:
        return values if self.root_weights is None else values * self.root_weights


def limits(names: Sequence[str], bounds: Bounds) -> tuple[Floats, Floats]:
    pairs = np.array([bounds.get(label, (-np.inf, np.inf)) for label in names]).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def _gram(rows: Floats) -> Floats:
    # For many small matrices, dot products beat a stacked matrix product.
    small = rows.shape[1] < 12
    return np.asarray(np.vecdot(rows[:, :, None], rows[:, None]) if small else rows @ rows.mT)


class Projection:
    """The residual sum of squares as a function of θ alone. Points are (count, size) arrays."""

    def __init__(self, model: Model, sample: Sample, linear: Sequence[str], bounds: Bounds) -> None:
        self.model, self.sample, self.linear = model, sample, tuple(linear)
        self.searched = tuple(label for label in model.parameters if label not in linear)
        self.size = len(self.searched)
        self.lower, self.upper = limits(self.searched, bounds)
        self.bounded = any(label in bounds for label in self.searched)
        self.evaluations = 0
        self._linear_limits = limits(linear, bounds) if bounds.keys() & set(linear) else None
        self._parts = model.split(sample.columns, linear)
        self._batch = max(1, BATCH_CELLS // (len(sample.y) * max(len(model.parameters), 7)))
        self._ridge = 1 + 1e-14 * np.eye(len(linear))
        self._swamped = 1e20 * np.sum(sample.weigh(sample.y) ** 2) or np.inf
        self._orthogonal: dict[int, Floats] = {}
        self._back = np.eye(len(linear))
        self._orthogonalise(bounds)

    def _orthogonalise(self, bounds: Bounds) -> None:
        """Replace the basis columns that do not depend on θ by orthogonal ones of the same span.

        The powers of a calendar year are too alike for the normal equations.
        """
        parts = self._parts(np.ones((1, self.size)))[0]
        steady = [
            index
            for index, label in enumerate(self.linear)
            if np.ndim(parts[index]) < 2 and label not in bounds
        ]
        if len(steady) < 2:
            return
        columns = self._stack([parts[index] for index in steady], 1)[0]
        lengths = np.linalg.norm(columns, axis=1)
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            return
        left, singular, right = np.linalg.svd(columns / lengths[:, None], full_matrices=False)
        if singular[-1] > self.model.precision * singular[0]:
            unweighted = right / self.sample.weigh(np.ones(len(self.sample.y)))
            self._orthogonal = dict(zip(steady, unweighted, strict=True))
            self._back[np.ix_(steady, steady)] = (left / singular / lengths[:, None]).T

    def evaluate(self, points: Floats) -> Floats:
        values = np.empty(len(points))
        for first in range(0, len(points), self._batch):
            batch = slice(first, first + self._batch)
            residuals = self.solve(points[batch])[1]
            values[batch] = np.vecdot(residuals, residuals)
        values[np.isnan(values)] = np.inf
        return values

    def solve(self, points: Floats) -> tuple[Floats, Floats]:
        """β and the weighted residuals at each point."""
        coefficients, residuals, _, _ = self._project(self._parts(points)[0], len(points))
        return coefficients, residuals

    def complete(self, point: Floats) -> Floats:
        """All the parameters, in the model's order."""
        found = [*point, *self.solve(point[None])[0][0]]
        by_name = dict(zip(self.searched + self.linear, found, strict=True))
        return np.array([by_name[label] for label in self.model.parameters])

    def largest_term(self, point: Floats) -> float:
        """The length of the longest βⱼ·basisⱼ that depends on θ."""
        parts = self._parts(point[None])[0]
        coefficients = self._project(parts, 1)[0][0]
        terms = (
            b * part for b, part in zip(coefficients, parts, strict=False) if np.ndim(part) == 2
        )
        return max((float(np.linalg.norm(self.sample.weigh(term))) for term in terms), default=0.0)

    def linearise(self, points: Floats, geometric: Booleans | None) -> Floats:
        """For each point, the Gram matrix of [projected Jacobian, residuals].

        Derivatives by the `geometric` coordinates are by their logarithms.
        """
        if len(points) > self._batch:
            batches = (points[at : at + self._batch] for at in range(0, len(points), self._batch))
            return np.concatenate([self.linearise(batch, geometric) for batch in batches])
        parts, derivatives = self._parts(points)
        coefficients, residuals, basis, inverse = self._project(parts, len(points))
        rows = flatten_undefined(self._stack([*derivatives(coefficients), 0.0], len(points)))
        if geometric is not None:
            rows[:, :-1] *= np.where(geometric, points, 1)[:, :, None]
        if self.linear:
            rows -= (rows @ basis.mT) @ inverse @ basis
        rows[:, -1] = residuals
        return _gram(rows)

    def _stack(self, parts: Sequence[Any], count: int) -> Floats:
        stacked = np.empty((count, len(parts), len(self.sample.y)))
        for index, part in enumerate(parts):
            stacked[:, index] = part
        return self.sample.weigh(stacked)

    def _project(self, parts: list[Any], count: int) -> tuple[Floats, Floats, Floats, Floats]:
        """β, the residuals, the basis and the inverse of its Gram matrix."""
        self.evaluations += count
        target = self.sample.weigh(self.sample.y - parts[-1])
        basis = self._stack([self._orthogonal.get(*item) for item in enumerate(parts[:-1])], count)
        if not self.linear:
            empty = np.empty((count, 0))
            return empty, np.broadcast_to(target, (count, len(self.sample.y))), basis, empty
        if target.ndim == 2:
            # An offset this large swallows y, and a β that cancels it would seem to fit exactly.
            target[np.vecdot(target, target) > self._swamped] = np.nan
        gram = _gram(basis)
        lengths = np.diagonal(gram, axis1=1, axis2=2)
        scale = None
        if not 1e-200 < lengths.min() <= lengths.max() < 1e200:
            # exp(0.2·year) is a fair column, but its square overflows.
            scale = np.abs(basis).max(axis=2)
            vanished = scale < 1e-290
            scale[vanished] = np.inf
            basis /= scale[:, :, None]
            gram = _gram(basis)
            gram += vanished[:, :, None] * np.eye(len(self.linear))
        inverse = self._invert(gram)
        moments = np.vecdot(basis, target[..., None, :])
        coefficients = np.vecdot(inverse, moments[:, None])
        if self._linear_limits:
            lower, upper = self._linear_limits
            if scale is not None:
                lower, upper = (limit * np.where(vanished, 1, scale) for limit in (lower, upper))
            coefficients, inverse = self._hold_at_bounds(gram, moments, coefficients, lower, upper)
        residuals = target - (coefficients[:, None] @ basis)[:, 0]
        if scale is not None:
            coefficients = coefficients / scale
        if self._orthogonal:
            coefficients = coefficients @ self._back
        return coefficients, residuals, basis, inverse

    def _invert(self, gram: Floats) -> Floats:
        if len(self.linear) == 1:
            return 1 / gram
        # The ridge keeps twin columns solvable, and is too slight to move any other answer.
        # Without a unit diagonal, pivoting would lose it where columns differ hugely in size.
        lengths = np.sqrt(gram.diagonal(0, 1, 2))
        scale = lengths[:, :, None] * lengths[:, None]
        return np.asarray(np.linalg.inv(gram / scale * self._ridge) / scale)

    def _hold_at_bounds(
        self, gram: Floats, moments: Floats, coefficients: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        """Hold each β that left its bounds there, and solve again for the others."""
        held, identity = np.zeros(coefficients.shape, dtype=bool), np.eye(len(self.linear))
        for _ in range(2 * len(self.linear)):
            clipped = np.clip(coefficients, lower, upper)
            pull = moments - np.vecdot(gram, clipped[:, None])
            released = held & np.where(pull > 0, clipped < upper, clipped > lower)
            held = (held & ~released) | (clipped != coefficients)
            free = ~held[:, :, None] & ~held[:, None]
            inverse = self._invert(np.where(free, gram, identity)) * free
            coefficients = clipped + np.vecdot(inverse, pull[:, None])
            if not released.any() and not ((coefficients < lower) | (coefficients > upper)).any():
                break
        return np.clip(coefficients, lower, upper), inverse
