"""Distances within many maps at once, and the chain rule back to their coordinates.

Pairs run in SciPy's condensed order. Maps are stored axis by axis, as (maps, dims, objects).
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from simlab.arrays import Floats, Integers

# Up to here array operations over all the maps beat a library call for each map.
SMALL_MAP = 100

type Pullback = Callable[[Floats], Floats]


def count_objects(pairs: int) -> int:
    """The n of n(n - 1)/2 pairs, rounded down."""
    return (1 + isqrt(1 + 8 * pairs)) // 2


def square(condensed: Floats) -> Floats:
    """The symmetric matrix of a value for each pair, with zeros on the diagonal."""
    from scipy.spatial.distance import squareform

    return np.asarray(squareform(condensed, checks=False))


def condense(matrix: Floats) -> Floats:
    """The upper triangle, row by row."""
    return np.concatenate([row[i + 1 :] for i, row in enumerate(matrix)])


def by_dimension(values: Floats, prefix: str = "dim") -> dict[str, Floats]:
    """The columns `dim1`, `dim2`... of a (rows, dims) array."""
    return {f"{prefix}{number}": column for number, column in enumerate(values.T, start=1)}


def packed_squares(condensed: Floats, unit: float, dtype: DTypeLike) -> NDArray[Any]:
    """The squares in this `unit`, as BLAS packs them: each row from its zero on the diagonal."""
    objects = count_objects(len(condensed))
    triangle = np.zeros(len(condensed) + objects, dtype=dtype)
    ends = np.cumsum(np.arange(objects - 1, 0, -1)).tolist()
    for zeros, (a, b) in enumerate(pairwise([0, *ends]), start=1):
        triangle[a + zeros : b + zeros] = condensed[a:b] * (1 / unit)
    return np.square(triangle, out=triangle)


def distances(maps: Floats) -> tuple[Floats, Pullback]:
    """The (maps, pairs) distances, and the function that takes c to Σⱼ cᵢⱼ(xᵢ - xⱼ)."""
    return _by_indexing(maps) if maps.shape[2] <= SMALL_MAP else _by_triangles(maps)


@lru_cache(maxsize=8)
def _indices(objects: int) -> tuple[Integers, Integers, Integers]:
    """How often each object is first in a pair, each pair's second, and each cell's pair."""
    first, second = np.triu_indices(objects, 1)
    cells = np.zeros((objects, objects), dtype=np.intp)
    cells[first, second] = cells[second, first] = np.arange(len(first))
    return np.arange(objects)[::-1].copy(), second, cells.ravel()


def _by_indexing(maps: Floats) -> tuple[Floats, Pullback]:
    count, _, objects = maps.shape
    repeats, second, cells = _indices(objects)
    differences = maps.repeat(repeats, axis=2)
    differences -= maps.take(second, axis=2, mode="clip")

    def pull(coefficients: Floats) -> Floats:
        squares = coefficients.take(cells, axis=1, mode="clip")
        squares[:, :: objects + 1] = 0
        with_ones = np.concatenate([maps, np.ones((count, 1, objects))], axis=1)
        sums = with_ones @ squares.reshape(count, objects, objects)
        return np.asarray(sums[:, -1:] * maps - sums[:, :-1])

    return np.sqrt(np.einsum("map,map->mp", differences, differences)), pull


def _by_triangles(maps: Floats) -> tuple[Floats, Pullback]:
    from scipy.spatial.distance import pdist

    count, _, objects = maps.shape
    lengths = np.empty((count, objects * (objects - 1) // 2))
    for axes, row in zip(maps, lengths, strict=True):
        pdist(np.ascontiguousarray(axes.T), "sqeuclidean", out=row)
    np.sqrt(lengths, out=lengths)  # NumPy takes roots faster than pdist does.

    def pull(coefficients: Floats) -> Floats:
        forces = np.empty(maps.shape)
        for axes, row, force in zip(maps, coefficients, forces, strict=True):
            totals = times_vector(row, np.ones(objects))
            force[:] = [totals * axis - times_vector(row, axis) for axis in axes]
        return forces

    return lengths, pull


def times_vector(condensed: Floats, vector: Floats) -> Floats:
    """`square(condensed) @ vector`, without building the square.

    A condensed vector is, byte for byte, BLAS's packed lower triangle of order n - 1.
    """
    from scipy.linalg.blas import dtpmv

    order = len(vector) - 1
    product = np.zeros(order + 1)
    product[1:] = dtpmv(order, condensed, vector[:-1], lower=1)
    product[:-1] += dtpmv(order, condensed, vector[1:], lower=1, trans=1)
    return product
