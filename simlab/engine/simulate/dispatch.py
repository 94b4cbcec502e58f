"""Packing chunks into tasks of a useful length, and outliving the death of a worker."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from simlab.engine.backends.pool import Pool, WorkerDied
from simlab.engine.config.grids import describe_cell
from simlab.engine.simulate.worker import Chunk, Task, TaskResult
from simlab.errors import RunError

TASK_SECONDS = 0.2
MAX_TASK_DRAWS = 200_000  # Bounds the memory of a task that hands back raw draws.


class Dispatcher:
    """Keeps a pool busy with the chunks that `take` gives.

    After None, `take` may give more as results arrive. `remaining` guesses the replicates left.
    """

    def __init__(
        self,
        pool: Pool,
        task: Task,
        take: Callable[[], Chunk | None],
        remaining: Callable[[], int] = lambda: 0,
    ) -> None:
        self.pool, self.task, self.take, self.remaining = pool, task, take, remaining
        self.backlog: deque[Chunk] = deque()
        self.suspects: deque[Chunk] = deque()
        self.running: dict[Any, list[Chunk]] = {}
        self.retry: Any = None
        self.quota = 1
        self.warm = False
        self.deaths = 0

    def answers(self) -> Iterator[TaskResult]:
        """Each task's result, as it arrives."""
        while True:
            self._fill_slots()
            if not self.running:
                return
            for handle in self.pool.wait(self.running):
                chunks = self.running.pop(handle)
                try:
                    answer = self.pool.result(handle)
                except WorkerDied:
                    if handle is self.retry:
                        raise _died_twice(chunks[0]) from None
                    self.deaths += 1
                    self.suspects.extend(chunks)
                    continue
                queue = self.suspects if handle is self.retry else self.backlog
                queue.extendleft(reversed(answer.unfinished))
                yield answer
                self._learn_pace(answer)

    def _fill_slots(self) -> None:
        if self.suspects or self.retry in self.running:
            # One chunk at a time, so that a second death has one possible cause.
            if not self.running:
                self.retry = self._start([self.suspects.popleft()])
            return
        while len(self.running) < self.pool.slots and (chunks := self._pack()):
            self._start(chunks)

    def _start(self, chunks: list[Chunk]) -> Any:
        handle = self.pool.compute(replace(self.task, chunks=chunks))
        self.running[handle] = chunks
        return handle

    def _pack(self) -> list[Chunk]:
        chunks, room, step = [], self.quota, self.task.step
        while room > 0 and (chunk := self.backlog.popleft() if self.backlog else self.take()):
            if (stop := chunk.start + math.ceil(room / step) * step) < chunk.stop:
                self.backlog.appendleft(chunk._replace(start=stop))
                chunk = chunk._replace(stop=stop)
            chunks.append(chunk)
            room -= chunk.stop - chunk.start
        return chunks

    def _learn_pace(self, answer: TaskResult) -> None:
        done = answer.replicates
        pace = max(answer.seconds, 1e-6) / done
        ceiling = MAX_TASK_DRAWS if self.task.raw else 1000 * self.task.block
        self.quota = max(1, min(int(TASK_SECONDS / pace), 10 * done, ceiling))
        # A first call pays for imports, and a short task is mostly overhead.
        if answer.seconds > (0.05 if self.warm else 0.7):
            self.pool.expect(pace * self.remaining())
        self.warm = True


def compute_chunks(pool: Pool, task: Task, chunks: Iterable[Chunk]) -> Iterator[TaskResult]:
    """Compute chunks that are known in advance, without the cache."""
    return Dispatcher(pool, task, partial(next, iter(chunks), None)).answers()


def _died_twice(chunk: Chunk) -> RunError:
    return RunError(
        f"A worker died in the cell {describe_cell(chunk.arguments)} (replicates {chunk.start + 1} "
        f"to {chunk.stop}), and again on the retry. The usual causes are a lack of memory and a "
        "crash in compiled code. Finished work is in the cache."
    )
