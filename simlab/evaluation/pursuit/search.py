"""Projection pursuit: the direction along which the items spread out into the tightest groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, Seed
from simlab.errors import InputError, check_choice, listed
from simlab.evaluation.pursuit.index import Radius, tie_widths
from simlab.evaluation.pursuit.projections import Projections
from simlab.evaluation.ranks import rank, rank_correlation
from simlab.evaluation.scaling import min_max
from simlab.frames import Frame, Labels, Tabular, column_labels, frame, row_labels
from simlab.mapping import Mapper, serial_mapper

MOST_ITEMS, MOST_INDICATORS = 20_000, 200
# A start agrees with the best if its index is this near and its ranking this alike.
SAME_INDEX, SAME_RANKING = 0.005, 0.99


@dataclass(frozen=True, eq=False, repr=False)
class Pursuit(Tabular):
    """The best direction found, and where each independent start ended."""

    direction: Floats
    """(indicators,), of unit length, on the min-max scale with costs reversed."""
    scores: Floats
    index: float
    radius: Radius
    signed: bool
    scaled: Floats
    widths: Floats
    """(indicators,): the widths over which ties were smoothed. All 0 for the plain index."""
    start_directions: Floats
    start_indices: Floats
    peaks: Floats
    """Every direction that a climb within any start ended at, the lesser ones included."""
    items: Labels
    indicators: Labels

    def to_frame(self) -> Frame:
        """Each item's score and rank."""
        return frame({"score": self.scores, "rank": self.ranks}, self.items)

    def _heading(self) -> str:
        names = range(len(self.direction)) if self.indicators is None else self.indicators
        weights = listed(f"{names[j]} {self.direction[j]:.3f}" for j in self.influence)
        return f"Projection pursuit: Q = {self.index:.5g}, with the weights {weights}"

    @cached_property
    def ranks(self) -> Integers:
        """1 for the highest score."""
        return rank(self.scores)

    @property
    def smooth(self) -> bool:
        return bool(self.widths.any())

    @property
    def from_ties(self) -> float:
        """The share of the index that smoothing the coarse indicators would take away."""
        smoothed = Projections(self.scaled, self.radius, self.signed, tie_widths(self.scaled))
        return float(1 - smoothed.index(self.direction[None])[0] / self.index)

    @property
    def influence(self) -> Integers:
        """The indicators' column numbers, from the largest weight in size to the smallest."""
        return np.argsort(rank(np.abs(self.direction)), kind="stable")

    @property
    def coincident(self) -> int:
        """How many distinct items score within a hundredth of the mean gap of another."""
        gaps = np.diff(np.sort(np.unique(self.scaled, axis=0) @ self.direction))
        tied = gaps < 0.01 * gaps.mean()
        return int(np.sum(np.append(tied, False) | np.append(False, tied)))

    @property
    def start_correlations(self) -> Floats:
        """Each start's rank correlation with the best."""
        scores = np.vstack([self.scores, self.start_directions @ self.scaled.T])
        correlations: Floats = rank_correlation(scores)[0, 1:]
        return correlations

    @property
    def starts_agreed(self) -> int:
        """How many starts came within 0.5% of the best index, at a rank correlation of 0.99."""
        near = self.start_indices >= (1 - SAME_INDEX) * self.index
        return int(np.sum(near & (self.start_correlations >= SAME_RANKING)))


def pursue(
    X: ArrayLike,
    *,
    cost: ArrayLike = (),
    radius: Radius = "sd",
    signed: bool = False,
    smooth: bool = False,
    starts: int = 10,
    effort: float = 1.0,
    rng: Seed = None,
    mapper: Mapper | None = None,
) -> Pursuit:
    """Rank items along the direction in which they spread out into the tightest groups.

    It maximises `density_index` of the scores Xa over unit vectors a, after min-max scaling.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.
    radius : {"sd", "range"}
        The window R: a tenth of the scores' SD, or a fifth of their range.
    signed : bool
        Whether weights may be negative.
    smooth : bool
        Keeps the ties of yes/no and other coarse indicators from counting as tight groups.
    starts : int
        Independent searches.
    effort : float
        Multiplies each start's budget of evaluations.
    rng : int or numpy.random.Generator, optional
        By default, fresh entropy.
    mapper : Mapper, optional
        Runs the searches with its own random numbers, as an experiment's `context.map` does.

    Returns
    -------
    Pursuit
        `scores` and `ranks` of shape (items,), the `direction` of shape (indicators,), and `index`.

    References
    ----------
    Friedman and Tukey (1974), IEEE Transactions on Computers C-23, 881-890.

    Examples
    --------
    >>> from simlab import evaluation
    >>> yield_and_price = [[5, 30], [9, 10], [6, 25], [2, 40]]
    >>> evaluation.pursue(yield_and_price, cost=[1], starts=2, effort=0.1, rng=0).ranks.tolist()
    [3, 1, 2, 4]
    """
    check_choice("radius", radius, Radius)
    scaled = min_max(X, cost=cost)
    check_size(scaled)
    if starts < 1:
        raise InputError(f"starts must be at least 1, but it is {starts}.")
    widths = tie_widths(scaled) * smooth
    settings = search_settings(scaled, radius, signed, widths, effort)
    stage = f"starts-{radius}-smooth" if widths.any() else f"starts-{radius}"
    ends = (mapper or serial_mapper(rng))(stage, one_start, range(starts), fixed=settings)
    directions = np.array([end["peaks"][0] for end in ends])
    indices = Projections(scaled, radius, signed, widths).index(directions)
    best = directions[indices.argmax()]
    return Pursuit(
        direction=best,
        scores=scaled @ best,
        index=float(indices.max()),
        radius=radius,
        signed=signed,
        scaled=scaled,
        widths=widths,
        start_directions=directions,
        start_indices=indices,
        peaks=np.vstack([end["peaks"] for end in ends]),
        items=row_labels(X),
        indicators=column_labels(X),
    )


def check_size(table: Floats) -> None:
    """Refuse a `table` (items, indicators) that is too large to search."""
    items, indicators = table.shape
    if items > MOST_ITEMS or indicators > MOST_INDICATORS:
        raise InputError(
            f"Projection pursuit takes up to {MOST_ITEMS:,} items and {MOST_INDICATORS} "
            f"indicators, but the table has {items:,} and {indicators}. Use fewer."
        )


def search_settings(
    scaled: Floats, radius: Radius, signed: bool, widths: Floats, effort: float
) -> dict[str, Any]:
    """What every repeated search is given: its effort, and the arguments of `Projections`."""
    if not effort > 0:
        raise InputError(f"effort must be above 0, but it is {effort}.")
    return {
        "scaled": scaled,
        "radius": radius,
        "signed": signed,
        "widths": widths,
        "effort": effort,
    }


def one_start(
    rng: np.random.Generator, start: int, *, effort: float, **table: Any
) -> dict[str, Floats]:
    """Every other start is a survey. Only the first is shown the landmarks, so that the rest
    agree on their own."""
    projections = Projections(**table)
    hints = projections.landmarks() if start == 0 else np.empty((0, len(projections.used)))
    explore = projections.survey if start % 2 else projections.search
    return {"peaks": explore(rng, effort * projections.budget, hints)}
