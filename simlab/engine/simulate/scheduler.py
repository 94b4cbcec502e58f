"""Filling a stage's cells from the cache, and computing what is missing."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from simlab.engine.backends.pool import Pool
from simlab.engine.simulate.cache import StageCache, StoredChunk
from simlab.engine.simulate.cells import Cell, Tally
from simlab.engine.simulate.dispatch import Dispatcher, describe_cell
from simlab.engine.simulate.worker import Chunk, ChunkResult, Failure, TaskResult
from simlab.errors import RunError

# A stage is given up when none of this many replicates, spread over the grid, succeeds.
PROBE_REPLICATES = 50
PROBE_CELLS = 200


class Schedule:
    def __init__(self, cells: list[Cell], tally: Tally, cache: StageCache) -> None:
        self.cells, self.tally, self.cache = cells, tally, cache
        self.ready = deque(range(len(cells)))
        self.expected = sum(cell.horizon for cell in cells)
        self.computed = self.cached = self.deaths = 0
        self.succeeded = tally.recipe.mode == "item"
        self.redo: deque[Chunk] = deque()
        self.incomplete: dict[str, None] = {}
        """The keys of the cells that the cache could not fill."""

    def run(self, pool: Pool, show: Callable[[int, int], None]) -> None:
        dispatcher = Dispatcher(pool, self.tally.recipe, self)
        for report in dispatcher.reports():
            lasting = (batch for batch in report.results if batch.lasting)
            self.cache.write(((self.cells[b.cell].key, b) for b in lasting), report.dependencies)
            for batch in report.results:
                self.computed += batch.stop - batch.start
                self._arrive(batch.cell, batch.start, batch)
            show(self.computed + self.cached, self.expected)
            if not self.succeeded and self.computed >= 10 and self.remaining() > PROBE_REPLICATES:
                self._probe(pool)
        self.deaths = dispatcher.deaths
        if not self.succeeded:
            raise _hopeless(self.cells[0], self.cells[0].failure, "Every replicate failed")

    def remaining(self) -> int:
        return self.expected - self.computed - self.cached

    def take(self) -> Chunk | None:
        """The next chunk that the cache lacks. What it holds is taken in on the way."""
        while self.redo or self.ready:
            if self.redo:
                return self._missing(self.redo.popleft())
            index = self.ready[0]
            cell = self.cells[index]
            if cell.finished or cell.issued >= cell.horizon:
                self.ready.popleft()
                continue
            start = cell.issued
            entries, cell.issued = self._look_up(cell, start)
            if not entries:
                return self._missing(Chunk(index, cell.arguments, cell.stream, start, cell.issued))
            self.cached += cell.issued - start
            self._arrive(index, start, (entries, cell.issued))
        return None

    def _missing(self, chunk: Chunk) -> Chunk:
        self.incomplete[self.cells[chunk.cell].key] = None
        return chunk

    def _look_up(self, cell: Cell, start: int) -> tuple[list[StoredChunk], int]:
        """The cached entries that can serve from `start`, and where that stretch or gap ends."""
        stored, limit = self.cache.entries.get(cell.key, []), self.tally.limit
        reached = self.cache.take(cell.key, start)
        if self.tally.recipe.mode != "replicate":
            # A block's draws depend on its size, so only the very same block will do.
            stop = min(start + self.tally.recipe.block, limit)
            return [entry for entry in reached if (entry.start, entry.stop) == (start, stop)], stop
        if reached := [entry for entry in reached if entry.stop > start]:
            stop = min(limit, *(entry.stop for entry in reached))
            stored.extend(entry for entry in reached if entry.stop > stop)
            return reached, stop
        return [], min(cell.horizon, stored[-1].start if stored else limit)

    def _arrive(
        self, index: int, start: int, arrival: ChunkResult | tuple[list[StoredChunk], int]
    ) -> None:
        cell = self.cells[index]
        if isinstance(arrival, ChunkResult):
            self.succeeded = self.succeeded or self._has_success(arrival)
        cell.waiting[start] = arrival
        horizon = cell.horizon
        while not cell.finished and cell.position in cell.waiting:
            batch = cell.waiting.pop(cell.position)
            # Cached batches are read only in their turn, so a gap before them costs no memory.
            if not isinstance(batch, ChunkResult) and (batch := self._read(index, *batch)) is None:
                break
            cell.extend(batch, self.tally)
        if cell.finished:
            cell.waiting.clear()
        elif cell.horizon > horizon:
            self.expected += cell.horizon - horizon
            self.ready.append(index)

    def _read(self, index: int, entries: list[StoredChunk], stop: int) -> ChunkResult | None:
        cell = self.cells[index]
        for entry in entries:
            if batch := self.cache.read(entry, index):
                self.succeeded = self.succeeded or self._has_success(batch)
                return batch.between(cell.position, stop)
        self.cached -= stop - cell.position
        self.redo.append(Chunk(index, cell.arguments, cell.stream, cell.position, stop))
        return None

    def _has_success(self, batch: ChunkResult) -> bool:
        if self.tally.recipe.raw:
            return any(np.isfinite(values).any() for values in batch.arrays.values())
        return any(moments[0] > 0 for moments in batch.arrays.values())

    def _probe(self, pool: Pool) -> None:
        """Look over the grid for one success: failing in its first cells alone is a result."""
        count, tally = len(self.cells), self.tally
        chosen = np.random.default_rng(0).permutation(count)[:PROBE_CELLS].tolist()
        each = math.ceil(PROBE_REPLICATES / len(chosen))
        stop = min(each if tally.recipe.mode == "replicate" else tally.recipe.block, tally.limit)
        chunks = [Chunk(i, self.cells[i].arguments, self.cells[i].stream, 0, stop) for i in chosen]
        reports: list[TaskResult] = []
        for report in Dispatcher(pool, tally.recipe, Listed(chunks)).reports():
            if any(map(self._has_success, report.results)):
                self.succeeded = True
                return
            reports.append(report)
        first = min(
            (batch for report in reports for batch in report.results),
            key=lambda batch: (batch.cell, batch.start),
        )
        tried = f"All {stop * len(chosen):,} replicates tried across the grid failed"
        raise _hopeless(self.cells[first.cell], next(iter(first.failures), None), tried)


class Listed:
    """Work that is known in advance."""

    def __init__(self, chunks: list[Chunk]) -> None:
        self.chunks = deque(chunks)

    def take(self) -> Chunk | None:
        return self.chunks.popleft() if self.chunks else None

    def remaining(self) -> int:
        return 0


def _hopeless(cell: Cell, failure: Failure | None, extent: str) -> RunError:
    cause = (failure.traceback or failure.cause) if failure else "No outcome was a finite number."
    return RunError(f"{extent}, so the run stopped. In {describe_cell(cell.values)}:\n{cause}")
