import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

from simlab.errors import InputError
from simlab.spectra import calibrate, model_from_json, model_to_json, simulate_wheat, transfer
from simlab.spectra.metrics import rms


@pytest.fixture(scope="module")
def pair():
    """A model, and other samples on its instrument and on one with a shift, gain and baseline."""
    wheat = simulate_wheat(samples=580, points=71, errors=0, rng=0)
    X, y, axis = wheat.spectra, wheat.hardness, wheat.axis
    second = CubicSpline(axis, X, axis=1)(axis + 2) * np.linspace(0.9, 1.1, 71) + 0.03
    second += np.random.default_rng(0).normal(0, 2e-5, X.shape)
    return calibrate(X[:80], y[:80], axis=axis, rng=0).model, X[80:], second[80:], y[80:]


@pytest.mark.parametrize("given", [("master",), ("master", "reference"), ("reference",)])
def test_a_transfer_restores_the_error_and_says_what_it_is(given, pair):
    model, first, second, y = pair
    known = {"master": first[:30], "reference": y[:30]}
    moved = transfer(model, second[:30], **{key: known[key] for key in given})
    new = model_from_json(model_to_json(moved.model)).predict(second[30:])
    error, own = rms(new.values - y[30:]), rms(model.predict(first).values - y)
    assert rms(model.predict(second).values - y) > 3 * own
    assert error < (1.1 if "master" in given else 1.5) * own
    assert moved.rmse == pytest.approx(error, rel=0.25)
    assert np.mean((new.low <= y[30:]) & (y[30:] <= new.high)) > 0.9
    assert new.outside_model.mean() < 0.05


def test_slope_and_bias_are_the_least_squares_line(pair):
    model, _, second, y = pair
    old, moved = model.predict(second).values, transfer(model, second[:30], reference=y[:30])
    line = np.polyfit(old[:30], y[:30], 1)
    assert_allclose(moved.model.predict(second).values, np.polyval(line, old), atol=1e-6)
    assert moved.after[0] == pytest.approx(np.polyval(np.polyfit(old[1:30], y[1:30], 1), old[0]))


def test_similar_standards_give_no_slope(pair):
    model, _, second, y = pair
    middle = np.argsort(abs(y - y.mean()))[:20]
    assert transfer(model, second[middle], reference=y[middle]).slope == 1


def test_the_same_instrument_changes_nothing_and_transfers_chain(pair):
    model, first, second, _ = pair
    same = transfer(model, first[:20], master=first[:20]).model
    assert_allclose(same.predict(first).values, model.predict(first).values, atol=1e-9)
    moved = transfer(model, second[:30], master=first[:30]).model
    third = transfer(moved, second[30:60] + 0.1, master=second[30:60]).model
    assert_allclose(third.predict(second + 0.1).values, moved.predict(second).values, atol=1e-4)


def test_bad_standards_are_refused(pair):
    model, first, second, y = pair
    with pytest.raises(InputError, match="Give either"):
        transfer(model, second[:30])
    with pytest.raises(InputError, match="30 standards, but 20 master"):
        transfer(model, second[:30], master=first[:20])
    with pytest.raises(InputError, match="at least 3"):
        transfer(model, second[:2], reference=y[:2])


def test_too_many_standards_are_refused(pair):
    model, first, *_ = pair
    many = np.broadcast_to(first[0], (150_000, 71))
    with pytest.raises(InputError, match="limit is 10,000,000 values"):
        transfer(model, many, master=many)
