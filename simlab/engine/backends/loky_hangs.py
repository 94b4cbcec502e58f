"""Two ways in which loky's executor hangs, and the only uses of its private attributes."""

import warnings
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any


def end_if_stuck(executor: Any, running: Collection[Future[Any]]) -> None:
    """Loky waits for ever for the rest of an answer whose worker died while sending it."""
    from multiprocessing.connection import wait as ended

    workers = list(executor._processes.values())
    dead = ended([worker.sentinel for worker in workers], 0)
    if dead and not wait(running, 2, FIRST_COMPLETED).done:
        # With no writer left, loky's read fails, and it reports the death.
        for worker in workers:
            worker.terminate()
        executor._result_queue._writer.close()


def kill_workers(executor: Any) -> None:
    """Loky's manager thread trips over tasks that have not started, and leaves them waiting."""
    executor._work_ids.queue.clear()
    with warnings.catch_warnings(action="ignore"):
        executor.shutdown(kill_workers=True)
