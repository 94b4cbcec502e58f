"""Starting values drawn from the parameters' roles and the data."""

from collections.abc import Set
from typing import Any

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.fitting.formula.expression import Node, evaluate
from simlab.fitting.formula.model import Columns
from simlab.fitting.projection import Projection
from simlab.fitting.starts.periodogram import Periodogram
from simlab.fitting.starts.roles import (
    Role,
    find_roles,
    multiplies_exponential,
    solve_for,
    usual_roles,
)

# How often each role is chosen, against 1 for a plain number of moderate size. It is also the
# order in which parameters are drawn: a width means nothing until its centre is known.
_PRIORITY = {
    "position": 12.0,
    "frequency": 11.0,
    "ratio": 10.0,
    "base": 6.0,
    "rate": 5.0,
    "balance": 4.0,
    "response": 2.0,
    "phase": 20.0,
}


class _Unexplained:
    """Where, and at what frequencies, the residuals are large."""

    def __init__(self, residuals: Floats) -> None:
        self._residuals = residuals
        squares = np.nan_to_num(residuals / np.abs(residuals).max()) ** 2 + 1e-9
        # A third of the draws go anywhere, and a third to the few rows that stand out most.
        emphases = (np.ones_like(squares), squares, squares * squares * squares)
        self._interest: Floats = np.cumsum(sum(part / part.sum() for part in emphases))
        self._periodograms: dict[frozenset[Node], Periodogram] = {}

    def rows(self, count: int, rng: np.random.Generator) -> Integers:
        return np.asarray(self._interest.searchsorted(rng.random(count) * self._interest[-1]))

    def periodogram(self, term: Node, values: dict[str, Any], columns: Columns) -> Periodogram:
        # Terms that differ only in their parameters run along the same axis.
        axis = frozenset(node for node in term.walk() if node.names <= columns.keys())
        if axis not in self._periodograms:
            self._periodograms[axis] = Periodogram(
                evaluate(term, {**values, **columns}), self._residuals
            )
        return self._periodograms[axis]


class Starts:
    """Draws points for a `Projection`. With `scaled` off it knows nothing of the problem."""

    def __init__(self, problem: Projection, *, scaled: bool) -> None:
        self.problem, self.scaled = problem, scaled
        columns, tree = problem.sample.columns, problem.model.tree
        self.roles: dict[str, list[Role]] = {}
        for label in problem.searched:
            if not scaled:
                self.roles[label] = []
            elif tree:
                self.roles[label] = find_roles(
                    tree, label, frozenset(columns), frozenset(problem.linear)
                )
            else:
                self.roles[label] = usual_roles(label, columns.keys())
        self._shares = _PRIORITY if tree else _PRIORITY | {"frequency": 2.0}
        self.geometric: Booleans = np.array(
            [
                any(multiplies_exponential(role, label, columns.keys()) for role in roles)
                for label, roles in self.roles.items()
            ],
            dtype=bool,
        )
        self._order = self._drawing_order()
        self._variation = self._left_over = _Unexplained(
            problem.sample.y - np.median(problem.sample.y)
        )
        self._best_point: Floats = np.empty(0)
        # Terms are sized on a few rows: two drawn for each point, and each column's extremes.
        self._extremes = np.unique(
            [
                pick(values)
                for column in columns.values()
                for values in (column, np.where(column > 0, column, np.abs(column).max()))
                for pick in (np.argmin, np.argmax)
            ]
        ).astype(np.intp)

    def _drawing_order(self) -> list[str]:
        pending, order = list(self.roles), []

        def readiness(label: str) -> float:
            others = set(pending) - {label}
            ready = (role for role in self.roles[label] if role.needs.isdisjoint(others))
            scores = (_PRIORITY[role.kind] for role in ready if role.kind != "phase")
            return max(scores, default=0.0 if self.roles[label] else 3.0)

        while pending:
            order.append(max(pending, key=readiness))
            pending.remove(order[-1])
        return order

    def draw(
        self,
        points: Floats,
        chosen: Booleans | None,
        best_point: Floats | None,
        rng: np.random.Generator,
    ) -> Floats:
        """`points` with the `chosen` coordinates, or all, drawn afresh.

        Positions and frequencies are drawn mostly where `best_point` leaves something unexplained.
        """
        problem, count = self.problem, len(points)
        points = np.ones_like(points) if chosen is None else np.nan_to_num(points, nan=1.0)
        pending = set(self._order) if chosen is None else set()
        if best_point is not None and not np.array_equal(best_point, self._best_point):
            self._best_point, self._left_over = (
                best_point,
                _Unexplained(problem.solve(best_point[None])[1][0]),
            )
        unexplained = self._variation if best_point is None else self._left_over
        for label in self._order:
            index = problem.searched.index(label)
            pending.discard(label)
            unknown = pending | set(problem.linear)
            targets = np.arange(count) if chosen is None else np.flatnonzero(chosen[:, index])
            drawn = self._plain(len(targets), rng)
            roles = [role for role in self.roles[label] if role.needs.isdisjoint(pending)]
            shares = np.cumsum([1.0, *(self._shares[role.kind] for role in roles)])
            picks = np.searchsorted(shares, rng.random(len(targets)) * shares[-1])
            for number, role in enumerate(roles, start=1):
                picked = np.flatnonzero(picks == number)
                if not len(picked):
                    continue
                rows = np.empty((2 + len(self._extremes), len(picked)), dtype=np.intp)
                rows[0] = unexplained.rows(len(picked), rng)
                rows[1] = rng.integers(len(problem.sample.y), size=len(picked))
                rows[2:] = self._extremes[:, None]
                values = dict(zip(problem.searched, points[targets[picked]].T, strict=True))
                values[label] = drawn[picked]
                found = self._from_role(role, values, rows, unknown | {label}, unexplained, rng)
                drawn[picked] = np.where(np.isfinite(found), found, drawn[picked])
            points[targets, index] = _within(drawn, problem.lower[index], problem.upper[index], rng)
        return points

    def _plain(self, count: int, rng: np.random.Generator) -> Floats:
        width = np.where(rng.random(count) < (0.8 if self.scaled else 0.4), 0.5, 3.0)
        return _signs(count, 0.75, rng) * 10 ** (width * rng.standard_normal(count))

    def _from_role(
        self,
        role: Role,
        values: dict[str, Any],
        rows: Integers,
        unknown: Set[str],
        unexplained: _Unexplained,
        rng: np.random.Generator,
    ) -> Any:
        sample, count = self.problem.sample, rows.shape[1]
        probes = values | {key: column[rows] for key, column in sample.columns.items()}
        here = values | {key: probes[key][0] for key in sample.columns}

        def across(node: Node | None) -> Floats:
            assert node is not None
            found = np.broadcast_to(evaluate(node, probes), rows.shape)
            return np.where(np.isfinite(found), found, np.nan)

        def decades(low: float, high: float) -> Floats:
            return np.asarray(10 ** rng.uniform(low, high, count))

        def either(share: float, first: Any, second: Any) -> Floats:
            return np.asarray(np.where(rng.random(count) < share, first, second))

        target: Any
        match role.kind:
            case "position":
                other = across(role.other)
                low, high = np.fmin.reduce(other), np.fmax.reduce(other)
                gap = (high - low) * decades(-2.5, 1)
                # A peak as narrow as the rows' spacing is only felt from the very row.
                offset = either(0.4, 0.2 / len(sample.y), decades(-4, -1))
                inside = other[0] + (high - low) * offset * _signs(count, 0.5, rng)
                beyond = either(0.7, either(0.5, low - gap, high + gap), -other[1] * decades(-1, 1))
                target = either(0.65, inside, beyond)
            case "balance":
                target = across(role.other)[0] * decades(-1.3, 1.3) * _signs(count, 0.3, rng)
            case "ratio":
                target = decades(-0.5, 0.5)
            case "phase":
                target = rng.uniform(-np.pi, np.pi, count)
            case "base":
                target = np.exp(
                    _signs(count, 0.5, rng) * decades(-1, 1.5) / _span(across(role.other))
                )
            case "rate":
                term = across(role.term)
                top = np.log10(len(sample.y)) + 0.3
                power = 2 if any(node.op == "square" for node, _ in role.path[1:]) else 1
                fine = either(0.7, decades(0.5, top), decades(top - 1, top))
                spread = either(0.55, decades(-0.7, 1.3), fine) ** power
                here = values | {key: probes[key][1] for key in sample.columns}
                target = either(0.75, spread * term[1] / _span(term), decades(-1, 0.7))
                target = target * _signs(count, 0.5, rng)
            case "frequency":
                term = across(role.term)
                first = {key: value[0] for key, value in values.items()}
                cycles = unexplained.periodogram(role.term, first, sample.columns).draw(count, rng)
                here = values | {key: probes[key][1] for key in sample.columns}
                target = 2 * np.pi * cycles * term[1] / _span(term)
            case "response":
                y = sample.y[rows]
                target = either(0.7, y[0], (y[0] - y[1]) * decades(-0.5, 0.5))
        return solve_for(role.path, target, here, unknown)


def _span(values: Floats) -> Any:
    return np.fmax.reduce(values) - np.fmin.reduce(values)


def _signs(count: int, positive: float, rng: np.random.Generator) -> Floats:
    return np.where(rng.random(count) < positive, 1.0, -1.0)


def _within(values: Floats, lower: float, upper: float, rng: np.random.Generator) -> Floats:
    """Values outside the bounds are mirrored, or else spread over the box."""
    if np.isinf(lower) and np.isinf(upper):
        return values
    if np.isfinite(upper - lower):
        spare = rng.uniform(lower, upper, len(values))
    else:
        spare = lower + np.abs(values) if np.isfinite(lower) else upper - np.abs(values)
    for option in (-values, values):
        spare = np.where((lower <= option) & (option <= upper), option, spare)
    return spare
