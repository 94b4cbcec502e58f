"""Kruskal's monotone regression, for many small maps in one call or for one large map."""

from functools import cached_property

import numpy as np

from simlab.arrays import Floats, Integers

# 0.95 and (0.96 + 0.94) / 2 are a tie, though their last bits differ.
TIE_TOLERANCE = 1e-12
# The binned regression cuts the data into this many groups of pairs.
GROUPS = 4096
# A block of primary ties gets a histogram if it, or the average block, has this many pairs.
LARGE_BLOCK = 800
FEWEST_BINS, MOST_BINS = 200, 1024


class Monotone:
    """Primary ties may split; secondary ties stay equal. A block is a set of tied pairs."""

    def __init__(self, data: Floats, weights: Floats | None, *, split_ties: bool) -> None:
        subjects, pairs = data.shape
        by_subject = np.argsort(data, axis=1)
        by_subject += pairs * np.arange(subjects)[:, None]
        order = by_subject.ravel()
        if weights is not None:
            order = order[weights.ravel()[order] > 0]
        ranked = data.ravel()[order]
        opens_block = np.r_[True, np.diff(ranked) > TIE_TOLERANCE * np.abs(ranked[1:])]
        self.subject = order // pairs if subjects > 1 else None
        if self.subject is not None:
            opens_block[1:] |= np.diff(self.subject) > 0

        self.order, self.size = order, data.size
        self.pair_weights = None if weights is None else weights.ravel()
        self.weights = None if weights is None else weights.ravel()[order]
        self.first = np.flatnonzero(opens_block)
        self.tied, self.split_ties = len(self.first) < len(order), split_ties

    def __call__(self, distances: Floats) -> Floats:
        flat = distances.reshape(len(distances), -1)
        fit = self._primary if self.split_ties else self._secondary
        return (fit if self.tied else self._without_ties)(flat).reshape(distances.shape)

    @cached_property
    def block(self) -> Integers:
        return np.arange(len(self.first)).repeat(np.diff(self.first, append=len(self.order)))

    @cached_property
    def _last(self) -> Integers:
        return np.append(self.first[1:] - 1, len(self.order) - 1)

    @cached_property
    def _block_weights(self) -> Floats:
        return np.bincount(self.block, self.weights).astype(float)

    @cached_property
    def _block_of_pair(self) -> Integers:
        return self.by_pair(self.block)

    @cached_property
    def _rank_of_pair(self) -> Integers:
        return self.by_pair(np.arange(len(self.order)))

    def by_pair(self, ranked: Integers) -> Integers:
        unsorted = np.zeros(self.size, dtype=np.intp)
        unsorted[self.order] = ranked
        return unsorted

    def _without_ties(self, distances: Floats) -> Floats:
        fitted = _isotonic_rows(_take(distances, self.order), self.weights, self.subject)
        return _take(fitted, self._rank_of_pair)

    def _secondary(self, distances: Floats) -> Floats:
        ranked = _take(distances, self.order)
        if self.weights is not None:
            ranked *= self.weights
        means = np.add.reduceat(ranked, self.first, axis=1) / self._block_weights
        subject = None if self.subject is None else self.subject[self.first]
        return _take(_isotonic_rows(means, self._block_weights, subject), self._block_of_pair)

    def _primary(self, distances: Floats) -> Floats:
        ranked = _take(distances, self.order)
        # Lifting each block of ties above the one before lets one sort order them all.
        lift = self.block * (2 * ranked.max())
        ranked += lift
        weights = None if self.weights is None else self.weights[np.argsort(ranked, axis=1)]
        ranked.sort(axis=1)
        ranked -= lift
        fitted = _isotonic_rows(ranked, weights, self.subject)
        return _clipped(
            distances, fitted[:, self.first], fitted[:, self._last], self._block_of_pair
        )


class Binned:
    """Close to `Monotone` for one large matrix, by a regression on a few thousand means.

    Pairs with neighbouring dissimilarities share a disparity, as secondary ties do. The exact fit
    pools far more of them, unless stress is near zero. In a large block of primary ties, a
    histogram of the distances stands for their sort.
    """

    def __init__(self, exact: Monotone) -> None:
        count, sizes = len(exact.order), np.diff(exact.first, append=len(exact.order))
        large = np.flatnonzero((np.maximum(sizes, sizes.mean()) >= LARGE_BLOCK) & exact.split_ties)
        cuts = np.searchsorted(exact.first, np.arange(GROUPS) * count // GROUPS)
        edges = np.unique(np.r_[cuts, large, large + 1, len(sizes)])[:-1]
        members = np.add.reduceat(sizes, edges)
        bins = np.clip(members // 4, FEWEST_BINS, MOST_BINS)
        self.bins = np.where(np.isin(edges, large), bins, 1)
        self.first_bin = self.bins.cumsum() - self.bins
        self.group = exact.by_pair(np.arange(len(members)).repeat(members))
        self.weights = exact.pair_weights

    def __call__(self, distances: Floats) -> Floats:
        """The disparities of one map."""
        lengths = distances.ravel()
        weighted = lengths if self.weights is None else lengths * self.weights
        if self.bins.max() == 1:
            means = np.bincount(self.group, weighted) / self._group_weights
            return _take(_isotonic(means, self._group_weights)[None], self.group)[None]
        first, last = self._bins_of_pair
        places = lengths * last
        places *= 1 / lengths.max()
        bins = places.astype(np.intp)
        bins += first
        sizes = np.bincount(bins, self.weights)
        filled = np.flatnonzero(sizes > 0)
        means = np.bincount(bins, weighted)[filled] / sizes[filled]
        fitted = _isotonic(means, sizes[filled].astype(float))
        opens = np.searchsorted(filled, self.first_bin)
        low, high = fitted[opens], fitted[np.append(opens[1:], 0) - 1]
        return _clipped(distances[0], low[None], high[None], self.group)[None]

    @cached_property
    def _group_weights(self) -> Floats:
        return np.bincount(self.group, self.weights).astype(float)

    @cached_property
    def _bins_of_pair(self) -> tuple[Integers, Floats]:
        return self.first_bin[self.group], (self.bins - 1.0)[self.group]


def _clipped(distances: Floats, low: Floats, high: Floats, block: Integers) -> Floats:
    """Only a block's two ends are pooled with its neighbours, so the fit under primary ties
    clips its distances to the values at those ends, and no sort has to be undone."""
    disparities = _take(low, block)
    np.maximum(disparities, distances, out=disparities)
    return np.minimum(disparities, _take(high, block), out=disparities)


def _take(rows: Floats, columns: Integers) -> Floats:
    return rows.take(columns, axis=1, mode="clip")  # Clipping spares a check of every index.


def _isotonic_rows(values: Floats, weights: Floats | None, subject: Integers | None) -> Floats:
    """Each subject of each row in one call: lifted above the one before, none is pooled."""
    if len(values) == 1 and subject is None:
        return _isotonic(values[0], None if weights is None else weights.ravel())[None]
    run = np.arange(len(values))[:, None]
    if subject is not None:
        run = run * (subject[-1] + 1) + subject
    lift = run * (2 * values.max())
    if weights is not None:
        weights = np.broadcast_to(weights, values.shape).ravel()
    return np.asarray(_isotonic((values + lift).ravel(), weights).reshape(values.shape) - lift)


def _isotonic(values: Floats, weights: Floats | None) -> Floats:
    from scipy.optimize import isotonic_regression

    return np.asarray(isotonic_regression(values, weights=weights).x)
