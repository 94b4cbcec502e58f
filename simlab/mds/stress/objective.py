"""Kruskal's stress-1 as a function of the map, for one matrix or several."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from simlab.arrays import Floats
from simlab.mds.geometry import count_objects, distances, square
from simlab.mds.inputs.checks import Level, Ties
from simlab.mds.stress.disparities import Regression, regression, weigh
from simlab.mds.stress.lbfgs import Minima, Objective, descend
from simlab.mds.stress.monotone import Monotone

# Pairs evaluated together. More would fall out of the cache.
BATCH = 15_000
# From this many pairs a draft pays.
LARGE = 20_000
TINY = 1e-30
# Smaller gains than this are lost in a draft's own error.
DRAFT_NOISE = 1e-9
# Relative to the RMS distance: how far corners are rounded off, in turn.
SOFTNESS = (1e-2, 1e-3, 1e-5)


@dataclass(frozen=True, eq=False)
class Stress:
    """The mean over subjects of stress-1², Σw(d - d̂)² / Σwd², with d̂ refitted at every map.

    A point of the search is a row that holds, for each axis, the objects' coordinates and then,
    under INDSCAL, each subject's stretch: the root of their weight.
    """

    data: Floats
    """(subjects, pairs), with an RMS of 1 for each subject and 0 where a pair is missing."""
    weights: Floats | None
    """The same shape, 0 where a pair is missing. None if all are equal."""
    level: Level
    ties: Ties
    individual: bool
    """Whether subjects stretch the axes (INDSCAL) or share the map as it is."""

    @cached_property
    def objects(self) -> int:
        return count_objects(self.data.shape[1])

    @cached_property
    def width(self) -> int:
        return self.objects + self.individual * len(self.data)

    @cached_property
    def disparities(self) -> Regression:
        return regression(self.data, self.weights, self.level, self.ties)

    @cached_property
    def pooled_weights(self) -> Floats:
        """(objects, objects): how much each pair counts over all the subjects."""
        return square(weigh(np.ones_like(self.data), self.weights).mean(axis=0))

    @cached_property
    def draft(self) -> Objective | None:
        """For a large matrix, a close but cheaper function that takes a map most of the way."""
        if len(self.data) > 1 or self.data.size < LARGE:
            return None
        fit = self.disparities
        if isinstance(fit, Monotone) and fit.tied and fit.split_ties:
            return partial(self, fit=fit.draft)
        return None

    def pack(self, maps: Floats, stretches: Floats | None = None) -> Floats:
        """Rows from (rows, dims, objects) maps, which are centred and brought to an RMS of 1."""
        maps = maps - maps.mean(axis=2, keepdims=True)
        maps /= np.sqrt(np.mean(maps**2, axis=(1, 2), keepdims=True))
        if self.individual:
            shape = (*maps.shape[:2], len(self.data))
            stretches = np.broadcast_to(1.0 if stretches is None else stretches, shape)
            maps = np.concatenate([maps, stretches], axis=2)
        return maps.reshape(len(maps), -1)

    def unpack(self, rows: Floats) -> tuple[Floats, Floats]:
        """(rows, dims, objects) maps and (rows, dims, subjects) stretches, empty unless INDSCAL."""
        axes = rows.reshape(len(rows), -1, self.width)
        return axes[..., : self.objects], axes[..., self.objects :]

    def views(self, rows: Floats) -> Floats:
        """The maps that subjects see: (rows, subjects or 1, dims, objects)."""
        maps, stretches = self.unpack(rows)
        if self.individual:
            return maps[:, None] * stretches.transpose(0, 2, 1)[..., None]
        return maps[:, None]

    def fit(self, row: Floats) -> tuple[Floats, Floats]:
        """The distances and disparities at one point, both (subjects, pairs)."""
        lengths = np.broadcast_to(distances(self.views(row[None])[0])[0], self.data.shape)
        return lengths, self.disparities(lengths[None])[0]

    def __call__(
        self, rows: Floats, softness: float = 0, fit: Regression | None = None
    ) -> tuple[Floats, Floats]:
        size = max(1, BATCH // self.data.size)
        batches = (rows[at : at + size] for at in range(0, len(rows), size))
        parts = (self._evaluate(batch, softness, fit or self.disparities) for batch in batches)
        values, gradients = zip(*parts, strict=True)
        return np.concatenate(values), np.concatenate(gradients)

    def _evaluate(self, rows: Floats, softness: float, fit: Regression) -> tuple[Floats, Floats]:
        subjects, pairs = self.data.shape
        views = self.views(rows)
        lengths, pull = distances(views.reshape(-1, *views.shape[2:]))
        if softness:
            lengths = np.sqrt(lengths**2 + softness**2 * np.mean(lengths**2, axis=1, keepdims=True))
        lengths += TINY
        d = np.broadcast_to(lengths.reshape(len(rows), -1, pairs), (len(rows), subjects, pairs))
        residuals = fit(d)
        np.subtract(d, residuals, out=residuals)
        weighted = weigh(residuals, self.weights)
        size = np.vecdot(weigh(d, self.weights), d)
        squared_stress = np.vecdot(weighted, residuals) / size

        # d̂ minimises the numerator, so it may be held still while differentiating.
        weighted /= d
        weighted -= weigh(squared_stress[..., None], self.weights)
        weighted *= (2 / subjects / size)[..., None]
        if softness:
            weighted += softness**2 * weighted.mean(axis=2, keepdims=True)
        if not self.individual:
            gradient = pull(weighted.sum(axis=1) if subjects > 1 else weighted[:, 0])
        else:
            maps, stretches = self.unpack(rows)
            forces = pull(weighted.reshape(-1, pairs)).reshape(views.shape)
            by_object = np.einsum("rsao,ras->rao", forces, stretches)
            by_subject = np.einsum("rsao,rao->ras", forces, maps)
            gradient = np.concatenate([by_object, by_subject], axis=2)
        return squared_stress.mean(axis=1), gradient.reshape(rows.shape)

    def minimise(self, rows: Floats, *, tolerance: float, iterations: int) -> Minima:
        """Descend from each row. The first step is about that of SMACOF."""
        dims = rows.shape[1] // self.width
        scaling = np.full(self.width, dims * self.objects / 2)
        if self.weights is not None:
            totals = self.pooled_weights.sum(axis=1)
            scaling[: self.objects] *= totals.mean() / totals
        scaling[self.objects :] = dims * len(self.data)
        run = partial(
            descend, scaling=np.tile(scaling, dims), tolerance=tolerance, iterations=iterations
        )
        if self.draft:
            # A draft would magnify the last bits of a start, which vary with the data's units.
            rows = run(self.draft, rows.astype(np.float32).astype(float), floor=DRAFT_NOISE).points
        ends = run(self, rows)
        if self.level != "interval":
            return ends
        # A negative disparity puts a corner in stress where its two objects meet. Descent stalls
        # there, and goes on only if the corner is rounded off.
        stalled = np.flatnonzero([self._objects_meet(row) for row in ends.points])
        if stalled.size:
            points = ends.points[stalled]
            for softness in SOFTNESS:
                points = run(partial(self, softness=softness), points).points
            again = run(self, points)
            better = again.values < ends.values[stalled]
            for name in ("points", "values", "converged"):
                getattr(ends, name)[stalled[better]] = getattr(again, name)[better]
        return ends

    def _objects_meet(self, row: Floats) -> bool:
        lengths, disparities = self.fit(row)
        return bool(np.any((disparities < 0) & (lengths < SOFTNESS[1] * lengths.mean())))
