import shutil
from importlib.resources import files

import pytest
from pandas.testing import assert_frame_equal

import simlab

EXPERIMENT = '''
    """Mine."""
    import pandas as pd
    from simlab.engine import Output, Settings
    from simlab.figures import Plot

    class Parameters(Settings):
        scale: float = 1
        cut: float = 0

    def draw(rng, size, scale):
        import helper
        return {"x": helper.FACTOR * scale * rng.normal(size=size)}

    def work(rng, item):
        return {"matrix": rng.normal(size=(2, item)), "word": str(item)}

    def run(parameters, context):
        found = context.simulate(
            "first",
            draw,
            replicates=2500,
            fixed={"scale": parameters.scale},
            derive=lambda cell, draws: {"above": draws["x"] > parameters.cut},
            bins={"x": [-99, 0, 99]},
        )
        parts = context.map("second", work, [1, 3])
        return Output(
            tables={"main": found.summary, "bars": found.histograms},
            summary={"shape": str(parts[1]["matrix"].shape), "word": str(parts[1]["word"])},
        )

    def bars(table):
        from simlab.figures.canvas import new_figure
        figure, [axes] = new_figure()
        axes.bar(table["low"], table["count"])
        return figure

    def figures(result):
        yield Plot("named", "Bars.", bars, result.tables["bars"])
        yield Plot("unnamed", "Bars.", lambda: bars(result.tables["bars"]))
'''


@pytest.fixture
def mine(project):
    project.write("mine.py", EXPERIMENT)
    project.write("helper.py", "FACTOR = 2")
    return project.write("mine.yaml", "experiment: mine.py\nscale: 1.5\nfigures: {formats: svg}")


def test_a_users_experiment_runs_in_workers_and_draws(project, mine):
    result = simlab.run(mine, jobs=2, cache=project.cache, out=project.folder / "out", quiet=True)
    x, above = result.tables["main"].to_dict("records")
    assert x["sd"] == pytest.approx(3, rel=0.05)
    assert result.tables["bars"]["count"][1] == round(above["mean"] * 2500)
    assert result.summary == {"shape": "(2, 3)", "word": "3"}
    assert sorted(p.name for p in (result.folder / "figures").iterdir()) == [
        "named.svg",
        "unnamed.svg",
    ]
    again = simlab.run(mine, jobs=1, cache=project.cache, overrides={"cut": 3}, quiet=True)
    assert [stage["computed"] for stage in again.manifest["stages"]] == [0, 0]
    assert again.summary == result.summary
    assert again.tables["main"]["mean"][1] == pytest.approx(0.1587, abs=0.025)


@pytest.mark.parametrize(
    ("edit", "computed"),
    [
        (("> parameters.cut", "< parameters.cut"), [0, 0]),
        (('"Bars."', '"Counts."'), [0, 0]),
        (("size=(2, item)", "size=(3, item)"), [0, 2]),
    ],
)
def test_an_edit_computes_only_the_stages_that_reach_it(project, mine, edit, computed):
    simlab.run(mine, jobs=1, cache=project.cache, quiet=True)
    project.write("mine.py", EXPERIMENT.replace(*edit))
    again = simlab.run(mine, jobs=1, cache=project.cache, quiet=True)
    assert [stage["computed"] for stage in again.manifest["stages"]] == computed


@pytest.mark.parametrize(
    ("edit", "status", "words"),
    [
        (("class Parameters", "class Options"), 2, "needs a class `Parameters`"),
        (("cut: float", "seed: float"), 2, "the parameter 'seed' has the name of a key"),
        (("def run(", "def run(("), 2, "mine.py, line"),
        (("import pandas", "import not_installed"), 1, "No module named 'not_installed'"),
        (("parts[1]", "parts[2]"), 1, "IndexError"),
        (("size=(2, item)", "size=-1"), 1, "negative dimensions"),
        (('"second", work', '"second", lambda rng, item: {}'), 2, "top level of the file"),
        (('"main"', '"../main"'), 1, "cannot name a file"),
    ],
)
def test_faults_in_a_users_experiment_are_explained(project, mine, cli, edit, status, words):
    project.write("mine.py", EXPERIMENT.replace(*edit))
    assert words in cli("run", mine, "--jobs", 1, status=status).stderr


def test_a_bundled_experiment_works_as_a_users_file(project):
    shutil.copy(files("simlab.experiments") / "conformity.py", project.folder / "copy.py")
    keys = {"calibration": {"p": [3, 10]}, "validation": {"replicates": 200}}
    bundled, copied = (
        simlab.run({"experiment": name, **keys}, quiet=True)
        for name in ("conformity", str(project.folder / "copy.py"))
    )
    assert_frame_equal(copied.tables["validation"], bundled.tables["validation"], check_exact=True)


def test_each_run_of_a_study_can_send_its_parameters_to_a_stage(project):
    source = EXPERIMENT.replace('"scale": parameters.scale', '"scale": parameters')
    project.write("mine.py", source.replace("helper.FACTOR * scale", "scale.scale"))
    project.write("helper.py", "")
    config = project.write("mine.yaml", "experiment: mine.py\nruns: {a: {}, b: {scale: 2}}")
    a, b = (run.tables["main"] for run in simlab.run(config, jobs=1, quiet=True).runs.values())
    assert b["sd"][0] == pytest.approx(2 * a["sd"][0])
