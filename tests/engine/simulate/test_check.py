"""Changes that no key can see must give a fresh run's result, and other edits must cost nothing."""

import os
import sqlite3
import sys
from contextlib import closing

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import simlab

KEYS = {"grid": {"n": [1, 2, 3]}, "replicates": 10}
PRELUDE = "import glob, os, pkgutil, sqlite3\nfrom pathlib import Path\nimport pandas as pd\n"


def spss(project, value, monkeypatch):
    pytest.importorskip("pyreadstat").write_sav(pd.DataFrame({"x": [value]}), "x.sav")


def database(project, value, monkeypatch):
    if value == 1:  # While this stays open, what is written lies in the log beside the file.
        project.held = sqlite3.connect("x.db")
        project.held.execute("pragma journal_mode = wal")
    project.held.execute(f"pragma user_version = {value}")


def link(project, value, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("Links need a privilege.")
    (project.folder / "latest").unlink(missing_ok=True)
    (project.folder / "latest").symlink_to(project.write(f"{value}.txt", str(value)))


def other_path(project, value, monkeypatch):
    monkeypatch.syspath_prepend(project.write(f"{value}/found.py", f"X = {value}").parent)


def package(project, value, monkeypatch):
    project.write("found.py" if value == 1 else "found/__init__.py", f"X = {value}")


def appears(name):
    return lambda project, value, _: value == 2 and project.write(name, "2")


def runs(project, value, monkeypatch):
    project.write("runs/2/log.txt", "")
    project.write(f"runs/{value}/fit.csv", "")


def own_tokenizer(project, value, monkeypatch):
    project.write("tokenizer.py", "def read(): return float(open('x.txt').read())")
    project.write("x.txt", str(value))


def package_data(project, value, monkeypatch):
    project.write("mine/__init__.py", "")
    project.write("mine/x.txt", str(value))


CHANGES = {
    "compiled code": ("pd.read_spss('x.sav').x[0]", spss),
    "log of a database": (
        "sqlite3.connect('x.db').execute('pragma user_version').fetchone()[0]",
        database,
    ),
    "package data": ("float(pkgutil.get_data('mine', 'x.txt'))", package_data),
    "variable": ("float(os.environ['X'])", lambda _, value, patch: patch.setenv("X", str(value))),
    "optional file": ("1 + os.path.exists('x.txt')", appears("x.txt")),
    "default file": (
        "(Path('x').exists() or Path('x').write_text('1')) and float(Path('x').read_text())",
        appears("x"),
    ),
    "link": ("float(Path('latest').resolve().read_text())", link),
    "glob": ("len(glob.glob('runs/*/fit.csv'))", runs),
    "search path": ("__import__('found').X", other_path),
    "module to package": ("__import__('found').X", package),
    "tokenizer": ("__import__('tokenizer').read()", own_tokenizer),
}


@pytest.mark.parametrize("when", ["import", "call"])
@pytest.mark.parametrize("case", CHANGES)
def test_a_change_by_any_route_gives_the_fresh_result(project, monkeypatch, case, when):
    expression, change = CHANGES[case]
    monkeypatch.chdir(project.folder)
    source = "X = {}\ndef simulate(rng, n): return X"
    source = source if when == "import" else "def simulate(rng, n): return {}"
    project.write("study.py", PRELUDE + source.format(expression))
    for value in (1, 2):
        change(project, value, monkeypatch)
        result = project.run(grid={"n": [1, 2]}, replicates=2)
        assert result.tables["summary"]["mean"].tolist() == [value] * 2
    assert "changed" in result.manifest["stages"][0]["why"]
    assert project.work(grid={"n": [1, 2]}, replicates=2) == (0, "")
    if case == "log of a database":
        with closing(project.held):
            assert (project.folder / "x.db-wal").exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_rare_yes_in_one_cell_is_enough(project, monkeypatch, kind, jobs):
    project.write(
        "study.py",
        """
        import os
        def many(rng, size, n): return {"yes": rng.random(size) < (n == 2) * float(os.environ["P"])}
        def simulate(rng, n): return many(rng, None, n)
        """,
    )
    keys = {"grid": {"n": [1, 2, 3]}, "replicates": 500, "jobs": jobs, **kind}
    monkeypatch.setenv("P", "0.05")
    project.run(**keys | {"jobs": 1})
    monkeypatch.setenv("P", "0.06")
    result = project.run(**keys)
    assert "in n=2 no longer repeats" in result.manifest["stages"][0]["why"]
    keys["jobs"] = 1
    assert_frame_equal(result.tables["summary"], project.summary(cache=False, **keys))
    assert project.work(**keys) == (0, "")


def test_cells_outside_the_grid_are_dropped_with_the_rest(project, monkeypatch):
    project.write("study.py", "import os\ndef simulate(rng, n): return float(os.environ['X'])")
    monkeypatch.setenv("X", "1")
    project.run(**KEYS)
    monkeypatch.setenv("X", "2")
    project.run(grid={"n": 1}, replicates=10)
    assert project.work(**KEYS) == (20, "cells were new")


def test_a_file_that_is_away_for_one_run_costs_no_work(project, monkeypatch):
    project.write("study.py", "import os\ndef simulate(rng, n): return os.stat('x').st_size")
    monkeypatch.chdir(project.folder)
    path = project.write("x", "1")
    project.run(**KEYS)
    path.unlink()
    with pytest.raises(simlab.RunError, match="FileNotFoundError"):
        project.run(**KEYS)
    project.write("x", "1")
    assert project.work(**KEYS) == (0, "")


@pytest.mark.parametrize(("pace", "calls"), [(1, 12), (0.02, 50)])
def test_the_check_spends_its_share_across_the_cells(project, monkeypatch, pace, calls):
    """By a clock that moves only when the function is called."""
    project.write(
        "study.py",
        """
        import os
        def simulate(rng, n):
            os.environ["CALLS"] += str(n)
            return rng.random()
        """,
    )
    monkeypatch.setenv("CALLS", "")
    clock = "simlab.engine.simulate.worker.perf_counter"
    monkeypatch.setattr(clock, lambda: pace * len(os.environ["CALLS"]))
    keys = {"grid": {"n": list(range(6))}, "replicates": 100}
    project.run(**keys)
    monkeypatch.setenv("CALLS", "")
    assert project.work(**keys) == (0, "")
    assert calls - 2 <= len(os.environ["CALLS"]) <= calls
    assert len(set(os.environ["CALLS"])) == 6


@pytest.mark.parametrize(
    "own",
    [
        "time.perf_counter()",
        "time.perf_counter() - START",
        "np.random.default_rng().random() < 0.5",
        "np.random.default_rng().random() < 0.1",
        "DRAWN",
    ],
)
def test_a_function_that_does_not_repeat_resumes_and_is_still_checked(project, monkeypatch, own):
    project.write(
        "study.py",
        f"""
        import os, time
        import numpy as np
        START = time.perf_counter()
        DRAWN = np.random.default_rng().random()
        def simulate(rng, n): return {{"own": {own}, "x": float(os.environ["X"])}}
        """,
    )
    monkeypatch.setenv("X", "1")
    project.run(grid={"n": [1, 2]}, replicates=100)
    result = project.run(grid={"n": [1, 2]}, replicates=150)
    assert result.manifest["stages"][0]["cached"] == 200
    assert any("not repeatable" in text and "of own." in text for text in result.warnings)
    monkeypatch.setenv("X", "2")
    assert project.summary(grid={"n": [1, 2]}, replicates=150)["mean"].tolist()[1::2] == [2, 2]


def test_an_edit_of_a_value_that_never_repeats_is_not_excused(project):
    source = "import time\nX = {} + time.time() % 1e-3\ndef simulate(rng): return X"
    for value in (1, 2):
        project.write("study.py", source.format(value))
        assert project.summary(replicates=5)["mean"][0] == pytest.approx(value, abs=0.01)


def test_a_mapped_call_is_checked(project, monkeypatch):
    path = project.write(
        "mine.py",
        """
        import os
        from simlab.engine import Output, Settings
        class Parameters(Settings): pass
        def work(rng, item): return {"text": os.environ["X"] * item}
        def run(parameters, context):
            text = str(context.map("m", work, [1, 2])[1]["text"])
            return Output(tables={}, summary={"text": text})
        """,
    )
    for value, computed in (("a", 2), ("a", 0), ("b", 2)):
        monkeypatch.setenv("X", value)
        result = simlab.run({"experiment": str(path)}, cache=project.cache, jobs=1, quiet=True)
        assert result.summary["text"] == value * 2
        assert result.manifest["stages"][0]["computed"] == computed


def test_editing_or_adding_a_method_computes_only_that_one(project):
    def computed(mean="x.mean()", middle="np.median(x)", scale=1, **more):
        project.write(
            "study.py",
            f"""
            def generate(rng): return {scale} * rng.normal(size=5)
            def mean(x): return {{"estimate": {mean}}}
            def median(x):
                import helper
                return {{"estimate": helper.middle(x)}}
            """,
        )
        project.write("helper.py", f"import numpy as np\ndef middle(x): return {middle}")
        methods = {"mean": "study.py:mean", "median": "study.py:median", **more}
        keys = {"generate": "study.py:generate", "methods": methods, "truth": 0, "replicates": 20}
        config = project.write("c.yaml", yaml.safe_dump({"experiment": "compare", **keys}))
        cached, fresh = (
            simlab.run(config, cache=c, jobs=1, quiet=True) for c in (project.cache, False)
        )
        assert_frame_equal(cached.tables["performance"], fresh.tables["performance"])
        return {each["method"] for each in cached.manifest["stages"] if each["computed"]}

    project.write("other/study.py", "def first(x): return {'estimate': x[0]}")
    assert computed() == {"mean", "median"}
    assert computed(mean="x[1:].mean()") == {"mean"}
    assert computed(middle="np.sort(x)[1]") == {"median"}
    assert computed(first="other/study.py:first") == {"first"}
    assert computed(scale=2) == {"mean", "median"}


def test_a_first_run_hears_of_no_change(project, capsys):
    """Not from another study's results, nor from its own earlier runs in the same command."""
    project.run(fixed={"shift": 1}, **KEYS)
    config = project.config(vary={"fixed.shift": [2, 3]}, **KEYS).rename(project.folder / "b.yaml")
    result = simlab.run(config, cache=project.cache, jobs=1)
    assert {run.manifest["stages"][0]["why"] for run in result.runs.values()} == {
        "nothing was cached"
    }
    simlab.run(
        project.config(seed=9, **KEYS).rename(project.folder / "c.yaml"), cache=project.cache
    )
    assert capsys.readouterr().err.endswith("c, sweep: 30 replicates computed\n")
