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

from simlab.engine.backends.mirror import Answer, Outbox, Parcel, compute_remotely, remove_mirrors
from simlab.engine.backends.pool import WorkerDied
from simlab.engine.progress import Progress
from simlab.engine.simulate.worker import Task, TaskResult
from simlab.engine.usercode.fingerprints import environment
from simlab.errors import InputError, RunError

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 30
_POLL_SECONDS = 0.5


@dataclass(eq=False)
class _Submission:
    task: Task
    worker: str = ""
    version: int = 0
    future: Any = None
    outcome: TaskResult | BaseException | None = None


class ClusterPool:
    is_parallel = True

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
        self._sent: set[_Submission] = set()
        self._arrivals: queue.SimpleQueue[tuple[_Submission, Answer | BaseException]] = (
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

    def compute(self, task: Task) -> _Submission:
        sent = _Submission(task)
        self._send(sent)
        return sent

    def _send(self, sent: _Submission) -> None:
        self._await_workers()
        load = Counter(other.worker for other in self._sent)
        sent.worker = min(self._workers, key=load.__getitem__)
        parcel = Parcel(environment(), [])
        if code := sent.task.code:
            if code.run not in self._outboxes:
                self._outboxes[code.run] = Outbox(code)
            parcel = self._outboxes[code.run].parcel(self._delivered[sent.worker, code.run])
        sent.version = parcel.version
        # As bytes, so that the scheduler needs no simlab and Dask reads no tuple as a task.
        call = pickle.dumps(partial(compute_remotely, sent.task, parcel))
        sent.future = self._client.submit(
            lambda: pickle.loads(call)(), key=f"simlab-{uuid.uuid4().hex}", workers=[sent.worker]
        )
        self._sent.add(sent)
        # Fetching blocks for good if the worker dies just then, so each has a thread to itself.
        threading.Thread(target=self._fetch, args=(sent, sent.future), daemon=True).start()

    def _fetch(self, sent: _Submission, future: Any) -> None:
        try:
            self._arrivals.put((sent, future.result()))
        except self._lost:
            self._arrivals.put((sent, WorkerDied()))
        except BaseException as error:
            self._arrivals.put((sent, error))

    def _check_workers(self) -> None:
        try:
            self._workers = list(self._client.nthreads())
        except Exception as error:
            raise RunError(
                f"The Dask scheduler is gone ({error}). Finished work is cached."
            ) from None
        self._checked = time.monotonic()
        for sent in [sent for sent in self._sent if sent.worker not in self._workers]:
            self._sent.remove(sent)
            sent.outcome = WorkerDied()
            sent.future.cancel()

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

    def wait(self, handles: Collection[_Submission]) -> list[_Submission]:
        while not (ended := [sent for sent in handles if sent.outcome is not None]):
            with suppress(queue.Empty):
                self._receive(*self._arrivals.get(timeout=_POLL_SECONDS))
            if time.monotonic() > self._checked + _POLL_SECONDS:
                self._check_workers()
        return ended

    def _receive(self, sent: _Submission, answer: Answer | BaseException) -> None:
        if sent not in self._sent:
            return
        self._sent.remove(sent)
        if isinstance(answer, BaseException):
            sent.outcome = answer
            self._check_workers()
            return
        dependencies: dict[str, str] | None = {}
        if code := sent.task.code:
            self._delivered[sent.worker, code.run] = sent.version
            dependencies = self._outboxes[code.run].accept(answer.dependencies, sent.version)
        if dependencies is None:
            self._send(sent)
        elif isinstance(answer.outcome, TaskResult):
            sent.outcome = answer.outcome._replace(dependencies=dependencies)
        else:
            sent.outcome = answer.outcome

    def result(self, handle: _Submission) -> TaskResult | None:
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
