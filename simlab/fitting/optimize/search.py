"""The global search: rounds of random starts, descent and expansion, until restarts agree."""

from typing import Literal, NamedTuple, Protocol

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.fitting.optimize.contraction_expansion import Lattice

type Method = Literal["auto", "contraction-expansion", "plain"]
"""`auto` refines many starts by descent. `contraction-expansion` adds the published lattice cycles
to every round. `plain` runs those cycles alone, from blind starts and on all the parameters."""

PLAIN_PASSES = 40


class Objective(Protocol):
    """A function to minimise, and how to search it. Points are rows of a (count, size) array."""

    size: int
    lower: Floats
    upper: Floats
    descent: str
    """What the trace calls `descend`."""

    @property
    def evaluations(self) -> int:
        """How many points it has evaluated."""

    def evaluate(self, points: Floats) -> Floats:
        """The value at each point; infinity where there is none."""

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Fresh starts."""

    def redraw(self, points: Floats, rng: np.random.Generator, best_point: Floats) -> Floats:
        """The points, with some coordinates of each drawn afresh."""

    def descend(
        self, points: Floats, rng: np.random.Generator, best: float
    ) -> tuple[Floats, Floats]:
        """Where each point ends up, and its value. Those that cannot reach `best` stop early."""

    def first_step(self, point: Floats) -> Floats:
        """The spacing of the first lattice around a point."""

    def margin(self, value: float) -> float:
        """How far above `value` another value may lie and still agree with it."""

    def round_size(self, round_number: int) -> tuple[int, int]:
        """How many points this round should screen, and how many of them it should refine."""

    def patience(self, best_point: Floats, values: Floats, agreed: int) -> int:
        """For how many further rounds the best point must stand."""

    def exhausted(self, rounds: int) -> bool:
        """Whether to give up on agreement."""


def one_or_two(count: int, size: int, rng: np.random.Generator) -> Booleans:
    """A (count, size) mask of the coordinates that an expansion draws afresh."""
    chosen = np.zeros((count, size), dtype=bool)
    rows = np.arange(count)
    chosen[rows, rng.integers(size, size=count)] = True
    chosen[rows[::2], rng.integers(size, size=len(rows[::2]))] = True
    return chosen


class Step(NamedTuple):
    """The best value after one phase or lattice cycle, and the evaluations made up to then."""

    round: int
    phase: str
    evaluations: int
    best: float


class Search:
    """One search. `ends` and `values` hold every restart's result, best first."""

    def __init__(self, objective: Objective, method: Method, rng: np.random.Generator) -> None:
        self.objective, self.method, self.rng = objective, method, rng
        self.ends: Floats = np.empty((0, objective.size))
        self.values: Floats = np.empty(0)
        self.trace: list[Step] = []
        self.converged = False
        self._round = 0

    @property
    def best(self) -> float:
        return float(self.values[0]) if len(self.values) else np.inf

    @property
    def agreed(self) -> int:
        return int(np.sum(self.values <= self.best + self.objective.margin(self.best)))

    def run(self, starts: Floats, *, restarts: float = 0) -> None:
        """Search until the best value has stood for long enough, or the budget is spent."""
        objective, quiet_rounds = self.objective, 0
        while not objective.exhausted(self._round):
            before = self.best
            self._round += 1
            self._one_round(starts if self._round == 1 else starts[:0])
            if not len(self.values):
                continue
            improved = self.best + objective.margin(self.best) < before
            quiet_rounds = 0 if improved else quiet_rounds + 1
            patience = objective.patience(self.ends[0], self.values, self.agreed)
            self.converged = self.agreed >= 3 and quiet_rounds >= patience
            if self.converged and len(self.values) >= restarts:
                return

    def _one_round(self, given: Floats) -> None:
        objective, plain = self.objective, self.method == "plain"
        pool, kept = objective.round_size(self._round)
        expanding = not plain and len(self.ends) > 0
        share = 2 if expanding else 1
        fresh = objective.draw(pool // share, self.rng)
        groups = [given, self._screen(fresh, kept // share, "start")]
        if expanding:
            redrawn = objective.redraw(self._parents(pool // 2), self.rng, self.ends[0])
            groups.append(self._screen(redrawn, kept // 2, "expansion"))
        points = np.concatenate(groups)
        if not len(points):
            return
        if self.method != "auto":
            first = points[0]
            lattice = Lattice(
                objective.evaluate,
                first,
                objective.first_step(first),
                (objective.lower, objective.upper),
                self.rng,
            )
            for phase in lattice.phases(PLAIN_PASSES if plain else 1, objective.margin):
                self._record(phase, lattice.value)
            points = np.vstack([lattice.best, points[1:]])
        if plain:
            points, values = points[:1], objective.evaluate(points[:1])
        else:
            points, values = objective.descend(points, self.rng, self.best)
            self._record(objective.descent, values.min())
        values = np.concatenate([self.values, values])
        order = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
        self.ends, self.values = np.concatenate([self.ends, points])[order], values[order]

    def _screen(self, points: Floats, count: int, phase: str) -> Floats:
        values = self.objective.evaluate(points)
        self._record(phase, values.min())
        order = np.argsort(values)[: np.isfinite(values).sum()]
        # The lowest points crowd into the widest basin, so half are taken regardless of value.
        lowest, rest = order[: (count + 1) // 2], np.sort(order[(count + 1) // 2 :])
        return np.concatenate([points[lowest], points[rest[: count // 2]]])

    def distinct_ends(self) -> Floats:
        """One end point for each level that the restarts reached, best first."""
        gaps = np.diff(self.values, prepend=-np.inf)
        distinct: Floats = self.ends[gaps > 1e3 * self.objective.margin(self.best)]
        return distinct

    def _parents(self, count: int) -> Floats:
        """Points to expand from: the best half of the time, else the next few distinct ones."""
        distinct = self.distinct_ends()
        return distinct[np.minimum(self.rng.geometric(0.5, count) - 1, len(distinct) - 1)]

    def _record(self, phase: str, value: float) -> None:
        best = min(float(value), self.trace[-1].best) if self.trace else float(value)
        self.trace.append(Step(self._round, phase, self.objective.evaluations, best))
