"""Means and covariances of several quantities, in a form that merges without losing digits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from simlab.arrays import Floats

SQUARE = " square"
"""The quantity `NAME square` is the squared distance of `NAME` from its mean."""


@dataclass(frozen=True, eq=False)
class Sums:
    """All that a smooth function of means, and its error, needs from the replicates."""

    rows: Mapping[str, int]
    count: int
    means: Floats
    products: Floats  # About the means.

    @classmethod
    def of(cls, quantities: Mapping[str, Floats]) -> Self:
        values = np.array(list(quantities.values()), dtype=float)
        # From the first replicate, so that a constant has no variance at all.
        first = values[:, 0].copy()
        values -= first[:, None]
        shift = values.mean(axis=1)
        values -= shift[:, None]
        rows = {name: row for row, name in enumerate(quantities)}
        return cls(rows, values.shape[1], first + shift, values @ values.T)

    def merged(self, other: Self) -> Self:
        """Chan, Golub and LeVeque's update, once both sides' squares have one centre."""
        count = self.count + other.count
        share = other.count / count
        centre = self.means + share * (other.means - self.means)
        (means, products), (others, other_products) = self._about(centre), other._about(centre)
        gap = others - means
        between = np.outer(gap, gap) * self.count * share
        return type(self)(
            self.rows, count, means + share * gap, products + other_products + between
        )

    def _about(self, centre: Floats) -> tuple[Floats, Floats]:
        """With the squares taken about `centre`: (d + δ)² = d² + 2δd + δ² is linear in d and d²."""
        means, products = self.means.copy(), self.products.copy()
        for name, square in self.rows.items():
            if name.endswith(SQUARE):
                plain = self.rows[name.removesuffix(SQUARE)]
                delta = means[plain] - centre[plain]
                means[square] += delta * delta
                products[square] += 2 * delta * products[plain]
                products[:, square] += 2 * delta * products[:, plain]
        return means, products

    def mean(self, name: str) -> float:
        return float(self.means[self.rows[name]])

    def error(self, gradient: Mapping[str, float]) -> float:
        """The delta method's standard error for a function of the means with this gradient."""
        if self.count < 2:
            return math.nan
        terms = [(self.rows[name], slope) for name, slope in gradient.items()]
        spread = sum(a * b * self.products.item(i, j) for i, a in terms for j, b in terms)
        return math.sqrt(max(spread, 0) / (self.count * (self.count - 1)))
