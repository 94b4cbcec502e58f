"""Whether groups differ: extra-sum-of-squares F tests between fits that share more or less."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simlab.fitting.inference import f_test, for_estimated_weights
from simlab.fitting.problem import MOST_GROUP_PARAMETERS, Problem
from simlab.fitting.projection import Sample
from simlab.fitting.solver.polish import Solution
from simlab.fitting.variance import Variance
from simlab.frames import Frame, Tabular, frame

ALL = "(all)"


@dataclass(frozen=True, eq=False, repr=False)
class GroupTests(Tabular):
    """Each row tests whether the groups differ in its parameters, with the others as fitted."""

    rows: list[dict[str, Any]]

    @property
    def p_values(self) -> dict[str, float]:
        return {row["parameter"]: row["p_value"] for row in self.rows}

    def columns(self) -> dict[str, Any]:
        return {key: [row[key] for row in self.rows] for key in self.rows[0]}

    def to_frame(self) -> Frame:
        """A row for all the parameters together, for each alone, and for the shared ones."""
        return frame(self.columns()).set_index("parameter")


def group_tests(
    problem: Problem, sample: Sample, fitted: Solution, variance: Variance
) -> GroupTests:
    """`sample` is weighted for `variance`, and `fitted` is its solution."""
    # A fixed stream: the tests are a property of the fit, however often they are asked for.
    pooled = problem.solve_pooled(sample, np.random.default_rng(0)).solution
    table = problem.table(fitted)
    starts = (table, np.broadcast_to(pooled.values, table.shape))

    def row(name: str, simpler: Solution, fuller: Solution, shared: bool) -> dict[str, Any]:
        gained = simpler.dof - fuller.dof
        inflation, dof = for_estimated_weights(simpler, fuller, variance)
        f, p = f_test(simpler.rss - fuller.rss, gained, inflation * fuller.rss / fuller.dof, dof)
        test = {"f": f, "df": gained, "residual_df": dof, "p_value": p}
        return {"parameter": name, "shared": shared} | test

    rows = [row(ALL, pooled, fitted, False)]
    shared = [label for label in problem.model.parameters if label in problem.shared]
    tested = [[label] for label in problem.model.parameters]
    if len(shared) > 1:
        tested.append(shared)
    for labels in tested:
        other = replace(problem, shared=problem.shared.symmetric_difference(labels))
        if len(other.shared) == len(problem.model.parameters):
            rows.append(row(labels[0], pooled, fitted, False))
        elif labels[0] not in shared:
            rows.append(row(labels[0], other.refine(sample, *starts), fitted, False))
        elif len(other.joint.parameters) <= MOST_GROUP_PARAMETERS:
            rows.append(row(" and ".join(labels), fitted, other.refine(sample, table), True))
    return GroupTests(rows)
