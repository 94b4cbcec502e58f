"""How well predictions agree with reference values."""

from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats, Integers, Readable


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Readable):
    rmse: float
    low: float
    high: float
    """The 95% χ² interval of `rmse`, with a degree of freedom for each independent sample."""
    r: float
    bias: float
    """The mean of predicted minus reference."""
    rpd: float
    """The references' SD over `rmse`."""


def agreement(predicted: Floats, reference: Floats, groups: Integers | None = None) -> Agreement:
    """How well predictions agree with reference values.

    Parameters
    ----------
    predicted, reference : ndarray, shape (n,)
    groups : ndarray, shape (n,), optional
        Rows that share a label count as one sample in the interval.

    Returns
    -------
    Agreement
        `rmse` with its 95% interval from `low` to `high`, `r`, `bias` and `rpd`.
    """
    from scipy.special import chdtri

    errors = predicted - reference
    rmse = rms(errors)
    count = len(errors) if groups is None else len(np.unique(groups))
    low, high = rmse * np.sqrt(count / chdtri(count, [0.025, 0.975]))
    varies = np.ptp(reference) > 0
    r = np.corrcoef(predicted, reference)[0, 1] if varies and np.ptp(predicted) else np.nan
    rpd = reference.std(ddof=1) / rmse if varies and rmse else np.nan
    return Agreement(rmse, float(low), float(high), float(r), float(errors.mean()), float(rpd))


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def rmse_difference(first: Floats, second: Floats, groups: Integers) -> tuple[float, float]:
    """The first errors' RMSE less the second's, and its standard error from pairing by sample."""
    gaps = first**2 - second**2
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], gaps - gaps.mean())
    error = np.sqrt(len(totals) * totals.var(ddof=1)) / len(gaps)
    return rms(first) - rms(second), float(error / (rms(first) + rms(second) or 1))


@dataclass(frozen=True)
class Scatter:
    """How the errors' SD changes with the level: in a line between two levels, and flat beyond."""

    levels: tuple[float, float] = (0.0, 1.0)
    factors: tuple[float, float] = (1.0, 1.0)

    def at(self, level: Floats) -> Floats:
        return np.asarray(np.interp(level, self.levels, self.factors))


def scatter_by_level(level: Floats, errors: Floats, evidence: float = 4) -> Scatter:
    """The likeliest `Scatter`, or a constant one unless the deviance falls by `evidence`.

    The likelihood is Laplace's, which a few large errors sway less than the normal one.
    """
    low, high = np.quantile(level, [0.02, 0.98]).tolist()
    if low == high or not errors.any():
        return Scatter()
    ratios = np.geomspace(1 / 30, 30, 41)
    factors = 1 + (ratios[:, None] - 1) * np.interp(level, [low, high], [0, 1])
    costs = len(level) * np.log(np.mean(abs(errors) / factors, axis=1)) + np.log(factors).sum(
        axis=1
    )
    if 2 * (costs[len(ratios) // 2] - costs.min()) < evidence:
        return Scatter()
    middle = float(factors[best := costs.argmin()].mean())
    return Scatter((low, high), (1 / middle, float(ratios[best]) / middle))
