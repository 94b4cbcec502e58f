"""Cross-validate many subsets of the variables, each inside the one before, as selection needs."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.spectra.folds import fold_masks
from simlab.spectra.pls.cross_validation import fold_residuals
from simlab.spectra.pls.kernel import extract, noise_floor
from simlab.spectra.pls.subsets import HeldOut

_STACK_NUMBERS = 2**16
_QR_BLOCK = 8


def nested_subset_errors(
    variables: Floats, y: Floats, subsets: Sequence[Integers], components: int, fold: Integers
) -> Floats:
    """(subsets, components): the RMSECV of each subset of the centred `variables` (p, n)."""
    _, first, same_as = np.unique(list(map(len, subsets)), return_index=True, return_inverse=True)
    growing = [subsets[index] for index in first.tolist()]
    p, n = variables.shape
    tall = n > max(2 * p, 200) and (fold.max() + 1) * p <= 8 * n
    errors = []
    for residuals in (_tall if tall else _wide)(variables, y, growing, components, fold):
        rmse = np.sqrt(np.vecdot(residuals, residuals) / n)
        # A subset supports no more components than it has variables.
        errors.append(rmse[:, np.minimum(np.arange(components), rmse.shape[1] - 1)])
    return np.asarray(np.concatenate(errors)[same_as])


def _additions(subsets: Sequence[Integers]) -> Iterator[Integers]:
    seen = np.zeros(subsets[-1].max() + 1, dtype=np.bool_)
    for subset in subsets:
        yield subset[~seen[subset]]
        seen[subset] = True


def _tall(
    variables: Floats, y: Floats, subsets: Sequence[Integers], components: int, fold: Integers
) -> Iterator[Floats]:
    """Residuals (1, components, n) from one QR of the variables, in the order that they join.

    Each subset is then a leading block of R. A fold's X'X is R'(I - H'H)R, where H holds its
    held-out rows of Q, and those are well conditioned.
    """
    Q, R = np.linalg.qr(variables[np.concatenate(list(_additions(subsets)))].T)
    held = fold_masks(fold)
    lost_rows, lost_covariance = HeldOut(Q, y, held).losses()
    inner, covariance = np.eye(len(R)) - lost_rows.mT @ lost_rows, y @ Q - lost_covariance
    held_out = HeldOut(Q, y, held)

    def scatter(block: Floats, rotation: Floats) -> Floats:
        width = len(block)
        return np.asarray(
            (inner[:, :width, :width] @ (rotation @ block.T)[..., None])[..., 0] @ block
        )

    for width in map(len, subsets):
        block = R[:width, :width]
        rotations, _, slopes = extract(
            covariance[:, :width] @ block,
            partial(scatter, block),
            min(components, width),
            noise_floor(block, y),
        )
        yield held_out.errors(rotations @ block.T, slopes)[None]


def _wide(
    variables: Floats, y: Floats, subsets: Sequence[Integers], components: int, fold: Integers
) -> Iterator[Floats]:
    """Residuals (subsets, components, n), for several subsets in each call of the kernel."""
    for stack in _stacks(_narrow_tables(variables, subsets)):
        yield fold_residuals(stack, y, min(components, stack.shape[-1]), fold)


def _narrow_tables(variables: Floats, subsets: Sequence[Integers]) -> Iterator[Floats]:
    """Each subset as at most n variables: itself, or the R of its QR, as in `narrow`."""
    n = variables.shape[1]
    yield from (variables[subset] for subset in subsets if len(subset) <= n)
    if large := [subset for subset in subsets if len(subset) > n]:
        from scipy.linalg.lapack import dtpqrt

        # LAPACK can add rows to a triangular factor, at half the cost of a new QR.
        factor = np.zeros((n, n), order="F")
        for added in _additions(large):
            factor = dtpqrt(0, min(_QR_BLOCK, n), factor, variables.take(added, axis=0))[0]
            yield factor


def _stacks(tables: Iterator[Floats]) -> Iterator[Floats]:
    """Tables (p, n) of like width as zero-padded stacks (tables, n, p), for one call each."""
    waiting: list[Floats] = []
    for table in tables:
        too_wide = waiting and len(table) > 3 * len(waiting[0]) + 4
        if waiting and (too_wide or (len(waiting) + 1) * table.size > _STACK_NUMBERS):
            stack, waiting = _stack(waiting), []
            yield stack
        waiting.append(table)
    yield _stack(waiting)


def _stack(tables: Sequence[Floats]) -> Floats:
    stack = np.zeros((len(tables), tables[0].shape[1], max(map(len, tables))))
    for layer, table in zip(stack, tables, strict=True):
        layer[:, : len(table)] = table.T
    return stack
