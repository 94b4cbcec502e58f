"""Hotelling's T² and the residual Q: whether a spectrum is one that a model can speak for."""

from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats, Integers, Readable
from simlab.spectra.folds import fold_masks
from simlab.spectra.pls.kernel import centre, fit_centred

_LEVEL = 0.995  # For each of the two limits.


@dataclass(frozen=True, eq=False, repr=False)
class Limits(Readable):
    """The plane of the full-spectrum PLS model, which sees faults that a selection would not."""

    mean: Floats
    rotations: Floats
    """(components, p), scaled to give the training scores unit variance."""
    loadings: Floats
    t2: float
    q: float

    def distances(self, preprocessed: Floats) -> tuple[Floats, Floats]:
        """Each spectrum's T² and Q."""
        deviations = preprocessed - self.mean
        scores = deviations @ self.rotations.T
        deviations -= scores @ self.loadings
        return np.vecdot(scores, scores), np.vecdot(deviations, deviations)


def fit_limits(X: Floats, y: Floats, components: int, fold: Integers) -> Limits:
    """Limits from held-out distances, since the plane is drawn towards its training spectra."""
    from scipy.special import fdtri

    t2, q = np.empty((2, len(y)))
    for held in fold_masks(fold):
        t2[held], q[held] = pls_plane(X[~held], y[~held], components).distances(X[held])
    plane = pls_plane(X, y, components)
    n, a = len(y), len(plane.rotations)
    hotelling = a * (n**2 - 1) / (n * (n - a)) * float(fdtri(a, n - a, _LEVEL)) if a else 0.0
    rounding = 1e-14 * float(np.var(X, axis=0).sum())
    limits = max(hotelling, box_limit(t2)), max(rounding, box_limit(q))
    return Limits(plane.mean, plane.rotations, plane.loadings, *limits)


def pls_plane(X: Floats, y: Floats, components: int) -> Limits:
    """The PLS plane of `X` and `y`, as yet without limits."""
    centred = centre(X)
    rotations, loadings, slopes = fit_centred(centred, centre(y), components)
    rotations, loadings = rotations[slopes != 0], loadings[slopes != 0]
    sd = np.std(rotations @ centred.T, axis=1, ddof=1, keepdims=True)
    return Limits(X.mean(axis=0), rotations / sd, loadings * sd, np.inf, np.inf)


def box_limit(values: Floats) -> float:
    """The quantile of a scaled χ² with the values' mean and variance (Box 1954)."""
    from scipy.special import chdtri

    # One faulty scan among the training samples must not open the limit to every other.
    values = np.minimum(values, 5 * np.quantile(values, 0.8))
    mean, variance = values.mean(), values.var(ddof=1)
    if not variance:
        return float(mean)
    return float(variance / (2 * mean) * chdtri(2 * mean**2 / variance, 1 - _LEVEL))
