"""Cluster scored pairs, as in the paper's Fig. 6."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.conformity.scoring.pairs import Pairs
from simlab.errors import InputError, check_choice
from simlab.frames import Frame, Tabular, frame

type Linkage = Literal["ward", "average", "complete"]

_MOST_CLUSTERS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Tabular):
    """A tree, and a cut through it."""

    linkage: Floats
    """SciPy's (n - 1, 4) matrix. Two single items merge at their `dissimilarity`."""
    order: Integers
    """The items along the dendrogram."""
    membership: Integers
    """Each item's cluster, numbered from 1 along the dendrogram."""
    silhouette: float
    """The mean silhouette width (Rousseeuw 1987). Below about 0.25 the clusters mean little."""
    index: Any
    """The items' labels."""

    def to_frame(self) -> Frame:
        """Each item's cluster, in the input's order."""
        return frame({"cluster": self.membership}, self.index)

    def _heading(self) -> str:
        return f"{self.membership.max()} clusters, with a silhouette of {self.silhouette:.2f}"

    def branches(self) -> dict[str, Any]:
        """Each merge as it is drawn, with the leaves at 0, 1, 2... in `order`.

        `cluster` is 0 where a merge joins two clusters.
        """
        size = len(self.order)
        position = np.append(np.argsort(self.order), np.zeros(size - 1))
        height = np.append(np.zeros(size), self.linkage[:, 2])
        member = np.append(self.membership, np.zeros(size - 1, dtype=np.intp))
        left, right = self.linkage[:, :2].astype(np.intp).T
        for node, (a, b) in enumerate(zip(left, right, strict=True), start=size):
            position[node] = (position[a] + position[b]) / 2
            member[node] = member[a] if member[a] == member[b] else 0
        return {
            "height": height[size:],
            "left_position": position[left],
            "left_height": height[left],
            "right_position": position[right],
            "right_height": height[right],
            "cluster": member[size:],
        }


def cluster(pairs: Pairs, *, count: int | None = None, linkage: Linkage = "ward") -> Clusters:
    """Cluster items by their `dissimilarity`, since about half of all conformities clip to 0.

    Parameters
    ----------
    pairs : Pairs
        From `score_pairs`.
    count : int, optional
        How many clusters. By default the tree is cut at its longest gap, into ten at most.
    linkage : {"ward", "average", "complete"}
        The last two mostly split off single rows, since the total covariance shrinks the very
        directions in which clusters differ.

    Returns
    -------
    Clusters
        Each item's `membership`, the tree and its silhouette.

    References
    ----------
    Zhang, Gu & Li (2016), doi:10.3724/SP.J.1006.2016.00141, Fig. 6.

    Examples
    --------
    >>> from simlab.conformity import score_pairs
    >>> x = [[0], [1], [2], [10], [11], [12]]
    >>> cluster(score_pairs(x)).membership.tolist()
    [1, 1, 1, 2, 2, 2]
    """
    from scipy.cluster import hierarchy

    check_choice("linkage", linkage, Linkage)
    size = len(pairs.prepared.items)
    if count is not None and not 1 <= count <= size:
        raise InputError(f"{size} items cannot form {count} clusters. Ask for 1 to {size}.")
    dissimilarity = pairs.dissimilarity.clip(0)
    # Two rows with no trait in common count as an average pair.
    dissimilarity[np.isnan(dissimilarity)] = np.nanmean(dissimilarity)
    tree = hierarchy.linkage(dissimilarity, linkage)
    order = hierarchy.leaves_list(tree).astype(np.intp)
    if count is None:
        # The gap after the last merge but k - 1 is the range of heights with k clusters.
        gaps = -np.diff(tree[::-1, 2])[: min(size // 2, _MOST_CLUSTERS) - 1]
        # Splitting off single items says nothing about the rest, so the cut goes below that.
        splits = (tree[::-1, :2] >= size).all(axis=1)[: len(gaps)]
        gaps[: splits.argmax() if splits.any() else 0] = -np.inf
        count = 2 + int(gaps.argmax()) if gaps.size else 1
    # Cutting by the order of the merges gives exactly the count asked for, even among ties.
    cut = hierarchy.fcluster(tree, size - count - 0.5, "monocrit", monocrit=np.arange(size - 1.0))
    membership = np.empty(size, dtype=np.intp)
    membership[order] = 1 + np.cumsum(np.diff(cut[order], prepend=cut[order[0]]) != 0)
    silhouette = _silhouette(pairs.square(dissimilarity, 0), membership)
    return Clusters(tree, order, membership, silhouette, pairs.prepared.index)


def _silhouette(matrix: Floats, membership: Integers) -> float:
    belongs = membership[:, None] == np.unique(membership)
    if belongs.shape[1] == 1:
        return 0.0
    sums, sizes = matrix @ belongs.astype(float), belongs.sum(axis=0)
    mates = belongs @ sizes - 1
    within = sums[belongs] / np.maximum(mates, 1)
    nearest = np.where(belongs, np.inf, sums / sizes).min(axis=1)
    widths = (nearest - within) / np.maximum(np.maximum(within, nearest), np.finfo(float).tiny)
    return float(np.where(mates > 0, widths, 0).mean())
