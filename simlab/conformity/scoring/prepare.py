"""From a user's arrays to what scoring needs: usable traits, group means and covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.arrays import Booleans, Floats, Integers, as_floats
from simlab.conformity.scoring.missing import information
from simlab.conformity.scoring.replicates import error_shares
from simlab.conformity.scoring.sample import Sample
from simlab.conformity.scoring.traits import Traits, screen_traits
from simlab.errors import InputError, listed
from simlab.frames import row_labels

Covariance: TypeAlias = Literal["total", "within"]
Labels: TypeAlias = Sequence[Any] | NDArray[Any]

# Two rows are left out of the covariance, and E√d needs two more than a full rank does.
EXTRA_ROWS = 4


@dataclass(frozen=True, eq=False)
class Prepared:
    """The items to score, and the samples that they are measured by."""

    items: Floats
    """Rows or group means, on the kept traits."""
    labels: list[Any] | None
    """The groups in order of first appearance, if groups were given."""
    index: Any
    """The items' labels: the groups, a data frame's index, or else their numbers."""
    traits: Traits
    metric: Sample
    """Behind the reported distance."""
    peers: Sample | None
    """Behind the default conformity: a sample of things like the items, if there are enough."""
    own: Integers
    """Each item's row among the peers, or -1."""
    withheld: str
    """Why there are no peers."""
    error_shares: Floats | None = None
    """For groups with replicates, the error's share of the variance of each one's mean."""


def prepare(
    x: ArrayLike,
    reference: ArrayLike | None,
    groups: Labels | None,
    reference_groups: Labels | None,
    covariance: Covariance | None,
    names: Sequence[str] | None,
) -> Prepared:
    """Check the input and prepare it. Only the default conformity (no `covariance`) needs peers."""
    reference = in_order_of(x, reference, "reference")
    names = list(map(str, _trait_labels(x) if names is None else names))
    index: Any = row_labels(x) if np.ndim(x) == 2 else [getattr(x, "name", None) or 0]
    x = np.atleast_2d(as_floats(x, "x", ndim=(1, 2), allow_nan=True))
    if reference is None:
        rows, reference_groups = x, groups
    else:
        rows = as_floats(reference, "reference", ndim=2, allow_nan=True)
    if x.shape[1] != rows.shape[1]:
        raise InputError(
            f"x has {x.shape[1]} traits and reference {rows.shape[1]}. They must match."
        )
    if names and len(names) != x.shape[1]:
        raise InputError(f"There are {len(names)} names for {x.shape[1]} traits. They must match.")
    if covariance not in (None, "total", "within"):
        raise InputError(f"covariance is {covariance!r}. Give 'total', 'within' or None.")
    if len(rows) < 2 or not x.size:
        raise InputError(_too_few(len(rows), x.shape[1], "rows"))

    traits = screen_traits(rows, names=names)
    if not traits.kept.size:
        raise InputError("No trait varies, so nothing tells the rows apart. Add one that does.")
    names = [names[j] if names else f"column {j}" for j in traits.kept]
    if len(names) < x.shape[1]:
        x, rows = x[:, traits.kept], rows[:, traits.kept]
    items, labels, item_of_row = (x, None, None) if groups is None else group_means(x, groups)
    index = labels or (range(len(x)) if index is None else index)
    means, _, membership = (rows, None, None)
    if reference_groups is not None:
        means, _, membership = group_means(rows, reference_groups)
    if shortage := _shortage(rows, names, "rows"):
        raise InputError(shortage)

    if covariance == "within":
        if membership is None:
            raise InputError("A within-group covariance needs replicates. Name their groups.")
        metric = _within(rows, means, membership, names)
    else:
        metric = Sample.of(rows[_observed(rows)])
    if covariance:
        return Prepared(items, labels, index, traits, metric, None, np.full(len(items), -1), "")

    seen = _observed(means)
    withheld = ""
    if membership is not None:
        withheld = _shortage(means, names, "groups") or _singular(
            means, names, "between the groups' means"
        )
    peers = None if withheld else metric if membership is None else Sample.of(means[seen])
    if isinstance(seen, slice) and np.array_equal(items, means, equal_nan=bool(metric.gaps.any())):
        own = np.arange(len(items))
    else:
        own = _find_rows(items, means[seen])
    shares = None
    if peers and item_of_row is not None:
        squares = peers.unbiased_distances(x - items[item_of_row], own[item_of_row])
        shares = error_shares(squares, ~np.isnan(x), item_of_row)
    return Prepared(items, labels, index, traits, metric, peers, own, withheld, shares)


def in_order_of(x: Any, other: Any, name: str) -> Any:
    """`other` with its traits in the order of `x`, if both name them, as a data frame does."""
    wanted, given = _trait_labels(x), _trait_labels(other)
    if not wanted or not given or wanted == given:
        return other
    if lacking := [label for label in wanted if label not in given]:
        raise InputError(f"{name} lacks {listed(lacking)}, which x has. Name the traits alike.")
    return np.transpose([other[label] for label in wanted])


def _trait_labels(values: Any) -> list[str]:
    labels = list(values.keys()) if hasattr(values, "keys") else []
    return labels if all(isinstance(label, str) for label in labels) else []


def group_means(rows: Floats, groups: Labels) -> tuple[Floats, list[Any], Integers]:
    """Average the replicates of each group, skipping NaN.

    Parameters
    ----------
    rows : ndarray of shape (n, p)
    groups : sequence of n labels

    Returns
    -------
    means : ndarray of shape (groups, p)
    labels : list
        The groups, in order of first appearance.
    membership : ndarray of shape (n,)
        Each row's place among the labels.
    """
    if len(groups) != len(rows):
        raise InputError(f"There are {len(groups)} group labels for {len(rows)} rows.")
    numbers: dict[Any, int] = {}
    membership = np.array([numbers.setdefault(label, len(numbers)) for label in groups], np.intp)
    seen = ~np.isnan(rows)
    sums = [np.bincount(membership, column) for column in np.where(seen, rows, 0).T]
    counts = [np.bincount(membership, column) for column in seen.T]
    with np.errstate(invalid="ignore"):
        return np.column_stack(sums) / np.column_stack(counts), list(numbers), membership


def _observed(rows: Floats) -> Booleans | slice:
    """An index for the rows that hold a value. A slice, where all do, saves a copy."""
    unsure = np.isnan(rows[:, 0])
    if not np.isnan(rows[unsure]).all(axis=1).any():
        return slice(None)
    return np.asarray(~np.isnan(rows).all(axis=1))


def _too_few(count: int, p: int, things: str) -> str:
    needed, fewer = p + EXTRA_ROWS, count - EXTRA_ROWS
    advice = f", use at most {fewer} of the traits" if fewer > 0 else ""
    return (
        f"{count} {things} are too few for {p} traits, which need at least {needed}. "
        f"Add {things}{advice}, or give a larger reference sample."
    )


def _shortage(rows: Floats, names: Sequence[str], things: str) -> str:
    """What is wrong if there are too few rows, or too few values of one trait."""
    needed = len(names) + EXTRA_ROWS
    seen = ~np.isnan(rows)
    if seen.all() and len(rows) >= needed:
        return ""
    if (count := int(seen.any(axis=1).sum())) < needed:
        return _too_few(count, len(names), things)
    worth = round(count * information(~seen[seen.any(axis=1)]))
    counts = seen.sum(axis=0)
    if counts.min() < needed - 1:
        return (
            f"'{names[counts.argmin()]}' has a value in only {counts.min()} {things}, and "
            f"{len(names)} traits need {needed - 1}. Leave it out, or fill in its values."
        )
    if worth < needed:
        return (
            f"With their gaps, the {count} {things} are worth about {worth} complete ones, and "
            f"{len(names)} traits need {needed}. Leave out traits, starting with "
            f"'{names[counts.argmin()]}', which has the most gaps."
        )
    return ""


def _singular(rows: Floats, names: Sequence[str], where: str) -> str:
    found = screen_traits(rows)
    if lost := [*found.constant, *(derived.column for derived in found.derived)]:
        return f"'{names[lost[0]]}' does not vary in a way of its own {where}. Leave it out."
    return ""


def _within(rows: Floats, means: Floats, membership: Integers, names: Sequence[str]) -> Sample:
    residuals = rows - means[membership]
    # The mean of equal values can differ from them in the last bit.
    residuals[abs(residuals) <= 1e-13 * abs(rows)] = 0
    dofs = (~np.isnan(rows)).sum(axis=0) - (~np.isnan(means)).sum(axis=0)
    if dofs.min() < len(names) + 1:
        raise InputError(
            f"The replicates leave {dofs.min()} degrees of freedom within groups, and "
            f"{len(names)} traits need {len(names) + 1}. Use the total covariance, or fewer traits."
        )
    if singular := _singular(residuals, names, "within groups"):
        raise InputError(singular)
    residuals = residuals[_observed(residuals)]
    return Sample.of(residuals, len(residuals) - len(means[_observed(means)]))


def _find_rows(items: Floats, rows: Floats) -> Integers:
    """Where each item stands among the rows, or -1."""

    def keys(values: Floats) -> list[bytes]:
        # Equal values must have equal bits, which -0.0 and the kinds of NaN do not.
        return [row.tobytes() for row in np.where(np.isnan(values), np.nan, values + 0.0)]

    places = {key: place for place, key in enumerate(keys(rows))}
    return np.array([places.get(key, -1) for key in keys(items)], dtype=np.intp)
