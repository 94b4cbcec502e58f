"""A user's code may import late, and annotate with aliases or with names that it never imports."""

import runpy
import sys

import numpy as np
import pytest

import simlab
from simlab.errors import SimlabError
from simlab.fitting import fit

LAZY = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
HELPER = """
    import random
    import numpy as np
    DESIGN, OWN = np.random.normal() + random.random(), np.random.default_rng()
    def draw(): return {} + DESIGN + OWN.random()
    """


@pytest.mark.parametrize(
    "source",
    [
        "def f(rng):\n    import helper\n    return helper.draw()",
        pytest.param("lazy import helper\ndef f(rng): return helper.draw()", marks=LAZY),
        pytest.param("lazy from helper import draw\ndef f(rng): return draw()", marks=LAZY),
    ],
)
def test_a_module_that_is_imported_late_is_seeded_and_followed(project, source):
    path = project.write("study.py", source)

    def mean(shift, seed=1, **options):
        project.write("helper.py", HELPER.format(shift))
        config = {"experiment": "sweep", "function": f"{path}:f", "replicates": 50, "seed": seed}
        result = simlab.run(config, **{"cache": path.parent / "cache"} | options)
        return result.tables["summary"]["mean"].item(), result.manifest["stages"][0]["computed"]

    first, _ = mean(0)
    assert mean(0, cache=False, jobs=2) == (first, 50)
    assert mean(0, seed=2)[0] != first
    assert mean(10) == (pytest.approx(first + 10), 50)
    assert mean("  0") == (first, 0)


@pytest.mark.parametrize("as_object", [False, True])
def test_annotations_need_not_resolve(project, as_object):
    source = """
        from dataclasses import dataclass

        @dataclass
        class Arm:
            size: Count = 3
            control: Arm | None = None

        def f(rng: Generator, n: Count) -> Outcome: return Arm().size * n
        """
    path = project.write("study.py", source)
    function = runpy.run_path(path, run_name="__main__")["f"] if as_object else f"{path}:f"
    config = {"experiment": "sweep", "function": function, "grid": {"n": [1, 2]}, "replicates": 4}
    result = simlab.run(config, jobs=2, cache=False)
    assert result.tables["summary"]["mean"].tolist() == [3, 6]
    assert not result.warnings


def test_a_workers_traceback_shows_the_users_file_and_line(project):
    path = project.write("study.py", "def f(rng):\n    return 1 / len([])")
    function = runpy.run_path(path, run_name="__main__")["f"]
    with pytest.raises(SimlabError, match=r'study.py", line 2, in f\n +return 1 / len'):
        simlab.run({"experiment": "sweep", "function": function}, jobs=2, cache=False)


def test_the_annotations_of_a_curve_need_not_resolve():
    def line(x: Doses, a: Level, b: Slope):  # noqa: F821
        return a + b * x

    x = np.arange(8.0)
    y = 1 + 2 * x + np.cos(x)
    found = fit(line, {"x": x, "y": y}, response="y")
    assert [found.parameters["b"], found.parameters["a"]] == pytest.approx(np.polyfit(x, y, 1))


def test_an_experiments_keys_may_have_type_aliases(project):
    source = """
        import pandas as pd
        from simlab.engine import DataFile, Output, Settings

        type Files = list[DataFile]
        type Tree = int | list[Tree]

        class Parameters(Settings):
            files: Files
            tree: Tree = 0

        def run(parameters, context):
            return Output(tables={"t": pd.read_csv(parameters.files[0])})
        """
    project.write("inner/own.py", source)
    project.write("inner/a.csv", "x\n7\n")
    config = project.write("inner/own.yaml", "experiment: own.py\nfiles: a.csv\ntree: [1, [2]]")
    assert simlab.run(config, cache=False).tables["t"]["x"].tolist() == [7]
