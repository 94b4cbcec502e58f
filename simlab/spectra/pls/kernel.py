"""The one PLS kernel. It fits one model, or many side by side.

It is Dayal and MacGregor's (1997) kernel algorithm for one response. The data enter only as X'y
and as the product r -> X'Xr. X'X itself is never formed: that squares the condition number.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from simlab.arrays import Floats

_EXHAUSTED = 1e-13  # X'y is known to a few hundred roundings of |X||y|.
_TINY = float(np.finfo(np.float64).tiny)

type Scatter = Callable[[Floats], Floats]


class Latent(NamedTuple):
    """PLS components, not normalised. `...` stands for the tables, then the training sets.

    In the usual notation these are the columns of R = W(P'W)⁻¹ and P, and q. Scores are XR.
    Once X or y has nothing left to explain, slopes and loadings are zero.
    """

    rotations: Floats  # (..., components, p)
    loadings: Floats  # (..., components, p)
    slopes: Floats  # (..., components)

    @property
    def coefficients(self) -> Floats:
        """(..., p): the regression vector that uses every component."""
        return np.asarray((self.slopes[..., None, :] @ self.rotations)[..., 0, :])


def extract(covariance: Floats, scatter: Scatter, components: int, floor: float) -> Latent:
    """`covariance` (..., p) is X'y, and `scatter` maps r (..., p) to X'Xr."""
    many = covariance.ndim > 1
    # One small model's time goes on NumPy's overhead, and `dot` and plain floats have the least.
    inner, project = (_inner_many, _project_many) if many else (_inner_one, _project_one)
    # Each component's block is contiguous, which halves the cost of filling it.
    rotations, loadings = np.empty((2, components, *covariance.shape))
    by_set = (*range(1, covariance.ndim), 0, -1)
    R, P = rotations.transpose(by_set), loadings.transpose(by_set)
    rotations[0], slopes = covariance, []
    for a in range(components):
        rotation = rotations[a]
        image = scatter(rotation)
        explained = inner(covariance, rotation)
        inverse = (explained > floor) / (abs(inner(image, rotation)) + _TINY)
        slopes.append(explained * inverse)
        np.multiply(image, inverse, loadings[a])
        if a + 1 < components:
            covariance = covariance - image * slopes[a]
            # Against every earlier component: the last alone is enough only in exact arithmetic.
            np.subtract(covariance, project(covariance, P, R, a + 1), rotations[a + 1])
    return Latent(R, P, np.concatenate(slopes, axis=-1) if many else np.array(slopes))


def _inner_one(first: Floats, second: Floats) -> Any:
    return float(first.dot(second))


def _inner_many(first: Floats, second: Floats) -> Any:
    return np.vecdot(first, second)[..., None]


def _project_one(vector: Floats, loadings: Floats, rotations: Floats, count: int) -> Any:
    return loadings[:count].dot(vector).dot(rotations[:count])


def _project_many(vectors: Floats, loadings: Floats, rotations: Floats, count: int) -> Any:
    overlap = loadings[..., :count, :] @ vectors[..., None]
    return (overlap.mT @ rotations[..., :count, :])[..., 0, :]


def fit_centred(X: Floats, y: Floats, components: int) -> Latent:
    """PLS of centred `y` (n,) on centred `X` (n, p)."""
    return extract(y @ X, lambda rotation: X.dot(rotation).dot(X), components, noise_floor(X, y))


def noise_floor(X: Floats, y: Floats) -> float:
    """The size of |X'y|² below which a component would fit rounding error."""
    flat = X.ravel(order="K")
    return float(_EXHAUSTED**2 * flat.dot(flat) * y.dot(y))


def narrow(X: Floats) -> Floats:
    """A table of at most n columns whose PLS and PCA scores are those of `X` (n, p).

    X = LQ' with orthonormal Q, and neither method notices a rotation of the columns.
    """
    return np.transpose(np.linalg.qr(X.T, mode="r")) if X.shape[1] > X.shape[0] else X


def centre(values: Floats) -> Floats:
    """Deviations from the column means, exactly zero in a constant column."""
    shifted: Floats = values - values[0]
    shifted -= shifted.mean(axis=0)
    return shifted
