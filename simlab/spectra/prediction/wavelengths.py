"""Bring spectra onto a model's wavelengths."""

from collections.abc import Callable

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.errors import InputError
from simlab.spectra.folds import row_blocks

_SAME = 0.01  # Of the smallest step: headers may be rounded, but not shifted.
_WIDEST_GAP = 3  # In the model's steps. A wider gap could hide a band.


def regrid(
    X: Floats, given: Floats, wanted: Floats, needs: Callable[[Booleans], bool]
) -> tuple[Floats, str]:
    """`X` at the `wanted` wavelengths, and a sentence on what that took, if anything.

    A point stands for half a step on each side, so a shifted grid still covers its ends. Other
    wavelengths are not covered. They are zero, or an error if the model `needs` any of them.
    """
    order, ours = np.argsort(given), np.sort(wanted)
    theirs, steps = given[order], np.diff(ours) if len(ours) > 1 else np.zeros(1)
    step = np.minimum(np.append(steps[0], steps), np.append(steps, steps[-1]))
    above = np.minimum(np.searchsorted(theirs, ours), len(theirs) - 1)
    below = np.maximum(above - 1, 0)
    nearest = np.where(abs(theirs[above] - ours) < abs(theirs[below] - ours), above, below)
    off = np.abs(theirs[nearest] - ours)
    same, close = off <= _SAME * steps.min(), off <= (0.5 + _SAME) * step
    inside = (theirs[0] < ours) & (ours < theirs[-1])
    bridged = inside & (theirs[above] - theirs[below] <= (_WIDEST_GAP + _SAME) * step)
    between = ~same & (bridged | close) & (len(theirs) > 3)
    back = np.argsort(np.argsort(wanted))
    if (lacking := ~same & ~between).any() and needs(lacking[back]):
        raise InputError(
            f"The spectra do not cover the model's wavelengths: {_spans(ours, lacking)} would be "
            f"guessed. They have {_describe(theirs)}, and the calibration has {_describe(ours)}. "
            "Export the whole range, or calibrate on the range that these cover."
        )
    spectra = np.where(same, X.take(order[nearest], axis=1), 0.0)
    note = ""
    if between.any():
        from scipy.interpolate import CubicSpline

        for rows in row_blocks(X):
            spline = CubicSpline(theirs, X[rows].take(order, axis=1), axis=1)
            spectra[rows, between] = spline(ours[between])
        note = (
            f"The spectra have {_describe(theirs)}, and were interpolated by cubic spline to the "
            f"model's {_describe(ours)}."
        )
        if (ends := between & ~inside).any():
            note += f" They stop within half a step of {_spans(ours, ends)}."
    elif extra := len(theirs) - same.sum():
        note = f"The model does not use {extra} of the spectra's wavelengths."
    return spectra.take(back, axis=1), note


def match_axis(given: Floats, wanted: Floats) -> Integers:
    """Match two wavelength axes, or raise an error that shows their difference.

    Parameters
    ----------
    given, wanted : ndarray, shape (p,)

    Returns
    -------
    ndarray of int, shape (p,)
        The columns of `given`, in the order of `wanted`.
    """
    ours, theirs = np.sort(wanted), np.sort(given)
    if len(ours) != len(theirs):
        cause = f"it has {_describe(theirs)}, and the calibration has {_describe(ours)}"
    elif (off := np.abs(ours - theirs) > _SAME * min(np.diff(ours), default=0)).any():
        cause = f"it has {theirs[off][0]:.8g} where the calibration has {ours[off][0]:.8g}"
    else:
        return np.argsort(given)[np.argsort(np.argsort(wanted))]
    raise InputError(
        f"The wavelength axis does not match: {cause}. Export the spectra on the calibration's "
        "wavelengths, or calibrate on these."
    )


def _describe(axis: Floats) -> str:
    return f"{len(axis)} points from {axis[0]:g} to {axis[-1]:g}"


def _spans(axis: Floats, chosen: Booleans) -> str:
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    spans = [f"{axis[a]:g} to {axis[b - 1]:g}" if b - a > 1 else f"{axis[a]:g}" for a, b in edges]
    return " and ".join(spans) if len(spans) <= 3 else f"{chosen.sum()} of them"
