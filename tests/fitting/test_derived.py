import numpy as np
import pytest

from simlab import datasets
from simlab.errors import InputError
from simlab.fitting import Formula, fit

DOSES = np.repeat([0, 1, 2, 4, 8, 16, 32, 64.0], 3)


def fitted(expression, truth, x=DOSES, left="y"):
    y = Formula(expression).evaluate(truth | {"x": x})
    y = y * np.random.default_rng(0).normal(1, 0.03, len(x))
    right = expression if left == "y" else f"log({expression})"
    return fit(f"{left} ~ {right}", {"x": x, "y": y}, rng=0)


def test_the_delta_method_is_the_error_of_a_reparametrised_fit(decay):
    derived = fit("y ~ a*exp(-b*x)", decay, rng=0).derive("h = log(2)/b").to_frame()
    direct = fit("y ~ a*0.5^(x/h)", decay, rng=0).to_frame()
    assert derived.loc["h"].to_dict() == pytest.approx(direct.loc["h", derived.columns].to_dict())


LOG_LOGISTIC = {"c": 1, "d": 9, "e": 8, "b": 2}


@pytest.mark.parametrize(
    ("expression", "truth", "algebra", "options"),
    [
        ("c + (d - c)/(1 + (x/e)^b)", LOG_LOGISTIC, "e*9^(1/b)", {}),
        ("c + (d - c)/(1 + (x/e)^b)", LOG_LOGISTIC, "e*9^(1/b)", {"left": "log(y)"}),
        ("d/(1 + (x/e)^b)", LOG_LOGISTIC, "e*9^(1/b)", {"left": "log(y)"}),
        ("d/(1 + (x/e)^b)", {"d": 9, "e": 8e-9, "b": 2}, "e*9^(1/b)", {"x": DOSES * 1e-9}),
        ("d*exp(-exp(b*(log(x) - log(e))))", LOG_LOGISTIC | {"e": 30}, "e*log(10)^(1/b)", {}),
        ("a*x/(k + x)", {"a": 5, "k": 3}, "9*k", {}),
        ("a/(1 + exp(-k*(x - m)))", {"a": 5, "k": 0.2, "m": 5}, "m + log(9)/k", {}),
        ("a/(1 + 10^(m - x))", {"a": 5, "m": -6}, "m + log10(9)", {"x": np.linspace(-9, -3, 20)}),
        ("a + (c - a)*exp(-k*x)", {"a": 5, "c": 1, "k": 0.1}, "log(10)/k", {}),
        ("a + b*min(x, c)", {"a": 2, "b": 0.2, "c": 20}, "0.9*c", {}),
    ],
)
def test_an_effective_dose_agrees_with_its_algebra(expression, truth, algebra, options):
    derived = fitted(expression, truth, **options).derive("ED90", f"exact={algebra}")
    table = derived.to_frame()
    assert list(table.loc["ED90"]) == pytest.approx(list(table.loc["exact"]), rel=1e-6, abs=0)
    assert derived.warnings == ()


def test_points_on_the_curve(decay):
    result = fit("y ~ a*exp(-b*x)", decay, rng=0)
    table = result.derive("y=y_at(4)", "x=x_at(1)", "z=log(a)/b", "back=x_at(y)").to_frame()
    assert table.loc["y", "high"] == pytest.approx(result.bands({"x": 4}).high)
    assert list(table.loc["x"]) == pytest.approx(list(table.loc["z"]), rel=1e-6)
    assert list(table.loc["back"]) == pytest.approx([4, 0, 4, 4], abs=1e-6)


def test_a_poorly_known_dose_keeps_a_positive_interval():
    y = 9 / (1 + (DOSES / 8) ** 0.7) + np.random.default_rng(0).normal(0, 1.2, len(DOSES))
    result = fit("y ~ d/(1 + (x/e)^b)", {"x": DOSES, "y": y}, rng=0)
    derived = result.derive("ED10", "plain=e/9^(1/b)", "logged=log(plain)")
    table = derived.to_frame()[["low", "high"]]
    assert table.loc["plain", "low"] < 0
    assert list(table.loc["ED10"]) == pytest.approx(np.exp(table.loc["logged"]).tolist(), rel=1e-5)
    assert "on the log scale" in derived.warnings[-1]


def test_ratios_between_groups():
    result = fit(
        "dry_matter ~ c + (d - c)/(1 + (dose/e)^b)",
        datasets.load("herbicide_simulated"),
        group="biotype",
        shared=["c", "d"],
        rng=0,
    )
    quantities = ("ED50", "r=e[resistant]/ED50['susceptible']", "g=log(r)", "span=d - c")
    table = result.derive(*quantities).to_frame()
    ratio, own = table.loc[("ED50", "resistant / susceptible")], table.loc[("r", "")]
    assert list(ratio[["estimate", "std_error"]]) == pytest.approx(list(own.iloc[:2]), rel=1e-6)
    ends = ["low", "high"]
    assert list(ratio[ends]) == pytest.approx(np.exp(table.loc[("g", ""), ends]).tolist(), rel=1e-6)
    assert ratio["low"] < 4 < ratio["high"]
    assert list(table.loc["span"].index) == [""]


def test_a_quantity_is_given_only_as_often_as_it_differs():
    weeds = datasets.load("herbicide_simulated").assign(run=[1, 2] * 32)
    formula = "dry_matter ~ (d + f*run)/(1 + (dose/e)^b)"
    result = fit(formula, weeds, group="biotype", shared=["d", "f", "b"], rng=0)
    table = result.derive("b", "ED50", "y_at(50)", "one=ED50[resistant]").to_frame()
    assert table.groupby("name").size().to_dict() == {"b": 1, "ED50": 3, "y_at(50)": 10, "one": 1}
    assert table.loc[("one", ""), "high"] == pytest.approx(result.high["e[resistant]"])


@pytest.mark.parametrize(
    ("formula", "quantity", "words", "exists"),
    [
        ("a + b*x", "ED50", "does not level off", False),
        ("a*exp(-b*x)", "x_at(-1)", "never gets there", False),
        ("a*exp(-b*x)", "ED99", "outside the data's range of x", True),
        ("a + b*x + sin(3*x)", "x_at(1)", "several crossings", True),
    ],
)
def test_a_doubtful_point_is_named(decay, formula, quantity, words, exists):
    derived = fit(f"y ~ {formula}", decay, rng=0).derive(quantity)
    assert [words in warning for warning in derived.warnings] == [True]
    assert np.isfinite(derived.to_frame().loc[quantity, "estimate"]) == exists


@pytest.mark.parametrize(
    ("quantity", "message"),
    [
        ("h=log(2)/k", "'k' is not a parameter"),
        ("h=ED(150)", "between 0 and 100"),
        ("h=b[x]", "'x' in b.x. is not a group"),
        ("h=", "must come before the end"),
        ("h=a=b", "NAME=expression"),
    ],
)
def test_bad_input(decay, quantity, message):
    with pytest.raises(InputError, match=message):
        fit("y ~ a*exp(-b*x)", decay, rng=0).derive(quantity)
