import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from simlab.fitting import compare, fit


def test_a_line_agrees_with_the_textbook(decay):
    x, y = decay.values()
    expected, result = stats.linregress(x, y), fit("y ~ a + b*x", decay, level=0.9)
    assert result.parameters == pytest.approx({"a": expected.intercept, "b": expected.slope})
    assert result.std_errors == pytest.approx(
        {"a": expected.intercept_stderr, "b": expected.stderr}
    )
    assert result.p_values["b"] == pytest.approx(expected.pvalue, rel=1e-8, abs=0)
    assert result.r_squared == pytest.approx(expected.rvalue**2)
    t = stats.t.ppf(0.95, 23)
    assert result.high["b"] == pytest.approx(expected.slope + t * expected.stderr)

    new = np.array([0.0, 5, 20])
    leverage = 1 / 25 + (new - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
    bands = result.bands({"x": new})
    assert bands.fitted == pytest.approx(result.predict({"x": new}))
    assert bands.high - bands.fitted == pytest.approx(t * result.rmse * np.sqrt(leverage))
    assert bands.fitted - bands.prediction_low == pytest.approx(
        t * result.rmse * np.sqrt(1 + leverage)
    )


@pytest.mark.parametrize("weights", ["1/sd^2", "w", "array"])
def test_weights_agree_with_curve_fit(decay, weights):
    x, y = decay.values()
    sd = 1 / x
    values, covariance = optimize.curve_fit(
        lambda x, a, b: a * np.exp(-b * x), x, y, [3, 0.3], sigma=sd, ftol=1e-14
    )
    data = decay | {"sd": sd, "w": x**2}
    result = fit(
        "y ~ a*exp(-b*x)",
        data,
        weights=x**2 if weights == "array" else weights,
        errors="ordinary",
        rng=0,
    )
    assert list(result.parameters.values()) == pytest.approx(values, rel=1e-6)
    assert result.covariance == pytest.approx(covariance, rel=1e-5)
    likelihood = stats.norm.logpdf(y, result.fitted, sd * np.sqrt(result.rss / 25)).sum()
    assert result.aicc == pytest.approx(-2 * likelihood + 2 * 3 + 2 * 3 * 4 / (25 - 3 - 1))


def test_sandwich_agrees_with_its_formula(decay):
    result = fit("y ~ a*exp(-b*x)", decay, errors="sandwich", rng=0)
    (a, b), x = result.parameters.values(), decay["x"]
    jacobian = np.column_stack([np.exp(-b * x), -a * x * np.exp(-b * x)])
    bread = np.linalg.inv(jacobian.T @ jacobian)
    meat = jacobian.T @ np.diag(result.residuals**2) @ jacobian
    assert result.covariance == pytest.approx(25 / 23 * bread @ meat @ bread)


def test_intervals_and_bands_cover():
    rng, x, hits = np.random.default_rng(1), np.linspace(1, 10, 12), []
    for _ in range(300):
        y = 3 * np.exp(-0.3 * x) + rng.normal(0, 0.05, 12)
        result, mean = (
            fit("y ~ a*exp(-b*x)", {"x": x, "y": y}, level=0.8, rng=rng),
            3 * np.exp(-1.2),
        )
        bands, new = result.bands({"x": 4}), mean + rng.normal(0, 0.05)
        hits.append(
            [
                result.low["b"] < 0.3 < result.high["b"],
                bands.low < mean < bands.high,
                bands.prediction_low < new < bands.prediction_high,
            ]
        )
    assert np.mean(hits, axis=0) == pytest.approx([0.8] * 3, abs=3 * np.sqrt(0.16 / 300))


def test_a_fixed_parameter_is_a_constant(decay):
    result = fit("y ~ a*exp(-b*x) + c", decay, fixed={"c": 0.1}, rng=0)
    expected = fit("y - 0.1 ~ a*exp(-b*x)", decay, rng=0)
    assert result.parameters == pytest.approx(expected.parameters | {"c": 0.1})
    assert result.std_errors == pytest.approx(expected.std_errors | {"c": np.nan}, nan_ok=True)
    assert (result.dof, result.ok) == (23, True)


@pytest.mark.parametrize(
    ("left", "inverse"),
    [
        ("log10(y)", lambda z, x: 10**z),
        ("1/y", lambda z, x: 1 / z),
        ("sqrt(y + 0.5)", lambda z, x: z**2 - 0.5),
        ("logit(y/4)", lambda z, x: 4 / (1 + np.exp(-z))),
        ("asin(sqrt(y/4))", lambda z, x: 4 * np.sin(z) ** 2),
        ("log(y/x)", lambda z, x: x * np.exp(z)),
    ],
)
def test_bands_return_to_the_scale_of_the_response(decay, left, inverse):
    result, new = fit(f"{left} ~ a + b*x", decay, rng=0), {"x": np.array([6.0, 8.0])}
    bands = result.bands(new)
    back = bands.untransformed(result.formula, new)
    assert back.fitted == pytest.approx(inverse(bands.fitted, new["x"]))
    ends = inverse(np.array([bands.low, bands.high]), new["x"])
    assert np.array([back.low, back.high]) == pytest.approx(np.sort(ends, axis=0))


def test_an_interval_across_a_pole_of_the_transform_has_no_end(decay):
    result, new = fit("1/y ~ a + b*x", decay), {"x": [2.5]}
    bands = result.bands(new)
    assert bands.prediction_low < 0 < bands.fitted
    back = bands.untransformed(result.formula, new)
    assert np.isnan(back.prediction_high)
    assert back.prediction_low == pytest.approx(1 / bands.prediction_high)


def test_results_keep_the_labels_of_a_data_frame(decay):
    data = pd.DataFrame(decay, index=[f"plot {k}" for k in range(25)])
    data.loc["plot 3", "y"] = np.nan
    result = compare(["y ~ a*exp(-b*x)"], data, rng=0).fits["y ~ a*exp(-b*x)"]
    assert result.to_frame()["estimate"].to_dict() == result.parameters
    assert result.residual_frame()["observed"].equals(data["y"].dropna())
    assert result.bands(data).to_frame().index.equals(data.index)
