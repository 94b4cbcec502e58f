"""Distances leave a map free to shift, turn and mirror. These conventions fix it."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError

# Below this skewness, noise would decide which tail is the longer.
SYMMETRIC = 0.03
# An object is off-centre beyond this share of the RMS radius: no ratio that a grid produces.
OFF_CENTRE = 0.37


def orient(coordinates: Floats, *, equal_within: float = 0.01) -> Floats:
    """Centre, turn to principal axes and fix the signs.

    Axes whose variances are equal within the given share, as in a circle or a square grid, have no
    direction of their own. They are turned to put the first off-centre object on the first of them.
    """
    centred = coordinates - coordinates.mean(axis=0)
    left, spread, _ = np.linalg.svd(centred, full_matrices=False)
    turned = left * np.where(spread > 1e-12 * spread[0], spread, 0)
    breaks = np.flatnonzero(spread[1:] ** 2 <= (1 - equal_within) * spread[:-1] ** 2) + 1
    for axes in np.split(np.arange(len(spread)), breaks):
        for first in axes[:-1]:
            free = turned[:, first : axes[-1] + 1]
            anchor = free[_first_off_centre(np.linalg.norm(free, axis=1))]
            free[:] = free @ np.linalg.qr(anchor[:, None], mode="complete").Q
    return fix_signs(turned)


def fix_signs(centred: Floats) -> Floats:
    """Point each axis along its longer tail or, if it has none, at the first off-centre object."""
    signs = []
    for axis in centred.T:
        unit = axis / (np.abs(axis).max() or 1)
        skewed = abs(np.mean(unit**3)) > SYMMETRIC * np.mean(unit**2) ** 1.5
        lean = np.mean(unit**3) if skewed else unit[_first_off_centre(np.abs(unit))]
        signs.append(-1.0 if lean < 0 else 1.0)
    return centred * signs + 0.0


def _first_off_centre(radii: Floats) -> int:
    return int(np.argmax(radii > OFF_CENTRE * np.sqrt(np.mean(radii**2))))


def align(coordinates: ArrayLike, target: ArrayLike, *, scale: bool = False) -> Floats:
    """Shift, turn and mirror a map to lie closest to another (Procrustes analysis).

    Parameters
    ----------
    coordinates : array_like of shape (objects, dims)
        The map to move.
    target : array_like of shape (objects, dims)
        An object whose row holds NaN is moved along but not matched.
    scale : bool
        Whether the map may also grow or shrink.

    Returns
    -------
    ndarray of shape (objects, dims)
        The moved map.

    References
    ----------
    Schönemann and Carroll (1970), Psychometrika 35, 245-255.
    """
    moving = as_floats(coordinates, "coordinates", ndim=2)
    fixed = as_floats(target, "target", ndim=2, allow_nan=True)
    if moving.shape != fixed.shape:
        raise InputError(f"The shapes {moving.shape} and {fixed.shape} differ. They must match.")
    shared = ~np.isnan(fixed).any(axis=1)
    if shared.sum() <= moving.shape[1]:
        raise InputError(
            f"The two maps share {shared.sum()} objects. Aligning them in {moving.shape[1]} "
            f"dimensions takes at least {moving.shape[1] + 1}."
        )
    moving = moving - moving[shared].mean(axis=0)
    centre = fixed[shared].mean(axis=0)
    left, singular, right = np.linalg.svd(moving[shared].T @ (fixed[shared] - centre))
    factor = singular.sum() / np.sum(moving[shared] ** 2) if scale else 1.0
    return np.asarray(factor * moving @ left @ right + centre)
