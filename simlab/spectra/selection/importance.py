"""Two other measures of a variable's worth, on the same kernel as CARS: VIP and MC-UVE."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, Seed
from simlab.spectra.checks import as_samples, check_components, check_varies
from simlab.spectra.folds import first_best, number_groups
from simlab.spectra.pls.kernel import centre, fit_centred
from simlab.spectra.pls.monte_carlo import RandomSplits
from simlab.spectra.selection.cars import cars_schedule
from simlab.spectra.selection.nested_columns import nested_subset_errors

UVE_MODELS, UVE_FRACTION = 200, 0.8
_SUBSET_SIZES = 20


def vip(X: ArrayLike, y: ArrayLike, *, components: int) -> Floats:
    """Each variable's importance in projection.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    components : int
        The number of PLS components.

    Returns
    -------
    ndarray, shape (p,)
        Its squares average 1, the usual cut-off.

    References
    ----------
    Chong and Jun (2005), Chemom. Intell. Lab. Syst. 78, 103-112.
    """
    X, y = as_samples(X, y)
    check_varies(X, y)
    check_components(components, *X.shape)
    X = centre(X)
    rotations, _, slopes = fit_centred(X, centre(y), components)
    explained = np.sum((rotations @ X.T * slopes[:, None]) ** 2, axis=1)
    weights = np.linalg.qr(rotations.T)[0]  # W is R made orthonormal.
    return np.asarray(np.sqrt(len(weights) * weights**2 @ explained / (explained.sum() or 1)))


def mc_uve(
    X: ArrayLike,
    y: ArrayLike,
    *,
    components: int,
    models: int = UVE_MODELS,
    train_fraction: float = UVE_FRACTION,
    groups: ArrayLike | None = None,
    rng: Seed = None,
) -> Floats:
    """Each variable's stability, for Monte Carlo uninformative variable elimination.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    components : int
        The number of PLS components.
    models : int
        How many PLS models to fit.
    train_fraction : float
        The share of the samples, or of the groups, that each is fitted to.
    groups : array_like, shape (n,), optional
        Rows that share a label are held out together.
    rng : int or Generator, optional
        The seed. By default, fresh entropy.

    Returns
    -------
    ndarray, shape (p,)
        Each coefficient's mean over its SD, across the models.

    References
    ----------
    Cai, Li and Shao (2008), Chemom. Intell. Lab. Syst. 90, 188-194.
    """
    X, y = as_samples(X, y)
    check_varies(X, y)
    splits = RandomSplits(number_groups(groups, len(y)), train_fraction, models)
    check_components(components, splits.fewest_rows, X.shape[1])
    X = centre(X)
    basis = np.linalg.qr(X.T)[0] if X.shape[1] > len(X) else None
    subsets = splits.subsets(X if basis is None else X @ basis, y, components)
    masks = splits.masks(subsets.batch, np.random.default_rng(rng))
    slopes = np.concatenate([subsets.coefficients(held, [components])[:, 0] for held in masks])
    slopes = slopes if basis is None else slopes @ basis.T
    sd = slopes.std(axis=0, ddof=1)
    return np.asarray(slopes.mean(axis=0) / np.where(X.any(axis=0) & (sd > 0), sd, np.inf))


def best_ranked(X: Floats, y: Floats, worth: Floats, components: int, fold: Integers) -> Integers:
    """The columns of most `worth`, as many as give the least RMSECV."""
    ranked = np.argsort(-worth, kind="stable")
    subsets = [np.sort(ranked[:size]) for size in cars_schedule(len(ranked), _SUBSET_SIZES)]
    rmse = nested_subset_errors(
        np.ascontiguousarray(centre(X).T), centre(y), subsets, components, fold
    )
    return subsets[first_best(rmse.min(axis=1))]
