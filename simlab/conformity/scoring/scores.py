"""Score individuals or groups against a standard, with an interval."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, as_floats
from simlab.conformity.calibration.surface import Surface
from simlab.conformity.law import DistanceLaw, by_trait_count, tails
from simlab.conformity.mahalanobis import batches, squared_norms
from simlab.conformity.scoring.groups import Blocks, Labels
from simlab.conformity.scoring.leave_one_out import against_standard
from simlab.conformity.scoring.missing import whiten_observed
from simlab.conformity.scoring.prepare import Covariance, Prepared, in_order_of, prepare
from simlab.conformity.scoring.replicates import allow_for_error
from simlab.conformity.scoring.sample import Sample
from simlab.conformity.scoring.traits import Traits
from simlab.errors import InputError
from simlab.frames import Frame, Tabular, frame


@dataclass(frozen=True, eq=False, repr=False)
class Scored(Tabular):
    """What both kinds of score hold. An entry is NaN where no trait was observed."""

    distance: Floats
    """The squared Mahalanobis distance, under the covariance of the reference's items."""
    conformity: Floats
    low: Floats
    high: Floats
    unclipped: Floats
    """The conformity before it is clipped to [0, 1]. Rank and cluster on this."""
    prepared: Prepared

    @property
    def traits(self) -> Traits:
        """Which columns were used, and why the others were not."""
        return self.prepared.traits

    @property
    def labels(self) -> list[Any] | None:
        """The groups in order of first appearance, if groups were given."""
        return self.prepared.groups.labels if self.prepared.groups else None

    @property
    def withheld(self) -> str:
        """If not empty, why there are distances but no conformities."""
        error = self.prepared.error
        if self.prepared.withheld or not error:
            return self.prepared.withheld
        if error.withheld or np.isfinite(self.conformity).any() or np.isnan(self.low).all():
            return error.withheld
        return "The groups are too few to set its scale: every interval runs from 0 to 1."

    @property
    def means(self) -> Frame:
        """The items' values on the kept traits: for groups, their means less blocks' effects."""
        items = self.prepared.items
        return frame(dict(zip(self.prepared.names, items.T, strict=True)), self.prepared.index)

    def _columns(self) -> dict[str, Floats]:
        names = "distance", "conformity", "low", "high", "unclipped"
        return {name: np.atleast_1d(getattr(self, name)) for name in names}

    def _heading(self) -> str:
        withheld = f" is withheld. {self.withheld}" if self.withheld else ""
        return f"Conformity on {len(self.traits.kept)} traits{withheld}"

    @property
    def by_distance(self) -> bool:
        """Whether ranks and clusters follow the distance: with replicates, or if withheld."""
        return bool(self.withheld or self.prepared.error)

    @property
    def dissimilarity(self) -> Floats:
        """What ranks and clusters use: 1 - `unclipped`, or √`distance` if `by_distance`."""
        if self.by_distance:
            return scaled_root(self.distance, self.trait_counts, self.prepared)
        return 1 - self.unclipped

    @property
    @abstractmethod
    def trait_counts(self) -> Integers:
        """How many traits each entry rests on."""

    @property
    def ceiling(self) -> float:
        """What identical groups would score if their replicates' error were not allowed for."""
        error = self.prepared.error
        return max(0.0, 1 - error.share**0.5) if error else np.nan

    @abstractmethod
    def differences(self, entries: Integers | slice = slice(None)) -> Floats:
        """(entries, kept traits): what each distance measures."""

    def main_traits(self) -> tuple[Integers, Floats]:
        """For each entry, the kept trait with the largest part of the distance, and its share."""
        count = np.size(self.distance)
        main, largest = np.empty(count, dtype=np.intp), np.empty(count)
        for batch in batches(count, len(self.traits.kept)):
            parts = np.fmax(self.contributions(batch), 0)
            main[batch], largest[batch] = parts.argmax(axis=1), parts.max(axis=1)
        return main, largest / np.where(self.distance > 0, self.distance, np.nan)

    def contributions(self, entries: Integers | slice = slice(None)) -> Floats:
        """Each trait's part of the distance, of shape (entries, kept traits). None is negative.

        Parameters
        ----------
        entries : index array or slice
            Which to give. By default, all.
        """
        differences = self.differences(entries)
        parts = whiten_observed(differences, self.prepared.sample.root) ** 2
        gaps = np.isnan(differences)
        if not gaps.any():
            return parts
        # A trait that was not observed takes no share.
        seen = np.maximum(parts.sum(axis=1, where=~gaps), np.finfo(float).tiny)
        return np.asarray(
            np.where(gaps, np.nan, parts / seen[:, None] * parts.sum(axis=1)[:, None])
        )


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Scored):
    """One entry for each row, or group, that was scored against the standard."""

    standard: Floats

    @property
    def trait_counts(self) -> Integers:
        """How many traits each item shares with the standard."""
        return np.asarray(np.sum(~np.isnan(self.prepared.items) & ~np.isnan(self.standard), axis=1))

    @cached_property
    def plain_distance(self) -> Floats:
        """The sum of squared differences in SDs, which takes no account of correlation.

        Where traits are missing, it is scaled up to the full number.
        """
        distances, p = np.empty(np.size(self.distance)), len(self.traits.kept)
        for batch in batches(len(distances), p):
            differences = self.differences(batch) / self.prepared.sample.sd
            seen = np.sum(~np.isnan(differences), axis=1)
            distances[batch] = np.nansum(differences**2, axis=1) * p / np.where(seen, seen, np.nan)
        return distances

    def to_frame(self) -> Frame:
        """Each item's distance, conformity and interval, under the input's index or groups."""
        return frame(self._columns() | {"plain_distance": self.plain_distance}, self.prepared.index)

    def differences(self, entries: Integers | slice = slice(None)) -> Floats:
        """Each row less the standard, of shape (entries, kept traits).

        Parameters
        ----------
        entries : index array or slice
            Which to give. By default, all.
        """
        return self.prepared.items[entries] - self.standard


def score(
    x: ArrayLike,
    target: ArrayLike,
    *,
    reference: ArrayLike | None = None,
    groups: Labels | None = None,
    blocks: Blocks | None = None,
    reference_groups: Labels | None = None,
    reference_blocks: Blocks | None = None,
    covariance: Covariance | None = None,
    surface: Surface | None = None,
    level: float = 0.95,
    names: Sequence[str] | None = None,
) -> Scores:
    """Score how near each row is to a standard: 1 is identical, 0 as far as a typical row.

    Parameters
    ----------
    x : array_like of shape (m, p) or (p,)
        The rows to score. NaN is a missing value. Constant and derived traits are left out.
    target : array_like of shape (p,)
        The standard. If it and `x` name their traits, they are matched by name.
    reference : array_like of shape (n, p), optional
        The sample that gives the covariance, and what counts as far. By default `x` itself. A row
        that is in the reference is left out of it for its own score.
    groups, reference_groups : sequence, optional
        A label for each row of `x`, or of `reference`. The groups' means are then scored,
        and the conformity allows for the error of their replicates.
    blocks, reference_blocks : sequence, or mapping or data frame of sequences, optional
        Each row's site, year or block. Their effects are removed from the groups' means.
    covariance : {"total", "within"}, optional
        Score in the paper's way, from the distance alone, under this covariance.
    surface : Surface, optional
        Score in the paper's way, by this fitted surface, if it holds for this n and p.
    level : float
        The intervals' confidence level.
    names : sequence of p str, optional
        The traits' names, for messages. A data frame brings its own.

    Returns
    -------
    Scores
        `distance`, `conformity`, `low`, `high` and `unclipped`, each of shape (m,), or numbers for
        one row. `to_frame()` gives them as a table, `contributions()` splits the distances, and
        `means` has the groups' adjusted means.

    References
    ----------
    Zhang, Gu & Li (2016), Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141.

    Examples
    --------
    >>> from simlab import datasets
    >>> wine = datasets.load("wine").select_dtypes("float")
    >>> table = score(wine, wine.iloc[0]).to_frame()
    >>> table.index.equals(wine.index), float(table["conformity"].iloc[0])
    (True, 1.0)
    """
    tails(level)
    standard = as_floats(in_order_of(x, target, "target"), "target", ndim=(1, 2), allow_nan=True)
    if standard.ndim == 2 and len(standard) > 1:
        raise InputError(f"target has {len(standard)} rows, and a standard is one. Give one row.")
    prepared = prepare(
        x,
        reference,
        groups=groups,
        blocks=blocks,
        reference_groups=reference_groups,
        reference_blocks=reference_blocks,
        covariance=covariance,
        surface=surface,
        names=names,
    )
    if standard.size != prepared.traits.count:
        raise InputError(
            f"target has {standard.size} traits and x has {prepared.traits.count}. They must match."
        )
    items, standard = prepared.items, standard.ravel()[prepared.traits.kept]
    if np.isnan(standard).all():
        raise InputError("The standard has no value for any trait that varies. Fill some in.")

    distance, counts = np.empty(len(items)), np.empty(len(items), dtype=np.intp)
    for batch in batches(*items.shape):
        distance[batch], counts[batch] = observed_distances(
            items[batch] - standard, prepared.sample
        )
    if prepared.withheld:
        estimates = np.full((3, len(distance)), np.nan)
    elif covariance or surface:
        estimates = from_distance_alone(distance, counts, prepared, surface, level)
    else:
        estimates = against_standard(items, standard, prepared.sample, prepared.own, level)
        if error := prepared.error:
            # A standard that is one of the groups has an error of its own.
            itself = distance < 1e-20
            pooled, own, variances = (
                each + each[itself].max(initial=0)
                for each in (error.pooled, error.own, error.variances)
            )
            real = error.surely_real(items - standard, variances, level)
            offsets = _offset_shares(standard, prepared.sample, prepared.own)
            estimates = allow_for_error(estimates, pooled, own, real, level, offsets)
            estimates[:, itself] = 1
            estimates = error.in_order(scaled_root(distance, counts, prepared), estimates)
    if groups is None and np.ndim(x) == 1:
        distance, estimates = cast(Floats, distance[0]), estimates[:, 0]
    conformity, low, high = estimates.clip(0, 1)
    return Scores(distance, conformity, low, high, estimates[0], prepared, standard)


def scaled_root(distance: Floats, counts: Integers, prepared: Prepared) -> Floats:
    """√`distance`, scaled up where it rests on fewer than all the traits."""
    return np.sqrt(distance * len(prepared.names) / np.maximum(counts, 1))


def _offset_shares(standard: Floats, sample: Sample, own: Integers) -> Floats:
    """R² / (R² + p), where R is the standard's distance from the sample, less each item itself."""
    n, p = len(sample.rows), np.isfinite(standard).sum()
    shift = (sample.rows[own] - sample.centre) * (own >= 0)[:, None] / (n - 1)
    squared = (sample.unbiased_distances(standard - sample.centre + shift, own) - p / n).clip(0)
    return np.asarray(squared / (squared + p))


def observed_distances(differences: Floats, sample: Sample) -> tuple[Floats, Integers]:
    """The paper's distance over the traits observed, and how many those are."""
    gaps = np.isnan(differences)
    counts = gaps.shape[1] - (gaps.sum(axis=1) if gaps.any() else np.zeros(len(gaps), np.intp))
    distances = squared_norms(whiten_observed(differences, sample.root))
    return np.where(counts > 0, distances, np.nan), counts


def from_distance_alone(
    distance: Floats, counts: Integers, prepared: Prepared, surface: Surface | None, level: float
) -> Floats:
    """(3, m): the paper's way. Without a surface, the exact law stands in for it."""
    n = prepared.sample.effective_rows
    if surface:
        # Gaps can leave a comparison with fewer traits than the surface holds for.
        holds = [not p or not surface.misfit(n, p) for p in range(len(prepared.names) + 1)]
        return by_surface(surface, distance, counts * np.array(holds)[counts], level)

    def by_law(d: Floats, p: int) -> tuple[Floats, ...]:
        law = DistanceLaw(p, max(n, p + 2))
        return law.conformity(d), *law.interval(d, level)

    return by_trait_count(distance, counts, by_law)


def by_surface(surface: Surface, distance: Floats, counts: Integers, level: float) -> Floats:
    """(3, m): conformity and its bounds, not clipped, where each distance has its own p."""
    return by_trait_count(
        distance, counts, lambda d, p: (surface.unclipped(d, p), *surface.interval(d, p, level))
    )
