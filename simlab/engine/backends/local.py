"""Where tasks run: in this process at first, and in joblib's worker processes once that pays."""

import gc
import os
import pickle
import signal
import tempfile
import threading
import uuid
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from simlab.engine.backends.loky_hangs import end_if_stuck, kill_workers
from simlab.engine.backends.pool import WorkerDied
from simlab.engine.backends.threads import ONE_THREAD
from simlab.engine.simulate.worker import Chunk, Task, TaskResult, compute, stored_task

# What a function prints must outlive its worker, and must not fail in the locale's encoding.
_ENVIRONMENT = {**ONE_THREAD, "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"}


class LocalPool:
    # Starting workers costs about half of this.
    WORTH_WORKERS_SECONDS = 1.5

    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs
        self._executor: Any = None
        self._stored: tuple[Task | None, Path] = None, Path()
        self.parallel = False

    @cached_property
    def jobs(self) -> int:
        if self._jobs:
            return self._jobs
        from joblib import cpu_count

        # Slurm need not confine a job to the cores that it was given.
        given = os.environ.get("SLURM_CPUS_PER_TASK", "")
        return int(min(cpu_count(), int(given)) if given.isdigit() else cpu_count())

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="simlab-", ignore_cleanup_errors=True)

    @property
    def slots(self) -> int:
        return self.jobs + 1 if self.parallel else 1  # One waits, so that no worker idles.

    @property
    def is_parallel(self) -> bool:
        return self.jobs > 1

    def expect(self, seconds: float) -> None:
        if seconds > self.WORTH_WORKERS_SECONDS and self.jobs > 1:
            self.parallel = True

    def start(self) -> None:
        """Have the workers load now, if there are to be any, and not when the first task waits."""
        self.parallel = self.jobs > 1
        for _ in range(self.jobs * self.parallel):
            self.submit(int)

    def compute(self, task: Task) -> Future[Any]:
        # A user's function may crash its process, so whoever asked for workers gets them at once.
        self.parallel |= task.code is not None and (self._jobs or 1) > 1
        if not self.parallel:
            return self.submit(compute, task)
        if (stage := replace(task, chunks=())) != self._stored[0]:
            self._stored = stage, Path(self._scratch.name, uuid.uuid4().hex)
            self._stored[1].write_bytes(pickle.dumps(stage))
        return self.submit(_compute_stored, self._stored[1], task.chunks)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if not self.parallel:
            done: Future[Any] = Future()
            done.set_result(function(*arguments))
            return done
        if self._executor is None:
            self._start()
        try:
            future: Future[Any] = self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self._stop()
            return self.submit(function, *arguments)
        return future

    def _start(self) -> None:
        from multiprocessing import Pipe

        from joblib.externals.loky import ProcessPoolExecutor

        self._lifeline = Pipe(duplex=False)
        environment = {**_ENVIRONMENT, "SIMLAB_SCRATCH": self._scratch.name}
        self._executor = ProcessPoolExecutor(
            self.jobs, initializer=_bind_to_parent, initargs=self._lifeline[:1], env=environment
        )

    def wait(self, handles: Collection[Any]) -> Collection[Any]:
        # With a timeout, Ctrl-C gets through on Windows too.
        while not (done := wait(handles, 0.5, FIRST_COMPLETED).done):
            end_if_stuck(self._executor, handles)
        return done

    def result(self, handle: Future[Any]) -> Any:
        try:
            return handle.result()
        except BrokenExecutor as error:
            raise WorkerDied from error

    def close(self) -> None:
        self._stop()
        if "_scratch" in vars(self):
            self._scratch.cleanup()

    def _stop(self) -> None:
        if self._executor is not None:
            kill_workers(self._executor)
            for end in self._lifeline:
                end.close()
            self._executor = None


def _compute_stored(path: Path, chunks: Sequence[Chunk]) -> TaskResult:
    return compute(replace(stored_task(path), chunks=chunks))


def _bind_to_parent(lifeline: Any) -> None:
    """End this worker when its parent ends, however that happens: the pipe then closes."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    gc.set_threshold(100_000)  # Imports and figures make many objects and little garbage.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
