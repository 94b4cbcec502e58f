"""Find the constant and derived traits, which make a covariance singular."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from simlab.arrays import Floats, Integers, Readable
from simlab.conformity.mahalanobis import scatter

# What is left of a trait after regression on others, as a share of its SD. Below the first limit
# it is derived. Below the second it is derived if rounding explains the remainder.
_EXACT = 1e-5
_ROUNDED = 0.1
# A fit with fewer spare rows than this can be that close by chance.
_SPARE_ROWS = 4
# A few mistyped rows hide a derivation, so it is also sought without one row in twenty.
_TRIMMED = 20
_ROWS_INSPECTED = 2000
# Where few rows are complete, a rule is sought among this many sources.
_LIKELIEST = 20
_TINY = 1e-150
# A trait with fewer steps between its values is a grade or a flag, and no rounded measurement.
_FEWEST_STEPS = 4
# The numbers cannot tell a = b + c from c = a - b, but a name often can.
_NAMED_AS_DERIVED = re.compile(
    r"break.?down|set.?back|consistency|total|diff|(?<![a-z])(?:sum|mean|average|range|net|bd|sb)v?"
    r"(?![a-z])|崩解|衰减|稀懈|消减|回复|回生|反弹|总|合计|平均|差|сумма|итого|всего|разн|средн",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False, repr=False)
class Derived(Readable):
    """A column that equals a weighted sum of others, plus a constant."""

    column: int
    weights: dict[int, float]
    exceptions: tuple[int, ...] = ()
    """The few rows that break the rule, which are probably mistyped."""


@dataclass(frozen=True, eq=False, repr=False)
class Traits(Readable):
    """Which columns were used, and why the others were not."""

    kept: Integers
    constant: tuple[int, ...]
    derived: tuple[Derived, ...]

    @property
    def count(self) -> int:
        """How many columns there were."""
        return len(self.kept) + len(self.constant) + len(self.derived)


def screen_traits(rows: Floats, *, names: Sequence[str] | None = None) -> Traits:
    """Keep each column that varies in a way of its own.

    Columns are tried from left to right, but those named like a sum or a difference go last.

    Parameters
    ----------
    rows : ndarray of shape (n, p)
        NaN is a missing value.
    names : sequence of p str, optional

    Returns
    -------
    Traits
        The columns kept, those that are constant, and the rule behind each derived one.
    """
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    varies = high - low > 1e-13 * np.maximum(abs(low), abs(high))
    order: list[int] = np.flatnonzero(varies).tolist()
    if names:
        order.sort(key=lambda column: bool(_NAMED_AS_DERIVED.search(names[column])))
    gaps = np.isnan(rows)
    complete = rows[~gaps[:, varies].any(axis=1)] if gaps.any() else rows
    if complete is rows or len(complete) >= max(len(rows) / 2, len(order) + 2 * _SPARE_ROWS):
        derived = list(_derived(complete, order, rows))
    else:
        derived = list(_derived_despite_gaps(rows, order))
    kept = np.setdiff1d(np.flatnonzero(varies), [found.column for found in derived])
    return Traits(kept, tuple(np.flatnonzero(~varies).tolist()), tuple(derived))


class _Regressions:
    """Regressions of one column on a growing list of sources, each in O(p²).

    `inverse` is the inverse of the Cholesky factor of the sources' correlations.
    """

    def __init__(self, rows: Floats) -> None:
        products = scatter(rows)
        self.rows, self.size = rows, np.sqrt(np.diag(products)).clip(_TINY)
        self.correlations = products / self.size / self.size[:, None]
        self.inverse = np.zeros_like(products)
        self.sources: list[int] = []

    def fit(self, column: int) -> tuple[Floats, float]:
        """The standardised coefficients, and the column's unexplained share of variance."""
        inverse = self.inverse[: len(self.sources), : len(self.sources)]
        explained = inverse @ self.correlations[column, self.sources]
        return explained @ inverse, max(1 - float(explained @ explained), 1e-13)

    def add(self, column: int) -> None:
        (coefficients, unexplained), k = self.fit(column), len(self.sources)
        self.inverse[k, : k + 1] = np.append(-coefficients, 1) / np.sqrt(unexplained)
        self.sources.append(column)

    def most_telling(self, column: int) -> list[int]:
        """The sources, by the size of their t statistics."""
        errors = np.linalg.norm(self.inverse[: len(self.sources), : len(self.sources)], axis=0)
        return [self.sources[j] for j in np.argsort(-abs(self.fit(column)[0]) / errors)]


def _derived(complete: Floats, order: list[int], rows: Floats) -> Iterator[Derived]:
    """Try each column on those kept before it, in the `complete` rows and in their core."""
    tables = [_Regressions(table) for table in (complete, *_core(complete, order))]
    step = cache(lambda column: _resolution(complete[:, column]))
    for column in order:
        for table in tables:
            if found := _derivation(table, column, step):
                yield found if table.rows is rows else _with_exceptions(found, rows, table.rows)
                break
        else:
            for table in tables:
                table.add(column)


def _derived_despite_gaps(rows: Floats, order: list[int]) -> Iterator[Derived]:
    """Where few rows are complete, try each column on its likeliest sources alone."""
    seen = ~np.isnan(rows)
    guide = _Regressions(np.where(seen, rows, np.nansum(rows, axis=0) / seen.sum(axis=0).clip(1)))
    for column in order:
        likeliest = guide.most_telling(column)[:_LIKELIEST]
        left = np.logical_and.accumulate(seen[:, [column, *likeliest]], axis=1).sum(axis=0)
        count = np.sum(left[1:] - np.arange(2, len(left) + 1) >= _SPARE_ROWS)
        tried = [*likeliest[:count], column]
        part = rows[:, tried]
        rules = _derived(part[seen[:, tried].all(axis=1)], [*range(count + 1)], part)
        if count and (found := next((rule for rule in rules if rule.column == count), None)):
            weights = {tried[source]: weight for source, weight in found.weights.items()}
            yield Derived(column, dict(sorted(weights.items())), found.exceptions)
        else:
            guide.add(column)


def _core(rows: Floats, columns: list[int]) -> list[Floats]:
    """A sample of the rows without those of most leverage, if any can be spared."""
    sample = rows[:: max(1, len(rows) // max(_ROWS_INSPECTED, 2 * len(columns)))]
    count = len(sample) - max(2, len(sample) // _TRIMMED)
    if count < len(columns) + 2 * _SPARE_ROWS:
        return []
    centred = sample[:, columns] - sample[:, columns].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0).clip(_TINY)
    inverse = np.linalg.inv(centred.T @ centred + _EXACT**2 * np.eye(len(columns)))
    leverage = np.einsum("ij,ij->i", centred @ inverse, centred)
    return [sample[np.argsort(leverage)[:count]]]


def _with_exceptions(found: Derived, rows: Floats, core: Floats) -> Derived:
    columns, weights = [found.column, *found.weights], [-1, *found.weights.values()]
    usual = core[:, columns] @ weights
    limit = max(6 * usual.std(), np.ptp(usual), 6 * _EXACT * core[:, found.column].std())
    broken = abs(rows[:, columns] @ weights - usual.mean()) > limit
    return replace(found, exceptions=tuple(np.flatnonzero(broken).tolist()))


def _derivation(table: _Regressions, column: int, step: Callable[[int], float]) -> Derived | None:
    """The rule behind a column, if its sources leave no more of it than rounding would."""
    dof, size = len(table.rows) - 1, table.size
    spare = dof - len(table.sources)
    if spare < 1:
        return None
    coefficients, unexplained = table.fit(column)
    # Both of these are in SDs of the column.
    remainder = np.sqrt(unexplained * dof / spare)
    if remainder > _EXACT:
        if remainder > _ROUNDED or spare < _SPARE_ROWS:
            return None
        involved = [*table.sources, column]
        steps = np.array([step(trait) for trait in involved]) * np.sqrt(dof) / size[involved]
        rounding = np.linalg.norm(steps * np.append(coefficients, 1)) / np.sqrt(12)
        if remainder > (1 + 3 / np.sqrt(2 * spare)) * rounding:
            return None

    # Name only as many sources as it takes to leave little more than the remainder.
    telling = table.most_telling(column)
    among = table.correlations[np.ix_(telling, telling)] + 1e-11 * np.eye(len(telling))
    with_column = table.correlations[column, telling]
    left = 1 - np.cumsum(np.linalg.solve(np.linalg.cholesky(among), with_column) ** 2)
    k = 1 + np.sum(left[:-1] > (2 * max(remainder, _EXACT)) ** 2)
    weights = np.linalg.solve(among[:k, :k], with_column[:k]) * size[column] / size[telling[:k]]
    return Derived(column, dict(sorted(zip(telling[:k], weights.tolist(), strict=True))))


def _resolution(values: Floats) -> float:
    """The step that the values were rounded to, in any unit, or 0 if they show none.

    This is Euclid's algorithm on the gaps between values, so it does not rely on decimals.
    """
    levels = np.unique(values[:_ROWS_INSPECTED])
    gaps = np.diff(levels)
    noise = 4 * np.spacing(abs(levels).max())
    gaps = np.sort(gaps[gaps > noise])
    if gaps.size < _FEWEST_STEPS:
        return 0.0
    step, error = gaps[0], noise
    while step > 100 * error:
        multiples = np.rint(gaps / step)
        left = abs(gaps - multiples * step)
        off = np.flatnonzero(left > noise + multiples * error)
        if not off.size:
            return float(step)
        step, error = left[off[0]], noise + multiples[off[0]] * error
    return 0.0
