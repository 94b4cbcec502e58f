"""Pointwise intervals along a curve, and the way back from a transformed response."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.fitting.formula.expression import evaluate, gradient
from simlab.fitting.formula.model import Columns
from simlab.fitting.formula.parser import Formula
from simlab.fitting.starts.roles import paths_to, solve_for
from simlab.frames import Frame, Labels, Tabular, frame


@dataclass(frozen=True, eq=False, repr=False)
class Bands(Tabular):
    """Pointwise intervals for the curve (`low`, `high`) and for one new observation."""

    fitted: Floats
    low: Floats
    high: Floats
    prediction_low: Floats
    prediction_high: Floats
    index: Labels = None

    def columns(self) -> dict[str, Floats]:
        names = ("fitted", "low", "high", "prediction_low", "prediction_high")
        return {label: getattr(self, label) for label in names}

    def to_frame(self) -> Frame:
        """A row for each row of the data, under its label."""
        return frame({k: np.ravel(values) for k, values in self.columns().items()}, self.index)

    def untransformed(self, formula: Formula, data: Any) -> Bands | None:
        """The bands of y from those of, say, log(y). The curve is then y's median, not its mean.

        None unless the left side transforms one column once; it may use `data`'s columns too. A
        value that the transform cannot reach, such as a negative root, is NaN.
        """
        if not (column := response_column(formula)) or not (formula.left and formula.left.args):
            return None
        known = {label: np.asarray(data[label]) for label in formula.left.names - {column}}
        y, slope = untransform(formula, np.array([*self.columns().values()]), known)
        # A falling transform turns each interval round. One across a pole, as of 1/y, has no end.
        y = np.where(slope[0] < 0, y[[0, 2, 1, 4, 3]], y)
        y[1::2][y[1::2] > y[0]] = y[2::2][y[2::2] < y[0]] = np.nan
        return Bands(y[0], y[1], y[2], y[3], y[4], self.index)


def response_column(formula: Formula) -> str | None:
    """The column that the left side can be solved for, if there is one."""
    unknown = [label for label in formula.response_names if label not in formula.names]
    once = formula.left and len(unknown) == 1 and len([*paths_to(formula.left, unknown[0])]) == 1
    return unknown[0] if once else None


def untransform(formula: Formula | None, scaled: Floats, known: Columns) -> tuple[Floats, Floats]:
    """The response at which the left side equals `scaled`, and the left side's slope there."""
    left = formula.left if formula else None
    if not (formula and left and left.args and (column := response_column(formula))):
        return scaled, np.ones(scaled.shape)
    with np.errstate(all="ignore"):
        y = solve_for(next(paths_to(left, column)), scaled, known, set())
        error = np.abs(evaluate(left, {**known, column: y}) - scaled)
        y = np.where(error > 1e-8 * (1 + np.abs(scaled)), np.nan, y)
        slope = evaluate(gradient(left, {column})[column], {**known, column: y})
    return y, np.broadcast_to(slope, y.shape)
