"""The last digits: Gauss-Newton steps on all the parameters, by singular value decomposition."""

from dataclasses import dataclass, replace

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.fitting.formula.expression import is_kinked
from simlab.fitting.formula.model import Curve, Model, ModelCurve, linearised
from simlab.fitting.projection import Bounds, Sample, limits

MAX_STEPS = 60


@dataclass(frozen=True, eq=False)
class Solution:
    """A point and the model's shape around it. Residuals and basis are weighted."""

    values: Floats
    curve: Curve
    predicted: Floats
    residuals: Floats
    basis: Floats
    """The Jacobian J times `root_inverse`: orthonormal columns that span it."""
    held: Booleans
    """Parameters pressed against a bound."""
    lengths: Floats
    """The length of each Jacobian column."""
    null_space: Floats
    """Directions, in units of `lengths`, in which the fit does not change."""
    root_inverse: Floats
    """R such that RR' is the pseudo-inverse of J'J."""
    step: Floats
    """The Gauss-Newton step from here: next to nothing at a true minimum."""
    gain: float
    """What that step promises to take off the sum of squares."""

    at_corner: bool = False
    """Whether it is a true minimum at a kink of the model, where that step means nothing."""

    @property
    def loose(self) -> Booleans:
        """Parameters that can change, alone or with others, without changing the fit."""
        return np.asarray((np.abs(self.null_space) > 1e-4).any(axis=0) & ~self.held)

    @property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def dof(self) -> int:
        return len(self.residuals) - len(self.root_inverse.T)

    @property
    def leverages(self) -> Floats:
        return np.asarray(np.vecdot(self.basis, self.basis))

    @property
    def cancellation(self) -> float:
        """The most by which the other parameters multiply one's standard error."""
        return float(np.abs(self.root_inverse * self.lengths[:, None]).max(initial=0))


def polish(
    model: Model, sample: Sample, values: Floats, bounds: Bounds, *, move: bool = True
) -> Solution:
    linearise = linearised(model, sample.columns)
    lower, upper = limits(model.parameters, bounds)

    def examine(values: Floats) -> Solution:
        predicted, jacobian = linearise(values)
        residuals, jacobian = sample.weigh(sample.y - predicted), sample.weigh(jacobian.T).T
        usable = np.nan_to_num(residuals, posinf=0, neginf=0)
        held = np.where(usable @ jacobian < 0, values <= lower, values >= upper)
        peaks = np.abs(jacobian).max(axis=0)
        peaks[peaks < 1e-300] = np.inf
        scaled = np.column_stack([jacobian / peaks * ~held, usable])
        norms = np.linalg.norm(scaled[:, :-1], axis=0).clip(1)
        triangle = np.asarray(np.linalg.qr(scaled, mode="r"))[: len(values)]
        left, singular, right = np.linalg.svd(triangle[:, :-1] / norms)
        kept = singular > model.precision * singular[0]
        root_inverse = (right[kept] / singular[kept, None] / norms / peaks * ~held).T
        explained = triangle[:, -1] @ left[:, kept]
        lengths = np.where(np.isfinite(peaks), peaks * norms, 0)
        return Solution(
            values=values,
            curve=ModelCurve(model, values, root_inverse),
            predicted=predicted,
            residuals=residuals,
            basis=jacobian @ root_inverse,
            held=held,
            lengths=lengths,
            null_space=right[~kept],
            root_inverse=root_inverse,
            step=root_inverse @ explained,
            gain=float(explained @ explained),
        )

    current, damping = examine(values), 1.0
    for _ in range(MAX_STEPS if move else 0):
        if current.gain <= 1e-19 * current.rss:
            break
        trial = examine(np.clip(current.values + damping * current.step, lower, upper))
        # Near the minimum the sum of squares is lost in rounding, but the step still shrinks.
        level = trial.rss <= current.rss * (1 + 1e-11) and trial.gain < 0.9 * current.gain
        # A gain far short of the promise is luck with rounding, on the way to infinity.
        if level or current.rss - trial.rss > 0.1 * damping * current.gain + 1e-11 * current.rss:
            current = trial
        elif damping > 0.1:
            damping /= 2.5
        else:
            break
    if is_kinked(model.tree, model.parameters):
        # Past a corner the sum of squares rises in proportion to the step, however short that is.
        short = examine(np.clip(current.values + 1e-4 * current.step, lower, upper))
        return replace(current, at_corner=short.rss > current.rss + 1e-7 * current.gain)
    return current
