import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter

from simlab.spectra import Recipe, calibrate, model_from_json, model_to_json, simulate_wheat
from simlab.spectra.calibration.nested import outer_fold
from simlab.spectra.metrics import rms


@pytest.fixture(scope="module")
def meat(tecator):
    """Tecator's own calibration samples, and the samples that it keeps for a test."""
    X, y = tecator
    return calibrate(X[:172], y[:172], axis=np.arange(850.0, 1050, 2), rng=0), X[172:], y[172:]


def test_a_curved_response_is_predicted_far_better_than_by_pls(meat):
    run, X, y = meat
    plain = run.fitted.predict(X)["none"]
    assert rms(run.model.predict(X).values - y) < 0.3 * rms(plain - y)
    assert run.trained.all()


def test_the_saved_average_works_without_simlab(meat):
    run, X, _ = meat
    text = model_to_json(run.model)
    document, total = json.loads(text), 0

    def preprocess(spectra, steps):
        for step in steps:
            if step["step"] == "snv":
                spectra = ((spectra.T - spectra.mean(axis=1)) / spectra.std(axis=1, ddof=1)).T
            else:
                spectra = savgol_filter(spectra, step["window"], 2, step["derivative"], delta=2)
        return spectra

    for member in document["members"]:
        new = preprocess(X, member["preprocessing"])
        held, kernel = (
            preprocess(np.array(document["spectra"]), member["preprocessing"]),
            member["kernel"],
        )
        squares = ((new[:, None] - held) ** 2).sum(axis=2)
        values = (np.exp(-kernel["gamma"] * squares) - 1) @ kernel["coefficients"]
        total += member["weight"] * (kernel["intercept"] + values)
    assert document["format_version"] == 2
    assert_allclose(total, run.model.predict(X).values, atol=1e-5)
    assert_allclose(model_from_json(text).predict(X).high, run.model.predict(X).high, rtol=1e-12)


def test_no_choice_sees_the_held_out_responses(mixtures):
    X, y = mixtures()
    fixed = {"axis": np.arange(60.0), "groups": np.arange(40), "fold": np.arange(40) % 10}
    fixed |= {"recipe": Recipe(), "selectors": ["auto"], "split": "none", "test_fraction": 0.2}
    before = outer_fold(np.random.default_rng(0), 0, X=X, y=y, **fixed)["auto"]
    y[::10] += 100
    assert_allclose(outer_fold(np.random.default_rng(0), 0, X=X, y=y, **fixed)["auto"], before)


def test_the_nested_error_and_the_intervals_hold_on_new_samples():
    wheat = simulate_wheat(samples=2200, points=36, errors=0, rng=0)
    X, y = wheat.spectra, wheat.hardness
    run = calibrate(X[:200], y[:200], rng=0)
    new = run.model.predict(X[200:])
    assert run.nested_rmse == pytest.approx(rms(new.values - y[200:]), rel=0.2)
    assert 0.92 <= np.mean((new.low <= y[200:]) & (y[200:] <= new.high)) <= 0.98


def test_units_change_no_prediction(mixtures):
    X, y = mixtures(n=45, p=30)
    plain, other = calibrate(X, y, rng=0), calibrate(X * 1e-9, y * 1e9, rng=0)
    assert_allclose(other.nested["auto"] / 1e9, plain.nested["auto"], atol=1e-4)


def test_the_plain_equation_can_be_saved_instead(mixtures):
    run = calibrate(*mixtures(n=45, p=30), save="pls", rng=0)
    document = json.loads(model_to_json(run.model))
    assert (document["format_version"], "spectra" in document) == (1, False)
    assert len(document["equation"]["coefficients"]) == 30
    assert run.nested_rmse == run.full_nested_rmse


def test_a_fault_that_spoils_only_some_members_is_marked(meat):
    run, X, _ = meat
    sound, doubled = run.model.predict(X), run.model.predict(2 * X)
    spoilt = (doubled.values < sound.low) | (doubled.values > sound.high)
    assert spoilt.any()
    assert doubled.outside_model[spoilt].all()
    assert sound.outside_model.mean() < 0.15
