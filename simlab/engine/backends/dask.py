"""Tasks on a Dask cluster.

Each task is tied to one worker. Left to itself, Dask moves a task that killed its worker on to
the next, and waits for ever once none is left.
"""

import pickle
import queue
import threading
import time
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from simlab.engine.backends.local import WorkerDied
from simlab.engine.backends.mirror import Answer, Outbox, Parcel, compute_remotely, remove_mirrors
from simlab.engine.progress import Progress
from simlab.engine.simulate.worker import Piece, Recipe, Report
from simlab.engine.usercode.fingerprints import environment
from simlab.errors import InputError, RunError

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 30
_POLL_SECONDS = 0.5


@dataclass(eq=False)
class _Task:
    recipe: Recipe
    pieces: list[Piece]
    worker: str = ""
    version: int = 0
    future: Any = None
    outcome: Report | BaseException | None = None


class ClusterPool:
    def __init__(self, address: str, progress: Progress) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                '--scheduler needs Dask. In simlab\'s folder, run: pip install ".[cluster]"'
            ) from None
        try:
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler: no Dask scheduler answers at {address} ({error}). Give the address "
                "that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        self._lost = (distributed.KilledWorker, distributed.CancelledError)
        self._progress = progress
        self._tasks: set[_Task] = set()
        self._arrivals: queue.SimpleQueue[tuple[_Task, Answer | BaseException]] = (
            queue.SimpleQueue()
        )
        self._outboxes: dict[str, Outbox] = {}
        self._delivered: Counter[tuple[str, str]] = Counter()
        self._workers: list[str] = []
        self._checked = 0.0

    @property
    def slots(self) -> int:
        return 2 * max(len(self._workers), 1)  # The second hides the network's delay.

    def expect(self, seconds: float) -> None:
        """The workers are there already."""

    def compute(self, recipe: Recipe, pieces: list[Piece]) -> _Task:
        task = _Task(recipe, pieces)
        self._send(task)
        return task

    def _send(self, task: _Task) -> None:
        self._await_workers()
        load = Counter(other.worker for other in self._tasks)
        task.worker = min(self._workers, key=load.__getitem__)
        parcel = Parcel(environment(), [])
        if code := task.recipe.code:
            if code.run not in self._outboxes:
                self._outboxes[code.run] = Outbox(code)
            parcel = self._outboxes[code.run].parcel(self._delivered[task.worker, code.run])
        task.version = parcel.version
        # As bytes, so that the scheduler needs no simlab and Dask reads no tuple as a task.
        call = pickle.dumps(partial(compute_remotely, task.recipe, task.pieces, parcel))
        task.future = self._client.submit(
            lambda: pickle.loads(call)(), key=f"simlab-{uuid.uuid4().hex}", workers=[task.worker]
        )
        self._tasks.add(task)
        # Fetching blocks for good if the worker dies just then, so each has a thread to itself.
        threading.Thread(target=self._fetch, args=(task, task.future), daemon=True).start()

    def _fetch(self, task: _Task, future: Any) -> None:
        try:
            self._arrivals.put((task, future.result()))
        except self._lost:
            self._arrivals.put((task, WorkerDied()))
        except BaseException as error:
            self._arrivals.put((task, error))

    def _check_workers(self) -> None:
        try:
            self._workers = list(self._client.nthreads())
        except Exception as error:
            raise RunError(
                f"The Dask scheduler is gone ({error}). Finished work is cached."
            ) from None
        self._checked = time.monotonic()
        for task in [task for task in self._tasks if task.worker not in self._workers]:
            self._tasks.remove(task)
            task.outcome = WorkerDied()
            task.future.cancel()

    def _await_workers(self) -> None:
        if not self._workers:
            self._check_workers()
        if not self._workers:
            self._progress.say(f"Waiting up to {WAIT_FOR_WORKERS_SECONDS} s for a Dask worker.")
        deadline = time.monotonic() + WAIT_FOR_WORKERS_SECONDS
        while not self._workers:
            if time.monotonic() > deadline:
                raise RunError(
                    "The Dask cluster has no workers. Start some, and run again to resume."
                )
            time.sleep(_POLL_SECONDS)
            self._check_workers()

    def wait(self, handles: Collection[_Task]) -> list[_Task]:
        while not (ended := [task for task in handles if task.outcome is not None]):
            with suppress(queue.Empty):
                self._receive(*self._arrivals.get(timeout=_POLL_SECONDS))
            if time.monotonic() > self._checked + _POLL_SECONDS:
                self._check_workers()
        return ended

    def _receive(self, task: _Task, answer: Answer | BaseException) -> None:
        if task not in self._tasks:
            return
        self._tasks.remove(task)
        if isinstance(answer, BaseException):
            task.outcome = answer
            self._check_workers()
            return
        dependencies: dict[str, str] | None = {}
        if code := task.recipe.code:
            self._delivered[task.worker, code.run] = task.version
            dependencies = self._outboxes[code.run].accept(answer.dependencies, task.version)
        if dependencies is None:
            self._send(task)
        elif isinstance(answer.outcome, Report):
            task.outcome = answer.outcome._replace(dependencies=dependencies)
        else:
            task.outcome = answer.outcome

    def result(self, handle: _Task) -> Report | None:
        if isinstance(handle.outcome, ImportError):
            raise RunError(f"A Dask worker lacks a package: {handle.outcome}. Install it there.")
        if isinstance(handle.outcome, BaseException):
            raise handle.outcome
        return handle.outcome

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be gone, and mirrors go with their workers.
            if self._outboxes and self._client.status == "running":
                self._client.run(remove_mirrors, list(self._outboxes), on_error="ignore")
        self._client.close()
