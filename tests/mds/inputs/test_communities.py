import numpy as np
import pytest
from scipy.spatial.distance import squareform

from simlab import mds
from simlab.errors import InputError
from simlab.mds.inputs import looks_like_community


@pytest.mark.parametrize(
    ("standardise", "by_vegan"),
    [
        ("sqrt", [0.5345749, 0.6633512, 0.7785665]),
        ("total", [0.3571429, 0.8516484, 0.9375]),
        ("hellinger", [0.4317245, 0.6632892, 0.8245349]),
        ("wisconsin", [0.8, 0.7555556, 0.7777778]),
        ("sqrt-wisconsin", [0.7254436, 0.5758256, 0.6516685]),
    ],
)
def test_abundances_are_scaled_as_rs_vegan_does(standardise, by_vegan):
    counts = np.array([[0, 4, 9, 1, 0], [2, 0, 30, 0, 0], [7, 1, 0, 5, 0]])
    D = mds.from_variables(counts, metric="bray-curtis", standardise=standardise)
    np.testing.assert_allclose(squareform(D), by_vegan, atol=1e-7)
    with pytest.raises(InputError, match="amounts of 0 or more"):
        mds.from_variables(counts - 1, standardise=standardise)


def test_measurements_beside_dummies_are_no_community():
    rng = np.random.default_rng(0)
    sparse = rng.poisson(0.7, size=(30, 8))
    assert looks_like_community(sparse)
    assert not looks_like_community(np.column_stack([sparse > 0, rng.uniform(300, 900, 30)]))
    assert not looks_like_community(sparse + 1)
    assert not looks_like_community(sparse - 1)
    income = rng.uniform(300, 900, 30) * (rng.random(30) < 0.7)
    assert not looks_like_community(np.column_stack([sparse > 0, income]))


def test_presences_and_rare_species_are_a_community_but_genotypes_are_not():
    rng = np.random.default_rng(0)
    assert looks_like_community(rng.binomial(1, 0.3, size=(40, 50)))
    assert looks_like_community(rng.poisson(np.geomspace(0.02, 2, 50), size=(40, 50)))
    assert not looks_like_community(rng.binomial(2, 0.3, size=(40, 50)))
