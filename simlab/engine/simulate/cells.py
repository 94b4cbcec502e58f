"""One cell's way from batches, in any order, to totals in the blocks' own order."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.engine.config.settings import Precision
from simlab.engine.simulate.dispatch import describe_cell
from simlab.engine.simulate.moments import ENDINGS, Moments, summarise
from simlab.engine.simulate.worker import ChunkResult, Failure, Task, first_non_finite
from simlab.errors import InputError, suggest

Derive = Callable[[dict[str, Any], dict[str, Floats]], Mapping[str, Any]]


@dataclass(frozen=True)
class Tally:
    """What to make of each block of a stage."""

    recipe: Task
    fixed: Mapping[str, Any]
    limit: int
    """The replicate count, or its maximum."""
    precision: Precision | None = None
    precise: tuple[str, ...] = ()
    keep: bool = False
    derive: Derive | None = None
    bins: Mapping[str, Floats] = field(default_factory=dict)


class Cell:
    __slots__ = (
        "arguments",
        "counts",
        "failure",
        "finished",
        "horizon",
        "issued",
        "kept",
        "key",
        "moments",
        "open",
        "position",
        "stream",
        "values",
        "waiting",
    )

    def __init__(self, values: dict[str, Any], stream: bytes, horizon: int) -> None:
        self.values, self.stream = values, stream
        self.arguments = values
        if "lambda" in values:
            self.arguments = {"lam" if axis == "lambda" else axis: v for axis, v in values.items()}
        self.key = repr(sorted(values.items()))
        self.horizon = horizon  # Replicates up to here may be started.
        self.issued = 0  # Those up to here have been started or found in the cache.
        self.position = 0  # Those up to here have arrived without a gap.
        self.waiting: dict[int, Any] = {}
        self.open: list[ChunkResult] = []
        self.finished = False
        self.moments: dict[str, Moments] = {}
        self.kept: list[tuple[int, dict[str, Any]]] = []
        self.counts: dict[str, Any] = {}
        self.failure: Failure | None = None

    @property
    def outcomes(self) -> list[str]:
        return [name for name in self.moments if not name.endswith(ENDINGS)]

    def extend(self, batch: ChunkResult, tally: Tally) -> None:
        """Take the batch that holds `position`, and total each block that it completes."""
        block = tally.recipe.block
        while not self.finished and self.position < batch.stop:
            start = self.position // block * block
            end = min(start + block, tally.limit)
            self.open.append(batch.between(self.position, min(end, batch.stop)))
            self.position = self.open[-1].stop
            if self.position == end:
                self._total(_join(self.open), tally)
                self.open = []
                self._check_names(tally)
                self._decide(tally)

    def _total(self, batch: ChunkResult, tally: Tally) -> None:
        size, draws = batch.stop - batch.start, batch.arrays
        failures = list(batch.failures)
        if tally.recipe.mode == "item":
            self.kept.append((1, draws))
            return
        if tally.recipe.raw:
            if tally.derive and draws:
                derived = tally.derive(self.values, draws)
                draws = {**draws, **{name: np.asarray(v, float) for name, v in derived.items()}}
            truths = tally.recipe.truths
            moments = summarise(draws, truths, {**tally.fixed, **self.arguments} if truths else {})
            if self.failure is None and any(moments[name].size < size for name in draws):
                failures.append(first_non_finite(draws, batch.start))
            for name in tally.bins.keys() & draws.keys():
                counts = np.histogram(draws[name], tally.bins[name])[0]
                self.counts[name] = self.counts.get(name, 0) + counts
            if tally.keep:
                self.kept.append((size, draws))
        else:
            moments = {name: Moments(*array.tolist()) for name, array in draws.items()}
        if failures and self.failure is None:
            self.failure = min(failures, key=lambda failure: failure.replicate)
        for name, summary in moments.items():
            self.moments[name] = (
                self.moments[name].joined(summary) if name in self.moments else summary
            )

    def _check_names(self, tally: Tally) -> None:
        for name in (*tally.recipe.truths, *tally.precise):
            if self.moments and name not in self.moments:
                hint = suggest(name, self.outcomes)
                raise InputError(
                    f"The config names the outcome '{name}', which the function did not return in "
                    f"{describe_cell(self.values)}. {hint}"
                )

    def error(self, tally: Tally) -> float:
        """The largest Monte Carlo error among the outcomes that must be precise."""
        truths = {truth.value for truth in tally.recipe.truths.values()}
        names = tally.precise or [name for name in self.outcomes if name not in truths]
        errors = (self.moments.get(name, Moments()).cautious_mcse() for name in names)
        return max(errors, default=math.inf)

    def _decide(self, tally: Tally) -> None:
        self.finished = self.position >= tally.limit
        if self.finished or tally.precision is None:
            return
        shortfall = self.error(tally) / tally.precision.mcse
        self.finished = shortfall <= 1 and self.position >= tally.precision.min
        # Start ahead only what will very likely be needed. This changes the speed, not the result.
        likely = self.position * min(0.8 * shortfall * shortfall, 4)
        blocks = int(max(likely, self.position) // tally.recipe.block) + 1
        self.horizon = min(max(self.horizon, blocks * tally.recipe.block), tally.limit)


def _join(parts: list[ChunkResult]) -> ChunkResult:
    if len(parts) == 1:
        return parts[0]
    arrays = stack([(part.stop - part.start, part.arrays) for part in parts])
    failures = tuple(failure for part in parts for failure in part.failures)
    return ChunkResult(parts[0].cell, parts[0].start, parts[-1].stop, arrays, failures)


def stack(parts: list[tuple[int, dict[str, Any]]]) -> dict[str, Floats]:
    """Join (size, draws) parts end to end, with NaN where a part lacks an outcome."""
    names = dict.fromkeys(name for _, draws in parts for name in draws)
    return {
        name: np.concatenate(
            [draws[name] if name in draws else np.full(size, np.nan) for size, draws in parts]
        )
        for name in names
    }
