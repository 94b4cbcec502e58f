"""From a user's arrays to what scoring needs: usable traits, group means and covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, as_floats
from simlab.conformity.calibration.surface import Surface
from simlab.conformity.scoring.groups import Blocks, Groups, Labels, fit_groups
from simlab.conformity.scoring.missing import information
from simlab.conformity.scoring.replicates import ReplicateError
from simlab.conformity.scoring.sample import Sample
from simlab.conformity.scoring.traits import Traits, screen_traits
from simlab.errors import InputError, check_choice, listed
from simlab.frames import row_labels

type Covariance = Literal["total", "within"]

# Two rows are left out of the covariance, and E√d needs two more than a full rank does.
EXTRA_ROWS = 4
# Gaps bias the conformity by up to 0.3 times what they add to p/n, so this keeps it under 0.05.
_MOST_LOST = 0.17


@dataclass(frozen=True, eq=False)
class Prepared:
    """The items to score, and the sample that they are measured by."""

    items: Floats
    """Rows or group means, on the kept traits."""
    index: Any
    """The items' labels: the groups, a data frame's index, or else their numbers."""
    names: list[str]
    """Of the kept traits."""
    traits: Traits
    groups: Groups | None
    """The items' groups, on the kept traits."""
    rows: Floats
    """The reference's rows on the kept traits, less their blocks' effects."""
    sample: Sample
    """Behind the distance, its parts, the conformity and the rank alike."""
    own: Integers
    """Each item's row in the sample, or -1."""
    withheld: str
    """Why the sample can give no conformity."""
    error: ReplicateError | None
    """For groups with replicates."""


def prepare(
    x: ArrayLike,
    reference: ArrayLike | None = None,
    *,
    groups: Labels | None = None,
    blocks: Blocks | None = None,
    reference_groups: Labels | None = None,
    reference_blocks: Blocks | None = None,
    covariance: Covariance | None = None,
    surface: Surface | None = None,
    names: Sequence[str] | None = None,
) -> Prepared:
    """Check the input of `score` or `score_pairs`, and choose the sample behind the covariance."""
    reference = in_order_of(x, reference, "reference")
    names = list(map(str, _trait_labels(x) if names is None else names))
    index: Any = row_labels(x) if np.ndim(x) == 2 else [getattr(x, "name", None) or 0]
    x = rows = np.atleast_2d(as_floats(x, "x", ndim=(1, 2), allow_nan=True))
    if reference is None:
        reference_groups, reference_blocks = groups, blocks
    else:
        rows = as_floats(reference, "reference", ndim=2, allow_nan=True)
    if x.shape[1] != rows.shape[1]:
        raise InputError(
            f"x has {x.shape[1]} traits and reference {rows.shape[1]}. They must match."
        )
    if names and len(names) != x.shape[1]:
        raise InputError(f"There are {len(names)} names for {x.shape[1]} traits. They must match.")
    if covariance := covariance or ("total" if surface else None):
        check_choice("covariance", covariance, Covariance)
    if len(rows) < 2 or not x.size:
        raise InputError(_too_few(len(rows), x.shape[1], "rows"))
    names = names or [f"column {j}" for j in range(x.shape[1])]

    traits = usable_traits(rows, reference_groups, reference_blocks, names)
    if not traits.kept.size:
        raise InputError("No trait varies, so nothing tells the rows apart. Add one that does.")
    names = [names[j] for j in traits.kept]
    if len(names) < x.shape[1]:
        x, rows = x[:, traits.kept], rows[:, traits.kept]
    grouped = peers = _grouped(x, groups, blocks, names)
    if reference is not None:
        peers = _grouped(rows, reference_groups, reference_blocks, names)
    items, rows = grouped.means if grouped else x, peers.rows if peers else rows
    if shortage := _shortage(rows, names, "rows"):
        raise InputError(shortage)

    members, withheld = _observed(peers.means if peers else rows), ""
    if peers and not covariance:
        withheld = _shortage(members, names, "groups") or _singular(
            members, names, "between the groups' means"
        )
    own, error = np.full(len(items), -1), None
    if covariance == "within":
        sample = _within(peers, names)
    elif covariance:
        sample = Sample.of(_observed(rows))
    elif withheld:
        # The covariance of all rows would shrink the very directions in which few groups differ.
        try:
            sample = _within(peers, names)
        except InputError:
            sample = Sample.of(_observed(rows)).uncorrelated()
    else:
        sample = Sample.of(members)
        own = _find_rows(items, members)
        error = ReplicateError.of(grouped, sample, own) if grouped else None
        withheld = _too_many_gaps(sample, names)
    if surface and (fault := surface.misfit(sample.effective_rows, len(names))):
        withheld = f"{fault} The default scoring needs no surface."
    index = grouped.labels if grouped else range(len(x)) if index is None else index
    return Prepared(items, index, names, traits, grouped, rows, sample, own, withheld, error)


def usable_traits(
    rows: Floats, groups: Labels | None, blocks: Blocks | None, names: Sequence[str]
) -> Traits:
    """Find the traits that vary in a way of their own, within blocks too.

    Parameters
    ----------
    rows : ndarray of shape (n, p)
    groups, blocks
        As in `score`, or None.
    names : sequence of p str

    Returns
    -------
    Traits
        The columns kept, those that are constant, and the rule behind each derived one.
    """
    # Rounding shows only in the raw values, and a property of the blocks only in adjusted ones.
    raw = screen_traits(rows, names=names)
    if groups is None or blocks is None or not len(blocks):
        return raw
    derived = [found.column for found in raw.derived]
    rest = np.where(np.isin(np.arange(len(names)), raw.kept), rows, np.nan)
    adjusted = screen_traits(fit_groups(rest, groups, blocks, names).rows, names=names)
    constant = tuple(column for column in adjusted.constant if column not in derived)
    return Traits(adjusted.kept, constant, raw.derived + adjusted.derived)


def _grouped(
    rows: Floats, groups: Labels | None, blocks: Blocks | None, names: Sequence[str]
) -> Groups | None:
    if groups is None and blocks is not None and len(blocks):
        raise InputError("Blocks can only be told from the items if groups are named too.")
    return None if groups is None else fit_groups(rows, groups, blocks, names)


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


def _observed(rows: Floats) -> Floats:
    """The rows that hold a value, without a copy if all do."""
    empty = np.isnan(rows).all(axis=1)
    return rows[~empty] if empty.any() else rows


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
    counts = seen.sum(axis=0)
    if counts.min() < needed - 1:
        return (
            f"'{names[int(counts.argmin())]}' has a value in only {counts.min()} {things}, and "
            f"{len(names)} traits need {needed - 1}. Leave it out, or fill in its values."
        )
    return ""


def _too_many_gaps(sample: Sample, names: Sequence[str]) -> str:
    """Filled cells fit the covariance too well where few rows are to spare."""
    n, p = sample.rows.shape
    worth = sample.dof * information(sample.gaps)
    if p / worth - p / sample.dof <= _MOST_LOST:
        return ""
    return (
        f"With their gaps, the {n} items are worth about {worth + 1:.0f} complete ones, which is "
        f"too few for {p} traits. Leave out traits, starting with "
        f"'{names[int(sample.gaps.sum(axis=0).argmax())]}', which has the most gaps."
    )


def _singular(rows: Floats, names: Sequence[str], where: str) -> str:
    found = screen_traits(rows)
    if lost := [*found.constant, *(derived.column for derived in found.derived)]:
        return f"'{names[lost[0]]}' does not vary in a way of its own {where}. Leave it out."
    return ""


def _within(groups: Groups | None, names: Sequence[str]) -> Sample:
    if groups is None:
        raise InputError("A within-group covariance needs replicates. Name their groups.")
    residuals, dofs = groups.residuals, groups.error_dof
    # The mean of equal values can differ from them in the last bits.
    residuals[abs(residuals) <= 1e-13 * abs(groups.rows)] = 0
    if dofs.min() < len(names) + 1:
        raise InputError(
            f"The replicates leave {dofs.min()} degrees of freedom within groups, and "
            f"{len(names)} traits need {len(names) + 1}. Use the total covariance, or fewer traits."
        )
    if singular := _singular(residuals, names, "within groups"):
        raise InputError(singular)
    residuals = _observed(residuals)
    taken = len(_observed(groups.means)) + int(groups.block_dof.max())
    return Sample.of(residuals, len(residuals) - taken)


def _find_rows(items: Floats, rows: Floats) -> Integers:
    """Where each item stands among the rows, or -1."""
    if items is rows or np.array_equal(items, rows):
        return np.arange(len(items))

    def keys(values: Floats) -> list[bytes]:
        # Equal values must have equal bits, which -0.0 and the kinds of NaN do not.
        return [row.tobytes() for row in np.where(np.isnan(values), np.nan, values + 0.0)]

    places = {key: place for place, key in enumerate(keys(rows))}
    return np.array([places.get(key, -1) for key in keys(items)], dtype=np.intp)
