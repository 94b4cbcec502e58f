"""Score every pair of rows of one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers
from simlab.conformity.calibration.surface import Surface
from simlab.conformity.law import tails
from simlab.conformity.scoring.groups import Blocks, Labels
from simlab.conformity.scoring.left_out_pairs import (
    against_other_pairs,
    condensed_distances,
    shared_traits,
)
from simlab.conformity.scoring.prepare import Covariance, Prepared, prepare
from simlab.conformity.scoring.scores import (
    Scored,
    from_distance_alone,
)
from simlab.errors import InputError
from simlab.frames import Frame, frame

MAX_ITEMS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Scored):
    """One entry for each pair a < b, in the order of SciPy's condensed distance matrices."""

    @cached_property
    def ends(self) -> tuple[Integers, Integers]:
        """The row, or group, numbers a and b of each pair."""
        a, b = np.triu_indices(len(self.prepared.items), 1)
        return a, b

    @property
    def trait_counts(self) -> Integers:
        """How many traits each pair shares."""
        return shared_traits(self.prepared.items)

    def to_frame(self) -> Frame:
        """Each pair's distance, conformity and interval, indexed by the labels of a and b."""
        labels = frame({}, self.prepared.index).index.to_flat_index()
        return frame(self._columns(), [labels[end] for end in self.ends]).rename_axis(["a", "b"])

    def square(self, values: Floats, diagonal: float) -> Floats:
        """One of the fields as a symmetric matrix.

        Parameters
        ----------
        values : ndarray
            One for each pair, such as `conformity`.
        diagonal : float
            The value between an item and itself.
        """
        matrix = np.full((len(self.prepared.items),) * 2, float(diagonal))
        matrix[self.ends] = matrix[self.ends[::-1]] = values
        return matrix

    def differences(self, entries: Integers | slice = slice(None)) -> Floats:
        """Row a less row b, of shape (entries, kept traits).

        Parameters
        ----------
        entries : index array or slice
            Which to give. By default, all.
        """
        a, b = self.ends
        return self.prepared.items[a[entries]] - self.prepared.items[b[entries]]


def pair_distances(x: ArrayLike, *, reference: ArrayLike | None = None) -> Floats:
    """The squared Mahalanobis distance between each two rows, with no conformity.

    Parameters
    ----------
    x : array_like of shape (m, p)
        NaN is a missing value.
    reference : array_like of shape (n, p), optional
        The sample that gives the covariance. By default `x` itself.

    Returns
    -------
    ndarray of shape (m(m - 1)/2,)
        In the order of SciPy's `pdist`.
    """
    prepared = _checked(prepare(x, reference, covariance="total"))
    return condensed_distances(prepared.items, prepared.sample)


def score_pairs(
    x: ArrayLike,
    *,
    reference: ArrayLike | None = None,
    groups: Labels | None = None,
    blocks: Blocks | None = None,
    reference_groups: Labels | None = None,
    reference_blocks: Blocks | None = None,
    covariance: Covariance | None = None,
    surface: Surface | None = None,
    level: float = 0.95,
    names: Sequence[str] | None = None,
) -> Pairs:
    """Score how near each two rows are: 1 is identical, 0 as far as a typical pair.

    Parameters
    ----------
    x : array_like of shape (m, p)
        NaN is a missing value. Constant and derived traits are left out.
    reference : array_like of shape (n, p), optional
        The sample that gives the covariance, and what counts as far. By default `x` itself. A row
        that is in the reference is left out of it for its own score.
    groups, reference_groups : sequence, optional
        A label for each row of `x`, or of `reference`. The groups' means are then scored,
        and the conformity allows for the error of their replicates.
    blocks, reference_blocks : sequence, or mapping or data frame of sequences, optional
        Each row's site, year or block. Their effects are removed from the groups' means.
    covariance : {"total", "within"}, optional
        Score in the paper's way, from the distance alone, under this covariance.
    surface : Surface, optional
        Score in the paper's way, by this fitted surface, if it holds for this n and p.
    level : float
        The intervals' confidence level.
    names : sequence of p str, optional
        The traits' names, for messages. A data frame brings its own.

    Returns
    -------
    Pairs
        `distance`, `conformity`, `low`, `high` and `unclipped`, each of shape (m(m - 1)/2,).
        `to_frame()` gives them as a table, and `square` turns one into a matrix.

    References
    ----------
    Zhang, Gu & Li (2016), Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141.

    Examples
    --------
    >>> from simlab import datasets
    >>> wine = datasets.load("wine").select_dtypes("float")
    >>> score_pairs(wine[:4], reference=wine).to_frame().shape
    (6, 5)
    """
    tails(level)
    prepared = _checked(
        prepare(
            x,
            reference,
            groups=groups,
            blocks=blocks,
            reference_groups=reference_groups,
            reference_blocks=reference_blocks,
            covariance=covariance,
            surface=surface,
            names=names,
        )
    )
    distance = condensed_distances(prepared.items, prepared.sample)
    if prepared.withheld:
        estimates = np.full((3, len(distance)), np.nan)
    elif covariance or surface:
        counts = shared_traits(prepared.items)
        estimates = from_distance_alone(distance, counts, prepared, surface, level)
    else:
        estimates = against_other_pairs(prepared, distance, level)
    unclipped = estimates[0].copy()
    conformity, low, high = estimates.clip(0, 1, out=estimates)
    return Pairs(distance, conformity, low, high, unclipped, prepared)


def _checked(prepared: Prepared) -> Prepared:
    if not 2 <= len(prepared.items) <= MAX_ITEMS:
        raise InputError(
            f"Pairs need from 2 to {MAX_ITEMS:,} rows or groups, and there are "
            f"{len(prepared.items):,}. Score them against a standard instead."
        )
    return prepared
