"""Groups' means, free of the effects of blocks, sites and years.

Each trait is fitted by least squares as group + blocks + error. The groups are absorbed, which
leaves the reduced normal equations Cb = Z'(y - group mean) for the block effects b, with
C = Z'Z - N'R⁻¹N. Z marks each row's blocks, N counts them by group, and R holds the groups' sizes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.arrays import Floats, Integers, numbered
from simlab.conformity.scoring.missing import patterns
from simlab.errors import InputError, listed

type Labels = Sequence[Any] | NDArray[Any]
type Blocks = Labels | Mapping[str, Labels]

MAX_BLOCKS = 4000


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows tied into groups."""

    labels: list[Any]
    """In order of first appearance."""
    membership: Integers
    """Each row's place among the labels."""
    rows: Floats
    """Less their blocks' effects, so that each stands in the average block."""
    means: Floats
    """(groups, traits): the means of those rows, which are the least-squares means."""
    variances: Floats
    """(groups, traits): each mean's variance over that of one row's error. Without blocks, 1/n."""
    block_dof: Integers
    """For each trait, the degrees of freedom that the blocks take from the error."""

    @property
    def residuals(self) -> Floats:
        return self.rows - self.means[self.membership]

    @property
    def error_dof(self) -> Integers:
        """For each trait."""
        values, means = (np.sum(~np.isnan(part), axis=0) for part in (self.rows, self.means))
        return np.asarray(values - means - self.block_dof)


def fit_groups(
    rows: Floats, groups: Labels, blocks: Blocks | None = None, names: Sequence[str] = ()
) -> Groups:
    """Average each group's rows, once the blocks' effects are removed.

    Parameters
    ----------
    rows : ndarray of shape (n, p)
        NaN is a missing value.
    groups : sequence of n labels
    blocks : sequence of n labels, or a mapping or data frame of several, optional
        Each combination of labels is a block, as a site in one year is. A factor that would cut
        the blocks too small for that, as columns cut rows, has additive effects instead.
    names : sequence of p str, optional
        The traits' names, for messages.

    Returns
    -------
    Groups
        Its `means` have shape (groups, p), and are on the scale of the average block.
    """
    membership, labels = _checked(groups, len(rows), "group")
    terms = _terms(blocks, membership)
    if terms and (apart := _disconnection(membership, terms, labels)):
        raise InputError(f"The design is not connected: {apart}")
    means, counts = _means(rows, membership)
    variances = 1 / np.where(counts > 0, counts, np.nan)
    block_dof = np.zeros(rows.shape[1], dtype=np.intp)
    if terms:
        rows = rows.copy()
        for traits, seen in patterns(np.isnan(rows).T):
            if not seen.any():
                continue
            cells = np.ix_(np.flatnonzero(seen), traits)
            values = rows[cells]
            present, own = np.unique(membership[seen], return_inverse=True)
            parts = [np.unique(term[seen], return_inverse=True)[1] for term in terms]
            if apart := _disconnection(own, parts, [labels[group] for group in present]):
                name = names[traits[0]] if names else f"column {traits[0]}"
                raise InputError(f"The gaps in '{name}' leave its design not connected: {apart}")
            effects, added, block_dof[traits] = _block_effects(values, own, parts)
            adjusted = values - effects
            # A property of the blocks alone, such as rainfall, keeps only rounding error.
            flat = np.ptp(adjusted, axis=0) <= 1e-9 * np.ptp(values, axis=0)
            rows[cells] = np.where(flat, adjusted[0], adjusted)
            variances[np.ix_(present, traits)] += added[:, None]
        means, _ = _means(rows, membership)
    return Groups(labels, membership, rows, means, variances, block_dof)


def _checked(labels: Iterable[Any], rows: int, kind: str) -> tuple[Integers, list[Any]]:
    codes, distinct = numbered(labels)
    if len(codes) != rows:
        raise InputError(f"There are {len(codes)} {kind} labels for {rows} rows.")
    if any(
        label is None or str(label) in ("nan", "<NA>", "NaT")
        for label in distinct
        if not isinstance(label, str)
    ):
        raise InputError(f"A {kind} label is missing. Give every row one.")
    return codes, distinct


def _means(rows: Floats, membership: Integers) -> tuple[Floats, Floats]:
    """Each group's mean of what was observed, and how many values that is."""
    seen = ~np.isnan(rows)
    sums = np.column_stack([np.bincount(membership, trait) for trait in np.where(seen, rows, 0).T])
    counts = np.column_stack([np.bincount(membership, trait) for trait in seen.T])
    return sums / np.where(counts > 0, counts, np.nan), counts.astype(float)


def _terms(blocks: Any, membership: Integers) -> list[Integers]:
    """The model's additive terms: the factors' combinations, and any that cannot join them."""
    if blocks is None:
        return []
    several = isinstance(blocks, Mapping) or hasattr(blocks, "columns")
    factors = [blocks[name] for name in blocks] if several else [blocks]
    terms: list[Integers] = []
    for codes in sorted((_checked(f, len(membership), "block")[0] for f in factors), key=np.max):
        if terms:
            combined = np.unique(terms[0] * len(codes) + codes, return_inverse=True)[1]
            large = combined.max() == terms[0].max() or np.median(np.bincount(combined)) >= 2
            if large and _parts(membership, combined).max() == 0:
                terms[0] = combined
                continue
        terms.append(codes)
    if (count := sum(term.max() + 1 for term in terms)) > MAX_BLOCKS:
        raise InputError(f"There are {count:,} blocks, and at most {MAX_BLOCKS:,} can be removed.")
    return terms


def _marks(codes: Integers) -> Any:
    """The sparse (rows, levels) matrix with a 1 at each row's level."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def _parts(membership: Integers, term: Integers) -> Integers:
    """Each group's part of the design. Groups that share a block are in one part."""
    from scipy.sparse.csgraph import connected_components

    counts = _marks(membership).T @ _marks(term)
    _, of_blocks = connected_components(counts.T @ counts, directed=False)
    parts = np.empty(membership.max() + 1, dtype=np.intp)
    parts[membership] = of_blocks[term]
    return parts


def _disconnection(membership: Integers, terms: list[Integers], labels: list[Any]) -> str:
    """Which groups cannot be compared with the rest, if any."""
    for term in terms:
        if (parts := _parts(membership, term)).max() > 0:
            smallest = np.flatnonzero(parts == np.bincount(parts).argmin())
            return (
                f"it falls into {parts.max() + 1} parts that share no block, one of them "
                f"{listed((labels[group] for group in smallest), 5)}. Their differences cannot be "
                "told from the blocks'. Score each part alone, add a group that links them, or "
                "remove no blocks."
            )
    return ""


def _block_effects(
    values: Floats, membership: Integers, terms: list[Integers]
) -> tuple[Floats, Floats, int]:
    """Each row's block effect, what its error adds to each mean's variance, and the rank of C."""
    from scipy.linalg import pinvh
    from scipy.sparse import hstack

    z = hstack([_marks(term) for term in terms], format="csr")
    counts = _marks(membership).T @ z
    shares = counts.multiply(1 / np.bincount(membership)[:, None]).tocsr()
    products = (z.T @ z).toarray()
    inverse, rank = pinvh(products - (counts.T @ shares).toarray(), 1e-9, 1e-11, return_rank=True)
    if len(terms) > 1 and rank < np.linalg.matrix_rank(products, hermitian=True) - 1:
        raise InputError(
            "The design is not connected: together, the blocks' factors take up a difference "
            "between groups. Remove the effects of fewer factors."
        )
    effects = z @ (inverse @ (z.T @ (values - _means(values, membership)[0][membership])))
    _, one_in_each = np.unique(np.column_stack(terms), axis=0, return_index=True)
    # Only differences between groups count, so each is taken from the average group.
    average = shares.mean(axis=0)
    spread = shares.multiply(shares @ inverse).sum(axis=1)
    added = spread - 2 * shares @ (inverse @ average) + average @ inverse @ average
    return effects - effects[one_in_each].mean(axis=0), added, rank
