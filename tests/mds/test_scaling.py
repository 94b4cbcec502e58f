from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

from simlab import mds
from simlab.errors import InputError
from simlab.mds.stress import starts
from simlab.mds.stress.problem import pose

LEVELS = ["ratio", "interval", "ordinal"]


@pytest.mark.parametrize("level", LEVELS)
def test_the_measures_follow_their_definitions(noisy, textbook_disparities, level):
    data = squareform(noisy(12)).round(1)
    w = np.random.default_rng(0).uniform(0.5, 2, data.shape)
    fit = mds.embed(data, level=level, weights=w, starts=2, rng=0)
    d = pdist(fit.coordinates)
    t = textbook_disparities(data, d, w, level)
    misfit, squares = w * (d - t) ** 2, t * abs(t)
    covariance = np.cov(d, t, aweights=w)
    cosine = np.sum(w * d**2 * squares) / np.sqrt(np.sum(w * d**4) * np.sum(w * t**4))
    assert fit.stress1 == pytest.approx(np.sqrt(misfit.sum() / np.sum(w * d**2)))
    assert fit.sstress == pytest.approx(np.sqrt(1 - cosine**2))
    assert fit.rsq == pytest.approx(covariance[0, 1] ** 2 / np.diag(covariance).prod())
    np.testing.assert_allclose(fit.point_stress, 50 * squareform(misfit).sum(0) / misfit.sum())


@pytest.mark.parametrize(
    ("level", "distort"),
    [
        ("ratio", lambda d: 3 * d),
        ("interval", lambda d: d - 2),
        ("ordinal", lambda d: np.exp(2 * d)),
    ],
)
def test_each_level_undoes_its_own_distortion(level, distort):
    truth = np.random.default_rng(2).normal(size=(25, 2))
    fit = mds.embed(distort(pdist(truth)), level=level, rng=0)
    assert fit.stress1 < 1e-5
    assert not fit.collapsed
    np.testing.assert_allclose(mds.align(fit.coordinates, truth, scale=True), truth, atol=0.1)


def test_the_ratio_map_is_smacofs_fixed_point_in_the_data_units(noisy):
    D = noisy(15)
    fit = mds.embed(D, level="ratio", rng=0)
    theirs, _ = smacof(D, init=fit.coordinates, n_init=1, max_iter=5)
    np.testing.assert_allclose(theirs, fit.coordinates, atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_best_of_all_orders_on_a_line(seed):
    D = squareform(np.random.default_rng(seed).random(28))
    # For a given order the best coordinates are known (Defays, 1978).
    orders = np.array(list(permutations(range(8))))
    best = np.sum(np.sign(orders[:, :, None] - orders[:, None]) * D, axis=2)
    lowest = np.sqrt(1 - np.sum(best**2, axis=1).max() / 8 / np.sum(np.triu(D) ** 2))
    assert mds.embed(D, level="ratio", dims=1, rng=0).stress1 == pytest.approx(lowest, abs=1e-7)


def test_the_search_beats_its_own_starts_on_a_rough_surface():
    matrices = np.random.default_rng(3).random((3, 780))
    fits = [mds.embed(D, level="ratio", rng=0) for D in matrices]
    gains = np.array([fit.start_stresses.min() - fit.stress1 for fit in fits])
    assert gains.min() >= 0
    assert gains.mean() > 1e-4
    assert [fit.agreed == 0 for fit in fits] == list(gains > 1e-4)


def test_objects_that_meet_do_not_stall_the_descent():
    data = np.exp(-np.exp(-3 * pdist(np.random.default_rng(0).normal(size=(40, 2)))))
    fit = mds.embed(data, level="interval", starts=1)
    assert fit.distances.min() < 1e-6
    for nudge in np.random.default_rng(1).normal(scale=1e-3, size=(3, 40, 2)):
        again = mds.embed(data, level="interval", start=fit.coordinates + nudge, rng=0)
        assert again.stress1 == pytest.approx(fit.stress1, abs=1e-5)


def test_a_missing_pair_is_a_weight_of_zero_and_is_predicted():
    exact = pdist(np.random.default_rng(4).normal(size=(20, 2)))
    absent = np.random.default_rng(5).random(exact.shape) < 0.45
    missing = mds.embed(np.where(absent, np.nan, exact), level="ratio", rng=0)
    ignored = mds.embed(np.where(absent, 99, exact), weights=~absent, level="ratio", rng=0)
    np.testing.assert_allclose(missing.distances, exact, atol=1e-5)
    np.testing.assert_allclose(ignored.coordinates, missing.coordinates, atol=1e-6)
    assert np.isnan(missing.disparities[absent]).all()


def test_a_heavy_pair_is_fitted_closely(noisy):
    weights = np.ones(45)
    weights[7] = 1e4
    fit = mds.embed(noisy(10), level="ratio", weights=squareform(weights), rng=0)
    assert fit.distances[7] == pytest.approx(fit.dissimilarities[7], rel=1e-3)


def test_secondary_ties_stay_equal_and_cost_stress(noisy):
    D = noisy(14).round()
    primary, secondary = (
        mds.embed(D, level="ordinal", ties=t, rng=0) for t in ("primary", "secondary")
    )
    tied = squareform(D) == 2
    assert np.ptp(secondary.disparities[tied]) < 1e-9 < np.ptp(primary.disparities[tied])
    assert primary.stress1 < secondary.stress1


def test_a_given_start_is_followed_to_its_own_minimum():
    # On a line, every order of equidistant objects is a minimum.
    order = np.array([3, 0, 4, 1, 2])
    fit = mds.embed(np.ones(10), level="ratio", dims=1, start=order[:, None], rng=0)
    assert fit.starts == 1
    assert abs(np.corrcoef(fit.coordinates[:, 0], order)[0, 1]) == pytest.approx(1)


def test_running_out_of_iterations_is_reported(noisy):
    fit = mds.embed(noisy(15), level="ordinal", starts=1, iterations=2)
    assert not fit.converged
    assert "still falling" in fit.warnings[-1]


def test_replications_on_different_scales_give_the_map_of_one(noisy):
    D = noisy(10)
    one, both = (
        mds.embed(D, level="ordinal", rng=0),
        mds.replicated([D, 100 * D**2], level="ordinal", rng=0),
    )
    assert both.stress1 == pytest.approx(one.stress1, abs=1e-7)
    np.testing.assert_allclose(both.subject_stress1, one.stress1, atol=1e-7)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_indscal_recovers_weights_and_axes_without_rotation(dims, gaps):
    truth = mds.simulate_judgements(12, 6, dims=dims, noise=0, rng=dims)
    absent = np.random.default_rng(0).random(truth.dissimilarities.shape) < gaps
    data = np.where(absent, np.nan, truth.dissimilarities * np.arange(1, 7)[:, None])
    fit = mds.indscal(data, level="ratio", dims=dims, starts=4, rng=0)
    found = mds.recovery(truth, fit)
    assert found.weight_rmse < 1e-6
    assert not fit.warnings
    assert found.axis_correlation == pytest.approx(1)
    np.testing.assert_allclose(np.mean(fit.coordinates**2, axis=0), 1)
    assert (np.diff(fit.subject_weights.mean(axis=0)) < 0).all()
    assert mds.replicated(data, level="ratio", dims=dims, starts=4, rng=0).stress1 > 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "ordnal"}, "Did you mean 'ordinal'"),
        ({"ties": "none"}, "ties cannot be"),
        ({"dims": 10}, "1 to 9 dimensions"),
        ({"starts": 0}, "starts is 0"),
        ({"iterations": 0}, "iterations is 0"),
        ({"weights": -np.ones(45)}, "0 or more"),
        ({"weights": np.ones((3, 3))}, "must match the 10 objects"),
        ({"start": np.ones((10, 2))}, "one spot"),
        ({"start": np.eye(10)}, "dims is 2"),
        ({"labels": ["a"]}, "1 labels for 10"),
    ],
)
def test_bad_options_are_refused(cities, options, message):
    with pytest.raises(InputError, match=message):
        mds.embed(cities, **{"level": "ratio", **options}, rng=0)


def test_subjects_who_agree_do_not_fix_the_axes(noisy):
    fit = mds.indscal([noisy(10), 2 * noisy(10)], level="ratio", starts=1)
    assert "weigh dimensions 1 and 2 alike" in fit.warnings[0]


def test_pairs_without_a_weight_are_counted(cities):
    weights = np.where(np.arange(45) < 2, np.nan, 1)
    assert (
        "left out: 2 of them"
        in mds.embed(cities, level="ratio", weights=weights, rng=0).warnings[0]
    )


def test_bad_stacks_are_refused(cities):
    with pytest.raises(InputError, match="two or more subjects"):
        mds.indscal(cities, level="ratio", rng=0)
    with pytest.raises(InputError, match=r"\[9, 10\] objects"):
        mds.indscal([cities, cities[1:, 1:]], level="ratio", rng=0)
    with pytest.raises(InputError, match="matrix of 'Bo' is 1, which says nothing"):
        mds.indscal([cities, 1 - np.eye(10)], level="ordinal", subjects=["Al", "Bo"], rng=0)


def test_progress_counts_every_descent_of_a_large_search(noisy):
    seen = []
    mds.embed(noisy(201), level="ordinal", starts=2, rng=0, progress=lambda *at: seen.append(at))
    done, total = np.array(seen).T
    assert done.tolist() == list(range(len(seen)))
    assert total[-1] == len(seen) + 1


def test_too_many_objects_are_refused_before_they_are_read():
    with pytest.raises(InputError, match="10,001 objects give 50,005,000"):
        mds.embed(np.broadcast_to(np.inf, (10_001, 10_001)), level="ratio")


@pytest.mark.parametrize("level", ["ratio", "ordinal"])
def test_starts_that_are_untangled_on_landmarks_reach_the_true_map(monkeypatch, level):
    monkeypatch.setattr(starts, "LANDMARKS", 30)
    D = pdist(np.random.default_rng(0).uniform(size=(90, 2)))
    stress = pose("stress", [D], None, level=level, ties="primary").stress
    rows = starts.first_starts(stress, 2, 5, np.random.default_rng(0))
    assert np.median(np.sqrt(stress(rows[1:])[0])) < 0.2
    assert mds.embed(D, level=level, starts=5, rng=0).agreed >= 4
