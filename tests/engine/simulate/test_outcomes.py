"""No outcome turns silently into a wrong number."""

import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import simlab


def study(project, kind, body):
    """Both kinds of function, from a body that has the normal draws `x`."""
    project.write(
        "study.py",
        "import warnings\nimport numpy as np\n"
        f"def simulate(rng, **given):\n    x = rng.normal()\n    {body}\n"
        f"def many(rng, size, **given):\n    x = rng.normal(size=size)\n    {body}\n",
    )
    return {"replicates": 2000, **kind}


def test_a_truth_named_like_its_outcome_is_the_argument(project, kind):
    keys = study(project, kind, "return {'mu': x + given['mu'] + 1}")
    row = project.summary(fixed={"mu": 5}, truth={"mu": "mu"}, **keys).iloc[0]
    assert row["bias"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"truth": {"mu": "mu"}}, "its own true value"),
        ({"truth": {"y": "mu"}, "fixed": {"mu": 5}}, "both an argument and an outcome"),
        ({"fixed": {"rng": 5}}, "random generator"),
        ({"grid": {"a": 1}, "scenarios": [{"name": "s", "a": 2}]}, "also an axis"),
    ],
)
def test_a_name_with_two_meanings_is_refused(project, kind, keys, words):
    with pytest.raises(simlab.InputError, match=words):
        project.run(**study(project, kind, "return {'mu': x, 'y': x}"), **keys)


@pytest.mark.parametrize("root", ["np.ma.sqrt(x)", "np.emath.sqrt(x)"])
def test_masked_and_complex_values_are_failures(project, kind, root):
    row = project.summary(**study(project, kind, f"return {root}")).iloc[0]
    assert row["failures"] == pytest.approx(1000, abs=90)
    assert row["mean"] == pytest.approx(0.822, abs=0.05)


def test_a_one_sided_interval_is_valid(project, kind):
    keys = study(project, kind, "return {'y': x, 'a': x - 1.645, 'b': x * 0 + np.inf}")
    result = project.run(truth={"y": {"value": 0, "low": "a", "high": "b"}}, **keys)
    assert result.tables["summary"]["coverage"][0] == pytest.approx(0.95, abs=0.02)
    assert not result.tables["summary"]["failures"].any()
    assert not result.warnings


def test_a_rate_comes_with_the_bounds_that_its_failures_allow(project, kind):
    result = project.run(**study(project, kind, "return np.where(x > 0.36, np.nan, x > -1.8)"))
    row = result.tables["summary"].iloc[0]
    assert row["mean_min"] == pytest.approx(stats.norm.cdf(0.36) - stats.norm.cdf(-1.8), abs=0.04)
    assert row["mean_max"] == pytest.approx(row["mean_min"] + row["failures"] / 2000)
    assert f"from {row['mean_min']:.3f} to {row['mean_max']:.3f}" in " ".join(result.warnings)


def test_warnings_are_counted_by_cell_and_kind_and_come_from_the_cache_too(project, capfd):
    body = "x > given['cut'] and warnings.warn('no convergence'); np.log(x); return x"
    keys = {"grid": {"cut": [0.23, 9]}, **study(project, {}, body)}
    first, again = project.run(jobs=2, **keys), project.run(**keys)
    counts = first.tables["warnings"].set_index(["cell", "kind"])["warnings"].to_dict()
    expected = {(f"cut={cut}", "RuntimeWarning"): 1000 for cut in (0.23, 9)}
    assert counts == pytest.approx({("cut=0.23", "UserWarning"): 818, **expected}, abs=90)
    assert again.manifest["stages"][0]["computed"] == 0
    assert_frame_equal(again.tables["warnings"], first.tables["warnings"])
    assert sum("no convergence" in text for text in again.warnings) == 1
    assert capfd.readouterr() == ("", "")


def test_a_rate_that_never_varied_has_an_error_near_the_exact_bound(project):
    project.write("study.py", "def simulate(rng): return {'no': False, 'yes': 1, 'fixed': 2.5}")
    summary = project.summary(replicates=500, truth={"yes": 1}).set_index("outcome")
    exact = 1 - 0.05 ** (1 / 500)  # The largest rate that gives no event once in twenty.
    assert (1.96 * summary["mcse"]).tolist() == pytest.approx([exact, exact, 0], rel=0.1)


def test_a_measurement_that_is_exactly_zero_in_one_cell_has_no_error_there(project):
    source = "def simulate(rng, x): return {'size': x * rng.normal(), 'count': rng.poisson(x)}"
    project.write("study.py", source)
    size, count, *_ = project.summary(grid={"x": [0, 3]}, replicates=100)["mcse"]
    assert size == 0 < count


@pytest.mark.parametrize(
    "mute", ["warnings.showwarning = lambda *_: None", "warnings.simplefilter('ignore')"]
)
def test_a_cell_that_mutes_its_warnings_mutes_no_other(project, mute):
    source = f"""
        import warnings

        def simulate(rng, n):
            if n % 2:
                {mute}
            warnings.warn("no convergence")
            return {{"x": 0}}
        """
    project.write("study.py", source)
    found = project.run(grid={"n": list(range(20))}, replicates=5).tables["warnings"]
    assert found["cell"].tolist() == [f"n={n}" for n in range(0, 20, 2)]
    assert (found["warnings"] == 5).all()


def test_a_number_that_the_design_sets_has_no_error_where_it_is_zero_or_one(project):
    project.write("study.py", "def simulate(rng, n): return {'df': n - 1}")
    assert not project.summary(grid={"n": [1, 2, 5]}, replicates=20)["mcse"].any()
