"""A checked scaling problem, and the way from a point of its search back to a result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats
from simlab.errors import InputError, check_choice
from simlab.mds.geometry import count_objects, distances
from simlab.mds.inputs import checks
from simlab.mds.inputs.checks import Labels, Level, Ties
from simlab.mds.orientation import fix_signs, orient
from simlab.mds.stress import diagnosis, measures
from simlab.mds.stress.disparities import weigh
from simlab.mds.stress.embedding import Embedding, Model
from simlab.mds.stress.monotone import TIE_TOLERANCE
from simlab.mds.stress.objective import Stress
from simlab.mds.stress.search import AGREEMENT, Found


@dataclass(frozen=True, eq=False)
class Problem:
    model: Model
    stress: Stress
    dissimilarities: Floats
    """(subjects, pairs), as given."""
    weights: Floats
    unit: float
    """The RMS dissimilarity, which the search works without."""
    names: list[str]
    labels: Labels
    notes: tuple[str, ...]

    def finish(self, found: Found) -> Embedding:
        """The result for the map that a search found, in standard orientation and scale."""
        maps, stretches = self.stress.unpack(found.row[None])
        if self.model == "indscal":
            return self.describe(*self._group_space(maps[0].T, stretches[0].T), found)
        lengths = distances(maps)[0]
        weighted = weigh(lengths, self.stress.weights)
        scale = np.vecdot(weighted, self.stress.data).mean() / np.vecdot(weighted, lengths).mean()
        return self.describe(orient(maps[0].T) * scale * self.unit, None, found)

    def _group_space(self, points: Floats, stretches: Floats) -> tuple[Floats, Floats]:
        """Axes with a mean square of 1, by falling weight; disparities with a mean square of 1."""
        spread = points.std(axis=0)
        points, stretches = (points - points.mean(axis=0)) / spread, stretches * spread
        lengths, disparities = self.stress.fit(np.vstack([points, stretches]).T.ravel())
        misfit = measures.stress1(lengths, disparities, self.stress.weights)
        size = np.average(lengths**2, weights=self.weights, axis=1)
        subject_weights = stretches**2 * ((1 - misfit**2) / size)[:, None]
        order = np.argsort(-subject_weights.mean(axis=0), kind="stable")
        return fix_signs(points[:, order]), subject_weights[:, order]

    def describe(
        self,
        coordinates: Floats,
        subject_weights: Floats | None,
        found: Found,
        disparities: Floats | None = None,
    ) -> Embedding:
        """Measure the fit of these very coordinates."""
        stress, weights = self.stress, self.weights
        subjects, dims = len(weights), coordinates.shape[1]
        if subject_weights is None:
            subject_weights = np.ones((subjects, dims))
        lengths = distances(coordinates.T * np.sqrt(subject_weights)[..., None])[0]
        if disparities is None:
            disparities = stress.disparities(lengths[None])[0]
        by_subject = measures.stress1(lengths, disparities, stress.weights)
        rsq = measures.rsq(lengths, disparities, stress.weights)
        stress1 = _rms(by_subject)
        collapse = diagnosis.collapse(stress, lengths, stress1)
        warnings = [collapse] if collapse else []
        warnings += [*self.notes, *diagnosis.doubts(stress, self.names, dims, disparities)]
        if self.model == "indscal":
            warnings += diagnosis.unfixed_axes(subject_weights)
        if not found.converged:
            warnings.append("Stress was still falling at the last iteration. Allow more of them.")
        shape = weights.shape if self.model in ("replicated", "indscal") else weights.shape[1:]
        return Embedding(
            coordinates=coordinates,
            stress1=stress1,
            sstress=_rms(measures.sstress(lengths, disparities, stress.weights)),
            rsq=float(rsq.mean()),
            model=self.model,
            level=stress.level,
            ties=stress.ties,
            starts=len(found.start_stresses),
            agreed=int(np.sum(found.start_stresses < stress1 + AGREEMENT)),
            converged=found.converged,
            collapsed=bool(collapse),
            warnings=tuple(warnings),
            point_stress=measures.point_stress(lengths, disparities, stress.weights),
            start_stresses=found.start_stresses,
            dissimilarities=self.dissimilarities.reshape(shape),
            weights=weights.reshape(shape),
            distances=lengths.reshape(shape),
            disparities=np.where(weights > 0, disparities, np.nan).reshape(shape),
            subject_weights=subject_weights,
            subject_stress1=by_subject,
            subject_rsq=rsq,
            labels=self.labels,
        )


def pose(
    model: Model,
    matrices: Sequence[ArrayLike],
    weights: Sequence[ArrayLike] | None,
    *,
    level: Level,
    ties: Ties,
    labels: Labels = None,
    subjects: Labels = None,
) -> Problem:
    """Check one matrix for each subject, and their weights."""
    check_choice("level", level, Level)
    check_choice("ties", ties, Ties)
    labels = checks.labels_of(matrices[0], labels)
    if shape := getattr(matrices[0], "shape", ()):  # Before any copy is made.
        checks.check_capacity(shape[0] if shape[1:] else count_objects(shape[0]), len(matrices))
    _check_order(matrices)
    titles = _titles(len(matrices), subjects)
    read = [checks.as_pairs(m, labels, name=t) for m, t in zip(matrices, titles, strict=True)]
    names = read[0].names
    if len(sizes := {len(pairs.names) for pairs in read}) > 1:
        raise InputError(
            f"The matrices have {sorted(sizes)} objects. Give them all the same objects in the "
            "same order, with NaN for the pairs that a subject did not judge."
        )
    notes = tuple(dict.fromkeys(note for pairs in read for note in pairs.notes))
    values = np.array([pairs.values for pairs in read])
    given = (~np.isnan(values)).astype(float)
    if weights is not None:
        stated = np.array([checks.as_weights(matrix, names) for matrix in weights])
        if lacking := np.count_nonzero(np.isnan(stated) * given):
            notes += (f"Pairs without a weight were left out: {lacking:,} of them.",)
        given *= np.nan_to_num(stated)
        values[given == 0] = np.nan
    equal = given.min() == given.max() > 0
    if not equal:
        checks.check_connected(given.sum(axis=0), names)
    scaled = [_scaled(row, level, names, t) for row, t in zip(values, titles, strict=True)]
    data, units = zip(*scaled, strict=True)
    relative = None if equal else given / given.mean(axis=1, keepdims=True)
    stress = Stress(np.array(data), relative, level, ties, individual=model == "indscal")
    return Problem(model, stress, values, given, _rms(np.array(units)), names, labels, notes)


def _check_order(matrices: Sequence[ArrayLike]) -> None:
    """Subjects' objects are matched by position, which their labels must not contradict."""
    orders = [labels for one in matrices if (labels := checks.labels_of(one, None))]
    if any(order != orders[0] and set(order) == set(orders[0]) for order in orders):
        raise InputError("The matrices list their objects in different orders. Sort them alike.")


def _titles(count: int, subjects: Labels) -> list[str]:
    if subjects is None:
        return ["the matrix"] if count == 1 else [f"matrix {index}" for index in range(count)]
    if len(subjects) != count:
        raise InputError(f"There are {len(subjects)} subjects for {count} matrices. Give one each.")
    return [f"the matrix of '{subject}'" for subject in subjects]


def _scaled(values: Floats, level: Level, names: list[str], title: str) -> tuple[Floats, float]:
    """One subject's values with an RMS of 1, none negative and 0 where missing; and their unit."""
    missing = np.isnan(values)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if missing.all() or low == high == 0:
        raise InputError(f"Every dissimilarity in {title} is 0 or missing: nothing can be mapped.")
    if level == "ratio":
        checks.check_not_negative(values, names, "the ratio level")
    elif high - low <= TIE_TOLERANCE * abs(high):
        raise InputError(
            f"Every dissimilarity in {title} is {high:g}, which says nothing at {level} level. "
            "Leave it out, or use the ratio level."
        )
    shifted = values - min(low, 0)
    shifted[missing] = 0
    unit = float(np.linalg.norm(shifted) / np.sqrt(np.count_nonzero(~missing)))
    shifted /= unit
    return shifted, unit


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
