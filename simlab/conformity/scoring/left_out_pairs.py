"""A pair's conformity, measured against how far apart the reference's own pairs are.

Each pair is left out of S, by two rank-one downdates that need only the pair's distance and each
row's distance to the centre. For normal traits the exact law then applies. Real traits are seldom
normal, so the law only gives a first scale: the centre and both bounds are read from the
reference's own pairs, each left out in the same way.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.conformity.law import DistanceLaw, tails
from simlab.conformity.mahalanobis import squared_norms
from simlab.conformity.scoring.missing import information, whiten_observed
from simlab.conformity.scoring.prepare import Prepared
from simlab.conformity.scoring.replicates import allow_for_error
from simlab.conformity.scoring.sample import Sample, left_out_weight
from simlab.conformity.scoring.scores import (
    observed_distances,
    scaled_root,
)

_BATCH = 2**14
# The most rows whose pairs give the centre and the bounds.
_REFERENCE_ROWS = 500


def shared_traits(items: Floats) -> Integers:
    """For each pair, how many traits both have."""
    seen = (~np.isnan(items)).astype(np.float32)
    return np.asarray((seen @ seen.T)[np.triu_indices(len(seen), 1)], dtype=np.intp)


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


def condensed_distances(items: Floats, sample: Sample) -> Floats:
    """Each pair's squared distance, in the order of SciPy's `pdist`."""
    from scipy.spatial.distance import pdist

    if not np.isnan(items).any():
        return np.asarray(pdist((items - sample.centre) @ sample.root, "sqeuclidean"))
    parts = [observed_distances(items[a] - items[b], sample)[0] for _, a, b in _batches(len(items))]
    return np.concatenate(parts)


def _law(sample: Sample, traits: int, removed: int) -> DistanceLaw:
    """For a pair on so many `traits`, with `removed` of its two rows taken out of the sample."""
    rows = round((sample.dof - removed) * information(sample.gaps)) + 1
    return DistanceLaw(traits, max(rows, traits + 2))


def against_other_pairs(prepared: Prepared, distance: Floats, level: float) -> Floats:
    """(3, pairs): conformity and its bounds, not clipped."""
    items, sample = prepared.items, prepared.sample
    n, p = sample.rows.shape
    ratios = usual = _left_out(items, prepared.own, sample, distance)
    members = items
    if len(items) != n or n > _REFERENCE_ROWS or (prepared.own < 0).any():
        # Even steps through the rows' leverages keep the tails, whatever the rows' order.
        order = np.argsort(squared_norms((sample.rows - sample.centre) @ sample.root))
        count = min(n, _REFERENCE_ROWS)
        own = order[(2 * np.arange(count) + 1) * n // (2 * count)]
        members = np.where(sample.gaps[own], np.nan, sample.rows[own])
        usual = _left_out(members, own, sample, condensed_distances(members, sample))

    def scatter(rows: Floats) -> Floats | float:
        """How much more widely each pair's log ratio scatters than a complete pair's would."""
        if not np.isnan(rows).any():
            return 1.0
        widths = [np.ptp(np.log(_law(sample, k, 2).quantile([0.1, 0.9]))) for k in range(1, p + 1)]
        return np.asarray(np.append(np.nan, widths)[shared_traits(rows)] / widths[-1])

    centre, *bounds = _centre_and_bounds(
        usual ** (1 / scatter(members)), _law(sample, p, 2), n, level
    )
    estimates, power = np.empty((3, len(ratios))), scatter(items)
    for row, scale in zip(estimates, (centre, *(bound**power for bound in bounds)), strict=True):
        np.divide(ratios, -scale, out=row)
        row += 1
    if not (error := prepared.error):
        return estimates
    for span, a, b in _batches(len(items)):
        pooled, own = ((phi[a] + phi[b]) / 2 for phi in (error.pooled, error.own))
        real = error.surely_real(
            items[a] - items[b], error.variances[a] + error.variances[b], level
        )
        estimates[:, span] = allow_for_error(estimates[:, span], pooled, own, real, level)
    return error.in_order(scaled_root(distance, shared_traits(items), prepared), estimates)


def _centre_and_bounds(ratios: Floats, law: DistanceLaw, n: int, level: float) -> Floats:
    """The mean and the two quantiles of an unrelated pair's ratio, from those of n rows' pairs.

    One wild row is in 2/n of the pairs, and if every row has a twin, twins are 1/n of them. So each
    tail is read a little inside of that, and carried on to the `level` in the shape of the `law`.
    A few rows seldom show how long the upper tail is, hence the 1 + 3/n, which simulation chose.
    """
    low, high = tails(level)
    inner = [max(low, min(2 / n, 0.25)), 0.5, min(high, 1 - min(2.5 / n, 0.25))]
    ratios = ratios[ratios > 0] if (ratios > 0).any() else np.ones(1)
    read = np.log(np.quantile(ratios, inner, method="weibull"))
    at_inner, at_level = np.log(law.quantile([inner, [low, 0.5, high]]))
    stretch = (at_level - at_level[1])[::2] / (at_inner - at_inner[1])[::2] * [1, 1 + 3 / n]
    bounds = np.exp(read[1] + stretch * (read[::2] - read[1]))
    return np.append(np.minimum(ratios, bounds[1]).mean().clip(*bounds), bounds)


def _left_out(items: Floats, own: Integers, sample: Sample, distance: Floats) -> Floats:
    """Each pair's √d with its rows left out of S, over the exact law's mean of that."""
    inside, (n, p), worth = own >= 0, sample.rows.shape, information(sample.gaps)
    has_gaps, all_inside = np.isnan(items).any(), inside.all()
    centred, root = items - sample.centre, sample.root / np.sqrt(sample.dof)
    leverage = squared_norms(centred @ root)

    @cache
    def mean_root(traits: int, removed: int) -> float:
        """Of δ' W⁻¹ δ."""
        dof = sample.dof - removed
        return _law(sample, traits, removed).mean_root / dof**0.5 if traits else np.nan

    ratios = np.empty(len(distance))
    for span, a, b in _batches(len(items)):
        if has_gaps:
            gaps = np.isnan(centred[a] - centred[b])
            u, v = (whiten_observed(np.where(gaps, np.nan, centred[end]), root) for end in (a, b))
            apart, of_a, of_b = squared_norms(u - v), squared_norms(u), squared_norms(v)
        else:
            apart, of_a, of_b = distance[span] / sample.dof, leverage[a], leverage[b]
        left_out = _without_both(apart, of_a, of_b, n, worth)
        if all_inside and not has_gaps:
            ratios[span] = np.sqrt(left_out) / mean_root(p, 2)
            continue
        removed = inside[a].astype(np.intp) + inside[b]
        member, other = np.where(inside[a], (of_a, of_b), (of_b, of_a))
        weight = left_out_weight(n / (n - 1), member, worth)
        without_one = apart + weight * ((apart + member - other) / 2) ** 2
        traits = p - gaps.sum(axis=1) if has_gaps else p
        kinds, kind = np.unique(3 * traits + removed, return_inverse=True)
        means = np.array([mean_root(*divmod(k, 3)) for k in kinds.tolist()])
        ratios[span] = np.sqrt(np.choose(removed, (apart, without_one, left_out))) / means[kind]
    return ratios


def _without_both(apart: Floats, of_a: Floats, of_b: Floats, n: int, worth: float) -> Floats:
    """δ' W⁻¹ δ once both rows are out of W, from the same for δ and for each centred row.

    Without them W loses δδ'/2 and 2n/(n - 2)·mm', where m is their centred midpoint.
    """
    midpoint = (of_a + of_b) / 2 - apart / 4
    apart = apart + left_out_weight(2 * n / (n - 2), midpoint, worth) * ((of_a - of_b) / 2) ** 2
    return apart + left_out_weight(1 / 2, apart, worth) * apart**2
