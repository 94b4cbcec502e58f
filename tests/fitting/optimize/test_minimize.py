import numpy as np
import pytest
from scipy import optimize

from simlab.errors import InputError, RunError
from simlab.fitting import least_squares, minimize


def rastrigin(x):
    return np.sum(x**2 - 10 * np.cos(2 * np.pi * x) + 10, axis=-1)


def eggholder(x):
    u, v = x[..., 0], x[..., 1] + 47
    return -v * np.sin(np.sqrt(np.abs(u / 2 + v))) - u * np.sin(np.sqrt(np.abs(u - v)))


@pytest.mark.parametrize(
    ("function", "bounds", "x"),
    [
        (rastrigin, [(-5, 4)] * 3, [0] * 3),
        (lambda x: optimize.rosen(x.T), [(-5, 10)] * 5, [1] * 5),
        (eggholder, [(-512, 512)] * 2, [512, 404.2318]),
        (lambda x: np.abs(x - 1).max(axis=-1), [(-5, 5)] * 8, [1] * 8),
        (lambda x: 1e-12 * rastrigin(x * 1e-9), [(-5e9, 4e9)] * 2, [0, 0]),
    ],
)
def test_known_minima(function, bounds, x):
    for seed in range(2):
        result = minimize(function, bounds, vectorised=True, rng=seed)
        assert result.converged
        assert result.x == pytest.approx(x, abs=1e-5 * np.ptp(bounds))
        assert result.fun == function(result.x[None])[0]


@pytest.mark.parametrize("method", ["auto", "contraction-expansion", "plain"])
def test_every_method(method):
    result = minimize(
        lambda x: (x[0] - 1) ** 2 + abs(x[1]), [(-3, 3), (0.5, 2)], method=method, rng=0
    )
    assert result.x == pytest.approx([1, 0.5], abs=1e-3)


def test_a_smooth_function_with_one_minimum_is_cheap():
    result = minimize(lambda x: np.sum((x - [1, 2, 7]) ** 2), [(-5, 5)] * 3, rng=0)
    assert result.converged
    assert result.x == pytest.approx([1, 2, 5], abs=1e-6)
    assert result.evaluations < 1000


def test_a_wide_box_costs_no_digits():
    result = minimize(lambda x: optimize.rosen(x.T), [(-1e3, 1e3)] * 2, vectorised=True, rng=0)
    assert result.x == pytest.approx([1, 1], abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_agreement_on_a_plateau_does_not_end_the_search(seed):
    def well(x):
        return np.minimum(np.sum((x - 0.3) ** 2, axis=-1), 0.03**2)

    assert minimize(well, [(0, 1)] * 2, vectorised=True, rng=seed).fun < 1e-12


def test_restarts_are_reported():
    result = minimize(rastrigin, [(-5, 4)] * 2, vectorised=True, restarts=60, rng=0)
    assert len(result.ends) >= 60
    assert result.values == pytest.approx(np.sort(rastrigin(result.ends)))
    assert result.agreed == pytest.approx(np.sum(result.values < 1e-9), abs=2)


def test_the_budget_is_spent_exactly_inside_the_box():
    seen = []

    def function(points):
        seen.extend(points)
        return rastrigin(points)

    options = {"vectorised": True, "max_evaluations": 3000, "stop_on_agreement": False, "rng": 0}
    result = minimize(function, [(-1, 2), (3, 3)], **options)
    assert len(seen) == result.evaluations == 3000
    assert (np.min(seen, axis=0) >= [-1, 3]).all()
    assert (np.max(seen, axis=0) <= [2, 3]).all()


def test_a_start_is_tried_and_nan_is_only_a_bad_point():
    def needle(x):
        return np.where(x[:, 0] < 0, np.nan, np.minimum(1, 1e7 * np.abs(x[:, 0] - 0.3)))

    assert minimize(needle, [(-1, 1)], vectorised=True, start=[0.3], rng=0).fun < 1e-6


def test_bad_input():
    with pytest.raises(InputError, match="low first"):
        minimize(rastrigin, [(1, 0)])
    with pytest.raises(InputError, match="finite"):
        minimize(rastrigin, [(0, np.inf)])
    with pytest.raises(InputError, match="within its bounds"):
        minimize(rastrigin, [(0, 1)], start=[2])
    with pytest.raises(InputError, match="one number for each point"):
        minimize(lambda x: x, [(0, 1)] * 2)
    with pytest.raises(RunError, match="no finite value"):
        minimize(lambda x: np.nan, [(0, 1)])


def test_many_small_problems_each_reach_their_own_optimum():
    rng, x = np.random.default_rng(0), np.linspace(0, 3, 12)
    y = np.exp(-rng.uniform(0.5, 2, (20, 1)) * x) + rng.normal(0, 0.03, (20, 12))
    found, rss = least_squares(
        lambda p, k: y[k] - p[:, :1] * np.exp(-p[:, 1:] * x), np.ones((20, 2))
    )
    for row, values, value in zip(y, found, rss, strict=True):
        peer = optimize.least_squares(lambda p, row=row: row - p[0] * np.exp(-p[1] * x), [1, 1])
        assert values == pytest.approx(peer.x, rel=1e-4)
        assert value == pytest.approx(2 * peer.cost)
