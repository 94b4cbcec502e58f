from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from simlab.errors import InputError
from simlab.evaluation import classify


def within(groups):
    return sum(np.sum((group - group.mean()) ** 2) for group in groups)


@pytest.mark.parametrize("seed", range(8))
def test_no_other_cuts_leave_less_variance(seed):
    z = np.random.default_rng(seed).exponential(size=13).round(1)
    for count in (1, 2, 3, 4):
        labels = classify(z, classes=count)
        least = min(
            within(np.split(np.sort(z), cuts)) for cuts in combinations(range(1, 13), count - 1)
        )
        assert within(z[labels == k + 1] for k in range(count)) == pytest.approx(least)
        assert (np.diff(labels[np.argsort(-z)]) >= 0).all()


@pytest.mark.parametrize("seed", range(6))
def test_the_automatic_count_has_the_best_silhouette(seed):
    z = np.random.default_rng(seed).normal(size=25).round(1)
    widths = {k: silhouette_score(z[:, None], classify(z, classes=k)) for k in range(2, 8)}
    assert widths[classify(z).max()] == pytest.approx(max(widths.values()))


def test_separate_groups_are_found():
    truth = np.arange(50) % 5
    z = -truth + np.random.default_rng(0).normal(0, 0.05, 50)
    np.testing.assert_array_equal(classify(z), truth + 1)


def test_tied_scores_stay_together():
    assert classify([1, 1, 1]).tolist() == [1, 1, 1]
    assert classify([0, 1, 0, 1]).tolist() == [2, 1, 2, 1]
    with pytest.raises(InputError, match="2 distinct scores"):
        classify([0, 1, 0, 1], classes=3)
