"""Indicators on one scale, where 0 is the worst item and 1 the best."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, as_floats
from simlab.errors import InputError, check_choice
from simlab.frames import column_labels

__all__ = ["min_max", "shorten_tails", "varying"]

ROUNDING = 1e-13
LEAST_BULK = 0.1


def min_max(X: ArrayLike, *, cost: ArrayLike = ()) -> Floats:
    """Scale each column of X (items, indicators) to [0, 1]. A constant column becomes 0.

    `cost` marks the indicators where less is better, by name, by number or as a boolean mask.
    """
    table = as_floats(X, "X", ndim=2)
    if len(table) < 2:
        raise InputError(f"Ranking needs at least 2 items, but X has {len(table)}.")
    if not varying(table).any():
        raise InputError("No indicator varies between the items, so there is nothing to rank.")
    table = np.where(cost_mask(cost, X), -table, table)
    return scale_like(table, table)


def scale_like(table: Floats, reference: Floats) -> Floats:
    """`table` on the scale that takes each column of `reference` to [0, 1]."""
    span = np.where(varying(reference), np.ptp(reference, axis=0), np.inf)
    scaled: Floats = (table - reference.min(axis=0)) / span
    return scaled


def shorten_tails(table: Floats) -> tuple[Floats, Booleans]:
    """The table with its longest tails made logarithmic, and which columns had such a tail.

    That is where the middle 80% of the items would get under a tenth of the min-max scale. The
    order within each column stays, and so does its largest size.
    """
    low, lower, median, upper, high = np.quantile(
        table, [0.1, 0.25, 0.5, 0.75, 0.9], axis=0, method="nearest"
    )
    long = (high - low < LEAST_BULK * np.ptp(table, axis=0)) & varying(np.array([lower, upper]))
    width = np.where(long, (upper - lower) / 2, 1)
    shortened = median / width + np.arcsinh((table - median) / width)
    shortened *= np.abs(table).max(axis=0) / np.where(long, np.abs(shortened).max(axis=0), 1)
    return np.where(long, shortened, table), long


def varying(table: Floats) -> Booleans:
    """Which columns differ between the items by more than rounding error."""
    differs: Booleans = np.ptp(table, axis=0) > ROUNDING * np.abs(table).max(axis=0)
    return differs


def cost_mask(cost: ArrayLike, X: ArrayLike) -> Booleans:
    """Which columns of X the names, numbers or booleans in `cost` mark."""
    given, indicators, names = np.atleast_1d(cost), np.shape(X)[1], column_labels(X)
    if given.dtype.kind in "UO" and names is not None:
        for name in given.tolist():
            check_choice("cost", name, names)
        return np.isin(names, given)
    if given.dtype == bool and given.shape == (indicators,):
        return given
    if given.dtype == bool or not np.isin(given, np.arange(indicators)).all():
        raise InputError(
            f"cost must hold column numbers from 0 to {indicators - 1}, or one boolean for each "
            f"of the {indicators} indicators, but it is {given.tolist()}."
        )
    return np.isin(np.arange(indicators), given)


def orient(direction: Floats, table: Floats) -> Floats:
    """Sign each direction (..., p) so that its scores rise with the rows' sums.

    Where the two are uncorrelated, the largest weight is made positive instead.
    """
    centred = table - table.mean(axis=0)
    pull = centred.T @ centred.sum(axis=1)
    agreement = direction @ pull
    largest = np.abs(direction).round(9).argmax(axis=-1, keepdims=True)
    lead = np.take_along_axis(direction, largest, axis=-1)[..., 0]
    sign = np.where(np.abs(agreement) > 1e-9 * np.square(centred).sum(), agreement, lead)
    # Adding zero turns -0.0 into 0.0.
    return np.where(sign[..., None] < 0, -direction, direction) + 0.0
