"""Where the search for the lowest stress sets out from, at first and after each round."""

from dataclasses import replace

import numpy as np

from simlab.arrays import Floats
from simlab.mds.geometry import condense, distances, square
from simlab.mds.stress.disparities import weigh
from simlab.mds.stress.objective import Stress
from simlab.mds.torgerson import principal_coordinates

# Beyond this share of missing pairs, their mean would swamp what is known.
MOSTLY_MISSING = 0.3
SITES = 400
COOLING_STEPS = 20
LANDMARKS, NEIGHBOURS = 300, 3


def first_starts(
    stress: Stress, dims: int, count: int, rng: np.random.Generator, given: Floats | None = None
) -> Floats:
    """The classical or `given` map, then by turns views of a roomier one and random maps."""
    room = dims if count == 1 else min(2 * dims + 2, stress.objects - 1)
    axes = principal_coordinates(_completed(stress), room).T
    maps = rng.standard_normal((count, dims, stress.objects))
    maps[1::2] = rng.standard_normal((count // 2, dims, room)) @ axes
    maps[0] = axes[:dims]
    if (
        count > 1
        and stress.objects > 2 * LANDMARKS
        and stress.weights is None
        and not stress.individual
    ):
        maps[1:] = _untangled(stress, maps[1:], rng)
    if given is not None:
        maps[0] = given.T / given.std(axis=0).max()
    # Objects that start on one spot, or an axis that starts at zero, would feel no force.
    noise = np.random.default_rng(0).standard_normal(maps.shape[1:])
    return stress.pack(maps + 1e-6 * noise)


def _untangled(stress: Stress, maps: Floats, rng: np.random.Generator) -> Floats:
    """Each map after a descent on a sample of landmarks, with the others beside their nearest.

    A random map spends most of its descent on the broad layout, which a sample finds cheaply.
    """
    objects = stress.objects
    chosen = np.sort(rng.choice(objects, LANDMARKS, replace=False))[:, None]
    low, high = np.minimum(chosen, np.arange(objects)), np.maximum(chosen, np.arange(objects))
    pairs = low * (2 * objects - low - 3) // 2 + high - 1
    among = stress.data[:, pairs[:, chosen[:, 0]][np.triu_indices(LANDMARKS, 1)]]
    if not np.ptp(among, axis=1).all():
        return maps
    sample = replace(stress, data=among)
    ends = sample.minimise(sample.pack(maps[..., chosen[:, 0]]), tolerance=1e-5, iterations=500)
    gaps = np.where(low == high, 0, stress.data[:, pairs].sum(axis=0))
    nearest = np.argpartition(gaps, NEIGHBOURS, axis=0)[:NEIGHBOURS]
    return np.asarray(sample.unpack(ends.points)[0][..., nearest].mean(axis=2))


def _completed(stress: Stress) -> Floats:
    """One dissimilarity for every pair: the subjects' RMS, with the gaps filled."""
    if stress.weights is None:
        return np.asarray(np.linalg.norm(stress.data, axis=0) / np.sqrt(len(stress.data)))
    counts = np.count_nonzero(stress.weights, axis=0)
    known = counts > 0
    pooled = np.sqrt(np.sum(stress.data**2, axis=0) / np.maximum(counts, 1))
    if np.mean(~known) <= MOSTLY_MISSING:
        return np.asarray(np.where(known, pooled, pooled[known].mean()))
    from scipy.sparse.csgraph import shortest_path

    # SciPy reads an edge near zero as no edge.
    paths = shortest_path(square(np.where(known, pooled + 1e-6, 0)), directed=False)
    return np.asarray(np.where(known, pooled, condense(paths)))


def widened(stress: Stress, rows: Floats, rng: np.random.Generator) -> Floats:
    """Each map with one more axis, so short that the fit is all but unchanged."""
    maps, stretches = stress.unpack(rows)
    new_axis = 1e-2 * rng.standard_normal(maps[:, :1].shape)
    new_stretch = np.abs(stretches).mean(axis=1, keepdims=True)
    return stress.pack(np.hstack([maps, new_axis]), np.hstack([stretches, new_stretch]))


def cooled(stress: Stress, rows: Floats, rng: np.random.Generator) -> Floats:
    """Each map after SMACOF steps in which objects within a shrinking radius can pass each other.

    This is Pliner's (1996) smoothing. It is needed on a line, where there is no way round.
    """
    maps, stretches = stress.unpack(rows)
    totals = stress.pooled_weights.sum(axis=1) + 1
    radii = rng.uniform(0.1, 1.2, (len(rows), 1))
    for heat in np.linspace(1, 0.05, COOLING_STEPS):
        lengths, pull = distances(maps)
        seen = np.broadcast_to(lengths[:, None], (len(rows), *stress.data.shape))
        targets = stress.disparities(seen)
        radius = heat * radii * lengths.mean(axis=1, keepdims=True)
        excess = 1 - targets / np.maximum(lengths, radius)[:, None]
        maps = maps - pull(weigh(excess, stress.weights).mean(axis=1)) / totals
        maps /= maps.std(axis=(1, 2), keepdims=True)
    return stress.pack(maps, stretches)


def shaken(stress: Stress, rows: Floats, rng: np.random.Generator) -> Floats:
    """Each map with a random share of its objects moved at random, by a random amount."""
    maps, stretches = stress.unpack(rows)
    count, _, objects = maps.shape
    moved = rng.random((count, 1, objects)) < rng.uniform(0.1, 1.3, (count, 1, 1))
    reach = rng.uniform(0.2, 1.0, (count, 1, 1)) * maps.std(axis=2, keepdims=True)
    return stress.pack(maps + moved * reach * rng.standard_normal(maps.shape), stretches)


def relocated(stress: Stress, row: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Copies of one map in which objects jump to the best site away from where they are.

    A local minimum often has a few objects on the wrong side of the rest, which no small step
    brings across. The first copy moves all that gain by it; the others move a few that lose little.
    """
    from scipy.spatial.distance import cdist

    maps, stretches = stress.unpack(row[None])
    objects = stress.objects
    lengths, disparities = stress.fit(row)
    points = maps[0].T
    here = cdist(points, points)
    # What each pair's distance should become, on the scale of the shared map.
    pull = weigh(disparities / np.maximum(lengths, 1e-12), stress.weights).mean(axis=0)
    weights, targets = stress.pooled_weights, square(pull) * here

    spread = points.std(axis=0)
    sites = points[rng.integers(objects, size=SITES)]
    sites = sites + 0.4 * spread * rng.standard_normal(sites.shape)
    there = cdist(points, sites)
    loss = weights @ there**2 - 2 * targets @ there
    loss -= np.sum(weights * here**2 - 2 * targets * here, axis=1)[:, None]
    # The loss for the length of the jump: lowest at another basin, not at the edge of this one.
    ease = loss / (there + 0.1 * np.linalg.norm(spread)) ** 2
    ease[(loss > 0) & (there < 0.3 * np.linalg.norm(spread))] = np.inf
    best = ease.argmin(axis=1)
    ease = ease[np.arange(objects), best]

    rank = ease.argsort().argsort()
    keys = np.log1p(rank) + rng.gumbel(size=(count, objects))
    jumps = keys.argsort(axis=1).argsort(axis=1) < rng.integers(1, 4, (count, 1))
    jumps[0] = (ease < 0) | (rank == 0)
    return stress.pack(np.where(jumps[:, None], sites[best].T, maps), stretches)
