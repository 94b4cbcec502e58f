import numpy as np
import pytest
from numpy.testing import assert_array_equal

from simlab import datasets
from simlab.spectra import calibrate, find_repeats, link_repeats, simulate_wheat
from simlab.spectra.folds import number_groups


def scans(noise, copies=3, decimals=2, seed=0):
    """Shuffled scans of 30 samples whose spectra say nothing of the response."""
    rng = np.random.default_rng(seed)
    sample = rng.permutation(np.repeat(np.arange(30), copies))
    X = rng.normal(size=(30, 40))[sample] + rng.normal(0, noise, (len(sample), 40))
    return X, rng.normal(size=30).round(decimals)[sample], number_groups(sample, len(sample))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [1e-4, 0.05, 0.3])
def test_scattered_twins_are_found_from_their_spectra(noise, seed):
    X, y, sample = scans(noise, decimals=6, seed=seed)
    assert_array_equal(find_repeats(X, y), sample)


def test_one_repeat_among_single_scans_is_found():
    X, y, sample = scans(0.01, copies=[2] + [1] * 29)
    assert_array_equal(find_repeats(X, y), sample)


@pytest.mark.parametrize("pattern", ["{}", "S{}_{}", "S{}-rep{}", "S{} ({})"])
def test_a_code_joins_scans_that_look_nothing_alike(pattern):
    X, y, sample = scans(30)
    codes = [pattern.format(number, row) for row, number in enumerate(sample)]
    assert_array_equal(find_repeats(X, y, codes=[["site"] * 90, range(90), codes]), sample)


def test_coarse_values_and_shared_labels_join_no_different_samples():
    wheat, rng = simulate_wheat(samples=300, points=50, errors=0, rng=0), np.random.default_rng(0)
    codes = [rng.integers(3, size=300), rng.integers(40, size=300)]
    assert find_repeats(wheat.spectra, wheat.hardness.round(), codes=codes).max() >= 295


def test_scans_of_noise_show_no_skill():
    X, y, _ = scans(0.05)
    assert calibrate(X, y, rng=0).nested_rmse > 0.9 * y.std()


def test_tight_classes_are_not_taken_for_scans():
    rng, classes = np.random.default_rng(0), np.arange(60) % 3
    X = rng.normal(size=(3, 40))[classes] + rng.normal(0, 0.05, (60, 40))
    assert find_repeats(X, classes).max() == 59


@pytest.mark.parametrize("response", ["fat", "water", "protein"])
def test_like_samples_that_share_a_value_by_chance_stay_apart(response):
    meats = datasets.load("tecator")
    X = meats.filter(regex=r"^\d")
    assert_array_equal(find_repeats(X, meats[response]), link_repeats(X))


def test_coarse_values_that_the_spectra_predict_well_are_not_taken_for_scans():
    meats = datasets.load("tecator").sample(frac=1, random_state=0)
    assert find_repeats(meats.filter(regex=r"^\d"), (meats["fat"] / 4).round()).max() > 180
