"""The ways in which a map with low stress can still mislead."""

from itertools import combinations

import numpy as np

from simlab.arrays import Floats
from simlab.errors import listed
from simlab.mds.geometry import square
from simlab.mds.stress.objective import Stress

# A pair is crushed if the map draws it at less than this share of its dissimilarity.
CRUSHED = 0.02
# Radians between the outermost rays of the subject-weight plot.
ALIKE = 0.03
MAX_RIGIDITY_TEST = 1000


def collapse(stress: Stress, distances: Floats, stress1: float) -> str:
    """A warning if objects that differ in the data are piled up in the map, or else nothing.

    Monotone and linear transformations reward this where groups lie well apart. A sound map
    crushes a few pairs by chance, so the bar is lower where stress is suspiciously low.
    """
    if stress.level == "ratio":
        return ""
    apart = stress.data > 0
    scale = np.sqrt(np.mean(distances**2, axis=1))[:, None]
    share = np.count_nonzero(distances < CRUSHED * scale * stress.data) / np.count_nonzero(apart)
    if share <= (0.05 if stress1 < 0.01 else 0.2):
        return ""
    return (
        f"The map has collapsed: {share:.0%} of the pairs lie on almost one spot though they "
        "differ in the data, so its low stress means nothing. Use the ratio level, or map each "
        "group of objects by itself."
    )


def doubts(stress: Stress, names: list[str], dims: int, disparities: Floats) -> list[str]:
    """Warnings of too few data for the map, and of negative disparities."""
    found = []
    objects = stress.objects
    observed = np.full(stress.data.shape, True) if stress.weights is None else stress.weights > 0
    known = np.count_nonzero(observed)
    free = objects * dims - dims * (dims + 1) // 2
    if stress.level != "ratio" and known < 2 * free:
        found.append(
            f"{known} dissimilarities are few for {free} free coordinates at {stress.level} "
            "level: stress would be low for almost any data. Use fewer dimensions or the ratio "
            "level."
        )
    if not (linked := observed.any(axis=0)).all():
        found.extend(_looseness(square(linked.astype(float)), names, dims, free))
    if stress.level == "interval":
        negative = (disparities < -1e-9 * disparities.max(axis=1, keepdims=True)) & observed
        if negative.any():
            found.append(
                f"The fitted line gives negative disparities for {negative.sum()} of {known} "
                "pairs. No distance can match them, and they draw those objects together. The "
                "ordinal level avoids this."
            )
    return found


def unfixed_axes(subject_weights: Floats) -> list[str]:
    """INDSCAL fixes the direction of two axes only if subjects differ in how they balance them."""
    return [
        f"All subjects weigh dimensions {first + 1} and {second + 1} alike, so the direction of "
        "those axes is arbitrary. The replicated model would fit as well."
        for first, second in combinations(range(subject_weights.shape[1]), 2)
        if np.ptp(np.arctan2(subject_weights[:, first], subject_weights[:, second])) < ALIKE
    ]


def _looseness(links: Floats, names: list[str], dims: int, free: int) -> list[str]:
    if loose := [names[index] for index in np.flatnonzero(links.sum(axis=1) <= dims)]:
        return [
            f"Too few pairs fix the position of {listed(loose)}: in {dims} dimensions an object "
            f"needs at least {dims + 1}. Other positions would fit as well."
        ]
    if len(names) * dims <= MAX_RIGIDITY_TEST and _rigidity_rank(links, dims) < free:
        return [
            "Too few pairs tie the groups of objects to each other: parts of the map can swing "
            "without changing the stress. Add pairs between the groups."
        ]
    return []


def _rigidity_rank(links: Floats, dims: int) -> int:
    """How many motions of a generic map change a known distance (Asimow and Roth, 1978)."""
    objects = len(links)
    points = np.random.default_rng(0).standard_normal((objects, dims))
    bars = (points[:, None] - points) * links[..., None]
    stiffness = -np.einsum("ija,ijb->iajb", bars, bars)
    stiffness[np.arange(objects), :, np.arange(objects)] = -stiffness.sum(axis=2)
    return int(np.linalg.matrix_rank(stiffness.reshape(objects * dims, -1), hermitian=True))
