"""The exact law of the distance for normal traits, which the paper does not give.

When S has ν degrees of freedom and is independent of x and e, Hotelling's T² gives
d / (1 - λ)² ~ Q = c·νp/k · F(p, k) with k = ν - p + 1. c is 2 when e is drawn like x, and 1 when
e is the population's centre. With a known covariance, Q = c·χ²(p).

When x is one of the n rows behind S, split x - e at their mean. Measured by the sums of products,
x lies a squared length A ~ (n - 1)/n · Beta(p/2, (n - 1 - p)/2) from the mean, and the mean lies
B ~ (c - 1 + 1/n)·χ²(p)/χ²(n - p) from e. They meet at a uniform angle θ, and the three are
independent, so Q = (n - 1)(A + B + 2√(AB)·cos θ). That is integrated numerically.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers
from simlab.errors import InputError

type SampleSize = int | Literal["known"]
type SampleKind = Literal["separate", "own"]

# Korobov's lattice of three dimensions, (1, g, g²)·k mod N, for a prime N.
_POINTS, _GENERATOR = 16381, 3657


@dataclass(frozen=True)
class DistanceLaw:
    """The exact law of Q, the distance at λ = 0, for normal traits, from Hotelling's T².

    Parameters
    ----------
    p : int
        The number of traits.
    n : int or "known"
        The rows of the sample behind the covariance, or "known" for the true one.
    standard : {"drawn", "centre"}
        Whether the standard is a random member of the population, or its centre.
    sample : {"separate", "own"}
        Whether x is apart from the sample behind the covariance, or one of its rows.

    Examples
    --------
    >>> law = DistanceLaw(p=20, n=200)
    >>> print(f"{law.conformity(11.0):.2f}")
    0.50
    """

    p: int
    n: SampleSize = 200
    standard: Literal["drawn", "centre"] = "drawn"
    sample: SampleKind = "separate"

    def __post_init__(self) -> None:
        if self.n != "known" and self.n < self.p + 2:
            raise InputError(f"n is {self.n}. The law for {self.p} traits needs {self.p + 2} rows.")

    @property
    def _scale(self) -> int:
        return 2 if self.standard == "drawn" else 1

    def quantile(self, probability: ArrayLike) -> Floats:
        """The quantiles of Q.

        Parameters
        ----------
        probability : array_like
            The share of the law below each.
        """
        from scipy import special

        if self.n == "known":
            return np.asarray(self._scale * 2 * special.gammaincinv(self.p / 2, probability))
        if self.sample == "own":
            points = _own_sample_points(self.p, self.n, self._scale)
            return np.asarray(np.quantile(points, np.asarray(probability), method="hazen"))
        k = self.n - self.p
        f = special.fdtri(self.p, k, probability)
        return np.asarray(self._scale * (self.n - 1) * self.p / k * f)

    @property
    def mean(self) -> float:
        """E Q."""
        if self.n == "known":
            return self._scale * self.p
        k = self.n - self.p
        inflated = self.p * (self.n - 1) / (k - 2) if k > 2 else math.inf
        if self.sample == "own":
            return self.p * (self.n - 1) / self.n + (self._scale - 1 + 1 / self.n) * inflated
        return self._scale * inflated

    @property
    def mean_root(self) -> float:
        """E√Q."""
        of_traits = math.lgamma((self.p + 1) / 2) - math.lgamma(self.p / 2)
        if self.n == "known":
            return math.sqrt(2 * self._scale) * math.exp(of_traits)
        if self.sample == "own":
            return float(np.sqrt(_own_sample_points(self.p, self.n, self._scale)).mean())
        k = self.n - self.p
        of_rows = math.lgamma((k - 1) / 2) - math.lgamma(k / 2)
        return math.sqrt(self._scale * (self.n - 1)) * math.exp(of_traits + of_rows)

    def conformity(self, distance: ArrayLike) -> Floats:
        """1 - √d / E√Q, which is unbiased for λ. It is not clipped.

        Parameters
        ----------
        distance : array_like
            Squared Mahalanobis distances.
        """
        return np.asarray(1 - np.sqrt(np.asarray(distance)) / self.mean_root)

    def interval(self, distance: ArrayLike, level: float = 0.95) -> tuple[Floats, Floats]:
        """The exact lower and upper bounds for λ, not clipped.

        Parameters
        ----------
        distance : array_like
            Squared Mahalanobis distances.
        level : float
            The confidence level.
        """
        root = np.sqrt(np.asarray(distance))
        low, high = np.sqrt(self.quantile(tails(level)))
        return 1 - root / low, 1 - root / high


@lru_cache(maxsize=16)
def _own_sample_points(p: int, n: int, scale: int) -> Floats:
    """Equally likely values of Q, where x is a row of the sample."""
    from scipy.special import betaincinv, fdtri

    steps = np.outer([1, _GENERATOR, _GENERATOR**2], np.arange(_POINTS)) % _POINTS
    first, second, third = (steps + 0.5) / _POINTS
    a = (n - 1) / n * betaincinv(p / 2, (n - 1 - p) / 2, first)
    b = (scale - 1 + 1 / n) * p / (n - p) * fdtri(p, n - p, second)
    half = (p - 1) / 2
    cosine = 2 * betaincinv(half, half, third) - 1 if half else np.where(third < 0.5, -1, 1)
    return np.asarray((n - 1) * (a + b + 2 * np.sqrt(a * b) * cosine).clip(0))


def by_trait_count(
    distance: Floats, traits: Integers, estimate: Callable[[Floats, int], tuple[Floats, ...]]
) -> Floats:
    """(3, m): `estimate(distances, p)` for each count of traits observed, and NaN for none."""
    estimates = np.full((3, len(distance)), np.nan)
    for p in (np.flatnonzero(np.bincount(traits)[1:]) + 1).tolist():
        estimates[:, traits == p] = estimate(distance[traits == p], p)
    return estimates


def tails(level: float) -> tuple[float, float]:
    """The two probabilities that bound a central interval."""
    if not 0 < level < 1:
        raise InputError(f"level is {level}. It must lie between 0 and 1, such as 0.95.")
    return (1 - level) / 2, (1 + level) / 2
