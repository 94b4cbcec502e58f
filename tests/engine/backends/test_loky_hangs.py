import sys
import time

import pytest
from joblib.externals.loky import ProcessPoolExecutor

from simlab.engine.backends.local import LocalPool


def test_loky_still_has_the_private_attributes():
    with ProcessPoolExecutor(1) as executor:
        executor.submit(abs, 1).result()
        [worker] = executor._processes.values()
        assert isinstance(worker.sentinel, int)
        assert callable(executor._result_queue._writer.close)
        assert callable(executor._work_ids.queue.clear)


@pytest.mark.skipif(sys.platform == "win32", reason="its pipes carry whole messages")
def test_a_worker_that_dies_while_answering_does_not_hang_the_run(project):
    project.write(
        "study.py",
        """
        import os
        from multiprocessing.connection import Connection
        from pathlib import Path
        DIED = Path(__file__).parent / "died"

        def send_half(self, message):
            os.write(self.fileno(), message[: len(message) // 2])
            os._exit(1)

        def simulate(rng):
            if not DIED.exists():
                DIED.touch()
                Connection._send = send_half
            return 1
        """,
    )
    assert project.summary(jobs=2, replicates=1)["mean"].tolist() == [1]
    assert (project.folder / "died").exists()


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_workers_can_be_stopped_with_tasks_waiting():
    pool = LocalPool(2)
    pool.expect(60)
    pool.submit(abs, 1).result()
    tasks = [pool.submit(time.sleep, 60) for _ in range(3)]
    pool.close()
    assert all(task.exception(0) for task in tasks)
