import pytest

from simlab.engine.backends.local import LocalPool
from simlab.engine.simulate.dispatch import Dispatcher
from simlab.engine.simulate.outcomes import ChunkResult
from simlab.engine.simulate.worker import Chunk, Task, TaskResult


class Paced(LocalPool):
    """Reports that each replicate took so long, and computes nothing."""

    def __init__(self, pace):
        super().__init__(2)
        self.pace = pace

    def compute(self, task):
        chunks = task.chunks
        batches = [ChunkResult(chunk.cell, chunk.start, chunk.stop, {}) for chunk in chunks]
        done = sum(chunk.stop - chunk.start for chunk in chunks)
        return LocalPool(1).submit(TaskResult, batches, [], self.pace * done, {}, done)


@pytest.mark.parametrize("pace", [1e-4, 0.03, 0.15, 0.3, 0.6, 1, 5])
@pytest.mark.parametrize(("seconds", "workers"), [(1, False), (30, True)])
def test_long_work_moves_to_workers_at_any_pace(pace, seconds, workers):
    left = max(1, int(seconds / pace))
    pool, chunks = Paced(pace), iter([Chunk(0, {}, b"", 0, left)])
    work = (lambda: next(chunks, None), lambda: left)
    for report in Dispatcher(pool, Task(b"", "replicate", 100, True), *work).answers():
        left -= sum(batch.stop - batch.start for batch in report.results)
    assert (left, pool.parallel) == (0, workers)
