"""The index of one table as a landscape over directions, and the ways to explore it."""

import math

import numpy as np

from simlab.arrays import Floats
from simlab.evaluation.pursuit.index import Radius, centred_index
from simlab.evaluation.scaling import orient, varying
from simlab.fitting import minimize

SCORES_AT_ONCE = 2**15  # Small enough for the sorts to stay in the processor's cache.
FEWEST_SCOUTS, MOST_SCOUTS = 5, 40
SCOUT_STEPS = 20  # The least for each indicator.


class Projections:
    """The index of one scaled table, as a function of the direction."""

    def __init__(self, scaled: Floats, radius: Radius, signed: bool, widths: Floats) -> None:
        self.scaled, self.radius, self.signed, self.widths = scaled, radius, signed, widths
        self.used = varying(scaled)
        self.columns = np.ascontiguousarray((scaled - scaled.mean(axis=0)).T)
        # Random numbers meet the indicators in order of variance, so that the path of a search
        # does not depend on the order of a file's columns.
        self.order = np.argsort(np.vecdot(self.columns, self.columns).round(9), kind="stable")
        self.back = np.argsort(self.order)

    @property
    def budget(self) -> float:
        """Evaluations for one start. Few items make a rugged index that is cheap to evaluate, and
        many a smooth and costly one, so each indicator gets from 6000 down to 300."""
        items, indicators = self.scaled.shape
        optimiser = 50 + indicators**2 / 40  # Its own work for a point, counted in items.
        return min(indicators, 30) * max(300, 350_000 / (items + optimiser))

    def index(self, directions: Floats) -> Floats:
        """Q for each row. Q grows as the square of a row's length, so any length will do."""
        step = max(1, SCORES_AT_ONCE // len(self.scaled))
        parts = []
        for at in range(0, len(directions), step):
            batch = directions[at : at + step]
            blur = np.linalg.norm(batch * self.widths, axis=1) if self.widths.any() else None
            parts.append(centred_index(batch @ self.columns, self.radius, blur))
        lengths = np.maximum(np.vecdot(directions, directions), np.finfo(float).tiny)
        index: Floats = np.concatenate(parts) / lengths
        return index

    def allowed(self, directions: Floats) -> Floats:
        """The nearest unit directions that keep the sign rule and ignore constant indicators."""
        kept = (directions if self.signed else np.maximum(directions, 0)) * self.used
        lengths = np.maximum(np.linalg.norm(kept, axis=-1, keepdims=True), np.finfo(float).tiny)
        return orient(kept / lengths, self.scaled) if self.signed else kept / lengths

    def landmarks(self) -> Floats:
        """Each indicator alone, equal weights, and the direction of most variance.

        An indicator with many ties makes a peak too narrow to be met by chance.
        """
        widest = np.linalg.eigh(self.columns @ self.columns.T)[1][:, -1]
        return self.allowed(np.vstack([np.eye(len(widest))[self.used], self.used, widest, -widest]))

    def search(self, rng: np.random.Generator, evaluations: float, hints: Floats) -> Floats:
        """The peaks that the optimiser finds, best first. It also starts from the best hint."""
        start = hints[self.index(hints).argmax(), self.order] if len(hints) else None
        best = minimize(
            lambda points: -self.index(points[:, self.back]),
            [(-1.0 if self.signed else 0.0, 1.0)] * len(self.columns),
            vectorised=True,
            start=start,
            tolerance=1e-5,
            max_evaluations=math.ceil(evaluations),
            stop_on_agreement=False,
            rng=rng,
        )
        return self.allowed(best.ends[:, self.back])

    def survey(self, rng: np.random.Generator, evaluations: float, hints: Floats) -> Floats:
        """As `search`, after scouts have spent half the budget climbing, each on its own.

        The optimiser follows the overall trend, and so passes by narrow and remote peaks. Those
        tend to leave indicators out, so the scouts set out from the best of many such directions.
        """
        count = min(MOST_SCOUTS, int(evaluations / 2 / SCOUT_STEPS / len(self.columns)))
        if count < FEWEST_SCOUTS:
            return self.search(rng, evaluations, hints)
        shape = (min(20 * count, int(evaluations / 8)), len(self.columns))
        sparse = rng.uniform(-self.signed, 1, shape) * (rng.random(shape) < 0.6)
        pool = np.vstack([hints, self.allowed(sparse[:, self.back])])
        scouts = pool[np.argsort(-self.index(pool), kind="stable")[:count]]
        steps = int((evaluations / 2 - len(sparse)) / count)
        self.walk(rng, scouts, steps, stride=0.1, caution=0.95)
        return np.vstack([self.search(rng, evaluations / 2, scouts), scouts])

    def walk(
        self,
        rng: np.random.Generator,
        walkers: Floats,
        steps: int,
        *,
        stride: float,
        caution: float,
        floor: float = np.inf,
    ) -> Floats:
        """Moves `walkers` in place, and returns the directions at or above `floor` that they meet.

        A walker takes any step that climbs or stays above the floor. Its stride then grows by
        half, and otherwise shrinks by the factor `caution`.
        """
        heights, strides = self.index(walkers), np.full((len(walkers), 1), stride)
        met = [walkers[heights >= floor]]
        for _ in range(steps):
            moves = strides * rng.standard_normal(walkers.shape)[:, self.back]
            tried = self.allowed(walkers + moves)
            reached = self.index(tried)
            taken = reached >= np.minimum(heights, floor)
            walkers[taken], heights[taken] = tried[taken], reached[taken]
            growth = np.where(taken, 1.5, caution)[:, None]
            strides = np.minimum(strides * growth, 1)
            met.append(tried[reached >= floor])
        return np.vstack(met)
