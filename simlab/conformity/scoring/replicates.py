"""Let an interval allow for the error in a group's mean.

Mixing shrinks a variety's distance to the standard by s = 1 - λ, but the error of its replicates
stays whole. So even identical varieties are observed some way apart, and near λ = 1 an interval for
the observed means lies below the truth. φ, the error's share of the variance of the groups' means,
says how far.
"""

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.conformity.law import tails

_TINY = 1e-30
# Short of the whole tail, because φ is itself estimated. Chosen by simulation.
_UPPER_TAIL = 0.8


def error_shares(distances: Floats, seen: Booleans, membership: Integers) -> Floats | None:
    """Each group's φ, from its rows' squared `distances` to its mean on the traits `seen`.

    A group without replicates gets the pooled scatter. None if no group has any.
    """
    counts = np.column_stack([np.bincount(membership, column) for column in seen.T])
    dof = (counts - 1).clip(0).sum(axis=1)
    if not dof.any():
        return None
    squares = np.bincount(membership, distances)
    variance = np.where(dof > 0, squares / dof.clip(1), squares.sum() / dof.sum())
    return np.asarray(variance / np.bincount(membership))


def allow_for_error(
    estimates: Floats, share: Floats, level: float, offset: Floats | float = 0.0
) -> Floats:
    """Widen the bounds in (3, m) `estimates`, given φ for each as `share`. This is approximate.

    `offset` is R² / (R² + p) for a standard that lies R from the centre. The whitened difference
    is normal, with a mean of length sR and a variance of s² + φ on each trait. The moments of its
    squared length give what the error adds to the observed s², and to the scatter of its root.
    """
    from scipy.special import ndtri

    observed, farthest, nearest = (1 - estimates).clip(_TINY)
    share = share.clip(_TINY, 0.99)
    added = (1 - offset) * share
    mixed = (observed**2 - added).clip(0)
    variance = (mixed + share) * (2 * offset * mixed + (1 - offset) * (mixed + share))
    stretch = np.sqrt(variance / (1 + offset)) / (mixed + added)
    # Where the error counts, the lower bound hardly ever fails, so the upper may use its tail.
    one_sided = max(ndtri(1 - _UPPER_TAIL * (1 - level)) / ndtri(tails(level)[1]), 0)
    shrink = 1 - (1 - one_sided) * (2 * added / nearest**2).clip(max=1)
    bounds = np.array([farthest, observed * (nearest / observed) ** shrink])
    wider = (observed + stretch * (bounds - observed)).clip(0)
    low, high = 1 - np.sqrt((wider**2 - added).clip(0) / (1 - added))
    return np.array([estimates[0], np.minimum(estimates[1], low), np.maximum(estimates[2], high)])
