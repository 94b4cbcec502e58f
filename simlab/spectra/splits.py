"""Choose a calibration set: SPXY, Kennard-Stone, or at random."""

from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, as_floats
from simlab.errors import check_choice
from simlab.spectra.checks import as_samples, check_count
from simlab.spectra.folds import held_out_count
from simlab.spectra.pls.kernel import centre

type SplitMethod = Literal["spxy", "kennard-stone", "random", "none"]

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
        squares, ones = np.vecdot(X, X), np.ones(len(y))
        # |a - b|² = -2a·b + |a|² + |b|² as one product. The norms are shrunk by more than the
        # product's rounding, so that identical rows come out at zero or below.
        self._left = np.column_stack([-2 * X, squares * (1 - 1e-14), ones])
        self._right = np.column_stack([X, ones, squares * (1 - 1e-14)])
        self.y = np.zeros(len(y))
        widest = self._farthest(np.sqrt(squares))[1] or 1
        self._left /= widest**2
        self.y = (y - y.min()) / (np.ptp(y) or 1)
        self.first_pair = self._farthest(np.sqrt(squares) / widest + abs(self.y - self.y.mean()))[0]

    def between(self, few: Integers, others: Integers) -> Floats:
        block = self._left[few] @ self._right[others].T
        np.sqrt(np.maximum(block, 0, out=block), out=block)
        gaps = self.y[few, None] - self.y[others]
        block += np.abs(gaps, out=gaps)
        return np.asarray(block)

    def _farthest(self, radii: Floats) -> tuple[Integers, float]:
        """The farthest pair. No distance exceeds the sum of two `radii`."""
        best, pair = 0.0, np.arange(2)
        blocks = _blocks(np.argsort(-radii, kind="stable"))
        for few, others in combinations_with_replacement(blocks, 2):
            if radii[few[0]] + radii[others[0]] < best:
                continue
            block = self.between(few, others)
            if (value := float(block.max())) > best * (1 + _GRID):
                first, second = np.nonzero(block >= value * (1 - _GRID))
                ties = np.sort([few[first], others[second]], axis=0)
                best, pair = value, ties[:, np.lexsort(ties[::-1])[0]]
        return pair, best


def _blocks(rows: Integers) -> list[Integers]:
    return np.split(rows, range(_BLOCK, len(rows), _BLOCK))


def _pick(distances: _Distances, size: int) -> Integers:
    """Farthest-first picks, many for each pass over the data.

    A sample's distance to its nearest pick only falls. So picks among the leading candidates are
    exact for as long as they beat the best sample outside, whose distance may be out of date.
    """
    picked, new = list(distances.first_pair), distances.first_pair
    y, by_y = distances.y, np.argsort(distances.y)
    nearest = np.full(len(y), np.inf)
    nearest[new] = -1
    while len(picked) < size:
        for rows in _blocks(by_y[nearest[by_y] >= 0]):
            # A pick that is too far from these rows in y alone changes nothing.
            below, above = y[rows[0]] - y[new], y[new] - y[rows[-1]]
            gaps = np.maximum(below, above)
            near = new[gaps <= nearest[rows].max() * _GRID]
            closest = distances.between(near, rows).min(axis=0, initial=np.inf)
            on_grid = np.rint(closest / _GRID)
            nearest[rows] = np.minimum(nearest[rows], on_grid)
        leaders, rest = np.split(np.argsort(-nearest, kind="stable"), [_CANDIDATES])
        leaders.sort()
        bar = max((nearest[rest[0]], -rest[0]), (-0.5, 0)) if len(rest) else (-0.5, 0)
        among = np.rint(distances.between(leaders, leaders) / _GRID)
        np.fill_diagonal(among, -1)
        standing, chosen = nearest[leaders], []
        while (standing[best := standing.argmax()], -leaders[best]) > bar:
            chosen.append(leaders[best])
            np.minimum(standing, among[best], out=standing)
        new = np.array(chosen)
        nearest[new] = -1
        picked.extend(new)
    return np.array(picked[:size], dtype=np.intp)
