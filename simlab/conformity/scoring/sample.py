"""A reference sample: its covariance, and what leaving one row out does to a distance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.conformity.law import DistanceLaw
from simlab.conformity.mahalanobis import batches, scatter, squared_norms, whitening
from simlab.conformity.scoring.missing import complete, information, whiten_observed
from simlab.conformity.scoring.traits import screen_traits

# The chance that a normal table has such a row. Real traits have longer tails, hence so small.
_CHANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows with their gaps filled in, and their centred sums of products, W = dof·S."""

    rows: Floats
    gaps: Booleans
    scatter: Floats
    dof: int
    is_plain: bool = False

    @classmethod
    def of(cls, rows: Floats, dof: int | None = None) -> Sample:
        dof = len(rows) - 1 if dof is None else dof
        gaps = np.isnan(rows)
        if gaps.any():
            filled, expected = complete(rows, dof)
            return cls(filled, gaps, expected, dof)
        return cls(rows, gaps, scatter(rows), dof)

    def uncorrelated(self) -> Sample:
        """The sample with its variances alone, which gives the plain distance."""
        return replace(self, scatter=np.diag(np.diag(self.scatter)), is_plain=True)

    def without(self, row: int) -> Sample | None:
        """The sample refitted without one row, unless a trait varies only through that row."""
        rest = np.delete(np.where(self.gaps, np.nan, self.rows), row, axis=0)
        return Sample.of(rest) if len(screen_traits(rest).kept) == rest.shape[1] else None

    @cached_property
    def centre(self) -> Floats:
        centre: Floats = np.ones(len(self.rows)) @ self.rows / len(self.rows)
        return centre

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(np.diag(self.scatter) / self.dof)

    @property
    def effective_rows(self) -> int:
        """How many complete rows would give as precise a covariance."""
        return round(self.dof * information(self.gaps)) + 1

    @cached_property
    def root(self) -> Floats:
        """The whitening for S."""
        return whitening(self.scatter / self.dof)

    def unbiased_distances(self, differences: Floats, without: Integers) -> Floats:
        """Estimates of δ' Σ⁻¹ δ, each with the row `without` left out of S, or none for -1."""
        n, inside, root = len(self.rows), without >= 0, self.root / np.sqrt(self.dof)
        gaps = np.isnan(differences)
        centred = (self.rows[without] - self.centre) * inside[:, None]
        u, z = (whiten_observed(np.where(gaps, np.nan, v), root) for v in (differences, centred))
        weight = left_out_weight(n / (n - 1), squared_norms(z), 1)
        left_out = squared_norms(u) + weight * np.einsum("ij,ij->i", u, z) ** 2
        return np.asarray(left_out * (self.dof - inside - (~gaps).sum(axis=1) - 1))


def left_out_weight(k: float, leverage: Floats, worth: float) -> Floats:
    """w in (I - k·zz')⁻¹ = I + w·zz', where `leverage` is |z|² (Sherman-Morrison).

    Where there are gaps a row also shapes what is filled in elsewhere, so it counts 1/`worth`
    times. That may at most halve the denominator. A row that alone spans a direction gets a huge
    weight rather than an infinite one.
    """
    left = np.maximum(1 - k * leverage, 1e-12)
    if worth == 1:
        return k / left
    return k / worth / np.maximum(1 - k / worth * leverage, left / 2)


def outlying_rows(rows: Floats) -> Integers:
    """The rows that lie impossibly far from the others, the farthest first."""
    present = np.flatnonzero(~np.isnan(rows).all(axis=1))
    sample = Sample.of(rows if len(present) == len(rows) else rows[present])
    n, p = sample.rows.shape
    parts = ((sample.rows[batch] - sample.centre) @ sample.root for batch in batches(n, p))
    leverage = np.concatenate([squared_norms(part) for part in parts])
    leverage /= sample.dof
    k = n / (n - 1)
    left_out = (n - 2) * leverage * left_out_weight(k, leverage, 1)
    limit = DistanceLaw(p, n - 1, "centre").quantile(1 - _CHANCE / n)
    outlying = np.flatnonzero(left_out > limit)
    return np.asarray(present[outlying[np.argsort(-left_out[outlying], kind="stable")]])
