"""Results depend on the seed, the stage and the cell, and on nothing else."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import simlab
from simlab.engine.simulate.seeds import generator, stream


def test_tables_are_the_same_bytes_for_any_number_of_jobs(project, kind):
    keys = {"grid": {"n": [2, 5, 9]}, "replicates": 730, "keep_draws": True, "cache": False, **kind}
    for jobs in (1, 3):
        project.run(jobs=jobs, out=project.folder / str(jobs), **keys)
    tables = sorted((project.folder / "1/tables").glob("*.csv"))
    assert len(tables) == 4
    for table in tables:
        assert table.read_bytes() == (project.folder / "3/tables" / table.name).read_bytes()


def test_blas_has_one_thread_in_tasks_and_is_released_after(project):
    from threadpoolctl import threadpool_info, threadpool_limits

    project.write(
        "study.py",
        """
        def simulate(rng):
            import scipy.linalg
            from threadpoolctl import threadpool_info
            return {"threads": max(library["num_threads"] for library in threadpool_info())}
        """,
    )
    with threadpool_limits(2):
        for jobs in (1, 2):
            assert project.summary(replicates=3, jobs=jobs, cache=False)["mean"].tolist() == [1]
        assert max(library["num_threads"] for library in threadpool_info()) == 2


def test_adding_and_reordering_values_changes_no_other_cell(project, kind):
    keys = {"replicates": 250, "cache": False, **kind}
    small = project.summary(grid={"n": [3, 7], "shift": [0, 1]}, **keys)
    large = project.summary(
        grid={"shift": {"from": 0, "to": 1, "step": 0.5}, "n": [7, 1, 3]}, **keys
    )
    joined = small.astype({"shift": float}).merge(large, on=["n", "shift"])
    assert len(joined) == 4
    assert joined["mean_x"].tolist() == joined["mean_y"].tolist()
    assert large["mean"].nunique() == 9


def test_the_seed_matters(project):
    means = [
        project.summary(grid={"n": 2}, replicates=5, seed=seed)["mean"][0] for seed in (1, 2, 1)
    ]
    assert means[0] == means[2] != means[1]


def test_common_random_numbers_are_an_explicit_option(project, kind):
    keys = {"grid": {"n": [4, 5], "shift": [0, 10]}, "replicates": 150, **kind}
    independent, common = project.summary(**keys), project.summary(common=["shift"], **keys)
    assert independent["mean"][1] - independent["mean"][0] != pytest.approx(10, abs=1e-6)
    assert common["mean"][1] - common["mean"][0] == pytest.approx(10, abs=1e-12)
    assert common["sd"][0] != pytest.approx(common["sd"][2], abs=1e-6)


def test_global_random_state_gives_distinct_repeatable_replicates(project):
    project.write(
        "study.py",
        """
        import random
        import numpy as np
        DESIGN = np.random.normal()

        def simulate(rng):
            return {"a": np.random.normal(), "b": random.random(), "design": DESIGN}
        """,
    )
    before = np.random.get_state()[1].tolist(), random.getstate()  # noqa: NPY002
    one, two = (
        project.run(replicates=301, keep_draws=True, jobs=jobs, cache=False).tables["draws"]
        for jobs in (1, 2)
    )
    assert_frame_equal(one, two, check_exact=True)
    assert one[["a", "b", "design"]].nunique().tolist() == [301, 301, 1]
    assert (np.random.get_state()[1].tolist(), random.getstate()) == before  # noqa: NPY002


def test_a_library_that_draws_from_the_random_module_repeats_too(project):
    project.write(
        "study.py", "import sys\ndef simulate(rng): return sys.modules['random'].random()"
    )
    first, second = (project.summary(replicates=50, cache=False) for _ in range(2))
    assert_frame_equal(first, second, check_exact=True)
    assert first["sd"][0] > 0.2


def test_streams_are_uniform_and_unrelated():
    names = [stream(1, "stage", {"n": n}) for n in (1, 2)]
    draws = np.array([[generator(name, k).random() for k in range(4000)] for name in names])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    assert abs(np.corrcoef(*draws)[0, 1]) < 4 / np.sqrt(4000)
    assert abs(np.corrcoef(draws[0, 1:], draws[0, :-1])[0, 1]) < 4 / np.sqrt(4000)


def test_generators_can_spawn_and_feed_scipy():
    children = generator(b"name").spawn(2)
    assert children[0].random() != children[1].random()
    first, second = (stats.qmc.Sobol(2, seed=generator(b"name")).random(4) for _ in range(2))
    assert (first == second).all()


@pytest.mark.parametrize(
    "body",
    [
        "OWN = np.random.default_rng(1)\ndef simulate(rng, x): return OWN.random()",
        "OWN = np.random.RandomState(1)\ndef simulate(rng, x): return OWN.rand()",
        "OWN = random.Random()\ndef simulate(rng, x): return OWN.random()",
        "def simulate(rng, x):\n    rng.shuffle(x)\n    return x[0] + rng.random()",
    ],
)
def test_top_level_generators_and_changed_arguments_do_not_link_replicates(project, body):
    project.write("study.py", f"import random\nimport numpy as np\n{body}")
    keys = {"fixed": {"x": [1, 2, 3, 4]}, "keep_draws": True}
    project.run(replicates=25, **keys)
    resumed, whole = (project.run(replicates=60, cache=c, **keys) for c in (True, False))
    assert resumed.tables["draws"].equals(whole.tables["draws"])
    assert whole.tables["draws"]["value"].is_unique


def test_runs_in_threads_do_not_mix_their_code_or_streams(project):
    for name in "ab":
        source = f"import numpy\ndef simulate(rng): return numpy.random.rand() + {ord(name)}"
        project.write(f"{name}.py", source)

    def run(name):
        config = {"experiment": "sweep", "function": f"{project.folder / name}.py:simulate"}
        return simlab.run(config, jobs=1, cache=False, quiet=True).tables["summary"]["mean"][0]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(run, "abab")) == list(map(run, "abab"))
