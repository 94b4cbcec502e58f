"""Which rows are held out together: groups and cross-validation folds."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, as_floats, numbered
from simlab.errors import InputError
from simlab.spectra.checks import check_count

type Folds = int | Literal["loo"]
_BLOCK_VALUES, _BLOCK_ROWS = 5_000_000, 10_000


def number_groups(groups: ArrayLike | None, rows: int) -> Integers:
    """Labels as 0, 1, ... in order of first appearance. Without labels, each row is a group."""
    if groups is None:
        return np.arange(rows)
    labels = np.asarray(groups)
    if labels.shape != (rows,):
        raise InputError(
            f"groups has shape {labels.shape}. Give one label for each of {rows} rows."
        )
    return numbered(labels.tolist())[0]


def link_repeats(X: ArrayLike, groups: ArrayLike | None = None) -> Integers:
    """Join the rows that have the same label or exactly the same spectrum.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    groups : array_like, shape (n,), optional
        A label for each row.

    Returns
    -------
    ndarray of int, shape (n,)
        Group numbers, from 0 in order of first appearance.

    Examples
    --------
    >>> link_repeats([[1, 2], [3, 4], [1, 2]]).tolist()
    [0, 1, 0]
    """
    spectra = as_floats(X, "X", ndim=2) + 0.0  # Turns -0.0 into 0.0.
    twins = numbered(spectrum.tobytes() for spectrum in spectra)[0]
    return joined(number_groups(groups, len(spectra)), twins)


def joined(groups: Integers, labels: Integers) -> Integers:
    """Groups of the rows that a chain of shared groups or labels connects."""
    while True:
        by_label, by_group = np.full((2, len(groups)), len(groups))
        np.minimum.at(by_label, labels, groups)
        np.minimum.at(by_group, groups, by_label[labels])
        if (by_group[groups] == groups).all():
            return number_groups(groups, len(groups))
        groups = by_group[groups]


def interleave(y: Floats, folds: Folds, groups: Integers) -> Integers:
    """Each row's fold. Groups are sorted by mean response and dealt out in turn."""
    count = int(groups.max()) + 1
    if folds == "loo":
        folds = count
    check_count(folds, "folds", 2, count, ", the number of independent samples, or 'loo'")
    means = np.bincount(groups, y) / np.bincount(groups)
    # Single precision, so that rounding in a mean cannot reorder groups whose values tie.
    order = np.argsort(((means - y.min()) / (np.ptp(y) or 1)).astype(np.float32), kind="stable")
    fold = np.empty(count, dtype=np.intp)
    fold[order] = np.arange(count) % folds
    return fold[groups]


def fold_masks(fold: Integers) -> Booleans:
    """(folds, n): the rows that each fold holds out."""
    masks: Booleans = fold == np.arange(fold.max() + 1)[:, None]
    return masks


def evenly_spaced(count: int, most: int) -> Integers:
    """All of `count` positions, or `most` of them at even steps from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def row_blocks(X: Floats) -> list[slice]:
    """Runs of rows, for work that takes many times the memory of its spectra."""
    size = min(max(_BLOCK_VALUES // X.shape[1], 1), _BLOCK_ROWS)
    return [slice(start, start + size) for start in range(0, len(X), size)]


def held_out_count(groups: int, train_fraction: float) -> int:
    """How many of `groups` a split holds out: at least one, and leaving at least two."""
    return groups - min(max(round(groups * train_fraction), 2), groups - 1)


def first_best(errors: Floats, slack: float = 1e-9) -> int:
    """The position of the first error within a share `slack` of the least."""
    return int(np.argmax(errors <= errors.min() * (1 + slack) + 1e-12 * errors.max()))
