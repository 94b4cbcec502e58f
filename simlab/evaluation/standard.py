"""A grading standard: for each grade, an interval of each indicator."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, Readable, as_floats
from simlab.errors import InputError

# The lecture's rule for the open ends of an indicator's lowest and highest intervals.
OPEN_BELOW, OPEN_ABOVE = 0.5, 3.0
MEETS = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Standard(Readable):
    """A checked standard. Build it with `Standard.from_intervals`."""

    edges: Floats
    """(grades + 1, indicators). Grade k runs from row k - 1 to row k, up or down."""
    grades: tuple[str, ...]
    indicators: tuple[str, ...]
    owners: Integers
    """(grades - 1, indicators): a boundary is the later grade's (1), the earlier's (-1), or 0."""
    is_open: Booleans
    """(2, indicators): whether the first and the last edge stand in for an end without a limit."""

    @classmethod
    def from_intervals(
        cls,
        low: ArrayLike,
        high: ArrayLike,
        *,
        has_low: ArrayLike = 0,
        has_high: ArrayLike = 0,
        grades: Sequence[str] | None = None,
        indicators: Sequence[str] | None = None,
    ) -> Standard:
        """Build a standard from the ends of its intervals.

        Parameters
        ----------
        low, high : array_like of shape (grades, indicators)
            NaN is an end that is not given. An inner one is then the neighbouring grade's. An open
            lowest interval begins at 0.5 times its bound, and an open highest one ends at 3 times.
        has_low, has_high : array_like, broadcast to that shape
            1 for an end that is included, -1 for one that is excluded, and 0 where the standard
            does not say. Such a boundary follows the indicator's other boundaries, or else belongs
            to the earlier grade.
        grades, indicators : sequence of str, optional
            Their names. By default 1, 2... and x1, x2...

        Returns
        -------
        Standard
            It has no gap and no overlap, and each indicator rises or falls steadily.
        """
        lows = as_floats(low, "low", ndim=2, allow_nan=True)
        highs = as_floats(high, "high", ndim=2, allow_nan=True)
        count, width = lows.shape
        levels = tuple(map(str, range(1, count + 1)) if grades is None else grades)
        names = tuple([f"x{j + 1}" for j in range(width)] if indicators is None else indicators)
        if not lows.shape == highs.shape == (len(levels), len(names)):
            raise InputError(
                f"low {lows.shape} and high {highs.shape} must each have a row for each of "
                f"{len(levels)} grades and a column for each of {len(names)} indicators."
            )
        if count < 2 or width < 1:
            raise InputError(
                f"A standard needs at least 2 grades and 1 indicator, but has {count} and {width}."
            )
        columns = [_edges(lows[:, j], highs[:, j], levels, name) for j, name in enumerate(names)]
        edges = np.column_stack(columns)
        has_low, has_high = np.where(
            np.isnan(np.stack([lows, highs])), 0, np.broadcast_arrays(has_low, has_high, lows)[:2]
        )
        rises = edges[-1] > edges[0]
        has_start, has_end = np.where(rises, [has_low, has_high], [has_high, has_low])
        later = has_start[1:] - has_end[:-1]
        later = np.where(later == 0, later.sum(axis=0), later)
        starts, ends = np.where(rises, [lows, highs], [highs, lows])
        return cls(edges, levels, names, np.sign(later), np.isnan([starts[0], ends[-1]]))

    def outside(self, cases: Floats) -> Booleans:
        """Find the values beyond a limit that the standard states. An open end has none.

        Parameters
        ----------
        cases : ndarray of shape (cases, indicators)
            The values.

        Returns
        -------
        ndarray of shape (cases, indicators)
            True for each such value.
        """
        along = self._along(cases)
        before, after = (along < -MEETS) & ~self.is_open[0], (along > 1 + MEETS) & ~self.is_open[1]
        return np.asarray(before | after)

    def classes(self, cases: Floats) -> Integers:
        """Class each value by its own indicator's intervals.

        Parameters
        ----------
        cases : ndarray of shape (cases, indicators)
            The values.

        Returns
        -------
        ndarray of shape (cases, indicators)
            From 1 to the number of grades. A value outside the standard takes the nearest.
        """
        boundaries = self._along(self.edges[1:-1]) + np.where(self.owners > 0, -MEETS, MEETS)
        return np.asarray(1 + (self._along(cases)[:, None] > boundaries).sum(axis=1))

    def depths(self, cases: Floats) -> Floats:
        """Measure how far each value lies into its class.

        Parameters
        ----------
        cases : ndarray of shape (cases, indicators)
            The values.

        Returns
        -------
        ndarray of shape (cases, indicators)
            0 at the earlier boundary and 1 at the later. It goes on beyond the outer edges.
        """
        edges, classes = self._along(self.edges), self.classes(cases)
        start, end = (np.take_along_axis(edges, k, axis=0) for k in (classes - 1, classes))
        return np.asarray((self._along(cases) - start) / np.maximum(end - start, MEETS))

    def _along(self, values: Floats) -> Floats:
        """On a scale from 0 at each indicator's first edge to 1 at its last."""
        return np.asarray((values - self.edges[0]) / (self.edges[-1] - self.edges[0]))


def _edges(low: Floats, high: Floats, grades: Sequence[str], name: str) -> Floats:
    """One indicator's edges from the first grade to the last."""
    for grade, start, end in zip(grades, low, high, strict=True):
        if start > end:
            raise InputError(
                f"'{name}', grade {grade}: the low end {start:g} is above the high end {end:g}. "
                "Swap them, even where the indicator falls with the grade."
            )
        if np.isnan(start) and np.isnan(end):
            raise InputError(f"'{name}', grade {grade} has no interval. Give at least one end.")
    if np.ptp(low) == 0 and np.ptp(high) == 0 and low[0] < high[0]:
        raise InputError(
            f"'{name}' is {low[0]:g} to {high[0]:g} in every grade, so it cannot tell the grades "
            "apart. Remove it from the standard, and check that range by itself."
        )
    # Work from the lowest values up, whichever grade holds them.
    first, last = (np.nanmean([low[row], high[row]]) for row in (0, -1))
    falls = first > last or (first == last and np.isnan(high[0]))
    order = slice(None, None, -1 if falls else 1)
    low, high, grades = low[order], high[order], grades[order]
    _check_order(low, high, grades, name)

    inner = np.where(np.isnan(high[:-1]), low[1:], high[:-1])
    _check_joins(inner, low[1:], grades, name)
    is_open = np.isnan([low[0], high[-1]])
    for row, rule, side in ((0, OPEN_BELOW, "low"), (-1, OPEN_ABOVE, "high")):
        if is_open[row] and inner[row] <= 0:
            raise InputError(
                f"'{name}', grade {grades[row]} has no {side} end. The rule for an open end, "
                f"{rule:g} times the bound, needs a positive bound, not {inner[row]:g}. "
                f"Give the {side} end."
            )
    outer = np.where(is_open, [OPEN_BELOW * inner[0], OPEN_ABOVE * inner[-1]], [low[0], high[-1]])
    edges = np.concatenate([outer[:1], inner, outer[1:]])
    if edges[0] == edges[-1]:
        raise InputError(f"'{name}' is {edges[0]:g} in every grade. Remove it from the standard.")
    return edges[order]


def _check_order(low: Floats, high: Floats, grades: Sequence[str], name: str) -> None:
    for ends in (low, high):
        given = np.flatnonzero(~np.isnan(ends))
        if (steps_back := np.flatnonzero(np.diff(ends[given]) < 0)).size:
            a, b = given[steps_back[0] : steps_back[0] + 2].tolist()
            raise InputError(
                f"'{name}' turns back between grades {grades[a]} and {grades[b]}. Each indicator "
                "must rise or fall steadily with the grade. Check the values and the rows' order."
            )


def _check_joins(ends: Floats, next_starts: Floats, grades: Sequence[str], name: str) -> None:
    for k, (end, start) in enumerate(zip(ends, next_starts, strict=True)):
        pair = f"grades {grades[k]} and {grades[k + 1]}"
        if np.isnan(end):
            raise InputError(f"'{name}' has no boundary between {pair}. Give one.")
        if abs(start - end) > MEETS * np.nanmax(np.abs(ends)):
            raise InputError(
                f"'{name}' has {'a gap' if start > end else 'an overlap'} between {pair}: one ends "
                f"at {end:.10g} and the other begins at {start:.10g}. Give both the same boundary, "
                f"as in {end:.10g} and >{end:.10g}."
            )
