"""Classes of near scores: Fisher's (1958) exact grouping for least variance within classes."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, as_floats
from simlab.errors import InputError
from simlab.evaluation.ranks import rank

MOST_AUTOMATIC_CLASSES = 7


def classify(scores: ArrayLike, *, classes: int | Literal["auto"] = "auto") -> Integers:
    """Cut scores into the classes that leave the least variance within them.

    Parameters
    ----------
    scores : array_like of shape (items,)
        Tied scores are never parted.
    classes : int or "auto"
        "auto" takes the count from 2 to 7 with the largest mean silhouette.

    Returns
    -------
    ndarray of shape (items,)
        Each item's class. Class 1 holds the highest scores.

    References
    ----------
    Fisher (1958), Journal of the American Statistical Association 53, 789-798.

    Examples
    --------
    >>> from simlab import evaluation
    >>> evaluation.classify([0.1, 0.9, 0.2, 1.0]).tolist()
    [2, 1, 2, 1]
    """
    z = as_floats(scores, "scores", ndim=1)
    _, first, level_of, counts = np.unique(
        rank(z), return_index=True, return_inverse=True, return_counts=True
    )
    levels = z.mean() - z[first]
    groupings = _best_groupings(levels, counts)
    if classes == "auto":
        rivals = list(islice(groupings, MOST_AUTOMATIC_CLASSES))
        labels = max(
            rivals[1:] or rivals,
            key=lambda labels: round(_silhouette(levels.repeat(counts), labels.repeat(counts)), 9),
        )
    elif 1 <= classes <= len(levels):
        labels = next(islice(groupings, classes - 1, None))
    else:
        raise InputError(
            f"The items have {len(levels)} distinct scores, which cannot form {classes} classes. "
            f"Ask for 1 to {len(levels)}."
        )
    return labels[level_of] + 1


def _best_groupings(levels: Floats, counts: Integers) -> Iterator[Integers]:
    """The best labels of rising `levels` for 1, 2, 3... classes, by dynamic programming.

    Least variance within classes is most Σ total²/size. `gain[j]` is that sum for the first j
    levels, and `cuts[k][j]` is where the last of their k + 2 classes begins.
    """
    size = np.concatenate([[0], counts.cumsum()])
    total = np.concatenate([[0.0], (counts * levels).cumsum()])
    gain = total**2 / np.maximum(size, 1)
    cuts: list[Integers] = []
    while True:
        labels = np.zeros(len(levels), dtype=np.intp)
        end = len(levels)
        for cut in reversed(cuts):
            end = cut[end]
            labels[end:] += 1
        yield labels
        if len(cuts) + 1 == len(levels):
            return
        gain, cut = _add_class(gain, size, total, len(cuts) + 1)
        cuts.append(cut)


def _add_class(gain: Floats, size: Integers, total: Floats, before: int) -> tuple[Floats, Integers]:
    """One more class after `before` of them. The best cut never falls as the end rises, so each
    solved end halves the search for the others."""
    new_gain, cut = np.zeros_like(gain), np.zeros_like(size)
    last = len(gain) - 1
    pending = [(before + 1, last, before, last - 1)]
    while pending:
        low_end, high_end, low_cut, high_cut = pending.pop()
        if low_end > high_end:
            continue
        end = (low_end + high_end) // 2
        tried = slice(low_cut, min(high_cut + 1, end))
        gains = gain[tried] + (total[end] - total[tried]) ** 2 / (size[end] - size[tried])
        best = low_cut + int(gains.argmax())
        new_gain[end], cut[end] = gains[best - low_cut], best
        pending += [(low_end, end - 1, low_cut, best), (end + 1, high_end, best, high_cut)]
    return new_gain, cut


def _silhouette(rising: Floats, labels: Integers) -> float:
    """The mean silhouette. On a line, the mean distance to another class is that to its mean."""
    groups = np.split(rising, np.flatnonzero(np.diff(labels)) + 1)
    means = [-np.inf, *(group.mean() for group in groups), np.inf]
    total = 0.0
    for group, below, above in zip(groups, means, means[2:], strict=False):
        if (n := len(group)) > 1 and len(groups) > 1:
            distances = group * np.arange(2 - n, n + 1, 2) + group.sum() - 2 * group.cumsum()
            within = distances / (n - 1)
            between = np.minimum(group - below, above - group)
            total += ((between - within) / np.maximum(between, within)).sum()
    return total / len(rising)
