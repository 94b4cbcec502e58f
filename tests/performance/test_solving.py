import math
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from scipy import optimize, stats

from simlab.performance import Measure, Search


@cache
def power(n, effect):
    df = 2 * n - 2
    found = stats.nct.sf(stats.t.isf(0.025, df), df, effect * math.sqrt(n / 2))
    return min(np.nan_to_num(found, nan=1.0), 1.0)


def search(curve, between, target, rng, sd=None, **effort):
    """The solution, and the replicates spent. Without `sd`, the measure is a rate."""
    whole = isinstance(between[0], int)
    found = Search(between, target, rate=sd is None, whole=whole, **{"replicates": 1000, **effort})
    rounds, sums = found.rounds(), {}
    asked = next(rounds)
    with suppress(StopIteration):
        while True:
            for x, count in asked.items():
                assert between[0] <= x <= between[1]
                assert isinstance(x, int) == whole
                total, before = sums.get(x, (0, 0))
                more = count - before
                if sd is None:
                    total += rng.binomial(more, curve(x))
                else:
                    total += rng.normal(more * curve(x), sd(x) * more**0.5)
                sums[x] = total, count
            asked = rounds.send(
                {
                    x: Measure(sums[x][0] / n, sd(x) / n**0.5 if sd else 0, n)
                    for x, n in asked.items()
                }
            )
    return found.solution, sum(count for _, count in sums.values())


@pytest.mark.parametrize(
    ("curve", "between", "target", "sd"),
    [
        (lambda n: power(n, 0.5), (10, 500), 0.8, None),
        (lambda n: power(n, 1.5), (2, 5000), 0.9, None),
        (lambda shift: stats.norm.cdf(-3 * shift - 1.96), (-3.0, 0.0), 0.8, None),
        (lambda n: n**-0.5, (5, 5000), 0.05, lambda n: 0.7 * n**-0.5),
        (lambda x: 1 - x**3, (-1.0, 4.0), 0.0, lambda x: 1.0),
    ],
    ids=["t test", "small n", "falling", "an error", "a bent mean"],
)
def test_the_interval_covers_and_few_replicates_are_wasted(curve, between, target, sd):
    curve, rng = cache(curve), np.random.default_rng(0)
    exact = optimize.brentq(lambda x: curve(x) - target, *between)
    found, spent = zip(*(search(curve, between, target, rng, sd) for _ in range(200)), strict=True)
    assert np.mean([each.low <= exact <= each.high for each in found]) >= 0.93
    # What all the replicates would give at the crossing, if its place and slope were known.
    slope = (curve(exact + 1e-4) - curve(exact - 1e-4)) / 2e-4
    least = (sd(exact) ** 2 if sd else target * (1 - target)) / slope**2 / np.mean(spent)
    assert np.mean([(each.value - exact) ** 2 for each in found]) < 2.2 * least


def test_a_goal_sets_the_replicates():
    rng = np.random.default_rng(0)
    _, spent = search(lambda n: power(n, 0.5), (10, 500), 0.8, rng, replicates=0, mcse=0.002)
    assert 1 <= spent / (0.8 * 0.2 / 0.002**2) < 1.15  # The bracket costs the rest.


@pytest.mark.parametrize("curve", [lambda n: power(n, 0.1), lambda n: 0.99, lambda n: 0.8])
def test_no_answer_is_given_where_the_curve_does_not_cross(curve):
    found, _ = search(curve, (10, 100), 0.8, np.random.default_rng(0))
    assert math.isnan(found.value)
    assert "at 10 and" in found.doubt


def test_a_measure_without_noise_is_solved_exactly():
    found, _ = search(lambda x: x * x - 1, (0.0, 9.0), 1, np.random.default_rng(0), lambda x: 0)
    assert found.value == pytest.approx(2**0.5, rel=1e-6)
