"""Contraction-expansion (Gu, Hui & Mo 1998), after the account by Gu's co-author Meng Luo."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from simlab.arrays import Floats

CONTRACTIONS, SHRINK = 10, 2.05
EXPANSIONS, GROWTH = 5, (4.0, 6.0)
SPRING_SHARE = (0.05, 0.3)


class Lattice:
    """A search from one start. `best` and `value` are the lowest point that it has seen."""

    def __init__(
        self,
        evaluate: Callable[[Floats], Floats],
        start: Floats,
        step: Floats,
        limits: tuple[Floats, Floats],
        rng: np.random.Generator,
    ) -> None:
        self._evaluate, self._step, self._limits, self.rng = evaluate, step, limits, rng
        self.best = self._centre = start
        self.value = self._accepted = float(evaluate(start[None])[0])
        # The paper's D, kept as a share of the last accepted value so that it has no units.
        self._threshold = 0.1
        levels = (-2, -1, 0, 1, 2) if len(start) <= 3 else (-1, 0, 1)
        self._offsets = (
            np.array(list(product(levels, repeat=len(start)))) if len(start) <= 6 else None
        )

    def phases(self, passes: int, margin: Callable[[float], float]) -> Iterator[str]:
        """Contract and expand `passes` times, or until it stalls. Yields each cycle's phase."""
        stalls = 0
        for _ in range(passes):
            before = self.value
            yield from self._contract()
            yield from self._expand()
            stalls = stalls + 1 if self.value + margin(self.value) >= before else 0
            if stalls == 3:
                return

    def _contract(self) -> Iterator[str]:
        for _ in range(CONTRACTIONS):
            points, values = self._try()
            if values.min() < self._accepted:
                self._centre, self._accepted = points[values.argmin()], values.min()
            self._step = self._step / SHRINK
            yield "contraction"

    def _expand(self) -> Iterator[str]:
        springs, tried = [self._centre[None]], 0
        for _ in range(EXPANSIONS):
            self._step = self._step * self.rng.uniform(*GROWTH)
            points, values = self._try()
            near = values <= self._accepted + self._threshold * abs(self._accepted)
            near &= (points != self._centre).any(axis=1)
            springs.append(points[near])
            tried += len(points)
            if near.any():
                # Accepting a spring point that is slightly worse is what lifts it out of a pit.
                choice = np.where(near, values, np.inf).argmin()
                self._centre, self._accepted = points[choice], values[choice]
            yield "expansion"
        found = np.concatenate(springs)
        share = (len(found) - 1) / tried
        if share < SPRING_SHARE[0]:
            self._threshold = min(2 * self._threshold, 1.0)
        elif share > SPRING_SHARE[1]:
            self._threshold /= 4
        spread = found.std(axis=0)
        self._step = np.where(spread > 0, spread, self._step / GROWTH[1] ** EXPANSIONS)

    def _try(self) -> tuple[Floats, Floats]:
        size, offsets = len(self.best), self._offsets
        if offsets is None:
            offsets = self.rng.uniform(-2, 2, (280 + 23 * size**2, size))
        points = np.clip(self._centre + offsets * self._step, *self._limits)
        values = self._evaluate(points)
        if values.min() < self.value:
            self.best, self.value = points[values.argmin()], float(values.min())
        return points, values
