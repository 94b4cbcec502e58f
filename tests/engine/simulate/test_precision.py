import tracemalloc

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from simlab.engine.simulate.moments import Moments


def test_each_cell_stops_near_the_count_that_theory_gives(project, kind):
    summary = project.summary(grid={"n": [1, 4, 16]}, replicates={"mcse": 0.01, "min": 100}, **kind)
    assert (summary["mcse"] <= 0.01).all()
    assert summary["precise"].all()
    # The guard for rare events adds some 25 replicates, and blocks of 100 round up.
    assert summary["replicates"].tolist() == pytest.approx([10_000, 2500, 625], rel=0.1, abs=200)


def test_jobs_change_nothing(project, kind):
    keys = {"grid": {"n": [1, 2, 9]}, "replicates": {"mcse": 0.015}, "cache": False, **kind}
    assert_frame_equal(project.summary(**keys), project.summary(jobs=3, **keys), check_exact=True)


def test_a_rare_event_does_not_stop_a_cell_before_it_occurs(project):
    project.write("study.py", "def simulate(rng, size, chance): return rng.random(size) < chance")
    goal = {"mcse": 0.01, "max": 200_000}
    result = project.run(
        grid={"chance": [0.5, 1e-4, 0]}, replicates=goal, vectorised=True, block=100
    )
    _, rare, never = result.tables["summary"].to_dict("records")
    assert rare["mean"] > 0
    assert rare["mcse"] > 0
    assert (never["replicates"], never["precise"]) == (200_000, False)
    assert "1 of 3 cells hit the maximum of 200,000" in result.warnings[0]
    assert "chance=0." in result.warnings[0]


def test_the_goal_can_name_its_outcomes(project):
    project.write("study.py", "def simulate(rng): return {'a': rng.random(), 'b': 1}")
    summary = project.summary(replicates={"mcse": 0.05, "outcomes": ["a"]})
    assert summary["replicates"].tolist() == [2500, 2500]


def test_a_misspelt_outcome_stops_at_once(project):
    with pytest.raises(ValueError, match="Did you mean 'average'"):
        project.run(grid={"n": 2}, replicates={"mcse": 0.05, "outcomes": ["avrage"], "max": 10**9})


def test_joined_moments_equal_those_of_all_the_draws():
    rng = np.random.default_rng(0)
    for _ in range(50):
        draws = 1e9 + rng.normal(size=rng.integers(5, 300))
        draws[rng.random(len(draws)) < 0.1] = np.nan
        total = Moments()
        for part in np.split(draws, np.unique(rng.integers(1, len(draws), 6))):
            total = total.joined(Moments.of(part))
        assert total.size == np.isfinite(draws).sum()
        assert total.mean == pytest.approx(np.nanmean(draws), rel=1e-14)
        assert total.sd == pytest.approx(np.nanstd(draws, ddof=1), rel=1e-6)


def test_memory_does_not_grow_with_the_replicate_count(project):
    def peak(replicates):
        tracemalloc.start()
        project.run(function="study.py:many", vectorised=True, grid={"n": 1}, replicates=replicates)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(4_000_000) < 4_000_000  # Keeping the draws would take eight times that.


@pytest.mark.parametrize(
    ("draws", "true", "goal"),
    [
        ("rng.normal(0, 0.1, size) + 10 * (rng.random(size) < 0.004)", 0.04, 0.012),
        ("rng.lognormal(0, 1.5, size)", np.exp(1.125), 0.2),
        ("rng.random(size) < 0.05", 0.05, 0.02),
    ],
    ids=["a rare large event", "lognormal", "a small rate"],
)
def test_skewed_outcomes_are_as_precise_as_they_claim(project, draws, true, goal):
    project.write("study.py", f"def simulate(rng, size, cell): return {draws}")
    grid = {"cell": list(range(300))}
    summary = project.summary(grid=grid, replicates={"mcse": goal}, vectorised=True, block=200)
    error = summary["mean"] - true
    assert np.sqrt((error**2).mean()) < 1.2 * goal
    assert (error.abs() < 1.96 * summary["mcse"]).mean() > 0.88
