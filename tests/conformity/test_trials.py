"""Quick checks of bias and coverage. The benchmarks repeat them with many more tables."""

import numpy as np
import pytest

from simlab.conformity import Population, calibrate, score, score_pairs
from simlab.conformity.trials import scoring_trial


@pytest.mark.parametrize("case", ["centre", "far", "pair"])
@pytest.mark.parametrize(
    ("design", "tables"),
    [
        ({"p": 5, "n": 33}, 400),
        ({"p": 20, "n": 40}, 400),
        ({"p": 100, "n": 1000}, 20),
        ({"p": 5, "n": 11, "replicates": 3}, 400),
        ({"p": 5, "n": 33, "missing": 0.1}, 200),
    ],
    ids=str,
)
def test_the_default_is_unbiased_and_covers(design, tables, case):
    rng = np.random.default_rng(0)
    trials = [scoring_trial(rng, case=case, lam=0.5, **design) for _ in range(tables)]
    for name, ideal in (("default bias", 0), ("default coverage", 0.95)):
        values = [trial[name] for trial in trials]
        error = np.std(values) / np.sqrt(tables)
        assert np.mean(values) == pytest.approx(ideal, abs=0.02 + 2 * error)


@pytest.mark.parametrize("lam", [0.7, 0.95])
def test_lambda_only_scales_the_result_so_coverage_at_a_half_holds_for_all(lam):
    x = Population(5, correlation=0.5).draw(np.random.default_rng(1), 33)

    def shortfalls(lam):
        mixed = np.vstack([(1 - lam) * x[0] + lam * x[1], x[1:]])
        both = score(mixed, x[1]), score_pairs(mixed[:2], reference=x[2:])
        return [(1 - np.array([s.unclipped[0], s.high[0]])) / (1 - lam) for s in both]

    np.testing.assert_allclose(shortfalls(lam), shortfalls(0.5))


def test_an_outlier_in_a_table_with_gaps_is_scored_as_a_new_row_would_be():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(33, 5))
    x[rng.random(x.shape) < 0.1] = np.nan
    x[0], e = 5 + x[0] / 2, np.full(5, 10)
    assert score(x, e).low[0] == pytest.approx(score(x[0], e, reference=x[1:]).low)


def test_the_surface_of_exact_means_is_nearly_the_laws_square_root():
    surface, fit = calibrate(draws=None, n="known", rng=0)
    assert surface.parameters == pytest.approx({"a": 0.5**0.5, "b": 0.5, "c": 0.5})
    assert fit.rss < 1e-12
