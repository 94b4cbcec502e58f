"""Missing values. The paper's formula for them is lost, so this is a substitute.

The covariance is estimated by EM under normality, and each distance uses the traits observed.
"""

from collections.abc import Iterator

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.conformity.mahalanobis import whitening

_MAX_STEPS = 500
_TOLERANCE = 1e-5


def complete(rows: Floats, dof: int) -> tuple[Floats, Floats]:
    """The rows with each gap at its expected value, and their expected sums of products.

    Plain maximum likelihood has no maximum once p or fewer rows are complete: it shrinks some
    residual variance to zero. So the variance added for a gap is divided by the degrees of
    freedom that its regression leaves, as in REML, and not by n. With many rows the two agree.
    """
    gaps = np.isnan(rows)
    origin, unit = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
    filled = np.where(gaps, 0, (rows - origin) / unit)
    p = rows.shape[1]
    scatter = filled.T @ filled + np.diag(gaps.sum(axis=0))
    batches = list(_by_gap_count(gaps))
    for _ in range(_MAX_STEPS):
        root = whitening(scatter)
        precision = root @ root.T
        slopes = (filled - filled.mean(axis=0)) @ precision
        added = np.zeros(p * p)
        for members, places in batches:
            cells = places[:, :, None] * p + places[:, None, :]
            residual = np.linalg.inv(precision.take(cells))
            filled[members, places] -= np.einsum("ijk,ik->ij", residual, slopes[members, places])
            added += np.bincount(cells.ravel(), residual.ravel() / (dof - p), p * p)
        centred = filled - filled.mean(axis=0)
        scatter = centred.T @ centred + added.reshape(p, p)
        if abs(root.T @ scatter @ root - np.eye(p)).max() < _TOLERANCE:
            break
    return np.where(gaps, origin + unit * filled, rows), scatter * unit * unit[:, None]


def whiten_observed(differences: Floats, root: Floats) -> Floats:
    """Whitened rows whose products are those of the observed traits alone. NaN is a gap.

    Setting the gaps to their expected values minimises δ' S⁻¹ δ over them, and that minimum is the
    distance under the observed block of S. So no block needs a factorisation of its own.
    """
    gaps = np.isnan(differences)
    if not gaps.any():
        return np.asarray(differences @ root)
    filled = np.where(gaps, 0, differences)
    precision = root @ root.T
    slopes = filled @ precision
    for members, places in _by_gap_count(gaps):
        blocks = precision[places[:, :, None], places[:, None, :]]
        filled[members, places] = -np.linalg.solve(blocks, slopes[members, places, None])[..., 0]
    return np.asarray(filled @ root)


def information(gaps: Booleans) -> float:
    """What a row is worth to the covariance: the share of pairs of traits that it has both of."""
    return float(1 - np.count_nonzero(gaps) / gaps.size) ** 2


def unseen_distance(gaps: Booleans, dof: int) -> tuple[Floats, float]:
    """What each row's gaps would have added to its δ' W⁻¹ δ, and how much to widen an interval.

    A filled cell lies at its expected value and adds nothing, so we add the mean of Hotelling's
    law for all traits less its mean for those observed. That restores the size of the distances
    but not their scatter, so the interval widens: by the root of the ratio of the two means, and
    by that ratio's excess over its large-sample value. This step is an approximation, chosen and
    checked by simulation.
    """
    p = gaps.shape[1]
    worth = max(dof * information(gaps), p + 2)
    seen = p - gaps.sum(axis=1) if gaps.any() else np.full(len(gaps), p)
    whole, part = p / (worth - p - 1), seen / (worth - seen - 1)
    ratio = whole / part.mean()
    return (whole - part) * worth / dof, float(np.sqrt(ratio) * ratio * seen.mean() / p)


def patterns(gaps: Booleans) -> Iterator[tuple[Integers, Booleans]]:
    """Each set of rows that share their gaps, and the columns that they have."""
    if not gaps.any():
        yield np.arange(len(gaps)), np.ones(gaps.shape[1], dtype=bool)
        return
    alike: dict[bytes, list[int]] = {}
    for row, packed in enumerate(np.packbits(gaps, axis=1)):
        alike.setdefault(packed.tobytes(), []).append(row)
    for members in alike.values():
        yield np.array(members), ~gaps[members[0]]


def _by_gap_count(gaps: Booleans) -> Iterator[tuple[Integers, Integers]]:
    """Rows (m, 1) with equally many gaps, and the gaps' columns (m, count): one batched solve."""
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        members = np.flatnonzero(counts == count)
        yield members[:, None], np.nonzero(gaps[members])[1].reshape(-1, count)
