"""Standard errors, intervals and bands, from the model's linearisation at the solution."""

import math
from typing import Literal, TypeAlias

import numpy as np

from simlab.arrays import Floats
from simlab.fitting.solver.polish import Solution

Errors: TypeAlias = Literal["ordinary", "sandwich"]


def covariance_root(solution: Solution, dof: int, errors: Errors) -> Floats:
    """R such that RR' is the covariance. Bands keep their digits when they are built from R."""
    root, rows = solution.root_inverse, len(solution.residuals)
    if dof < 1:
        return np.full_like(root, np.nan)
    if errors == "ordinary":
        return math.sqrt(solution.rss / dof) * root
    # White's estimator with the n / (n - K) correction, known as HC1.
    scores = (solution.jacobian @ root) * solution.residuals[:, None]
    return np.asarray(math.sqrt(rows / dof) * root @ np.transpose(np.linalg.qr(scores, mode="r")))


def t_quantile(level: float, dof: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(dof, 0.5 + level / 2))


def two_sided_p(t: Floats, dof: int) -> Floats:
    from scipy.special import stdtr

    return np.asarray(2 * stdtr(dof, -np.abs(t)))


def log_likelihood(rss: float, rows: int, root_weights: Floats | None) -> float:
    """For normal errors whose variance is inversely proportional to the weights."""
    weighting = 0.0 if root_weights is None else np.log(root_weights).sum()
    return float(weighting - rows / 2 * (np.log(2 * np.pi * rss / rows) + 1))


def corrected_aic(likelihood: float, rows: int, parameters: int) -> float:
    """AICc. The error variance counts as a parameter, as it does in R."""
    count = parameters + 1
    return -2 * likelihood + 2 * count * rows / (rows - count - 1) if rows > count + 1 else np.nan
