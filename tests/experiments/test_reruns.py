"""The blind reruns: their functions against peers, and the slips that they find."""

import numpy as np
import pytest
from scipy import optimize, stats
from simlab.configs import brown_forsythe, lilliefors, morris

import simlab


def misses(result):
    claims = result.claims
    return claims.loc[claims["verdict"].isin(["close", "differs"]), "claim"].tolist()


def test_morris_comes_back_whole():
    assert simlab.run("morris", quiet=True).claims["verdict"].tolist() == ["reproduced"] * 40


def test_three_cells_of_brown_and_forsythe_are_off():
    """With equal sizes F* is F on fewer degrees of freedom, so it cannot reject more often."""
    assert misses(simlab.run("brown_forsythe", quiet=True)) == [
        "n 4 4 4 4; SD 1 2 2 3, alpha = 0.05, Welch",  # Printed as 4.7%, where it is 5.7%.
        *(f"n 11 11 11 11; SD 1 1 1 1, alpha = {alpha}, F*" for alpha in (0.05, 0.01)),
    ]


def test_one_row_of_lilliefors_is_high_and_its_correction_is_not():
    original, corrected = simlab.run("lilliefors", quiet=True).findings[-2:]
    assert original.count("together") == 1
    assert "n = 25 are high together" in original
    assert corrected.startswith("Dallal & Wilkinson (1986) agrees")


@pytest.mark.parametrize("model", ["exponential", "weibull", "cox"])
def test_the_survival_fits_maximise_the_textbook_likelihoods(model):
    time, event, x = data = morris.generate(np.random.default_rng(1), 80, 1.5, -0.5)

    def loss(values):
        beta, log_rate, shape = (*values, 1, 1)[:3]
        if model == "cox":
            return sum(np.log(np.exp(beta * x[time >= t]).sum()) for t in time[event]) - (
                beta * x @ event
            )
        rate = np.exp(log_rate + beta * x)
        return rate @ time**shape - event @ np.log(rate * shape * time ** (shape - 1))

    start = {"cox": [0], "exponential": [0, -2], "weibull": [0, -2, 1]}[model]
    best = optimize.minimize(loss, start, method="Nelder-Mead", tol=1e-10).x

    def slope(values):
        return optimize.approx_fprime(values, loss, 1e-5)

    hessian = np.atleast_2d(optimize.approx_fprime(best, slope, 1e-4))
    expected = {"estimate": best[0], "se": np.linalg.inv(hessian)[0, 0] ** 0.5}
    assert getattr(morris, model)(data) == pytest.approx(expected, rel=2e-3)


def test_the_tests_of_means_reject_as_scipys_do():
    rng, n = np.random.default_rng(2), np.array([5, 9])
    a, b = rng.normal(1, 3, (500, 5)), rng.normal(size=(500, 9))
    data = n, np.c_[a.mean(1), b.mean(1)], np.c_[a.var(1, ddof=1), b.var(1, ddof=1)]
    # For two groups, Welch's test and F* are both Welch's t test.
    for name, equal_var in {"anova": True, "welch": False, "brown_forsythe": False}.items():
        expected = stats.ttest_ind(a, b, axis=1, equal_var=equal_var).pvalue < 0.1
        assert getattr(brown_forsythe, name)(data, 0.1)["reject"].tolist() == expected.tolist()


def test_the_distance_is_scipys():
    found = lilliefors.distance(np.random.default_rng(3), 5, 12)["distance"]
    samples = stats.zscore(np.random.default_rng(3).normal(size=(5, 12)), axis=1, ddof=1)
    assert found == pytest.approx([stats.kstest(row, "norm").statistic for row in samples])
