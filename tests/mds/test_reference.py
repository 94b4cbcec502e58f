"""The best of 20 starts of R's smacof, and R's cmdscale, on classic data."""

import json

import numpy as np
import pandas as pd
import pytest

from simlab import mds

pytestmark = pytest.mark.reference
FILES = {
    "eurodist": "eurodist",
    "ekman": "ekman_similarity",
    "morse": "morse",
    "wish": "wish_similarity",
}


@pytest.fixture(scope="module")
def golden(reference_data):
    return json.loads((reference_data / "mds/golden.json").read_text(encoding="utf-8"))


@pytest.fixture(params=FILES)
def case(request, reference_data, golden):
    table = pd.read_csv(reference_data / f"mds/{FILES[request.param]}.csv", index_col=0)
    return mds.prepare(table, level="ordinal").matrices[0], golden["mds"][request.param]


@pytest.mark.parametrize("model", ["ratio", "interval", "ordinal_primary", "ordinal_secondary"])
def test_stress_is_as_low_as_smacofs_best(case, model):
    D, expected = case[0], case[1][model]
    options = dict(zip(("level", "ties"), model.split("_"), strict=False))
    fit = mds.embed(D, **options, rng=0)
    assert fit.stress1 <= expected["stress1"] + 1e-5
    assert mds.assess(D, expected["points"], **options).stress1 == pytest.approx(
        expected["stress1"]
    )
    assert any("negative" in text for text in fit.warnings) == (expected["min_disparity"] < 0)
    assert not fit.collapsed


def test_classical_matches_cmdscale(case):
    D, expected = case[0], case[1]["classical"]
    fit = mds.classical(D)
    values = np.array(expected["eigenvalues"])
    np.testing.assert_allclose(fit.eigenvalues, values, atol=1e-9 * values[0])
    np.testing.assert_allclose(abs(fit.coordinates), np.abs(expected["points"]), rtol=1e-6)
    assert [fit.explained, fit.explained_positive] == pytest.approx(expected["gof"])
    constant = mds.classical(D, correction="cailliez").constant
    assert constant == pytest.approx(expected["cailliez_constant"])


@pytest.mark.parametrize("name", ["helm", "perception"])
@pytest.mark.parametrize("level", ["ratio", "interval", "ordinal"])
def test_indscal_matches_smacof(reference_data, golden, name, level):
    expected = golden["indscal"][name][level]
    rows = pd.read_csv(reference_data / f"mds/{name}_long.csv", dtype={"a": str, "b": str})
    matrices = [
        own.pivot(index="a", columns="b", values="dissimilarity").reindex(
            index=expected["objects"], columns=expected["objects"]
        )
        for _, own in rows.groupby("subject", sort=False)
    ]
    fit = mds.indscal(matrices, level=level, rng=0)
    assert fit.stress1 <= expected["stress"] + 1e-5
    np.testing.assert_allclose(fit.subject_weights, expected["weights"], atol=1e-4)
    np.testing.assert_allclose(abs(fit.coordinates), np.abs(expected["gspace"]), atol=1e-3)
