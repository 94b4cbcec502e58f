import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from simlab import datasets
from simlab.errors import InputError
from simlab.fitting import compare, fit

CURVE = "dry_matter ~ c + (d - c)/(1 + (dose/e)^b)"


@pytest.fixture
def weeds():
    return datasets.load("herbicide_simulated")


def test_groups_that_share_nothing_are_separate_fits(weeds):
    result = fit(CURVE, weeds, group="biotype", errors="ordinary", rng=0)
    for name, rows in weeds.groupby("biotype"):
        alone = fit(CURVE, rows, errors="ordinary", rng=0)
        own = result.to_frame().xs(name, level="group")
        assert own["estimate"].to_dict() == pytest.approx(alone.parameters)
        assert (own["std_error"] * alone.rmse / result.rmse).to_dict() == pytest.approx(
            alone.std_errors
        )
        assert result.predict(rows) == pytest.approx(alone.fitted)
    assert (result.dof, result.ok) == (56, True)
    assert pickle.loads(pickle.dumps(result)).predict(weeds) == pytest.approx(result.fitted)


def test_printed_tables_hide_no_column(weeds):
    result = fit(CURVE, weeds, group="biotype", rng=0)
    for table in (result, result.derive("ED50")):
        assert set(table.to_frame()) <= set(str(table).split())


def test_controls_under_their_own_label_are_refused_with_advice_that_works(weeds):
    options = {"group": "biotype", "shared": ["d"], "rng": 0}
    treated = weeds["dose"] > 0
    apart, joined = (
        weeds.assign(biotype=weeds["biotype"].where(treated, label))
        for label in ("control", "resistant")
    )
    with pytest.raises(InputError, match=r"'control' have the same dose.*untreated controls"):
        fit(CURVE, apart, **options)
    expected = fit(CURVE, weeds, **options).parameters
    assert fit(CURVE, joined, **options).parameters == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_group_that_does_not_respond_leaves_the_others_at_their_best(weeds, seed):
    flat = weeds["biotype"] == "resistant"
    weeds.loc[flat, "dry_matter"] = np.random.default_rng(seed).normal(3.8, 0.3, flat.sum())
    result = fit(CURVE, weeds, group="biotype", shared=["d"], errors="ordinary", rng=1)
    alone = fit(CURVE, weeds[~flat], fixed={"d": result.parameters["d"]}, rng=1)
    assert result.parameters["e[susceptible]"] == pytest.approx(alone.parameters["e"], rel=1e-3)
    doses = result.derive("ED50").to_frame().loc["ED50"]
    assert np.isfinite(doses.loc["susceptible", "low"])
    assert doses["estimate"].isna().equals(doses["low"].isna())


def opaque(dose, c, d, e, b):
    return np.array([c + (d - c) / (1 + (x / e) ** b) for x in dose.tolist()])


@pytest.mark.parametrize("shared", [["c", "d", "b"], ["e"]])
def test_shared_parameters_agree_with_curve_fit(weeds, shared):
    result = fit(CURVE, weeds, group="biotype", shared=shared, errors="ordinary", rng=0)

    def joint(_, *values):
        named = dict(zip(result.parameters, values, strict=True))
        c, d, e, b = (
            named[k] if k in shared else np.array([named[f"{k}[{g}]"] for g in weeds["biotype"]])
            for k in "cdeb"
        )
        return c + (d - c) / (1 + (weeds["dose"].to_numpy() / e) ** b)

    guess = [{"c": 0.5, "d": 4, "e": 60, "b": 2}[name[0]] for name in result.parameters]
    local = optimize.least_squares(lambda values: joint(None, *values) - weeds["dry_matter"], guess)
    assert result.rss <= 2 * local.cost * (1 + 1e-9)
    start = 1.05 * np.array(list(result.parameters.values()))
    values, covariance = optimize.curve_fit(joint, None, weeds["dry_matter"], start, ftol=1e-14)
    assert list(result.parameters.values()) == pytest.approx(values, rel=1e-4)
    assert result.covariance == pytest.approx(covariance, rel=1e-2, abs=1e-5)


def test_labels_and_functions_give_the_same_model_as_groups(weeds):
    options = {"fixed": {"c": 0.4, "b": 2}, "rng": 0}
    grouped = fit(CURVE, weeds, group="biotype", shared="d", **options)
    for test in ('biotype == "resistant"', "'susceptible' != Biotype"):
        typed = fit(CURVE.replace("/e", f"/(e + f*({test}))"), weeds, **options)
        assert typed.bands(weeds).high == pytest.approx(grouped.bands(weeds).high, rel=1e-6)
    called = fit(opaque, weeds, response="dry_matter", group="biotype", shared="d", **options)
    assert called.parameters == pytest.approx(grouped.parameters, rel=1e-5)


def test_the_tests_are_those_of_the_analysis_of_covariance():
    rng, x, group = np.random.default_rng(0), np.tile(np.arange(8.0), 3), np.repeat([1, 2, 10], 8)
    y = 0.1 * group + x + rng.normal(0, 0.5, 24)
    each, one = np.equal.outer(group, [1, 2, 10]), np.ones((24, 1))

    def p_value(*simpler):
        designs = (np.hstack(simpler), np.hstack([each, each * x[:, None]]))
        (small,), (full,) = (np.linalg.lstsq(design, y)[1] for design in designs)
        gained = 6 - designs[0].shape[1]
        return stats.f.sf((small - full) / gained / (full / 18), gained, 18)

    data = {"x": x, "y": y, "site": group}
    tests = fit("y ~ a + b*x", data, group="site", errors="ordinary").group_tests()
    same_slope = p_value(each, x[:, None])
    assert tests.p_values == pytest.approx(
        {"(all)": p_value(one, x[:, None]), "a": p_value(one, each * x[:, None]), "b": same_slope}
    )
    parallel = fit("y ~ a + b*x", data, group="site", shared="b", errors="ordinary")
    assert list(parallel.parameters) == ["a[1]", "a[2]", "a[10]", "b"]
    assert parallel.group_tests().p_values["b"] == pytest.approx(same_slope)


def test_a_group_without_its_own_control_borrows_it(weeds):
    rows = weeds[(weeds["biotype"] == "susceptible") | (weeds["dose"] == 160)]
    result = fit(CURVE, rows, group="biotype", shared=["c", "d", "b"], rng=0)
    assert result.ok
    assert result.low["e[resistant]"] < 120 < result.high["e[resistant]"]


def test_a_flat_group_is_named_and_spoils_no_other(weeds):
    weeds.loc[weeds["biotype"] == "resistant", "dry_matter"] = 4.0
    result = fit(CURVE, weeds, group="biotype", rng=0)
    assert "e[resistant]" in " ".join(result.warnings)
    derived = result.derive("ED50").to_frame().loc["ED50"]
    assert derived.loc["susceptible", "estimate"] == pytest.approx(30, rel=0.15)
    assert np.isnan(derived.loc["resistant", "std_error"])


def test_rows_without_a_label_are_dropped_and_so_are_empty_groups(weeds):
    extra = pd.DataFrame({"biotype": [None, "lost"], "dose": [1, 1], "dry_matter": [9, np.nan]})
    data = pd.concat([extra, weeds])
    result = compare([CURVE, "dry_matter ~ a + b*dose"], data, group="biotype", rng=0).fits[CURVE]
    assert result.dropped == 2
    assert result.parameters == pytest.approx(fit(CURVE, weeds, group="biotype", rng=0).parameters)
    with pytest.raises(InputError, match="No fitted row has 'lost' as biotype"):
        result.predict(extra)


def test_unequal_scatter_is_pointed_out():
    x, group = np.tile(np.arange(30.0), 2), np.repeat(["a", "b"], 30)
    noise = np.random.default_rng(0).normal(size=60)
    for factor, told in ((1, False), (4, True)):
        y = 50 + x + noise * np.where(group == "a", 1, factor)
        result = fit("y ~ a + b*x", {"x": x, "y": y, "g": group}, group="g")
        assert ("differ in scatter" in str(result)) == told


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (CURVE, {"group": "biotyp"}, "Did you mean 'biotype'"),
        (CURVE, {"group": "dose"}, "also a variable"),
        (CURVE, {"shared": "c"}, "Give a `group`"),
        (CURVE, {"group": "biotype", "shared": "k"}, "'k' is not a parameter"),
        (CURVE, {"group": "biotype", "shared": list("cdeb")}, "one curve"),
        (CURVE, {"group": "pot"}, "pot '0' has too few usable rows"),
        (CURVE, {"group": "year"}, "every usable row has '2020'"),
        ('dry_matter ~ a*dose + b*(biotype == "resistent")', {}, "Did you mean 'resistant'"),
        ('dry_matter ~ a*dose + b*(type == "resistant")', {}, "'type' is compared with a label"),
        ('dry_matter ~ a*dose + b*biotype == "resistant"', {}, "only a column can be compared"),
        ('dry_matter ~ a*biotype + b*(biotype == "resistant")', {}, "also use it as a number"),
    ],
)
def test_bad_input(weeds, formula, options, message):
    with pytest.raises(InputError, match=message):
        fit(formula, weeds.assign(pot=range(64), year=2020), rng=0, **options)


@pytest.mark.reference
def test_mustard_agrees_with_drc(reference_data):
    """drm with LL.4, then ED, EDcomp and anova. Its errors differ: they use the Hessian."""
    data = pd.read_csv(reference_data / "field/mustard_dose_response.csv")
    formula = "DryMatter ~ c + (d - c)/(1 + (Dose/e)^b)"
    options = {"group": "Herbicide", "errors": "ordinary", "rng": 0}
    derived = fit(formula, data, **options).derive("ED10", "ED50", "ED90").to_frame()
    for group, estimates, errors in [
        ("Bentazone", [19.0793, 29.2684, 44.8991], [2.5219, 2.2371, 4.9139]),
        ("Glyphosate", [27.6431, 62.0876, 139.4513], [6.1664, 6.6114, 37.5119]),
    ]:
        own = derived.xs(group, level="group")
        assert list(own["estimate"]) == pytest.approx(estimates, rel=1e-3)
        assert list(own["std_error"]) == pytest.approx(errors, rel=0.1)
    ratio = derived.loc[("ED50", "Bentazone / Glyphosate")]
    assert [ratio["estimate"], ratio["std_error"]] == pytest.approx([0.47141, 0.0618], rel=5e-3)
    shared = fit(formula, data, shared=["c", "d"], **options)
    assert shared.rss == pytest.approx(8.5114, abs=1e-4)
    assert shared.group_tests().p_values["c and d"] == pytest.approx(0.5588, abs=1e-3)
