"""The one rule for a rate whose replicates all came out alike."""

import math


def adjusted_error(rate: float, count: float) -> float:
    """Agresti and Coull's error: that of a rate with two more of either result."""
    moved = (rate * count + 2) / (count + 4)
    return math.sqrt(moved * (1 - moved) / count)


def unless_all_or_none(error: float, mean: float, count: float) -> float:
    """A mean's standard error, unless that is 0 because the replicates all gave 0, or all 1.

    Such a rate is not known exactly. 1.96 adjusted errors are near 3 / count, its exact 95% bound.
    """
    return adjusted_error(0, count) if error == 0 and mean in (0, 1) else error
