"""Refits of a map: without each object (the jackknife), and in other numbers of dimensions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Seed
from simlab.errors import InputError
from simlab.frames import Frame, Tabular, frame
from simlab.mds.inputs.checks import Labels, as_pairs
from simlab.mds.orientation import align
from simlab.mds.scaling import ITERATIONS, assess
from simlab.mds.spss import alscal
from simlab.mds.stress.embedding import Embedding
from simlab.mds.stress.problem import pose
from simlab.mds.stress.search import ROUGH, default_starts, search
from simlab.mds.stress.starts import first_starts, widened
from simlab.mds.torgerson import Classical, classical

# From the objects and the pairs that are kept, to their coordinates.
type Refit = Callable[[Booleans, Booleans], Floats]


@dataclass(frozen=True, eq=False, repr=False)
class Jackknife(Tabular):
    """The refitted maps, each shifted, turned and scaled to the full map."""

    stability: float
    """1 less the maps' scatter about their mean, as a share of their size. 1 is perfect."""
    cross_validity: float
    """1 less the squared gap between their mean and the full map, as a share of its size."""
    shifts: Floats
    """Each object's RMS distance from its place in the full map."""
    maps: Floats
    """(refits, objects, dims), NaN for what was left out."""
    skipped: int
    """Refits that were impossible, because what remained was disconnected or constant."""
    left_out: Booleans
    """(refits, objects)."""
    labels: Labels

    def to_frame(self) -> Frame:
        """Each object's shift."""
        return frame({"shift": self.shifts}, self.labels)

    def _heading(self) -> str:
        return f"Jackknife: stability {self.stability:.4f} over {len(self.maps)} refits"


def jackknife(D: ArrayLike, fit: Classical | Embedding, *, refits: int = 100) -> Jackknife:
    """Refit a map without each object in turn, to see how far it moves.

    Stress maps restart from the full map, so this measures the pull of the data, not of local
    minima.

    Parameters
    ----------
    D : array_like of shape (objects, objects) or (pairs,)
        Dissimilarities: a square matrix, either triangle, or SciPy's condensed pairs.
    fit : Classical or Embedding
        The map of `D`, whose method and options are used again.
    refits : int
        With more objects than this, every `refits`-th object is left out at a time.

    Returns
    -------
    Jackknife
        The `stability`, where 1 is perfect, and the `shifts`, of shape (objects,).

    References
    ----------
    De Leeuw and Meulman (1986), Journal of Classification 3, 97-112.
    """
    full = fit.coordinates
    objects, dims = full.shape
    if refits < 2:
        raise InputError(f"refits is {refits}. It must be at least 2.")
    groups = min(refits, objects)
    left_out = np.arange(objects) % groups == np.arange(groups)[:, None]
    if objects - left_out[0].sum() < dims + 2:
        raise InputError(
            f"A jackknife in {dims} dimensions must keep {dims + 2} objects in each refit, and "
            f"there are {objects} in all. Use fewer dimensions, or do without it."
        )
    refit = _refit_classical(D, fit) if isinstance(fit, Classical) else _refit_embedding(fit)
    first, second = np.triu_indices(objects, 1)
    maps = np.full((groups, objects, dims), np.nan)
    for moved, kept in zip(maps, ~left_out, strict=True):
        try:
            moved[kept] = align(refit(kept, kept[first] & kept[second]), full[kept], scale=True)
        except InputError:
            continue
    done = ~np.isnan(maps).all(axis=(1, 2))
    if done.sum() < 2:
        raise InputError("Too few pairs remain for a jackknife once an object is left out.")
    maps = maps[done]
    middle, mean = full.mean(axis=0), np.nanmean(maps, axis=0)
    return Jackknife(
        stability=float(1 - np.nansum((maps - mean) ** 2) / np.nansum((maps - middle) ** 2)),
        cross_validity=float(1 - np.sum((mean - full) ** 2) / np.sum((full - middle) ** 2)),
        shifts=np.sqrt(np.nanmean(np.sum((maps - full) ** 2, axis=2), axis=0)),
        maps=maps,
        skipped=int(groups - done.sum()),
        left_out=left_out[done],
        labels=fit.labels,
    )


def _refit_classical(D: ArrayLike, fit: Classical) -> Refit:
    read = as_pairs(D)
    objects, dims = fit.coordinates.shape
    if len(read.names) != objects:
        raise InputError(f"D has {len(read.names)} objects, but the map has {objects}.")
    return lambda _, pairs: (
        classical(read.values[pairs], dims=dims, correction=fit.correction).coordinates
    )


def _refit_embedding(fit: Embedding) -> Refit:
    values, weights = np.atleast_2d(fit.dissimilarities), np.atleast_2d(fit.weights)
    dims = fit.coordinates.shape[1]

    def refit(kept: Booleans, pairs: Booleans) -> Floats:
        if fit.model == "alscal":
            return alscal(values[0, pairs], level=fit.level, ties=fit.ties, dims=dims).coordinates
        stress = pose(
            fit.model,
            list(values[:, pairs]),
            list(weights[:, pairs]),
            level=fit.level,
            ties=fit.ties,
        ).stress
        start = stress.pack(fit.coordinates[kept].T[None], np.sqrt(fit.subject_weights.T))
        end = stress.minimise(start, tolerance=ROUGH, iterations=ITERATIONS)
        return np.asarray(stress.unpack(end.points)[0][0].T)

    return refit


def stress_by_dimension(
    D: ArrayLike, fit: Classical | Embedding, *, up_to: int = 5, rng: Seed = None
) -> Floats:
    """Compute stress-1 in 1, 2, ... dimensions, to choose their number at the elbow.

    Parameters
    ----------
    D : array_like of shape (objects, objects) or (pairs,)
        Dissimilarities: a square matrix, either triangle, or SciPy's condensed pairs.
    fit : Classical or Embedding
        The map of `D`, whose method and options are used again.
    up_to : int
        The most dimensions. It stops sooner at one less than the number of objects.
    rng : int or numpy.random.Generator, optional
        The source of the random starts. By default, fresh entropy.

    Returns
    -------
    ndarray of shape (dimensions,)
        Classical MDS and ALSCAL do not minimise stress-1, so theirs can rise.
    """
    if up_to < 1:
        raise InputError(f"up_to is {up_to}. It must be at least 1.")
    every = range(1, min(up_to, len(fit.coordinates) - 1) + 1)
    if isinstance(fit, Classical):
        axes = classical(D, dims=every[-1], correction=fit.correction).coordinates
        return np.array([assess(D, axes[:, :k], level="ratio").stress1 for k in every])
    if fit.model == "alscal":
        return np.array([alscal(D, level=fit.level, ties=fit.ties, dims=k).stress1 for k in every])
    return _lowest_stresses(fit, every, rng)


def _lowest_stresses(fit: Embedding, every: range, rng: Seed) -> Floats:
    """Each search also sets out from the map before. In its own dimensions `fit` is kept."""
    values, weights = np.atleast_2d(fit.dissimilarities), np.atleast_2d(fit.weights)
    stress = pose(fit.model, list(values), list(weights), level=fit.level, ties=fit.ties).stress
    stream = np.random.default_rng(rng)
    count = max(1, default_starts(stress) // 4) if fit.starts > 1 else 1
    rows: list[Floats] = []
    for dims in every:
        if dims == fit.coordinates.shape[1]:
            rows.append(stress.pack(fit.coordinates.T[None], np.sqrt(fit.subject_weights.T)))
            continue
        # With more room objects pass each other, so that local minima are few and shallow.
        roomy = dims > max(2, fit.coordinates.shape[1])
        starts = first_starts(stress, dims, min(count, 4) if roomy else count, stream)
        if rows:
            starts = np.vstack([starts, widened(stress, rows[-1], stream)])
        if roomy:
            ends = stress.minimise(starts, tolerance=ROUGH, iterations=ITERATIONS)
            rows.append(ends.points[[ends.values.argmin()]])
        else:
            rows.append(search(stress, starts, ITERATIONS, stream).row[None])
    return np.asarray(np.sqrt([stress(row)[0][0] for row in rows]))
