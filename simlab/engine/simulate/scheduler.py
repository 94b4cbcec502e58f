"""Filling a stage's cells from the cache, computing what is missing, and knowing when to stop."""

import math
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from simlab.engine.backends.pool import Pool
from simlab.engine.config.grids import Cell, describe_cell
from simlab.engine.config.settings import Precision
from simlab.engine.simulate.cache import StageCache, StoredChunk
from simlab.engine.simulate.dispatch import Dispatcher, compute_chunks
from simlab.engine.simulate.outcomes import WARNED, ChunkResult, Failure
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

    def error(self, method: str) -> float:
        """The largest of the Monte Carlo errors that a precision goal is for.

        Parameters
        ----------
        method : str
        """

    def only_rates(self, method: str) -> bool:
        """Whether those errors are all of rates, which may stop sooner.

        Parameters
        ----------
        method : str
        """


@dataclass(slots=True, eq=False)
class Series:
    """One method's replicates in one cell."""

    key: str
    """Its name in the method's cache."""
    finished: bool
    replicates: int = 0
    failure: Failure | None = None
    warnings: dict[str, tuple[int, Failure]] = field(default_factory=dict)
    """For each kind, how many replicates gave it, and the first."""
    waiting: dict[int, ChunkResult | tuple[list[StoredChunk], int]] = field(default_factory=dict)
    """What arrived before its turn, by its first replicate."""
    current: ChunkResult | None = None
    open_block: list[ChunkResult] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class CellState:
    """How far one cell has come. Its methods move in step, so that their blocks can be paired."""

    cell: Cell
    stream: bytes
    totals: Totals
    series: dict[str, Series]
    needed: tuple[str, ...]
    """The unfinished methods, and the reference while there are any."""
    allowed: int = 0
    """Replicates up to here may be started."""
    issued: int = 0
    """Those up to here have been started, or found in the cache."""
    position: int = 0
    """Those up to here have arrived without a gap."""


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
        first = (self.goal.min or FEWEST_FOR_RATES) if self.goal else self.limit
        for state in cells:
            state.allowed = self._whole_blocks(first)
        self.ready = deque(range(len(cells)))
        self.redo: deque[Chunk] = deque()
        self.expected = sum(state.allowed for state in cells)
        self.done = self.deaths = 0
        self.succeeded = task.mode == "item"
        # By method:
        self.computed: Counter[str] = Counter()
        self.cached: Counter[str] = Counter()
        self.seconds = dict.fromkeys(caches, 0.0)
        self.incomplete: dict[str, dict[str, None]] = {method: {} for method in caches}
        """The keys of the cells that the cache could not fill."""

    def run(self, pool: Pool, show: Callable[[int, int], None]) -> None:
        dispatcher = Dispatcher(pool, self.task, self.take, lambda: self.expected - self.done)
        for answer in dispatcher.answers():
            for method, cache in self.caches.items():
                own = [result for result in answer.results if result.method == method]
                keyed = [(self.cells[r.cell].series[method].key, r) for r in own if r.cacheable]
                if own:
                    cache.write(keyed, answer.dependencies)
            for result in answer.results:
                self.computed[result.method] += result.size
                self._note(result)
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
            if chunk := self.redo.popleft() if self.redo else self._issue(self.ready[0]):
                for method in chunk.methods:
                    self.incomplete[method][self.cells[chunk.cell].series[method].key] = None
                return chunk
        return None

    def _issue(self, index: int) -> Chunk | None:
        """Take the cell's next stretch, in which each method is either cached or missing."""
        state = self.cells[index]
        if not state.needed or state.issued >= state.allowed:
            self.ready.popleft()
            return None
        start = state.issued
        found = {method: self._look_up(state, method, start) for method in state.needed}
        stop = state.issued = min(stop for _, stop in found.values())
        for method, (entries, _) in found.items():
            if entries:
                series = state.series[method]
                longer = [entry for entry in entries if entry.stop > stop]
                self.caches[method].entries[series.key] += longer
                self.cached[method] += stop - start
                series.waiting[start] = entries, stop
        if missing := tuple(method for method, (entries, _) in found.items() if not entries):
            return self.chunk(index, start, stop, missing)
        self.done += stop - start
        self._advance(index)
        return None

    def _look_up(self, state: CellState, method: str, start: int) -> tuple[list[StoredChunk], int]:
        """The cached entries that can serve from `start`, and where that stretch or gap ends."""
        cache, key = self.caches[method], state.series[method].key
        reached = cache.take(key, start)
        if self.task.mode != "replicate":
            # A block's draws depend on its size, so only the very same block will do.
            stop = min(start + self.task.block, self.limit)
            return [entry for entry in reached if (entry.start, entry.stop) == (start, stop)], stop
        if reached := [entry for entry in reached if entry.stop > start]:
            return reached, min(self.limit, *(entry.stop for entry in reached))
        later = cache.entries.get(key)
        return [], min(state.allowed, later[-1].start if later else self.limit)

    def _advance(self, index: int) -> None:
        """Move on as far as every needed method has arrived, and total each block on the way."""
        state, block = self.cells[index], self.task.block
        while state.needed:
            results = [self._current(index, method) for method in state.needed]
            if len(arrived := list(filter(None, results))) < len(results):
                return
            end = min((state.position // block + 1) * block, self.limit)
            stop = min(end, *(result.stop for result in arrived))
            for result in arrived:
                series = state.series[result.method]
                series.open_block.append(result.between(state.position, stop))
                series.current = result if result.stop > stop else None
            state.position = stop
            if stop == end:
                self._total(state)
                self._decide(index)
        for series in state.series.values():
            series.waiting, series.current = {}, None

    def _current(self, index: int, method: str) -> ChunkResult | None:
        """The result that holds the cell's next replicate, if it has arrived."""
        state = self.cells[index]
        series = state.series[method]
        found = series.current or series.waiting.pop(state.position, None)
        if found is None or isinstance(found, ChunkResult):
            series.current = found
            return found
        # Cached results are read only in their turn, so a gap before them costs no memory.
        entries, stop = found
        for entry in entries:
            if result := self.caches[method].read(entry, index):
                series.current = result._replace(method=method).between(state.position, stop)
                self._note(series.current)
                return series.current
        self.cached[method] -= stop - state.position
        self.expected += stop - state.position
        self.redo.append(self.chunk(index, state.position, stop, (method,)))
        return None

    def _note(self, result: ChunkResult) -> None:
        self.seconds[result.method] += result.method_seconds
        self.succeeded = self.succeeded or self._has_success(result)

    def _total(self, state: CellState) -> None:
        blocks = {m: ChunkResult.joined(state.series[m].open_block) for m in state.needed}
        reference = None if self.reference is None else blocks[self.reference]
        for method, block in blocks.items():
            series = state.series[method]
            series.open_block = []
            if series.finished:
                continue
            series.replicates = block.stop
            unusable = state.totals.add(block, reference)
            if series.failure is None:
                failures = filter(None, [*block.failures, unusable])
                series.failure = min(failures, key=lambda each: each.replicate, default=None)
            for name in sorted(block.arrays):
                if name.startswith(WARNED):
                    kind, flags = name.removeprefix(WARNED), block.arrays[name]
                    own = (each for each in block.warnings if each.cause.startswith(f"{kind}:"))
                    first = next(own, Failure(block.start, kind))
                    count, first = series.warnings.get(kind, (0, first))
                    count += int((flags == 1).sum() if self.task.raw else flags[0])
                    series.warnings[kind] = count, first

    def _decide(self, index: int) -> None:
        """Finish each method that has enough replicates, and allow the others more."""
        state, likely = self.cells[index], 0.0
        for method in state.needed:
            series = state.series[method]
            series.finished |= state.position >= self.limit
            if self.goal is None or series.finished:
                continue
            rates = state.totals.only_rates(method)
            wanted: float = self.goal.min or (FEWEST_FOR_RATES if rates else FEWEST_REPLICATES)
            if state.position >= wanted:
                shortfall = state.totals.error(method) / self.goal.mcse
                series.finished = shortfall <= 1
                # Start ahead what will very likely be needed. It changes only the speed.
                wanted = state.position * min(0.8 * shortfall * shortfall, 4)
            likely = max(likely, wanted, state.position + 1)
        unfinished = [method for method in state.needed if not state.series[method].finished]
        state.needed = tuple(
            m for m in state.needed if m in unfinished or (unfinished and m == self.reference)
        )
        if unfinished and (more := self._whole_blocks(likely) - state.allowed) > 0:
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
        stop = min(each if self.task.mode == "replicate" else self.task.block, self.limit)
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
