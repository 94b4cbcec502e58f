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
