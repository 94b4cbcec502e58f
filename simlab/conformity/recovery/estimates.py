"""Score a simulation's estimates against their true values, as the paper does for ISR."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, as_floats
from simlab.conformity.calibration.surface import Surface
from simlab.conformity.law import DistanceLaw
from simlab.conformity.scoring.scores import score
from simlab.conformity.scoring.traits import Traits
from simlab.errors import InputError
from simlab.frames import Frame, Tabular, column_labels, frame


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Tabular):
    """How near the mean estimates are to the truth, measured by the runs' own covariance."""

    truth: Floats
    mean: Floats
    sd: Floats
    distance: float
    distance_error: float
    """The SD of the distance over repeats of the whole simulation, for normal estimates."""
    unbiased_distance: float
    """The mean distance of an unbiased estimator. It falls as 1/runs, so the conformity rises."""
    conformity: float
    conformity_error: float
    hotelling_f: float
    dof: tuple[int, int]
    p_value: float
    """Of Hotelling's test that no estimate is biased."""
    traits: Traits
    names: Sequence[str]

    def to_frame(self) -> Frame:
        """Each estimate's true value, mean with its Monte Carlo error, SD and bias."""
        mcse = self.sd / np.sqrt(sum(self.dof))
        columns = {"true": self.truth, "mean": self.mean, "mcse": mcse, "sd": self.sd}
        return frame(columns | {"bias": self.mean - self.truth}, self.names).rename_axis("term")

    def _heading(self) -> str:
        return f"Conformity {self.conformity:.4f}; p = {self.p_value:.2g} for the test of bias"


def score_estimates(
    estimates: ArrayLike,
    truth: ArrayLike,
    *,
    surface: Surface | None = None,
    names: Sequence[str] | None = None,
) -> Recovery:
    """Score the mean of a simulation's estimates against their true values.

    Parameters
    ----------
    estimates : array_like of shape (runs, p)
    truth : array_like of shape (p,)
    surface : Surface, optional
        Turns the distance into a conformity. By default the exact law does.
    names : sequence of p str, optional
        The estimates' names. A data frame brings its own.

    Returns
    -------
    Recovery
        The distance, the conformity and Hotelling's test of bias. `to_frame()` has each estimate.

    References
    ----------
    Zhang, Gu & Li (2016), Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141.

    Examples
    --------
    >>> estimates = np.random.default_rng(0).normal([2.0, 1.5], 0.1, size=(100, 2))
    >>> score_estimates(estimates, [2, 1]).p_value < 0.001
    True
    """
    from scipy.special import fdtrc

    labels = column_labels(estimates) if names is None else names
    estimates, truth = as_floats(estimates, "estimates", ndim=2), as_floats(truth, "truth", ndim=1)
    runs = len(estimates)
    if runs < estimates.shape[1] + 5:
        raise InputError(
            f"{runs} runs are too few for {estimates.shape[1]} estimates. "
            f"Make at least {estimates.shape[1] + 5}."
        )
    names = list(map(str, range(estimates.shape[1]) if labels is None else labels))
    mean = estimates.mean(axis=0)
    scores = score(mean, truth, reference=estimates, covariance="total", names=names)
    d, p = float(scores.distance), len(scores.traits.kept)
    k = runs - p
    per_f = (runs - 1) * p / (runs * k)
    # The variance of a noncentral F, at the unbiased estimate of its noncentrality.
    shift = max(d / per_f * p * (k - 2) / k - p, 0)
    variance = 2 * (k / p) ** 2 * ((p + shift) ** 2 + (p + 2 * shift) * (k - 2))
    error = per_f * float(np.sqrt(variance / ((k - 2) ** 2 * (k - 4))))
    nearby = d * np.array([0.999, 1.001])
    above, below = (
        surface.unclipped(nearby, p) if surface else DistanceLaw(p, runs).conformity(nearby)
    )
    return Recovery(
        truth=truth,
        mean=mean,
        sd=estimates.std(axis=0, ddof=1),
        distance=d,
        distance_error=error,
        unbiased_distance=per_f * k / (k - 2),
        conformity=float(surface.conformity(d, p) if surface else scores.conformity),
        conformity_error=float(abs(above - below) / (0.002 * d) * error) if d else 0.0,
        hotelling_f=d / per_f,
        dof=(p, k),
        p_value=float(fdtrc(p, k, d / per_f)),
        traits=scores.traits,
        names=names,
    )
