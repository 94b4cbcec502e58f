"""A ranking with every measure of how far it can be trusted."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers, Seed
from simlab.errors import check_choice
from simlab.evaluation.pursuit.classes import classify
from simlab.evaluation.pursuit.index import Radius
from simlab.evaluation.pursuit.search import Pursuit, pursue
from simlab.evaluation.pursuit.trust import RankRanges, ShuffleTest, rank_ranges, shuffle_test
from simlab.frames import Frame, Tabular, frame
from simlab.mapping import Mapper, serial_mapper

type Ties = Literal["auto", "exact", "smooth"]
MOST_FROM_TIES = 1 / 3


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Tabular):
    """A ranking, its classes, its ranges of ranks and its test against noise."""

    fit: Pursuit
    other_radius: Pursuit
    classes: Integers
    ranges: RankRanges
    test: ShuffleTest
    set_aside: Pursuit | None
    """The plain index's best direction, if it rested on ties and so gave way to `fit`."""

    def to_frame(self) -> Frame:
        """Each item's score, rank, range of ranks and class."""
        return frame(self.columns(), self.fit.items)

    def columns(self) -> dict[str, Floats | Integers]:
        """The same as plain arrays."""
        return {
            "score": self.fit.scores,
            "rank": self.fit.ranks,
            "rank_low": self.ranges.low,
            "rank_high": self.ranges.high,
            "class": self.classes,
        }

    def _heading(self) -> str:
        return f"{self.fit._heading()}; p = {self.test.p_value:.2g} against shuffled columns"


def assess(
    X: ArrayLike,
    *,
    cost: ArrayLike = (),
    radius: Radius = "sd",
    signed: bool = False,
    ties: Ties = "auto",
    classes: int | Literal["auto"] = "auto",
    starts: int = 10,
    effort: float = 1.0,
    near_best: float = 0.05,
    refits: int = 200,
    shuffles: int = 99,
    rng: Seed = None,
    mapper: Mapper | None = None,
) -> Assessment:
    """Rank items with every measure of trust, as `simlab rank` does.

    It runs `pursue` under both radius rules, then `classify`, `rank_ranges` and `shuffle_test`.

    Parameters
    ----------
    X : array_like of shape (items, indicators)
        More is better, except in the columns of `cost`.
    cost : array_like
        The indicators where less is better: column numbers, a data frame's names, or a mask.
    radius, signed, starts, effort, rng, mapper
        As in `pursue`.
    ties : {"auto", "exact", "smooth"}
        Whether coarse indicators are smoothed. "auto" does so if their ties make over a third of
        the plain index's best value. Such a direction ranks by one yes/no or scored column alone.
    classes : int or "auto"
        As in `classify`.
    near_best, refits
        The `tolerance` and `refits` of `rank_ranges`.
    shuffles : int
        As in `shuffle_test`.

    Returns
    -------
    Assessment
        The `fit`, and its `classes`, `ranges` and `test`.
    """
    check_choice("ties", ties, Ties)
    generator = np.random.default_rng(rng)
    mapper = mapper or serial_mapper(generator)
    search = partial(
        pursue, X, cost=cost, signed=signed, starts=starts, effort=effort, mapper=mapper
    )
    fit, set_aside = search(radius=radius, smooth=ties == "smooth"), None
    if ties == "auto" and fit.from_ties > MOST_FROM_TIES:
        fit, set_aside = search(radius=radius, smooth=True), fit
    return Assessment(
        fit=fit,
        classes=classify(fit.scores, classes=classes),
        other_radius=search(radius="range" if radius == "sd" else "sd", smooth=fit.smooth),
        ranges=rank_ranges(
            fit, tolerance=near_best, refits=refits, effort=effort, rng=generator, mapper=mapper
        ),
        test=shuffle_test(fit, shuffles=shuffles, mapper=mapper),
        set_aside=set_aside,
    )
