"""The one rule for a rate whose replicates all came out alike."""

import math


def unless_all_or_none(error: float, mean: float, count: float) -> float:
    """A mean's standard error, unless that is 0 because the replicates all gave 0, or all 1.

    Such a rate is not known exactly, so it takes Agresti and Coull's error: that of a rate with two
    more of either result. 1.96 of these come to about 3 / count, the exact 95% bound.
    """
    if error != 0 or mean not in (0, 1):
        return error
    rate = 2 / (count + 4)
    return math.sqrt(rate * (1 - rate) / count)
