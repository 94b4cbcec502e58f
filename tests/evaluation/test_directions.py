import numpy as np
import pytest

from simlab.evaluation import opposed


@pytest.mark.parametrize(("items", "indicators"), [(5, 3), (8, 10), (15, 4), (30, 2), (20, 40)])
def test_unrelated_indicators_are_seldom_called_opposed(items, indicators):
    tables = np.random.default_rng(items).lognormal(size=(400, items, indicators))
    assert np.mean([bool(opposed(table)) for table in tables]) <= 0.02


@pytest.mark.parametrize("items", [10, 30, 300])
@pytest.mark.parametrize("signs", [[1, 1, -1, -1, -1], [1, 1, 1, -1], [1, -1, 1, -1, 1, -1]])
def test_costs_are_found_on_their_own_side(items, signs):
    rng = np.random.default_rng(items)
    X = rng.normal(size=(items, 1)) * signs + rng.normal(scale=0.3, size=(items, len(signs)))
    X = np.column_stack([np.exp(X), np.ones(items)])
    benefits, costs = (np.flatnonzero(np.equal(signs, sign)).tolist() for sign in (1, -1))
    assert [side.tolist() for side in opposed(X)] == [benefits, costs]
    assert opposed(X, cost=costs) == []


def test_one_opposed_pair_is_found_among_many_unrelated_indicators():
    X = np.random.default_rng(0).normal(size=(100, 20))
    X[:, 7] -= 2 * X[:, 2]
    assert [side.tolist() for side in opposed(X)] == [[2], [7]]


def test_a_slight_correlation_is_no_opposition_however_certain():
    X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, -0.25], [-0.25, 1]], 2000)
    assert opposed(X) == []
