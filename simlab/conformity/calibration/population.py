"""The populations that simulated traits are drawn from."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError, check_choice

type Distribution = Literal["normal", "uniform", "skewed", "heavy-tailed"]


class _Variate(NamedTuple):
    draw: Callable[[np.random.Generator, tuple[int, ...]], Floats]
    mean: float
    variance: float


def _uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """On [-1/2, 1/2). Each random 64-bit word gives two, since drawing is most of the cost."""
    count = math.prod(shape)
    words = rng.integers(2**64, size=(count + 1) // 2, dtype=np.uint64)
    variates = words.view(np.int32)[:count].reshape(shape).astype(np.float64)
    variates *= 2.0**-32
    return variates


_VARIATES = {
    "normal": _Variate(lambda rng, shape: rng.standard_normal(shape), 0, 1),
    "uniform": _Variate(_uniform, -(2.0**-33), 1 / 12),
    "skewed": _Variate(lambda rng, shape: rng.standard_exponential(shape), 1, 1),
    "heavy-tailed": _Variate(lambda rng, shape: rng.standard_t(5, shape), 0, 5 / 3),
}


@dataclass(frozen=True)
class Population:
    """A population of p traits, made by mixing and scaling independent variates.

    Parameters
    ----------
    p : int
        The number of traits.
    distribution : {"normal", "uniform", "skewed", "heavy-tailed"}
        Of the variates. Skewed is exponential, and heavy-tailed is t on 5 degrees of freedom.
    correlation : float
        Between every two traits, in [0, 1).
    spread : float
        The largest SD over the smallest. The others lie evenly between, on a log scale.
    """

    p: int
    distribution: Distribution = "normal"
    correlation: float = 0.0
    spread: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.p, int | np.integer) or self.p < 1:
            raise InputError(f"p is {self.p}. It counts traits: give a whole number from 1 up.")
        check_choice("distribution", self.distribution, Distribution)
        if not 0 <= self.correlation < 1:
            raise InputError(f"correlation is {self.correlation}. It must be in [0, 1).")
        if not 1 <= self.spread <= 1e100:
            raise InputError(f"spread is {self.spread}. It must be from 1 to 1e100.")

    @property
    def is_white(self) -> bool:
        """Whether the traits are uncorrelated and equally variable."""
        return self.correlation == 0 and self.spread == 1

    @cached_property
    def mixing(self) -> Floats:
        """The (p, p) matrix that turns a row of independent variates into a row of traits."""
        correlations = np.full((self.p, self.p), float(self.correlation))
        np.fill_diagonal(correlations, 1)
        mixing: Floats = np.linalg.cholesky(correlations).T * np.geomspace(1, self.spread, self.p)
        return mixing

    @property
    def centre(self) -> Floats:
        centre: Floats = _VARIATES[self.distribution].mean * self.mixing.sum(axis=0)
        return centre

    @property
    def covariance(self) -> Floats:
        return np.asarray(_VARIATES[self.distribution].variance * self.mixing.T @ self.mixing)

    def draw(self, rng: np.random.Generator, *shape: int) -> Floats:
        """Draw individuals, as an array of shape (*shape, p).

        Parameters
        ----------
        rng : Generator
        *shape : int
            The lengths of the axes before the traits'.
        """
        variates = _VARIATES[self.distribution].draw(rng, (*shape, self.p))
        return variates if self.is_white else variates @ self.mixing
