from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simlab
from simlab.figures.plots.sweep import quantile_plots

STUDY = """
def one(rng, n, lam):
    return {key: value[0] for key, value in many(rng, 1, n, lam).items()}

def many(rng, size, n, lam):
    centre = rng.normal(lam + 0.1, 1 / n**0.5, size)
    return {"centre": centre, "a": centre - n**-0.5, "b": centre + n**-0.5, "n": [n] * size}
"""


@pytest.fixture(params=["one", "many"])
def sweep(request, tmp_path):
    (tmp_path / "study.py").write_text(STUDY)
    config = {
        "experiment": "sweep",
        "function": f"{tmp_path / 'study.py'}:{request.param}",
        "vectorised": request.param == "many",
        "grid": {"n": [4, 100], "lambda": 2},
        "replicates": 3000,
    }
    return lambda **keys: simlab.run({**config, **keys}, quiet=True).tables


def test_the_summary_has_its_fixed_columns_and_no_draws_by_default(sweep):
    tables = sweep()
    assert list(tables) == ["summary"]
    assert " ".join(tables["summary"]) == "n lambda outcome mean sd mcse replicates failures"


def test_performance_agrees_with_theory(sweep):
    summary = sweep(truth={"centre": {"value": "lambda", "low": "a", "high": "b"}})["summary"]
    for row in summary.query("outcome == 'centre'").to_dict("records"):
        shift = 0.1 * row["n"] ** 0.5
        theory = {
            "bias": 0.1,
            "rmse": (0.01 + 1 / row["n"]) ** 0.5,
            "coverage": stats.norm.cdf(1 - shift) - stats.norm.cdf(-1 - shift),
        }
        for name, value in theory.items():
            assert abs(row[name] - value) < 4 * row[f"{name}_mcse"] < 0.05


def test_summaries_agree_with_the_kept_draws(sweep):
    tables = sweep(keep_draws=True, truth={"centre": 2}, quantiles=[0.1, 0.5])
    draws = tables["draws"].query("n == 4")
    assert draws["replicate"].tolist() == list(range(1, 3001))
    assert set(draws["n_outcome"]) == {4}
    x = draws["centre"].to_numpy()
    row, quantiles, bars = (
        tables[stem].query("n == 4 and outcome == 'centre'")
        for stem in ("summary", "quantiles", "histograms")
    )
    rmse = np.sqrt(np.mean((x - 2) ** 2))
    leave_one_out = np.sqrt((3000 * rmse**2 - (x - 2) ** 2) / 2999)
    found = row[["mean", "sd", "mcse", "rmse"]].iloc[0].tolist()
    assert found == pytest.approx([x.mean(), x.std(ddof=1), stats.sem(x), rmse], rel=1e-12)
    assert row["rmse_mcse"].item() == pytest.approx(leave_one_out.std() * 2999**0.5, rel=0.01)
    assert quantiles["value"].tolist() == np.quantile(x, [0.1, 0.5]).tolist()
    assert bars["count"].sum() == 3000
    assert row["mean"].item() == sweep()["summary"]["mean"][0]


@pytest.mark.parametrize("truth", [{"centr": 2}, {"centre": "lamda"}])
def test_a_misspelt_truth_stops_at_once(sweep, truth):
    with pytest.raises(simlab.InputError, match="Did you mean"):
        sweep(truth=truth, replicates=10**9)


def test_too_many_kept_draws_are_refused(sweep):
    with pytest.raises(simlab.InputError, match="limit of 20,000,000"):
        sweep(keep_draws=True, replicates=10**8)


def test_the_example_shows_that_skew_costs_coverage(cli):
    cli("run", "t_interval")
    summary = simlab.load("results/t_interval").tables["summary"]
    coverage = summary.query("outcome == 'estimate' and n == 10").set_index("skew")["coverage"]
    assert coverage[0] == pytest.approx(0.95, abs=0.015)
    assert coverage[1] < 0.92
    assert Path("results/t_interval/figures/estimate_heat_map.pdf").exists()


def test_quantiles_come_without_the_draws_and_with_the_errors_of_theory(sweep):
    tables = sweep(quantiles=[0.5, 0.9], grid={"n": 1, "lambda": 0}, replicates=10_000)
    assert list(tables) == ["summary", "quantiles"]
    found = tables["quantiles"].query("outcome == 'centre'")
    levels = found["quantile"].to_numpy()
    errors = np.sqrt(levels * (1 - levels) / 10_000) / stats.norm.pdf(stats.norm.ppf(levels))
    assert found["value_mcse"].tolist() == pytest.approx(errors, rel=0.25)
    assert (abs(found["value"] - stats.norm.ppf(levels, 0.1)) < 4 * errors).all()


def test_scenarios_are_crossed_with_the_grid_less_the_excluded_cells(sweep):
    scenarios = [{"name": "low", "lambda": 0}, {"name": "high", "lambda": 9}]
    keys = {"scenarios": scenarios, "exclude": [{"n": 4, "scenario": "high"}]}
    found = sweep(grid={"n": [4, 100]}, **keys)["summary"].query("outcome == 'centre'")
    assert found["scenario"].tolist() == ["low", "low", "high"]
    assert found["mean"].tolist() == pytest.approx([0.1, 0.1, 9.1], abs=0.04)


def test_quantiles_that_were_stored_without_errors_are_still_drawn():
    stored = pd.DataFrame({"n": [1, 2], "outcome": "y", "quantile": 0.5, "value": [3.0, 4.0]})
    assert [plot.name for plot in quantile_plots(stored, {})] == ["y_quantiles"]
