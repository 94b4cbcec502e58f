"""What the scheduler asks of a backend."""

from collections.abc import Collection
from typing import Any, Protocol

from simlab.engine.simulate.worker import Task


class WorkerDied(Exception):
    """The process that held a task ended without an answer."""


class Pool(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks to keep under way."""

    @property
    def is_parallel(self) -> bool:
        """Whether a task may be sent to another process."""

    def expect(self, seconds: float) -> None:
        """Hear how much work is thought to be left."""

    def compute(self, task: Task) -> Any:
        """Start a task, and give a handle to it."""

    def wait(self, handles: Collection[Any]) -> Collection[Any]:
        """Block until some of the tasks have ended, and give those."""

    def result(self, handle: Any) -> Any: ...

    def close(self) -> None: ...
