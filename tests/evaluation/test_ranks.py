import numpy as np
from scipy import stats

from simlab.evaluation.ranks import rank, rank_correlation


def test_ranks_and_correlations_with_ties_match_scipy():
    scores = np.random.default_rng(0).integers(6, size=(4, 30))
    np.testing.assert_array_equal(rank(scores), stats.rankdata(-scores, "min", axis=1))
    np.testing.assert_allclose(rank_correlation(scores), stats.spearmanr(scores.T).statistic)


def test_rounding_error_breaks_no_tie_in_any_units():
    scores = np.array([0.1 + 0.2, 0.3, 0.5, 0.0])
    for unit in (1e-12, 1, 1e12):
        assert rank(scores * unit).tolist() == [2, 2, 1, 4]


def test_a_ranking_of_ties_has_no_correlation():
    assert rank([2, 2, 2]).tolist() == [1, 1, 1]
    assert np.isnan(rank_correlation([[2, 2, 2], [1, 2, 3]])[0, 1])
