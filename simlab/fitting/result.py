"""A fitted model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats
from simlab.errors import InputError
from simlab.fitting.bands import Bands, response_column, untransform
from simlab.fitting.curves import Curves
from simlab.fitting.derived import Derived, derive
from simlab.fitting.formula.expression import evaluate
from simlab.fitting.formula.parser import Formula
from simlab.fitting.group_tests import GroupTests, group_tests
from simlab.fitting.inference import (
    Errors,
    Uncertainty,
    corrected_aic,
    lack_of_fit,
    unequal_scatter,
)
from simlab.fitting.labels import labelled, read_column, with_codes
from simlab.fitting.layout import Layout
from simlab.fitting.optimize.search import Step
from simlab.fitting.problem import Problem
from simlab.fitting.projection import Sample
from simlab.fitting.reweighting import reweight
from simlab.fitting.rows import Rows, column_names
from simlab.fitting.solver.polish import Solution
from simlab.fitting.solver.solve import Solved
from simlab.fitting.variance import Variance
from simlab.frames import Frame, Tabular, frame, row_labels


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Tabular):
    """Values by parameter are dicts in the formula's order. An error that does not exist is NaN.

    Fitted values, residuals and predictions are on the scale of the formula's left side.
    """

    parameters: dict[str, float]
    std_errors: dict[str, float]
    rss: float
    r_squared: float
    n: int
    dropped: int
    """Rows left out for a missing value."""
    warnings: tuple[str, ...]
    formula: Formula | None
    """None if the model is a Python function."""
    response: str
    """What was fitted, as the formula writes it."""
    predictors: tuple[str, ...]
    """The columns that a prediction needs, the group's among them."""
    fixed: tuple[str, ...]
    group: str | None
    t: dict[str, float]
    p_values: dict[str, float]
    low: dict[str, float]
    high: dict[str, float]
    level: float
    errors: Errors
    variance: Variance
    """Its `power` is that of the mean which the variance follows: 0 for constant scatter."""
    covariance: Floats
    dof: int
    rmse: float
    """The residual standard error, √(rss / dof)."""
    aicc: float
    used: Booleans
    """Which rows of the data were fitted. The arrays that follow hold those rows only."""
    index: Any
    """Their labels in a data frame, or else their numbers."""
    columns: dict[str, Any]
    weights: Floats
    observed: Floats
    fitted: Floats
    residuals: Floats
    restarts: int
    agreed: int
    evaluations: int
    trace: tuple[Step, ...]
    _roles: list[tuple[str, str]]
    """Each parameter's name in the formula, and its group."""
    _rows: Rows
    _problem: Problem
    _solution: Solution
    _unreliable: Booleans
    _uncertainty: Uncertainty
    _may_follow_mean: bool

    @property
    def ok(self) -> bool:
        """Whether this is a plain success, with nothing to warn of."""
        return not self.warnings

    @property
    def scaled_residuals(self) -> Floats:
        """Each residual in units of its own row's standard deviation."""
        variance = (self.variance.scale or np.nan) * self.variance.relative(self.fitted)
        return self._rows.sample.weigh(self.residuals) / np.sqrt(variance)

    @property
    def normal_quantiles(self) -> Floats:
        """Where each scaled residual would lie if the errors were normal (Blom's positions)."""
        from scipy.special import ndtri

        ranks = self.scaled_residuals.argsort().argsort() + 1
        return np.asarray(ndtri((ranks - 3 / 8) / (self.n + 1 / 4)))

    @cached_property
    def layout(self) -> Layout:
        """How the predictors make curves or a surface."""
        return Layout(self._rows.sample.columns, self._rows.levels)

    def grid(self) -> dict[str, Any]:
        """Columns that span the data, to draw each curve or, for a surface, a square mesh."""
        return labelled(self.layout.grid()[0], self._rows.levels)

    def predict(self, data: Any) -> Floats:
        """The model at the columns of `data`, which broadcast against each other.

        Parameters
        ----------
        data : data frame or dict
            A column for each predictor.

        Returns
        -------
        array, shaped as the columns
        """
        columns, shape = self._columns(data)
        with np.errstate(all="ignore"):
            predicted = self._solution.curve.predict(columns)
        return np.where(_has_gap(columns), np.nan, predicted).reshape(shape)

    def bands(self, data: Any, *, weights: ArrayLike | None = None) -> Bands:
        """Pointwise intervals for the curve and for a new observation, by the delta method.

        Parameters
        ----------
        data : data frame or dict
            A column for each predictor.
        weights : array, optional
            The new rows' weights. By default they come from the fit's weight expression, with the
            prediction in place of the response. If `data` lacks its columns, they are interpolated
            between the weights of the fitted rows.

        Returns
        -------
        Bands
        """
        columns, shape = self._columns(data)
        with np.errstate(all="ignore"):
            fitted, directions = self._solution.curve.linearise(columns)
            fitted = np.where(_has_gap(columns), np.nan, fitted)
            if weights is None:
                weights = self._weights_of(data, columns, fitted, shape)
            variance = self.variance.scale * self.variance.relative(fitted)
            scatter = np.sqrt(variance / np.broadcast_to(weights, shape).ravel())
            curve = self._uncertainty.of(directions).reach(self.level)
            new = self._uncertainty.of(directions, scatter, self.variance.leverage(fitted))
            row = new.reach(self.level)
        ends = (fitted, fitted - curve, fitted + curve, fitted - row, fitted + row)
        return Bands(*(end.reshape(shape) for end in ends), index=row_labels(data))  # type: ignore[misc]

    def derive(self, *quantities: str) -> Derived:
        """Functions of the parameters, with intervals; for groups, each one's and their ratios.

        Parameters
        ----------
        *quantities : str
            Each is "NAME=expression", or an expression alone. It may use the parameters, earlier
            names, one group's value as in b[control], and points on the curve: ED50 or ED(50) for
            the x at which it has made 50% of its change, x_at(y) and y_at(x).

        Returns
        -------
        Derived

        Examples
        --------
        >>> from simlab.fitting import fit
        >>> data = {"x": [0, 1, 2, 3, 4, 5], "y": [9.9, 6.2, 3.6, 2.3, 1.3, 0.8]}
        >>> result = fit("y ~ a*exp(-b*x)", data, rng=1)
        >>> result.derive("half_life=log(2)/b", "ED50").to_frame()["estimate"].round(3).tolist()
        [1.398, 1.398]
        """
        if not quantities:
            raise InputError('derive: name a quantity, such as "half_life=log(2)/k" or "ED50".')
        curves = Curves(
            self.formula,
            self.layout,
            self._problem,
            self._solution,
            fixed={label: self.parameters[label] for label in self.fixed},
            unreliable=self._unreliable,
        )
        with np.errstate(all="ignore"):
            return derive(quantities, curves, self._uncertainty, self.level)

    def group_tests(self) -> GroupTests:
        """F tests of whether the groups differ, in all and in each parameter.

        Each compares two fits, one with the parameter shared and one without. Where the variance
        follows the mean, both are weighted by it, and the test allows for the weights' error.

        Returns
        -------
        GroupTests
        """
        if not self.group:
            raise InputError("This fit has no groups to test. Fit it with `group`.")
        with np.errstate(all="ignore"):
            return group_tests(self._problem, *self._for_tests)

    def lack_of_fit(self) -> float:
        """The p value of the F test of the curve against the means of replicate rows; else NaN."""
        if not 0 < self._rows.sample.pure_error[1] < self.dof:
            return np.nan
        with np.errstate(all="ignore"):
            return lack_of_fit(*self._for_tests[:2])

    @cached_property
    def _for_tests(self) -> tuple[Sample, Solution, Variance]:
        """F tests compare sums of squares, so the fit must be weighted for its variance."""
        sample = replace(self._rows.sample, root_weights=np.sqrt(self.weights))
        if self._may_follow_mean and self.errors != "reweighted":
            start = Solved(self._problem.joint, sample, self._solution, self._solution.loose)
            solved, variance = reweight(self._problem, start, None, tolerance=0.02)
            # A power that is too faint to change the intervals can still mislead a test.
            if self.variance.power or corrected_aic(solved, variance.estimated) < self.aicc:
                return solved.sample, solved.solution, variance
        return sample, self._solution, self.variance

    def _weights_of(
        self, data: Any, columns: dict[str, Floats], fitted: Floats, shape: tuple[int, ...]
    ) -> Floats:
        rows = self._rows
        if rows.sample.root_weights is None:
            return np.ones(shape)
        variances = rows.sample.root_weights**-2
        weights = 1 / self.layout.interpolate(variances, self.fitted, columns, fitted)
        response = response_column(self.formula) if self.formula else self.response
        known = columns | {str(response): untransform(self.formula, fitted, columns)[0]}
        if rows.weighting and rows.weighting.names <= {*known, *column_names(data)}:
            for label in rows.weighting.names - {*known}:
                column = read_column(data[label], label, rows.levels, (0, 1, 2))
                known[label] = np.broadcast_to(column, shape).ravel()
            own = evaluate(with_codes(rows.weighting, rows.levels), known)
            weights = np.where(own > 0, own, weights)
        return weights.reshape(shape)

    def _columns(self, data: Any) -> tuple[dict[str, Floats], tuple[int, ...]]:
        for label in self.predictors:
            if label not in data:
                raise InputError(f"A prediction needs the column '{label}'.")
        levels = self._rows.levels
        arrays = np.broadcast_arrays(
            *(read_column(data[label], label, levels, (0, 1, 2)) for label in self.predictors)
        )
        return dict(zip(self.predictors, map(np.ravel, arrays), strict=True)), arrays[0].shape

    def to_frame(self) -> Frame:
        """A row for each parameter, and group: estimate, std_error, t, p_value, low and high."""
        labels = ["parameter", "group"] if self.group else ["parameter"]
        return frame(self.estimates()).set_index(labels)

    def estimates(self) -> dict[str, Any]:
        """The columns of `to_frame`."""
        names = ("estimate", "std_error", "t", "p_value", "low", "high")
        dicts = (self.parameters, self.std_errors, self.t, self.p_values, self.low, self.high)
        columns = {label: list(d.values()) for label, d in zip(names, dicts, strict=True)}
        parameters, groups = map(list, zip(*self._roles, strict=True))
        return {"parameter": parameters} | ({"group": groups} if self.group else {}) | columns

    def residual_frame(self) -> Frame:
        """The rows that were fitted, under their labels, with fitted values and residuals."""
        own = {"observed": self.observed, "fitted": self.fitted, "residual": self.residuals}
        return frame(self.columns | own, self.index)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know, though nothing is wrong with the fit."""
        notes = []
        law = self.variance.law
        if self.errors == "reweighted":
            notes.append(f"The fit is reweighted for a variance proportional to {law}.")
        elif self.variance.power:
            what = "Standard errors and both bands" if self.errors == "auto" else "Prediction bands"
            notes.append(
                f"The scatter {'grows' if self.variance.grows else 'shrinks'} with the mean. "
                f"{what} follow a variance proportional to {law}. The estimates are those of "
                "least squares; errors set to 'reweighted' would give more precise ones."
            )
        curves = self.layout.curve_of_row
        free = 1 - self._solution.leverages
        if self.errors != "sandwich" and unequal_scatter(self.scaled_residuals, free, curves):
            notes.append(
                "The curves clearly differ in scatter, which the errors pool. Errors set to "
                "'sandwich' give each curve its own."
            )
        if not self.restarts and (loss := self._solution.cancellation) > 1e6:
            notes.append(
                f"The terms cancel in their first {np.log10(loss):.0f} digits, so rounded "
                "estimates will not give this curve. Use its predictions, or centre the "
                "predictor."
            )
        return tuple(notes)

    def _heading(self) -> str:
        lines = [self.formula.text] if self.formula else []
        measures = {"R² {:.5f}": self.r_squared, "AICc {:.2f}": self.aicc}
        shown = "".join(f", {form.format(x)}" for form, x in measures.items() if np.isfinite(x))
        lines.append(f"RSS {self.rss:.6g}{shown}; {self.n} rows used, {self.dropped} dropped.")
        return "\n".join([*lines, *self.notes, *(f"Warning: {text}" for text in self.warnings)])


def _has_gap(columns: dict[str, Floats]) -> Booleans:
    return np.asarray(np.isnan(np.array(list(columns.values()))).any(axis=0))
