"""Maps that minimise stress: for one matrix, for replications, and INDSCAL."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Seed, as_floats
from simlab.errors import InputError
from simlab.mds.inputs.checks import Labels, Level, Ties, check_dims
from simlab.mds.stress.embedding import Embedding, Model
from simlab.mds.stress.problem import Problem, pose
from simlab.mds.stress.search import Found, Report, default_starts, search
from simlab.mds.stress.starts import first_starts

ITERATIONS = 2000
MAX_STARTS = 10_000


def embed(
    D: ArrayLike,
    *,
    level: Level,
    ties: Ties = "primary",
    dims: int = 2,
    weights: ArrayLike | None = None,
    starts: int | None = None,
    start: ArrayLike | None = None,
    iterations: int = ITERATIONS,
    labels: Labels = None,
    rng: Seed = None,
    progress: Report | None = None,
) -> Embedding:
    """Map objects by metric or non-metric MDS: the lowest stress-1 that the search finds.

    Parameters
    ----------
    D : array_like of shape (objects, objects) or (pairs,)
        Dissimilarities: a square matrix, either triangle, or SciPy's condensed pairs.
        NaN is a missing pair, and 0 is a dissimilarity.
    level : {"ratio", "interval", "ordinal"}
        What the map must keep of the dissimilarities: their ratios, differences or order.
    ties : {"primary", "secondary"}
        At ordinal level, whether equal values may get unequal disparities (primary) or not.
    dims : int
        Dimensions of the map.
    weights : array_like, optional
        A weight for each pair, in any of the forms of `D`.
    starts : int, optional
        By default 4 to 64, by size, or 1 if `start` is given. With more than one, the best maps
        are then changed and refitted until that stops helping.
    start : array_like of shape (objects, dims), optional
        The first start. By default, the classical map.
    iterations : int
        The most for one descent.
    labels : sequence of length objects, optional
        The objects' names, for messages and tables. By default, a data frame's index.
    rng : int or numpy.random.Generator, optional
        The source of the random starts. By default, fresh entropy.
    progress : callable, optional
        Called with the descents done and the least that there will be, as the search goes on.

    Returns
    -------
    Embedding
        `coordinates` of shape (objects, dims) in the units of `D`, `stress1` and `warnings`.

    References
    ----------
    Kruskal (1964), Psychometrika 29, 1-27 and 115-129.

    Examples
    --------
    Three sides of 3, 4 and 5 fit a plane exactly.

    >>> from simlab import mds
    >>> fit = mds.embed([3, 4, 5], level="ratio", labels=["a", "b", "c"], rng=0)
    >>> round(fit.stress1, 6), fit.to_frame().index.tolist()
    (0.0, ['a', 'b', 'c'])
    """
    problem = pose(
        "stress", [D], None if weights is None else [weights], level=level, ties=ties, labels=labels
    )
    return _solve(problem, dims, starts, start, iterations, rng, progress)


def replicated(
    matrices: Iterable[ArrayLike],
    *,
    level: Level,
    ties: Ties = "primary",
    dims: int = 2,
    weights: Iterable[ArrayLike] | None = None,
    starts: int | None = None,
    start: ArrayLike | None = None,
    iterations: int = ITERATIONS,
    labels: Labels = None,
    subjects: Labels = None,
    rng: Seed = None,
    progress: Report | None = None,
) -> Embedding:
    """Fit one map to several matrices, each with its own transformation.

    Parameters
    ----------
    matrices : iterable of array_like
        The dissimilarities of each subject, in any form that `embed` takes.
    level, ties, dims, starts, start, iterations, labels, rng, progress
        As in `embed`.
    weights : iterable of array_like, optional
        The pairs' weights for each subject.
    subjects : sequence, optional
        The subjects' names, for messages.

    Returns
    -------
    Embedding
        `coordinates` of shape (objects, dims), and `subject_stress1` of shape (subjects,).

    References
    ----------
    McGee (1968), Multivariate Behavioral Research 3, 233-248.
    """
    problem = _pose_several("replicated", matrices, weights, level, ties, labels, subjects)
    return _solve(problem, dims, starts, start, iterations, rng, progress)


def indscal(
    matrices: Iterable[ArrayLike],
    *,
    level: Level,
    ties: Ties = "primary",
    dims: int = 2,
    weights: Iterable[ArrayLike] | None = None,
    starts: int | None = None,
    start: ArrayLike | None = None,
    iterations: int = ITERATIONS,
    labels: Labels = None,
    subjects: Labels = None,
    rng: Seed = None,
    progress: Report | None = None,
) -> Embedding:
    """Fit weighted MDS (INDSCAL): one map, whose axes each subject stretches.

    Parameters
    ----------
    matrices : iterable of array_like
        The dissimilarities of each subject, in any form that `embed` takes.
    level, ties, dims, starts, start, iterations, labels, rng, progress
        As in `embed`.
    weights : iterable of array_like, optional
        The pairs' weights for each subject.
    subjects : sequence, optional
        The subjects' names, for messages.

    Returns
    -------
    Embedding
        `coordinates` of shape (objects, dims), and `subject_weights` of shape (subjects, dims).
        The axes have a mean square of 1, are ordered by mean weight, and must not be rotated.

    References
    ----------
    Carroll and Chang (1970), Psychometrika 35, 283-319.

    Examples
    --------
    >>> from simlab import mds
    >>> panel = mds.simulate_judgements(objects=8, subjects=3, noise=0, rng=0)
    >>> fit = mds.indscal(panel.dissimilarities, level="ratio", starts=1)
    >>> round(mds.recovery(panel, fit).weight_rmse, 4)
    0.0
    """
    problem = _pose_several("indscal", matrices, weights, level, ties, labels, subjects)
    return _solve(problem, dims, starts, start, iterations, rng, progress)


def assess(
    D: ArrayLike,
    coordinates: ArrayLike,
    *,
    level: Level,
    ties: Ties = "primary",
    weights: ArrayLike | None = None,
    labels: Labels = None,
) -> Embedding:
    """Measure the fit of a map from anywhere, such as `classical` or another program.

    Parameters
    ----------
    D, level, ties, weights, labels
        As in `embed`.
    coordinates : array_like of shape (objects, dims)
        The map. It is not moved.

    Returns
    -------
    Embedding
        The same coordinates with their `stress1`, `sstress` and `rsq`.
    """
    problem = pose(
        "stress", [D], None if weights is None else [weights], level=level, ties=ties, labels=labels
    )
    points = _as_map(coordinates, "coordinates", problem.stress.objects)
    return problem.describe(points, None, Found(points, np.empty(0), converged=True))


def _pose_several(
    model: Model,
    matrices: Iterable[ArrayLike],
    weights: Iterable[ArrayLike] | None,
    level: Level,
    ties: Ties,
    labels: Labels,
    subjects: Labels,
) -> Problem:
    stack = list(matrices)
    one_square = isinstance(matrices, np.ndarray) and np.array_equal(matrices, matrices.T, True)
    if len(stack) < 2 or (one_square and np.ndim(stack[0]) < 2):
        raise InputError(f"The {model} model needs a matrix for each of two or more subjects.")
    weight_stack = None if weights is None else list(weights)
    if weight_stack is not None and len(weight_stack) != len(stack):
        raise InputError(f"weights must hold a matrix for each of the {len(stack)} subjects.")
    return pose(
        model, stack, weight_stack, level=level, ties=ties, labels=labels, subjects=subjects
    )


def _as_map(coordinates: ArrayLike, name: str, objects: int) -> Floats:
    points = as_floats(coordinates, name, ndim=2)
    if len(points) != objects:
        raise InputError(f"{name} has {len(points)} rows. It needs one for each of {objects}.")
    if not np.ptp(points, axis=0).any():
        raise InputError(f"{name} puts every object on one spot. Spread them out.")
    return points


def _solve(
    problem: Problem,
    dims: int,
    starts: int | None,
    start: ArrayLike | None,
    iterations: int,
    rng: Seed,
    progress: Report | None,
) -> Embedding:
    stress = problem.stress
    check_dims(dims, stress.objects)
    if starts is None:
        starts = default_starts(stress) if start is None else 1
    if not isinstance(starts, int | np.integer) or not 1 <= starts <= MAX_STARTS:
        raise InputError(f"starts is {starts}. It must be a whole number from 1 to {MAX_STARTS:,}.")
    if iterations < 1:
        raise InputError(f"iterations is {iterations}. It must be at least 1.")
    given = None if start is None else _as_map(start, "start", stress.objects)
    if given is not None and given.shape[1] != dims:
        raise InputError(f"start has {given.shape[1]} columns, but dims is {dims}. Match them.")
    stream = np.random.default_rng(rng)
    rows = first_starts(stress, dims, starts, stream, given)
    return problem.finish(search(stress, rows, iterations, stream, progress))
