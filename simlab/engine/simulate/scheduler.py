"""Filling a stage's cells from the cache, and computing what is missing."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simlab.engine.backends.pool import Pool
from simlab.engine.config.grids import describe_cell
from simlab.engine.config.settings import Precision
from simlab.engine.simulate.cache import StageCache, StoredChunk
from simlab.engine.simulate.dispatch import Dispatcher, compute_chunks
from simlab.engine.simulate.totals import Totals
from simlab.engine.simulate.worker import Chunk, ChunkResult, Failure, Task, TaskResult
from simlab.errors import RunError

# A stage is given up when none of this many replicates, spread over the grid, succeeds.
PROBE_REPLICATES = 50
PROBE_CELLS = 200


@dataclass(slots=True, eq=False)
class Cell:
    """How far one cell's replicates have come."""

    totals: Totals
    stream: bytes
    key: str
    """Its name in the cache."""
    allowed: int = 0
    """Replicates up to here may be started."""
    issued: int = 0
    """Those up to here have been started, or found in the cache."""
    position: int = 0
    """Those up to here have arrived without a gap."""
    waiting: dict[int, Any] = field(default_factory=dict)
    """What arrived before its turn, by its first replicate."""
    open_block: list[ChunkResult] = field(default_factory=list)
    finished: bool = False


class Scheduler:
    def __init__(
        self, cells: list[Cell], task: Task, replicates: int | Precision, cache: StageCache
    ) -> None:
        self.cells, self.task, self.cache = cells, task, cache
        self.goal = replicates if isinstance(replicates, Precision) else None
        self.limit = replicates.max if isinstance(replicates, Precision) else replicates
        fewest = self.goal.min if self.goal else self.limit
        for cell in cells:
            cell.allowed = min(-(-fewest // task.block) * task.block, self.limit)
        self.ready = deque(range(len(cells)))
        self.expected = sum(cell.allowed for cell in cells)
        self.computed = self.cached = self.deaths = 0
        self.succeeded = task.mode == "item"
        self.redo: deque[Chunk] = deque()
        self.incomplete: dict[str, None] = {}
        """The keys of the cells that the cache could not fill."""

    def run(self, pool: Pool, show: Callable[[int, int], None]) -> None:
        dispatcher = Dispatcher(pool, self.task, self.take, self.remaining)
        for answer in dispatcher.answers():
            cacheable = (result for result in answer.results if result.cacheable)
            self.cache.write(((self.cells[b.cell].key, b) for b in cacheable), answer.dependencies)
            for result in answer.results:
                self.computed += result.size
                self._arrive(result.cell, result.start, result)
            show(self.computed + self.cached, self.expected)
            if not self.succeeded and self.computed >= 10 and self.remaining() > PROBE_REPLICATES:
                self._probe(pool)
        self.deaths = dispatcher.deaths
        if not self.succeeded:
            raise _hopeless(self.cells[0], self.cells[0].totals.failure, "Every replicate failed")

    def remaining(self) -> int:
        return self.expected - self.computed - self.cached

    def take(self) -> Chunk | None:
        """The next chunk that the cache lacks. What it holds is taken in on the way."""
        while self.redo or self.ready:
            if self.redo:
                return self._missing(self.redo.popleft())
            index = self.ready[0]
            cell = self.cells[index]
            if cell.finished or cell.issued >= cell.allowed:
                self.ready.popleft()
                continue
            start = cell.issued
            entries, cell.issued = self._look_up(cell, start)
            if not entries:
                return self._missing(self.chunk(index, start, cell.issued))
            self.cached += cell.issued - start
            self._arrive(index, start, (entries, cell.issued))
        return None

    def chunk(self, index: int, start: int, stop: int) -> Chunk:
        cell = self.cells[index]
        return Chunk(index, cell.totals.arguments, cell.stream, start, stop)

    def _missing(self, chunk: Chunk) -> Chunk:
        self.incomplete[self.cells[chunk.cell].key] = None
        return chunk

    def _look_up(self, cell: Cell, start: int) -> tuple[list[StoredChunk], int]:
        """The cached entries that can serve from `start`, and where that stretch or gap ends."""
        stored, limit = self.cache.entries.get(cell.key, []), self.limit
        reached = self.cache.take(cell.key, start)
        if self.task.mode != "replicate":
            # A block's draws depend on its size, so only the very same block will do.
            stop = min(start + self.task.block, limit)
            return [entry for entry in reached if (entry.start, entry.stop) == (start, stop)], stop
        if reached := [entry for entry in reached if entry.stop > start]:
            stop = min(limit, *(entry.stop for entry in reached))
            stored.extend(entry for entry in reached if entry.stop > stop)
            return reached, stop
        return [], min(cell.allowed, stored[-1].start if stored else limit)

    def _arrive(
        self, index: int, start: int, arrival: ChunkResult | tuple[list[StoredChunk], int]
    ) -> None:
        cell = self.cells[index]
        if isinstance(arrival, ChunkResult):
            self.succeeded = self.succeeded or self._has_success(arrival)
        cell.waiting[start] = arrival
        allowed = cell.allowed
        while not cell.finished and cell.position in cell.waiting:
            result = cell.waiting.pop(cell.position)
            # Cached results are read only in their turn, so a gap before them costs no memory.
            if (
                not isinstance(result, ChunkResult)
                and (result := self._read(index, *result)) is None
            ):
                break
            self._extend(cell, result)
        if cell.finished:
            cell.waiting.clear()
        elif cell.allowed > allowed:
            self.expected += cell.allowed - allowed
            self.ready.append(index)

    def _extend(self, cell: Cell, result: ChunkResult) -> None:
        """Take the result that holds `position`, and total each block that it completes."""
        block = self.task.block
        while not cell.finished and cell.position < result.stop:
            end = min((cell.position // block + 1) * block, self.limit)
            cell.open_block.append(result.between(cell.position, min(end, result.stop)))
            cell.position = cell.open_block[-1].stop
            if cell.position == end:
                cell.totals.add(ChunkResult.joined(cell.open_block))
                cell.open_block = []
                self._decide(cell)

    def _decide(self, cell: Cell) -> None:
        """Finish the cell, or allow it more replicates."""
        cell.finished = cell.position >= self.limit
        if cell.finished or self.goal is None:
            return
        shortfall = cell.totals.error() / self.goal.mcse
        cell.finished = shortfall <= 1 and cell.position >= self.goal.min
        # Start ahead only what will very likely be needed. This changes the speed, not the result.
        likely = cell.position * min(0.8 * shortfall * shortfall, 4)
        blocks = int(max(likely, cell.position) // self.task.block) + 1
        cell.allowed = min(max(cell.allowed, blocks * self.task.block), self.limit)

    def _read(self, index: int, entries: list[StoredChunk], stop: int) -> ChunkResult | None:
        cell = self.cells[index]
        for entry in entries:
            if result := self.cache.read(entry, index):
                self.succeeded = self.succeeded or self._has_success(result)
                return result.between(cell.position, stop)
        self.cached -= stop - cell.position
        self.redo.append(self.chunk(index, cell.position, stop))
        return None

    def _has_success(self, result: ChunkResult) -> bool:
        if self.task.raw:
            return any(np.isfinite(values).any() for values in result.arrays.values())
        return any(moments[0] > 0 for moments in result.arrays.values())

    def _probe(self, pool: Pool) -> None:
        """Look over the grid for one success: failing in its first cells alone is a result."""
        count = len(self.cells)
        chosen = np.random.default_rng(0).permutation(count)[:PROBE_CELLS].tolist()
        each = math.ceil(PROBE_REPLICATES / len(chosen))
        stop = min(each if self.task.mode == "replicate" else self.task.block, self.limit)
        chunks = [self.chunk(i, 0, stop) for i in chosen]
        answers: list[TaskResult] = []
        for answer in compute_chunks(pool, self.task, chunks):
            if any(map(self._has_success, answer.results)):
                self.succeeded = True
                return
            answers.append(answer)
        first = min(
            (result for answer in answers for result in answer.results),
            key=lambda result: (result.cell, result.start),
        )
        tried = f"All {stop * len(chosen):,} replicates tried across the grid failed"
        raise _hopeless(self.cells[first.cell], next(iter(first.failures), None), tried)


def _hopeless(cell: Cell, failure: Failure | None, extent: str) -> RunError:
    cause = (failure.traceback or failure.cause) if failure else "No outcome was a finite number."
    return RunError(
        f"{extent}, so the run stopped. In {describe_cell(cell.totals.values)}:\n{cause}"
    )
