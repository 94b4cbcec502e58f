"""Iterative screen regression (ISR), which finds a few effects among markers and their products.

It follows the outline in Luo & Gu (doi:10.1101/2020.10.16.336180): passes that add terms at a loose
threshold alternate with passes that prune at a strict one, first over main effects and then over
all products of two, and the best model by a penalised F is kept. The thresholds and the form of
the penalty are ours.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Seed, as_floats
from simlab.errors import InputError
from simlab.frames import Frame, Tabular, frame

type Term = tuple[int, ...]
"""Marker columns whose product is the term: () is the intercept, (i,) a main effect."""

MAX_MARKERS = 5000
_CANDIDATES = 40
_ADDED_PER_PASS = 15
_MAX_PASSES = 50


@dataclass(frozen=True, eq=False, repr=False)
class Screened(Tabular):
    """The terms that a screen regression kept."""

    effects: dict[Term, float]
    """The least-squares estimate of each term kept, the intercept first."""
    rss: float
    passes: int

    def to_frame(self) -> Frame:
        """Each term's estimate, under a name such as X35*X280, which counts markers from 1."""
        names = ["*".join(f"X{j + 1}" for j in term) or "intercept" for term in self.effects]
        return frame({"estimate": list(self.effects.values())}, names)


def screen_regression(
    markers: ArrayLike, y: ArrayLike, *, loose: float = 0.01, strict: float = 0.01
) -> Screened:
    """Regress a trait on those markers, and products of two markers, that matter.

    Parameters
    ----------
    markers : array_like of shape (n, m)
    y : array_like of shape (n,)
    loose : float
        The significance level at which a term enters.
    strict : float
        A term stays at this level divided by the number of terms of its kind. So about `strict`
        false terms of each kind stay in a model.

    Returns
    -------
    Screened
        `effects` has the least-squares estimate of each term kept.

    References
    ----------
    Luo & Gu, doi:10.1101/2020.10.16.336180.

    Examples
    --------
    >>> x, y = simulate_markers({(3,): 2, (5, 8): 1}, individuals=200, markers=30, noise=1, rng=0)
    >>> screen_regression(x, y).to_frame().index.tolist()
    ['intercept', 'X4', 'X6*X9']
    """
    from scipy.special import fdtri

    x, y = as_floats(markers, "markers", ndim=2), as_floats(y, "y", ndim=1)
    n, m = x.shape
    if len(y) != n or n < 10 or not 2 <= m <= MAX_MARKERS:
        raise InputError(
            f"markers is {n} x {m} and y has {len(y)} values. Give 10 rows or more, as many "
            f"values of y, and 2 to {MAX_MARKERS} markers."
        )
    if not (0 < loose < 1 and 0 < strict < 1):
        raise InputError(f"loose is {loose} and strict {strict}. Both must lie between 0 and 1.")
    if np.ptp(y) == 0:
        raise InputError("y does not vary, so there is nothing to explain.")
    enter, *stay = fdtri(1, n - 2, 1 - np.array([loose, strict / m, strict / (m * (m - 1) / 2)]))
    search = _Search(x, y - y.mean(), enter, stay)

    best: list[Term] = []
    passes = 0
    for with_products in (False, True):
        terms = best
        visited: list[list[Term]] = []
        while terms not in visited and len(visited) < _MAX_PASSES:
            visited.append(terms)
            terms = search.prune(search.add(terms, with_products))
        best = max(visited, key=search.penalised_f)
        passes += len(visited)

    design = term_columns(x, [(), *best])
    size = np.linalg.norm(design, axis=0)
    estimates = np.linalg.lstsq(design / size, y)[0] / size
    rss = float(np.sum((y - design @ estimates) ** 2))
    return Screened(dict(zip([(), *best], estimates.tolist(), strict=True)), rss, passes)


def parse_term(name: str, markers: int) -> Term:
    """The columns of a `name` such as X20 or X35*X280, which counts the `markers` from 1."""
    if name == "intercept":
        return ()
    if not (match := re.fullmatch(r"X([0-9]+)(?:\*X([0-9]+))?", name)):
        raise InputError(f"'{name}' is no term. Write intercept, X20 or X35*X280.")
    term = tuple(sorted(int(number) - 1 for number in match.groups() if number))
    if len(set(term)) < len(term) or term[0] < 0 or term[-1] >= markers:
        raise InputError(f"'{name}' must name different markers, from X1 to X{markers}.")
    return term


def term_columns(markers: Floats, terms: Sequence[Term]) -> Floats:
    """(n, terms): the design matrix."""
    columns = np.ones((len(terms), len(markers)))
    for column, term in zip(columns, terms, strict=True):
        for marker in term:
            column *= markers[:, marker]
    return columns.T


def simulate_markers(
    effects: dict[Term, float], *, individuals: int, markers: int, noise: float, rng: Seed = None
) -> tuple[Floats, Floats]:
    """Unlinked markers coded ±1, and a trait that has these effects and normal noise."""
    rng = np.random.default_rng(rng)
    x = 2.0 * rng.integers(2, size=(individuals, markers), dtype=np.bool_) - 1
    y = term_columns(x, list(effects)) @ list(effects.values())
    return x, y + noise * rng.standard_normal(individuals)


class _Search:
    """Passes over one data set. Centring y and the terms stands for the intercept."""

    def __init__(self, x: Floats, y: Floats, enter: float, stay: list[float]) -> None:
        self.x, self.y, self.enter, self.stay = x, y, enter, stay
        # Single precision is ample for a shortlist, which is then tested in full precision.
        centred = x - x.mean(axis=0)
        spread = np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
        self.standardised = (centred / spread).astype(np.float32)
        self.floor = 1e-20 * float(y @ y)

    def _columns(self, terms: list[Term]) -> Floats:
        columns = term_columns(self.x, terms)
        columns -= columns.mean(axis=0)
        return np.asarray(columns / np.linalg.norm(columns, axis=0).clip(np.finfo(float).tiny))

    def _residual(self, terms: list[Term]) -> tuple[Floats, Floats]:
        basis = np.linalg.qr(self._columns(terms)).Q.astype(float)
        return self.y - basis @ (self.y @ basis), basis

    def _shortlist(self, residual: Floats, with_products: bool) -> list[Term]:
        """The terms most correlated with the residual r. Z' diag(r) Z scores all the pairs."""
        z = self.standardised
        weights = (residual / np.linalg.norm(residual)).astype(np.float32)
        terms: list[Term] = [(i,) for i in _largest(abs(weights @ z))]
        if with_products:
            scores = np.triu(abs((z.T * weights) @ z), 1)
            # The best pairs must lie in the rows that have the best maxima.
            rows = _largest(scores.max(axis=1))
            places = (divmod(place, len(scores)) for place in _largest(scores[rows].ravel()))
            terms += [(rows[row], j) for row, j in places if rows[row] < j]
        return terms

    def add(self, terms: list[Term], with_products: bool) -> list[Term]:
        """Forward selection from the shortlist, at the loose threshold."""
        residual, basis = self._residual(terms)
        if residual @ residual <= self.floor:
            return terms
        shortlist = self._shortlist(residual, with_products)
        columns = self._columns(shortlist)
        columns -= basis @ (basis.T @ columns)
        among, with_y, rss = columns.T @ columns, residual @ columns, float(residual @ residual)
        terms = list(terms)
        for _ in range(min(_ADDED_PER_PASS, len(self.y) // 2 - len(terms))):
            left = among.diagonal()
            gains = np.where(left > 1e-8, with_y**2 / left.clip(1e-8), 0)
            k = gains.argmax()
            rss = max(rss - gains[k], self.floor)
            if gains[k] * (len(self.y) - len(terms) - 2) <= self.enter * rss:
                break
            terms.append(shortlist[k])
            slopes = among[k] / left[k]
            with_y, among = with_y - slopes * with_y[k], among - np.outer(slopes, among[k])
        return terms

    def prune(self, terms: list[Term]) -> list[Term]:
        """Backward elimination, at the strict threshold."""
        columns = self._columns(terms)
        inverse = np.linalg.inv(columns.T @ columns)
        estimates = inverse @ (self.y @ columns)
        rss = max(float(np.sum((self.y - columns @ estimates) ** 2)), self.floor)
        limits = np.array([self.stay[len(term) - 1] for term in terms])
        kept = np.ones(len(terms), dtype=bool)
        while kept.any():
            losses = np.where(kept, estimates**2 / np.where(kept, inverse.diagonal(), 1), np.inf)
            k = (losses / limits).argmin()
            if losses[k] * (len(self.y) - kept.sum() - 1) >= limits[k] * rss:
                break
            rss, kept[k] = rss + losses[k], False
            slopes = inverse[k] / inverse[k, k]
            estimates, inverse = (
                estimates - slopes * estimates[k],
                inverse - np.outer(slopes, inverse[k]),
            )
        return sorted((term for term, keep in zip(terms, kept, strict=True) if keep), key=_by_order)

    def penalised_f(self, terms: list[Term]) -> float:
        """log(variance of y / residual variance), less for each term what chance could give."""
        residual, _ = self._residual(terms)
        n = len(self.y)
        rss = max(float(residual @ residual), self.floor)
        ratio = self.y.var(ddof=1) / (rss / (n - len(terms) - 1))
        return float(np.log(ratio) - sum(np.log1p(self.stay[len(t) - 1] / n) for t in terms))


def _by_order(term: Term) -> tuple[int, Term]:
    return len(term), term


def _largest(scores: Floats) -> list[int]:
    count = min(_CANDIDATES, len(scores))
    return sorted(np.argpartition(scores, -count)[-count:].tolist())
