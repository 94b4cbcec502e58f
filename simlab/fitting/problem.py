"""A model to fit: one curve, or a curve for each group with some parameters shared."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.errors import InputError
from simlab.fitting.formula.expression import is_linear
from simlab.fitting.formula.model import Model
from simlab.fitting.optimize.search import Method
from simlab.fitting.projection import Bounds, Sample
from simlab.fitting.rows import UnfittableError
from simlab.fitting.solver.polish import Solution, polish
from simlab.fitting.solver.solve import Solved, refine, solve

MOST_GROUP_PARAMETERS = 400


def in_group(parameter: str, group: str) -> str:
    return f"{parameter}[{group}]" if group else parameter


@dataclass(frozen=True, eq=False)
class Problem:
    """A table of values has a row for each group and a column for each parameter of `model`."""

    model: Model
    bounds: Bounds
    start: Mapping[str, float]
    method: Method
    column: str | None = None
    groups: tuple[str, ...] = ("",)
    shared: frozenset[str] = frozenset()

    def groups_of(self, parameter: str) -> tuple[str, ...]:
        """The groups that have a value of their own; a blank stands for all."""
        own = parameter in self.model.parameters and parameter not in self.shared
        return self.groups if own else ("",)

    @cached_property
    def _names(self) -> list[list[str]]:
        return [
            [
                label if label in self.shared else in_group(label, group)
                for label in self.model.parameters
            ]
            for group in self.groups
        ]

    @cached_property
    def joint(self) -> Model:
        """One model for all the rows."""
        return self.model.by_group(self.column, self._names) if self.column else self.model

    @cached_property
    def places(self) -> Integers:
        """Where each cell of a table stands among the joint model's parameters."""
        places = {label: place for place, label in enumerate(self.joint.parameters)}
        return np.array([[places[label] for label in row] for row in self._names])

    @cached_property
    def _joint_bounds(self) -> Bounds:
        return {
            in_group(label, group): pair
            for label, pair in self.bounds.items()
            for group in self.groups_of(label)
        }

    def table(self, solution: Solution) -> Floats:
        return solution.values[self.places]

    def _flat(self, table: Floats | Booleans) -> Floats:
        values = np.empty(len(self.joint.parameters))
        values[self.places] = table
        return values

    def refine(self, sample: Sample, *tables: Floats) -> Solution:
        """The best minimum below these tables. A shared parameter tries several groups' values."""
        is_shared = np.isin(self.model.parameters, list(self.shared))
        starts = [
            self._flat(np.where(is_shared, row, table))
            for table in tables
            for row in (np.median(table, axis=0), *table[:: 1 + len(table) // 5])
        ]
        return refine(self.joint, sample, np.array(starts), self._joint_bounds)

    def solve(self, sample: Sample, rng: np.random.Generator) -> Solved:
        if not self.column:
            return self._search(self.model, sample, rng)
        parts = self._parts(sample)
        if self.model.tree and is_linear(self.model.tree, set(self.model.parameters)):
            solution = self.refine(sample, np.ones(self.places.shape))
            return Solved(self.joint, sample, solution, solution.loose)
        if self.shared:
            return self._solve_shared(sample, parts, rng)
        apart = {group: self._search(self.model, part, rng) for group, part in parts.items()}
        values = self._flat(np.array([each.solution.values for each in apart.values()]))
        solution = polish(self.joint, sample, values, self._joint_bounds, move=False)
        redundant = self._flat(np.array([each.redundant for each in apart.values()])) > 0
        return Solved(self.joint, sample, solution, redundant, groups=apart)

    def solve_pooled(self, sample: Sample, rng: np.random.Generator) -> Solved:
        """One curve for all the groups."""
        return self._search(self.model, self._without_groups(sample), rng)

    def _solve_shared(
        self, sample: Sample, parts: Mapping[str, Sample], rng: np.random.Generator
    ) -> Solved:
        """Descend from the separate and the pooled fits, then search within each group."""
        alone = {
            group: self._search(self.model, part, rng, rough=True)
            for group, part in parts.items()
            if len(part.y) > len(self.model.parameters)
        }
        if len(alone) == len(parts):
            solutions = [each.solution for each in alone.values()]
            best = self.refine(sample, np.array([each.values for each in solutions]))
            # No fit can go below the separate ones, so one near them needs no more search.
            rss, dof = sum(each.rss for each in solutions), sum(each.dof for each in solutions)
            near = (best.rss - rss) * dof < 3 * (best.dof - dof) * rss
            if near and not any(each.loose.any() for each in (best, *solutions)):
                return Solved(self.joint, sample, best, best.loose, groups=alone)
        pooled = self.solve_pooled(sample, rng)
        table = np.array([alone.get(group, pooled).solution.values for group in parts])
        best = self.refine(sample, table, np.broadcast_to(pooled.solution.values, table.shape))
        own = ~np.isin(self.model.parameters, list(self.shared))
        apart: dict[str, Solved] = {}
        for _ in range(5):
            table = self.table(best)
            values = dict(zip(self.model.parameters, table[0], strict=True))
            held = self.model.holding({label: values[label] for label in self.shared})
            apart = {group: self._search(held, part, rng) for group, part in parts.items()}
            if sum(each.solution.rss for each in apart.values()) > best.rss * (1 - 1e-6):
                break
            table[:, own] = [each.solution.values for each in apart.values()]
            best = self.refine(sample, table)
        redundant = np.tile(pooled.redundant, (len(parts), 1))
        redundant[:, own] |= [each.redundant for each in apart.values()]
        return Solved(self.joint, sample, best, self._flat(redundant) > 0, groups=apart)

    def _search(
        self, model: Model, sample: Sample, rng: np.random.Generator, rough: bool = False
    ) -> Solved:
        bounds = {label: pair for label, pair in self.bounds.items() if label in model.parameters}
        return solve(
            model, sample, bounds=bounds, start=self.start, method=self.method, rng=rng, rough=rough
        )

    def _without_groups(self, sample: Sample) -> Sample:
        if self.model.tree and self.column in self.model.tree.names:
            return sample
        return replace(
            sample, columns={k: x for k, x in sample.columns.items() if k != self.column}
        )

    def _parts(self, sample: Sample) -> dict[str, Sample]:
        assert self.column
        codes, rows = sample.columns[self.column], self._without_groups(sample)
        parts = {
            group: rows.take(np.flatnonzero(codes == k)) for k, group in enumerate(self.groups)
        }
        own = len(self.model.parameters) - len(self.shared)
        if len(parts) < 2:
            raise InputError(f"group: every usable row has '{self.groups[0]}' as {self.column}.")
        if (count := own * len(parts) + len(self.shared)) > MOST_GROUP_PARAMETERS:
            raise UnfittableError(
                f"The {len(parts):,} groups in '{self.column}' need {count:,} parameters, and the "
                f"limit is {MOST_GROUP_PARAMETERS}. Share some, or fit fewer groups at a time."
            )
        for group, part in parts.items():
            if len(part.y) < own:
                raise UnfittableError(
                    f"{self.column} '{group}' has too few usable rows, {len(part.y)}, for its "
                    f"{own} parameters. Share or fix some parameters, or leave the group out."
                )
            # Controls under a label of their own would get a curve, and no say in the others'.
            if own > 1 and part.columns and not any(map(np.ptp, part.columns.values())):
                where = ", ".join(part.columns)
                raise UnfittableError(
                    f"All the rows of {self.column} '{group}' have the same {where}, so they make "
                    "no curve. If they are untreated controls, give them any treatment's label "
                    "and share the parameter for the untreated level. Otherwise leave them out."
                )
        return parts
