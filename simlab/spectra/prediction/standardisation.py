"""Make one instrument's spectra look like another's: direct standardisation (Wang et al. 1991)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats, Readable
from simlab.spectra.pls.kernel import centre
from simlab.spectra.ridge import principal_scores

_MOST_AXES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Standardisation(Readable):
    """x becomes x + offset + ((x - mean) @ rotations.T) @ loadings."""

    mean: Floats
    offset: Floats
    rotations: Floats
    loadings: Floats

    def apply(self, X: Floats) -> Floats:
        return np.asarray(X + self.offset + (X - self.mean) @ self.rotations.T @ self.loadings)


def fit_standardisation(
    X: Floats, master: Floats, penalties: Floats
) -> Callable[[Floats], Standardisation]:
    """Ridge regressions of master - X on X, as a function from their weights to their mean.

    Modelling the difference leaves alone whatever the standards do not show. `penalties` are
    shares of X's largest eigenvalue, and an infinite one only adds the mean difference.
    """
    (scores, axes), difference = principal_scores(X), master - X
    scores, axes = scores[:, -_MOST_AXES:], axes[:, -_MOST_AXES:]
    variances, moments = np.vecdot(scores.T, scores.T), scores.T @ centre(difference)
    inverses = 1 / (variances + np.outer(penalties, variances[-1:]))
    return lambda weights: Standardisation(
        X.mean(axis=0), difference.mean(axis=0), axes.T, moments * (weights @ inverses)[:, None]
    )
