import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from simlab.spectra.ridge import fit_ridge, held_out_errors, kernel_scores, principal_scores


@pytest.mark.parametrize("p", [4, 60])
@pytest.mark.parametrize("sizes", [[1] * 30, [1, 2, 3] * 5, [10, 12, 8]])
def test_leave_out_errors_equal_refitting(sizes, p, mixtures):
    (X, y), groups = mixtures(n=30, p=p), np.repeat(np.arange(len(sizes)), sizes)
    scores, axes = principal_scores(X)
    responses = np.array([y, y**2])
    ours = fit_ridge(scores, responses, groups)
    for row, (values, penalty) in enumerate(zip(responses, ours.penalties, strict=True)):
        peer = Ridge(penalty, solver="svd")
        held_out = cross_val_predict(peer, X, values, groups=groups, cv=LeaveOneGroupOut())
        assert_allclose(ours.residuals[row], held_out - values, atol=1e-4)
        assert_allclose(axes @ ours.slopes[row], peer.fit(X, values).coef_, atol=1e-6)


def test_kernel_scores_factor_the_centred_gaussian_kernel(mixtures):
    X, centring = mixtures()[0], np.eye(40) - 1 / 40
    scores, _, gamma, _ = kernel_scores(X, np.arange(40), 0.3)
    assert_allclose(scores @ scores.T, centring @ rbf_kernel(X, gamma=gamma) @ centring, atol=1e-10)


def test_a_new_rows_uncertainty_is_the_gaussian_processs(mixtures):
    (X, y), trained = mixtures(), np.arange(40) < 30
    centred = X - X[trained].mean(axis=0)
    penalty = fit_ridge(principal_scores(X[:30])[0], y[None, :30], np.arange(30)).penalties[0]
    posterior = np.linalg.inv(centred[:30].T @ centred[:30] + penalty * np.eye(60))
    variances = 1 + 1 / 30 + np.vecdot(centred[30:] @ posterior, centred[30:])
    sds = held_out_errors(X, y[None], np.arange(40), trained)[1]
    assert_allclose(sds[0, 30:] ** 2, variances, rtol=1e-6)
