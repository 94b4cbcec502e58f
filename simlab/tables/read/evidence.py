"""Whether a row's numbers are statistics of the rows above. A word is NaN here."""

from collections.abc import Callable
from functools import partial
from math import comb, gamma
from typing import Any

import numpy as np

from simlab.arrays import Floats

RECENT = 500
"""So many rows show a column's range and spread."""
CHANCE = 1e-3
SUMMARIES: dict[str, Callable[..., Any]] = {
    "total": np.nansum,
    "mean": np.nanmean,
    "sd": partial(np.nanstd, ddof=1),
    "median": np.nanmedian,
    "min": np.nanmin,
    "max": np.nanmax,
    "count": lambda data, axis: np.isfinite(data).sum(axis),
}


class Totals:
    """The columns' sums down to any row from `first` on, for a table that may be long."""

    def __init__(self, samples: Floats, first: int) -> None:
        self.samples, self.first, known = samples, first, ~np.isnan(samples)
        head = samples[:first].sum(axis=0, where=known[:first])
        self.sums = np.nancumsum(np.vstack([head, samples[first:]]), axis=0)
        self.counts = np.cumsum(np.vstack([known[:first].sum(axis=0), known[first:]]), axis=0)

    def luck(self, row: int, end: int) -> float:
        """How likely a sample is to come as near as `row` to the means, or sums, above `end`."""
        values, above = self.samples[row], self.samples[:end][-RECENT:]
        total, count = self.sums[end - self.first], self.counts[end - self.first]
        columns, mean, luck = ~np.isnan(values) & (count > 2), total / count, 1.0
        rounding = _rounding(values)
        for statistic, error in (mean, rounding), (total, rounding * np.sqrt(count)):
            near = columns & ((gap := np.abs(statistic - values)) <= error)
            if near.any() and near.sum() < max(columns.sum(), 2):
                near &= values > np.fmax.reduce(above) + error  # A sum may stand beside rates.
            if near.any():
                scale = np.nanstd(above, axis=0) + np.abs(statistic - mean)
                chances = np.fmin(2 * np.fmax(gap, rounding) / scale, 1)
                luck = min(luck, chances[near].prod() * comb(columns.sum(), near.sum()))
        return luck


def luck_of_last(samples: Floats) -> float:
    last = len(samples) - 1
    return Totals(samples, last).luck(last, last)


def subtotals(samples: Floats) -> list[int]:
    """Two or more rows that each hold the sums or means of the rows since the one before."""
    found: list[int] = []
    start = 0
    while True:
        totals = Totals(part := samples[start : start + RECENT, :12], 0)
        sums, counts = totals.sums[:-1], totals.counts[:-1]
        gaps = np.fmin(np.abs(sums / counts - part), np.abs(sums - part) / np.sqrt(counts))
        near = ~(gaps > _rounding(part)).any(axis=1)
        rows = (row for row in np.flatnonzero(near).tolist() if totals.luck(row, row) < CHANCE)
        if not (row := next(rows, 0)):
            return found if len(found) > 1 else []
        found.append(start + row)
        start += row + 1


def is_near(summary: str, values: Floats, above: Floats) -> bool:
    """Whether most values are about that summary. A total may sum only one column."""
    columns = ~np.isnan(values) & (np.isfinite(above).sum(axis=0) > 1)
    if not columns.any():
        return False
    data, own = above[:, columns], values[columns]
    spread = np.nanstd(data, axis=0, ddof=1)
    slack = _rounding(own) if summary in ("min", "max") else 0.1 * spread + 1e-3 * np.abs(own)
    close = np.abs(SUMMARIES[summary](data, axis=0) - own) <= slack
    sums_one = summary == "total" and (close & (own > np.nanmax(data, axis=0))).any()
    return bool(sums_one or close.mean() > 0.5)


def is_central(values: Floats, above: Floats) -> bool:
    """Whether they are nearer to the means than chance allows, as a weighted mean is.

    Correlated columns count once. Of five or more, one may be off, as a relative yield is.
    """
    data = above[-RECENT:]
    mean, spread = np.nanmean(above, axis=0), np.nanstd(data, axis=0)
    gaps = np.hypot(values - mean, _rounding(values) / 2) / spread
    known = np.isfinite(gaps)
    nearest = np.argsort(gaps)[: known.sum() - (known.sum() > 4)]
    if len(nearest) < 2 or gaps[nearest].max() > 0.25:
        return False
    scaled = np.nan_to_num((data - mean) / spread)[:, nearest]
    variances = np.linalg.svd(scaled, compute_uv=False) ** 2 / len(data)
    variances = variances[variances > 0.02]
    # The chance of a ball of that radius, at the peak of a normal density.
    radius, half = np.linalg.norm(gaps[nearest]), len(variances) / 2
    return bool((radius**2 / 2) ** half / gamma(half + 1) / np.sqrt(variances.prod()) < CHANCE)


def is_a_summary(values: Floats, above: Floats) -> bool:
    """Whether they are one of the `SUMMARIES` in every column, to their last digit."""
    data, own = above[-RECENT:, ~np.isnan(values)], values[~np.isnan(values)]
    rounding = _rounding(own)
    if len(own) < 2 or not np.fmin(2 * rounding / np.nanstd(data, axis=0), 1).prod() < 0.05:
        return False
    return any((np.abs(f(data, axis=0) - own) <= rounding).all() for f in SUMMARIES.values())


def share_outside(values: Floats, above: Floats, deviations: float = 0) -> float:
    """The share of the numbers that are out of the range above, and so far from its mean."""
    columns = ~np.isnan(values) & ~np.isnan(above[-RECENT:]).all(axis=0)
    if not columns.any():
        return 0.0
    data, own = above[-RECENT:, columns], values[columns]
    beyond = (own < np.fmin.reduce(data)) | (own > np.fmax.reduce(data))
    if deviations and beyond.any():
        beyond &= np.abs(own - np.nanmean(data, axis=0)) >= deviations * np.nanstd(data, axis=0)
    return float(beyond.mean())


def share_small(values: Floats, above: Floats, deviations: float = 6) -> float:
    """The share of the numbers that could be spreads: under half of all above, and so many SDs."""
    data, own = above[-RECENT:, ~np.isnan(values)], values[~np.isnan(values)]
    most = np.fmin(np.fmin.reduce(data) / 2, deviations * np.nanstd(data, axis=0))
    return float(((own > 0) & (own < most)).sum() / max(len(own), 1))


def _rounding(values: Floats) -> Floats:
    decimals = np.sum([np.round(values, digits) != values for digits in range(10)], axis=0)
    return np.asarray(0.51 * 10.0**-decimals + 1e-9 * np.abs(values))
