import numpy as np
import pytest
from scipy import stats

from simlab.conformity import score_estimates, screen_regression
from simlab.conformity.recovery.isr import simulate_markers
from simlab.errors import InputError

EFFECTS = {(): 10.0, (3,): 2.0, (17,): -1.0, (3, 40): 1.5, (8, 55): -2.0}


@pytest.mark.parametrize("seed", range(5))
def test_finds_products_whose_markers_have_no_main_effect_and_fits_least_squares(seed):
    x, y = simulate_markers(EFFECTS, individuals=150, markers=60, noise=1, rng=seed)
    found = screen_regression(x, y, strict=0.001)
    assert list(found.effects) == list(EFFECTS)
    design = np.column_stack([x[:, list(term)].prod(axis=1) for term in EFFECTS])
    np.testing.assert_allclose(list(found.effects.values()), np.linalg.lstsq(design, y)[0])


def test_noise_gives_about_as_many_false_terms_as_the_strict_level_allows():
    false = [
        len(
            screen_regression(
                *simulate_markers({(): 1.0}, individuals=100, markers=30, noise=1, rng=seed)
            ).effects
        )
        - 1
        for seed in range(200)
    ]
    assert np.mean(false) < 0.06


def test_an_exact_fit_a_repeated_marker_and_a_constant_one_are_harmless():
    x, y = simulate_markers(EFFECTS, individuals=150, markers=60, noise=0, rng=0)
    x[:, 58], x[:, 59] = x[:, 0], 1
    assert screen_regression(x, y * 1e9).effects == pytest.approx(
        {term: 1e9 * effect for term, effect in EFFECTS.items()}
    )


def test_with_one_estimate_hotellings_test_is_students():
    estimates = np.random.default_rng(1).normal(0.3, 1, (25, 1))
    peer = stats.ttest_1samp(estimates[:, 0], 0)
    recovery = score_estimates(estimates, [0])
    assert (recovery.hotelling_f, recovery.p_value) == pytest.approx(
        (peer.statistic**2, peer.pvalue)
    )


def test_an_unbiased_estimator_has_the_stated_mean_distance_error_and_test_size():
    rng = np.random.default_rng(2)
    repeats = [score_estimates(rng.normal(size=(40, 6)), np.zeros(6)) for _ in range(800)]
    distances = [repeat.distance for repeat in repeats]
    assert np.mean(distances) == pytest.approx(repeats[0].unbiased_distance, rel=0.07)
    assert np.std(distances) == pytest.approx(min(r.distance_error for r in repeats), rel=0.12)
    assert stats.kstest([repeat.p_value for repeat in repeats], "uniform").pvalue > 0.001


def test_too_few_runs_are_refused():
    with pytest.raises(InputError, match="at least 11"):
        score_estimates(np.eye(6), np.zeros(6))
