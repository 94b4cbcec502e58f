"""What a matrix holds, as far as its numbers show, and the way from there to dissimilarities."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Readable, as_floats
from simlab.errors import InputError, check_choice
from simlab.mds.geometry import square
from simlab.mds.inputs import checks
from simlab.mds.inputs.checks import ROUNDING, Labels, Level
from simlab.mds.inputs.conversions import from_correlations, from_similarities

type Kind = Literal["dissimilarities", "squared-distances", "similarities", "correlations"]

# Enough objects to judge the direction by.
SAMPLE = 300
CONVERSIONS = {
    "dissimilarities": "dissimilarities",
    "squared-distances": "squared distances, whose square roots were mapped",
    "similarities": "similarities, and subtracted from {maximum:g}",
    "correlations": "correlations or covariances, and converted by d² = cii + cjj − 2cij",
}


class UnclearKindError(InputError):
    """The numbers could be any of `kinds`."""

    kinds: tuple[Kind, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Prepared(Readable):
    """Dissimilarities, and how they came from the values given."""

    matrices: Floats
    """(subjects, objects, objects), symmetric, NaN for a missing pair."""
    kind: Kind
    account: str
    warnings: tuple[str, ...]
    behaves_like: Kind | None
    """The opposite kind, if the values seem to run the other way. The last warning says so."""


def prepare(
    matrices: ArrayLike,
    *,
    kind: Kind | None = None,
    level: Level = "ratio",
    maximum: float | None = None,
    average: bool = False,
    labels: Labels = None,
) -> Prepared:
    """Get dissimilarities from matrices, whatever kind of value they hold.

    Parameters
    ----------
    matrices : array_like of shape (objects, objects) or (subjects, objects, objects)
        Square matrices or triangles, with NaN for a missing pair.
    kind : {"dissimilarities", "squared-distances", "similarities", "correlations"}, optional
        By default the numbers decide. If they leave it open, that is an `UnclearKindError`.
    level : {"ratio", "interval", "ordinal"}
        The level of the map to come. Kinds that give the same map at that level are not told apart.
    maximum : float, optional
        What all similarities are subtracted from. By default, the largest.
    average : bool
        Whether to average the two directions of each pair, or else to refuse asymmetry.
    labels : sequence of length objects, optional
        The objects' names, for messages and tables. By default, a data frame's index.

    Returns
    -------
    Prepared
        `matrices`, of shape (subjects, objects, objects); the `kind`; and an `account` in words.
    """
    given, labels = _as_stack(matrices), checks.labels_of(matrices, labels)
    names = checks.object_names(labels, given.shape[1])
    stack = np.empty_like(given)
    warnings: list[str] = []
    for matrix, raw in zip(stack, given, strict=True):
        pairs, notes = checks.fold(raw, names, "the matrix", average=average)
        matrix[:] = square(pairs)
        np.fill_diagonal(matrix, np.diag(raw))
        warnings += notes
    if kind is None and maximum is not None:
        kind = "similarities"
    kind, *rivals = (kind,) if kind else _possible_kinds(stack, level)
    check_choice("kind", kind, Kind)
    if rivals:
        error = UnclearKindError(
            f"The numbers could be {' or '.join([kind, *rivals])}, and each gives another map. "
            "Say which kind they are."
        )
        error.kinds = (kind, *rivals)
        raise error
    top = float(np.fmax.reduce(stack, axis=None)) if maximum is None else maximum
    stack = _convert(stack, kind, top, labels)
    other: Kind | None = None
    if _direction(stack) < 0:
        other = "dissimilarities" if kind in ("similarities", "correlations") else "similarities"
        warnings.append(f"The values behave like {other}.")
    account = f"The values were taken as {CONVERSIONS[kind].format(maximum=top)}."
    if average:
        account += " The two directions of each pair were averaged."
    if missing := np.count_nonzero(np.triu(np.isnan(stack), 1)):
        account += f" {missing:,} {'pair is' if missing == 1 else 'pairs are'} missing."
    return Prepared(stack, kind, account, tuple(dict.fromkeys(warnings)), other)


def _possible_kinds(stack: Floats, level: Level) -> tuple[Kind, ...]:
    """The kinds that the matrices could be.

    An object is most like itself, so the diagonal tells which way the values run. Without one,
    they count as dissimilarities only if they clearly behave so. Counts of co-occurrence often
    have a zero diagonal too, so that is not believed against clear behaviour.
    """
    diagonal = np.diagonal(stack, axis1=1, axis2=2)
    diagonal = diagonal[~np.isnan(diagonal)]
    others = stack[:, ~np.eye(stack.shape[1], dtype=bool)]
    others = others[~np.isnan(others)]
    if not others.any():
        return ("dissimilarities",)
    if diagonal.size and diagonal.mean() > others.mean():
        if others.min() < 0 and np.allclose(diagonal, 1):
            return ("correlations",)
        even = np.ptp(diagonal) <= ROUNDING * abs(diagonal[0])
        # With an even diagonal both conversions give the same order.
        if even and (level == "ordinal" or not np.isclose(diagonal[0], 1)):
            return ("similarities",)
        return ("similarities", "correlations")
    if _direction(stack) >= (0 if diagonal.size else 1):
        return ("dissimilarities",)
    if np.abs(others).max() <= 1:
        return ("dissimilarities", "similarities", "correlations")
    return ("dissimilarities", "similarities")


def _direction(stack: Floats) -> int:
    """1 if the values behave like dissimilarities, -1 if like similarities, 0 if it is unclear.

    Two objects near a third are near each other. That skews the spectrum of the double-centred
    ranks, Σλ³ / (Σλ²)^1.5, one way for distances and the other way for similarities.
    """
    step = -(-stack.shape[1] // SAMPLE)
    ranks = np.zeros_like(stack[0, ::step, ::step])
    for given in stack[:, ::step, ::step]:
        matrix = given.copy()
        np.fill_diagonal(matrix, np.nan)
        known = np.sort(matrix[~np.isnan(matrix)])
        middle = sum(np.searchsorted(known, matrix, side) for side in ("left", "right"))
        ranks += np.where(np.isnan(matrix), 0, 1 - middle / max(len(known), 1))
    ranks -= ranks.mean(axis=0)
    ranks -= ranks.mean(axis=1, keepdims=True)
    skew = np.vdot(ranks @ ranks, ranks) / (np.linalg.norm(ranks) ** 3 or 1)
    # A handful of objects can lean either way by chance.
    return int(np.sign(skew)) if abs(skew) > max(0.1, 1.6 / len(ranks)) else 0


def _convert(stack: Floats, kind: Kind, maximum: float, labels: Labels) -> Floats:
    if kind == "dissimilarities":
        return stack
    if kind == "similarities":
        return np.array([from_similarities(one, maximum=maximum, labels=labels) for one in stack])
    if kind == "correlations":
        return np.array([from_correlations(one, labels=labels) for one in stack])
    if (lowest := np.fmin.reduce(stack, axis=None)) < -ROUNDING * np.fmax.reduce(stack, axis=None):
        raise InputError(f"A squared distance is {lowest:g}. Correct it: a square is 0 or more.")
    return np.asarray(np.sqrt(np.maximum(stack, 0)))


def _as_stack(matrices: ArrayLike) -> Floats:
    stack = as_floats(matrices, "matrices", ndim=(2, 3), allow_nan=True)
    if stack.shape[-1] != stack.shape[-2]:
        raise InputError(f"The matrices must be square, but their shape is {stack.shape}.")
    checks.check_size(stack.shape[-1], "the matrix")
    return stack.reshape(-1, *stack.shape[-2:])
