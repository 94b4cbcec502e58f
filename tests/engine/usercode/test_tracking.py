import sqlite3
import sys
from contextlib import closing
from importlib.metadata import version

import pytest

from simlab.engine.usercode.fingerprints import library_version


@pytest.mark.parametrize(
    "source",
    [
        "import yaml\ndef simulate(rng): return len(yaml.dump(1))",
        "from yaml import dump\ndef simulate(rng): return len(dump(1))",
        "def simulate(rng):\n    import yaml\n    return 1",
    ],
)
def test_a_library_that_the_function_uses_is_in_the_key(project, monkeypatch, source):
    project.write("study.py", source)
    project.run(replicates=5)
    monkeypatch.setattr("simlab.engine.usercode.keys.library_version", lambda name: "99")
    assert project.work(replicates=5) == (5, "the version of yaml changed")


def test_a_library_in_a_folder_of_any_name_is_no_code_of_the_users(project, monkeypatch):
    project.write("libs/placed/__init__.py", "")
    project.write("libs/placed-1.0.dist-info/RECORD", "placed/__init__.py,,")
    project.write("libs/mine.py", "X = 1")
    monkeypatch.syspath_prepend(project.folder / "libs")
    project.write("study.py", "import mine, placed\ndef simulate(rng): return placed and mine.X")
    project.run(replicates=5)
    assert "mine" not in sys.modules and sys.modules.pop("placed")
    project.write("libs/mine.py", "X = 2")
    assert project.work(replicates=5) == (5, "X in mine.py changed")
    del sys.modules["placed"]


@pytest.mark.parametrize(
    ("module", "package"), [("numpy", "numpy"), ("yaml", "PyYAML"), ("sklearn", "scikit-learn")]
)
def test_a_librarys_version_is_the_installed_one(module, package):
    assert library_version(module) == version(package)


def test_comments_and_docstrings_keep_the_cache(project):
    project.write("helper.py", "def value():\n    return 1")
    project.write("study.py", "import helper\ndef simulate(rng):\n    return helper.value()")
    project.run(replicates=5)
    project.write("helper.py", '"""About."""\n\ndef value():  # why\n    "More."\n    return (1)')
    project.write(
        "study.py", "# New.\nimport helper\n\ndef simulate(rng):\n    return helper.value()"
    )
    assert project.work(replicates=5) == (0, "")


STUDIES = {
    "itself": ("def simulate(rng): return {}", None),
    "module": ("from helper import VALUE\ndef simulate(rng): return VALUE", "helper.py"),
    "late import": ("def simulate(rng):\n    import helper\n    return helper.VALUE", "helper.py"),
    "package": ("from lib.deep import VALUE\ndef simulate(rng): return VALUE", "lib/deep.py"),
    "by name": (
        "import importlib\ndef simulate(rng): return importlib.import_module('helper').VALUE",
        "helper.py",
    ),
    "by path": (
        "import runpy\nV = runpy.run_path(str(HERE / 'helper.py'))['VALUE']\n"
        "def simulate(rng): return V",
        "helper.py",
    ),
    "file at import": (
        "V = float((HERE / 'x.txt').read_text())\ndef simulate(rng): return V",
        "x.txt",
    ),
    "numpy": ("import numpy\ndef simulate(rng): return numpy.loadtxt(HERE / 'x.txt')", "x.txt"),
    "pandas": (
        "import pandas\ndef simulate(rng): return pandas.read_csv(HERE / 'x.txt').columns[0]",
        "x.txt",
    ),
    "remembered": (
        "import functools\nread = functools.cache((HERE / 'x.txt').read_text)\n"
        "def simulate(rng): return float(read())",
        "x.txt",
    ),
}


@pytest.mark.parametrize(("case", "jobs"), [*((case, 1) for case in STUDIES), ("late import", 2)])
def test_an_edit_is_never_missed(project, case, jobs):
    source, other = STUDIES[case]
    for value in (1, 2):  # The same size within the same second, which fools a .pyc file.
        here = "from pathlib import Path\nHERE = Path(__file__).parent\n"
        project.write("study.py", here + (source if other else source.format(value)))
        if other:
            project.write(other, f"VALUE = {value}" if other.endswith(".py") else f"{value}")
        result = project.run(replicates=30, jobs=jobs)
        assert result.tables["summary"]["mean"].tolist() == [value]
    assert result.manifest["stages"][0]["why"].endswith((".py changed", "x.txt changed"))
    assert project.work(replicates=30) == (0, "")


def test_a_module_that_is_loaded_from_its_spec_is_in_the_key(project):
    project.write(
        "study.py",
        f"""
        from importlib.util import module_from_spec, spec_from_file_location
        spec = spec_from_file_location("helper", {str(project.folder / "helper.py")!r})
        spec.loader.exec_module(helper := module_from_spec(spec))
        def simulate(rng): return helper.VALUE
        """,
    )
    for value in (1, 22):
        project.write("helper.py", f"VALUE = {value}")
        assert project.summary(replicates=2)["mean"].tolist() == [value]
    assert project.work(replicates=2) == (0, "")


@pytest.mark.parametrize("address", ["str(PATH)", "PATH.as_uri() + '?mode=ro', uri=True"])
def test_a_database_is_in_the_key_and_the_manifest(project, address):
    path = project.folder / "x.db"
    project.write(
        "study.py",
        f"""
        import contextlib, pathlib, sqlite3
        PATH = pathlib.Path({str(path)!r})
        def simulate(rng):
            with contextlib.closing(sqlite3.connect({address})) as database:
                return database.execute("pragma user_version").fetchone()[0]
        """,
    )
    for value, jobs in ((1, 1), (2, 2), (2, 1)):
        if jobs == value:
            with closing(sqlite3.connect(path)) as database:
                database.execute(f"pragma user_version = {value}")
        result = project.run(replicates=2, jobs=jobs)
        assert result.tables["summary"]["mean"].tolist() == [value]
        assert str(path) in [entry["path"] for entry in result.manifest["inputs"]]
    assert result.manifest["stages"][0]["computed"] == 0


@pytest.mark.parametrize(
    "fetch", ["import notebook_helper as h", "h = __import__('notebook_helper')"]
)
def test_a_module_that_the_caller_imported_earlier_is_read_anew(project, monkeypatch, fetch):
    project.write("notebook_helper.py", "VALUE = 1")
    monkeypatch.syspath_prepend(project.folder)
    callers = __import__("notebook_helper")
    project.write("notebook_helper.py", "VALUE = 2")
    project.write("study.py", f"{fetch}\ndef simulate(rng): return h.VALUE")
    assert project.summary(replicates=2)["mean"].tolist() == [2]
    assert sys.modules.pop("notebook_helper") is callers  # So `importlib.reload` still works.


def test_the_working_directory_counts_where_files_are_opened(project, monkeypatch):
    project.write("study.py", "def simulate(rng): return float(open('x.txt').read())")
    for value in (1, 2):
        monkeypatch.chdir(project.write(f"{value}/x.txt", str(value)).parent)
        assert project.summary(replicates=2)["mean"].tolist() == [value]


def test_a_new_file_in_a_listed_folder_is_noticed(project):
    source = "from pathlib import Path\ndef simulate(rng): return len([*Path({!r}).glob('*')])"
    project.write("study.py", source.format(str(project.folder / "data")))
    for count in (1, 2):
        project.write(f"data/{count}.txt", "")
        assert project.summary(replicates=2)["mean"].tolist() == [count]


def test_declared_files_are_in_the_key(project):
    project.write("x.h5", "1")
    keys = {"grid": {"n": 2}, "replicates": 5, "files": ["x.h5"]}
    project.run(**keys)
    project.write("x.h5", "2")
    assert project.work(**keys) == (5, "x.h5 changed")


def test_what_a_library_reads_as_it_loads_is_no_dependency(project, monkeypatch):
    settings = project.write("settings.txt", "1")
    library = project.write("site-packages/some_library.py", f"open({str(settings)!r}).close()")
    monkeypatch.syspath_prepend(library.parent)
    project.write("study.py", "import some_library\ndef simulate(rng): return rng.random()")
    project.run(replicates=5)
    settings.write_text("2")
    assert project.work(replicates=5) == (0, "")
    del sys.modules["some_library"]


def test_logs_and_scratch_files_keep_the_cache(project):
    project.write(
        "study.py",
        """
        import tempfile
        from pathlib import Path
        HERE = Path(__file__).parent

        def simulate(rng):
            with open(HERE / "log.txt", "a") as log:
                log.write("called")
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "output").touch()
                Path(folder, "output").read_text()
            (HERE / "scratch.txt").write_text(str(rng.random()))
            return float((HERE / "scratch.txt").read_text())
        """,
    )
    project.run(replicates=5)
    assert project.work(replicates=5) == (0, "")


def test_code_that_changes_directory_leaves_the_callers_alone(project, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    project.write("x.txt", "3")
    project.write(
        "study.py",
        """
        import os, pathlib
        os.chdir(os.path.dirname(__file__))
        def simulate(rng): return float(pathlib.Path("x.txt").read_text())
        """,
    )
    assert project.summary(replicates=2, out="out")["mean"].tolist() == [3]
    assert (tmp_path / "out/report.html").exists()
    assert project.work(replicates=2) == (0, "")


def test_a_function_with_workers_of_its_own_keeps_the_cache(project):
    project.write(
        "study.py",
        """
        import numpy as np
        from joblib import Parallel, delayed
        from joblib.externals.loky import get_reusable_executor

        def simulate(rng):
            total = sum(Parallel(2)(delayed(abs)(-i) for i in range(3)))
            get_reusable_executor().shutdown()
            return np.array([total])
        """,
    )
    assert project.summary(replicates=1)["mean"].tolist() == [3]
    assert project.work(replicates=1) == (0, "")
