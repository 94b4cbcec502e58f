"""A fitted model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, as_floats
from simlab.errors import InputError
from simlab.fitting.formula.expression import evaluate, gradient
from simlab.fitting.formula.model import Model, linearised
from simlab.fitting.formula.parser import Formula
from simlab.fitting.inference import t_quantile
from simlab.fitting.optimize.search import Step
from simlab.fitting.starts.roles import paths_to, solve_for
from simlab.frames import Frame, Labels, Tabular, frame, row_labels

MESH = 41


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

    def untransformed(self, formula: Formula, data: Any) -> "Bands | None":
        """The bands of y from those of, say, log(y). The curve is then y's median, not its mean.

        None unless the left side transforms one column once; it may use `data`'s columns too. A
        value that the transform cannot reach, such as a negative root, is NaN.
        """
        left = formula.left
        unknown = [label for label in formula.response_names if label not in formula.names]
        if not left or not left.args or len(unknown) != 1:
            return None
        path, *others = paths_to(left, unknown[0])
        if others:
            return None
        known = {label: np.asarray(data[label]) for label in left.names - {*unknown}}
        scaled = np.array(list(self.columns().values()))
        with np.errstate(all="ignore"):
            y = solve_for(path, scaled, known, set())
            error = np.abs(evaluate(left, known | {unknown[0]: y}) - scaled)
            y = np.where(error <= 1e-8 * np.abs(scaled).max(axis=0), y, np.nan)
            slope = evaluate(gradient(left, {*unknown})[unknown[0]], known | {unknown[0]: y[0]})
        # A falling transform turns each interval round. One across a pole, as of 1/y, has no end.
        y = np.where(slope < 0, y[[0, 2, 1, 4, 3]], y)
        y[1::2][y[1::2] > y[0]] = y[2::2][y[2::2] < y[0]] = np.nan
        return Bands(y[0], y[1], y[2], y[3], y[4], self.index)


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
    fixed: tuple[str, ...]
    t: dict[str, float]
    p_values: dict[str, float]
    low: dict[str, float]
    high: dict[str, float]
    level: float
    covariance: Floats
    dof: int
    rmse: float
    """The residual standard error, √(rss / dof)."""
    aicc: float
    used: Booleans
    """Which rows of the data were fitted. The arrays that follow hold those rows only."""
    index: Any
    """Their labels in a data frame, or else their numbers."""
    columns: dict[str, Floats]
    weights: Floats
    observed: Floats
    fitted: Floats
    residuals: Floats
    restarts: int
    agreed: int
    evaluations: int
    trace: tuple[Step, ...]
    _model: Model
    _covariance_root: Floats

    @property
    def ok(self) -> bool:
        """Whether this is a plain success, with nothing to warn of."""
        return not self.warnings

    @property
    def scaled_residuals(self) -> Floats:
        """Weighted residuals in units of `rmse`."""
        return self.residuals * np.sqrt(self.weights) / (self.rmse or np.nan)

    @property
    def normal_quantiles(self) -> Floats:
        """Where each scaled residual would lie if the errors were normal (Blom's positions)."""
        from scipy.special import ndtri

        ranks = self.scaled_residuals.argsort().argsort() + 1
        return np.asarray(ndtri((ranks - 3 / 8) / (self.n + 1 / 4)))

    def grid(self) -> dict[str, Floats]:
        """Columns that span the data, to draw a curve or, for two predictors, a square mesh."""
        axes = [np.unique(column) for column in self.columns.values()]
        if len(axes) > 2:
            raise InputError(f"A grid needs one or two predictors, not {len(axes)}.")
        if len(axes) == 2:
            axes = list(np.meshgrid(*(np.linspace(x[0], x[-1], MESH) for x in axes)))
        else:
            # Extra points where the data are dense show a narrow peak, or doses on a log scale.
            (x,) = axes
            dense = np.quantile(x, np.linspace(0, 1, min(8 * len(x), 2000)))
            axes = [np.union1d(np.linspace(x[0], x[-1], 200), dense)]
        return dict(zip(self.predictors, map(np.ravel, axes), strict=True))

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
            predicted = self._model.predict(columns, self._free_values())
        return np.broadcast_to(predicted, np.prod(shape, dtype=int)).reshape(shape).copy()

    def bands(self, data: Any, *, weights: ArrayLike | None = None) -> Bands:
        """Pointwise intervals for the curve and for a new observation, by the delta method.

        Parameters
        ----------
        data : data frame or dict
            A column for each predictor.
        weights : array, optional
            The new rows' weights. By default, the median weight.

        Returns
        -------
        Bands
        """
        weights = np.median(self.weights) if weights is None else weights
        columns, shape = self._columns(data)
        with np.errstate(all="ignore"):
            linearise = linearised(self._model, columns, int(np.prod(shape)))
            fitted, jacobian = linearise(self._free_values())
            error = np.linalg.norm(jacobian @ self._covariance_root, axis=1).reshape(shape)
            new_error = np.hypot(error, self.rmse / np.sqrt(np.asarray(weights, dtype=np.float64)))
        fitted, t = fitted.reshape(shape), t_quantile(self.level, self.dof)
        return Bands(
            fitted,
            fitted - t * error,
            fitted + t * error,
            fitted - t * new_error,
            fitted + t * new_error,
            row_labels(data),
        )

    def _free_values(self) -> Floats:
        return np.array([self.parameters[label] for label in self._model.parameters])

    def _columns(self, data: Any) -> tuple[dict[str, Floats], tuple[int, ...]]:
        for label in self.predictors:
            if label not in data:
                raise InputError(f"A prediction needs the column '{label}'.")
        arrays = [
            as_floats(data[label], label, ndim=(0, 1, 2), allow_nan=True)
            for label in self.predictors
        ]
        arrays = list(np.broadcast_arrays(*arrays))
        return dict(zip(self.predictors, map(np.ravel, arrays), strict=True)), arrays[0].shape

    def to_frame(self) -> Frame:
        """A row for each parameter: estimate, std_error, t, p_value, low and high."""
        return frame(self.estimates()).set_index("parameter")

    def estimates(self) -> dict[str, Any]:
        """The columns of `to_frame`."""
        names = ("estimate", "std_error", "t", "p_value", "low", "high")
        dicts = (self.parameters, self.std_errors, self.t, self.p_values, self.low, self.high)
        columns = {label: list(d.values()) for label, d in zip(names, dicts, strict=True)}
        return {"parameter": list(self.parameters)} | columns

    def residual_frame(self) -> Frame:
        """The rows that were fitted, under their labels, with fitted values and residuals."""
        own = {"observed": self.observed, "fitted": self.fitted, "residual": self.residuals}
        return frame(self.columns | own, self.index)

    def _heading(self) -> str:
        lines = [self.formula.text] if self.formula else []
        lines.append(
            f"RSS {self.rss:.6g}, R² {self.r_squared:.5f}, AICc {self.aicc:.2f}; "
            f"{self.n} rows used, {self.dropped} dropped."
        )
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self.warnings)])
