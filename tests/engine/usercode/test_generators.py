"""Generators that the user's files keep give the same draws wherever a replicate is computed."""

import numpy as np
import pytest

import simlab


@pytest.mark.parametrize(
    "source",
    [
        "class Model:\n    rng = np.random.default_rng(1)\ndef f(rng): return Model.rng.random()",
        "def f(rng, own=np.random.RandomState(1)): return own.rand()",
        "draw = random.Random(1).random\ndef f(rng): return draw()",
    ],
)
def test_more_replicates_do_not_repeat_the_draws_of_an_inner_generator(project, source):
    path = project.write("study.py", f"import random\nimport numpy as np\n{source}")
    config = {"experiment": "sweep", "function": f"{path}:f", "keep_draws": True}
    simlab.run({**config, "replicates": 10}, cache=path.parent / "cache")
    resumed = simlab.run({**config, "replicates": 20}, cache=path.parent / "cache")
    fresh = simlab.run({**config, "replicates": 20}, cache=False)
    assert resumed.manifest["stages"][0]["cached"] == 10
    assert not resumed.warnings
    assert resumed.tables["draws"].equals(fresh.tables["draws"])
    assert fresh.tables["draws"]["value"].nunique() == 20


def test_a_stage_leaves_the_experiments_generators_as_they_were(project):
    source = """
        import numpy as np
        from simlab.engine import Output, Settings

        RNG, INNER = np.random.default_rng(1), [np.random.default_rng(2)]
        np.seterr(under="raise")

        class Parameters(Settings): pass

        def draw(rng, size): return {"x": RNG.random(size) + INNER[0].random(size)}

        def run(parameters, context):
            table = context.simulate("draws", draw, grid={}, replicates=10).summary
            return Output(tables={"t": table}, summary={"a": RNG.random(), "b": INNER[0].random()})
        """
    result = simlab.run({"experiment": str(project.write("own.py", source))}, cache=False)
    assert result.summary["a"] == np.random.default_rng(1).random()
    assert result.summary["b"] == np.random.default_rng(2).random()
    assert np.geterr()["under"] == "ignore"
