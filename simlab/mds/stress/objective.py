"""Kruskal's stress-1 as a function of the map, for one matrix or several."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from simlab.arrays import Floats
from simlab.mds.geometry import count_objects, distances, square
from simlab.mds.inputs.checks import Level, Ties
from simlab.mds.stress.disparities import Regression, regression, weigh
from simlab.mds.stress.lbfgs import Minima, Objective, descend
from simlab.mds.stress.monotone import Binned, Monotone

# Pairs evaluated together. More would fall out of the cache.
BATCH = 15_000
# From this many pairs a draft pays.
LARGE = 20_000
TINY = 1e-30
# Smaller gains than this are lost in a draft's own error.
DRAFT_NOISE = 1e-9
# The draft's end stands if a Newton step on the exact stress promises under this many tolerances.
DRAFT_SLACK = 10
# The share of an object's curvature that is taken to be the same in all directions.
ISOTROPIC = 1 / 3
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
        return partial(self, fit=Binned(fit)) if isinstance(fit, Monotone) else None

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

    def newton(self, rows: Floats) -> Callable[[Floats], Floats]:
        """Multiplies gradients by about the inverse Hessian at `rows`.

        One number for each object gives SMACOF's step. Large maps repay a matrix for each: an
        object is held along the lines to the others, so one on the rim slides freely around it.
        Those lines' mean outer product is about (C + xxᵀ) / its trace, for the map's covariance C.
        """
        dims = rows.shape[1] // self.width
        scaling = np.tile(dims * self._steps, dims)
        if self.individual or self.data.shape[1] < LARGE:
            return lambda gradients: gradients * scaling
        maps = self.unpack(rows)[0]
        stiffness = np.einsum("rao,rbo->abro", maps, maps, order="C")
        stiffness += stiffness.mean(axis=3, keepdims=True)
        stiffness *= (1 - ISOTROPIC) * dims / np.trace(stiffness)
        inverse = np.linalg.inv(stiffness.transpose(2, 3, 0, 1) + ISOTROPIC * np.eye(dims))
        return lambda gradients: (
            scaling
            * np.einsum("roab,rbo->rao", inverse, self.unpack(gradients)[0]).reshape(rows.shape)
        )

    @cached_property
    def _steps(self) -> Floats:
        steps = np.full(self.width, self.objects / 2)
        if self.weights is not None:
            totals = self.pooled_weights.sum(axis=1)
            steps[: self.objects] *= totals.mean() / totals
        steps[self.objects :] = len(self.data)
        return steps

    def minimise(self, rows: Floats, *, tolerance: float, iterations: int) -> Minima:
        """Descend from each row."""
        run = partial(
            descend, preconditioner=self.newton, tolerance=tolerance, iterations=iterations
        )
        if self.draft:
            # A draft would magnify the last bits of a start, which vary with the data's units.
            near = run(self.draft, rows.astype(np.float32).astype(float), floor=DRAFT_NOISE)
            rows, (values, gradients) = near.points, self(near.points)
            gains = np.vecdot(gradients, self.newton(rows)(gradients)) / 2
            if (gains < DRAFT_SLACK * tolerance * values).all():
                return Minima(rows, values, near.converged)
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
