import pytest

from simlab.engine.backends.local import LocalPool
from simlab.engine.simulate.dispatch import Dispatcher
from simlab.engine.simulate.scheduler import Listed
from simlab.engine.simulate.worker import Batch, Piece, Recipe, Report


class Paced(LocalPool):
    """Reports that each replicate took so long, and computes nothing."""

    def __init__(self, pace):
        super().__init__(2)
        self.pace = pace

    def compute(self, recipe, pieces):
        batches = [Batch(piece.cell, piece.start, piece.stop, {}) for piece in pieces]
        seconds = self.pace * sum(piece.stop - piece.start for piece in pieces)
        return LocalPool(1).submit(Report, batches, [], seconds, {})


@pytest.mark.parametrize("pace", [1e-4, 0.03, 0.15, 0.3, 0.6, 1, 5])
@pytest.mark.parametrize(("seconds", "workers"), [(1, False), (30, True)])
def test_long_work_moves_to_workers_at_any_pace(pace, seconds, workers):
    left = max(1, int(seconds / pace))
    pool, work = Paced(pace), Listed([Piece(0, {}, b"", 0, left)])
    work.remaining = lambda: left
    for report in Dispatcher(pool, Recipe(b"", "replicate", 100, True), work).reports():
        left -= sum(batch.stop - batch.start for batch in report.batches)
    assert (left, pool.parallel) == (0, workers)
