"""Tasks on a Dask cluster, which places them, moves them and scales itself to them.

A task is small. A worker that lacks the stage's function or the user's files says so, and is
given them once, from pieces that are scattered over the cluster.
"""

import io
import math
import pickle
import queue
import threading
import time
import uuid
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from simlab.engine.backends.outbox import Outbox
from simlab.engine.backends.pool import WorkerDied
from simlab.engine.backends.remote import Answer, Lacks, Parcel, remove_files, stamp
from simlab.engine.config.grids import describe_cell
from simlab.engine.progress import Progress
from simlab.engine.simulate.dispatch import TASK_SECONDS
from simlab.engine.simulate.worker import Task, TaskResult
from simlab.engine.usercode.fingerprints import environment
from simlab.errors import InputError, RunError, listed

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 30
PIECE_BYTES = 2**24
_POLL_SECONDS = 0.5
# An adaptive cluster asks for a worker for each 5 s of waiting tasks, so this lets it double.
_MOST_TASKS_PER_WORKER = 50
# As text: a function would crash a worker that has another Python, or no simlab, as it arrived.
_ENTRY = (
    "__import__('pkgutil').resolve_name('simlab.engine.backends.remote:compute_remotely')(a, b)"
)


@dataclass(eq=False)
class _Submission:
    task: Task
    stage: str
    number: int
    files: Collection[str] = ()
    future: Any = None
    outcome: TaskResult | BaseException | None = None


class ClusterPool:
    is_parallel = True

    def __init__(self, cluster: Any, progress: Progress) -> None:
        """`cluster` is a scheduler's address, or one of Dask's cluster objects."""
        try:
            import distributed
        except ImportError:
            raise InputError(
                '--scheduler needs Dask. In simlab\'s folder, run: pip install ".[cluster]"'
            ) from None
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler: no Dask scheduler answers at {cluster} ({error}). Give the address "
                "that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        # Whoever holds the cluster has asked for workers, and a batch queue may take hours.
        self._patience = WAIT_FOR_WORKERS_SECONDS if isinstance(cluster, str) else math.inf
        self._progress, self._session = progress, f"simlab-{uuid.uuid4().hex}"
        self._outbox = Outbox()
        self._libraries: dict[str, str] = {}
        self._stages: dict[str, Task] = {}
        self._pieces: dict[str, list[Any]] = {}
        self._arrivals: queue.SimpleQueue[tuple[_Submission, Any]] = queue.SimpleQueue()
        self._submitted, self._expected, self._workers = 0, 0.0, 1
        self._checked = self._last_had_workers = -math.inf

    @property
    def slots(self) -> int:
        workers = max(self._workers, 1)  # Each has a second task, to hide the network's delay.
        waiting = min(int(self._expected / TASK_SECONDS), _MOST_TASKS_PER_WORKER * workers)
        return max(2 * workers, waiting)

    def expect(self, seconds: float) -> None:
        self._expected = seconds

    def compute(self, task: Task) -> _Submission:
        stage = replace(task, chunks=())
        if not (name := next((n for n, known in self._stages.items() if known == stage), "")):
            self._stages[name := f"stage-{self._submitted}"] = stage
            if task.code:
                self._outbox.add_code(task.code)
                self._libraries |= task.code.load().libraries
        self._submitted += 1
        self._send(sent := _Submission(task, name, self._submitted))
        return sent

    def _send(self, sent: _Submission, lacks: Lacks | None = None) -> None:
        code, key = sent.task.code, f"simlab-{uuid.uuid4().hex}"
        places = [str(path) for path in (Path.cwd(), *code.paths)] if code else []
        sent.files = list(self._outbox.files)
        parcel = Parcel(
            self._session,
            key,
            (environment(), self._libraries),
            sent.stage,
            pickle.dumps(sent.task.chunks),
            str(Path.cwd()),
            {path: stamp(path) for path in places},
            sent.files,
        )
        pieces, where = {}, {}
        if lacks and lacks.names:
            with suppress(TimeoutError, ConnectionError):  # The worker is gone. Another will ask.
                pieces = {name: self._scattered(name) for name in lacks.names}
                where = {"workers": [lacks.worker], "allow_other_workers": True}
        names = {"a": pickle.dumps(tuple(parcel)), "b": pieces}
        sent.future = self._client.submit(
            eval, _ENTRY, names, key=key, priority=-sent.number, **where
        )
        # Fetching blocks if the worker dies just then, so each has a thread to itself.
        fetch = threading.Thread(target=self._fetch, args=(sent, bool(pieces)), daemon=True)
        sent.future.add_done_callback(lambda _: fetch.start())

    def _scattered(self, name: str) -> list[Any]:
        """A file in pieces, of which few are in memory at once. Those that were lost go again."""
        if any(piece.status != "finished" for piece in self._pieces.get(name, [])):
            del self._pieces[name]
        if name not in self._pieces:
            source = self._outbox.files.get(name) or pickle.dumps(self._stages[name])
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
                pieces = iter(partial(file.read, PIECE_BYTES), b"")
                self._pieces[name] = [self._client.scatter(each, hash=False) for each in pieces]
        return self._pieces[name]

    def _fetch(self, sent: _Submission, took_pieces: bool) -> None:
        try:
            answer = sent.future.result()
        except (self._dask.KilledWorker, self._dask.CancelledError) as error:
            pieces_lost = took_pieces and isinstance(error, self._dask.CancelledError)
            answer = Lacks("", []) if pieces_lost else Answer(WorkerDied(), {})
        except BaseException as error:
            answer = error
        with suppress(Exception):
            self._dask.Event(sent.future.key, self._client).clear()
        self._arrivals.put((sent, answer))

    def wait(self, handles: Collection[_Submission]) -> list[_Submission]:
        self._last_had_workers = time.monotonic()
        while not (ended := [sent for sent in handles if sent.outcome is not None]):
            if time.monotonic() > self._checked + _POLL_SECONDS:
                self._count_workers(handles)
            with suppress(queue.Empty):
                self._receive(*self._arrivals.get(timeout=_POLL_SECONDS))
        return ended

    def _count_workers(self, waiting: Collection[_Submission]) -> None:
        try:
            before, self._workers = self._workers, len(self._client.nthreads())
        except Exception as error:
            gone = f"The Dask scheduler is gone ({error}). Finished work is cached."
            raise RunError(gone) from None
        self._checked = time.monotonic()
        if self._workers:
            self._last_had_workers = self._checked
        elif before:
            self._progress.say("Waiting for a Dask worker.")
        elif self._checked > self._last_had_workers + self._patience:
            chunks = (chunk for sent in waiting for chunk in sent.task.chunks)
            cells = dict.fromkeys(f"cell {describe_cell(chunk.arguments)}" for chunk in chunks)
            raise RunError(
                f"The Dask cluster has had no workers for {self._patience} s, with "
                f"{listed(cells, 3)} under way. Start some, and run again to resume."
            )

    def _receive(self, sent: _Submission, answer: Lacks | Answer | BaseException) -> None:
        if isinstance(answer, Lacks):
            self._send(sent, answer)
        elif isinstance(answer, BaseException):
            sent.outcome = answer
        elif (dependencies := self._outbox.accept(answer.dependencies, sent.files)) is None:
            self._send(sent)
        elif isinstance(answer.outcome, TaskResult):
            sent.outcome = answer.outcome._replace(dependencies=dependencies)
        else:
            sent.outcome = answer.outcome

    def result(self, handle: _Submission) -> TaskResult | None:
        handle.future.release()
        if isinstance(handle.outcome, ImportError):
            raise RunError(f"A Dask worker lacks a package: {handle.outcome}. Install it there.")
        if isinstance(handle.outcome, BaseException):
            raise handle.outcome
        return handle.outcome

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be gone, and a worker's files go with it.
            if self._client.status == "running":
                self._client.run(remove_files, self._session, on_error="ignore")
        self._client.close()
