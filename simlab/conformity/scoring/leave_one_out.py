"""Conformity to a standard, measured against how far the reference rows lie from it.

The exact law holds for a standard that is a random member of the population, and a user's
standard rarely is. So we condition on it. qᵢ is reference row i's distance to the standard with
that row left out of S, and dᵢ is the scored row's distance under the same covariance. An unrelated
row would be one more draw like the qᵢ, and mixing multiplies its distance by (1 - λ)². So
r = 1 - mean√d / mean√q, and a t prediction interval for log q bounds λ. It is taken on
log(qᵢ/dᵢ), so that the change of covariance cancels; far from the population that change would
otherwise swamp the rows' own scatter.

No covariance is refitted. In coordinates where the sums of products are the identity, leaving out
the centred row z adds w·(u·z)(v·z) to each product u·v, with w = k/(1 - k|z|²) and k = n/(n - 1)
(Sherman-Morrison). The degrees of freedom cancel between d and q.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.conformity.law import tails
from simlab.conformity.mahalanobis import batches, squared_norms
from simlab.conformity.scoring.missing import information, patterns, unseen_distance
from simlab.conformity.scoring.sample import Sample, left_out_weight

# A row this many times farther or nearer than the median does not count among the qᵢ: a typing
# error would otherwise lift every score, and the standard's own row has no logarithm.
_FARTHEST, _NEAREST = 10.0, 1e-3
# A small reference is handled exactly. In a large one, only the rows of most leverage are left out
# one by one, since each of the rest changes a distance by about 1/n.
_FEW_ROWS, _SINGLED_OUT = 300, 32
_PAIRS_LEFT_OUT, _SLIGHT = 4_000_000, 1e-3
# Reference rows used for each pattern of gaps, of which a large table has very many.
_ROWS_PER_PATTERN = 2000
_REFITTED = 8
# Gives a distance of zero a logarithm, and is lost beside any other.
_TINY = 1e-200


def against_standard(
    items: Floats, standard: Floats, sample: Sample, own: Integers, level: float
) -> Floats:
    """(3, items): conformity and its bounds, not clipped. `own` is each item's sample row."""
    results = _by_pattern(items, standard, sample, own, level)
    if sample.gaps.any():
        # An outlier shapes the filled cells so much that only a refit can leave it out.
        leverage = squared_norms((sample.rows - sample.centre) @ sample.root) / sample.dof
        odds = leverage / np.maximum(1 - leverage, _TINY)
        outlying = np.flatnonzero(odds > max(3 * np.median(odds), 0.25))
        for row in np.intersect1d(outlying[np.argsort(-odds[outlying])[:_REFITTED]], own).tolist():
            if others := sample.without(row):
                these = own == row
                outside = np.full(these.sum(), -1)
                results[:, these] = _by_pattern(items[these], standard, others, outside, level)
    return results


def _by_pattern(
    items: Floats, standard: Floats, sample: Sample, own: Integers, level: float
) -> Floats:
    results = np.full((3, len(items)), np.nan)
    whole = _Lengths.of(sample, np.where(np.isnan(standard), sample.centre, standard))
    for members, seen in patterns(np.isnan(items) | np.isnan(standard)):
        if not seen.any():
            continue
        places = own[members]
        # A slice takes no copy of a large, complete table.
        chosen: Integers | slice = slice(None)
        if not seen.all() and len(sample.rows) > _ROWS_PER_PATTERN:
            spaced = np.linspace(0, len(sample.rows) - 1, _ROWS_PER_PATTERN).astype(np.intp)
            chosen = np.union1d(spaced, places[places >= 0])
            places = np.where(places >= 0, np.searchsorted(chosen, places), -1)
        lengths = whole if seen.all() else whole.on(seen, chosen)
        distances = _ReferenceDistances(sample, lengths, sample.gaps[chosen][:, seen], level)
        inside = places >= 0
        if inside.any():
            results[:, members[inside]] = distances.of_members(places[inside])
        outsiders = members[~inside]
        for batch in batches(len(outsiders), 2 * _SINGLED_OUT):
            rows = items[outsiders[batch]]
            results[:, outsiders[batch]] = distances.of_outsiders(
                np.where(seen, rows, whole.standard)
            )
    return results


class _Lengths(NamedTuple):
    """Whitened by `root`, row i is zᵢ from the centre and aᵢ from the standard."""

    rows: Floats
    centre: Floats
    standard: Floats
    root: Floats
    products: Floats
    """(3, rows): |zᵢ|², |aᵢ|² and aᵢ·zᵢ."""

    @classmethod
    def of(cls, sample: Sample, standard: Floats) -> _Lengths:
        given = sample.rows, sample.centre, standard, sample.root / np.sqrt(sample.dof)
        return cls(*given, _products(*given))

    def on(self, traits: Booleans, chosen: Integers | slice) -> _Lengths:
        """On some traits alone: projecting the others out needs no new factorisation."""
        basis = np.linalg.qr(self.root[~traits].T).Q
        given, lost = (self.rows[chosen], self.centre, self.standard), self.root @ basis
        products = self.products[:, chosen] - _products(*given, lost)
        # The standard's own row must stay at exactly zero.
        products[1, products[1] < 1e-12 * self.products[1, chosen]] = 0
        return _Lengths(*given, self.root - lost @ basis.T, products)


def _products(rows: Floats, centre: Floats, standard: Floats, root: Floats) -> Floats:
    products, offset = np.empty((3, len(rows))), (standard - centre) @ root
    for batch in batches(len(rows), min(len(centre), 64)):
        a = (rows[batch] - standard) @ root
        z = a + offset
        products[:, batch] = squared_norms(z), squared_norms(a), np.einsum("ij,ij->i", a, z)
    return products


class _ReferenceDistances:
    """The reference rows' distances to the standard, on one set of traits."""

    def __init__(self, sample: Sample, lengths: _Lengths, gaps: Booleans, level: float) -> None:
        self.n, self.level = len(sample.rows), level
        self.rows, self.centre, self.standard, self.root, products = lengths
        self.leverage, self.plain, self.along = products
        self.information = information(gaps)
        self.unseen, self.widening = unseen_distance(gaps, sample.dof)
        self.weight = self._weight(self.leverage, self.n)
        self.q = self.plain + self.weight * self.along**2
        self.roots = np.sqrt(self.q + self.unseen)
        self.counted = _typical(self.roots, self.plain > 0)
        self.count = self.counted.sum()
        self.mean_root = self.roots.mean(where=self.counted)
        logs = np.log(self.roots[self.counted])
        self.mean_log, self.squares = logs.mean(), logs.var() * self.count

    def _weight(self, leverage: Floats, n: int) -> Floats:
        return left_out_weight(n / (n - 1), leverage, self.information)

    @cached_property
    def centred(self) -> Floats:
        return self.rows - self.centre

    @cached_property
    def _downdates(self) -> tuple[Floats, Floats, Floats]:
        """√w·z and the centred log √q of the rows of most leverage; the mean w·zz' of the rest."""
        counted = np.flatnonzero(self.counted)
        order = counted[np.argsort(-self.leverage[counted], kind="stable")]
        few_to_spare = len(self.rows) - len(self.root) <= _FEW_ROWS
        single, rest = np.split(order, [len(order) if few_to_spare else _SINGLED_OUT])

        def scaled(rows: Integers) -> Floats:
            return np.asarray(
                (self.rows[rows] - self.centre) @ self.root * np.sqrt(self.weight[rows, None])
            )

        pooled, rest = np.zeros_like(self.root), np.sort(rest)
        for batch in batches(len(rest), len(self.root)):
            part = scaled(rest[batch])
            pooled += part.T @ part / len(rest)
        return scaled(single).T, np.log(self.roots[single]) - self.mean_log, pooled

    def of_outsiders(self, rows: Floats) -> Floats:
        """Score rows that are no part of the reference."""
        directions, log_q, pooled = self._downdates
        rest = self.count - len(log_q)
        u = (rows - self.standard) @ self.root
        # √dᵢ over a common size, which is the root mean square of the pooled rows' √dᵢ.
        plain = squared_norms(u) + _TINY
        common = plain + np.einsum("ij,ij->i", u @ pooled, u)
        relative = np.sqrt((plain[:, None] + (u @ directions) ** 2) / common[:, None])
        log_d = np.log(relative)
        mean_log = log_d.sum(axis=1) / self.count
        squares = self.squares - 2 * log_d @ log_q + squared_norms(log_d) - self.count * mean_log**2
        return self._estimates(
            np.sqrt(common) * (relative.sum(axis=1) + rest) / self.count / self.mean_root,
            np.log(common) / 2 + mean_log - self.mean_log,
            squares,
            self.count,
        )

    def of_members(self, places: Integers) -> Floats:
        """Score rows of the reference: all exactly, or in a large one those of most leverage."""
        root = np.sqrt(self.q[places] + _TINY)
        results = self._estimates(
            root / self.mean_root, np.log(root) - self.mean_log, self.squares, self.count
        )
        size, exact = len(self.q), np.arange(len(places))
        if size**2 > _PAIRS_LEFT_OUT:
            exact = np.flatnonzero(self.leverage[places] > _SLIGHT)
            exact = exact[np.argsort(-self.leverage[places[exact]], kind="stable")[:_SINGLED_OUT]]
        for batch in batches(len(exact), 4 * size):
            results[:, exact[batch]] = self._leaving_out(places[exact[batch]])
        return results

    def _leaving_out(self, j: Integers) -> Floats:
        """Score each row j with the reference less that row: arrays are (j, i)."""
        shift = 1 / (self.n - 1)
        weight, leverage, along = self.weight[j, None], self.leverage[j, None], self.along[j, None]
        ends = np.array([self.centred[j], self.rows[j] - self.standard])
        cross, gap_j_on_row = ends @ self.root @ self.root.T @ self.centred.T
        # Without row j the mean moves, so that row i, centred, becomes zᵢ + shift·zⱼ.
        row_on_j = cross + shift * leverage
        gap_on_j = cross - (leverage - along)
        gap_j_on_row += shift * along
        second = self._weight(
            self.leverage + shift * (cross + row_on_j) + weight * row_on_j**2, self.n - 1
        )
        q = self.plain + weight * gap_on_j**2 + self.unseen
        q += second * (self.along + shift * gap_on_j + weight * gap_on_j * row_on_j) ** 2
        d = self.q[j, None] + second * (gap_j_on_row + weight * along * row_on_j) ** 2
        others = (self.plain > 0) & (np.arange(len(self.q)) != j[:, None])
        root_q, root_d = np.sqrt(q + _TINY), np.sqrt(d + _TINY)
        counted = _typical(root_q, others)
        count = counted.sum(axis=1)
        logs = np.log(root_d / root_q) * counted
        mean_log = logs.sum(axis=1) / count.clip(1)
        squares = squared_norms((logs - mean_log[:, None]) * counted)
        # A row that alone differs from the standard is itself the typical one.
        ratio = ((root_d * counted).sum(axis=1) + _TINY) / ((root_q * counted).sum(axis=1) + _TINY)
        return self._estimates(ratio, mean_log, squares, count)

    def _estimates(self, ratio: Floats, mean_log: Floats, squares: Any, count: Any) -> Floats:
        """From mean√d / mean√q, and the mean and centred sum of squares of log √(dᵢ/qᵢ)."""
        from scipy.special import stdtrit

        worth = np.maximum(count * self.information, 2)
        sd = np.sqrt(np.maximum(squares, 0) / np.maximum(count - 1, 1) * (1 + 1 / worth))
        reach = stdtrit(worth - 1, tails(self.level)[1]) * sd * self.widening
        # Fewer than two rows show no scatter, so the interval spans everything.
        reach = np.where(count < 2, 30.0, reach)
        shares = [ratio, np.exp(mean_log + reach), np.exp(mean_log - reach)]
        return np.asarray(1 - np.array(shares, dtype=float))


def _typical(roots: Floats, among: Booleans) -> Booleans:
    """Those of `among` that are neither far above nor far below their median, on the last axis."""
    middle = roots.shape[-1] - max((among.sum(axis=-1).min() + 1) // 2, 1)
    median = np.partition(np.where(among, roots, 0), middle, axis=-1)[..., middle, None]
    return np.asarray(among & (roots <= _FARTHEST * median) & (roots >= _NEAREST * median))
