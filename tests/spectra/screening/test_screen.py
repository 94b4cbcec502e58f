import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import stdtrit

from simlab.errors import InputError
from simlab.spectra import cross_validate, mccv, screen, simulate_wheat
from simlab.spectra.pls.kernel import centre
from simlab.spectra.report import screening_reasons
from simlab.spectra.screening.ridge_suspects import ridge_suspects


def wheat(seed, errors=0):
    made = simulate_wheat(points=100, errors=errors, rng=seed)
    return made.spectra, made.hardness


def test_clean_sets_are_rarely_flagged():
    flags = [screen(*wheat(seed), models=100, rng=seed).flagged.sum() for seed in range(30)]
    assert np.mean(flags) <= 0.3


def check_detection(X, y, sets, errors=5):
    rng = np.random.default_rng(0)
    sd = cross_validate(X, y, components=15, folds="loo").rmse.min()
    before = screen(X, y, models=200, rng=rng).flagged
    for size, share in [(6, 0.85), (8, 0.95)]:
        found, others = [], []
        for _ in range(sets):
            rows, spoilt = rng.choice(len(y), errors, replace=False), y.copy()
            spoilt[rows] += size * sd * rng.choice([-1, 1], errors)
            screening = screen(X, spoilt, models=200, rng=rng)
            found.append(screening.reference_outliers[rows])
            others.append(np.delete(screening.flagged & ~before, rows).sum())
        assert np.mean(found) >= share
        assert np.mean(others) <= 1


def test_errors_planted_in_tecator_are_found(tecator):
    check_detection(*tecator, sets=4)


@pytest.mark.reference
@pytest.mark.parametrize(
    ("name", "response"),
    [("wheat_perten", "protein"), ("wheat_kalivas", "moisture"), ("gasoline", "octane")],
)
def test_errors_planted_in_other_real_sets_are_found(name, response, real):
    check_detection(*real(name, response), sets=5)


@pytest.mark.reference
def test_errors_in_a_small_set_do_not_hide_each_other(real):
    check_detection(*real("octane", "octane"), sets=40, errors=3)


def test_ridge_suspects_find_errors_that_all_lean_one_way():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 5)) @ rng.normal(size=(5, 60)) + rng.normal(0, 1e-3, (40, 60))
    y = X[:, 0] + rng.normal(0, 0.1, 40)
    y[:8] += 1
    suspects = ridge_suspects(centre(X), centre(y))
    assert suspects[:8].all()
    assert suspects[8:].sum() <= 2


@pytest.mark.reference
def test_the_odd_spectra_of_octane_are_the_six_with_alcohol(real):
    odd = screen(*real("octane", "octane"), rng=0).spectral_outliers
    assert (np.flatnonzero(odd) + 1).tolist() == [25, 26, 36, 37, 38, 39]


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-9, 1e9), (1e9, 1e-9)])
def test_the_rule_has_no_units(x_unit, y_unit):
    X, y = wheat(1, errors=7)
    X[3] += 0.3
    plain, scaled = screen(X, y, rng=1), screen((X + 2) * x_unit, (y - 80) * y_unit, rng=1)
    assert plain.reference_outliers.sum() >= 7
    assert_array_equal(scaled.reference_outliers, plain.reference_outliers)
    assert_array_equal(scaled.spectral_outliers, plain.spectral_outliers)
    assert_allclose(scaled.mean / y_unit, plain.mean, atol=1e-7)


@pytest.mark.parametrize("code", [-999, -999_999_999])
def test_gross_typing_errors_do_not_hide_a_small_one(code):
    X, y = wheat(2)
    y[[5, 6, 7]] = y[5] * 100, code, y[7] + 3.5
    screening = screen(X, y, rng=0)
    assert np.flatnonzero(screening.flagged).tolist() == [5, 6, 7]
    assert "above its prediction" in screening_reasons(screening)[5]
    assert "below its prediction" in screening_reasons(screening)[6]


@pytest.mark.parametrize("fault", ["spike", "offset", "percent", "blank", "cluster"])
def test_faulty_scans_are_found_and_blame_no_other_sample(fault):
    X, y = wheat(3)
    before = screen(X, y, rng=0).flagged
    rows = np.arange(10 if fault == "cluster" else 1)
    band = 0.1 * np.exp(-(((np.arange(100) - 20) / 4) ** 2))
    X[rows] = {
        "spike": X[rows] + 0.1 * (np.arange(100) == 40),
        "offset": X[rows] + 0.3,
        "percent": X[rows] * 100,
        "blank": 0,
        "cluster": X[rows] + band,
    }[fault]
    screening = screen(X, y, rng=0)
    assert_array_equal(np.flatnonzero(screening.spectral_outliers), rows)
    assert not np.delete(screening.flagged & ~before, rows).any()


def test_an_exact_fit_flags_no_rounding_error():
    rng = np.random.default_rng(0)
    amounts = rng.random((40, 3))
    screening = screen(amounts @ rng.random((3, 50)), amounts[:, 0], rng=0)
    assert (screening.components, screening.flagged.any()) == (3, False)


def test_fixed_limits_apply_to_plain_mccv_and_either_one_flags():
    X, y = wheat(4, errors=7)
    fixed = screen(X, y, components=6, mean_limit=1, std_limit=0.4, rng=0)
    assert_array_equal(fixed.flagged, (fixed.mean > 1) | (fixed.std > 0.4))
    assert_allclose(fixed.mean, mccv(X, y, components=6, rng=1).mean, atol=0.15)


def test_the_cutoff_is_students_t_at_bonferronis_level():
    assert screen(*wheat(0), rng=0).cutoff == pytest.approx(-stdtrit(64, 0.05 / 130), abs=0.002)


def test_bad_input_is_refused():
    X, y = wheat(0)
    gap = np.where(np.arange(100) == 7, np.nan, X)
    for arguments, message in [
        ((X, np.ones(65)), "nothing to predict"),
        ((np.ones_like(X), y), "Every spectrum is the same"),
        ((gap, y), r"X\[0, 7\] is nan"),
        ((X[:9], y[:9]), "at least 10"),
        ((X.T, y), "one spectrum a row"),
    ]:
        with pytest.raises(InputError, match=message):
            screen(*arguments)


def test_tecators_sound_values_are_cleared_and_the_curve_is_named(tecator):
    found = screen(*tecator, rng=0)
    assert not found.reference_outliers.any()
    assert found.cleared[[6, 43, 173]].all()
    assert found.confirmation.curved


@pytest.mark.parametrize(
    "response",
    [
        lambda z, noise: z + 0.3 * z**2 + 0.1 * noise,
        lambda z, noise: np.exp(0.6 * z) * (1 + 0.05 * noise),
        lambda z, noise: (z - z.min() + 0.3) * (1 + 0.08 * noise),
    ],
    ids=["quadratic", "exponential", "proportional"],
)
def test_curves_and_growing_noise_accuse_no_sound_value(response):
    rng, flags = np.random.default_rng(0), 0
    for _ in range(8):
        amounts = rng.normal(size=(65, 5))
        X = amounts @ rng.normal(size=(5, 30)) + 10 + rng.normal(0, 0.01, (65, 30))
        y = response(amounts[:, 0], rng.normal(size=65))
        flags += screen(X, y, models=100, rng=rng).reference_outliers.sum()
    assert flags / 8 <= 0.5


def test_an_error_that_hides_in_the_linear_misfit_is_found(tecator):
    X, y = tecator[0], tecator[1] + 8 * (np.arange(215) == 59)
    found = screen(X, y, models=100, rng=0)
    assert found.mean[59] < found.mean_limit[59]
    assert np.flatnonzero(found.reference_outliers).tolist() == [59]


def test_a_set_that_is_judged_in_parts_has_its_errors_found(monkeypatch):
    monkeypatch.setattr("simlab.spectra.screening.confirmation._MOST_ROWS", 110)
    made = simulate_wheat(samples=300, points=36, errors=0, rng=0)
    y, rows = made.hardness.copy(), [5, 120, 121, 299]
    y[rows] += [6, -6, 6, -6]
    found = screen(made.spectra, y, models=100, rng=0)
    assert found.reference_outliers.nonzero()[0].tolist() == rows
    assert_allclose(found.confirmation.errors[rows], [-6, 6, -6, 6], atol=1.5)


def test_a_value_that_dwarfs_the_others_is_flagged():
    X, y = wheat(0)
    y[3] = 3.4e38
    assert screen(X, y, models=100, rng=0).reference_outliers.nonzero()[0].tolist() == [3]
