"""In a real IPython kernel, with the functions defined in its cells."""

import ast
import textwrap

import pytest

import simlab

manager = pytest.importorskip("jupyter_client.manager")
pytestmark = pytest.mark.xdist_group("notebook")

FIRST_CELL = """
    import functools, importlib, os, pathlib, random, threading
    import numpy as np
    import simlab

    def run(function, jobs=1, cache="cache", **keys):
        config = {"experiment": "sweep", "function": function, "replicates": 20, **keys}
        result = simlab.run(config, jobs=jobs, cache=cache)
        return result.tables["summary"]["mean"].tolist(), result.manifest["stages"][0]["computed"]
    """


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Runs a cell, and gives the value of its last line."""
    folder = tmp_path_factory.mktemp("notebook")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
            patch.setenv(name, str(folder / ".settings"))
        patch.delenv("PYTHONSAFEPATH", raising=False)  # A notebook imports from its folder.
        kernel, client = manager.start_new_kernel(startup_timeout=120, cwd=folder)

    def execute(source):
        shown = []
        reply = client.execute_interactive(
            textwrap.dedent(source), output_hook=shown.append, timeout=300
        )["content"]
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        values = [each["content"] for each in shown if each["msg_type"] == "execute_result"]
        return ast.literal_eval(values[0]["data"]["text/plain"]) if values else None

    execute(FIRST_CELL)
    yield execute
    client.stop_channels()
    kernel.shutdown_kernel(now=True)


def test_a_cells_function_is_cached_until_what_it_reaches_changes(cell):
    define = "def helper(): return SHIFT\ndef simulate(rng): return helper()"
    cell(f"SHIFT = 1\n{define}")
    assert cell("run(simulate)") == ([1], 20)
    cell(f"\n\nunrelated = 5\n{define}")
    assert cell("run(simulate)") == ([1], 0)
    assert cell("SHIFT = 2\nrun(simulate)") == ([2], 20)
    assert cell("def helper(): return -SHIFT\nrun(simulate)") == ([-2], 20)


def test_lambdas_and_partials_are_told_apart(cell):
    cell("def scaled(rng, by): return by")
    for value, computed in ((1, 20), (2, 20), (1, 0)):
        assert cell(f"run(lambda rng: {value})") == ([value], computed)
        assert cell(f"run(functools.partial(scaled, by={value}))") == ([value], computed)


def test_a_module_counts_as_it_stands(cell):
    source = "SIGMA = {}\\ndef f(rng): return SIGMA"
    cell(f"pathlib.Path('study.py').write_text('{source.format(1)}')\nimport study")
    assert cell("run(study.f)") == ([1], 20)
    assert cell("study.SIGMA = 5\nrun(study.f)") == ([5], 20)
    cell("def fetched(rng): return importlib.import_module('study').f(rng)")
    assert cell("run(fetched, jobs=2)") == ([5], 20)
    cell(f"pathlib.Path('study.py').write_text('{source.format(77)}')")
    assert cell("run(study.f)") == ([5], 0)
    assert cell("importlib.reload(study)\nrun(fetched)") == ([77], 20)


def test_workers_give_the_same_numbers_whatever_the_function_reaches(cell):
    cell(
        """
        %%writefile model.py
        SIGMA = 1
        class Noise:
            def draw(self, rng): return rng.normal(0, SIGMA)
        def sigma(): return SIGMA
        """
    )
    cell(
        """
        import dataclasses, xml.dom.minidom
        import model
        from numpy.random import normal
        from scipy import stats
        model.SIGMA, own, frozen, noise = 3, np.random.default_rng(1), stats.t(5), model.Noise()

        @functools.cache
        def factorial(n): return n * factorial(n - 1) if n else 1

        @dataclasses.dataclass
        class Design:
            n: int = 4
            def size(self): return factorial(self.n)

        def counter():
            total = 0
            def add(x):
                nonlocal total
                total = x
            return add, lambda: total
        put, get = counter()

        def everything(rng, n):
            from model import sigma
            before, model.SIGMA = model.SIGMA, n
            seen, model.SIGMA = sigma(), before
            put(n)
            return {
                "pid": os.getpid(), "size": Design().size(), "seen": seen, "cell": get(),
                "noise": noise.draw(rng), "own": own.random(), "global": normal(),
                "frozen": frozen.rvs(), "random": random.random(),
                "submodule": len(xml.dom.minidom.parseString("<a/>").childNodes),
            }
        """
    )
    (pid, *here), _ = cell("run(everything, grid={'n': 7}, cache=False)")
    (other, *there), _ = cell("run(everything, grid={'n': 7}, cache=False, jobs=2)")
    assert other != pid
    assert there == here
    assert here[:3] == [24, 7, 7]
    assert cell("own.random() == np.random.default_rng(1).random()")


def test_what_cannot_be_sent_runs_here(cell):
    cell("lock = threading.Lock()\ndef locked(rng):\n    with lock: return os.getpid()")
    assert cell("run(locked, jobs=2) == ([os.getpid()], 20)")


def test_a_memo_that_the_function_fills_keeps_the_cache(cell):
    cell("memo = {}\ndef remembering(rng): return memo.setdefault('x', 1)")
    assert [cell("run(remembering)") for _ in range(2)] == [([1], 20), ([1], 0)]
    assert cell("memo['x'] = 2\nrun(remembering)") == ([2], 20)


def test_a_cells_function_is_checked_too(cell):
    cell("def hidden(rng): return float(os.environ['X'])")
    for value, computed in ((1, 20), (1, 0), (2, 20)):
        assert cell(f"os.environ['X'] = '{value}'\nrun(hidden)") == ([value], computed)


def test_a_file_that_a_cells_function_opens_is_tracked(cell):
    cell("def reading(rng): return float(pathlib.Path('x.txt').read_text())")
    cell("config = {'experiment': 'sweep', 'function': reading, 'replicates': 2}")
    for value in "12":
        why = cell(
            f"pathlib.Path('x.txt').write_text('{value}')\n"
            "simlab.run(config, cache='cache').manifest['stages'][0]['why']"
        )
    assert why == "x.txt changed"


def test_methods_from_cells_are_compared_and_their_folder_opens(cell):
    cell(
        """
        methods = {"mean": lambda x: {"estimate": x.mean()}, "first": lambda x: {"estimate": x[0]}}
        def compare(**options):
            config = {"experiment": "compare", "generate": lambda rng: rng.normal(size=5),
                      "methods": methods, "truth": 0, "replicates": 50}
            result = simlab.run(config, cache="cache", figures=False, **options)
            return [each["computed"] for each in result.manifest["stages"]]
        """
    )
    assert cell("compare()") == [50, 50]
    cell("methods['first'] = lambda x: {'estimate': x[1]}")
    assert cell("compare(out='out')") == [0, 50]
    assert cell("'performance' in simlab.load('out').tables")


def test_a_setting_can_be_varied_around_a_function_object():
    config = {"experiment": "sweep", "function": lambda rng, x: x, "replicates": 2}
    result = simlab.run({**config, "vary": {"fixed.x": [1, 2]}}, cache=False, quiet=True)
    assert result.tables["summary"]["mean"].tolist() == [1, 2]


def test_a_stored_config_says_that_its_function_was_an_object(project):
    config = {"experiment": "sweep", "function": lambda rng: 1, "replicates": 2}
    folder = simlab.run(config, out=project.folder / "out", figures=False, cache=False).folder
    with pytest.raises(simlab.InputError, match="passed as a Python object"):
        simlab.run(folder / "config.yaml")


def test_a_memo_does_not_outlive_the_values_that_it_came_from(cell):
    cell("LEVEL = 1\n@functools.cache\ndef critical(): return LEVEL")
    assert cell("run(lambda rng: critical())") == ([1], 20)
    assert cell("LEVEL = 2\nrun(lambda rng: critical())") == ([2], 20)


def test_numpys_error_settings_reach_the_workers_and_the_key(cell):
    cell("def raises(rng): return np.geterr()['under'] == 'raise'")
    assert cell("run(raises)") == ([0], 20)
    cell("with np.errstate(under='raise'): found = run(raises, jobs=2)")
    assert cell("found") == ([1], 20)


def test_a_model_that_the_function_fits_is_no_reason_to_rerun(cell):
    cell("model = {}\ndef fit(rng):\n    model['slope'] = rng.normal(size=2).sum()\n    return 1")
    assert cell("run(fit)") == ([1], 20)
    assert cell("run(fit)") == ([1], 0)


def test_workers_get_what_a_formula_in_the_grid_names(cell):
    cell("""
        import pandas as pd
        def bend(x): return 3 * x
        def fit(rng, formula): return pd.eval(formula.partition("~")[2], engine="python")
        """)
    assert cell("run(fit, jobs=2, grid={'formula': ['y ~bend(2)', 'y ~np.sqrt(4)']})")[0] == [6, 2]
