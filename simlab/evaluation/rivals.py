"""TOPSIS, grey relational analysis and principal component scores. Higher scores are better.

A constant indicator has no effect on any of them.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab import conformity
from simlab.arrays import Floats, as_floats
from simlab.errors import InputError, check_choice
from simlab.evaluation.scaling import cost_mask, min_max, orient, varying
from simlab.frames import Frame, Labels, Tabular, column_labels, frame, row_labels

type Weights = Literal["equal", "entropy"] | ArrayLike
# The median conformity to the ideal is near 0, unless a freak item has set the ideal.
OUT_OF_REACH = -2


def entropy_weights(X: ArrayLike, *, cost: ArrayLike = ()) -> Floats:
    """Weigh indicators by 1 - H, where H is the normed entropy of the items' shares.

    The shares are those of the min-max scaled column, so zeros and negative values are allowed.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.

    Returns
    -------
    ndarray of shape (indicators,)
        Weights that sum to 1.
    """
    scaled = min_max(X, cost=cost)
    used = varying(scaled)
    shares = scaled / np.where(used, scaled.sum(axis=0), 1)
    logs = np.log(np.where(shares > 0, shares, 1))
    entropy = -(shares * logs).sum(axis=0) / np.log(len(scaled))
    information = np.where(used, 1 - entropy, 0)
    weights: Floats = information / information.sum()
    return weights


def indicator_weights(X: ArrayLike, weights: Weights = "equal", *, cost: ArrayLike = ()) -> Floats:
    """The weights that the methods here use: 0 for a constant indicator, and summing to 1."""
    used = varying(min_max(X))
    if isinstance(weights, str):
        check_choice("weights", weights, ["equal", "entropy"])
        if weights == "entropy":
            return entropy_weights(X, cost=cost)
        weights = used
    given = as_floats(weights, "weights", ndim=1)
    if given.shape != used.shape:
        raise InputError(f"There are {len(given)} weights for {len(used)} indicators.")
    if given.min() < 0 or not given[used].any():
        raise InputError(
            "Weights must not be negative, and an indicator that varies must have one above 0. "
            "Mark an indicator where less is better as a cost."
        )
    shares: Floats = given * used / given[used].sum()
    return shares


def topsis(
    X: ArrayLike,
    *,
    cost: ArrayLike = (),
    weights: Weights = "equal",
    scaling: Literal["min-max", "vector"] = "min-max",
) -> Floats:
    """Score items by TOPSIS: closeness d⁻/(d⁺ + d⁻) to the best value of every indicator.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.
    weights : "equal", "entropy" or array_like of shape (indicators,)
        How much each indicator counts.
    scaling : {"min-max", "vector"}
        "vector" is the authors' own, by each column's length. It depends on where a scale's zero
        lies, so °C and K rank differently; "min-max" does not.

    Returns
    -------
    ndarray of shape (items,)
        From 0 for the worst possible item to 1 for the best.

    References
    ----------
    Hwang and Yoon (1981), Multiple Attribute Decision Making, Springer.

    Examples
    --------
    >>> from simlab import evaluation
    >>> evaluation.topsis([[1, 30], [2, 20], [3, 10]], cost=[1]).tolist()
    [0.0, 0.5, 1.0]
    """
    check_choice("scaling", scaling, ["min-max", "vector"])
    scaled = min_max(X, cost=cost)
    stretch = indicator_weights(X, weights, cost=cost)
    if scaling == "vector":
        # Distances ignore shifts, so the two scalings differ by one factor for each column.
        table = as_floats(X, "X", ndim=2)
        length = np.where(varying(table), np.linalg.norm(table, axis=0), 1)
        stretch = stretch * np.ptp(table, axis=0) / length
    to_worst = np.sqrt(np.square(scaled) @ stretch**2)
    to_best = np.sqrt(np.square(1 - scaled) @ stretch**2)
    closeness: Floats = to_worst / (to_best + to_worst)
    return closeness


def grey_relational(
    X: ArrayLike, *, cost: ArrayLike = (), weights: Weights = "equal", resolution: float = 0.5
) -> Floats:
    """Score items by Deng's grey relational grade against the best value of every indicator.

    The coefficient (Δmin + ρΔmax)/(Δ + ρΔmax) is ρ/(Δ + ρ) after min-max scaling, where the gaps
    Δ run from 0 to 1.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.
    weights : "equal", "entropy" or array_like of shape (indicators,)
        How much each indicator counts.
    resolution : float
        ρ, above 0 and at most 1.

    Returns
    -------
    ndarray of shape (items,)
        The grades, up to 1 for the best possible item.

    References
    ----------
    Deng (1989), The Journal of Grey System 1, 1-24.
    """
    if not 0 < resolution <= 1:
        raise InputError(f"resolution must be above 0 and at most 1, but it is {resolution}.")
    gaps = 1 - min_max(X, cost=cost)
    return np.asarray((resolution / (gaps + resolution)) @ indicator_weights(X, weights, cost=cost))


def component_scores(
    X: ArrayLike, *, cost: ArrayLike = (), weights: Weights = "equal", components: int = 1
) -> Floats:
    """Score items on the first principal components, each signed to rise with the indicators.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.
    weights : "equal", "entropy" or array_like of shape (indicators,)
        Each z-scored indicator gets a variance in proportion to its weight, so equal weights give
        the components of the correlation matrix.
    components : int
        How many are averaged, in proportion to their variances.

    Returns
    -------
    ndarray of shape (items,)
        Scores with a mean of 0.
    """
    scaled = min_max(X, cost=cost)
    shares = indicator_weights(X, weights, cost=cost)
    scaled, shares = scaled[:, shares > 0], shares[shares > 0]
    if not 1 <= components <= (most := min(len(scaled) - 1, len(shares))):
        raise InputError(f"This table has 1 to {most} principal components, not {components}.")
    stretch = np.sqrt(shares * len(shares)) / scaled.std(axis=0, ddof=1)
    table = (scaled - scaled.mean(axis=0)) * stretch
    variances, axes = np.linalg.eigh(table.T @ table)
    variances, axes = variances[-components:], orient(axes.T[-components:], table)
    scores: Floats = table @ (variances @ axes) / variances.sum()
    return scores


def ideal(X: ArrayLike, *, cost: ArrayLike = ()) -> Floats:
    """The item that would hold the best value of every indicator."""
    table = as_floats(X, "X", ndim=2)
    best: Floats = np.where(cost_mask(cost, X), table.min(axis=0), table.max(axis=0))
    return best


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tabular):
    """The scores of every rival method on one table."""

    scores: dict[str, Floats]
    """By method: topsis, grey, pca and, unless withheld, conformity. Higher is better."""
    weights: Floats
    withheld: str
    """Why there is no conformity, or empty."""
    items: Labels

    def to_frame(self) -> Frame:
        """Each item's score by each method."""
        return frame(self.scores, self.items)


def compare(
    X: ArrayLike,
    *,
    cost: ArrayLike = (),
    weights: Weights = "equal",
    scaling: Literal["min-max", "vector"] = "min-max",
    resolution: float = 0.5,
    components: int = 1,
) -> Comparison:
    """Score items by TOPSIS, grey relational analysis, principal components and conformity.

    Conformity is to the ideal item, and takes no weights. It is left unclipped, since about half
    of any table's items are farther from the ideal than a typical one and would tie at 0.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.
    weights : "equal", "entropy" or array_like of shape (indicators,)
        How much each indicator counts.
    scaling, resolution, components
        As in `topsis`, `grey_relational` and `component_scores`.

    Returns
    -------
    Comparison
        `scores`, with an array of shape (items,) for each method. Higher is better.
    """
    table = as_floats(X, "X", ndim=2)
    cost = cost_mask(cost, X)
    used = indicator_weights(table, weights, cost=cost)
    scores = {
        "topsis": topsis(table, cost=cost, weights=used, scaling=scaling),
        "grey": grey_relational(table, cost=cost, weights=used, resolution=resolution),
        "pca": component_scores(table, cost=cost, weights=used, components=components),
    }
    withheld = ""
    try:
        scores["conformity"] = _conformity(table, cost, column_labels(X))
    except InputError as error:
        withheld = str(error)
    return Comparison(scores, used, withheld, row_labels(X))


def _conformity(table: Floats, cost: ArrayLike, names: Labels) -> Floats:
    varies = np.flatnonzero(varying(table))
    table, best = table[:, varies], ideal(table, cost=cost)[varies]
    scores = np.asarray(conformity.score(table, best).unclipped)
    if np.median(scores) < OUT_OF_REACH:
        column = varies[np.argmax(np.abs(best - table.mean(axis=0)) / table.std(axis=0))]
        name = f"column {column}" if names is None else f"'{names[column]}'"
        raise InputError(
            f"The best value of {name} lies so far from the other items' values that it would "
            "decide every distance to the ideal."
        )
    return scores
