"""Find the constant and derived traits, which make a covariance singular."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simlab.arrays import Booleans, Floats, Integers, Readable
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
    candidates = np.flatnonzero(varies)
    constant = tuple(np.flatnonzero(~varies).tolist())
    seen = ~np.isnan(rows)
    has_gaps = not seen.all()
    complete = rows[seen[:, varies].all(axis=1)] if has_gaps else rows
    if all(_plainly_independent(part, varies) for part in (complete, _core(complete, varies))):
        return Traits(candidates, constant, ())

    # With the gaps filled by means, the products are only a guide to which traits to try.
    means = rows.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
    products = scatter(np.where(seen, rows, means))
    order: list[int] = candidates.tolist()
    if names:
        order.sort(key=lambda column: bool(_NAMED_AS_DERIVED.search(names[column])))
    kept, derived = order[:1], []
    for column in order[1:]:
        sources, table, among = kept, rows, products
        if has_gaps:
            sources = _likeliest_sources(products, kept, column, seen)
            table = rows[seen[:, [*sources, column]].all(axis=1)]
            among = scatter(table)
        found = _derivation(table, among, sources, column)
        if not found and (core := _core(table, [*sources, column])) is not table:
            found, table = _derivation(core, scatter(core), sources, column), core
        if found:
            derived.append(found if table is rows else _with_exceptions(found, rows, table))
        else:
            kept.append(column)
    return Traits(np.array(sorted(kept), dtype=np.intp), constant, tuple(derived))


def _core(rows: Floats, columns: Booleans | list[int]) -> Floats:
    """A sample of the rows without those of most leverage; `rows` itself if none can be spared."""
    sample = rows[:: max(1, len(rows) // _ROWS_INSPECTED)]
    chosen = sample[:, columns]
    count = len(sample) - max(2, len(sample) // _TRIMMED)
    if count < chosen.shape[1] + 2 * _SPARE_ROWS:
        return rows
    centred = chosen - chosen.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
    inverse = np.linalg.inv(centred.T @ centred + _EXACT**2 * np.eye(chosen.shape[1]))
    leverage = np.einsum("ij,ij->i", centred @ inverse, centred)
    return sample[np.argsort(leverage)[:count]]


def _with_exceptions(found: Derived, rows: Floats, core: Floats) -> Derived:
    columns, weights = [found.column, *found.weights], [-1, *found.weights.values()]
    usual = core[:, columns] @ weights
    limit = max(6 * usual.std(), np.ptp(usual), 6 * _EXACT * core[:, found.column].std())
    broken = abs(rows[:, columns] @ weights - usual.mean()) > limit
    return replace(found, exceptions=tuple(np.flatnonzero(broken).tolist()))


def _plainly_independent(rows: Floats, columns: Booleans) -> bool:
    """The smallest eigenvalue of the correlations bounds every trait's unexplained share."""
    products = scatter(rows)[columns][:, columns]
    size = np.maximum(np.sqrt(np.diag(products)), np.finfo(float).tiny)
    return bool((np.linalg.eigvalsh(products / size / size[:, None]) > _ROUNDED**2).all())


def _regress(products: Floats, sources: list[int], column: int) -> tuple[Floats, float]:
    """Standardised coefficients of a column on others, and its unexplained share of variance."""
    chosen = products[np.ix_([*sources, column], [*sources, column])]
    size = np.sqrt(np.diag(chosen))
    correlations = chosen / size / size[:, None]
    among = correlations[:-1, :-1] + 1e-13 * np.eye(len(sources))
    coefficients: Floats = np.linalg.solve(among, correlations[:-1, -1]).astype(float)
    return coefficients, max(0.0, 1 - float(coefficients @ correlations[:-1, -1]))


def _likeliest_sources(products: Floats, kept: list[int], column: int, seen: Booleans) -> list[int]:
    """As many traits as leave enough complete rows to test on, the most telling first."""
    coefficients, _ = _regress(products, kept, column)
    order = np.array(kept)[np.argsort(-abs(coefficients), kind="stable")]
    complete = np.logical_and.accumulate(seen[:, [column, *order]], axis=1).sum(axis=0)[1:]
    enough = complete - np.arange(2, len(order) + 2) >= _SPARE_ROWS
    return sorted(order[enough].tolist())


def _derivation(rows: Floats, products: Floats, sources: list[int], column: int) -> Derived | None:
    size = np.sqrt(np.diag(products))
    sources = [source for source in sources if size[source] > 0]
    spare = len(rows) - 1 - len(sources)
    if not sources or spare < 1 or size[column] == 0:
        return None
    coefficients, unexplained = _regress(products, sources, column)
    # Both of these are in SDs of the column.
    remainder = np.sqrt(unexplained * (len(rows) - 1) / spare)
    if remainder > _EXACT:
        if remainder > _ROUNDED or spare < _SPARE_ROWS:
            return None
        involved = [*sources, column]
        steps = np.array([_resolution(rows[:, trait]) for trait in involved])
        steps *= np.sqrt(len(rows) - 1) / size[involved]
        rounding = np.linalg.norm(steps * np.append(coefficients, 1)) / np.sqrt(12)
        if remainder > (1 + 3 / np.sqrt(2 * spare)) * rounding:
            return None

    # Name only the sources whose removal would leave visibly more than the remainder.
    needed = list(sources)
    for source in np.array(sources)[np.argsort(abs(coefficients))].tolist():
        rest = [other for other in needed if other != source]
        if rest and np.sqrt(_regress(products, rest, column)[1]) <= 2 * max(remainder, _EXACT):
            needed = rest
    weights = _regress(products, needed, column)[0] * size[column] / size[needed]
    return Derived(column, dict(zip(needed, weights.tolist(), strict=True)))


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
