import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis

from simlab.conformity import Population, score, score_pairs
from simlab.conformity.scoring.missing import complete
from simlab.errors import InputError


def table(n, p, missing, seed=0):
    rng = np.random.default_rng(seed)
    x = Population(p, correlation=0.7, spread=10).draw(rng, n)
    return np.where(rng.random(x.shape) < missing, np.nan, x)


def test_the_covariance_is_andersons_closed_form_when_one_trait_has_gaps():
    x = table(4000, 2, 0)
    x[x[:, 0] > 0.5, 1] = np.nan
    both = x[~np.isnan(x[:, 1])]
    slope, intercept = np.polyfit(*both.T, 1)
    first, residual = x[:, 0].var(), np.var(both[:, 1] - slope * both[:, 0])
    filled, scatter = complete(x, 3999)
    expected = [[first, slope * first], [slope * first, residual + slope**2 * first]]
    np.testing.assert_allclose(scatter / 4000, expected, rtol=1e-3)
    assert filled[:, 1].mean() == pytest.approx(intercept + slope * x[:, 0].mean(), abs=1e-3)


def test_a_distance_uses_the_block_of_the_traits_observed():
    reference, x = table(50, 5, 0), table(20, 5, 0.25, seed=1)
    e = np.array([0, 1, np.nan, 2, 3])
    expected = []
    for y in x:
        seen = ~np.isnan(y - e)
        inverse = np.linalg.inv(np.atleast_2d(np.cov(reference[:, seen].T)))
        expected.append(mahalanobis(y[seen], e[seen], inverse) ** 2)
    np.testing.assert_allclose(score(x, e, reference=reference).distance, expected, rtol=1e-10)


def test_a_row_with_a_gap_is_scored_as_if_that_trait_had_not_been_measured():
    reference, e = table(30, 4, 0), np.ones(4)
    gapped = score([0.8, np.nan, 1.5, 0], e, reference=reference)
    without = score([0.8, 1.5, 0], e[:3], reference=reference[:, [0, 2, 3]])
    assert (gapped.conformity, gapped.low) == pytest.approx((without.conformity, without.low))


def test_one_blank_cell_barely_moves_the_other_rows():
    x = table(60, 4, 0)
    before = score(x, x[0]).conformity
    x[30, 2] = np.nan
    assert np.delete(abs(score(x, x[0]).conformity - before), 30).max() < 0.02


def test_the_covariance_does_not_collapse_when_hardly_a_row_is_complete():
    x = table(40, 20, 0.1)
    assert (~np.isnan(x)).all(axis=1).sum() < 20
    root = np.linalg.inv(Population(20, correlation=0.7, spread=10).mixing)
    assert np.linalg.eigvalsh(root.T @ complete(x, 39)[1] @ root / 39).min() > 0.01


def test_an_empty_row_gets_no_score_and_changes_no_other():
    x = table(30, 3, 0)
    padded = np.vstack([np.full(3, np.nan), x])
    np.testing.assert_allclose(score(padded, x[0]).unclipped, [np.nan, *score(x, x[0]).unclipped])
    np.testing.assert_allclose(score_pairs(padded).unclipped[30:], score_pairs(x).unclipped)
    assert np.isnan(score_pairs(padded).conformity[:30]).all()


def test_a_trait_with_too_few_values_is_named():
    x = table(30, 4, 0)
    x[4:, 2] = np.nan
    with pytest.raises(InputError, match="'ash' has a value in only 4 rows"):
        score(x, x[0], names=["fat", "water", "ash", "protein"])


def test_gaps_leave_pairs_unbiased_while_there_are_rows_to_spare():
    rng, found = np.random.default_rng(5), []
    for _ in range(25):
        x = Population(20, correlation=0.5).draw(rng, 80)
        x[:3] = (x[:3] + x[3:6]) / 2
        x[rng.random(x.shape) < 0.2] = np.nan
        pairs = score_pairs(x)
        found += pairs.square(pairs.conformity, 1)[range(3), range(3, 6)].tolist()
    assert np.mean(found) == pytest.approx(0.5, abs=0.05)


def test_too_many_gaps_withhold_the_conformity_and_keep_the_ranks():
    x = table(40, 20, 0.2)
    x[1] = x[0] + 0.01
    for scored in score(x[1:], x[0]), score_pairs(x):
        assert "too few for 20 traits" in scored.withheld and np.isnan(scored.conformity).all()
        assert np.isfinite(scored.dissimilarity).all() and scored.dissimilarity.argmin() == 0
