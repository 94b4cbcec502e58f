"""Dissimilarities from similarities, correlations, or the variables measured on each object."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError, check_choice
from simlab.mds.geometry import square
from simlab.mds.inputs import checks
from simlab.mds.inputs.checks import ROUNDING, Labels
from simlab.mds.inputs.communities import TRANSFORMS

type Metric = Literal[
    "euclidean",
    "manhattan",
    "chebyshev",
    "cosine",
    "correlation",
    "bray-curtis",
    "canberra",
    "jaccard",
    "hamming",
]
type Standardising = Literal[
    "z-scores", "range", "none", "sqrt", "total", "hellinger", "wisconsin", "sqrt-wisconsin"
]

SCIPY_NAMES = {"manhattan": "cityblock", "bray-curtis": "braycurtis"}
# These add up a term for each variable, so they can be scaled up for the missing ones.
POWERS = {"euclidean": 2, "manhattan": 1}


class LabelledMatrix(np.ndarray[Any, Any]):
    """An array that carries its objects' labels on to a map. Slices and sums do not keep them."""

    axes: list[Any]
    columns: Any

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        return array[()] if scalar else array


def _labelled(matrix: Floats, labels: Labels) -> Floats:
    if labels is None:
        return matrix
    named = matrix.view(LabelledMatrix)
    named.axes, named.columns = [labels, labels], labels
    return named


def symmetrise(matrix: ArrayLike) -> Floats:
    """Average the two directions of each pair.

    Parameters
    ----------
    matrix : array_like of shape (objects, objects)
        Where one direction is NaN, the other is taken.

    Returns
    -------
    ndarray of shape (objects, objects)
        A symmetric matrix with the same diagonal.
    """
    labels = checks.labels_of(matrix, None)
    return _labelled(_symmetric(matrix, labels, average=True), labels)


def from_similarities(
    similarities: ArrayLike, *, maximum: float | None = None, labels: Labels = None
) -> Floats:
    """Turn similarities s into dissimilarities, δ = `maximum` - s.

    Parameters
    ----------
    similarities : array_like of shape (objects, objects)
        A symmetric matrix or either triangle, with NaN for a missing pair.
    maximum : float, optional
        The top of the scale. By default, the largest entry, the diagonal included.
    labels : sequence of length objects, optional
        The objects' names, for messages and tables. By default, a data frame's index.

    Returns
    -------
    ndarray of shape (objects, objects)
        The dissimilarities. The array passes the labels on to a map that is made from it.
    """
    labels = checks.labels_of(similarities, labels)
    matrix = _symmetric(similarities, labels)
    largest = np.fmax.reduce(matrix, axis=None)
    if maximum is not None and maximum < largest - ROUNDING * abs(largest):
        raise InputError(
            f"The maximum similarity is set to {maximum:g}, but the data reach {largest:g}. "
            "Give the top of the scale."
        )
    differences = np.maximum((largest if maximum is None else maximum) - matrix, 0)
    np.fill_diagonal(differences, 0)
    return _labelled(differences, labels)


def from_correlations(correlations: ArrayLike, *, labels: Labels = None) -> Floats:
    """Turn inner products c into distances, δ² = cᵢᵢ + cⱼⱼ - 2cᵢⱼ.

    Parameters
    ----------
    correlations : array_like of shape (objects, objects)
        Correlations, covariances or any inner products. A diagonal that is missing or all 0
        counts as 1.
    labels : sequence of length objects, optional
        The objects' names, for messages and tables. By default, a data frame's index.

    Returns
    -------
    ndarray of shape (objects, objects)
        The dissimilarities. The array passes the labels on to a map that is made from it.
    """
    labels = checks.labels_of(correlations, labels)
    matrix = _symmetric(correlations, labels)
    own = np.nan_to_num(np.diag(matrix), nan=1.0)
    own = own if own.any() else np.ones(len(own))
    squares = own[:, None] + own - 2 * matrix
    np.fill_diagonal(squares, 0)
    if (impossible := np.argwhere(squares < -ROUNDING * np.abs(own).max())).size:
        row, column = impossible[0]
        names = checks.object_names(labels, len(matrix))
        raise InputError(
            f"The value for {names[row]} and {names[column]} is {matrix[row, column]:g}, more than "
            f"their diagonal values ({own[row]:g} and {own[column]:g}) allow a correlation or "
            "covariance to be. Correct it, or treat the values as similarities."
        )
    return _labelled(np.sqrt(np.maximum(squares, 0)), labels)


def _symmetric(values: ArrayLike, labels: Labels, *, average: bool = False) -> Floats:
    given = as_floats(values, "the matrix", ndim=2, allow_nan=True)
    if given.shape[0] != given.shape[1] or len(given) < 2:
        raise InputError(f"The matrix must be square, but its shape is {given.shape}.")
    names = checks.object_names(labels, len(given))
    matrix = square(checks.fold(given, names, "the matrix", average=average)[0])
    np.fill_diagonal(matrix, np.diag(given))
    return matrix


def from_variables(
    X: ArrayLike,
    *,
    metric: Metric = "euclidean",
    standardise: Standardising = "none",
    labels: Labels = None,
) -> Floats:
    """Compute the distances between rows of variables.

    Parameters
    ----------
    X : array_like of shape (objects, variables)
        Under the Euclidean and Manhattan metrics it may hold NaN. A pair's sum over the variables
        that both have is then scaled up to all of them. A pair with none in common is missing.
    metric : str
        "euclidean", "manhattan", "chebyshev", "cosine", "correlation", "bray-curtis", "canberra",
        "hamming", or "jaccard", which compares presence (not 0) and absence.
    standardise : str
        How the values are scaled first: "none"; each variable to "z-scores" (by the sample SD) or
        to its "range"; or, for abundances, "sqrt", "total" (shares of the row), "hellinger" (their
        roots), "wisconsin" (by the column's maximum, then the row's total) or "sqrt-wisconsin".
    labels : sequence of length objects, optional
        The objects' names, for messages and tables. By default, a data frame's index.

    Returns
    -------
    ndarray of shape (objects, objects)
        The dissimilarities. The array passes the labels on to a map that is made from it.

    Examples
    --------
    >>> from simlab import mds
    >>> mds.from_variables([[0, 0], [3, 4], [6, 8]])[0].tolist()
    [0.0, 5.0, 10.0]
    """
    from scipy.spatial.distance import pdist

    check_choice("metric", metric, Metric)
    check_choice("standardise", standardise, Standardising)
    labels = checks.labels_of(X, labels)
    rows = as_floats(X, "X", ndim=2, allow_nan=metric in POWERS)
    checks.check_size(len(rows), "X")
    rows = _standardised(rows[:, ~np.isnan(rows).all(axis=0)], standardise)
    _check_metric(rows, metric, checks.object_names(labels, len(rows)))
    if np.isnan(rows).any():
        pairs = _over_shared_variables(rows, POWERS[metric])
    else:
        pairs = pdist(rows != 0 if metric == "jaccard" else rows, SCIPY_NAMES.get(metric, metric))
    return _labelled(square(np.maximum(pairs, 0, out=pairs)), labels)


def _standardised(rows: Floats, standardise: Standardising) -> Floats:
    if not rows.size:
        raise InputError("X has no variable with a value, so there is nothing to compare.")
    if standardise == "none":
        return rows
    if standardise in TRANSFORMS:
        if (lowest := np.nanmin(rows)) < 0:
            raise InputError(
                f"The scaling '{standardise}' is for amounts of 0 or more, but there is {lowest:g}."
            )
        return TRANSFORMS[standardise](rows)
    low, high = np.nanmin(rows, axis=0), np.nanmax(rows, axis=0)
    # Dividing by the spread of a constant variable would blow its rounding up to full size.
    varies = high - low > 1e-12 * np.abs(high)
    if not varies.any():
        raise InputError("No variable differs between the objects, so there is nothing to map.")
    rows = rows[:, varies]
    if standardise == "range":
        return np.asarray((rows - low[varies]) / (high - low)[varies])
    mean, sd = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0, ddof=1)
    return np.asarray((rows - mean) / sd)


def _check_metric(rows: Floats, metric: Metric, names: list[str]) -> None:
    if metric in ("bray-curtis", "jaccard") and rows.min() < 0:
        raise InputError(
            f"The {metric} metric is for amounts of 0 or more, but "
            f"{names[rows.min(axis=1).argmin()]} has {rows.min():g}. Do not use z-scores with it, "
            "or choose another metric."
        )
    if metric in ("bray-curtis", "cosine", "correlation"):
        blank = np.ptp(rows, axis=1) == 0 if metric == "correlation" else ~rows.any(axis=1)
        if blank.any():
            row = int(np.argmax(blank))
            raise InputError(
                f"The {metric} distance is undefined for {names[row]}, whose values are all "
                f"{rows[row, 0]:g}. Leave it out, or choose another metric."
            )


def _over_shared_variables(rows: Floats, power: int) -> Floats:
    from scipy.spatial.distance import pdist

    total = np.zeros(len(rows) * (len(rows) - 1) // 2)
    shared = np.zeros_like(total)
    for column in rows.T:
        gaps = pdist(column[:, None], "cityblock")
        total += np.nan_to_num(gaps**power)
        shared += ~np.isnan(gaps)
    mean = np.divide(total, shared, out=np.full_like(total, np.nan), where=shared > 0)
    return np.asarray((mean * rows.shape[1]) ** (1 / power))
