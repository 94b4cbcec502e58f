"""Against a real scheduler and two workers on loopback."""

import os
import socket
import subprocess
import sys

import psutil
import pytest
from pandas.testing import assert_frame_equal

import simlab

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self.dask("scheduler", "--port", port)

    def dask(self, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *map(str, arguments), *local],
            cwd=self.folder,
            env={**os.environ, "PAUSE": "0.004"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def fill(self):
        """Bring it back to two workers. They have no nanny, so a dead one stays dead."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            self.workers.append(self.dask("worker", self.address, "--no-nanny", "--nthreads", 2))
        with distributed.Client(self.address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in (*cluster.workers, cluster.scheduler):
        process.kill()
        process.wait()


@pytest.fixture
def cluster(running):
    running.fill()
    return running


def test_a_bundled_experiment_gives_the_same_tables(cluster):
    config = {
        "extends": "conformity",
        "calibration": {"p": [3, 10]},
        "validation": {"replicates": 500},
    }
    here = simlab.run(config, cache=False, quiet=True)
    there = simlab.run(config, cache=False, quiet=True, scheduler=cluster.address)
    for stem, table in here.tables.items():
        assert_frame_equal(there.tables[stem], table, check_exact=True)


def test_code_and_data_travel_to_the_workers(project, cluster, monkeypatch):
    project.write("lib/scale.py", "FACTOR = 3")
    project.write("at import.txt", "1")
    project.write("private.txt", "not for the cluster")
    for n in (1, 2, 3):
        project.write(f"data/{n}.txt", str(10 * n))
    project.write(
        "study.py",
        """
        from pathlib import Path
        import numpy as np
        HERE = Path(__file__).parent
        BASE = float((HERE / "at import.txt").read_text())

        def simulate(rng, n):
            from lib.scale import FACTOR
            path = Path("data") / f"{n}.txt"
            extra = np.loadtxt(path) if path.exists() else -1
            files = len(list((HERE / "data").glob("*.txt")))
            return {"x": BASE + FACTOR * extra + files + np.random.normal()}
        """,
    )
    monkeypatch.chdir(project.folder)
    keys = {"grid": {"n": [1, 2, 3, 4]}, "replicates": 150}
    there = project.summary(scheduler=cluster.address, **keys).set_index("outcome")
    here = project.summary(cache=False, **keys).set_index("outcome")
    assert_frame_equal(there.loc["x"], here.loc["x"], check_exact=True)
    assert here.loc["x", "mean"].tolist() == pytest.approx([34, 64, 94, 1], abs=0.5)
    assert project.work(**keys)[0] == 0
    project.write("lib/scale.py", "FACTOR = 4")
    assert project.work(**keys) == (600, "scale.py changed")


def test_a_worker_killed_in_mid_run_changes_nothing(project, cluster, eventually):
    project.write(
        "study.py",
        """
        import os, time
        def simulate(rng, n):
            time.sleep(float(os.environ.get("PAUSE", 0)))
            return rng.normal(n)
        """,
    )
    keys = {"grid": {"n": [1, 2, 3]}, "replicates": 300}
    project.run(cache=False, out=project.folder / "here", **keys)
    run = project.start("--scheduler", cluster.address, "--out", "there")
    eventually(lambda: sum(p.stat().st_size for p in project.cache.rglob("*.frames")) > 2500)
    cluster.workers[0].kill()
    errors = run.communicate(timeout=120)[1]
    assert run.returncode == 0, errors
    assert "A worker died" in errors
    a, b = ((project.folder / name / "tables/summary.csv") for name in ("here", "there"))
    assert a.read_bytes() == b.read_bytes()


def test_a_task_that_keeps_killing_its_worker_does_not_hang(
    project, cluster, eventually, monkeypatch
):
    monkeypatch.setattr("simlab.engine.backends.dask.WAIT_FOR_WORKERS_SECONDS", 1)
    project.write(
        "study.py", "import os\ndef simulate(rng, n): return os._exit(1) if n == 3 else n"
    )
    with pytest.raises(simlab.RunError, match=r"cell n=3\b"):
        project.run(grid={"n": [1, 2, 3, 4]}, replicates=5, scheduler=cluster.address)
    eventually(lambda: all(worker.poll() is not None for worker in cluster.workers))
    assert psutil.pid_exists(cluster.scheduler.pid)


def test_a_cluster_without_workers_is_given_up(project, running, monkeypatch):
    for worker in running.workers:
        worker.kill()
        worker.wait()
    monkeypatch.setattr("simlab.engine.backends.dask.WAIT_FOR_WORKERS_SECONDS", 0.1)
    with pytest.raises(simlab.RunError, match="no workers"):
        project.run(grid={"n": 1}, replicates=5, scheduler=running.address)


def test_an_address_where_nothing_answers_is_bad_input(project, monkeypatch):
    monkeypatch.setattr("simlab.engine.backends.dask.CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(simlab.InputError, match="no Dask scheduler answers"):
            project.run(grid={"n": 1}, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
