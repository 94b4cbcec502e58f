import numpy as np
import pytest

from simlab.fitting import fit

X = np.linspace(1, 10, 25)
NOISE = np.random.default_rng(0).normal(0, 0.05, 25)


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("a*b*x", "a, b"),
        ("a*x + b*x", "a, b"),
        ("a*exp(c - b*x)", "a, c"),
        ("a*exp(-b*c*x)", "b, c"),
    ],
)
def test_redundant_parameters_are_named_and_get_no_errors(decay, formula, names):
    result = fit(f"y ~ {formula}", decay, rng=0)
    assert result.warnings[0].startswith(f"Redundant parameters: {names}.")
    assert ", ".join(k for k, error in result.std_errors.items() if np.isnan(error)) == names
    assert "Warning: Redundant" in str(result)


def test_the_rest_of_a_redundant_fit_keeps_its_errors(decay):
    full, plain = (fit(f, decay, rng=0) for f in ("y ~ a*exp(c - b*x)", "y ~ a*exp(-b*x)"))
    assert full.std_errors["b"] == pytest.approx(plain.std_errors["b"], rel=1e-6)
    assert full.aicc == pytest.approx(plain.aicc)


@pytest.mark.parametrize("seed", range(3))
def test_a_runaway_is_named_and_does_not_win_by_rounding(seed):
    # As b goes to zero this curve becomes a power law, which is all that these data show.
    data = {"x": X, "y": 2 * X**1.3 + 0.01 * X**2.5 + NOISE}
    limit = fit("y ~ a*x^c", data, rng=0)
    result = fit("y ~ a*(1 - exp(-b*x))^c", data, rng=seed)
    assert result.warnings[0].startswith("Parameters run away: a, b.")
    assert np.isnan(result.std_errors["a"])
    assert result.rss == pytest.approx(limit.rss, rel=1e-4)


def test_an_exact_limit_is_approached():
    result = fit("y ~ a*(1 - exp(-b*x))", {"x": X, "y": 2 * X}, rng=0)
    assert not result.ok
    assert result.rss < 1e-9


def test_an_exact_fit_is_a_plain_success():
    result = fit("y ~ a*exp(-b*x) + c", {"x": X, "y": 3 * np.exp(-0.3 * X)}, rng=0)
    assert result.ok
    assert result.parameters == pytest.approx({"a": 3, "b": 0.3, "c": 0}, abs=1e-12)


@pytest.mark.parametrize(("name", "bounds", "value"), [("b", (0.5, 1), 0.5), ("a", (None, 2), 2)])
def test_a_bound_that_binds_is_reported(decay, name, bounds, value):
    result = fit("y ~ a*exp(-b*x)", decay, bounds={name: bounds}, rng=0)
    held = fit("y ~ a*exp(-b*x)", decay, fixed={name: value}, rng=0)
    assert result.parameters == pytest.approx(held.parameters)
    assert result.std_errors == pytest.approx(held.std_errors, nan_ok=True)
    assert [warning[:19] for warning in result.warnings] == [f"{name} sits on its bound"]


def test_restarts_that_disagree_are_reported(decay):
    # So rugged in b that no two descents end in the same pit.
    warnings = fit("y ~ a*exp(-0.3*x) + sin(exp(x)*(1e6 + tanh(b)*1e5))", decay, rng=0).warnings
    assert any(warning.startswith("The restarts did not agree") for warning in warnings)


@pytest.mark.parametrize(
    ("formula", "y", "words"),
    [
        ("a/(x - b)", 1 / (X - 4.2), "infinity at x = 4.2"),
        ("a + b*(x > c)", (X > 4) + NOISE, "between two neighbouring rows: c"),
        ("a*exp(b*(x + 2000))", np.exp(X), "origin near the data"),
    ],
)
def test_other_doubts(formula, y, words):
    assert words in " ".join(fit(f"y ~ {formula}", {"x": X, "y": y}, rng=0).warnings)
