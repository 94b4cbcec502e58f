"""Disparities: the admissible transformation of the data that lies closest to given distances.

Data and weights are (subjects, pairs). Distances and disparities are (maps, subjects, pairs).
Every subject has a transformation of their own.
"""

from collections.abc import Callable

import numpy as np

from simlab.arrays import Floats
from simlab.mds.inputs.checks import Level, Ties
from simlab.mds.stress.monotone import Monotone

type Regression = Callable[[Floats], Floats]


def regression(data: Floats, weights: Floats | None, level: Level, ties: Ties) -> Regression:
    """The weighted least-squares map from distances to disparities. A missing pair has weight 0."""
    if level == "ordinal":
        return Monotone(data, weights, split_ties=ties == "primary")
    return _Linear(data, weights, intercept=level == "interval")


def weigh(values: Floats, weights: Floats | None) -> Floats:
    return values if weights is None else values * weights


class _Linear:
    """bδ or a + bδ, with b ≥ 0. The intercept may take a disparity below zero."""

    def __init__(self, data: Floats, weights: Floats | None, *, intercept: bool) -> None:
        self.shares = None
        if intercept:
            self.shares = weigh(np.ones_like(data), weights)
            self.shares /= self.shares.sum(axis=1, keepdims=True)
            data = data - np.vecdot(data, self.shares)[:, None]
        self.data = data
        weighted = weigh(data, weights)
        self.slope_of = weighted / np.vecdot(weighted, data)[:, None]

    def __call__(self, distances: Floats) -> Floats:
        slope = np.maximum(np.vecdot(distances, self.slope_of), 0)
        fitted: Floats = slope[..., None] * self.data
        if self.shares is not None:
            fitted += np.vecdot(distances, self.shares)[..., None]
        return fitted
