import numpy as np
import pytest
from scipy.optimize import least_squares

from simlab.conformity import Surface, fit_surface, simulate_distances
from simlab.conformity.calibration import surface_formula
from simlab.conformity.calibration.surface import calibration_error, perturbed
from simlab.errors import InputError


def calibration(seed, steps=101):
    rng = np.random.default_rng(seed)
    lam = np.linspace(0, 1, steps)
    levels = [3, 5, 10, 15, 20, 25, 30]
    at_zero = [simulate_distances(p, 0, 30 * steps, rng=rng).reshape(steps, 30) for p in levels]
    d = np.concatenate([(1 - lam) ** 2 * draws.mean(axis=1) for draws in at_zero])
    return d, np.repeat(levels, steps).astype(float), np.tile(lam, 7)


@pytest.mark.parametrize("seed", range(20))
def test_the_refit_reaches_the_optimum_of_scipy_started_near_it(seed):
    d, p, lam = calibration(seed)
    surface, fitted = fit_surface(d, p, lam, rng=seed)
    peer = least_squares(
        lambda b: 1 - b[0] * d ** b[1] * p ** -b[2] - lam, [0.7, 0.5, 0.5], xtol=1e-14, ftol=1e-14
    )
    assert fitted.rss == pytest.approx(2 * peer.cost, rel=1e-9)
    np.testing.assert_allclose(list(surface.parameters.values()), peer.x, rtol=1e-5)


def test_standard_errors_match_the_scatter_over_repeated_calibrations():
    surface, fitted = fit_surface(*calibration(0), rng=0)
    repeats = []
    for seed in range(100, 180):
        d, p, lam = calibration(seed)
        repeats.append(
            least_squares(
                lambda b, d=d, p=p, lam=lam: 1 - b[0] * d ** b[1] * p ** -b[2] - lam,
                [0.7, 0.5, 0.5],
            ).x
        )
    a, b, c = np.transpose(repeats)
    np.testing.assert_allclose(list(fitted.std_errors.values()), np.std(repeats, axis=0), rtol=0.3)

    moved = [other.unclipped(10.0, 20) for other in perturbed(surface, fitted.covariance)]
    error = calibration_error(surface.unclipped(10.0, 20), moved)
    assert error == pytest.approx(np.std(1 - a * 10**b * 20**-c), rel=0.3)


def test_the_interval_covers_where_the_design_is_the_calibrations():
    surface, _ = fit_surface(*calibration(1), rng=1)
    low, high = surface.interval(simulate_distances(20, 0.6, 20_000, rng=2), 20)
    assert np.mean((low < 0.6) & (high > 0.6)) == pytest.approx(0.95, abs=0.01)


def test_a_surface_survives_saving_and_is_clipped_when_used():
    saved = Surface("1 - a*sqrt(d/p)", {"a": 0.7}, (3, 30), "known").to_json()
    surface = Surface.from_json(saved)
    np.testing.assert_allclose(surface.conformity([0, 5, 500], 20), [1, 0.65, 0])
    assert surface.covers(30) and not surface.covers(31)


@pytest.mark.parametrize("text", ["", "[]", '{"formula": "1 - a*d"}', "a,b\n1,2"])
def test_other_files_are_not_taken_for_a_surface(text):
    with pytest.raises(InputError, match=r"surface\.json"):
        Surface.from_json(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("powr", "Did you mean 'power'"),
        ("1 - a*p", "must hold the distance d"),
        ("1 - d/p", "a parameter to fit"),
        ("y ~ 1 - a*d", "right side"),
    ],
)
def test_a_formula_that_is_no_surface_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        surface_formula(text)
