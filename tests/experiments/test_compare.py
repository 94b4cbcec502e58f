import tracemalloc

import numpy as np
import pytest
import yaml
from pandas.testing import assert_frame_equal
from scipy import optimize, stats

import simlab

STUDY = """
import warnings
import numpy as np
from scipy.special import stdtr

def generate(rng, n, mean=0, sd=1):
    return rng.normal(mean, sd, n)

def many(rng, size, n, mean=0, sd=1):
    return rng.normal(mean, sd, (size, n))

def average(x):
    n = x.shape[-1]
    estimate, se = x.mean(-1), x.std(-1, ddof=1) / n**0.5
    p = 2 * stdtr(n - 1, -abs(estimate / se))
    return {"estimate": estimate, "se": se, "df": n - 1, "p_value": p}

def median(x):
    return {"estimate": np.median(x, -1)}

def vandal(x, rng):
    x[...] = 0
    return {"estimate": rng.normal(size=x.shape[:-1]) + np.random.normal(size=x.shape[:-1])}

def fragile(x):
    if x[0] > 1:
        raise ValueError("no convergence")
    if x[0] < -1:
        warnings.warn("near the boundary")
    return {"estimate": x.mean()}

def strict(x):
    warnings.simplefilter("error")
    np.seterr(all="raise")
    return {"estimate": x.mean()}

def logarithm(x):
    return {"estimate": np.nan_to_num(np.log(x[0]))}

def broken(x):
    raise KeyError("always")

def shrunk(x, by):
    return {"estimate": by * x.mean(-1)}

def both(x):
    centre, spread = {"estimate": x.mean(-1)}, {"estimate": x.var(-1)}
    return {"centre": centre, "spread": spread, "steps": x[..., 0]}

def one_sided(x):
    return {"low": x.mean(-1) - 1.645 / x.shape[-1] ** 0.5, "high": np.inf}

def misnamed(x):
    return {"pval": x[0]}

def correlated(rng, n, cov):
    return rng.multivariate_normal([0, 0], cov, n).prod(axis=1)

def median_bias(estimate, truth):
    return np.median(estimate) - truth
"""


@pytest.fixture
def compare(tmp_path):
    for name in ("study.py", "extra.py"):
        (tmp_path / name).write_text(STUDY)

    def run(*methods, jobs=1, cache=True, out=None, **keys):
        config = {
            "experiment": "compare",
            "generate": "study.py:many" if keys.get("vectorised") else "study.py:generate",
            "methods": {name: f"study.py:{name}" for name in methods},
            "grid": {"n": [5, 20]},
            "truth": 0,
            "replicates": 300,
            **keys,
        }
        (path := tmp_path / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        folder = cache and tmp_path / "cache"
        return simlab.run(path, jobs=jobs, cache=folder, out=out, figures=False, quiet=True)

    return run


def rows(result, query, table="performance"):
    return result.tables[table].query(query).reset_index(drop=True)


def computed(result):
    return {stage["method"]: stage["computed"] for stage in result.manifest["stages"]}


def assert_near(found, expected):
    assert len(found)
    assert (abs(found["value"] - expected) < 4 * found["mcse"]).all()


def test_the_measures_agree_with_theory(compare):
    grid = {"n": 9, "mean": 1, "sd": 3}
    result = compare(
        "average", "one_sided", grid=grid, truth="mean", vectorised=True, replicates=20000
    )
    critical = stats.t.isf(0.025, 8)
    power = stats.nct.sf(critical, 8, 1) + stats.nct.cdf(-critical, 8, 1)
    theory = {"bias": 0, "empirical_se": 1, "model_se": 1, "coverage": 0.95, "rejection": power}
    for measure, value in theory.items():
        assert_near(rows(result, f"method == 'average' and measure == '{measure}'"), value)
    one_sided = rows(result, "method == 'one_sided' and measure == 'coverage'")
    assert_near(one_sided, stats.norm.cdf(1.645 / 3))
    assert rows(result, "measure == 'failures'")["value"].tolist() == [0, 0]
    assert (
        " ".join(result.tables["performance"]) == "n mean sd method measure value mcse replicates"
    )


def test_the_tables_are_those_of_the_stored_estimates(compare):
    result = compare("average", "median", "fragile")
    again = simlab.performance(result.tables["estimates"], by=["n"], truth=0)
    for name in ("performance", "differences"):
        ours, theirs = (
            each.tables[name].query("measure != 'warnings'") for each in (result, again)
        )
        assert_frame_equal(*(t.reset_index(drop=True) for t in (ours, theirs)), check_dtype=False)


@pytest.mark.parametrize("vectorised", [False, True])
def test_adding_anything_computes_only_that_and_changes_nothing_else(compare, vectorised):
    keys = {"vectorised": vectorised, "block": 100, "reference": "average"}
    keys["scenarios"] = [{"name": "wide", "sd": 3}]
    first = compare("average", "median", **keys)
    more = compare("vandal", "average", "median", **keys)
    assert computed(more) == {"vandal": 600, "average": 0, "median": 0}
    assert_frame_equal(
        rows(more, "method != 'vandal'"), first.tables["performance"], check_exact=True
    )

    keys["scenarios"].insert(0, {"name": "shifted", "mean": 1})
    keys["measures"] = {"median_bias": "extra.py:median_bias"}
    most = compare("median", "average", "vandal", **keys)
    assert set(computed(most).values()) == {600}
    for method in ("average", "median", "vandal"):
        query = f"method == '{method}' and scenario == 'wide' and measure != 'median_bias'"
        assert_frame_equal(rows(most, query), rows(more, query), check_exact=True)
    assert set(computed(compare("median", "average", replicates=400, **keys)).values()) == {400}


def test_workers_and_the_cache_change_nothing(compare):
    keys = {"replicates": {"mcse": 0.02, "min": 100}, "grid": {"n": [2, 5]}}
    methods = "vandal", "average", "fragile"
    compare("average", replicates=250, grid={"n": [5]})
    fresh, mixed = compare(*methods, cache=False, **keys), compare(*methods, jobs=2, **keys)
    for name, table in fresh.tables.items():
        assert_frame_equal(mixed.tables[name], table, check_exact=True)


def test_a_failure_costs_only_its_own_method_and_can_be_replayed(compare, cli, tmp_path):
    result = compare("average", "fragile", "broken", replicates=1000, out=tmp_path / "out")
    for measure in ("failures", "warnings"):
        assert_near(rows(result, f"method == 'fragile' and measure == '{measure}'"), 0.1587)
    assert set(rows(result, "method == 'average'")["replicates"]) == {1000}
    assert rows(result, "method == 'broken' and measure == 'failures'")["value"].tolist() == [1, 1]
    paired = rows(result, "method == 'fragile' and measure == 'bias'", "differences")
    assert paired["value"].abs().max() < 1e-15

    failure = rows(result, "method == 'fragile' and cell == 'n=20'", "failures").iloc[0]
    estimates = rows(result, "method == 'fragile' and n == 20", "estimates")
    failed = estimates["replicate"][estimates["estimate"].isna()]
    assert (failure["first_replicate"], failure["failures"]) == (failed.min(), len(failed))
    output = cli("replay", tmp_path / "out", failure["row"], status=1).stdout
    assert f"Replicate {failed.min()} of n=20, by fragile" in output
    assert "ValueError: no convergence" in output


def test_scenarios_hold_matrices_and_cells_can_be_left_out(compare):
    scenarios = [
        {"name": name, "cov": [[1, r], [r, 1]], "rho": r}
        for name, r in (("none", 0), ("high", 0.8))
    ]
    keys = {"scenarios": scenarios, "exclude": [{"n": 5, "scenario": "high"}], "truth": "rho"}
    result = compare("average", generate="study.py:correlated", **keys)
    bias = rows(result, "measure == 'bias'")
    assert bias[["n", "scenario"]].to_numpy().tolist() == [[5, "none"], [20, "none"], [20, "high"]]
    assert_near(bias, 0)
    assert not result.warnings


def test_each_estimand_has_its_own_truth(compare):
    keys = {"vectorised": True, "replicates": 4000}
    result = compare("both", truth={"centre": 0, "spread": 1}, **keys)
    assert_near(rows(result, "estimand == 'centre' and measure in ['bias', 'mean_steps']"), 0)
    assert_near(rows(result, "estimand == 'spread' and measure == 'bias'"), [-1 / 5, -1 / 20])


def test_one_function_serves_several_methods(compare):
    methods = {str(by): {"function": "study.py:shrunk", "fixed": {"by": by}} for by in (1, 0.5)}
    gain = rows(compare(methods=methods), "method == '0.5' and measure == 'precision_gain'")
    assert gain["value"].tolist() == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("measure", "goal", "variance"),
    [("coverage", 0.004, 0.95 * 0.05), ("empirical_se", 0.005, 0.1), ("median_bias", 0.01, 0.314)],
)
def test_a_goal_may_name_any_measure(compare, measure, goal, variance):
    own = {measure: "study.py:median_bias"} if measure == "median_bias" else {}
    keys = {"grid": {"n": 5}, "vectorised": True, "block": 100, "measures": own}
    result = compare("average", replicates={"mcse": goal, "measures": [measure]}, **keys)
    found = rows(result, f"measure == '{measure}'").iloc[0]
    assert found["mcse"] <= goal
    # A resampled error gets a margin of 10%, and that of a median is itself rough.
    assert 0.8 < found["replicates"] / (variance / goal**2) < (2 if own else 1.35)


def test_an_axis_may_be_the_level_of_the_tests(compare):
    result = compare(
        "average", grid={"n": 5, "alpha": [0.01, 0.2]}, vectorised=True, replicates=9000
    )
    assert_near(rows(result, "measure == 'rejection'"), [0.01, 0.2])


def test_solve_finds_a_t_tests_sample_size(compare):
    def power(n):
        return stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, 0.4 * n**0.5)

    solve = {"axis": "n", "between": [5, 300], "measure": "rejection", "target": 0.8}
    keys = {"solve": solve, "grid": {"mean": [0.01, 0.4]}, "vectorised": True, "replicates": 4000}
    result = compare("average", **keys)
    never, found = result.tables["solutions"].to_dict("records")
    assert list(found)[:5] == ["mean", "method", "n", "low", "high"]
    assert (
        abs(found["n"] - optimize.brentq(lambda n: power(n) - 0.8, 5, 99)) < 3 * found["n_mcse"] < 3
    )
    assert np.isnan(never["n"])
    assert "No n between 5 and 300" in result.warnings[0]
    more = compare("one_sided", "average", **keys)
    assert computed(more)["average"] == 0
    assert_frame_equal(rows(more, "method == 'average'", "solutions"), result.tables["solutions"])


def test_memory_does_not_grow_with_the_replicates(compare):
    keys = {"vectorised": True, "grid": {"n": 1, "sd": list(range(1, 21))}, "fixed": {"by": 1}}
    compare("shrunk", **keys)
    tracemalloc.start()
    result = compare("shrunk", replicates=150_000, block=10_000, **keys)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16_000_000  # The estimates alone would take 24 MB.
    assert "estimates" not in result.tables


def test_other_rows_leave_a_claim_judged(compare, tmp_path):
    where = {"n": 5, "method": "average", "measure": "bias"}
    claim = {"claim": "bias", "published": "0.00", "input": "simulated"}
    compare("average", claims=[{**claim, "result": {"table": "performance", "where": where}}])

    def verdict(**keys):
        config = {"extends": str(tmp_path / "study.yaml"), **keys}
        return simlab.run(config, cache=False, quiet=True).claims["verdict"][0]

    median = {"median": f"{tmp_path / 'study.py'}:median"}
    assert verdict(methods=median, grid={"n": [3, 5]}) == verdict()
    assert verdict(fixed={"sd": 2}) != verdict()


@pytest.mark.parametrize(
    ("method", "keys", "words"),
    [
        ("misnamed", {}, "returns 'pval', which is only averaged"),
        ("average", {"fixed": {"sigma": 2}}, "No function takes sigma"),
        ("average", {"exclude": [{"n": 6}]}, "no cell matches"),
    ],
)
def test_a_likely_slip_is_pointed_out(compare, method, keys, words):
    assert words in " ".join(compare(method, **keys).warnings)


@pytest.mark.parametrize(
    ("methods", "keys", "words"),
    [
        (["average"], {"truth": "men", "fixed": {"mean": 1}}, "Did you mean 'mean'"),
        (["average"], {"truth": {"centre": 0}}, "average returns none"),
        (["both"], {}, "several estimands"),
        (["both"], {"truth": {"center": 0}}, "Did you mean 'centre'"),
        (["both", "average"], {"truth": None}, "average must name its estimands"),
        (["average"], {"reference": "avrage"}, "Did you mean 'average'"),
        (["shrunk"], {}, "shrunk cannot be called: missing a required argument: 'by'"),
        (["average"], {"replicates": {"mcse": 1, "measures": ["covrage"]}}, "'coverage'"),
        (["average"], {"grid": {"method": [1]}}, "name of a column"),
        (["average"], {"fixed": {"n": 3}}, "also an axis"),
        (["average"], {"alpha": 5}, "between 0 and 1"),
        (["average"], {"solve": {"axis": "n", "between": [5, 50], "target": 80}}, "is a rate"),
        (["average"], {"solve": {"axis": "m", "between": [5, 50], "target": 0.8}}, "takes 'm'"),
        (["median"], {"solve": {"axis": "n", "between": [5, 50], "target": 0.8}}, "'rejection'"),
    ],
)
def test_bad_input_is_refused_with_its_line_before_long(compare, methods, keys, words):
    with pytest.raises(simlab.InputError, match=f"study.yaml, line .*{words}"):
        compare(*methods, **{"replicates": 10**4 if "solve" in keys else 10**8, **keys})


def test_one_methods_strictness_about_warnings_reaches_no_other(compare):
    before = np.geterr()
    alone, beside = (
        compare(*others, "logarithm", cache=False).tables["warnings"] for others in ((), ["strict"])
    )
    assert_frame_equal(alone, beside)
    assert np.geterr() == before
