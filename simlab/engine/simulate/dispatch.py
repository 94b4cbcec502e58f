"""Packing pieces into tasks of a useful length, and outliving the death of a worker."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Protocol

from simlab.engine.backends.local import Pool, WorkerDied
from simlab.engine.simulate.worker import Piece, Recipe, Report
from simlab.errors import RunError, listed

TASK_SECONDS = 0.2
MAX_TASK_DRAWS = 200_000  # Bounds the memory of a task that hands back raw draws.


class Work(Protocol):
    def take(self) -> Piece | None:
        """The next piece to compute. After None, more may come as results arrive."""

    def remaining(self) -> int:
        """About how many replicates are left."""


def describe_cell(values: dict[str, Any]) -> str:
    return ", ".join(f"{axis}={value}" for axis, value in values.items()) or "the only cell"


class Dispatcher:
    def __init__(self, pool: Pool, recipe: Recipe, work: Work) -> None:
        self.pool, self.recipe, self.work = pool, recipe, work
        self.backlog: deque[Piece] = deque()
        self.suspects: deque[Piece] = deque()
        self.running: dict[Any, list[Piece]] = {}
        self.retry: Any = None
        self.quota = 1
        self.warm = False
        self.deaths = 0

    def reports(self) -> Iterator[Report]:
        """Each task's report, as it arrives."""
        while True:
            self._fill_slots()
            if not self.running:
                return
            for handle in self.pool.wait(self.running):
                pieces = self.running.pop(handle)
                try:
                    report = self.pool.result(handle)
                except WorkerDied:
                    if handle is self.retry:
                        raise _died_twice(pieces[0]) from None
                    self.deaths += 1
                    self.suspects.extend(pieces)
                    continue
                queue = self.suspects if handle is self.retry else self.backlog
                queue.extendleft(reversed(report.unfinished))
                yield report
                self._learn_pace(report)

    def _fill_slots(self) -> None:
        if self.suspects or self.retry in self.running:
            # One piece at a time, so that a second death has one possible cause.
            if not self.running:
                self._retry()
            return
        while len(self.running) < self.pool.slots and (pieces := self._pack()):
            self._start(pieces)

    def _retry(self) -> None:
        try:
            self.retry = self._start([self.suspects[0]])
        except RunError as error:  # No worker is left to try it on.
            cells = dict.fromkeys(f"cell {describe_cell(p.arguments)}" for p in self.suspects)
            raise RunError(f"Workers died while computing {listed(cells)}. {error}") from None
        self.suspects.popleft()

    def _start(self, pieces: list[Piece]) -> Any:
        handle = self.pool.compute(self.recipe, pieces)
        self.running[handle] = pieces
        return handle

    def _pack(self) -> list[Piece]:
        pieces, room = [], self.quota
        while room > 0 and (piece := self.backlog.popleft() if self.backlog else self.work.take()):
            if self.recipe.mode == "replicate" and piece.stop - piece.start > room:
                self.backlog.appendleft(piece._replace(start=piece.start + room))
                piece = piece._replace(stop=piece.start + room)
            pieces.append(piece)
            room -= piece.stop - piece.start
        return pieces

    def _learn_pace(self, report: Report) -> None:
        done = sum(batch.stop - batch.start for batch in report.batches)
        pace = max(report.seconds, 1e-6) / done
        ceiling = MAX_TASK_DRAWS if self.recipe.raw else 2000 * self.recipe.block
        self.quota = max(1, min(int(TASK_SECONDS / pace), 10 * done, ceiling))
        # A first call pays for imports, and a short task is mostly overhead.
        if report.seconds > (0.05 if self.warm else 0.7):
            self.pool.expect(pace * self.work.remaining())
        self.warm = True


def _died_twice(piece: Piece) -> RunError:
    return RunError(
        f"A worker died in the cell {describe_cell(piece.arguments)} (replicates {piece.start + 1} "
        f"to {piece.stop}), and again on the retry. The usual causes are a lack of memory and a "
        "crash in compiled code. Finished work is in the cache."
    )
