"""Score every pair of rows of one table.

Two rows of a sample are both random members of its population, so the exact law applies once S
is independent of them. Each pair is therefore left out of S, by two rank-one downdates that need
only the pair's distance and each row's distance to the centre.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers
from simlab.conformity.calibration.surface import Surface
from simlab.conformity.law import DistanceLaw, tails
from simlab.conformity.mahalanobis import squared_norms
from simlab.conformity.scoring.missing import information, whiten_observed
from simlab.conformity.scoring.prepare import Covariance, Labels, Prepared, prepare
from simlab.conformity.scoring.replicates import allow_for_error
from simlab.conformity.scoring.sample import Sample, left_out_weight
from simlab.conformity.scoring.scores import Scored, from_distance_alone, observed_distances
from simlab.errors import InputError
from simlab.frames import Frame, frame

MAX_ITEMS = 10_000
_BATCH = 2**14


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Scored):
    """One entry for each pair a < b, in the order of SciPy's condensed distance matrices."""

    @cached_property
    def ends(self) -> tuple[Integers, Integers]:
        """The row, or group, numbers a and b of each pair."""
        a, b = np.triu_indices(len(self.prepared.items), 1)
        return a, b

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
    return _distances(_checked(prepare(x, reference, None, None, "total", None)))


def score_pairs(
    x: ArrayLike,
    *,
    reference: ArrayLike | None = None,
    groups: Labels | None = None,
    reference_groups: Labels | None = None,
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
        A label for each row of `x`, or of `reference`. The groups' means are then scored.
    covariance : {"total", "within"}, optional
        Score in the paper's way, from the distance alone, under this covariance.
    surface : Surface, optional
        Score in the paper's way, by this fitted surface.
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
    covariance = covariance or ("total" if surface else None)
    prepared = _checked(prepare(x, reference, groups, reference_groups, covariance, names))
    distance = _distances(prepared)
    if covariance:
        counts = shared_traits(prepared.items)
        estimates = from_distance_alone(distance, counts, prepared, surface, level)
    elif prepared.peers:
        estimates = _left_out(prepared, prepared.peers, distance, level)
    else:
        estimates = np.full((3, len(distance)), np.nan)
    unclipped = estimates[0].copy()
    conformity, low, high = estimates.clip(0, 1, out=estimates)
    return Pairs(
        distance,
        conformity,
        low,
        high,
        unclipped,
        prepared.traits,
        prepared.labels,
        prepared.withheld,
        prepared,
    )


def shared_traits(items: Floats) -> Integers:
    """For each pair, how many traits both have."""
    seen = (~np.isnan(items)).astype(np.float32)
    return np.asarray((seen @ seen.T)[np.triu_indices(len(seen), 1)], dtype=np.intp)


def _checked(prepared: Prepared) -> Prepared:
    if not 2 <= len(prepared.items) <= MAX_ITEMS:
        raise InputError(
            f"Pairs need from 2 to {MAX_ITEMS:,} rows or groups, and there are "
            f"{len(prepared.items):,}. Score them against a standard instead."
        )
    return prepared


def _batches(count: int) -> Iterator[tuple[slice, Integers, Integers]]:
    """Runs of the condensed order that fit the processor's cache, with their rows a and b."""
    firsts = np.arange(count - 1)
    lengths = count - 1 - firsts
    starts = np.cumsum(lengths) - lengths
    for rows in np.split(firsts, np.flatnonzero(np.diff(starts // _BATCH)) + 1):
        a = np.repeat(rows, lengths[rows])
        span = slice(starts[rows[0]], starts[rows[0]] + len(a))
        offsets = np.repeat(starts[rows] - rows - 1, lengths[rows])
        yield span, a, np.arange(span.start, span.stop) - offsets


def _complete_distances(items: Floats, sample: Sample) -> Floats:
    from scipy.spatial.distance import pdist

    distances: Floats = pdist((items - sample.centre) @ sample.root, "sqeuclidean")
    return distances


def _distances(prepared: Prepared) -> Floats:
    items = prepared.items
    if not np.isnan(items).any():
        return _complete_distances(items, prepared.metric)
    parts = [
        observed_distances(items[a] - items[b], prepared)[0] for _, a, b in _batches(len(items))
    ]
    return np.concatenate(parts)


def _left_out(prepared: Prepared, peers: Sample, distance: Floats, level: float) -> Floats:
    """(3, pairs): conformity and its bounds, not clipped."""
    items, inside = prepared.items, prepared.own >= 0
    n, p = peers.rows.shape
    worth = information(peers.gaps)
    has_gaps, all_inside = np.isnan(items).any(), inside.all()
    centred, root = items - peers.centre, peers.root / np.sqrt(peers.dof)
    if not has_gaps:
        leverage = squared_norms(centred @ root)
        if peers is not prepared.metric:
            distance = _complete_distances(items, peers)

    @cache
    def scales(traits: int, removed: int) -> Floats:
        """√(δ' W⁻¹ δ) at λ = 0: its mean and its two quantiles."""
        dof = peers.dof - removed
        law = DistanceLaw(traits, max(round(dof * worth) + 1, traits + 2))
        squares = np.append(law.mean_root**2, law.quantile(tails(level)))
        return np.asarray(np.sqrt(squares / dof))

    estimates = np.empty((3, len(distance)))
    for span, a, b in _batches(len(items)):
        if has_gaps:
            gaps = np.isnan(centred[a] - centred[b])
            u, v = (whiten_observed(np.where(gaps, np.nan, centred[end]), root) for end in (a, b))
            apart, of_a, of_b = squared_norms(u - v), squared_norms(u), squared_norms(v)
        else:
            apart, of_a, of_b = distance[span] / peers.dof, leverage[a], leverage[b]
        left_out = _without_both(apart, of_a, of_b, n, worth)
        if all_inside and not has_gaps:
            scale = scales(p, 2)[:, None]
        else:
            removed = inside[a].astype(np.intp) + inside[b]
            member, other = np.where(inside[a], (of_a, of_b), (of_b, of_a))
            weight = left_out_weight(n / (n - 1), member, worth)
            without_one = apart + weight * ((apart + member - other) / 2) ** 2
            left_out = np.choose(removed, (apart, without_one, left_out))
            traits = p - gaps.sum(axis=1) if has_gaps else p
            kinds, kind = np.unique(3 * traits + removed, return_inverse=True)
            table = [scales(*divmod(k, 3)) if k >= 3 else [np.nan] * 3 for k in kinds.tolist()]
            scale = np.array(table)[kind].T
        estimates[:, span] = 1 - np.sqrt(left_out) / scale
        if (shares := prepared.error_shares) is not None:
            share = (shares[a] + shares[b]) / 2
            estimates[:, span] = allow_for_error(estimates[:, span], share, level)
    return estimates


def _without_both(apart: Floats, of_a: Floats, of_b: Floats, n: int, worth: float) -> Floats:
    """δ' W⁻¹ δ once both rows are out of W, from the same for δ and for each centred row.

    Without them W loses δδ'/2 and 2n/(n - 2)·mm', where m is their centred midpoint.
    """
    midpoint = (of_a + of_b) / 2 - apart / 4
    apart = apart + left_out_weight(2 * n / (n - 2), midpoint, worth) * ((of_a - of_b) / 2) ** 2
    return apart + left_out_weight(1 / 2, apart, worth) * apart**2
