"""How far a projection pursuit ranking can be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.arrays import Floats, Integers, Readable, Seed
from simlab.errors import InputError
from simlab.evaluation.pursuit.index import tie_widths
from simlab.evaluation.pursuit.projections import Projections
from simlab.evaluation.pursuit.search import Pursuit, search_settings
from simlab.evaluation.ranks import TIE, rank
from simlab.evaluation.scaling import scale_like, varying
from simlab.frames import Frame, Labels, Tabular, frame
from simlab.mapping import Mapper, serial_mapper

SIGNIFICANCE = 0.05
FEWEST_SHUFFLES = 19  # With fewer, p could never reach 0.05.
# Evaluations for each indicator in the shuffle test. A longer search weakens the test, because it
# finds the narrow chance peaks that any small table has.
SHUFFLE_EVALUATIONS = 50
# The refits share the budget of this many starts, within limits. The more items there are, the
# less one of them matters, and the nearer a refit begins to its answer.
ALL_REFITS, LEAST_SHARE = 10, 0.05
WALKERS, FEWEST_STEPS, MOST_STEPS = 160, 100, 300
SCORES_PER_STEP = 600_000  # Many items make a smooth index, which fewer walkers cover.
MOST_HINTS = 50
WITHIN_REACH = 0.9  # A peak at this share of the floor may yet be climbed above it.


@dataclass(frozen=True, eq=False, repr=False)
class ShuffleTest(Readable):
    """The real table's index against those of tables whose columns were shuffled."""

    index: float
    """From the same brief search as each shuffled table, so below the ranking's own."""
    shuffled: Floats
    p_value: float
    structured: bool
    """Whether p is at most 0.05. If not, the structure is no better than noise."""


@dataclass(frozen=True, eq=False, repr=False)
class RankRanges(Tabular):
    """Each item's best and worst rank, and the same from each of their two sources."""

    low: Integers
    high: Integers
    near_best: Integers
    """(2, items): the best and worst rank over near-best directions."""
    leave_one_out: Integers
    """(2, items): the same over the fits that left out one item."""
    weights: Floats
    """(2, indicators): the least and greatest weight over both."""
    floor: float
    """The least index that counted as near-best."""
    directions: int
    left_out: Integers
    items: Labels

    def to_frame(self) -> Frame:
        """Each item's best and worst rank."""
        return frame({"rank_low": self.low, "rank_high": self.high}, self.items)


def shuffle_test(
    fit: Pursuit,
    *,
    shuffles: int = 99,
    effort: float = 1.0,
    rng: Seed = None,
    mapper: Mapper | None = None,
) -> ShuffleTest:
    """Test whether the indicators, taken together, give a higher index than unrelated ones would.

    Shuffling each column keeps its values and breaks its ties to the others. The real table is
    searched again exactly as the shuffled ones are, and `fit`'s own direction is not used. So
    the test is exact however brief the search: noise passes it at most 5% of the time. Coarse
    indicators are smoothed, and shrunk to a typical column's SD. Otherwise one yes/no column would
    give every table the same index.

    Parameters
    ----------
    fit : Pursuit
        From `pursue`.
    shuffles : int
        Shuffled tables, at least 19.
    effort : float
        Multiplies the length of each search.
    rng : int or numpy.random.Generator, optional
        By default, fresh entropy.
    mapper : Mapper, optional
        Runs the searches with its own random numbers, as an experiment's `context.map` does.

    Returns
    -------
    ShuffleTest
        The `p_value`, and whether the table counts as `structured`.
    """
    if shuffles < FEWEST_SHUFFLES:
        raise InputError(f"The test needs at least {FEWEST_SHUFFLES} shuffles, not {shuffles}.")
    widths, spreads = tie_widths(fit.scaled), fit.scaled.std(axis=0)
    typical = np.median(spreads[varying(fit.scaled)])
    shrink = np.where(widths > 0, typical / np.maximum(spreads, typical), 1)
    fixed = search_settings(fit.scaled * shrink, fit.radius, fit.signed, widths * shrink, effort)
    runs = (mapper or serial_mapper(rng))("shuffles", one_shuffle, range(shuffles + 1), fixed=fixed)
    indices = np.array([run["index"] for run in runs])
    p_value = float(np.mean(indices >= (1 - TIE) * indices[0]))
    return ShuffleTest(float(indices[0]), indices[1:], p_value, p_value <= SIGNIFICANCE)


def one_shuffle(
    rng: np.random.Generator, number: int, *, scaled: Floats, effort: float, **rules: Any
) -> dict[str, float]:
    """Number 0 is the real table."""
    projections = Projections(rng.permuted(scaled, axis=0) if number else scaled, **rules)
    brief = min(SHUFFLE_EVALUATIONS * scaled.shape[1], LEAST_SHARE * projections.budget)
    peaks = projections.search(rng, effort * brief, projections.landmarks())
    return {"index": projections.index(peaks).max()}


def rank_ranges(
    fit: Pursuit,
    *,
    tolerance: float = 0.05,
    refits: int = 200,
    effort: float = 1.0,
    rng: Seed = None,
    mapper: Mapper | None = None,
) -> RankRanges:
    """Find the ranks that each item takes under near-best directions and leave-one-out fits.

    Parameters
    ----------
    fit : Pursuit
        From `pursue`.
    tolerance : float
        A near-best direction has an index within this share of the best, or as high as the median
        start's, since another seed could well end there.
    refits : int
        The most fits that scale and search without one item, then rank all of them. With more
        items, those farthest out on any indicator are left out, since they move the fit most.
    effort : float
        Multiplies the length of each refit.
    rng : int or numpy.random.Generator, optional
        By default, fresh entropy.
    mapper : Mapper, optional
        Runs the searches with its own random numbers, as an experiment's `context.map` does.

    Returns
    -------
    RankRanges
        `low` and `high`, of shape (items,). They are not confidence intervals.
    """
    if not 0 <= tolerance < 1 or refits < 0:
        raise InputError(
            f"tolerance must be in [0, 1) and refits at least 0, not {tolerance} and {refits}."
        )
    generator = np.random.default_rng(rng)
    floor = min((1 - tolerance) * fit.index, float(np.median(fit.start_indices)))
    near = near_best_directions(fit, floor, generator)
    left_out = _most_extreme(fit.scaled, refits)
    hints = np.vstack([fit.direction, fit.start_directions, near[:: -(-len(near) // MOST_HINTS)]])
    fixed = search_settings(fit.scaled, fit.radius, fit.signed, fit.widths, effort)
    fixed["hints"] = hints
    runs = (mapper or serial_mapper(generator))("refits", one_refit, left_out.tolist(), fixed=fixed)
    refitted = np.array([fit.direction, *(run["direction"] for run in runs)])
    by_near, by_refit = _rank_extremes(near, fit.scaled), _rank_extremes(refitted, fit.scaled)
    both = np.vstack([near, refitted])
    return RankRanges(
        low=np.minimum(by_near[0], by_refit[0]),
        high=np.maximum(by_near[1], by_refit[1]),
        near_best=by_near,
        leave_one_out=by_refit,
        weights=np.array([both.min(axis=0), both.max(axis=0)]),
        floor=floor,
        directions=len(near),
        left_out=left_out,
        items=fit.items,
    )


def near_best_directions(fit: Pursuit, floor: float, rng: np.random.Generator) -> Floats:
    """Directions whose index is at least `floor`, by random walks.

    The peaks alone would show less doubt the better the optimiser is. The walkers set out from
    all that are near the floor or above it, so that remote ones have their share.
    """
    projections = Projections(fit.scaled, fit.radius, fit.signed, fit.widths)
    peaks = fit.peaks[projections.index(fit.peaks) >= WITHIN_REACH * floor]
    count = min(WALKERS, SCORES_PER_STEP // len(fit.scaled))
    walkers = peaks[np.resize(rng.permutation(len(peaks)), count)]
    steps = int(np.clip(projections.budget / 50, FEWEST_STEPS, MOST_STEPS))
    met = projections.walk(rng, walkers, steps, stride=0.02, caution=0.85, floor=floor)
    return np.vstack([fit.direction, met])


def one_refit(
    rng: np.random.Generator,
    item: int,
    *,
    scaled: Floats,
    widths: Floats,
    effort: float,
    hints: Floats,
    **rules: Any,
) -> dict[str, Floats]:
    """The best direction without `item`, carried back to the whole table's scale."""
    others = np.delete(scaled, item, axis=0)
    if not varying(others).any():
        return {"direction": hints[0]}
    span = np.where(varying(others), np.ptp(others, axis=0), 1)
    projections = Projections(scale_like(others, others), widths=widths / span, **rules)
    tried = np.vstack([projections.allowed(hints * span), projections.landmarks()])
    share = min(max(ALL_REFITS / len(scaled), LEAST_SHARE), 1)
    direction = projections.survey(rng, effort * share * projections.budget, tried)[0] / span
    return {"direction": direction / np.linalg.norm(direction)}


def _most_extreme(scaled: Floats, count: int) -> Integers:
    """Each column's least and greatest items first, then its second least and greatest..."""
    places = scaled.argsort(axis=0, kind="stable").argsort(axis=0)
    depth = np.minimum(places, len(scaled) - 1 - places).min(axis=1)
    return np.sort(depth.argsort(kind="stable")[:count])


def _rank_extremes(directions: Floats, scaled: Floats) -> Integers:
    low, high = np.full(len(scaled), len(scaled)), np.ones(len(scaled), dtype=np.intp)
    for at in range(0, len(directions), WALKERS):
        ranks = rank(directions[at : at + WALKERS] @ scaled.T)
        low, high = np.minimum(low, ranks.min(axis=0)), np.maximum(high, ranks.max(axis=0))
    return np.array([low, high])
