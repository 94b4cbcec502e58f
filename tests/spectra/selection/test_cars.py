import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab.errors import InputError
from simlab.spectra import cars, cars_schedule, cross_validate


@pytest.mark.reference
@pytest.mark.parametrize("name", ["gasoline", "wheat_kalivas", "wheat_perten"])
def test_deterministic_cars_equals_libpls(name, real, golden):
    expected = golden("cars_libpls")["sets"][name]
    found = cars(*real(name, expected["response"]), components=10, resample=False)
    assert found.selected.tolist() == expected["selected_0based"]
    assert found.counts.tolist() == expected["n_vars_by_run"]
    assert found.best_run == expected["best_run_1based"]
    assert found.components == expected["components"]
    assert_allclose(found.rmsecv, expected["rmsecv_by_run"], atol=1e-9)


def test_the_schedule_falls_geometrically_from_all_to_two():
    assert cars_schedule(32, 5).tolist() == [32, 16, 8, 4, 2]
    assert cars_schedule(1401, 50)[19] == 110


@pytest.mark.parametrize(("n", "p"), [(30, 200), (150, 20), (301, 20)])
def test_resampled_cars_equals_a_literal_loop(n, p, mixtures, textbook):
    X, y = mixtures(n, p)
    found = cars(X, y, components=4, runs=15, folds=5, rng=3)
    rng, columns = np.random.default_rng(3), np.arange(p)
    for run, keep in enumerate([*found.schedule[1:], 2]):
        table, count = X[:, columns], min(4, len(columns))
        rows = rng.permutation(n)[: int(0.9 * n)]
        at = textbook(table[rows], y[rows], np.eye(len(columns) + 1, len(columns)), count)[-1]
        slopes = at[:-1] - at[-1]
        assert np.flatnonzero(found.coefficients[run]).tolist() == columns.tolist()
        assert_allclose(found.coefficients[run, columns], slopes, atol=1e-9)
        rmse = cross_validate(table, y, components=count, folds=5).rmse.min()
        assert found.rmsecv[run] == pytest.approx(rmse, rel=1e-9)
        strongest = np.sort(np.argsort(-np.abs(slopes))[:keep])
        weights = np.abs(slopes[strongest])
        columns = columns[strongest][rng.multinomial(p, weights / weights.sum()) > 0]


@pytest.mark.parametrize("resample", [True, False])
def test_units_and_constant_columns_leave_cars_sound(resample, mixtures):
    X, y = mixtures()
    X[:, 3] = 0.1
    plain = cars(X, y, components=6, resample=resample, rng=0)
    scaled = cars(X * 1e-9, y * 1e-9, components=6, resample=resample, rng=0)
    assert scaled.selected.tolist() == plain.selected.tolist()
    assert {15, 30} <= set(plain.selected) - {3}
    assert np.isfinite(plain.rmsecv).all()


def test_one_nan_is_refused_and_does_not_keep_everything(mixtures):
    X, y = mixtures()
    X[2, 5] = np.nan
    with pytest.raises(InputError, match=r"X\[2, 5\]"):
        cars(X, y, components=3)
