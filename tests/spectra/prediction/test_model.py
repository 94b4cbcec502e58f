import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import savgol_filter

from simlab.errors import InputError
from simlab.spectra import Recipe, model_from_json, model_to_json, simulate_wheat
from simlab.spectra.calibration.fitted import Fitted

STORED = Path(__file__).parent / "stored"


def build(X, y, axis, *steps):
    recipe, rng = Recipe(preprocess=steps, select="cars", runs=15), np.random.default_rng(0)
    fitted = Fitted(X, y, axis, np.arange(len(y)), recipe, ["cars"], rng)
    fit = fitted.fits["cars"]
    expected = fit.intercept + fitted.training.X[:, fit.columns] @ fit.coefficients
    return fitted.model("cars", "y"), expected


@pytest.fixture(scope="module")
def wheat():
    made = simulate_wheat(samples=1080, points=71, errors=0, rng=0)
    return build(made.spectra[:80], made.hardness[:80], made.axis)[0], made.spectra[80:], made.axis


@pytest.mark.parametrize("steps", [(), ("snv", "d2"), ("range:860-1000", "msc", "autoscale")])
def test_a_saved_model_repeats_the_fitted_predictions(steps, tecator):
    X, y = tecator
    model, fitted = build(X, y, np.arange(850.0, 1050, 2), *steps)
    loaded = model_from_json(model_to_json(model))
    assert_allclose(loaded.predict(X).values, fitted, rtol=0, atol=1e-10)
    assert_allclose(loaded.predict(X[7]).values, fitted[7], rtol=0, atol=1e-10)
    assert_array_equal(loaded.predict(X).q, model.predict(X).q)


def test_the_exported_equation_works_without_simlab(tecator):
    X, y = tecator
    model, fitted = build(X, y, np.arange(850.0, 1050, 2), "d1:7")
    document = json.loads(model_to_json(model))
    equation = document["equation"]
    columns = [document["axis"].index(wavelength) for wavelength in equation["wavelengths"]]
    derivative = savgol_filter(X, 7, 2, deriv=1, delta=2)[:, columns]
    assert_allclose(
        equation["intercept"] + derivative @ equation["coefficients"], fitted, atol=1e-8
    )


def test_a_version_1_file_still_opens_and_predicts_the_same():
    """The stored files stand for users' models. Never write them again."""
    model = model_from_json((STORED / "model_v1.json").read_bytes())
    stored = json.loads((STORED / "model_v1_predictions.json").read_bytes())
    found = model.predict(stored["spectra"], axis=stored["axis"])
    assert len({type(step) for step in model.preprocessing.steps}) == 5
    assert_allclose(found.values, stored["prediction"], rtol=1e-10)
    assert_allclose([found.t2, found.q], [stored["t2"], stored["q"]], rtol=1e-7)
    assert found.outside_model.tolist() == stored["outside_model"]
    assert "95% intervals" in repr(found)
    assert "interval" not in repr(replace(model, interval=None).predict(stored["spectra"]))


@pytest.mark.parametrize("unit", [1, 1e-3, 0.7, 1e-9])
@pytest.mark.parametrize(("gap", "bridged"), [(3, True), (4, False)])
def test_version_1_filters_bridge_only_gaps_that_fit_in_a_window(gap, bridged, unit):
    axis = (unit * (1000 + np.r_[0:5, 4 + gap : 9 + gap])).tolist()
    document = {
        "format": "simlab-pls-model",
        "format_version": 1,
        "response": "y",
        "axis": axis,
        "preprocessing": [{"step": "savitzky_golay", "window": 3, "order": 0, "derivative": 0}],
        "equation": {"intercept": 0, "wavelengths": [axis[4]], "coefficients": [1]},
        "limits": {"t2": 1, "q": 1, "mean": axis, "rotations": [axis], "loadings": [axis]},
    }
    found = model_from_json(json.dumps(document)).predict(np.arange(10.0)).values
    assert_allclose(found, np.mean([3, 4, 5] if bridged else [2, 3, 4]))


def test_few_ordinary_spectra_fall_outside_and_faulty_ones_do(wheat):
    model, new, _ = wheat
    assert model.predict(new).outside_model.mean() < 0.04
    unused = np.isin(model.preprocessing.axis, model.equation.wavelengths, invert=True).argmax()
    faulty = [new[0] + 0.05 * (np.arange(71) == unused), new[1] + 0.2, 0 * new[2], 2 * new[3]]
    assert model.predict(faulty).outside_model.all()


def test_t2_of_the_training_spectra_averages_the_number_of_components(mixtures):
    X, y = mixtures()
    model, _ = build(X, y, np.arange(60.0))
    assert model.predict(X).t2.sum() / 39 == pytest.approx(len(model.limits.rotations))


def test_the_axis_may_be_reordered_or_rounded_but_not_cut_short(wheat):
    model, new, axis = wheat
    order = np.random.default_rng(0).permutation(71)
    found = model.predict(new[:, order], axis=axis[order] + 0.004)
    assert_array_equal(found.values, model.predict(new).values)
    with pytest.raises(InputError, match="70 points from 960"):
        model.predict(new[:, 1:], axis=axis[1:])
    with pytest.raises(InputError, match="70 columns"):
        model.predict(new[:, 1:])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format_version=3), "Upgrade simlab"),
        (lambda d: d.pop("format"), "not a simlab calibration"),
        (lambda d: d.pop("limits"), "lacks the key 'limits'"),
        (lambda d: d["equation"]["coefficients"].pop(), "shape"),
        (lambda d: d["equation"].update(intercept=None), "damaged"),
        (lambda d: d["equation"]["wavelengths"].__setitem__(0, 1.5), "uses a wavelength"),
        (lambda d: d["preprocessing"].append({"step": "wavelet"}), "'wavelet'"),
        (lambda d: d["preprocessing"][0].update(window=5.5), "damaged"),
        (lambda d: d.update(axis=3), "damaged"),
        (lambda d: d.update(about={"nested_rmse": "low"}), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(damage, message):
    document = json.loads((STORED / "model_v1.json").read_bytes())
    damage(document)
    with pytest.raises(InputError, match=message):
        model_from_json(json.dumps(document))


def test_blocks_of_rows_give_the_same_predictions(wheat, monkeypatch):
    model, X, axis = wheat
    whole = model.predict(X[:50], axis=axis + 1).to_frame()
    monkeypatch.setattr("simlab.spectra.folds._BLOCK_ROWS", 7)
    parts = model.predict(X[:50], axis=axis + 1).to_frame()
    assert_allclose(parts.astype(float), whole.astype(float), rtol=1e-9)


def test_a_data_frames_headers_give_the_order_of_its_wavelengths(wheat):
    model, X, axis = wheat
    table = pd.DataFrame(X[:5], columns=axis.astype(str))
    assert_allclose(model.predict(table.iloc[:, ::-1]).values, model.predict(X[:5]).values)
    assert_allclose(model.predict(pd.DataFrame(X[:5])).values, model.predict(X[:5]).values)


def test_a_model_without_wavelengths_takes_columns_by_position(tecator):
    X, y = tecator
    model, fitted = build(X, y, np.arange(100.0))
    assert_allclose(model.predict(pd.DataFrame(X, columns=range(99, -1, -1))).values, fitted)
