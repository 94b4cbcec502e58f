"""Ridge regression, linear or with a Gaussian kernel, and its leave-out errors in closed form.

Both work on principal scores, so one eigendecomposition serves every penalty. Read as a Gaussian
process, the same fit also says how uncertain each prediction is (Rasmussen and Williams 2006).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.spectra.folds import evenly_spaced, first_best
from simlab.spectra.pls.kernel import centre

_PENALTIES = np.logspace(0, -10, 21)  # Of the largest eigenvalue. The first wins a tie.
_ROUNDING = 1e-13
_MOST_LANDMARKS = 200


def choose_landmarks(y: Floats) -> Integers:
    """The rows that a kernel is built on: all, or some evenly spaced in the order of `y`."""
    return np.sort(np.argsort(y, kind="stable")[evenly_spaced(len(y), _MOST_LANDMARKS)])


def squared_distances(X: Floats, landmarks: Floats) -> Floats:
    """(n, m): from each row of `X` (n, p) to each of `landmarks` (m, p)."""
    middle = landmarks.mean(axis=0)
    X, landmarks = X - middle, landmarks - middle
    squares = np.vecdot(X, X)[:, None] + np.vecdot(landmarks, landmarks) - 2 * X @ landmarks.T
    return np.asarray(np.maximum(squares, 0))


def gaussian(squares: Floats, gamma: float) -> Floats:
    """The kernel less 1, which keeps a wide kernel's digits. An intercept absorbs the 1."""
    return np.expm1(-gamma * squares)


def principal_scores(X: Floats) -> tuple[Floats, Floats]:
    """Orthogonal scores (n, r) of the centred `X` (n, p), and the axes (p, r) that give them."""
    X = centre(X)
    if len(X) > X.shape[1]:
        axes = _eigen(X.T @ X)[1]
        return X @ axes, axes
    lengths, directions = _eigen(X @ X.T)
    return directions * lengths, X.T @ (directions / lengths)


def kernel_scores(
    X: Floats, landmarks: Integers, decay: float
) -> tuple[Floats, Floats, float, Floats]:
    """Kernel principal scores (n, r) = (kernel - means) @ axes. Returns scores, axes, gamma, means.

    At the median distance the kernel is exp(-decay). With fewer landmarks than rows, this is
    Nyström's low-rank form, whose cost grows with n and not with n³.
    """
    squares = squared_distances(X, X[landmarks])
    among = squares[landmarks]
    gamma = decay / float(np.median(among[among >= _ROUNDING * among.max()]) or 1)
    kernel = gaussian(squares, gamma)
    lengths, directions = _eigen(centre(centre(kernel[landmarks]).T))
    axes = centre(directions / lengths)
    if len(landmarks) == len(X):
        return directions * lengths, axes, gamma, kernel.mean(axis=0)
    scores, rotation = principal_scores(kernel @ axes)
    return scores, axes @ rotation, gamma, kernel.mean(axis=0)


def _eigen(gram: Floats) -> tuple[Floats, Floats]:
    """The roots of the eigenvalues that are more than rounding, and their vectors."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > _ROUNDING * values.max(initial=0)
    return np.sqrt(values[kept]), vectors[:, kept]


@dataclass(frozen=True, eq=False)
class Ridge:
    """Each array has a row for each response."""

    slopes: Floats
    """(k, r): the prediction is the mean response plus scores @ slopes."""
    penalties: Floats
    residuals: Floats
    """(k, n): predicted minus reference, with the row's whole group left out."""
    variances: Floats
    """(k, n): the residuals' variances, in units of the noise's."""


def fit_ridge(scores: Floats, Y: Floats, groups: Integers) -> Ridge:
    """Regress each row of `Y` (k, n) on principal `scores` (n, r).

    Each takes the penalty of least leave-out error.
    """
    Y, variances = centre(Y.T), np.vecdot(scores.T, scores.T)
    penalties = variances.max(initial=0) * _PENALTIES
    basis, shares = _smoother(scores, penalties)
    # Both are (penalties, n, ...). Until the loop, the residuals are those of the fit.
    residuals = np.tensordot(shares[:, :, None] * (basis.T @ Y), basis, (1, 1)).mT - Y
    inflation = np.empty(residuals.shape[:2])
    for rows in _groups_by_size(groups):
        if rows.shape[1] == 1:
            own = rows[:, 0]
            inflation[:, own] = 1 / np.maximum(1 - shares @ basis[own].T ** 2, _ROUNDING)
            residuals[:, own] *= inflation[:, own, None]
            continue
        part = basis[rows]
        for share, errors, factors in zip(shares, residuals, inflation, strict=True):
            errors[rows], factors[rows] = _leave_out(part, share, errors[rows])
    best = [first_best(squares) for squares in np.sum(residuals**2, axis=1).T]
    slopes = Y.T @ scores / (variances + penalties[best, None])
    return Ridge(slopes, penalties[best], residuals[best, :, range(len(best))], inflation[best])


def _leave_out(part: Floats, share: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """(I - H)⁻¹ @ residuals and the inverse's diagonal, for groups whose bases are `part`."""
    if part.shape[1] <= len(share):
        inverse = np.linalg.inv(np.eye(part.shape[1]) - (part * share) @ part.mT).astype(
            np.float64, copy=False
        )
        return inverse @ residuals, inverse.diagonal(0, 1, 2)
    # Woodbury's identity, for groups with more rows than there are scores.
    factor = part @ np.linalg.inv(np.diag(1 / share) - part.mT @ part)
    return residuals + factor @ (part.mT @ residuals), np.asarray(1 + np.vecdot(factor, part))


def held_out_errors(
    features: Floats, Y: Floats, groups: Integers, trained: Booleans
) -> tuple[Floats, Floats]:
    """(k, n): each row's error from the `trained` rows of other groups, and its SD in noise SDs."""
    features = features - features[trained].mean(axis=0)
    scores, axes = principal_scores(features[trained])
    ridge = fit_ridge(scores, Y[:, trained], groups[trained])
    errors, variances = np.empty((2, *Y.shape))
    errors[:, trained], variances[:, trained] = ridge.residuals, ridge.variances

    new, penalties = features[~trained] @ axes, ridge.penalties[:, None]
    predicted = Y[:, trained].mean(axis=1, keepdims=True) + ridge.slopes @ new.T
    errors[:, ~trained] = predicted - Y[:, ~trained]
    seen = 1 / (np.vecdot(scores.T, scores.T) + penalties) @ new.T**2
    unseen = np.sum((features[~trained] - new @ axes.T) ** 2, axis=1)
    variances[:, ~trained] = 1 + 1 / len(scores) + seen + unseen / np.where(penalties, penalties, 1)
    return errors, np.sqrt(np.maximum(variances, 1))


def _smoother(scores: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """The hat matrix as basis @ diag(share) @ basis.T, with a row of shares for each penalty."""
    variances = np.vecdot(scores.T, scores.T)
    basis = np.column_stack([np.full(len(scores), len(scores) ** -0.5), scores / variances**0.5])
    shares = variances / (variances + penalties[:, None])
    return basis, np.column_stack([np.ones(len(penalties)), shares])


def _groups_by_size(groups: Integers) -> Iterator[Integers]:
    """The rows (groups, size) of all the groups of one size at a time."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    for size in np.unique(sizes):
        yield order[sizes == size].reshape(-1, size)
