"""The search reaches the optimum that MINPACK finds when it is handed the truth."""

import math

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from simlab.fitting import Formula, fit
from simlab.fitting.formula.model import TreeModel
from simlab.fitting.projection import Projection, Sample

YEARS = np.arange(1950.0, 2024)
DOSES = np.repeat([0, *np.geomspace(1e-10, 1e-5, 9)], 3)
PEAKS = "a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/r)^2)"
HARD = [
    ("K/(1 + b*exp(-r*x))", {"K": 90, "b": 5e86, "r": 0.1}, YEARS),
    ("A*(1 + b*exp(-k*x))^(-1/v)", {"A": 9, "b": 1e215, "k": 0.25, "v": 2}, YEARS),
    ("a*exp(b*x)", {"a": 1e-260, "b": 0.3}, YEARS[-15:]),
    ("a + b*x + c*sin(2*pi*x/T + f)", {"a": 1, "b": 0.05, "c": 2, "T": 3.7, "f": 1}, YEARS),
    ("c + (d - c)/(1 + (x/e)^b)", {"c": 5, "d": 100, "e": 3e-8, "b": 0.7}, DOSES),
    (
        "c + a*exp(-((x - m)/s)^2)",
        {"c": 9, "a": 5, "m": 6562, "s": 0.5},
        np.arange(6400, 6700, 0.2),
    ),
    ("4*E*((s/x)^12 - (s/x)^6)", {"E": 2e-21, "s": 3.4e-10}, np.linspace(3.2e-10, 8e-10, 30)),
    ("a + b*min(x, c)", {"a": 3, "b": 0.03, "c": 135}, np.arange(0.0, 301, 10)),
    (PEAKS, {"a": 9, "m": 1980, "s": 8, "b": 5, "n": 1994, "r": 6}, YEARS),
]


@pytest.mark.parametrize(("expression", "truth", "x"), HARD, ids=[case[0] for case in HARD])
def test_hard_curves(noisy, expression, truth, x):
    for seed in range(3):
        data, rss = noisy(expression, truth, noise=0.01, seed=seed, x=x)
        result = fit(f"y ~ {expression}", data, rng=seed)
        assert result.ok
        assert result.rss <= rss * (1 + 1e-6)


def test_a_huge_offset_cannot_swallow_the_response(noisy):
    # At A = 1e140, y - A·exp(...) has lost y, and b = -A would leave no residual at all.
    expression = "b + A*exp(-exp(m*2.71828/A*(l - x) + 1))"
    truth, x = {"b": 3, "A": 6, "m": 0.011, "l": 240}, np.arange(0.0, 1500, 45)
    for seed in range(20):
        data, rss = noisy(expression, truth, seed=seed, x=x)
        assert fit(f"y ~ {expression}", data, rng=seed).rss == pytest.approx(rss, rel=1e-6)


def test_fringes_get_the_right_order(noisy):
    expression, truth = "a/(1 + F*sin(d/x)^2)", {"a": 0.92, "F": 0.6, "d": 14100}
    for seed in range(15, 25):
        data, rss = noisy(expression, truth, seed=seed, x=np.linspace(500, 900, 400))
        assert fit(f"y ~ {expression}", data, rng=seed).rss == pytest.approx(rss, rel=1e-6)


def test_cubic_trend_in_calendar_years_beside_a_season():
    t = (YEARS - 1980) / 10
    y = t**3 + np.sin(YEARS) + np.random.default_rng(0).normal(0, 0.1, len(t))
    formula = "y ~ a + b*x + c*x^2 + d*x^3 + g*sin(w*x + f)"
    raw, centred = (fit(formula, {"x": x, "y": y}, rng=0) for x in (YEARS, t))
    assert raw.rss == pytest.approx(centred.rss, rel=1e-6)
    assert raw.parameters["w"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("method", ["auto", "contraction-expansion", "plain"])
def test_every_method_fits_a_surface_with_zeros(noisy, method):
    d, p = map(np.ravel, np.meshgrid(np.linspace(0, 30, 12), [3.0, 10, 30]))
    data, rss = noisy("1 - a*d^b*p^(-c)", {"a": 0.7, "b": 0.5, "c": 0.5}, d=d, p=p)
    result = fit("y ~ 1 - a*d^b*p^(-c)", data, rng=0, method=method)
    assert result.rss == pytest.approx(rss, rel=1e-6)
    phases = {step.phase for step in result.trace}
    assert ("contraction" in phases) == (method != "auto")
    assert ("marquardt" in phases) == (method != "plain")
    assert (np.diff([step.best for step in result.trace]) <= 0).all()
    assert result.trace[-1].best == pytest.approx(rss, rel=1e-6)


def test_a_seed_repeats(decay):
    first, second = (fit("y ~ a*exp(-b*x^c)", decay, rng=5) for _ in range(2))
    assert (first.parameters, first.trace) == (second.parameters, second.trace)


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_units_change_nothing(decay, factor):
    base = fit("y ~ a*exp(-b*x)", decay, rng=0)
    scaled = fit("y ~ a*exp(-b*x)", {k: v * factor for k, v in decay.items()}, rng=0)
    assert scaled.parameters["b"] * factor == pytest.approx(base.parameters["b"], rel=1e-8)
    assert scaled.t == pytest.approx(base.t, rel=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_symmetric_answers_are_settled(noisy, seed):
    truth = {"a": 2, "w": 0.9, "f": -2}
    data, _ = noisy("a*sin(w*x + f)", truth, x=np.arange(60.0))
    assert fit("y ~ a*sin(w*x + f)", data, rng=seed).parameters == pytest.approx(truth, rel=0.02)
    truth = {"a": 5, "m": 20, "s": 9, "b": 9, "n": 45, "r": 4}
    data, _ = noisy(PEAKS, truth, noise=0.002, x=np.arange(60.0))
    assert fit(f"y ~ {PEAKS}", data, rng=seed).parameters == pytest.approx(truth, rel=0.02)


def test_a_start_chooses_between_equal_fits_but_cannot_mislead(noisy, decay):
    truth = {"a": 9, "m": 45, "s": 4, "b": 5, "n": 20, "r": 9}
    data, _ = noisy(PEAKS, truth, noise=0.002, x=np.arange(60.0))
    result = fit(f"y ~ {PEAKS}", data, rng=0, start={"m": 44, "s": 5, "n": 22, "r": 8})
    assert result.parameters == pytest.approx(truth, rel=0.02)
    misled = fit("y ~ a*exp(-b*x)", decay, rng=0, start={"b": -50})
    assert misled.parameters["b"] == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_bounded_linear_parameters_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(30, 4)) + 2 * rng.normal(size=(30, 1))
    y = columns @ rng.normal(size=4) + rng.normal(size=30)
    data = dict(zip("tuvw", columns.T, strict=True), y=y)
    result = fit("y ~ a*t + b*u + c*v + d*w", data, bounds=dict.fromkeys("abcd", (0, 0.8)))
    expected = lsq_linear(columns, y, bounds=(0, 0.8), method="bvls").x
    assert list(result.parameters.values()) == pytest.approx(expected, abs=1e-9)


def test_a_long_table_keeps_its_narrow_peak(noisy):
    expression = "c + b*x + a*exp(-((x - m)/s)^2)"
    truth = {"c": 10, "b": 0.05, "a": 50, "m": 6562.8, "s": 0.05}
    data, rss = noisy(expression, truth, noise=0.05, x=np.linspace(6400, 6700, 30_000))
    assert fit(f"y ~ {expression}", data, rng=0).rss == pytest.approx(rss, rel=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_a_peak_two_rows_wide_is_found(noisy, seed):
    expression = "c + b*x + a*exp(-((x - m)/s)^2)"
    truth = {"c": 5, "b": 0.001, "a": 12, "m": 6173.3, "s": 1}
    data, rss = noisy(expression, truth, noise=0.03, seed=seed, x=np.arange(10_000.0))
    assert fit(f"y ~ {expression}", data, rng=seed).rss <= rss * (1 + 1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_absorption_is_faster_than_elimination(noisy, seed):
    expression = "D*ke*ka*(exp(-ke*x) - exp(-ka*x))/(ka - ke)"
    truth = {"D": 100, "ke": 0.1, "ka": 1.5}
    data, _ = noisy(expression, truth, noise=0.002, x=np.geomspace(0.2, 24, 12))
    assert fit(f"y ~ {expression}", data, rng=seed).parameters == pytest.approx(truth, rel=0.02)


def test_a_function_that_cannot_be_read_is_not_taken_for_a_wave(noisy):
    data, rss = noisy("a/(1 + exp((m - x)/s))", {"a": 9, "m": 1990, "s": 8}, x=YEARS)
    result = fit(lambda x, a, m, s: a / (1 + np.exp((float(m) - x) / s)), data, rng=0)
    assert result.ok
    assert result.rss == pytest.approx(rss)


def with_numpy(x, a, b):
    decay = np.exp(-b * x)
    decay *= a
    return np.where(x > 0, decay, 0)


def with_a_loop(x, a, b=1.0):
    return [a * math.exp(-b * value) for value in x]


def changing_its_input(x, a, b):
    x = np.asarray(x)
    x *= -b
    return a * np.exp(x)


def test_a_function_may_look_across_rows(decay):
    result = fit(lambda x, a, b: a * np.exp(-b * x / np.max(x)), decay, rng=0)
    expected = fit("y ~ a*exp(-b*x/10)", decay, rng=0)
    assert result.parameters == pytest.approx(expected.parameters)


def accumulating(x, a, b):
    total = np.zeros(len(x))
    total += a * np.exp(-b * np.clip(x, 0, None))
    return total


def through_a_buffer(x, a, b):
    buffer = np.ones(len(x))
    np.exp(-b * x, out=buffer)
    return a * buffer


def for_one_number(x, a, b):
    return a * math.exp(-b * x)


def with_a_branch(x, a, b):
    return a * np.exp(-b * x) if x > 0 else a


@pytest.mark.parametrize(
    "function",
    [
        with_numpy,
        with_a_loop,
        changing_its_input,
        accumulating,
        through_a_buffer,
        for_one_number,
        with_a_branch,
    ],
)
def test_python_functions_agree_with_the_formula(decay, function):
    expected = fit("y ~ a*exp(-b*x)", decay, rng=0)
    result = fit(function, {"x": decay["x"], "z": decay["y"]}, response="z", rng=0)
    assert result.ok
    assert result.parameters == pytest.approx(expected.parameters, rel=1e-7)
    assert result.std_errors == pytest.approx(expected.std_errors, rel=1e-6)
    assert result.bands({"x": [2.5]}).high == pytest.approx(expected.bands({"x": [2.5]}).high)


def test_a_function_that_cannot_be_read_still_finds_a_period(noisy):
    def season(x, a, c, period, f):
        return a + c * np.sin(2 * np.pi * x / float(period) + f)

    truth = {"a": 1, "c": 2, "period": 4.3, "f": 1}
    data, rss = noisy("a + c*sin(2*pi*x/period + f)", truth, x=np.arange(150.0))
    result = fit(season, data, rng=0)
    assert result.rss == pytest.approx(rss, rel=1e-6)
    assert result.parameters == pytest.approx(truth, rel=0.05)


def test_peaks_far_outside_the_data_do_not_spoil_the_projection():
    peaks = Formula("c + " + " + ".join(f"a{k}*exp(-(x - m{k})^2)" for k in range(4)))
    model = TreeModel(peaks.right, [label for label in peaks.names if label != "x"])
    x = np.linspace(0, 10, 50)
    problem = Projection(model, Sample({"x": x}, np.sin(x), None), model.linear_parameters({}), {})
    with np.errstate(all="ignore"):
        sums = problem.evaluate(np.random.default_rng(0).uniform(-15, 25, (5000, 4)))
    assert sums.max() < 50 * np.sin(x).var() * (1 + 1e-6)
