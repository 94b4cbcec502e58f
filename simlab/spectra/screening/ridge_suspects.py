"""First suspects in a small set, where a few wrong values can spoil every PLS model."""

import numpy as np

from simlab.arrays import Booleans, Floats

_PENALTIES = 10
_PRICE = 9.0  # In deviance, so a sample is worth deleting at about three standard errors.
_ROUNDING = 1e-12


def ridge_suspects(X: Floats, y: Floats) -> Booleans:
    """The samples without which a ridge regression of centred `y` on centred `X` is likeliest.

    For each of several penalties, the worst sample is deleted in turn until a quarter are gone.
    The best point on any path wins, so errors that hide each other still come out together.
    """
    n, paths = len(y), np.arange(_PENALTIES)
    U, lengths, _ = np.linalg.svd(X, full_matrices=False)
    variances = (lengths / lengths[0]) ** 2
    most, least = np.maximum(variances.take([1, n // 2], mode="clip"), _ROUNDING)
    penalties = np.geomspace(most, least, _PENALTIES)[:, None]
    fitted_share = variances / (variances + penalties)
    # Ridge regression as a Gaussian process: `precision` turns y into the residuals.
    precision = np.eye(n) - 1 / n - (U * fitted_share[:, None]) @ U.T
    cost = np.log1p(variances / penalties).sum(axis=1)
    deleted = np.zeros((_PENALTIES, n), dtype=np.bool_)
    best, suspects = np.inf, np.zeros(n, dtype=np.bool_)
    for _ in range(n // 4 + 1):
        residuals = precision @ y
        deviance = cost + (n - 1) * np.log(np.maximum(residuals @ y, _ROUNDING * (y @ y)))
        if deviance.min() < best:
            best, suspects = deviance.min(), deleted[deviance.argmin()].copy()
        diagonal = np.maximum(precision.diagonal(axis1=1, axis2=2), _ROUNDING)
        worst = np.where(deleted, -1, residuals**2 / diagonal).argmax(axis=1)
        # Deleting a sample is one step of elimination, with no refit.
        row, pivot = precision[paths, worst], diagonal[paths, worst]
        precision -= row[:, :, None] * (row / pivot[:, None])[:, None]
        cost += np.log(pivot) + _PRICE
        deleted[paths, worst] = True
    return suspects
