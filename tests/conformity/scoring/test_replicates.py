import numpy as np
import pytest

from simlab.conformity import score, score_pairs
from simlab.conformity.trials import scoring_trial

GROUPS = np.arange(11).repeat(3)


def replicated(error, seed=0):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(11, 5))
    means[1] = means[0] + 0.1 * means[1]
    return means.repeat(3, axis=0) + error * rng.normal(size=(33, 5))


@pytest.mark.parametrize("case", ["centre", "far", "pair"])
def test_intervals_hold_a_lambda_that_replicate_error_hides(case):
    rng = np.random.default_rng(0)
    trials = [scoring_trial(rng, case=case, lam=0.95, p=5, n=11, replicates=3) for _ in range(500)]
    assert np.mean([trial["default coverage"] for trial in trials]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("error", [0, 0.2, 5])
def test_groups_score_as_their_means_do_and_only_error_widens_the_interval(error):
    rows = replicated(error)
    means = rows.reshape(11, 3, 5).mean(axis=1)
    for grouped, plain in [
        (score_pairs(rows, groups=GROUPS), score_pairs(means)),
        (score(rows, np.ones(5), groups=GROUPS), score(means, np.ones(5))),
    ]:
        np.testing.assert_allclose(grouped.unclipped, plain.unclipped, atol=1e-10)
        gain = np.append(grouped.high - plain.high, plain.low - grouped.low)
        assert gain.min() > -1e-10 and (gain.max() > 1e-6) == (error > 0)


def test_units_and_the_order_of_replicates_change_no_interval():
    rows = replicated(0.2)
    rows[4, 2] = np.nan
    other = (rows * [1e9, 1, 1e-9, 1, 1])[[2, 0, 1, *range(3, 33)]]
    before, after = (score(x, x[:3].mean(axis=0), groups=GROUPS) for x in (rows, other))
    np.testing.assert_allclose([before.low, before.high], [after.low, after.high], atol=1e-7)


def test_the_ceiling_is_what_twin_varieties_score_and_their_intervals_reach_one():
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(150, 6)).repeat(8, axis=0) + 0.5 * rng.normal(size=(1200, 6))
    pairs = score_pairs(rows, groups=np.repeat(np.arange(300), 4))
    twins = pairs.ends[0] // 2 == pairs.ends[1] // 2
    assert pairs.ceiling == pytest.approx(pairs.conformity[twins].mean(), abs=0.02)
    assert np.mean(pairs.high[twins] == 1) > 0.88 > 0.05 > np.mean(pairs.high[~twins] == 1)
