"""Standard errors and intervals, from the model's linearisation at the solution.

A quantity is known here by its `directions`: its gradient times the solution's `root_inverse`.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.fitting.projection import Sample
from simlab.fitting.solver.polish import Solution
from simlab.fitting.solver.solve import Solved
from simlab.fitting.variance import Variance

type Errors = Literal["auto", "reweighted", "ordinary", "sandwich"]
FEWEST_DOF = 3
"""Satterthwaite's approximation stops here; below, it makes intervals far too wide."""


class Spread(NamedTuple):
    """Standard errors, and the degrees of freedom of each."""

    std_error: Floats
    dof: Floats

    def reach(self, level: float) -> Floats:
        """Half the width of the interval."""
        from scipy.special import stdtrit

        return np.asarray(stdtrit(self.dof, 0.5 + level / 2) * self.std_error)

    def p_value(self, difference: Floats) -> Floats:
        from scipy.special import stdtr

        return np.asarray(2 * stdtr(self.dof, -np.abs(difference / self.std_error)))


@dataclass(frozen=True, eq=False)
class Uncertainty:
    root: Floats
    """Directions times this have the standard error as their length."""
    tilt: Floats
    """Two quadratic forms in the same terms: the leverages of the rows an error comes from."""
    dof: int

    def of(self, directions: Floats, scatter: Any = 0.0, leverage: Any = 0.0) -> Spread:
        """The errors of quantities; with `scatter`, of new rows that have that deviation too."""
        parts = directions @ self.root
        # A parameter may be so large or small that its square does not exist.
        size = np.abs(parts).max(axis=-1, initial=1e-300)
        error = np.hypot(size * np.linalg.norm(parts / size[..., None], axis=-1), scatter)
        unit = np.where(error > 0, error, 1)
        shares = parts / unit[..., None]
        # Satterthwaite: an error that rests on the largest or smallest rows is itself less sure.
        leverage = np.vecdot(shares @ self.tilt, shares) + leverage * (scatter / unit) ** 2
        return Spread(error, _satterthwaite(self.dof, np.sum(leverage**2, axis=0)))


def _satterthwaite(dof: int, squared_leverage: Any) -> Any:
    return np.fmax(dof / (1 + dof * squared_leverage), min(dof, FEWEST_DOF))


def uncertainty(solution: Solution, variance: Variance, errors: Errors) -> Uncertainty:
    rows, rank = solution.basis.shape
    flat = np.zeros((2, rank, rank))
    if errors == "sandwich" and solution.dof:
        # White's estimator with the n / (n - K) correction, known as HC1.
        scores = solution.basis * solution.residuals[:, None] * np.sqrt(rows / solution.dof)
        return Uncertainty(np.transpose(np.linalg.qr(scores, mode="r")), flat, solution.dof)
    if variance.root_inverse is None:
        return Uncertainty(np.sqrt(variance.scale) * np.eye(rank), flat, solution.dof)
    basis, leverage = solution.basis, variance.leverage(solution.predicted)
    if errors == "reweighted":
        # Estimated weights add an error of their own: Kenward & Roger's leading correction.
        tilted = basis * leverage[..., None]
        tilt = basis.T @ tilted
        inflated = np.eye(rank) + 4 * np.sum(tilted.mT @ tilted - tilt @ tilt, axis=0)
        return Uncertainty(
            np.sqrt(variance.scale) * np.linalg.cholesky(inflated), tilt, solution.dof
        )
    deviations = np.sqrt(variance.scale * variance.relative(solution.predicted))
    sources, root = np.linalg.qr(basis * deviations[:, None])
    return Uncertainty(root.T, sources.T * leverage[:, None] @ sources, solution.dof)


def f_test(gain: float, gained_dof: int, error: float, dof: float) -> tuple[float, float]:
    """F and its p value, for a model that takes `gain` off a simpler one's sum of squares.

    `error` is the error's mean square, with `dof` degrees of freedom.
    """
    from scipy.special import fdtrc

    if gained_dof < 1 or dof < 1 or not error > 0:
        return np.nan, np.nan
    f = max(gain, 0) / gained_dof / error
    return f, float(fdtrc(gained_dof, dof, f))


def for_estimated_weights(
    simpler: Solution, fuller: Solution, variance: Variance
) -> tuple[float, float]:
    """The factor on the error's mean square in a test between two reweighted fits, and its dof.

    Both are as for an interval, averaged over the directions that only the fuller fit has.
    """
    if variance.root_inverse is None or (gained := simpler.dof - fuller.dof) < 1:
        return 1, fuller.dof
    errors = uncertainty(fuller, replace(variance, scale=1), "reweighted")
    parts = np.linalg.svd(simpler.basis.T @ fuller.basis).Vh[-gained:] @ errors.root
    shares = np.linalg.qr(parts.T).Q
    leverage = np.sum((shares.T @ errors.tilt @ shares) ** 2) / gained
    return float(np.sum(parts**2) / gained), float(_satterthwaite(fuller.dof, leverage))


def lack_of_fit(sample: Sample, solution: Solution) -> float:
    """The p value of a curve against the means of replicate rows."""
    pure, dof = sample.pure_error
    return f_test(solution.rss - pure, solution.dof - dof, pure / dof, dof)[1]


def unequal_scatter(residuals: Floats, dof: Floats, groups: Integers) -> bool:
    """Whether Bartlett's test has p < 0.001, given each row's share of the degrees of freedom."""
    from scipy.special import chdtrc

    dof, squares = (np.bincount(groups, part).astype(float) for part in (dof, residuals**2))
    telling = (dof > 2) & (squares > 0)
    if telling.sum() < 2:
        return False
    dof, squares = dof[telling], squares[telling]
    statistic = dof @ np.log(squares.sum() / dof.sum() * dof / squares)
    correction = 1 + (np.sum(1 / dof) - 1 / dof.sum()) / (3 * len(dof) - 3)
    return bool(chdtrc(len(dof) - 1, statistic / correction) < 0.001)


def corrected_aic(solved: Solved, extra: int = 0) -> float:
    """AICc for normal errors. As in R their variance is a parameter, as are the `extra` ones."""
    sample, solution, rows = solved.sample, solved.solution, len(solved.sample.y)
    count = rows - solution.dof + 1 + extra
    deviance = rows * (np.log(2 * np.pi * solution.rss / rows) + 1) - np.log(sample.weights).sum()
    return float(deviance + 2 * count * rows / (rows - count - 1)) if rows > count + 1 else np.nan
