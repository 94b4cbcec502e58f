import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simlab
from simlab import InputError
from simlab.performance import estimates

RSIMSUM = {
    "bias": "bias",
    "empse": "empirical_se",
    "mse": "mse",
    "modelse": "model_se",
    "relerror": "model_se_error",
    "relprec": "precision_gain",
    "cover": "coverage",
    "becover": "bias_eliminated_coverage",
    "power": "rejection",
}


@pytest.fixture
def rows():
    keys = pd.MultiIndex.from_product(
        [[50, 20], ["B", "A"], range(1, 61)], names=["n", "method", "replicate"]
    )
    rng = np.random.default_rng(0)
    shared = np.tile(rng.normal(size=60), 4)
    return keys.to_frame(index=False).assign(
        estimate=1 + shared + 0.1 * rng.normal(size=240), se=rng.uniform(0.8, 1.2, 240)
    )


def pick(table, **keys):
    (row,) = table[(table[list(keys)] == pd.Series(keys)).all(axis=1)].itertuples()
    return row


@pytest.mark.reference
def test_the_values_are_those_that_rsimsum_prints(reference_data):
    folder = reference_data / "performance"
    ours = simlab.performance(
        pd.read_csv(folder / "relhaz_estimates.csv"),
        estimate="theta",
        by=["n", "baseline"],
        replicate="dataset",
        truth=-0.5,
        reference="Cox",
    ).to_frame()
    printed = pd.read_csv(folder / "relhaz_printed.csv")
    both = ours.merge(printed.assign(measure=printed["measure"].map(RSIMSUM)))
    scale = np.where(both["measure"].isin(["model_se_error", "precision_gain"]), 100, 1)
    assert len(both) == 72
    assert (both["value"] * scale).to_numpy() == pytest.approx(both["published"], abs=5.1e-5)
    # Its other errors assume normal estimates.
    alike = both[both["measure"].isin(["bias", "mse", "model_se", "coverage", "rejection"])]
    assert alike["mcse"].to_numpy() == pytest.approx(alike["published_mcse"], abs=5.1e-5)


def test_methods_are_paired_by_replicate_whatever_the_order_and_the_gaps(rows):
    rows.loc[70, "estimate"] = np.nan
    rows = rows.drop(index=[3, 65]).sample(frac=1, random_state=1)
    result = simlab.performance(rows, by="n", truth=1, reference="B")
    wide = rows[rows["n"] == 50].pivot(index="replicate", columns="method", values="estimate")
    gaps = (wide["A"] - wide["B"]).dropna()
    found = pick(result.differences, n=50, measure="bias")
    assert (found.value, found.mcse) == pytest.approx((gaps.mean(), gaps.sem()))
    assert found.replicates == 57
    assert pick(result.to_frame(), n=50, method="A", measure="failures").value == 1 / 59


def test_rows_pair_by_order_only_if_the_methods_have_as_many(rows):
    unnamed = rows.drop(columns="replicate")
    named, ordered = (simlab.performance(each, by="n", truth=1) for each in (rows, unnamed))
    pd.testing.assert_frame_equal(named.differences, ordered.differences)
    assert simlab.performance(unnamed[1:], by="n", truth=1).differences.empty
    with pytest.raises(InputError, match="cannot be paired by order"):
        simlab.performance(unnamed[1:], by="n", truth=1, reference="A")


def _design(rng, sizes, order):
    """One method's rows in scenarios of these sizes, with outcomes that are no conditions."""
    table = pd.DataFrame({"effect": np.repeat(range(len(sizes)), sizes)})
    table["rep"] = table.groupby("effect").cumcount()
    if order == "cycles":
        table = table.sort_values("rep", kind="stable")
    elif order == "shuffled":
        table = table.sample(frac=1, random_state=rng)
    size = len(table)
    return table.assign(
        estimate=rng.normal(size=size),
        significant=rng.random(size) < 0.5,
        converged=rng.random(size) < 0.98,
        steps=rng.poisson(2, size),
        seconds=rng.exponential(0.02, size).round(2),
        message=np.where(np.isin(np.arange(size), rng.choice(size, 4)), "singular", None),
        batch=np.arange(size) // 10,
    )


@pytest.mark.parametrize(
    ("sizes", "order"),
    [
        ([3, 3], "blocks"),
        ([500, 100], "blocks"),
        ([20] * 50, "blocks"),
        ([100, 70, 95], "cycles"),
        ([100, 100], "shuffled"),
        ([100, 93, 98], "shuffled"),
    ],
)
def test_a_forgotten_condition_stops_the_analysis_until_it_is_named(sizes, order):
    table = _design(np.random.default_rng(1), sizes, order)
    with pytest.raises(InputError, match=r"differ in effect would be pooled.*`by`.*`pool`"):
        simlab.performance(table, truth=0)
    apart = simlab.performance(table, truth=0, by="effect").to_frame()
    assert apart.query("measure == 'bias'")["replicates"].tolist() == sizes
    pooled = simlab.performance(table, truth=0, pool="effect").to_frame()
    assert pooled.query("measure == 'bias'")["replicates"].tolist() == [sum(sizes)]


def test_a_condition_is_also_found_by_its_replicates_or_its_true_value(rows):
    with pytest.raises(InputError, match="differ in n would be pooled"):
        simlab.performance(rows, truth=1)
    with pytest.raises(InputError, match="differ in n would be pooled"):
        simlab.performance(rows.drop(columns="replicate"), truth="n")
    apart = simlab.performance(rows.rename(columns={"n": "truth"}), by="truth").to_frame()
    assert pick(apart, true_value=20, method="A", measure="bias").replicates == 60
    with pytest.raises(InputError, match=r"Rows 1 and 121 .* both replicate 1"):
        simlab.performance(rows.drop(columns="n"), truth=1)


def test_the_outcomes_of_one_scenario_are_not_taken_for_conditions():
    rng = np.random.default_rng(2)
    for size in rng.integers(10, 2000, 100):
        table = _design(rng, [size], "blocks")
        if table["significant"].mean() != 0.5:  # Nothing tells that from a shuffled design.
            assert simlab.performance(table, truth=0).warnings == ()


@pytest.mark.parametrize("answers", [("TRUE", "FALSE"), ("T", "F"), ("Yes", "No")])
def test_a_yes_or_no_in_words_is_no_condition(answers):
    rng = np.random.default_rng(4)
    table = {"estimate": rng.normal(size=999), "significant": rng.choice(answers, 999)}
    assert simlab.performance(table, truth=0).unused == ("significant",)


@pytest.mark.parametrize("name", ["simulation", "dataset"])
def test_a_few_simulations_are_conditions_and_many_are_replicates(name):
    estimate = np.random.default_rng(5).normal(size=200)
    with pytest.raises(InputError, match=f"differ in {name} would be pooled"):
        simlab.performance({"estimate": estimate, name: np.repeat([1, 2], 100)})
    assert simlab.performance({"estimate": estimate, name: [*range(100)] * 2}).unused == (name,)
    table = {"estimate": estimate, name: [*range(20)] * 10, "n": np.repeat(range(10), 20)}
    with pytest.raises(InputError, match="differ in n would be pooled"):
        simlab.performance(table)


def test_rates_that_never_varied_have_an_error_and_so_has_their_difference():
    table = {"method": ["A", "B"] * 96, "p_value": [0.001] * 192, "converged": [1] * 192}
    result = simlab.performance(table, means="converged")
    for found in (result.to_frame(), result.differences):
        errors = found.loc[found["measure"].isin(["rejection", "mean_converged"]), "mcse"]
        assert errors.to_numpy() == pytest.approx(np.sqrt(0.02 * 0.98 / 96))


def test_a_constant_or_shared_number_that_is_no_rate_has_no_error():
    rng = np.random.default_rng(3)
    shared = {"sign": [-1] * 50, "censored": rng.random(50), "flagged": rng.random(50) < 0.3}
    shared["huge"] = [1e300] * 50  # Too large to sum, though its difference is not.
    table = {"method": ["A", "B"] * 50} | {k: np.repeat(v, 2) for k, v in shared.items()}
    result = simlab.performance(table, means=list(shared))
    assert pick(result.to_frame(), method="A", measure="mean_sign").mcse == 0
    errors = result.differences.set_index("measure")["mcse"]
    assert errors["mean_sign"] == errors["mean_censored"] == 0 < errors["mean_flagged"]


def test_each_estimand_has_its_own_truth_and_t_intervals(rows):
    rows = rows.rename(columns={"n": "term"}).assign(true=rows["n"] / 50, dof=4)
    table = simlab.performance(rows, estimand="term", truth="true", df="dof").to_frame()
    own = rows[(rows["term"] == 20) & (rows["method"] == "A")]
    covered = abs(own["estimate"] - 0.4) <= stats.t.ppf(0.975, 4) * own["se"]
    assert pick(table, estimand=20, method="A", measure="coverage").value == pytest.approx(
        covered.mean()
    )
    assert "warnings" not in set(table["measure"])


def test_a_large_table_stores_a_sample_and_measures_everything(rows, monkeypatch):
    whole = simlab.performance(rows, by="n", truth=1)
    monkeypatch.setattr(estimates, "MOST_ESTIMATES", 100)
    monkeypatch.setattr(estimates, "sample_size", lambda groups: 10)
    large = simlab.performance(rows, by="n", truth=1)
    pd.testing.assert_frame_equal(large.to_frame(), whole.to_frame())
    assert (len(whole.tables["estimates"]), len(large.tables["first_estimates"])) == (240, 40)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_change_no_rate(rows, unit):
    scaled = rows.assign(estimate=rows["estimate"] * unit, se=rows["se"] * unit)
    plain, other = (
        simlab.performance(table, by="n", truth=truth).to_frame().set_index("measure")
        for table, truth in ((rows, 1), (scaled, unit))
    )
    rates = (["relative_bias", "model_se_error", "precision_gain", "coverage"], ["value", "mcse"])
    assert other.loc[rates].to_numpy() == pytest.approx(plain.loc[rates].to_numpy())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimate": "estimat"}, "Did you mean 'estimate'"),
        ({"reference": "C"}, "no method 'C'"),
        ({"p_value": "se", "se": "estimate"}, "must lie between 0 and 1"),
        ({"estimate": "se", "se": "se"}, "given twice"),
        ({"level": 95}, "level is 95"),
        ({"truth": np.nan}, "finite number"),
        ({"measures": {"median": lambda beta: 0}}, "takes: beta"),
    ],
)
def test_a_mistake_is_named(rows, options, message):
    with pytest.raises(InputError, match=message):
        simlab.performance(rows, by="n", **options)


def test_methods_side_by_side_and_brooms_names_give_the_same_tables(rows):
    expected = simlab.performance(rows, by="n", truth=1)
    broom = rows.rename(columns={"estimate": "Estimate", "se": "std.error", "method": "Method"})
    wide = rows.rename(columns={"estimate": "b", "se": "bse"}).pivot(
        index=["n", "replicate"], columns="method"
    )
    wide = wide.set_axis(map("".join, wide.columns), axis=1)[["bB", "bA", "bseA", "bseB"]]
    patterns = {"estimate": "b{method}", "se": "bse{method}"}
    for table, options in ((broom, {}), (wide.reset_index(), patterns)):
        found = simlab.performance(table, by="n", truth=1, **options)
        pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
        pd.testing.assert_frame_equal(found.differences, expected.differences)


def test_text_is_read_as_numbers_and_an_estimate_that_would_overflow_has_failed():
    rows = {"estimate": ["1", "NA", None, "3", "1e300"]}
    found = simlab.performance(rows, truth=0).to_frame().set_index("measure")["value"]
    assert (found["bias"], found["failures"]) == (2, 0.6)


def test_a_decision_between_0_and_1_is_refused(rows):
    with pytest.raises(InputError, match="A decision is 0 or 1"):
        simlab.performance(rows.assign(reject=0.03), by="n", truth=1)
