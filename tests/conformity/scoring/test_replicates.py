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


@pytest.mark.parametrize("against", ["pair", "centre", "check"])
@pytest.mark.parametrize("lam", [0.6, 0.9])
def test_the_conformity_is_that_of_the_varieties_and_not_of_their_noisy_means(against, lam):
    rng, groups, found = np.random.default_rng(1), np.arange(25).repeat(3), []
    for _ in range(200):
        means = rng.normal(size=(25, 5))
        means[0] = (1 - lam) * means[0] + lam * means[1] * (against != "centre")
        rows = means[groups] + 0.5 * rng.normal(size=(75, 5))
        standard = rows[3:6].mean(axis=0) * (against == "check")
        pair = against == "pair"
        scored = score_pairs(rows, groups=groups) if pair else score(rows, standard, groups=groups)
        found.append(scored.conformity[0])
    assert np.mean(found) == pytest.approx(lam, abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_a_nearer_group_never_scores_lower_however_uneven_the_replicates(seed):
    kept = np.random.default_rng(seed).random(33) < 0.8
    rows, groups = replicated(0.4, seed)[kept], GROUPS[kept]
    for scored in score_pairs(rows, groups=groups), score(rows, np.ones(5), groups=groups):
        assert (np.diff(scored.unclipped[np.argsort(scored.distance)]) < 0).all()
        assert ((scored.low <= scored.conformity) & (scored.conformity <= scored.high)).all()


def test_error_in_some_traits_does_not_excuse_a_difference_in_a_precise_one():
    rng, groups = np.random.default_rng(3), np.arange(200).repeat(3)
    means = rng.normal(size=(200, 4))
    means[1] = means[0] + [1, 0, 0, 0]
    rows = means[groups] + [0.02, 1, 1, 1] * rng.normal(size=(600, 4))
    rows[3:6, 1:] = rows[:3, 1:]
    assert score_pairs(rows, groups=groups).high[0] < 0.95


def test_groups_that_differ_by_error_alone_may_nearly_all_be_identical():
    pairs = score_pairs(np.random.default_rng(4).normal(size=(90, 4)), groups=np.arange(90) // 3)
    assert np.mean(pairs.high == 1) > 0.9 and pairs.ceiling < 0.15


@pytest.mark.parametrize(("error", "withheld"), [(1.2, False), (2.6, True)])
def test_means_that_are_mostly_error_get_ranks_and_intervals_but_no_conformity(error, withheld):
    """The error's share of the means' variance is 0.32 or 0.69."""
    rng, groups = np.random.default_rng(5), np.arange(80).repeat(3)
    rows = rng.normal(size=(80, 4))[groups] + error * rng.normal(size=(240, 4))
    for scored in score_pairs(rows, groups=groups), score(rows, np.zeros(4), groups=groups):
        assert ("over half the variance" in scored.withheld) == withheld
        assert (np.isnan([scored.conformity, scored.unclipped]) == withheld).all()
        assert (scored.low <= scored.high).all() and np.isfinite(scored.dissimilarity).all()


@pytest.mark.parametrize("p", [1, 5])
@pytest.mark.parametrize("apart", [0, 1e-3])
def test_means_that_agree_by_luck_are_not_proven_identical(p, apart):
    rows = replicated(0.5)[:, :p]
    rows[3:6] += rows[:3].mean(axis=0) - rows[3:6].mean(axis=0) + apart
    pairs = score_pairs(rows, groups=GROUPS)
    assert pairs.high[0] == 1 and pairs.low[0] < 0.85


def test_a_small_trial_of_pure_noise_gets_no_conformity():
    rng, groups = np.random.default_rng(6), np.arange(8).repeat(3)
    trials = [score_pairs(rng.normal(size=(24, 4)), groups=groups) for _ in range(40)]
    assert np.mean([bool(pairs.withheld) for pairs in trials]) > 0.9


def test_units_and_the_order_of_replicates_change_no_interval():
    rows = replicated(0.2)
    rows[4, 2] = np.nan
    other = (rows * [1e9, 1, 1e-9, 1, 1])[[2, 0, 1, *range(3, 33)]]
    before, after = (score(x, x[:3].mean(axis=0), groups=GROUPS) for x in (rows, other))
    np.testing.assert_allclose([before.low, before.high], [after.low, after.high], atol=1e-7)


def test_the_ceiling_is_what_twins_means_score_and_the_twins_intervals_reach_one():
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(150, 6)).repeat(8, axis=0) + 0.5 * rng.normal(size=(1200, 6))
    pairs = score_pairs(rows, groups=np.repeat(np.arange(300), 4))
    twins = pairs.ends[0] // 2 == pairs.ends[1] // 2
    of_means = score_pairs(pairs.means).conformity[twins].mean()
    assert pairs.ceiling == pytest.approx(of_means, abs=0.02)
    assert np.mean(pairs.high[twins] == 1) > 0.88 > 0.05 > np.mean(pairs.high[~twins] == 1)


def test_intervals_that_all_span_the_scale_leave_no_conformity():
    means = np.array([[49, 108], [13, 50], [17, 73], [6, 7], [9, 47], [14, 71.0]])
    groups = np.arange(6).repeat(12)
    errors = np.random.default_rng(0).normal(0, [4, 12], (6, 12, 2))
    rows = means[:, None] + errors - errors.mean(axis=1, keepdims=True)
    pairs = score_pairs(rows.reshape(-1, 2), groups=groups)
    assert "every interval runs from 0 to 1" in pairs.withheld
    assert np.isnan(pairs.conformity).all() and np.isfinite(pairs.dissimilarity).all()
