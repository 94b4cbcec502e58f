import numpy as np
import pytest

from simlab.evaluation.scaling import min_max, shorten_tails


@pytest.mark.parametrize("seed", range(20))
def test_shortened_tails_keep_the_order_whatever_the_units(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=80), rng.lognormal(0, 4, 80), rng.normal(size=80)])
    X[0, 1:] = 1e7, -1e4
    shortened, long = shorten_tails(X)
    assert long.tolist() == [False, True, True] and (shortened[:, 0] == X[:, 0]).all()
    assert (shortened.argsort(axis=0) == X.argsort(axis=0)).all()
    np.testing.assert_allclose(min_max(shorten_tails(7 * X + 3)[0]), min_max(shortened), atol=1e-9)
