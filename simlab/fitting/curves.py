"""A fit's curves as functions of one predictor, on the response's own scale."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.fitting.bands import untransform
from simlab.fitting.formula.parser import Formula
from simlab.fitting.layout import Layout
from simlab.fitting.problem import Problem
from simlab.fitting.solver.polish import Solution


class Linear(NamedTuple):
    """A value for each curve, and its (curves, rank) directions as `inference` defines them."""

    value: Floats
    directions: Floats


class Curves:
    """Arguments x have a column for each curve."""

    def __init__(
        self,
        formula: Formula | None,
        layout: Layout,
        problem: Problem,
        solution: Solution,
        *,
        fixed: Mapping[str, float],
        unreliable: Booleans,
    ) -> None:
        self._formula, self._curve = formula, solution.curve
        self.labels, self.predictor = layout.labels, layout.along
        self.x = np.unique(layout.columns[layout.along]) if layout.along else np.empty(0)
        self._factors = {name: layout.columns[name][layout.first_rows] for name in layout.factors}
        groups = self._factors[problem.column] if problem.column else np.zeros(len(self.labels))
        self.groups = [problem.groups[int(code)] for code in groups]
        """Each curve's group. A further factor in the formula gives a group several curves."""
        directions = np.where(unreliable[:, None], np.nan, solution.root_inverse)
        places = problem.places[groups.astype(int)].T
        self.parameters = {
            name: Linear(solution.values[own], directions[own])
            for name, own in zip(problem.model.parameters, places, strict=True)
        }
        self.shape = (len(self.labels), directions.shape[1])
        self.parameters |= {name: self.constant(value) for name, value in fixed.items()}

    def constant(self, value: float) -> Linear:
        return Linear(np.full(self.shape[0], value), np.zeros(self.shape))

    def predict(self, x: Floats) -> Floats:
        columns = self._at(x)
        return untransform(self._formula, self._curve.predict(columns), columns)[0].reshape(x.shape)

    def linearise(self, x: Floats) -> Linear:
        columns = self._at(x)
        scaled, directions = self._curve.linearise(columns)
        y, slope = untransform(self._formula, np.where(np.isnan(x), np.nan, scaled), columns)
        return Linear(y, np.where(np.isnan(y[:, None]), np.nan, directions / slope[:, None]))

    def _at(self, x: Floats) -> dict[str, Floats]:
        factors = {
            name: (values + np.zeros(x.shape)).ravel() for name, values in self._factors.items()
        }
        return factors | {str(self.predictor): x.ravel()}
