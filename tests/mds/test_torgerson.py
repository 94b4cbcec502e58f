import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA

from simlab import mds
from simlab.errors import InputError
from simlab.mds import torgerson


def textbook_spectrum(D):
    centring = np.eye(len(D)) - 1 / len(D)
    values, vectors = np.linalg.eigh(-0.5 * centring @ D**2 @ centring)
    return values[::-1], vectors[:, ::-1]


@pytest.mark.parametrize("objects", [12, 320])
def test_euclidean_distances_give_the_principal_components(objects):
    X = np.random.default_rng(0).normal(size=(objects, 5))
    fit = mds.classical(squareform(pdist(X)), dims=3)
    np.testing.assert_allclose(abs(fit.coordinates), abs(PCA(3).fit_transform(X)), atol=1e-7)
    assert fit.euclidean
    assert not fit.warnings


@pytest.mark.parametrize("case", ["flat", "repeated", "noise", "line", "simplex"])
def test_large_matrices_match_the_dense_eigenvalues(case):
    rng = np.random.default_rng(1)
    D = squareform(
        {
            "flat": pdist(rng.normal(size=(529, 200))),
            "repeated": pdist(list(np.ndindex(23, 23)), "cityblock"),
            "noise": rng.random(529 * 528 // 2),
            "line": pdist(np.arange(529.0)[:, None]),
            "simplex": np.ones(529 * 528 // 2),
        }[case]
    )
    values = textbook_spectrum(D)[0]
    fit, whole = mds.classical(D), mds.classical(D, all_eigenvalues=True)
    np.testing.assert_allclose(fit.eigenvalues, values[:2], atol=1e-9 * values[0])
    np.testing.assert_allclose(whole.eigenvalues, values, atol=1e-8 * values[0])
    np.testing.assert_allclose(
        np.sum(fit.coordinates**2, axis=0), values[:2], atol=1e-4 * values[0]
    )
    assert fit.euclidean == whole.euclidean == (case not in ("repeated", "noise"))
    assert fit.explained is None


def test_shares_stay_below_one_when_eigenvalues_are_negative(cities):
    values = textbook_spectrum(cities)[0]
    fit = mds.classical(cities)
    assert values[:2].sum() / values.sum() > 1
    assert fit.explained == pytest.approx(values[:2].sum() / abs(values).sum())
    assert fit.explained < fit.explained_positive < 1
    assert "not Euclidean" in fit.warnings[0]


def test_dimensions_that_the_data_lack_are_zero_and_reported():
    fit = mds.classical(pdist([[0], [1], [3], [7]]), dims=3)
    assert not fit.coordinates[:, 1:].any()
    assert "span 1 of the 3" in fit.warnings[0]


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_a_correction_is_the_least_that_makes_the_data_euclidean(noisy, correction):
    pairs = squareform(noisy(10))
    fit = mds.classical(pairs, correction=correction)
    less = 0.999 * fit.constant
    short = pairs + less if correction == "cailliez" else np.sqrt(pairs**2 + 2 * less)
    assert fit.euclidean
    assert not mds.classical(short).euclidean


def test_missing_pairs_are_refused_by_name(cities):
    cities[1, 3] = cities[3, 1] = np.nan
    with pytest.raises(InputError, match="no value for 'B' and 'D'"):
        mds.classical(cities, labels="ABCDEFGHIJ")


def test_single_precision_distances_count_as_euclidean():
    D = pdist(np.random.default_rng(0).normal(size=(25, 4))).astype(np.float32)
    assert mds.classical(D).euclidean


@pytest.mark.parametrize("case", ["counts", "repeated", "line"])
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_single_precision_leaves_six_digits_in_any_units(monkeypatch, case, unit):
    monkeypatch.setattr(torgerson, "LARGE", 500)
    D = {
        "counts": pdist(np.random.default_rng(1).poisson(2, size=(529, 40)), "braycurtis"),
        "repeated": pdist(list(np.ndindex(23, 23))),
        "line": pdist(np.arange(529.0)[:, None]),
    }[case]
    values, vectors = textbook_spectrum(squareform(D))
    expected = pdist(vectors[:, :2] * np.sqrt(values[:2].clip(0)))
    fit = mds.classical(D * unit)
    np.testing.assert_allclose(fit.eigenvalues / unit**2, values[:2], atol=1e-6 * values[0])
    np.testing.assert_allclose(pdist(fit.coordinates / unit), expected, atol=5e-6 * expected.max())
    assert fit.euclidean == (case != "counts")
