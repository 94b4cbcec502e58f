"""The Kolmogorov-Smirnov distance to a normal distribution that was fitted to the sample."""

from typing import Any

import numpy as np
from scipy.special import ndtr


def distance(rng: np.random.Generator, size: int, n: int) -> dict[str, Any]:
    """`size` normal samples of `n` values, one in each row."""
    x = np.sort(rng.normal(size=(size, n)))
    fitted = ndtr((x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, ddof=1, keepdims=True))
    # The sample's own distribution steps from (i - 1)/n to i/n at its i-th value.
    middles = (np.arange(n) + 0.5) / n
    return {"distance": abs(fitted - middles).max(axis=1) + 0.5 / n}
