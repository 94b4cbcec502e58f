"""Indicators that pull against each other, as a cost does that was taken for a benefit."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers
from simlab.evaluation.ranks import rank_correlation
from simlab.evaluation.scaling import min_max

WEAKEST, STRONG = 0.3, 0.4
FALSE_ALARMS = 0.01


def opposed(X: ArrayLike, *, cost: ArrayLike = ()) -> list[Integers]:
    """Find the indicators that clearly fall as others rise.

    Two are opposed if their rank correlation, with costs reversed, is -0.4 or lower. Among many
    items, four standard errors below 0 will do, up to -0.3. That counts only if the negative
    correlations are beyond chance, at about the 1% level.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.

    Returns
    -------
    list of ndarray
        The column numbers of each of the two sides, or an empty list.

    Examples
    --------
    >>> from simlab import evaluation
    >>> X = [[k, k**2, 20 - k] for k in range(12)]
    >>> [side.tolist() for side in evaluation.opposed(X)]
    [[0, 1], [2]]
    >>> evaluation.opposed(X, cost=[2])
    []
    """
    scaled = min_max(X, cost=cost)
    against = np.minimum(np.nan_to_num(rank_correlation(scaled.T)), 0)
    limit = np.clip(4 / np.sqrt(len(scaled) - 1), WEAKEST, STRONG)
    involved = np.flatnonzero((against <= -limit).any(axis=0))
    pairs = against[np.triu_indices(len(against), 1)]
    if not involved.size or _p_value(pairs * np.sqrt(len(scaled) - 1)) > FALSE_ALARMS:
        return []
    # The leading eigenvector's signs cut through as much negative correlation as they can.
    signs = np.linalg.eigh(against[np.ix_(involved, involved)]).eigenvectors[:, -1] > 0
    return [involved[signs == signs[0]], involved[signs != signs[0]]]


def _p_value(z: Floats) -> float:
    """For the negative parts of standard normal scores: the worst alone, or all together.

    Each one's square has mean 1/2 and variance 5/4, which fixes a gamma law for their sum.
    """
    from scipy.special import gammaincc, ndtr

    return float(min(len(z) * ndtr(z.min()), gammaincc(len(z) / 5, z @ z / 2.5)))
