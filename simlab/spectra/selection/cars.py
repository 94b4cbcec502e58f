"""CARS: competitive adaptive reweighted sampling of variables (Li et al. 2009)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, Seed
from simlab.frames import Frame, Labels, Tabular, column_labels, frame
from simlab.spectra.checks import as_samples, check_components, check_count, check_varies
from simlab.spectra.folds import Folds, first_best, interleave, number_groups
from simlab.spectra.pls.kernel import centre, fit_centred
from simlab.spectra.selection.nested_columns import nested_subset_errors

_FITTED_SHARE = 0.9
_VALIDATED_RUNS, _VALIDATED_FOLDS = 20, 5


@dataclass(frozen=True, eq=False, repr=False)
class Cars(Tabular):
    selected: Integers
    """The column numbers of the best run, ascending."""
    best_run: int
    """Counted from 1."""
    components: int
    """The number that gave the best run its RMSECV."""
    rmsecv: Floats
    """(runs,). Optimistic, because the same samples chose the variables."""
    counts: Integers
    """(runs,): the variables in each run."""
    schedule: Integers
    """(runs,): the most that each run may keep. Resampling keeps fewer."""
    coefficients: Floats
    """(runs, p), zero for a dropped variable."""
    columns: Labels = None

    def to_frame(self) -> Frame:
        """A row for each variable: whether the best run kept it, and its coefficient there."""
        best = self.coefficients[self.best_run - 1]
        kept = np.isin(np.arange(len(best)), self.selected)
        return frame({"selected": kept, "coefficient": best}, self.columns)

    def _heading(self) -> str:
        return f"CARS: run {self.best_run} is best, with {len(self.selected)} variables"


def cars_schedule(variables: int, runs: int) -> Integers:
    """The most variables that each run of CARS keeps: an exponential fall from all to two.

    Parameters
    ----------
    variables : int
        The number of variables in run 1.
    runs : int
        The number of runs.

    Returns
    -------
    ndarray of int, shape (runs,)

    References
    ----------
    Li, Liang, Xu and Cao (2009), Anal. Chim. Acta 648, 77-84.

    Examples
    --------
    >>> int(cars_schedule(1401, 50)[19])
    110
    """
    wanted = variables * (2 / variables) ** np.linspace(0, 1, runs)
    return np.minimum(np.floor(wanted + 0.5), variables).astype(np.intp)


def cars(
    X: ArrayLike,
    y: ArrayLike,
    *,
    components: int,
    runs: int = 50,
    folds: Folds = 10,
    resample: bool = True,
    groups: ArrayLike | None = None,
    rng: Seed = None,
) -> Cars:
    """Select variables by competitive adaptive reweighted sampling.

    Each run fits PLS to the variables left and keeps those with the largest coefficients. The
    run with the least RMSECV wins.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    components : int
        The number of PLS components.
    runs : int
        The number of sampling runs.
    folds : int or "loo"
        The number of folds, which are interleaved over sorted `y`, or leave-one-out.
    resample : bool
        The original form: each fit uses a random 90% of the rows, and p draws weighted by the
        coefficients thin the variables further. Without it, libPLS's deterministic form.
    groups : array_like, shape (n,), optional
        Rows that share a label are held out together.
    rng : int or Generator, optional
        The seed. By default, fresh entropy.

    Returns
    -------
    Cars
        `selected` holds the best run's column numbers.

    References
    ----------
    Li, Liang, Xu and Cao (2009), Anal. Chim. Acta 648, 77-84.

    Examples
    --------
    >>> from simlab import spectra
    >>> wheat = spectra.simulate_wheat(points=71, errors=0, rng=1)
    >>> spectra.cars(wheat.spectra, wheat.hardness, components=8, rng=1).schedule[[0, -1]].tolist()
    [71, 2]
    """
    columns = column_labels(X)
    X, y = as_samples(X, y)
    check_varies(X, y)
    check_count(runs, "runs", 2, 10_000)
    fold = interleave(y, folds, number_groups(groups, len(y)))
    check_components(components, len(y) - int(np.bincount(fold).max()), X.shape[1])
    # One row a variable, so that dropping variables copies whole rows.
    variables, y = np.ascontiguousarray(centre(X).T), centre(y)
    schedule = cars_schedule(len(variables), runs)
    generator = np.random.default_rng(rng) if resample else None

    subsets, fits = zip(*_runs(variables, y, components, schedule, generator), strict=True)
    rmse = nested_subset_errors(variables, y, subsets, components, fold)
    paths = np.zeros((runs, len(variables)))
    for path, subset, slopes in zip(paths, subsets, fits, strict=True):
        path[subset] = slopes
    best = first_best(rmse.min(axis=1))
    return Cars(
        selected=subsets[best],
        best_run=best + 1,
        components=first_best(rmse[best]) + 1,
        rmsecv=rmse.min(axis=1),
        counts=np.array([len(subset) for subset in subsets]),
        schedule=schedule,
        coefficients=paths,
        columns=columns,
    )


def validated_cars(
    X: Floats, y: Floats, components: int, fold: Integers
) -> tuple[Integers, Floats, float]:
    """Deterministic CARS with an honest RMSECV: the best run's columns, coefficients and error.

    The whole elimination is repeated without each fold, which so has no say in the variables.
    One search is unstable, so the coefficients are the mean of all these and of one on every row.
    """
    schedule, fold = cars_schedule(X.shape[1], _VALIDATED_RUNS), fold % _VALIDATED_FOLDS
    squares, paths = np.zeros(len(schedule)), np.zeros((len(schedule), X.shape[1]))
    for held in fold == np.arange(-1, fold.max() + 1)[:, None]:
        variables = np.ascontiguousarray(centre(X[~held]).T)
        new, wanted = X[held] - X[~held].mean(axis=0), y[held] - y[~held].mean()
        runs = _runs(variables, centre(y[~held]), components, schedule, None)
        for run, (kept, slopes) in enumerate(runs):
            squares[run] += np.sum((new[:, kept] @ slopes - wanted) ** 2)
            paths[run, kept] += slopes / (fold.max() + 2)
    best = first_best(squares)
    columns = np.flatnonzero(paths[best]) if paths[best].any() else np.arange(1)
    return columns, paths[best, columns], float(np.sqrt(squares[best] / len(y)))


def _runs(
    variables: Floats,
    y: Floats,
    components: int,
    schedule: Integers,
    rng: np.random.Generator | None,
) -> Iterator[tuple[Integers, Floats]]:
    """Each run's rows of the centred `variables` (p, n), and their coefficients."""
    table, subset = variables, np.arange(len(variables))
    for most in [*schedule[1:].tolist(), 0]:
        slopes = _coefficients(table, y, components, rng)
        yield subset, slopes
        if most:
            kept = _survivors(np.abs(slopes), most, len(variables), rng)
            table, subset = table.take(kept, axis=0), subset[kept]


def _coefficients(
    variables: Floats, y: Floats, components: int, rng: np.random.Generator | None
) -> Floats:
    if rng is not None:
        rows = rng.permutation(len(y))[: int(_FITTED_SHARE * len(y))]
        share = np.full(len(rows), 1 / len(rows))
        variables, y = variables.take(rows, axis=1), y[rows]
        variables -= variables.dot(share)[:, None]
        y -= y.dot(share)
    return fit_centred(variables.T, y, min(components, len(variables))).coefficients


def _survivors(weights: Floats, most: int, draws: int, rng: np.random.Generator | None) -> Integers:
    """The positions, among at most the `most` heaviest, that go on to the next run."""
    if len(weights) > most:
        weights[weights.argsort(kind="stable")[:-most]] = 0
    kept = weights.nonzero()[0]
    if not len(kept):
        return np.arange(min(most, len(weights)))
    if rng is None:
        return kept
    return kept.compress(rng.multinomial(draws, weights[kept] / weights.sum()))
