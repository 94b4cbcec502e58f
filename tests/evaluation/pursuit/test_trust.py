import numpy as np
import pytest

from simlab.errors import InputError
from simlab.evaluation import pursue, rank_ranges, shuffle_test
from simlab.evaluation.pursuit import projections
from simlab.evaluation.pursuit.trust import near_best_directions, one_refit
from simlab.evaluation.ranks import rank
from simlab.evaluation.scaling import min_max


def rough_fit(X):
    return pursue(X, starts=1, effort=0.01, rng=0)


def test_noise_is_called_noise():
    rng = np.random.default_rng(0)
    fits = [rough_fit(rng.random((8, 10))) for _ in range(100)]
    tests = [shuffle_test(fit, shuffles=19, rng=rng) for fit in fits]
    assert np.mean([not test.structured for test in tests]) >= 0.9
    # Under noise p is uniform on 0.05, 0.10, ... 1, and this is three standard errors of its mean.
    assert np.mean([test.p_value for test in tests]) == pytest.approx(0.525, abs=0.087)


@pytest.mark.parametrize(
    "rows", [slice(None), slice(30), np.random.default_rng(0).choice(178, 30, replace=False)]
)
def test_wine_is_structured(wine, rows):
    assert shuffle_test(rough_fit(wine[rows]), rng=0).structured


def test_real_and_shuffled_tables_get_the_same_search(wine, monkeypatch):
    fit, spent, minimize = pursue(wine, starts=2, rng=0), [], projections.minimize

    def counted(*arguments, **options):
        best = minimize(*arguments, **options)
        spent.append(best.evaluations)
        return best

    monkeypatch.setattr(projections, "minimize", counted)
    test = shuffle_test(fit, shuffles=19, rng=1)
    assert spent == [spent[0]] * 20
    assert test.index == shuffle_test(rough_fit(wine), shuffles=19, rng=1).index


def test_a_yes_or_no_indicator_neither_hides_structure_nor_fakes_it(wine):
    rng = np.random.default_rng(1)
    related = np.column_stack([wine[::4], rng.integers(2, size=45)])
    assert shuffle_test(rough_fit(related), shuffles=19, rng=rng).structured
    noise = [rough_fit(rng.integers([2, 5, 9, 1000], size=(30, 4))) for _ in range(40)]
    p_values = [shuffle_test(fit, shuffles=19, rng=rng).p_value for fit in noise]
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.137)  # Three standard errors.


def test_near_best_directions_are_allowed_and_above_the_floor(wine, double_sum):
    fit = pursue(wine[::3], starts=2, effort=0.2, rng=0)
    near = near_best_directions(fit, 0.95 * fit.index, np.random.default_rng(0))[::20]
    shares = [double_sum(fit.scaled @ direction) / fit.index for direction in near]
    assert 0.95 - 1e-12 <= min(shares) < 0.955
    assert near.min() >= 0
    np.testing.assert_allclose(np.linalg.norm(near, axis=1), 1)


def test_ranges_hold_the_ranks_that_other_seeds_give(wine):
    fit = pursue(wine, rng=0)
    ranges = rank_ranges(fit, refits=20, rng=0)
    assert ((ranges.low <= fit.ranks) & (fit.ranks <= ranges.high)).all()
    others = np.array([pursue(wine, starts=1, effort=0.3, rng=seed).ranks for seed in range(1, 7)])
    assert (others != fit.ranks).any()
    assert np.mean((ranges.low <= others) & (others <= ranges.high)) >= 0.95
    assert np.median(ranges.high - ranges.low) < len(wine) / 4


@pytest.mark.parametrize("seed", range(4))
def test_near_best_directions_reach_the_remote_peak_of_wine(wine, double_sum, seed):
    fit = pursue(wine, starts=6, rng=seed)
    near = near_best_directions(fit, 0.95 * fit.index, np.random.default_rng(seed))
    # The best direction leans on alcohol, and this peak gives it next to no weight.
    remote = near[near[:, 0].argmin()]
    assert remote[0] < 0.05 < 0.35 < fit.direction[0]
    assert double_sum(fit.scaled @ remote) >= 0.95 * fit.index * (1 - 1e-12)


def test_items_in_the_same_order_on_every_indicator_have_certain_ranks():
    X = np.sort(np.random.default_rng(2).random((9, 3)), axis=0)
    ranges = rank_ranges(pursue(X, starts=2, effort=0.1, rng=0), effort=0.1, rng=0)
    assert ranges.low.tolist() == ranges.high.tolist() == list(range(9, 0, -1))
    assert ranges.left_out.tolist() == list(range(9))


def test_a_refit_is_the_fit_of_the_table_without_that_item():
    X = np.random.default_rng(3).normal(size=(25, 3)) @ np.triu(np.ones((3, 3)))
    X[4, 0] = 12
    settings = {"radius": "range", "signed": False, "effort": 1.0}
    scaled, hints = min_max(X), np.eye(3)
    refit = one_refit(
        np.random.default_rng(0), 4, scaled=scaled, widths=np.zeros(3), hints=hints, **settings
    )
    direct = pursue(np.delete(X, 4, axis=0), starts=3, rng=0, **settings)
    np.testing.assert_array_equal(rank(np.delete(scaled @ refit["direction"], 4)), direct.ranks)


def test_a_limited_number_of_refits_leaves_out_the_extremes(wine):
    left_out = rank_ranges(rough_fit(wine), refits=26, effort=0.01, rng=0).left_out
    assert len(left_out) == 26
    np.testing.assert_array_equal(np.ptp(wine[left_out], axis=0), np.ptp(wine, axis=0))


def test_an_item_that_alone_makes_the_table_vary_can_be_left_out():
    ranges = rank_ranges(rough_fit([[1, 1], [0, 0], [0, 0]]), effort=0.05, rng=0)
    assert ranges.low.tolist() == ranges.high.tolist() == [1, 2, 2]


def test_too_few_shuffles_to_ever_pass_are_refused():
    with pytest.raises(InputError, match="at least 19"):
        shuffle_test(rough_fit(np.eye(3)), shuffles=10)
