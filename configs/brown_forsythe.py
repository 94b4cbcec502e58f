"""Tests for equal means. Each array has a row for each replicate and a column for each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

Groups = tuple[Any, Any, Any]
"""The sizes, the sample means and the sample variances."""


def generate(
    rng: np.random.Generator,
    size: int,
    sizes: Sequence[int],
    sds: Sequence[float],
    means: Sequence[float] | float = 0,
) -> Groups:
    """All that the tests need of normal samples, drawn from its exact distribution."""
    n, variances, shape = np.array(sizes), np.square(sds), (size, len(sizes))
    sample_means = rng.normal(means, np.sqrt(variances / n), shape)
    return n, sample_means, variances * rng.chisquare(n - 1, shape) / (n - 1)


def anova(data: Groups, alpha: float) -> dict[str, Any]:
    n, means, variances = data
    between, within = len(n) - 1, n.sum() - len(n)
    f = (_between(means, n) / between) / (variances @ (n - 1) / within)
    return {"reject": f > special.fdtri(between, within, 1 - alpha)}


def brown_forsythe(data: Groups, alpha: float) -> dict[str, Any]:
    n, means, variances = data
    parts = (1 - n / n.sum()) * variances
    total = parts.sum(axis=1)
    df = total**2 / (parts**2 / (n - 1)).sum(axis=1)  # Satterthwaite's.
    return {"reject": special.fdtrc(len(n) - 1, df, _between(means, n) / total) < alpha}


def welch(data: Groups, alpha: float) -> dict[str, Any]:
    k, (statistic, noise) = len(data[0]), _weighted(data)
    f = statistic / (k - 1) / (1 + 2 * (k - 2) * noise / (k**2 - 1))
    return {"reject": special.fdtrc(k - 1, (k**2 - 1) / (3 * noise), f) < alpha}


def james(data: Groups, alpha: float) -> dict[str, Any]:
    """The first-order test."""
    k, (statistic, noise) = len(data[0]), _weighted(data)
    chi2 = special.chdtri(k - 1, alpha)
    return {"reject": statistic > chi2 * (1 + (3 * chi2 + k + 1) * noise / (2 * (k**2 - 1)))}


def _between(means: Any, weights: Any) -> Any:
    """The weighted sum of squares of the means around their weighted mean."""
    centre = np.average(means, axis=1, weights=weights, keepdims=True)
    return (weights * (means - centre) ** 2).sum(axis=1)


def _weighted(data: Groups) -> tuple[Any, Any]:
    """That sum with the means' precisions as weights, and a term for the weights' own noise."""
    n, means, variances = data
    weights = n / variances
    shares = weights / weights.sum(axis=1, keepdims=True)
    return _between(means, weights), ((1 - shares) ** 2 / (n - 1)).sum(axis=1)
