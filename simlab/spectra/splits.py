"""Choose a calibration set: SPXY, Kennard-Stone, or at random."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.arrays import Booleans, Floats, Integers, as_floats
from simlab.errors import check_choice
from simlab.spectra.checks import as_samples, check_count
from simlab.spectra.folds import held_out_count
from simlab.spectra.pls.kernel import centre

SplitMethod: TypeAlias = Literal["spxy", "kennard-stone", "random", "none"]

_CANDIDATES = 192
_BLOCK = 512  # Rows on the longer side of a block of distances, which then stays in cache.
_GRID = 2.0**-36  # Distances that round to the same multiple of this tie, and the first row wins.


def spxy(X: ArrayLike, y: ArrayLike, size: int) -> Integers:
    """Pick samples that span the spectra and the reference values.

    The distance is dx/max(dx) + dy/max(dy), Euclidean on the data as given. The farthest pair
    comes first, then always the sample farthest from its nearest pick.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    size : int
        How many samples to pick.

    Returns
    -------
    ndarray of int, shape (size,)
        Row numbers, in the order picked.

    References
    ----------
    Galvão et al. (2005), Talanta 67, 736-740.

    Examples
    --------
    >>> spxy([[0], [1], [4], [9]], [0, 1, 2, 3], 3).tolist()
    [0, 3, 2]
    """
    X, y = as_samples(X, y, at_least=2)
    check_count(size, "size", 1, len(y), ", the number of samples")
    return _pick(_Distances(X, y), size)


def kennard_stone(X: ArrayLike, size: int) -> Integers:
    """Pick samples that span the spectra, as `spxy` does without reference values.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    size : int
        How many samples to pick.

    Returns
    -------
    ndarray of int, shape (size,)
        Row numbers, in the order picked.

    References
    ----------
    Kennard and Stone (1969), Technometrics 11, 137-148.
    """
    spectra = as_floats(X, "X", ndim=2)
    return spxy(spectra, np.zeros(len(spectra)), size)


def choose_test_rows(
    X: Floats,
    y: Floats,
    groups: Integers,
    method: SplitMethod,
    test_fraction: float,
    rng: np.random.Generator,
) -> Booleans:
    """Which rows form the test set. A group goes to one side whole, judged by its mean."""
    check_choice("split", method, SplitMethod)
    if method == "none":
        return np.zeros(len(y), dtype=np.bool_)
    sizes = np.bincount(groups)
    size = len(sizes) - held_out_count(len(sizes), 1 - test_fraction)
    if method == "random":
        return ~np.isin(groups, rng.permutation(len(sizes))[:size])
    order, starts = np.argsort(groups, kind="stable"), np.cumsum(sizes) - sizes
    X = np.add.reduceat(X[order], starts) / sizes[:, None]
    y = np.bincount(groups, y) / sizes
    return ~np.isin(groups, spxy(X, y, size) if method == "spxy" else kennard_stone(X, size))


class _Distances:
    """SPXY's distances, a block at a time, so that memory grows with n and not with n²."""

    def __init__(self, X: Floats, y: Floats) -> None:
        X = centre(X)
        X /= np.abs(X).max() or 1
        squares = np.vecdot(X, X)
        self.count = len(y)
        # |a - b|² = -2a·b + |a|² + |b|² as one product. The norms are shrunk by more than the
        # product's rounding, so that identical rows come out at zero or below.
        self.rows = np.column_stack([X, squares * (1 - 1e-14), np.ones(len(y))])
        self.y = np.zeros(len(y))
        self._uses_y = False
        self.first_pair, widest = self._farthest(np.sqrt(squares))
        scale = widest or 1.0
        self.rows[:, :-2] /= scale
        self.rows[:, -2] /= scale**2
        if np.ptp(y):
            self.y, self._uses_y = (y - y.min()) / np.ptp(y), True
            # The spectra's part of a distance is at most 1, which gives a second bound.
            bounds = np.abs(self.y - 0.5) + 0.5, np.abs(self.y - 0.5) + np.sqrt(squares) / scale
            self.first_pair, _ = self._farthest(min(bounds, key=np.sum))

    def between(self, few: Integers, rows: Floats, y: Floats) -> Floats:
        """(few, others): distances to other samples, given as their `rows` and `y`."""
        block = _partners(self.rows[few]) @ rows.T
        np.sqrt(np.maximum(block, 0, out=block), out=block)
        if self._uses_y:
            gaps = self.y[few, None] - y
            block += np.abs(gaps, out=gaps)
        return block

    def _farthest(self, radii: Floats) -> tuple[Integers, float]:
        """The farthest pair. No distance exceeds the sum of two `radii`."""
        order = np.argsort(-radii, kind="stable")
        rough = self.rows[order].astype(np.float32)
        best, pair = 0.0, np.arange(2)
        for top in range(0, self.count, _BLOCK):
            few, partners = order[top : top + _BLOCK], _partners(rough[top : top + _BLOCK])
            for left in range(top, self.count, _BLOCK):
                others = order[left : left + _BLOCK]
                if radii[few[0]] + radii[others[0]] < best:
                    break
                # Single precision, at twice the speed, is enough to rule most blocks out.
                reach = np.sqrt(max((partners @ rough[left : left + _BLOCK].T).max(), 0))
                if 1.01 * reach + np.ptp(self.y[np.append(few, others)]) < best:
                    continue
                block = self.between(few, self.rows[others], self.y[others])
                if (value := float(block.max())) > best * (1 + _GRID):
                    first, second = np.nonzero(block >= value * (1 - _GRID))
                    ties = np.sort([few[first], others[second]], axis=0)
                    best, pair = value, ties[:, np.lexsort(ties[::-1])[0]]
        return pair, best


def _partners(rows: NDArray[np.floating[Any]]) -> Floats:
    """[a, |a|², 1] as [-2a, 1, |a|²]."""
    return np.concatenate([-2 * rows[:, :-2], rows[:, :-3:-1]], axis=1)


def _pick(distances: _Distances, size: int) -> Integers:
    """Farthest-first picks, many for each pass over the data.

    A sample's distance to its nearest pick only falls. So picks among the leading candidates are
    exact for as long as they beat the best sample outside, whose distance may be out of date.
    """
    picked, new = list(distances.first_pair), distances.first_pair
    pool = np.argsort(distances.y, kind="stable")
    rows, y = distances.rows[pool], distances.y[pool]
    nearest = np.where(np.isin(pool, new), -1, np.inf)
    while len(picked) < size:
        if np.mean(waiting := nearest >= 0) < 0.85:
            pool, rows, y, nearest = pool[waiting], rows[waiting], y[waiting], nearest[waiting]
        for start in range(0, len(pool), _BLOCK):
            part = slice(start, start + _BLOCK)
            # The pool is sorted by y, and a pick that is too far in y alone changes nothing.
            gaps = np.maximum(y[start] - distances.y[new], distances.y[new] - y[part][-1])
            if len(near := new[gaps <= nearest[part].max() * _GRID]):
                closest = distances.between(near, rows[part], y[part]).min(axis=0)
                np.minimum(nearest[part], np.rint(closest / _GRID), out=nearest[part])

        ranked = np.lexsort((pool, -nearest))
        leaders = ranked[:_CANDIDATES][np.argsort(pool[ranked[:_CANDIDATES]])]
        rival = ranked[_CANDIDATES] if len(ranked) > _CANDIDATES else None
        bar = (-0.5, 0) if rival is None or nearest[rival] < 0 else (nearest[rival], -pool[rival])
        among = np.rint(distances.between(pool[leaders], rows[leaders], y[leaders]) / _GRID)
        np.fill_diagonal(among, -1)
        standing, chosen = nearest[leaders], []
        while (standing[best := standing.argmax()], -pool[leaders[best]]) > bar:
            chosen.append(leaders[best])
            np.minimum(standing, among[best], out=standing)
        nearest[chosen] = -1
        new = pool[chosen]
        picked.extend(new)
    return np.array(picked[:size], dtype=np.intp)
