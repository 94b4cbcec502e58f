"""From what the caller passes to checked dissimilarities, one value for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError, listed
from simlab.frames import column_labels, row_labels
from simlab.mds.geometry import condense, count_objects, square

# Relative to the largest entry. It lets through a matrix computed in single precision.
ROUNDING = 1e-6
MAX_OBJECTS, MAX_VALUES = 20_000, 50_000_000

type Level = Literal["ratio", "interval", "ordinal"]
type Ties = Literal["primary", "secondary"]
type Correction = Literal["none", "lingoes", "cailliez"]
type Labels = Sequence[Any] | None


class AsymmetryError(InputError):
    """The two directions of a pair differ by more than rounding."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """Condensed dissimilarities, NaN where missing, and what was assumed in reading them."""

    values: Floats
    names: list[str]
    notes: tuple[str, ...]


def check_dims(dims: int, objects: int) -> None:
    if not isinstance(dims, int | np.integer) or not 1 <= dims < objects:
        raise InputError(
            f"dims is {dims}, but {objects} objects can be mapped in 1 to {objects - 1} dimensions."
        )


def check_size(objects: int, name: str) -> None:
    if not 3 <= objects <= MAX_OBJECTS:
        raise InputError(f"MDS takes 3 to {MAX_OBJECTS:,} objects, but {name} has {objects:,}.")


def check_capacity(objects: int, subjects: int = 1) -> None:
    """Refuse more pairs, over all `subjects`, than a few gigabytes can hold the stress of."""
    if (count := subjects * objects * (objects - 1) // 2) > MAX_VALUES:
        raise InputError(
            f"Stress is computed for at most {MAX_VALUES:,} dissimilarities, or 10,000 objects in "
            f"one matrix, and {objects:,} objects give {count:,}. Map a sample of the objects. In "
            f"Python, mds.classical takes up to {MAX_OBJECTS:,}."
        )


def check_complete(values: Floats, names: list[str], method: str) -> None:
    if (missing := np.flatnonzero(np.isnan(values))).size:
        raise InputError(
            f"{method} needs every pair, but has no value for {pair_name(missing[0], names)} "
            f"({missing.size} missing in all). Stress MDS allows missing pairs."
        )


def check_not_negative(values: Floats, names: list[str], method: str) -> None:
    if (negative := np.flatnonzero(values < 0)).size:
        raise InputError(
            f"The dissimilarity of {pair_name(negative[0], names)} is {values[negative[0]]:g}, and "
            f"{method} needs values of 0 or more. Correct it, convert similarities first, or use "
            "stress MDS at interval or ordinal level."
        )


def pair_name(index: int | np.integer[Any], names: list[str]) -> str:
    first, second = np.triu_indices(len(names), 1)
    return f"{names[first[index]]} and {names[second[index]]}"


def labels_of(matrix: object, labels: Labels) -> Labels:
    """The labels that were given, or else those of a data frame's rows."""
    own: Any = (
        row_labels(matrix) if labels is None and column_labels(matrix) is not None else labels
    )
    return None if own is None else list(own)


def object_names(labels: Labels, objects: int) -> list[str]:
    if labels is None:
        return [f"object {index}" for index in range(objects)]
    if len(labels) != objects:
        raise InputError(f"There are {len(labels)} labels for {objects} objects. Give one each.")
    return [f"'{label}'" for label in labels]


def as_pairs(matrix: ArrayLike, labels: Labels = None, *, name: str = "D") -> Pairs:
    """Check a square matrix, either of its triangles, or a condensed vector."""
    if np.ma.isMaskedArray(matrix):
        matrix = np.ma.filled(np.ma.asarray(matrix, dtype=float), np.nan)
    array = as_floats(matrix, name, ndim=(1, 2), allow_nan=True)
    objects = len(array) if array.ndim == 2 else count_objects(len(array))
    if array.shape not in ((objects, objects), (objects * (objects - 1) // 2,)):
        raise InputError(
            f"{name} must be a square matrix or its n(n - 1)/2 pairs, but its shape is "
            f"{array.shape}. For rows of variables, use from_variables first."
        )
    check_size(objects, name)
    names = object_names(labels, objects)
    if array.ndim == 1:
        return Pairs(array.copy(), names, ())
    values, notes = fold(array, names, name)
    return Pairs(values, names, notes + _check_diagonal(np.diag(array), values, name))


def fold(
    matrix: Floats, names: list[str], name: str, *, average: bool = False
) -> tuple[Floats, tuple[str, ...]]:
    """One value for each pair from the two triangles, and a note if one of them was all zeros."""
    from scipy.linalg import issymmetric

    upper = condense(matrix)
    if issymmetric(matrix):
        return upper, ()
    lower = condense(matrix.T)
    for side, kept, other in (("upper", upper, lower), ("lower", lower, upper)):
        if not np.nan_to_num(other).any() and np.nan_to_num(kept).any():
            note = f"Only the {side} triangle was used: the other holds nothing but zeros."
            return kept, () if np.isnan(other).all() else (note,)
    upper, lower = np.where(np.isnan(upper), lower, upper), np.where(np.isnan(lower), upper, lower)
    gaps = np.nan_to_num(np.abs(upper - lower))
    worst = int(gaps.argmax())
    if not average and gaps[worst] > ROUNDING * np.abs(np.nan_to_num(upper)).max():
        raise AsymmetryError(
            f"The values in {name} are not symmetric: {pair_name(worst, names)} have "
            f"{upper[worst]:.8g} one way and {lower[worst]:.8g} the other. Correct them, or "
            "symmetrise the matrix, which averages the two directions."
        )
    return (upper + lower) / 2, ()


def _check_diagonal(diagonal: Floats, values: Floats, name: str) -> tuple[str, ...]:
    if not np.nan_to_num(diagonal).any() or np.isnan(values).all():
        return ()
    if np.nanmax(np.abs(diagonal)) <= ROUNDING * np.nanmax(np.abs(values)):
        return ()
    if np.nanmean(diagonal) > np.nanmean(values):
        raise InputError(
            f"The diagonal of {name} is larger than its other entries, as it is for similarities. "
            "Convert it with from_similarities or from_correlations, or set the diagonal to 0."
        )
    return ("The diagonal is not zero. It was ignored.",)


def as_weights(weights: ArrayLike, names: list[str]) -> Floats:
    """Condensed weights. The diagonal is ignored."""
    objects = len(names)
    array = as_floats(weights, "weights", ndim=(1, 2), allow_nan=True).copy()
    if array.shape == (objects, objects):
        np.fill_diagonal(array, 0)
    elif array.shape != (objects * (objects - 1) // 2,):
        raise InputError(
            f"weights has the shape {array.shape}. It must match the {objects} objects of D."
        )
    values = array if array.ndim == 1 else fold(array, names, "weights")[0]
    if (values < 0).any():
        raise InputError(f"A weight is {np.nanmin(values):g}. Weights must be 0 or more.")
    return values


def check_connected(observed: Floats, names: list[str]) -> None:
    """Without a chain of pairs between two objects, nothing places one relative to the other."""
    from scipy.sparse.csgraph import connected_components

    count, group = connected_components(square(observed) > 0, directed=False)
    if count > 1:
        smallest_first = np.argsort(np.bincount(group), kind="stable")[:4]
        groups = [listed([names[i] for i in np.flatnonzero(group == g)], 4) for g in smallest_first]
        raise InputError(
            f"The pairs are disconnected: they form {count} groups with no dissimilarity between "
            f"them ({'; '.join(groups)}{'; ...' if count > 4 else ''}), so one map cannot place "
            "them. Add pairs that link the groups, or scale each group by itself."
        )
