import numpy as np
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression

from simlab.spectra import mc_uve, vip
from simlab.spectra.pls.monte_carlo import RandomSplits


def test_vip_equals_its_definition_on_scikit_learns_model(mixtures):
    X, y = mixtures()
    peer = PLSRegression(4, scale=False).fit(X, y)
    explained = peer.y_loadings_[0] ** 2 * (peer.x_scores_**2).sum(axis=0)
    expected = np.sqrt(60 * peer.x_weights_**2 @ explained / explained.sum())
    assert_allclose(vip(X, y, components=4), expected, rtol=1e-8)


def test_mc_uve_equals_a_loop_and_gives_a_constant_column_nothing(mixtures):
    X, y = mixtures()
    (masks,) = RandomSplits(np.arange(40), 0.8, 20).masks(250, np.random.default_rng(1))
    slopes = [PLSRegression(3, scale=False).fit(X[~held], y[~held]).coef_[0] for held in masks]
    found = mc_uve(np.c_[X, np.full(40, 0.1)], y, components=3, models=20, rng=1)
    assert_allclose(found[:-1], np.mean(slopes, axis=0) / np.std(slopes, axis=0, ddof=1), rtol=1e-7)
    assert found[-1] == 0
