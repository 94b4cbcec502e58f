"""The projection index: spread of the scores times their local density."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError, check_choice

type Radius = Literal["sd", "range"]
RADIUS_RULES: dict[Radius, str] = {"sd": "a tenth of the SD", "range": "a fifth of the range"}
NEAR_PAIRS = 0.03  # Dz / (R·n²) for many normal or uniform scores, at R = 0.1·Sz.


def density_index(z: ArrayLike, *, radius: Radius = "sd") -> Floats:
    """Compute the projection index Q = Sz·Dz.

    Sz is the SD (n - 1), and Dz = ΣᵢΣⱼ max(R - |zᵢ - zⱼ|, 0) over all pairs, i = j included.

    Parameters
    ----------
    z : array_like of shape (..., items)
        The scores.
    radius : {"sd", "range"}
        The window R: a tenth of the scores' SD, or a fifth of their range.

    Returns
    -------
    ndarray of shape (...)
        Q for each set of scores.

    References
    ----------
    Friedman and Tukey (1974), IEEE Transactions on Computers C-23, 881-890.
    """
    check_choice("radius", radius, Radius)
    scores = as_floats(z, "z", ndim=tuple(range(1, 5)))
    if scores.shape[-1] < 2:
        raise InputError(f"The index needs at least 2 scores, but z has {scores.shape[-1]}.")
    return centred_index(scores - scores.mean(axis=-1, keepdims=True), radius)


def centred_index(z: Floats, radius: Radius, blur: Floats | None = None) -> Floats:
    """`density_index` of scores whose mean is zero, unchecked. It sorts `z` in place.

    The tent max(R - |d|, 0) equals (|d + R| + |d - R|)/2 - |d|. With G(w) the sum of |wᵢ - wⱼ|
    over i < j, that makes Dz = G(z joined with z + R) - 4·G(z) exactly. G is a fixed linear
    function of the sorted values, so two sorts replace the n² pairs, with no neighbour search.

    `blur` is √Σ(aⱼhⱼ)² for indicators known only to within widths h. It widens the tent between
    different items by the variance of that doubt, and keeps the tent's area.
    """
    n = z.shape[-1]
    z.sort(axis=-1)
    spread = np.sqrt(np.vecdot(z, z) / (n - 1))
    window = 0.1 * spread if radius == "sd" else 0.2 * (z[..., -1] - z[..., 0])
    wider = window if blur is None else np.hypot(window, blur)
    joined = np.concatenate([z, z + wider[..., None]], axis=-1)
    joined.sort(axis=-1)
    density = _sum_of_gaps(joined) - 4 * _sum_of_gaps(z)
    if blur is not None:
        lowered = np.square(window / np.where(wider > 0, wider, 1))
        density = n * window + lowered * (density - n * wider)
    index: Floats = spread * density
    return index


def tie_widths(scaled: Floats) -> Floats:
    """For each coarse column of a min-max scaled table, the width that one value stands for.

    A column is coarse if its ties alone add more to Dz than all pairs of a smooth column do. Its
    width is the usual step between its values or, if more, the share of pairs that tie, which
    covers a pile of zeros among measured values. Any other column's is 0.
    """
    n, widths = len(scaled), np.zeros(scaled.shape[1])
    for j, column in enumerate(scaled.T):
        levels, counts = np.unique(column.round(9), return_counts=True)
        tied = counts @ (counts - 1)
        if len(levels) > 1 and tied > n + NEAR_PAIRS * n**2:
            widths[j] = max(np.median(np.diff(levels)), tied / n**2)
    return widths


def _sum_of_gaps(ordered: Floats) -> Floats:
    """Σ|wᵢ - wⱼ| over i < j: the k-th smallest of n is added k - 1 times and taken n - k times."""
    n = ordered.shape[-1]
    return np.asarray(ordered @ np.arange(1.0 - n, n, 2.0))
