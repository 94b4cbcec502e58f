import numpy as np
import pytest
from pymcdm import normalizations
from pymcdm.methods import TOPSIS
from scipy import stats
from sklearn.decomposition import PCA

from simlab import conformity
from simlab.errors import InputError
from simlab.evaluation import compare, component_scores, entropy_weights, grey_relational, topsis
from simlab.evaluation.scaling import min_max

COST = [1, 3, 9]
WEIGHTS = np.arange(1, 14) / 91


@pytest.mark.parametrize("scaling", ["min-max", "vector"])
def test_topsis_matches_pymcdm(wine, scaling):
    types = np.where(np.isin(np.arange(13), COST), -1, 1)
    peer = TOPSIS() if scaling == "min-max" else TOPSIS(normalizations.vector_normalization)
    ours = topsis(wine, cost=COST, weights=5 * WEIGHTS, scaling=scaling)
    np.testing.assert_allclose(ours, peer(wine, WEIGHTS, types, validation=False), rtol=1e-12)


def test_grey_grades_follow_dengs_formula(wine):
    scaled = min_max(wine, cost=COST)
    gaps = np.abs(scaled - scaled.max(axis=0))
    expected = (gaps.min() + 0.3 * gaps.max()) / (gaps + 0.3 * gaps.max()) @ WEIGHTS
    ours = grey_relational(wine, cost=COST, weights=WEIGHTS, resolution=0.3)
    np.testing.assert_allclose(ours, expected)


def test_entropy_weights_match_scipy_despite_zeros_and_negatives():
    X = np.random.default_rng(0).integers(-2, 3, size=(12, 4))
    information = 1 - stats.entropy(min_max(X, cost=[2]), base=12)
    np.testing.assert_allclose(entropy_weights(X, cost=[2]), information / information.sum())


@pytest.mark.parametrize("components", [1, 3])
def test_component_scores_match_scikit_learn(wine, components):
    z = stats.zscore(wine, ddof=1)
    peer = PCA(components).fit(z)
    scores = peer.transform(z)
    scores *= np.sign(z.sum(axis=1) @ scores)
    expected = np.average(scores, axis=1, weights=peer.explained_variance_)
    np.testing.assert_allclose(component_scores(wine, components=components), expected, atol=1e-10)


def test_a_double_weight_in_pca_is_the_indicator_twice(wine):
    weighted = component_scores(wine[:, :3], weights=[2, 1, 1])
    twice = component_scores(wine[:, [0, 0, 1, 2]])
    np.testing.assert_allclose(weighted / weighted.std(), twice / twice.std(), atol=1e-10)


def test_conformity_is_to_the_best_value_of_each_indicator(wine):
    best = wine.max(axis=0)
    best[COST] = wine.min(axis=0)[COST]
    expected = conformity.score(wine, best, reference=None).unclipped
    np.testing.assert_allclose(compare(wine, cost=COST).scores["conformity"], expected)


@pytest.mark.parametrize("options", [{}, {"weights": "entropy", "scaling": "vector"}])
def test_units_and_constant_columns_change_no_score(wine, options):
    changed = np.column_stack([wine * np.logspace(-9, 9, 13), np.zeros(178), np.full(178, 0.1)])
    plain, other = (compare(X, cost=COST, **options).scores for X in (wine, changed))
    assert list(other) == ["topsis", "grey", "pca", "conformity"]
    for method, scores in plain.items():
        np.testing.assert_allclose(other[method], scores, atol=1e-9)


def test_conformity_is_withheld_with_more_indicators_than_items(wine):
    result = compare(wine[:8])
    assert list(result.scores) == ["topsis", "grey", "pca"]
    assert "rows" in result.withheld


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": [1, 2]}, "2 weights for 3"),
        ({"weights": [1, -1, 1]}, "negative"),
        ({"weights": [0, 0, 0]}, "above 0"),
        ({"weights": "entrpy"}, "'entropy'"),
        ({"components": 4}, "1 to 3"),
        ({"resolution": 0}, "resolution"),
        ({"scaling": "vectr"}, "'vector'"),
    ],
)
def test_bad_options_are_named(wine, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(wine[:, :3], **options)


@pytest.mark.parametrize("scatter", [0, 1e-3])
def test_conformity_is_withheld_when_one_item_sets_the_ideal(scatter):
    X = np.random.default_rng(0).normal(size=(15, 4)) * [1, 1, 1, scatter]
    X[3, 3] = 1
    rivals = compare(X)
    assert "conformity" not in rivals.scores
    assert "column 3" in rivals.withheld
