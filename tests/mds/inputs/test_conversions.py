import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import nan_euclidean_distances

from simlab import mds
from simlab.errors import InputError


def test_covariances_become_the_spread_of_the_differences():
    X = np.random.default_rng(0).normal(size=(50, 4)) * [1, 2, 3, 4]
    expected = np.std(X[:, :, None] - X[:, None], axis=0, ddof=1)
    np.testing.assert_allclose(mds.from_correlations(np.cov(X.T)), expected)


def test_an_impossible_correlation_is_refused():
    with pytest.raises(InputError, match=r"'a' and 'c' is 1\.2"):
        mds.from_correlations(squareform([0.5, 1.2, 0.1]) + np.eye(3), labels="abc")


def test_similarities_are_subtracted_from_the_top_of_the_scale():
    S = squareform([5.0, 2, 3]) + 7 * np.eye(3)
    np.testing.assert_array_equal(squareform(mds.from_similarities(np.tril(S))), [2, 5, 4])
    np.testing.assert_array_equal(squareform(mds.from_similarities(S, maximum=9)), [4, 7, 6])
    with pytest.raises(InputError, match="data reach 7"):
        mds.from_similarities(S, maximum=1)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("euclidean", np.sqrt(14)),
        ("manhattan", 6),
        ("chebyshev", 3),
        ("cosine", 1 - 8 / np.sqrt(17 * 13)),
        ("bray-curtis", 6 / 10),
        ("canberra", 1 + 1 + 2 / 6),
        ("jaccard", 2 / 3),
        ("hamming", 3 / 4),
        ("correlation", 1 - np.corrcoef([1, 0, 4, 0], [0, 3, 2, 0])[0, 1]),
    ],
)
def test_metrics(metric, expected):
    X = [[1, 0, 4, 0], [0, 3, 2, 0], [1, 1, 2, 2]]
    assert mds.from_variables(X, metric=metric)[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("standardise", ["z-scores", "range"])
def test_standardising_removes_units_and_constant_variables(standardise):
    X = np.random.default_rng(0).normal(size=(8, 3))
    spread = X.std(axis=0, ddof=1) if standardise == "z-scores" else np.ptp(X, axis=0)
    other = np.column_stack([X * [1e-9, 1, 1e9], np.full(8, 0.1)])
    found = mds.from_variables(other, standardise=standardise)
    np.testing.assert_allclose(squareform(found), pdist(X / spread))


def test_rows_with_gaps_are_compared_on_what_they_share():
    X = np.random.default_rng(0).normal(size=(6, 4))
    X[0, :2] = X[1, 2:] = np.nan
    np.testing.assert_allclose(mds.from_variables(X), nan_euclidean_distances(X), atol=1e-7)


def test_an_undefined_distance_is_refused():
    with pytest.raises(InputError, match="undefined for object 1"):
        mds.from_variables([[1, 2], [0, 0], [3, 1]], metric="bray-curtis")


def without_diagonal(matrix):
    return np.where(np.eye(len(matrix)), np.nan, matrix)


def test_the_kind_is_settled_where_the_numbers_show_it(cities):
    correlations = np.corrcoef(np.random.default_rng(0).normal(size=(5, 20)))
    assert mds.prepare(cities).kind == "dissimilarities"
    assert mds.prepare(without_diagonal(cities)).kind == "dissimilarities"
    assert mds.prepare(3000 - cities).kind == "similarities"
    assert mds.prepare(np.tril(correlations)).kind == "correlations"
    assert mds.prepare(1 - cities / 3000, level="ordinal").kind == "similarities"


def test_the_kind_is_asked_for_where_they_do_not(cities):
    with pytest.raises(InputError, match="could be similarities or correlations"):
        mds.prepare(1 - cities / 3000)
    with pytest.raises(InputError, match="could be dissimilarities or similarities"):
        mds.prepare(without_diagonal(3000 - cities))


def test_similarities_with_a_zeroed_diagonal_are_noticed(cities):
    counts = (3000 - cities) * (1 - np.eye(10))
    with pytest.raises(InputError, match="or similarities"):
        mds.prepare(counts)
    assert "behave like similarities" in mds.prepare(counts, kind="dissimilarities").warnings[0]


def test_averaging_takes_the_mean_or_the_only_value():
    given = [[0, 1, np.nan], [3, 0, 4], [5, 6, 0]]
    np.testing.assert_array_equal(squareform(mds.symmetrise(given)), [2, 5, 5])
    np.testing.assert_array_equal(
        mds.prepare(given, average=True).matrices[0], mds.symmetrise(given)
    )
