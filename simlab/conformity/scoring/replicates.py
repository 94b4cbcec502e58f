"""Allow for the error in a group's mean.

Mixing shrinks a variety's distance to the standard by s = 1 - λ, but the error of its replicates
stays whole. So even identical varieties are observed some way apart. With φ the error's share of
the variance of the groups' means, the observed s² is (1 - φ)s² + φ on average, which is solved
for s.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.conformity.law import DistanceLaw, tails
from simlab.conformity.scoring.groups import Groups
from simlab.conformity.scoring.missing import whiten_observed
from simlab.conformity.scoring.sample import Sample

_TINY = 1e-30
# Short of the whole tail, because φ is itself estimated. Chosen by simulation.
_UPPER_TAIL = 0.8
# Beyond this φ the means hold more error than difference, and dividing by 1 - φ magnifies noise.
_MOSTLY_ERROR = 0.5


@dataclass(frozen=True, eq=False)
class ReplicateError:
    """How large the error of each group's mean is, and in which directions it lies."""

    pooled: Floats
    """Each group's φ, by the scatter within all groups."""
    own: Floats
    """Each group's φ, by its own scatter."""
    variances: Floats
    """Each mean's variance over that of a typical row's error."""
    covariance: Floats
    """(p, p): that of a typical row's error, whitened by `root`."""
    root: Floats
    dof: float

    @classmethod
    def of(cls, groups: Groups, sample: Sample, places: Integers) -> ReplicateError | None:
        """None without replicates. `places` are the groups' rows in the `sample`, or -1."""
        if groups.error_dof.sum() <= 0:
            return None
        residuals, membership = groups.residuals, groups.membership
        traits = (~np.isnan(groups.means)).sum(axis=1)
        spare = np.bincount(membership, (~np.isnan(residuals)).sum(axis=1)) - traits
        dof = spare * groups.error_dof.sum() / spare.sum()
        squares = sample.unbiased_distances(residuals, places[membership])
        own = np.bincount(membership, squares) / np.where(dof > 0, dof, np.inf)
        # One mistyped row must not pass for error in every group. Chance stays under this limit.
        usual = np.minimum(own, np.median(own[dof > 0]) * (3 + 30 / dof.clip(1)))
        pooled = np.average(usual, weights=dof)
        weights = np.sqrt(usual / own.clip(_TINY))[membership, None]
        whitened = whiten_observed(residuals, sample.root) * weights
        error_dof = groups.error_dof.mean()
        of_mean = np.nansum(groups.variances, axis=1) / traits.clip(1)
        own = np.where(dof > 0, own, pooled) * of_mean
        variances = np.maximum(of_mean, own / max(pooled, _TINY))
        covariance = whitened.T @ whitened / error_dof
        return cls(pooled * of_mean, own, variances, covariance, sample.root, error_dof)

    @property
    def share(self) -> float:
        """A typical group's φ."""
        return float(np.median(self.pooled))

    @cached_property
    def withheld(self) -> str:
        """If not empty, why the groups have intervals but no conformity."""
        # Few groups give an erratic `share`, so it is taken by direction, and none counts over 1.
        by_direction = np.linalg.eigvalsh(self.covariance) * np.median(self.variances)
        if by_direction.clip(max=1).mean() <= _MOSTLY_ERROR:
            return ""
        return (
            "Replicate error is over half the variance of the groups' means, so the ranks and "
            "clusters are largely chance. The intervals of the conformity allow for it. Add "
            "replicates, or leave out noisy traits."
        )

    def in_order(self, distance: Floats, estimates: Floats) -> Floats:
        """Smooth the conformities in (3, m) `estimates`, so that a nearer group never scores lower.

        Leaving groups out, and unequal replication, would otherwise swap neighbours. Each value
        becomes the midpoint of the two falling curves that enclose them all.
        """
        conformity, low, high = estimates
        if self.withheld or _say_nothing(distance, low, high):
            return np.array([conformity * np.nan, low, high])
        order = np.argsort(distance)[: np.isfinite(distance).sum()]
        below = np.minimum.accumulate(conformity[order])
        above = np.maximum.accumulate(conformity[order[::-1]])[::-1]
        # The slight slope keeps the order where the curve is flat.
        conformity[order] = (below + above) / 2 - 1e-9 * distance[order]
        return np.array([conformity, np.minimum(low, conformity), np.maximum(high, conformity)])

    def surely_real(self, differences: Floats, variances: Floats, level: float) -> Floats:
        """The share of each difference's length that error cannot account for.

        Error in noisy traits is then no excuse for a difference in a precise one.
        """
        p = len(self.root)
        if self.dof < p + 1:
            return np.zeros(len(differences))
        # Stricter than the interval's level, so that it costs the interval little coverage.
        limit = DistanceLaw(p, int(self.dof) + 1, "centre").quantile(1 - (1 - level) / 5)
        values, vectors = np.linalg.eigh(self.covariance)
        values = values.clip(1e-20)
        parts = (whiten_observed(differences, self.root) @ vectors) ** 2
        length, radius = np.sqrt(parts.sum(axis=1)).clip(_TINY), np.sqrt(limit * variances)
        # Two bounds on how near to zero the confidence ellipsoid comes: along the difference, and
        # by Hotelling's T², which is positive whenever his test tells the two apart.
        along = length - radius * np.sqrt(parts @ values) / length
        by_test = np.sqrt(values[0]) * (np.sqrt(parts @ (1 / values)) - radius)
        return np.asarray(np.maximum(along, by_test).clip(0) / length)


def _say_nothing(distance: Floats, low: Floats, high: Floats) -> bool:
    """Whether every interval spans the whole scale, as among few groups of which one is odd."""
    apart = distance > 1e-10
    return bool(apart.any() and (low[apart] < 0.01).all() and (high[apart] > 0.99).all())


def allow_for_error(
    estimates: Floats,
    pooled: Floats,
    own: Floats,
    real: Floats,
    level: float,
    offset: Floats | float = 0.0,
) -> Floats:
    """Correct (3, m) `estimates`, given two values of φ for each. This is approximate.

    The conformity takes the `pooled` φ, so that scattering widely earns a group no better score.
    The bounds take each comparison's `own`. The upper one grants no more than that the `real` share
    of the difference remains, and caps the conformity.

    `offset` is R² / (R² + p) for a standard that lies R from the centre. The whitened difference
    is normal, with a mean of length sR and a variance of s² + φ on each trait. The moments of its
    squared length give what the error adds to the observed s², and to the scatter of its root.
    """
    from scipy.special import ndtri

    observed, farthest, nearest = (1 - estimates).clip(_TINY)
    # Far from the centre the error sets both bounds, and a few replicates may agree by luck.
    share = (own + offset * (pooled - own).clip(0)).clip(_TINY, 0.99)
    pooled = (1 - offset) * pooled.clip(max=0.75)  # For a group with few replicates.
    conformity = 1 - np.sqrt((observed**2 - pooled).clip(0) / (1 - pooled))

    added = (1 - offset) * share
    mixed = (observed**2 - added).clip(0)
    variance = (mixed + share) * (2 * offset * mixed + (1 - offset) * (mixed + share))
    stretch = np.sqrt(variance / (1 + offset)) / (mixed + added)
    # Where the error counts, the lower bound hardly ever fails, so the upper may use its tail.
    one_sided = max(ndtri(1 - _UPPER_TAIL * (1 - level)) / ndtri(tails(level)[1]), 0)
    shrink = 1 - (1 - one_sided) * (2 * added / nearest**2).clip(max=1)
    # Means that agree by luck prove no more than those of twins do, one SD nearer than usual.
    # Without this limit on power (Cowan et al. 2011), the interval could shrink to the point 1.
    ratio = np.median((farthest / observed)[apart]) if (apart := observed > 1e-9).any() else 1e9
    farthest = np.maximum(farthest, np.sqrt(added * ratio))
    bounds = np.array([farthest, observed * (nearest / observed) ** shrink])
    wider = (observed + stretch * (bounds - observed)).clip(0)
    low, high = 1 - np.sqrt((wider**2 - added).clip(0) / (1 - added))
    low, high = np.minimum(low, estimates[1]), high.clip(estimates[2], 1 - real * nearest)
    return np.array([np.minimum(conformity, high), low, high])
