"""Against a real scheduler and two workers on loopback."""

import os
import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest
from pandas.testing import assert_frame_equal

import simlab
from simlab.engine.backends.local import LocalPool
from simlab.engine.usercode.fingerprints import environment

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, {}
        port, *self.ports = free_port(), free_port(), free_port()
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

    def add(self, port):
        """It has no nanny, so a dead one stays dead."""
        options = "--no-nanny", "--nthreads", 2, "--worker-port", port, "--local-directory", "."
        self.workers[port] = self.dask("worker", self.address, *options)

    def fill(self):
        for port in self.ports:
            if port not in self.workers or self.workers[port].poll() is not None:
                self.add(port)
        with distributed.Client(self.address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in (*cluster.workers.values(), cluster.scheduler):
        process.kill()
        process.wait()


@pytest.fixture
def cluster(running):
    running.fill()
    return running


@pytest.fixture
def other_disk(monkeypatch):
    """The workers take the user's files for another machine's."""
    monkeypatch.setattr("simlab.engine.backends.dask.stamp", lambda path: "elsewhere")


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


def test_a_comparison_stops_at_the_same_replicates(project, cluster):
    project.write("a.py", "def draw(rng): return rng.normal(size=5)")
    project.write("b.py", "def mean(x): return {'estimate': x.mean(), 'se': x.std() / 2}")
    config = {
        "experiment": "compare",
        "generate": f"{project.folder / 'a.py'}:draw",
        "methods": {"mean": f"{project.folder / 'b.py'}:mean", "first": lambda x: {"low": x[0]}},
        "truth": 0,
        "replicates": {"mcse": 0.015, "measures": ["coverage"]},
    }
    here = simlab.run(config, cache=False, quiet=True)
    there = simlab.run(config, cache=False, quiet=True, scheduler=cluster.address)
    for stem, table in here.tables.items():
        assert_frame_equal(there.tables[stem], table, check_exact=True)


def test_code_and_data_travel_to_the_workers(project, cluster, other_disk, monkeypatch):
    project.write("lib/scale.py", "FACTOR = 3")
    project.write("at import.txt", "1")
    project.write("private.txt", "not for the cluster")
    for n in (1, 2, 3):
        project.write(f"data/{n}.txt", str(10 * n))
    project.write(
        "study.py",
        """
        import os
        from pathlib import Path
        import numpy as np
        HERE = Path(__file__).parent
        BASE = float((HERE / "at import.txt").read_text())

        def simulate(rng, n):
            from lib.scale import FACTOR
            path = Path("data") / f"{n}.txt"
            extra = np.loadtxt(path) if path.exists() else -1
            files = len(list((HERE / "data").glob("*.txt")))
            assert (HERE / "private.txt").stat().st_size == 0 or "PAUSE" not in os.environ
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
    assert project.work(**keys) == (600, "FACTOR in scale.py changed")
    assert not list(cluster.folder.rglob("*.txt"))


def test_workers_that_share_the_disk_read_it_in_place(project, cluster, monkeypatch):
    project.write("x.txt", "123")
    project.write("study.py", "import os\ndef simulate(rng): return os.stat('x.txt').st_size")
    monkeypatch.chdir(project.folder)
    assert project.summary(scheduler=cluster.address, replicates=5)["mean"].tolist() == [3]


def test_data_goes_once_and_in_pieces(project, cluster, other_disk, monkeypatch):
    sizes = {"submit": [], "scatter": []}

    def measure(name, size):
        real = getattr(distributed.Client, name)

        def measured(client, *arguments, **options):
            sizes[name].append(size(*arguments))
            return real(client, *arguments, **options)

        monkeypatch.setattr(distributed.Client, name, measured)

    measure("submit", lambda function, text, names: len(names["a"]))
    measure("scatter", len)
    monkeypatch.setattr("simlab.engine.backends.dask.PIECE_BYTES", 500_000)
    monkeypatch.chdir(project.folder)
    np.save("x.npy", np.arange(250_000.0))
    values = np.ones(125_000)
    config = {
        "experiment": "sweep",
        "function": lambda rng, n: np.load("x.npy")[-n] + values.sum(),
        "grid": {"n": [1, 2]},
        "replicates": 20,
    }
    result = simlab.run(config, scheduler=cluster.address, cache=False, quiet=True)
    assert result.tables["summary"]["mean"].tolist() == [374_999, 374_998]
    assert max(sizes["submit"]) < 10_000 and max(sizes["scatter"]) == 500_000
    assert sum(sizes["scatter"]) == pytest.approx(3_000_000, rel=0.01)


def test_another_python_is_named_and_harms_no_worker(project, cluster, monkeypatch):
    monkeypatch.setitem(environment(), "Python", "3.99")
    with pytest.raises(simlab.RunError, match=r"in Python \(3\.\d+ .* there, 3.99 here\)"):
        project.run(grid={"n": 1}, scheduler=cluster.address)
    assert all(worker.poll() is None for worker in cluster.workers.values())


def test_another_version_of_a_library_is_named(project, cluster, monkeypatch):
    project.write("study.py", "import yaml\ndef simulate(rng): return len(yaml.dump(1))")
    monkeypatch.setattr("simlab.engine.usercode.keys.library_version", lambda name: "99")
    with pytest.raises(simlab.RunError, match=r"in yaml \(.* there, 99 here\)"):
        project.run(scheduler=cluster.address, cache=False)


def test_an_adaptive_cluster_grows_from_nothing(project, tmp_path):
    project.write(
        "study.py",
        f"""
        import os, pathlib, time
        ARRIVALS = pathlib.Path({str(tmp_path / "arrivals")!r})
        with ARRIVALS.open("a") as file:
            file.write(".")
        def simulate(rng):
            time.sleep(0.05 * (ARRIVALS.stat().st_size < 3))
            return 1
        """,
    )
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="100ms")
        project.run(replicates=2000, cache=False, scheduler=cluster)
    assert len((tmp_path / "arrivals").read_text()) >= 3  # This process, and two workers.


@pytest.mark.parametrize(("given", "jobs"), [("3", 3), ("64", 8), ("", 8)])
def test_a_slurm_job_uses_the_cores_that_it_was_given(monkeypatch, given, jobs):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", given)
    assert LocalPool(None).jobs == jobs


def test_workers_that_restart_on_their_ports_change_nothing(project, cluster, eventually):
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
    for worker in cluster.workers.values():
        worker.kill()
        worker.wait()
    cluster.fill()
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
    eventually(lambda: all(worker.poll() is not None for worker in cluster.workers.values()))
    assert psutil.pid_exists(cluster.scheduler.pid)


def test_a_cluster_without_workers_is_given_up(project, running, monkeypatch):
    for worker in running.workers.values():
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
