"""NIST's certified nonlinear regressions, with no starts and no bounds."""

import json

import numpy as np
import pytest

from simlab.fitting import fit

pytestmark = pytest.mark.reference
NAMES = """Bennett5 BoxBOD Chwirut1 Chwirut2 DanWood ENSO Eckerle4 Gauss1 Gauss2 Gauss3 Hahn1 Kirby2
Lanczos1 Lanczos2 Lanczos3 MGH09 MGH10 MGH17 Misra1a Misra1b Misra1c Misra1d Nelson Rat42 Rat43
Roszman1 Thurber"""


@pytest.fixture(params=NAMES.split())
def problem(request, reference_data):
    folder = reference_data / "nist"
    facts = json.loads((folder / "problems.json").read_text(encoding="utf-8"))[request.param]
    data = np.genfromtxt(folder / f"{request.param}.csv", delimiter=",", names=True)
    return request.param, f"{facts['response']} ~ {facts['formula']}", data, facts


def test_certified_values(problem):
    name, formula, data, facts = problem
    # NIST lists ENSO's longer period first; simlab's fixed order is the rising one.
    numbers = [1, 2, 3, 7, 8, 9, 4, 5, 6] if name == "ENSO" else range(1, len(facts["start1"]) + 1)
    for seed in range(4):
        result = fit(formula, data, errors="ordinary", rng=seed)
        assert result.ok
        estimates = [result.parameters[f"b{k}"] for k in numbers]
        assert estimates == pytest.approx(facts["certified_values"], rel=1e-6, abs=0)
        if name != "Lanczos1":
            errors = [result.std_errors[f"b{k}"] for k in numbers]
            assert errors == pytest.approx(facts["certified_sd"], rel=1e-4, abs=0)


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_other_units(problem, factor):
    name, formula, data, facts = problem
    x, y = (1 if name == "ENSO" else factor), (1 if name == "Roszman1" else 1 / factor)
    result = fit(formula, {k: data[k] * (y if k == "y" else x) for k in data.dtype.names}, rng=0)
    rss = result.rss / (y**2 if facts["response"] == "y" else 1)
    assert rss == pytest.approx(facts["certified_rss"], rel=1e-6, abs=1e-20)
