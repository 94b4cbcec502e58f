import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.performance.report import describe
from simlab.performance.words import printed


def study(shifts, *, size=400, seed=0, conditions=(1,), **options):
    """Methods on the same standard normal data, each off by its shift."""
    rng = np.random.default_rng(seed)
    parts = []
    for n in conditions:
        shared = rng.normal(size=size)
        for method, shift in shifts.items():
            estimate = shift + 0.8 * shared + 0.6 * rng.normal(size=size)
            parts.append(pd.DataFrame({"n": n, "method": method, "estimate": estimate, "se": 1.0}))
    return simlab.performance(pd.concat(parts), by="n", **{"truth": 0} | options)


@pytest.mark.parametrize(
    ("value", "mcse", "text"),
    [
        (0.04912, 0.0034, "0.049 (0.003)"),
        (0.7512, 0.0137, "0.751 (0.014)"),
        (-0.00001, 0.004, "0.000 (0.004)"),
        (-1234.5, 43, "−1234 (43)"),
        (3.21e-9, 4e-11, "3.21e-09 (4e-11)"),
        (0.5, np.nan, "0.500"),
    ],
)
def test_a_value_has_the_digits_of_its_error(value, mcse, text):
    assert printed(value, mcse) == text


def test_the_papers_table_has_methods_across_and_conditions_down():
    result = study({"B": 0, "A": 1}, conditions=(10, 20))
    table = result.table("bias")
    assert list(table) == ["measure", "n", "B", "A"]
    bias = result.to_frame().query("measure == 'bias' and method == 'A'")
    assert table["A"].tolist() == [f"{r.value:.2f} ({r.mcse:.2f})" for r in bias.itertuples()]
    with pytest.raises(simlab.InputError, match="Did you mean 'coverage'"):
        result.table("cover")


def test_the_words_tell_real_differences_from_monte_carlo_error():
    parts = describe(study({"Low": -1, "Fair": 0, "Twin": -1}))
    size, bias, coverage, model_se, _, fair, twin, _, failures = parts["findings"]
    for finding in (bias, coverage, size):
        assert "by more than Monte Carlo error for Low and Twin, but not for Fair." in finding
    assert model_se.endswith("by no more than Monte Carlo error.")
    # Fair has less bias than Low, so "a higher bias" would mislead.
    assert "Its mean estimate is higher by" in fair
    assert twin.startswith("Twin differs from Low by no more than Monte Carlo error")
    assert failures == "No method failed in any replicate."
    assert parts["captions"]["comparison"].endswith("No method failed.")


def test_chance_seldom_makes_a_finding():
    studies = (study({"A": 0, "B": 0}, seed=seed, conditions=range(3)) for seed in range(30))
    alarms = ["by more than" in " ".join(describe(each)["findings"]) for each in studies]
    assert sum(alarms) <= 4


def test_the_report_has_the_parts_that_the_guidelines_ask_for():
    methods = describe(study({"A": 0, "B": 0}), aim="To see.")["methods"]
    assert [part.partition(".")[0] for part in methods.split("\n\n")] == [
        "Aims",
        "Data generation",
        "Estimands",
        "Methods",
        "Performance measures",
        "Replicates",
        "Failures",
    ]
    assert "0.011 for a coverage of 0.95" in methods


def test_failures_and_wild_estimates_are_told():
    rng = np.random.default_rng(0)
    fragile = np.where(np.arange(500) < 50, np.nan, rng.normal(size=500))
    rows = {
        "method": np.repeat(["Fragile", "Wild", "Broken"], 500),
        "estimate": np.concatenate([fragile, rng.standard_cauchy(500), np.full(500, np.nan)]),
    }
    parts = describe(simlab.performance(rows, truth=0))
    assert parts["tables"]["comparison"].iloc[-1].tolist() == [
        "Failures",
        "50 of 500",
        "0 of 500",
        "500 of 500",
    ]
    broken, fragile, wild = parts["warnings"]
    assert fragile.startswith("Fragile failed in 10.0%")
    assert broken.startswith("Broken failed in 100.0%")
    assert "dominate the results of Wild." in wild


def test_a_real_but_tiny_difference_is_called_slight():
    estimates = np.random.default_rng(0).normal(size=500)
    rows = {
        "method": np.repeat(["A", "B"], 500),
        "estimate": np.append(estimates, estimates + 0.01),
    }
    findings = " ".join(describe(simlab.performance(rows, truth=0))["findings"])
    assert "In mean estimate the difference is real but slight." in findings


def test_each_condition_is_held_to_its_own_level():
    p = (np.arange(2000) + 0.5) / 2000
    rows = pd.concat(
        pd.DataFrame({"size": size, "method": method, "p_value": p * factor})
        for size in (0.01, 0.1)
        for method, factor in (("Exact", 1), ("Liberal", 0.5))
    )
    result = simlab.performance(rows, by="size", alpha="size", truth=0)
    rates = result.to_frame().query("measure == 'rejection'")["value"]
    assert rates.tolist() == pytest.approx([0.01, 0.02, 0.1, 0.2])
    assert "for Liberal, but not for Exact" in describe(result)["findings"][0]


def test_a_rate_has_the_bounds_that_its_failures_allow():
    result = simlab.performance({"estimate": [0, 0, 0, 9, np.nan], "se": [1] * 5}, truth=0)
    coverage = result.to_frame().set_index("measure").loc["coverage"]
    assert coverage[["value", "value_min", "value_max"]].tolist() == pytest.approx([0.75, 0.6, 0.8])
    assert "could be anything from 0.600 to 0.800" in describe(result)["warnings"][0]
