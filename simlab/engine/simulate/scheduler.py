"""Filling a stage's cells from the cache, computing what is missing, and knowing when to stop."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from simlab.engine.backends.pool import Pool
from simlab.engine.config.grids import Cell, describe_cell
from simlab.engine.config.settings import Precision
from simlab.engine.simulate.cache import Entry, StageCache
from simlab.engine.simulate.dispatch import Dispatcher, compute_chunks
from simlab.engine.simulate.outcomes import WARNED, ChunkResult, Failure, within
from simlab.engine.simulate.worker import Chunk, Task
from simlab.errors import RunError

# A stage is given up when none of this many replicates, spread over the grid, succeeds.
PROBE_REPLICATES = 50
PROBE_CELLS = 200
# The draws so far say nothing of a large event that has not come yet. This many miss one of
# probability 0.004 once in 20,000 cells. A rate has no large event, so it may stop sooner.
FEWEST_REPLICATES = 2500
FEWEST_FOR_RATES = 400


class Totals(Protocol):
    """What one cell's blocks come to. `Stage.accumulate` takes any class of this shape."""

    @property
    def methods(self) -> Sequence[str]:
        """The methods to total in this cell: ``[""]`` but for a `Comparison`."""

    def add(self, block: ChunkResult, reference: ChunkResult | None) -> Failure | None:
        """Take a method's next block.

        Parameters
        ----------
        block, reference : ChunkResult
            The method's outcomes, and the reference's for the same replicates.

        Returns
        -------
        Failure or None
            The block's first replicate that is of no use.
        """

    def failures(self, method: str) -> int:
        """How many replicates failed.

        Parameters
        ----------
        method : str
        """

    def error(self, method: str) -> tuple[float, bool]:
        """The largest error that a goal is for, and whether all are of rates: those stop sooner.

        Parameters
        ----------
        method : str
        """


@dataclass(slots=True, eq=False)
class Series:
    """One method's replicates in one cell."""

    method: str
    key: str
    """The cell's name in the method's cache."""
    finished: bool
    replicates: int = 0
    """Those up to here have been totalled."""
    arrived: int = 0
    """Those up to here have arrived without a gap. `parts` has the ones not yet totalled."""
    parts: list[ChunkResult] = field(default_factory=list)
    waiting: dict[int, ChunkResult | tuple[list[Entry], int]] = field(default_factory=dict)
    """By its first replicate, each result that came early, or cached entries and their end."""
    failure: Failure | None = None
    warnings: dict[str, tuple[int, Failure]] = field(default_factory=dict)
    """For each kind, how many replicates gave it, and the first."""

    def note_warnings(self, block: ChunkResult, *, raw: bool) -> None:
        for name in sorted(block.arrays):
            if name.startswith(WARNED):
                kind, flags = name.removeprefix(WARNED), block.arrays[name]
                own = (each for each in block.warnings if each.cause.startswith(f"{kind}:"))
                count, first = self.warnings.get(kind, (0, next(own, Failure(block.start, kind))))
                self.warnings[kind] = count + int((flags == 1).sum() if raw else flags[0]), first


@dataclass(slots=True, eq=False)
class CellState:
    """How far one cell has come. Its methods move in step, so that their blocks can be paired."""

    cell: Cell
    stream: bytes
    totals: Totals
    series: dict[str, Series]
    needed: list[Series]
    """The unfinished methods, and the reference while there are any."""
    allowed: int = 0
    """Replicates up to here may be started."""
    issued: int = 0
    """Those up to here have been started, or found in the cache."""
    position: int = 0
    """Those up to here have been totalled."""


class Scheduler:
    def __init__(
        self,
        cells: list[CellState],
        task: Task,
        replicates: int | Precision,
        caches: Mapping[str, StageCache],
        reference: str | None = None,
    ) -> None:
        self.cells, self.task, self.caches, self.reference = cells, task, caches, reference
        self.goal = replicates if isinstance(replicates, Precision) else None
        self.limit = replicates.max if isinstance(replicates, Precision) else replicates
        first = self._whole_blocks((self.goal.min or FEWEST_FOR_RATES) if self.goal else self.limit)
        for state in cells:
            state.allowed = first
        self.ready = deque(range(len(cells)))
        self.redo: deque[Chunk] = deque()
        self.expected = first * len(cells)
        self.done = self.deaths = 0
        self.succeeded = task.mode == "item"
        # By method:
        self.computed = dict.fromkeys(caches, 0)
        self.cached = dict.fromkeys(caches, 0)
        self.seconds = dict.fromkeys(caches, 0.0)

    def run(self, pool: Pool, show: Callable[[int, int], None]) -> None:
        dispatcher = Dispatcher(pool, self.task, self.take, lambda: self.expected - self.done)
        for answer in dispatcher.answers():
            for method, cache in self.caches.items():
                if own := [result for result in answer.results if result.method == method]:
                    keyed = ((self.cells[r.cell].series[method].key, r) for r in own if r.cacheable)
                    cache.write(keyed, answer.dependencies)
                    self.computed[method] += sum(result.size for result in own)
                    self._note(own)
            for result in answer.results:
                self.cells[result.cell].series[result.method].waiting[result.start] = result
                self._advance(result.cell)
            self.done += answer.replicates
            show(self.done, self.expected)
            if not self.succeeded and 10 <= self.done < self.expected - PROBE_REPLICATES:
                self._probe(pool)
        self.deaths = dispatcher.deaths
        if not self.succeeded:
            failure = next(iter(self.cells[0].series.values())).failure
            raise _hopeless(self.cells[0].cell, failure, "Every replicate failed")

    def chunk(self, index: int, start: int, stop: int, methods: tuple[str, ...]) -> Chunk:
        state = self.cells[index]
        return Chunk(index, state.cell.arguments, state.stream, start, stop, methods)

    def take(self) -> Chunk | None:
        """The next chunk that the cache lacks. What it holds is taken in on the way."""
        while self.redo or self.ready:
            if chunk := self.redo.popleft() if self.redo else self._issue(self.ready.popleft()):
                return chunk
        return None

    def _issue(self, index: int) -> Chunk | None:
        """Take the cell's next stretch, in which each method is either cached or missing."""
        state = self.cells[index]
        if not state.needed or (start := state.issued) >= state.allowed:
            return None
        stop, cached, missing = self.limit, [], []
        for series in state.needed:
            cache = self.caches[series.method]
            entries, following = cache.look_up(series.key, start)
            if entries and (entries := [e for e in entries if self._usable_stop(e) > start]):
                cached.append((series, entries))
                stop = min(stop, *map(self._usable_stop, entries))
            else:
                cache.note_missing(series.key)
                missing.append(series.method)
                stop = min(stop, state.allowed, following or stop)
        for series, entries in cached:
            self.cached[series.method] += stop - start
            series.waiting[start] = entries, stop
        state.issued = stop
        if stop < state.allowed:
            self.ready.appendleft(index)
        if missing:
            return self.chunk(index, start, stop, tuple(missing))
        self.done += stop - start
        self._advance(index)
        return None

    def _usable_stop(self, entry: Entry) -> int:
        """A vectorised call's draws depend on its size, so only the very same call will do."""
        if entry.stop == self.limit:
            return entry.stop
        return min(entry.stop, self.limit) // self.task.step * self.task.step

    def _advance(self, index: int) -> None:
        """Total each block that has arrived whole for every needed method."""
        state = self.cells[index]
        while state.needed:
            stop = min(state.position + self.task.block, self.limit)
            for series in state.needed:
                while series.arrived < stop:
                    if not self._take_in(index, series):
                        return
            self._total(state, stop)
            if stop == self.limit:
                state.needed = []
            elif self.goal:
                self._decide(index, self.goal)
        for series in state.series.values():
            series.waiting.clear()
            series.parts.clear()

    def _take_in(self, index: int, series: Series) -> bool:
        """Add what follows the series' last part, if that is here."""
        start, method = series.arrived, series.method
        if (found := series.waiting.pop(start, None)) is None:
            return False
        if isinstance(found, ChunkResult):
            series.parts.append(found)
            series.arrived = found.stop
            return True
        # Cached results are read only in their turn, so a gap before them costs no memory.
        entries, stop = found
        for entry in entries:
            if parts := within(self.caches[method].read(entry, index), start, stop):
                self._note(parts)
                series.parts += parts
                series.arrived = stop
                return True
        self.cached[method] -= stop - start
        self.expected += stop - start
        self.redo.append(self.chunk(index, start, stop, (method,)))
        return False

    def _note(self, results: list[ChunkResult]) -> None:
        self.seconds[results[0].method] += sum(result.method_seconds for result in results)
        self.succeeded = self.succeeded or any(map(self._has_success, results))

    def _total(self, state: CellState, stop: int) -> None:
        blocks = {}
        for series in state.needed:
            parts = within(series.parts, state.position, stop)
            del series.parts[: len(parts) - (series.parts[len(parts) - 1].stop > stop)]
            blocks[series.method] = ChunkResult.joined(parts)
        reference = None if self.reference is None else blocks[self.reference]
        state.position = stop
        for series in state.needed:
            if not series.finished:
                block, series.replicates = blocks[series.method], stop
                unusable = state.totals.add(block, reference)
                if series.failure is None and (block.failures or unusable):
                    failures = filter(None, [*block.failures, unusable])
                    series.failure = min(failures, key=lambda each: each.replicate)
                series.note_warnings(block, raw=self.task.raw)

    def _decide(self, index: int, goal: Precision) -> None:
        """Finish each method that has enough replicates, and allow the others more."""
        state, likely = self.cells[index], 0.0
        for series in state.needed:
            if series.finished:
                continue
            error, rates = state.totals.error(series.method)
            wanted: float = goal.min or (FEWEST_FOR_RATES if rates else FEWEST_REPLICATES)
            if state.position >= wanted:
                shortfall = error / goal.mcse
                series.finished = shortfall <= 1
                # Start ahead what will very likely be needed. It changes only the speed.
                wanted = state.position * min(0.8 * shortfall * shortfall, 4)
            likely = max(likely, wanted, state.position + 1)
        if all(series.finished for series in state.needed):
            state.needed = []
            return
        state.needed = [s for s in state.needed if not s.finished or s.method == self.reference]
        if (more := self._whole_blocks(likely) - state.allowed) > 0:
            state.allowed += more
            self.expected += more
            self.ready.append(index)

    def _whole_blocks(self, replicates: float) -> int:
        return min(math.ceil(replicates / self.task.block) * self.task.block, self.limit)

    def _has_success(self, result: ChunkResult) -> bool:
        if self.task.raw:
            return any(np.isfinite(values).any() for values in result.outcomes.values())
        return any(moments[0] > 0 for moments in result.outcomes.values())

    def _probe(self, pool: Pool) -> None:
        """Look over the grid for one success: failing in its first cells alone is a result."""
        chosen = np.random.default_rng(0).permutation(len(self.cells))[:PROBE_CELLS].tolist()
        each = math.ceil(PROBE_REPLICATES / len(chosen))
        stop = min(each if self.task.step == 1 else self.task.step, self.limit)
        chunks = [self.chunk(i, 0, stop, tuple(self.cells[i].series)) for i in chosen]
        results: list[ChunkResult] = []
        for answer in compute_chunks(pool, self.task, chunks):
            if any(map(self._has_success, answer.results)):
                self.succeeded = True
                return
            results += answer.results
        first = min(results, key=lambda result: (result.cell, result.start))
        tried = f"All {stop * len(chosen):,} replicates tried across the grid failed"
        raise _hopeless(self.cells[first.cell].cell, next(iter(first.failures), None), tried)


def _hopeless(cell: Cell, failure: Failure | None, extent: str) -> RunError:
    cause = (failure.traceback or failure.cause) if failure else "No outcome was a finite number."
    return RunError(f"{extent}, so the run stopped. In {describe_cell(cell.values)}:\n{cause}")
