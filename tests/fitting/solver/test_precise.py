import numpy as np
import pytest
from numpy.polynomial import Polynomial

from simlab.fitting import fit

YEARS = np.arange(2005.0, 2021)
Y = (YEARS - 2010) ** 2 / 9 + np.random.default_rng(0).normal(size=16)


def polynomial(degree, x="x"):
    return "y ~ a0 + " + " + ".join(f"a{k}*{x}^{k}" for k in range(1, degree + 1))


@pytest.mark.parametrize(("degree", "shift"), [(3, 0), (4, 0), (5, 0), (8, 0), (5, 1.7e9)])
def test_raw_powers_give_the_curve_and_bands_of_centred_ones(degree, shift):
    x, new, weights = YEARS + shift, {"x": np.array([2006.5, 2021]) + shift}, 1 + YEARS % 3
    raw, centred = (
        fit(polynomial(degree, term), {"x": x, "y": Y}, weights=weights)
        for term in ("x", f"(x - {x[8]})")
    )
    assert raw.ok
    assert raw.fitted == pytest.approx(Polynomial.fit(x, Y, degree, w=weights**0.5)(x), abs=1e-6)
    assert raw.bands(new).to_frame().to_numpy() == pytest.approx(
        centred.bands(new).to_frame().to_numpy(), rel=1e-6
    )
    assert raw.t[f"a{degree}"] == pytest.approx(centred.t[f"a{degree}"], rel=1e-6)
    assert "The terms cancel" in str(raw)


def test_powers_of_a_function_and_groups():
    data = {"x": np.tile(YEARS, 2), "y": np.r_[Y, -Y], "g": np.repeat(["a", "b"], 16)}
    result = fit(polynomial(5, "log(x)"), data, group="g")
    expected = Polynomial.fit(np.log(YEARS), Y, 5)(np.log(YEARS))
    assert result.ok
    assert result.fitted == pytest.approx(np.r_[expected, -expected], abs=1e-6)


@pytest.mark.parametrize("extra", ["b*u + c*v + d*total", "b*log(u) + c*log(3*u) + d*u^0"])
def test_rounding_is_not_taken_for_a_further_column(extra):
    u, v = np.random.default_rng(1).uniform(1, 2, (2, 16)).round(1)
    data = {"x": YEARS, "y": Y, "u": u, "v": v, "total": (u + v).round(1)}
    result = fit(f"{polynomial(5)} + {extra}", data)
    own = [u, v] if "total" in extra else [np.log(u)]
    design = np.column_stack([np.vander((YEARS - 2012) / 8, 6), *own])
    assert result.rss == pytest.approx(np.linalg.lstsq(design, Y)[1][0])
    assert result.warnings[0].startswith("Redundant parameters:")
    assert np.isfinite(result.std_errors["a5"])
