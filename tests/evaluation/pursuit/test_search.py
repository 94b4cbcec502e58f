import numpy as np
import pytest

from simlab.errors import InputError
from simlab.evaluation import pursue
from simlab.evaluation.scaling import min_max


@pytest.mark.parametrize("seed", range(10))
def test_every_seed_reaches_the_top_peak_of_wine(wine, double_sum, seed):
    fit = pursue(wine, rng=seed)
    scaled = (wine - wine.min(axis=0)) / np.ptp(wine, axis=0)
    assert double_sum(scaled @ fit.direction) >= 23.5
    assert fit.index == pytest.approx(double_sum(fit.scores), rel=1e-10)
    np.testing.assert_allclose(fit.scores, scaled @ fit.direction)
    assert np.linalg.norm(fit.direction) == pytest.approx(1)
    assert fit.direction.min() >= 0
    assert (np.diff(fit.direction[fit.influence]) <= 0).all()


@pytest.mark.parametrize("radius", ["sd", "range"])
@pytest.mark.parametrize("signed", [False, True])
def test_two_indicators_beat_a_fine_grid_of_angles(signed, radius, double_sum):
    X = np.random.default_rng(3).normal(size=(20, 2)) @ [[1, -1], [0, 1]]
    scaled = min_max(X)
    angles = np.linspace(0, np.pi if signed else np.pi / 2, 1001)
    best = max(double_sum(scaled @ [np.cos(t), np.sin(t)], radius) for t in angles)
    fit = pursue(X, radius=radius, signed=signed, starts=3, effort=0.3, rng=0)
    assert best * (1 - 1e-5) <= fit.index <= best * 1.01


def test_signed_scores_rise_with_the_indicators(wine):
    fit = pursue(wine, signed=True, starts=4, effort=0.2, rng=0)
    assert fit.direction.min() < 0
    for direction in fit.start_directions:
        assert np.corrcoef(fit.scaled @ direction, fit.scaled.sum(axis=1))[0, 1] > 0


def test_units_and_the_way_a_cost_is_written_change_nothing(wine):
    X, options = wine[::4, :5], {"starts": 2, "effort": 0.2, "rng": 0}
    plain = pursue(X, **options)
    other = pursue(X * [1e9, -1, 1e-9, 1, 1] + [0, 7, 0, 273, 0], cost=[1], **options)
    np.testing.assert_allclose(other.scores, plain.scores, atol=1e-8)
    np.testing.assert_array_equal(other.ranks, plain.ranks)


def test_the_order_of_rows_and_columns_changes_nothing():
    X, options = np.random.default_rng(8).random((15, 6)), {"starts": 2, "effort": 0.1, "rng": 0}
    turned = pursue(X[::-1, ::-1], **options)
    np.testing.assert_allclose(turned.scores[::-1], pursue(X, **options).scores, atol=1e-8)


@pytest.mark.parametrize("shape", [(12, 4), (4, 9), (2, 3), (6, 1)])
def test_an_item_that_is_better_in_everything_ranks_no_lower(shape):
    X = np.random.default_rng(4).integers(5, size=shape).astype(float)
    X[0] = X[1] + 1
    fit = pursue(X, starts=2, effort=0.1, rng=0)
    assert fit.ranks[0] < fit.ranks[1]


def test_a_constant_indicator_gets_no_weight_and_copies_tie(wine):
    X = np.column_stack([wine[[0, 0, *range(5, 178, 9)], :3], np.resize([0.3, 0.1 + 0.2], 22)])
    fit = pursue(X, signed=True, starts=2, effort=0.1, rng=0)
    assert fit.direction[3] == 0
    assert fit.ranks[0] == fit.ranks[1]


def test_the_narrow_peak_of_a_yes_or_no_indicator_is_found(double_sum):
    X = np.random.default_rng(5).random((60, 25))
    X[:, 7] = X[:, 7] > 0.5
    assert pursue(X, starts=1, effort=0.02, rng=0).index >= double_sum(X[:, 7]) * (1 - 1e-12)


def test_starts_agree_on_a_clear_peak_but_not_on_noise():
    rng = np.random.default_rng(6)
    clear = (np.arange(60) % 2)[:, None] + rng.normal(0, 0.05, (60, 3))
    assert pursue(clear, radius="range", starts=4, effort=0.3, rng=0).starts_agreed == 4
    assert pursue(rng.random((25, 15)), starts=4, effort=0.1, rng=0).starts_agreed == 1


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        ([[1, 2], [3, np.nan]], {}, r"X\[1, 1\] is nan"),
        ([[1, 2]], {}, "at least 2 items"),
        (np.ones((4, 3)), {}, "No indicator varies"),
        (np.eye(3), {"cost": [3]}, "column numbers from 0 to 2"),
        (np.eye(3), {"cost": [True, False]}, "one boolean for each"),
        (np.eye(3), {"starts": 0}, "starts"),
        (np.eye(201), {}, "200 indicators"),
    ],
)
def test_bad_input_is_named(X, options, cause):
    with pytest.raises(InputError, match=cause):
        pursue(X, **options)


def test_forced_ties_are_counted_but_copies_are_not():
    rng = np.random.default_rng(7)
    fit = pursue(rng.random((8, 10)), starts=2, rng=0)
    near = np.abs(np.subtract.outer(fit.scores, fit.scores)) < np.ptp(fit.scores) / 700
    assert fit.coincident == np.sum(near.sum(axis=1) > 1) > 0
    copies = np.sort(rng.random((5, 3)), axis=0).repeat(3, axis=0)
    assert pursue(copies, starts=2, effort=0.1, rng=0).coincident == 0
