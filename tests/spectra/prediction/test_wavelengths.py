import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simlab.errors import InputError
from simlab.spectra import Recipe, simulate_wheat
from simlab.spectra.calibration.fitted import Fitted

FINE = simulate_wheat(samples=60, points=701, errors=0, rng=0)
OWN = slice(20, -20, 5)


def model(*steps):
    recipe = Recipe(preprocess=steps, select="none", components=6)
    data = FINE.spectra[:, OWN], FINE.hardness, FINE.axis[OWN], np.arange(60)
    return Fitted(*data, recipe, ["none"], None).model("none", "y")


def predict(fitted, columns):
    return fitted.predict(FINE.spectra[:, columns], axis=FINE.axis[columns])


def test_extra_wavelengths_are_ignored():
    found = predict(model("snv"), slice(None))
    assert_array_equal(found.values, predict(model("snv"), OWN).values)
    assert "does not use 568" in found.note


@pytest.mark.parametrize("columns", [slice(2, None, 5), slice(21, -19, 5), slice(None, None, -3)])
def test_another_grid_is_interpolated(columns):
    found = predict(model(), columns)
    assert_allclose(found.values, predict(model(), OWN).values, atol=0.1)
    assert "interpolated" in found.note


@pytest.mark.parametrize("columns", [slice(25, None), np.r_[:300, 340:701]])
def test_wavelengths_are_never_guessed(columns):
    with pytest.raises(InputError, match="would be guessed"):
        predict(model(), columns)


def test_only_the_wavelengths_that_the_model_uses_are_needed():
    inner, part = model("range:1100-1400", "snv"), slice(150, 451, 5)
    assert_array_equal(predict(inner, part).values, predict(inner, OWN).values)
    with pytest.raises(InputError, match="would be guessed"):
        predict(model("snv", "range:1100-1400"), part)
