"""Cross-validation of PLS by folds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers
from simlab.frames import Frame, Tabular, frame
from simlab.spectra.checks import as_samples, check_components
from simlab.spectra.folds import Folds, interleave, number_groups
from simlab.spectra.pls.kernel import centre, narrow
from simlab.spectra.pls.subsets import subsets_of


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Tabular):
    rmse: Floats
    """(components,): RMSECV with 1, 2, ... components."""
    predictions: Floats
    """(components, n): each sample predicted by the model that did not see it."""

    def to_frame(self) -> Frame:
        """A row for each number of components."""
        counts = np.arange(1, len(self.rmse) + 1)
        return frame({"components": counts, "rmse": self.rmse}).set_index("components")


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    *,
    components: int,
    folds: Folds = 10,
    groups: ArrayLike | None = None,
) -> CrossValidation:
    """Cross-validate PLS. Columns are centred and not scaled.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    components : int
        Models with 1 to this many components are validated.
    folds : int or "loo"
        The number of folds, which are interleaved over sorted `y`, or leave-one-out.
    groups : array_like, shape (n,), optional
        Rows that share a label are held out together.

    Returns
    -------
    CrossValidation
        `rmse` (components,) and `predictions` (components, n).

    References
    ----------
    Dayal and MacGregor (1997), Improved PLS algorithms, J. Chemometrics 11, 73-85.

    Examples
    --------
    >>> from simlab import spectra
    >>> wheat = spectra.simulate_wheat(points=71, errors=0, rng=1)
    >>> spectra.cross_validate(wheat.spectra, wheat.hardness, components=8).rmse.shape
    (8,)
    """
    X, y = as_samples(X, y)
    fold = interleave(y, folds, number_groups(groups, len(y)))
    check_components(components, len(y) - int(np.bincount(fold).max()), X.shape[1])
    residuals = fold_residuals(narrow(centre(X)), centre(y), components, fold)
    return CrossValidation(np.sqrt(np.mean(residuals**2, axis=-1)), y + residuals)


def fold_residuals(X: Floats, y: Floats, components: int, fold: Integers) -> Floats:
    """(..., components, n): held-out residuals for centred `y` and centred `X` (..., n, p)."""
    sizes = np.bincount(fold)
    subsets = subsets_of(X, y, components, sets=len(sizes), held_rows=int(sizes.max()))
    residuals = np.empty((*X.shape[:-2], components, len(y)))
    for start in range(0, len(sizes), subsets.batch):
        held = fold == np.arange(len(sizes))[start : start + subsets.batch, None]
        residuals[..., np.nonzero(held)[1]] = subsets.errors(held)
    return residuals
