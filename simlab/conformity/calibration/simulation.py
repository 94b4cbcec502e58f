"""The paper's sampling experiment: mix an individual with a standard, and measure the distance.

In the paper's notation, x is a random individual, e the standard, y = (1 - λ)x + λe their mixture
and S the covariance of a sample of n individuals.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from simlab.arrays import Floats, Seed
from simlab.conformity.calibration.population import Distribution, Population
from simlab.conformity.law import SampleKind, SampleSize
from simlab.conformity.mahalanobis import batches, distances_under_each, squared_norms, whitening
from simlab.errors import InputError, check_choice

type Standard = Literal["drawn", "centre", "uncorrelated"]
type Metric = Literal["mahalanobis", "euclidean"]


def simulate_distances(
    p: int,
    lam: float,
    size: int,
    *,
    n: SampleSize = 200,
    sample: SampleKind = "separate",
    distribution: Distribution = "normal",
    standard: Standard = "drawn",
    correlation: float = 0.0,
    spread: float = 1.0,
    metric: Metric = "mahalanobis",
    rng: Seed = None,
) -> Floats:
    """Simulate squared distances from y = (1 - λ)x + λe to e, each with a fresh x, e and S.

    Parameters
    ----------
    p : int
        The number of traits.
    lam : float
        The true conformity λ, in [0, 1].
    size : int
        How many distances to draw.
    n : int or "known"
        The rows of the sample behind S, or "known" for the population's own covariance.
    sample : {"separate", "own"}
        Whether x is apart from that sample, or one of its rows, as the paper defines it.
    distribution, correlation, spread
        The traits' `Population`.
    standard : {"drawn", "centre", "uncorrelated"}
        e is drawn like x, lies at the population's centre, or is drawn with uncorrelated traits.
    metric : {"mahalanobis", "euclidean"}
        The Euclidean distance ignores S.
    rng : int, Generator or None
        The source of random numbers. None takes fresh entropy.

    Returns
    -------
    ndarray of shape (size,)

    References
    ----------
    Zhang, Gu & Li (2016), Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141.

    Examples
    --------
    >>> d = simulate_distances(20, 0.5, 5000, rng=1)
    >>> print(f"{d.mean():.0f}")
    11
    """
    population = Population(p, distribution, correlation, spread)
    check_sample_size(p, n)
    check_choice("sample", sample, SampleKind)
    check_choice("standard", standard, Standard)
    check_choice("metric", metric, Metric)
    if not 0 <= lam <= 1:
        raise InputError(f"λ is {lam}. It is a share of the standard, so it must be in [0, 1].")
    if not isinstance(size, int | np.integer) or size < 0:
        raise InputError(f"size is {size}. It counts draws: give a whole number.")

    rng = np.random.default_rng(rng)
    distances = np.empty(size)
    for span in batches(size, min(p, 64)):
        batch = distances[span]
        x = population.draw(rng, len(batch))
        e = _draw_standards(population, standard, rng, len(batch))
        y_less_e = (1 - lam) * (x - e)
        if metric == "euclidean":
            batch[:] = squared_norms(y_less_e)
        elif n == "known":
            batch[:] = squared_norms(y_less_e @ whitening(population.covariance))
        elif sample == "own":
            batch[:] = _under_samples(y_less_e, population, n, rng, members=x)
        elif distribution == "normal" and population.is_white:
            batch[:] = _under_bartlett_factors(y_less_e, n, rng)
        else:
            batch[:] = _under_samples(y_less_e, population, n, rng)
    return distances


def check_sample_size(p: int, n: SampleSize) -> None:
    """Refuse `n` rows for `p` traits if they are so few that the distance has no finite mean."""
    if n == "known":
        return
    if not isinstance(n, int | np.integer):
        raise InputError(f"n is {n!r}. Give a whole number of rows, or 'known'.")
    if n < p + 3:
        raise InputError(
            f"n = {n} rows are too few for p = {p} traits: the distance has no finite mean below "
            f"n = p + 3. Raise n to {p + 3} or more, lower p, or set n to 'known'."
        )


def _draw_standards(
    population: Population, standard: Standard, rng: np.random.Generator, size: int
) -> Floats:
    if standard == "drawn":
        return population.draw(rng, size)
    if standard == "centre":
        return population.centre
    uncorrelated = replace(population, correlation=0.0)
    return uncorrelated.draw(rng, size) - uncorrelated.centre + population.centre


def _under_bartlett_factors(differences: Floats, n: int, rng: np.random.Generator) -> Floats:
    """Distances under the covariances of normal samples, without drawing the samples.

    Bartlett: (n - 1)S = LL', where L is lower triangular, L[i, i]² is χ² on n - 1 - i degrees of
    freedom and the entries below are standard normal. Then d = (n - 1)|u|² with Lu = δ. The
    forward solve meets row i only in the sum L[i, :i]·u[:i], which is normal with variance
    |u[:i]|², so one normal number stands exactly for the whole row.
    """
    size, p = differences.shape
    diagonal_squared = rng.chisquare(n - 1.0 - np.arange(p)[:, None], (p, size))
    below = rng.standard_normal((p, size))
    length_squared = np.zeros(size)
    for difference, row, pivot in zip(differences.T, below, diagonal_squared, strict=True):
        length_squared += (difference - row * np.sqrt(length_squared)) ** 2 / pivot
    return (n - 1) * length_squared


def _under_samples(
    differences: Floats,
    population: Population,
    n: int,
    rng: np.random.Generator,
    members: Floats | None = None,
) -> Floats:
    """Distances under the covariances of samples that are really drawn, each with its member."""
    distances = []
    weights = np.full((1, n), n**-0.5)
    for span in batches(len(differences), n * population.p // 2):
        batch = differences[span]
        samples = population.draw(rng, len(batch), n)
        if members is not None:
            samples[:, 0] = members[span]
        # X'X - n·mean·mean' saves a pass over the samples. It is accurate here because no
        # population's mean is large beside its SD.
        sums = weights @ samples
        scatters = samples.mT @ samples - sums.mT * sums
        distances.append((n - 1) * distances_under_each(batch, scatters))
    return np.concatenate(distances)
