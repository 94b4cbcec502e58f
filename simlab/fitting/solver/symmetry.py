"""One conventional answer from among parameter sets that give the very same curve.

Preferred are the lowest frequency, positive values, a phase within ±π, and like components in
rising order. Each change is only proposed here; it is kept if the sum of squares stays the same.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.fitting.formula.expression import Node, evaluate
from simlab.fitting.solver.sum_of_squares import SumOfSquares
from simlab.fitting.starts.roles import Role, solve_for


def conventional(objective: SumOfSquares, point: Floats, rng: np.random.Generator) -> Floats:
    equal = _Equivalents(objective, point)
    for index, role in equal.roles("frequency"):
        equal.lower_frequency(index, role, rng)
    equal.prefer_positive()
    equal.sort_components()
    for index, role in equal.roles("phase"):
        turns = np.round(equal.term(role) / (2 * np.pi))
        equal.accept(equal.with_term(index, role, equal.term(role) - 2 * np.pi * turns))
    if not objective.problem.model.tree:
        for unit in np.eye(len(point)):  # Any parameter may be a phase.
            equal.accept(equal.point - 2 * np.pi * np.round(unit * equal.point / (2 * np.pi)))
    return equal.point


def is_undersampled(objective: SumOfSquares, point: Floats) -> bool:
    """Whether a periodic term makes over half a turn between even the closest two rows."""
    equal = _Equivalents(objective, point)
    # Without a tree the roles are guesses, which may propose a change but cannot raise a warning.
    known = equal.roles("frequency") if objective.problem.model.tree else ()
    return any(equal.least_turn(role) > np.pi for _, role in known)


class _Equivalents:
    def __init__(self, objective: SumOfSquares, point: Floats) -> None:
        self.objective, self.problem, self.point = objective, objective.problem, point
        self.phases = [index for index, _ in self.roles("phase")]

    @cached_property
    def value(self) -> float:
        return float(self.objective.evaluate(self.point[None])[0])

    def roles(self, kind: str) -> Iterator[tuple[int, Role]]:
        """Each parameter that has such a role, with the first one or, if they are guesses, all."""
        count = 1 if self.problem.model.tree else None
        for index, roles in enumerate(self.objective.starts.roles.values()):
            yield from [(index, role) for role in roles if role.kind == kind][:count]

    def values(self) -> dict[str, Any]:
        return dict(zip(self.problem.searched, self.point, strict=True)) | dict(
            self.problem.sample.columns
        )

    def term(self, role: Role) -> Any:
        return evaluate(role.term, self.values())

    def with_term(self, index: int, role: Role, target: Any) -> Floats:
        """The point with one parameter changed so that its role's term becomes `target`."""
        moved = self.point.copy()
        by_row = np.atleast_1d(solve_for(role.path, target, self.values(), set()))
        moved[index] = by_row[np.isfinite(by_row).argmax()]
        return moved

    def same(self, points: Floats) -> Floats:
        """Those of the points that fit as well."""
        points = points[((points >= self.problem.lower) & (points <= self.problem.upper)).all(1)]
        return points[
            self.objective.evaluate(points) <= self.value + self.objective.margin(self.value)
        ]

    def accept(self, point: Floats) -> None:
        if len(self.same(point[None])):
            self.point = point

    def least_turn(self, role: Role) -> float:
        gaps = np.diff(np.unique(self.term(role)))
        return float(gaps.min()) if len(gaps) else 0.0

    def lower_frequency(self, index: int, role: Role, rng: np.random.Generator) -> None:
        if not (turn := self.least_turn(role)) > np.pi:
            return
        folded = abs(np.angle(np.exp(1j * turn)))
        copies = (12 if self.phases else 1, 1)
        trials = np.tile(self.with_term(index, role, self.term(role) * folded / turn), copies)
        if np.isfinite(trials).all():
            chosen = np.isin(np.arange(len(self.point)), self.phases)
            trials = self.objective.starts.draw(trials, np.tile(chosen, copies), None, rng)
            ends, values = self.objective.descend(trials, rng, np.inf)
            self.accept(ends[values.argmin()])

    def negatives(self, points: Floats) -> Any:
        """A score that counts negative parameters, the nonlinear ones first."""
        nonlinear = np.sum(np.delete(points, self.phases, axis=1) < 0, axis=1)
        return 100 * nonlinear + np.sum(self.problem.solve(points)[0] < 0, axis=1)

    def prefer_positive(self) -> None:
        identity = np.eye(len(self.point))
        pairs = list(combinations(range(len(identity)), 2)) if len(identity) <= 6 else []
        while score := self.negatives(self.point[None])[0]:
            negative = np.flatnonzero(self.point < 0)
            flips = [
                identity[i] + identity[j] for i in negative for j in range(len(identity)) if i != j
            ]
            trials = [self.point * (1 - 2 * flip) for flip in [*identity, *flips]]
            # A sigmoid with its slope reversed is the same curve if its two levels change places.
            for i, (j, k) in product(negative, pairs):
                trials.append(self.point * (1 - 2 * identity[i]))
                trials[-1][[j, k]] = trials[-1][[k, j]]
            for index, role in self.roles("phase"):
                trials.append(self.with_term(index, role, self.term(role) + np.pi))
            equal = self.same(np.array(trials))
            if not len(equal) or (scores := self.negatives(equal)).min() >= score:
                return
            self.point = equal[scores.argmin()]

    def sort_components(self) -> None:
        positions = {index for index, _ in self.roles("position")} - set(self.phases)
        swaps = list(self.swaps())
        for _ in swaps:
            before = self.point
            for first, second in swaps:
                key = next((k for k, index in enumerate(first) if index in positions), 0)
                if self.point[first[key]] > self.point[second[key]]:
                    trial = self.point.copy()
                    trial[first], trial[second] = self.point[second], self.point[first]
                    scores = self.negatives(np.array([trial, self.point]))
                    if scores[0] <= scores[1]:
                        self.accept(trial)
            if self.point is before:
                return

    def swaps(self) -> Iterator[tuple[list[int], list[int]]]:
        """The parameters of each two parts of the formula that are written alike."""
        tree, searched = self.problem.model.tree, self.problem.searched
        alike: dict[tuple[Any, ...], dict[tuple[int, ...], None]] = defaultdict(dict)
        for part in (
            _components(tree, set(self.problem.linear)) if tree and len(searched) > 1 else ()
        ):
            own = [label for label in part.ordered_names() if label in searched]
            shape = tuple(
                own.index(node.label) if node.label in own else (node.op, node.label)
                for node in part.walk()
            )
            alike[shape][tuple(map(searched.index, own))] = None
        seen = set()
        for group in alike.values():
            for first, second in combinations(group, 2):
                pairs = [(i, j) for i, j in zip(first, second, strict=True) if i != j]
                moved = frozenset(index for pair in pairs for index in pair)
                # A pair that comes again in the other order, as in ka - ke, must not be undone.
                if len(moved) == 2 * len(pairs) and moved not in seen:
                    seen.add(moved)
                    yield [i for i, _ in pairs], [j for _, j in pairs]


def _components(node: Node, linear: set[str]) -> Iterator[Node]:
    """The factors and addends of the formula that hold no linear parameter."""
    if node.args and node.names.isdisjoint(linear):
        yield node
    if node.op in ("+", "-", "*", "/", "neg"):
        for arg in node.args:
            yield from _components(arg, linear)
