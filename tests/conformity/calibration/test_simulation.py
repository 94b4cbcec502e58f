import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import mahalanobis

from simlab.conformity import DistanceLaw, Population, simulate_distances
from simlab.errors import InputError


def literal(p, lam, size, n, draw):
    """The paper's steps, one replicate at a time."""
    distances = []
    for _ in range(size):
        x, e, sample = draw(size=p), draw(size=p), draw(size=(n, p))
        y = (1 - lam) * x + lam * e
        distances.append(mahalanobis(y, e, np.linalg.inv(np.cov(sample.T))) ** 2)
    return distances


@pytest.mark.parametrize("standard", ["drawn", "centre"])
@pytest.mark.parametrize(("p", "n"), [(1, 4), (3, 200), (20, 200), (20, 23), (200, 400)])
def test_normal_distances_follow_hotellings_law(p, n, standard):
    d = simulate_distances(p, 0.3, 10_000, n=n, standard=standard, rng=1)
    scale = (2 if standard == "drawn" else 1) * 0.7**2 * (n - 1) * p / (n - p)
    assert stats.kstest(d, stats.f(p, n - p, scale=scale).cdf).pvalue > 0.001


def test_a_known_covariance_gives_chi_square():
    d = simulate_distances(7, 0.5, 10_000, n="known", correlation=0.8, spread=1e6, rng=2)
    assert stats.kstest(d, stats.chi2(7, scale=0.5).cdf).pvalue > 0.001


def test_drawn_samples_of_correlated_traits_in_any_units_follow_the_law_too():
    d = simulate_distances(6, 0, 5000, n=15, correlation=0.95, spread=1e9, rng=3)
    assert stats.kstest(d, stats.f(6, 9, scale=2 * 14 * 6 / 9).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("distribution", "method"),
    [("normal", "normal"), ("uniform", "uniform"), ("skewed", "exponential")],
)
def test_agrees_with_drawing_each_sample(distribution, method):
    slow = literal(6, 0.4, 2000, 14, getattr(np.random.default_rng(4), method))
    fast = simulate_distances(6, 0.4, 20_000, n=14, distribution=distribution, rng=5)
    assert stats.ks_2samp(slow, fast).pvalue > 0.001


@pytest.mark.parametrize("distribution", ["normal", "uniform", "skewed", "heavy-tailed"])
def test_every_population_has_the_centre_and_covariance_that_it_states(distribution):
    population = Population(3, distribution, correlation=0.6, spread=4)
    rows = population.draw(np.random.default_rng(6), 200_000)
    np.testing.assert_allclose(rows.mean(axis=0), population.centre, atol=0.04)
    np.testing.assert_allclose(np.cov(rows.T), population.covariance, rtol=0.04)
    assert np.corrcoef(rows.T)[0, 2] == pytest.approx(0.6, abs=0.01)


def test_the_euclidean_distance_is_the_sum_of_the_variances():
    d = simulate_distances(3, 0.5, 50_000, spread=4, metric="euclidean", rng=7)
    assert d.mean() == pytest.approx(0.5 * (1 + 4 + 16), rel=0.02)


def test_lambda_one_is_the_standard_itself_and_a_seed_repeats():
    assert not simulate_distances(5, 1, 10, rng=1).any()
    assert (simulate_distances(5, 0.2, 10, rng=1) == simulate_distances(5, 0.2, 10, rng=1)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lam": 1.2}, r"must be in \[0, 1\]"),
        ({"lam": np.nan}, r"must be in \[0, 1\]"),
        ({"p": 0}, "whole number"),
        ({"n": 20}, "Raise n to 23"),
        ({"size": -1}, "whole number"),
        ({"distribution": "unifrom"}, "Did you mean 'uniform'"),
        ({"standard": "center"}, "Did you mean 'centre'"),
    ],
)
def test_bad_input_names_the_remedy(change, message):
    with pytest.raises(InputError, match=message):
        simulate_distances(**{"p": 20, "lam": 0.5, "size": 10, **change})


@pytest.mark.parametrize("n", [12, 200, "known"])
def test_the_laws_moments_and_quantiles_are_those_of_scipy(n):
    law = DistanceLaw(5, n)
    peer = (
        stats.chi2(5, scale=2) if n == "known" else stats.f(5, n - 5, scale=10 * (n - 1) / (n - 5))
    )
    assert law.mean == pytest.approx(peer.mean())
    assert law.mean_root == pytest.approx(peer.expect(np.sqrt))
    np.testing.assert_allclose(law.quantile([0.01, 0.6]), peer.ppf([0.01, 0.6]))


def test_the_exact_conformity_is_unbiased_and_its_interval_covers():
    law, d = DistanceLaw(20, 40), simulate_distances(20, 0.5, 40_000, n=40, rng=8)
    low, high = law.interval(d)
    assert law.conformity(d).mean() == pytest.approx(0.5, abs=0.002)
    assert np.mean((low < 0.5) & (high > 0.5)) == pytest.approx(0.95, abs=0.004)


@pytest.mark.parametrize("standard", ["drawn", "centre"])
@pytest.mark.parametrize(("p", "n"), [(1, 8), (6, 14)])
def test_x_among_the_samples_rows_follows_the_papers_steps_and_its_own_law(p, n, standard):
    rng, slow = np.random.default_rng(9), []
    for _ in range(1500):
        rows, e = rng.normal(size=(n, p)), rng.normal(size=p) * (standard == "drawn")
        slow.append(mahalanobis(rows[0], e, np.linalg.inv(np.atleast_2d(np.cov(rows.T)))) ** 2)
    fast = simulate_distances(p, 0, 20_000, n=n, sample="own", standard=standard, rng=10)
    assert stats.ks_2samp(slow, fast).pvalue > 0.001
    law, shares = DistanceLaw(p, n, standard, "own"), [0.025, 0.5, 0.975]
    assert np.mean(fast[:, None] < law.quantile(shares), axis=0) == pytest.approx(shares, abs=0.01)
    assert fast.mean() == pytest.approx(law.mean, rel=0.04)
    assert np.sqrt(fast).mean() == pytest.approx(law.mean_root, rel=0.02)
