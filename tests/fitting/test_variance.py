import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from simlab.errors import InputError
from simlab.fitting import fit

GROWTH = "y ~ a*exp(b*x)"


def growth(rows, power, seed=0, floor=0.0):
    x = np.linspace(0, 10, rows)
    mean = 2 * np.exp(0.3 * x)
    sd = 0.1 * np.hypot(mean, floor) ** (power / 2)
    return {"x": x, "y": mean + sd * np.random.default_rng(seed).normal(size=rows)}


@pytest.mark.parametrize("errors", ["auto", "reweighted"])
@pytest.mark.parametrize("power", [-1, 1, 2])
def test_the_power_is_recovered(power, errors):
    result = fit(GROWTH, growth(1500, power), errors=errors, rng=0)
    assert result.variance.power == pytest.approx(power, abs=0.13)
    assert result.scaled_residuals.std() == pytest.approx(1, abs=0.03)
    assert result.ok
    assert f"mean^{result.variance.power:g}" in str(result)


def test_a_floor_of_noise_is_recovered():
    variance = fit(GROWTH, growth(2000, 2, floor=5), rng=0).variance
    assert 3 < variance.floor < 8
    assert variance.power == pytest.approx(2, abs=0.3)


def test_degrees_of_freedom_allow_for_the_power_and_the_floor_together():
    result = fit(GROWTH, growth(400, 2, floor=8), rng=0)
    law, means = result.variance, result.fitted
    sizes = np.hypot(means, law.floor)
    # The textbook form: each row's leverage in the regression of log variance on the law's slopes.
    slopes = np.column_stack([np.ones(400), np.log(sizes), (law.floor / sizes) ** 2])
    expected = np.sum(np.linalg.qr(slopes)[0][:, 1:] ** 2, axis=1)
    assert law.floor
    assert np.sum(law.leverage(means) ** 2, axis=0) == pytest.approx(expected, rel=0.2)


def test_auto_keeps_the_estimates_and_uses_the_textbook_covariance():
    data = growth(40, 2)
    auto, ordinary = (fit(GROWTH, data, errors=kind, rng=0) for kind in ("auto", "ordinary"))
    assert (auto.parameters, auto.rss) == (ordinary.parameters, ordinary.rss)
    jacobian = np.column_stack([auto.fitted / auto.parameters["a"], auto.fitted * data["x"]])
    variances = (auto.residuals / auto.scaled_residuals) ** 2
    hat = np.linalg.pinv(jacobian)
    assert auto.covariance == pytest.approx(hat @ np.diag(variances) @ hat.T)
    assert "reweighted" in auto.notes[0]


def test_constant_scatter_gets_the_ordinary_errors():
    data = growth(40, 0)
    auto, ordinary = (fit(GROWTH, data, errors=kind, rng=0) for kind in ("auto", "ordinary"))
    assert (auto.low, auto.notes) == (ordinary.low, ())


def test_a_reweighted_fit_is_the_weighted_fit_of_its_own_weights():
    data = growth(40, 2)
    result = fit(GROWTH, data, errors="reweighted", rng=0)
    sd = np.maximum(result.fitted, data["y"].min()) ** (result.variance.power / 2)
    values, _ = optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), *data.values(), [2, 0.3], sd)
    assert list(result.parameters.values()) == pytest.approx(values, rel=1e-5)


@pytest.mark.parametrize("errors", ["auto", "reweighted"])
def test_units_and_sign_change_nothing(errors):
    data = growth(30, 2)
    first, second = (
        fit(GROWTH, data | {"y": data["y"] * unit}, errors=errors, rng=0) for unit in (1, -1e-9)
    )
    assert second.variance.power == first.variance.power > 1
    assert second.high["b"] == pytest.approx(first.high["b"], rel=1e-6)


@pytest.mark.parametrize(("errors", "covers"), [("auto", True), ("ordinary", False)])
def test_intervals_cover_when_scatter_grows(errors, covers):
    x, rng, hits = np.linspace(1, 10, 24), np.random.default_rng(0), []
    for _ in range(300):
        result = fit("y ~ b*x^2", {"x": x, "y": x**2 * rng.normal(1, 0.1, 24)}, errors=errors)
        bands, new = result.bands({"x": 10}), 100 * rng.normal(1, 0.1)
        in_band = bands.prediction_low < new < bands.prediction_high
        hits.append([result.low["b"] < 1 < result.high["b"], in_band])
    assert list(np.mean(hits, axis=0) > 0.91) == [covers, covers]


def test_rows_that_are_zero_by_definition_do_not_set_the_power():
    x = np.repeat([0.0, 1, 2, 4, 8], 6)
    y = 10 * x / (2 + x) + (x > 0) * np.random.default_rng(0).normal(0, 0.3, 30)
    assert fit("y ~ a*x/(b + x)", {"x": x, "y": y}, rng=0).variance.power == 0


def test_a_logarithm_is_not_reweighted():
    assert fit("log(y) ~ a + b*x", growth(200, 0)).variance.power == 0
    with pytest.raises(InputError, match="logarithm"):
        fit("log(y) ~ a + b*x", growth(20, 0), errors="reweighted")


@pytest.mark.parametrize("weights", ["1/x^2", "w", "array", "1/y^2"])
def test_a_prediction_band_uses_its_own_rows_weight(weights):
    x = np.repeat([1.0, 3, 10, 30], 5)
    data = {"x": x, "y": x * np.random.default_rng(0).normal(2, 0.1, 20), "w": 1 / x**2}
    given = data["w"] if weights == "array" else weights
    result = fit("y ~ b*x", data, weights=given, errors="ordinary")
    new = np.array([1.0, 30])
    bands = result.bands({"x": new})
    sd = result.rmse * (bands.fitted if weights == "1/y^2" else new)
    expected = stats.t.ppf(0.975, 19) * np.hypot(sd, new * result.std_errors["b"])
    assert bands.prediction_high - bands.fitted == pytest.approx(expected)
    if weights == "w":
        assert result.bands({"x": new, "w": [4, 4]}).prediction_high == pytest.approx(
            result.bands({"x": new}, weights=4).prediction_high
        )


@pytest.mark.reference
@pytest.mark.parametrize("options", [{"weights": "1/Time^6"}, {}, {"errors": "reweighted"}])
def test_soybean_bands_follow_the_leaves(reference_data, options):
    data = pd.read_csv(reference_data / "field/soybean_growth.csv")
    bands = fit("weight ~ a/(1 + exp(-k*(Time - m)))", data, rng=0, **options).bands(data)
    inside = (bands.prediction_low < data["weight"]) & (data["weight"] < bands.prediction_high)
    assert 0.93 < inside.mean() < 0.97
    assert inside[data["Time"] == 84].sum() >= 15
    assert bands.prediction_high[data["Time"] == 14].max() < 0.3


def test_lack_of_fit_agrees_with_the_analysis_of_variance():
    x = np.repeat([1.0, 2, 3, 4, 5], 3)
    y = x + 0.1 * x**2 + np.random.default_rng(0).normal(0, 0.2, 15)
    result = fit("y ~ a + b*x", {"x": x, "y": y}, errors="ordinary")
    pure = 2 * y.reshape(5, 3).var(axis=1, ddof=1).sum()
    assert result.lack_of_fit() == pytest.approx(
        stats.f.sf((result.rss / pure - 1) * 10 / 3, 3, 10)
    )


@pytest.mark.parametrize("errors", ["auto", "reweighted"])
@pytest.mark.parametrize("sign", [1, -1])
def test_scatter_that_shrinks_towards_a_ceiling_is_followed(errors, sign):
    x = np.repeat([0.0, 10, 20, 40, 80, 160, 320, 640], 100)
    left = 10 + 90 / (1 + (x / 50) ** 2)
    inhibition = 100 - left * np.random.default_rng(0).normal(1, 0.1, len(x))
    curve = "y ~ c + (d - c)/(1 + (x/e)^b)"
    result = fit(curve, {"x": x, "y": sign * inhibition}, errors=errors, rng=0)
    sd = result.residuals / result.scaled_residuals
    assert sd == pytest.approx(0.1 * left, rel=0.25)
    assert result.variance.origin == pytest.approx(sign * 90, abs=1)
    assert "grows" not in result.notes[0]


def test_equal_groups_seldom_seem_to_differ_when_scatter_grows():
    x, rng = np.tile(np.linspace(1, 10, 12), 2), np.random.default_rng(0)
    data = {"x": x, "site": np.repeat(["A", "B"], 12)}
    p_values = [
        fit("y ~ a + b*x", data | {"y": y}, group="site").group_tests().p_values["(all)"]
        for y in (1 + 2 * x) * rng.normal(1, 0.12, (400, 24))
    ]
    assert 0.02 < np.mean(np.less(p_values, 0.05)) < 0.08
