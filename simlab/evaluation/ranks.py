"""Ranks that respect ties, and how far two rankings agree."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, as_floats

TIE = 1e-7  # The search for a direction leaves tied scores about so far apart.


def rank(scores: ArrayLike) -> Integers:
    """Ranks over the last axis; 1 is the highest score. Ties share the better rank: 1, 2, 2, 4.

    Scores that differ by less than 1e-7 of their range are tied.
    """
    values = as_floats(scores, "scores", ndim=(1, 2))
    order = np.argsort(-values, axis=-1)
    falling = np.take_along_axis(values, order, axis=-1)
    drops = -np.diff(falling, axis=-1, prepend=np.inf)
    is_new = drops > TIE * np.ptp(values, axis=-1, keepdims=True)
    places = np.maximum.accumulate(is_new * np.arange(1, values.shape[-1] + 1), axis=-1)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, places, axis=-1)
    return ranks


def rank_correlation(scores: ArrayLike) -> Floats:
    """Spearman's correlations (m, m) between the rows of `scores` (m, items).

    A row whose items are all tied has no correlation: NaN.
    """
    values = as_floats(scores, "scores", ndim=2)
    # The ranks from the top less those from the bottom are twice the centred mid-ranks.
    centred = (rank(values) - rank(-values)).astype(float)
    products = centred @ centred.T
    with np.errstate(invalid="ignore"):
        correlation: Floats = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    return correlation
