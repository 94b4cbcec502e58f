from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_score

from simlab.conformity import Population, cluster, pair_distances, score_pairs
from simlab.errors import InputError


def table(n, p, seed=0):
    return Population(p, correlation=0.6, spread=50).draw(np.random.default_rng(seed), n) + 100


def textbook_ratio(a, b, others):
    """√d under the others' covariance, over its mean by Hotelling's law."""
    n, p = others.shape
    d = (a - b) @ np.linalg.solve(np.cov(others.T), a - b)
    return np.sqrt(d) / stats.f(p, n - p, scale=2 * (n - 1) * p / (n - p)).expect(np.sqrt)


def test_distances_are_the_squares_of_scipys_even_for_near_twins():
    x = table(300, 6)
    x[1] = x[0] + 1e-3
    np.testing.assert_allclose(pair_distances(x), pdist(x, "mahalanobis") ** 2, rtol=1e-10)
    np.testing.assert_array_equal(score_pairs(x).distance, pair_distances(x))


@pytest.mark.parametrize("shared", [slice(0, 20), slice(0, 3), slice(0, 0)])
def test_whichever_of_the_pair_is_in_the_reference_is_left_out_of_it(shared):
    x = table(20, 3)
    x[1:6] = (x[1:6] + 4 * x[0]) / 5
    reference = np.vstack([x[shared], table(12, 3, seed=1)])
    pairs = score_pairs(x[:7], reference=reference)
    expected = [
        textbook_ratio(a, b, np.array([r for r in reference if r[0] not in (a[0], b[0])]))
        for a, b in combinations(x[:7], 2)
    ]
    scales = (1 - pairs.unclipped) / expected
    np.testing.assert_allclose(scales, scales[0], rtol=1e-6)
    assert scales[0] == pytest.approx(1, abs=0.3)


def test_batches_keep_every_pair_in_its_place():
    x = table(260, 3)
    x[259] = x[200] + 0.1
    pairs = score_pairs(x)
    expected = textbook_ratio(x[200], x[259], np.delete(x, [200, 259], axis=0))
    assert 1 - pairs.square(pairs.unclipped, 1)[259, 200] == pytest.approx(expected, rel=0.02)


SHAPES = {
    "normal": lambda z, rng: z,
    "lognormal, σ = 0.5": lambda z, rng: np.exp(z / 2),
    "lognormal, σ = 1": lambda z, rng: np.exp(z),
    "multivariate t, 4": lambda z, rng: z / np.sqrt(rng.chisquare(4, (len(z), 1))),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "p"), [(33, 5), (60, 15)])
def test_intervals_cover_whatever_the_traits_distribution(shape, n, p):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        x = SHAPES[shape](Population(p, correlation=0.5).draw(rng, n), rng)
        x[0] = 0.3 * x[0] + 0.7 * x[1]
        pairs = score_pairs(x)
        covered.append(pairs.low[0] <= 0.7 <= pairs.high[0])
    assert 0.92 <= np.mean(covered) <= 0.98


def test_a_new_pair_is_measured_against_the_references_pairs_in_any_order():
    reference, x = np.exp(table(700, 3) / 50), np.exp(table(4, 3, seed=1) / 50)
    forwards, backwards = (score_pairs(x, reference=rows) for rows in (reference, reference[::-1]))
    np.testing.assert_allclose(forwards.high, backwards.high)
    np.testing.assert_allclose(score_pairs(x[:2], reference=reference).high, forwards.high[0])


@pytest.mark.parametrize("missing", [0, 0.1])
def test_units_change_nothing(missing):
    x = table(30, 4)
    x[np.random.default_rng(1).random(x.shape) < missing] = np.nan
    before, after = score_pairs(x), score_pairs(x * [1e9, 1, 1e-9, 1])
    np.testing.assert_allclose(after.distance, before.distance, rtol=1e-9)
    np.testing.assert_allclose(after.unclipped, before.unclipped, atol=1e-9)
    np.testing.assert_allclose(np.nansum(before.contributions(), axis=1), before.distance)


def test_clusters_find_planted_groups_and_their_silhouette_is_scikit_learns():
    truth = np.arange(36) % 3
    x = np.random.default_rng(2).normal(size=(36, 2)) + 15 * np.eye(3)[truth, :2]
    pairs = score_pairs(x)
    found = cluster(pairs)
    assert len(set(zip(truth, found.membership, strict=True))) == found.membership.max() == 3
    matrix = pairs.square(pairs.dissimilarity, 0)
    assert found.silhouette == pytest.approx(silhouette_score(matrix, truth, metric="precomputed"))
    assert (np.diff(found.membership[found.order]) >= 0).all()


@pytest.mark.parametrize("count", [1, 5, 19, 20])
def test_a_count_of_clusters_is_met_even_among_ties(count):
    pairs = score_pairs(np.tile(table(10, 2), (2, 1)))
    assert len(set(cluster(pairs, count=count).membership)) == count


def test_a_table_too_large_for_pairs_is_refused():
    with pytest.raises(InputError, match="against a standard instead"):
        score_pairs(table(10_001, 2))


def test_one_wild_item_does_not_hide_the_clusters_of_the_rest():
    x = np.random.default_rng(3).normal(size=(41, 2))
    x[:20, 0] += 12
    x[40, 1] = 60
    membership = cluster(score_pairs(x)).membership
    assert sorted(np.bincount(membership)[1:]) == [1, 20, 20]
