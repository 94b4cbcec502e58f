import os
import random
import signal
import sys
import time

import psutil
import pytest

from simlab import RunError

FLAKY = """
    def simulate(rng, n):
        x = rng.random()
        if n == 2 and x < 0.1:
            raise ValueError(f"drew {x}")
        return {"x": x, "y": float("nan") if n == 3 and x < 0.5 else 1.0}
"""


def test_failures_are_counted_and_can_be_replayed(project, cli):
    project.write("study.py", FLAKY)
    out = project.folder / "out"
    result = project.run(grid={"n": [1, 2, 3]}, replicates=1000, keep_draws=True, out=out)
    draws, summary = result.tables["draws"], result.tables["summary"].set_index(["n", "outcome"])
    expected = draws.set_index("n")[["x", "y"]].isna().groupby("n").sum().stack()
    assert summary["failures"].tolist() == expected.tolist()
    assert summary["failures"].tolist() == pytest.approx([0, 0, 100, 100, 0, 500], rel=0.3)
    assert summary.loc[(2, "x"), "mean"] == pytest.approx(draws.query("n == 2")["x"].mean())
    raised, not_a_number = result.tables["failures"].to_dict("records")
    assert (raised["cell"], not_a_number["cause"]) == ("n=2", "y is nan")
    assert "simlab replay" in result.warnings[0]
    replayed = cli("replay", out, status=1).stdout
    assert raised["cause"] in replayed
    assert 'study.py", line 4' in replayed
    assert "'y': nan" in cli("replay", out, 2).stdout


def test_failures_are_the_same_for_any_jobs_and_from_the_cache(project):
    project.write("study.py", FLAKY)
    keys = {"grid": {"n": [2, 3]}, "replicates": 450}
    runs = [project.run(jobs=2, **keys), project.run(**keys), project.run(cache=False, **keys)]
    assert all(run.tables["failures"].equals(runs[0].tables["failures"]) for run in runs)


def test_a_failed_block_is_replayed_whole(project, cli):
    project.write("study.py", "def simulate(rng, size): return [1 / (rng.random() > 0.4)] * size")
    result = project.run(vectorised=True, block=7, replicates=100, out=project.folder / "out")
    assert "ZeroDivisionError" in result.tables["failures"]["cause"][0]
    assert "ZeroDivisionError" in cli("replay", project.folder / "out", status=1).stdout


@pytest.mark.parametrize(
    "body", ["return undefined", "return float('nan')", "raise SystemExit", "pass"]
)
def test_a_run_where_everything_fails_stops_early(project, cli, body):
    log = str(project.folder / "calls")
    project.write(
        "study.py", f"def simulate(rng, n):\n    open({log!r}, 'a').write('x')\n    {body}"
    )
    done = cli("run", project.config(grid={"n": [1, 2]}, replicates=10**6), "-j", 1, status=1)
    assert (project.folder / "calls").stat().st_size < 200
    assert "failed, so the run stopped" in done.stderr
    assert "engine" not in done.stderr
    if "undefined" in body:
        assert 'study.py", line 3, in simulate' in done.stderr


def test_failing_in_the_first_cells_alone_is_a_result(project):
    project.write("study.py", "def simulate(rng, n): return 1 / (n == 60)")
    summary = project.summary(grid={"n": {"from": 1, "to": 60}}, replicates=20)
    assert summary["failures"].tolist() == [20] * 59 + [0]


def test_a_passing_error_is_not_cached(project):
    project.write(
        "study.py",
        """
        import os
        def simulate(rng, n):
            if n == 2 and "SHORT_OF_MEMORY" in os.environ:
                raise MemoryError
            return n
        """,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHORT_OF_MEMORY", "1")
        assert project.summary(grid={"n": [1, 2]}, replicates=5)["failures"].sum() == 5
    assert project.summary(grid={"n": [1, 2]}, replicates=5)["failures"].sum() == 0


DYING = """
    import os
    from pathlib import Path
    DEATHS = Path(__file__).parent / "deaths"

    def simulate(rng, n, lives):
        if n == 5 and (not DEATHS.exists() or DEATHS.stat().st_size < lives):
            with DEATHS.open("a") as file:
                file.write("x")
            os._exit(1)
        return rng.normal()
"""


def test_a_worker_that_dies_costs_one_retry(project):
    project.write("study.py", DYING)
    keys = {"grid": {"n": {"from": 1, "to": 8}}, "replicates": 40, "cache": False}
    survived = project.summary(jobs=2, fixed={"lives": 1}, **keys)
    assert survived.equals(project.summary(fixed={"lives": 0}, **keys))


def test_a_cell_that_keeps_killing_workers_is_named(project):
    project.write("study.py", DYING)
    with pytest.raises(RunError, match="cell n=5 "):
        project.run(jobs=2, grid={"n": {"from": 1, "to": 8}}, replicates=40, fixed={"lives": 99})
    # Both workers may meet the cell in the first attempt.
    assert (project.folder / "deaths").read_text() in ("xx", "xxx")


SLOW = """
    import os, time

    def simulate(rng, n):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        return rng.normal(n)
"""


def cached_bytes(project):
    return sum(path.stat().st_size for path in project.cache.rglob("*.frames"))


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_killed_runs_leave_no_workers_and_resume_to_the_same_bytes(project, eventually):
    project.write("study.py", SLOW)
    keys = {"grid": {"n": [1, 2, 3]}, "replicates": 2000}
    project.config(**keys)
    moments = random.Random(0)
    stops = [
        (signal.SIGINT, 2, 130),
        (signal.SIGTERM, 2, 143),
        (signal.SIGKILL, 2, -9),
        (signal.SIGKILL, 1, -9),
    ]
    for stop, jobs, status in stops:
        before = cached_bytes(project)
        run = project.start(
            "--jobs",
            jobs,
            env={**os.environ, "PAUSE": "0.005"},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        eventually(lambda: cached_bytes(project) > before)  # noqa: B023
        time.sleep(moments.uniform(0, 0.5))
        workers = psutil.Process(run.pid).children(recursive=True)
        assert len(workers) >= jobs or jobs == 1
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        errors = run.communicate(timeout=60)[1]
        assert run.returncode == status
        assert "Traceback" not in errors
        eventually(lambda: not any(map(alive, workers)), 20)  # noqa: B023
    resumed = project.run(out=project.folder / "resumed", **keys)
    project.run(out=project.folder / "whole", cache=False, **keys)
    assert 0 < resumed.manifest["stages"][0]["cached"] < 6000
    a, b = ((project.folder / name / "tables/summary.csv") for name in ("resumed", "whole"))
    assert a.read_bytes() == b.read_bytes()
