"""Odd spectra, found by spherical PCA (Locantore et al. 1999), which a cluster cannot mask."""

from dataclasses import dataclass

import numpy as np

from simlab.arrays import Booleans, Floats, Readable
from simlab.spectra.pls.kernel import centre, narrow

MAD_TO_SD = 1.4826
_EXPLAINED = 0.999
_MOST_COMPONENTS = 10
_CENTRAL = 0.75
_CONCENTRATION_STEPS = 3
_LEAST_LIMIT = 4.0  # In medians. Real spectra have far longer tails than normal theory allows.
_ROUNDING = 1e-7  # A spread below this share of the spectra's own is none.


@dataclass(frozen=True, eq=False, repr=False)
class SpectralDistances(Readable):
    """Distances within and from the robust principal plane, in units of their own medians."""

    score: Floats
    orthogonal: Floats
    score_limit: float
    orthogonal_limit: float
    components: int

    @property
    def outliers(self) -> Booleans:
        return (self.score > self.score_limit) | (self.orthogonal > self.orthogonal_limit)


def spectral_distances(X: Floats, cutoff: float) -> SpectralDistances:
    """The distances of spectra `X` (n, p). `cutoff` is in robust standard deviations."""
    X = narrow(centre(X))
    found = _distances(X, np.ones(len(X), dtype=np.bool_), cutoff)
    # A tight cluster tilts even the spherical axes, so they are refitted to the central samples.
    for _ in range(_CONCENTRATION_STEPS):
        remoteness = np.maximum(found.score, found.orthogonal)
        found = _distances(X, remoteness <= np.quantile(remoteness, _CENTRAL), cutoff)
    return _distances(X, ~found.outliers, cutoff)


def _distances(X: Floats, trusted: Booleans, cutoff: float) -> SpectralDistances:
    middle, axes = _spherical_axes(X, trusted)
    scores = (X - middle) @ axes
    lengths = np.linalg.norm(scores, axis=1)
    negligible = _ROUNDING * np.median(lengths[lengths > 0])
    medians = np.median(scores, axis=0)
    spreads = MAD_TO_SD * np.median(np.abs(scores - medians), axis=0, overwrite_input=True)
    # By robust spread, so that a direction which only outliers use stays out of the plane.
    order = np.argsort(-spreads, kind="stable")
    variance = np.cumsum(spreads[order] ** 2)
    wanted = np.searchsorted(variance, _EXPLAINED * variance[-1]) + 1
    inside, outside = np.split(order, [min(wanted, _MOST_COMPONENTS, max(len(X) // 6, 1))])
    inside = inside[spreads[inside] > negligible]

    score = np.linalg.norm((scores[:, inside] - medians[inside]) / spreads[inside], axis=1)
    orthogonal = np.linalg.norm(scores[:, outside], axis=1)
    score /= np.median(score) or 1
    orthogonal /= max(np.median(orthogonal), negligible)
    return SpectralDistances(
        score, orthogonal, _limit(score, cutoff), _limit(orthogonal, cutoff), len(inside)
    )


def _spherical_axes(X: Floats, trusted: Booleans) -> tuple[Floats, Floats]:
    """The trusted rows' spatial median, and the principal axes of their directions from it."""
    shortest = _ROUNDING * np.median(np.linalg.norm(X, axis=1))
    rows = X[trusted]
    middle = rows.mean(axis=0)
    for _ in range(20):  # Weiszfeld's iteration.
        offsets = rows - middle
        lengths = np.sqrt(np.vecdot(offsets, offsets))
        weights = 1 / np.maximum(lengths, shortest)
        middle = weights @ rows / weights.sum()
    offsets *= weights[:, None]
    return middle, np.linalg.eigh(offsets.T @ offsets)[1]


def _limit(distances: Floats, cutoff: float) -> float:
    """A distance to the power 2/3 is close to normal (Wilson and Hilferty 1931)."""
    root = distances ** (2 / 3)
    middle = np.median(root)
    spread = MAD_TO_SD * np.median(np.abs(root - middle))
    return float(max((middle + cutoff * spread) ** 1.5, _LEAST_LIMIT))
