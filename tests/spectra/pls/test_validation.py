import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab.errors import InputError
from simlab.spectra import cross_validate, link_repeats, mccv
from simlab.spectra.folds import interleave
from simlab.spectra.pls.kernel import centre
from simlab.spectra.pls.monte_carlo import RandomSplits
from simlab.spectra.pls.subsets import Downdated, Masked, subsets_of

SETS = ["barley_perten", "gasoline", "octane", "tecator", "wheat_kalivas", "wheat_perten"]


@pytest.mark.reference
@pytest.mark.parametrize("name", SETS)
def test_leave_one_out_equals_scikit_learn(name, real, golden):
    for response, expected in golden(name)["responses"].items():
        found = cross_validate(*real(name, response), components=10, folds="loo")
        assert_allclose(found.rmse, expected["loo_rmsecv"], rtol=0, atol=1e-10)


def test_25_components_of_collinear_spectra_keep_their_digits(tecator, textbook):
    X, y = tecator
    held = np.argsort(y, kind="stable")[::5]
    rest = np.delete(np.arange(len(y)), held)
    found = cross_validate(X, y, components=25, folds=5).predictions[:, held]
    assert_allclose(found, textbook(X[rest], y[rest], X[held], 25), rtol=0, atol=1e-9 * y.std())


@pytest.mark.parametrize("method", [Masked, lambda *given: Downdated(*given, held_rows=10)])
def test_both_batched_methods_equal_the_textbook_on_uneven_sets(method, mixtures, textbook):
    X, y = map(centre, mixtures(50, 12))
    held = np.random.default_rng(0).random((6, 50)) < 0.2
    subsets = method(X, y, 5)
    errors = [textbook(X[~rows], y[~rows], X[rows], 5) - y[rows] for rows in held]
    assert_allclose(subsets.errors(held), np.hstack(errors), atol=1e-11)
    for rows, found in zip(held, subsets.coefficients(held, [2, 5]), strict=True):
        at = textbook(X[~rows], y[~rows], np.eye(13, 12), 5)[[1, 4]]
        assert_allclose(found, at[:, :12] - at[:, 12:], atol=1e-11)


@pytest.mark.parametrize(("n", "p", "method"), [(30, 80, Masked), (400, 6, Downdated)])
def test_mccv_equals_a_loop_over_the_same_splits(n, p, method, mixtures, textbook):
    X, y = mixtures(n, p)
    splits = RandomSplits(np.arange(n), 0.8, 300)
    subsets = subsets_of(X[:, :n], y, 3, sets=300, held_rows=n // 5)
    assert isinstance(subsets, method)
    masks = np.vstack(list(splits.masks(250, np.random.default_rng(4))))
    residuals = np.full(masks.shape, np.nan)
    for row, held in zip(residuals, masks, strict=True):
        row[held] = textbook(X[~held], y[~held], X[held], 3)[-1] - y[held]
    found = mccv(X, y, components=3, models=300, rng=4)
    assert masks.sum(axis=1).tolist() == [n // 5] * 300
    assert_allclose(found.bias, np.nanmean(residuals, axis=0), atol=1e-10)
    assert_allclose(found.mean, np.abs(found.bias))
    assert_allclose(found.std, np.nanstd(residuals, axis=0, ddof=1), rtol=1e-8)


def test_random_splits_are_uniform_balanced_and_keep_groups_whole():
    groups = np.repeat(np.arange(13), 2)
    masks = np.vstack(list(RandomSplits(groups, 0.8, 5000).masks(64, np.random.default_rng(1))))
    assert (masks[:, ::2] == masks[:, 1::2]).all()
    together = masks[:, ::2].T @ masks[:, ::2].astype(float) / len(masks)
    assert_allclose(np.diag(together), 3 / 13, atol=0.01)
    assert_allclose(together[np.triu_indices(13, 1)], 3 * 2 / (13 * 12), atol=0.012)


def test_the_fewest_models_still_give_every_sample_a_standard_deviation(mixtures):
    assert mccv(*mixtures(), components=2, models=10, rng=0).held_out.min() >= 2


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-9, 1), (1e9, 1e-9), (1e-12, 1e-12), (1, 1e9)])
def test_units_lose_no_component(x_unit, y_unit, tecator):
    X, y = tecator
    scaled = cross_validate(X * x_unit, y * y_unit, components=18).rmse
    assert_allclose(scaled / y_unit, cross_validate(X, y, components=18).rmse, rtol=1e-8)


def test_a_constant_column_changes_nothing(mixtures):
    X, y = mixtures()
    padded = cross_validate(np.c_[X, np.full(len(y), 0.1)], y, components=6)
    assert_allclose(padded.rmse, cross_validate(X, y, components=6).rmse, rtol=1e-10)


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize(("n", "p"), [(20, 50), (400, 12)])
def test_components_beyond_the_rank_add_nothing(n, p, noise):
    rng = np.random.default_rng(2)
    causes = rng.normal(size=(n, 3))
    X, y = causes @ rng.normal(size=(3, p)), causes[:, 0] + noise * rng.normal(size=n)
    found = cross_validate(X, y, components=10, folds="loo")
    assert_allclose(found.predictions[3:], found.predictions[[2] * 7], atol=1e-9)
    assert noise or found.rmse[2] < 1e-10


def test_repeated_scans_leak_unless_grouped(mixtures):
    X, _ = mixtures(15, 200)
    X, y = np.repeat(X, 2, axis=0), np.repeat(np.random.default_rng(1).normal(size=15), 2)
    assert cross_validate(X, y, components=14).rmse[-1] < 1e-6
    assert cross_validate(X, y, components=12, groups=link_repeats(X)).rmse.min() > 0.8 * y.std()


def test_links_chain_through_labels_and_identical_spectra(tecator):
    X = np.array([[1.0], [2], [2], [3], [0], [-0.0]])
    assert link_repeats(X, list("aabbcd")).tolist() == [0, 0, 0, 0, 1, 1]
    assert link_repeats(tecator[0]).max() + 1 == 215 - 22


def test_folds_interleave_over_sorted_y():
    assert interleave(np.array([5.0, 1, 4, 2, 3]), 2, np.arange(5)).tolist() == [0, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"components": 0}, "components is 0"),
        ({"components": 2.5}, "whole number"),
        ({"components": 36}, "from 1 to 35"),
        ({"components": 2, "folds": 41}, "folds is 41"),
        ({"components": 2, "folds": "all"}, "'loo'"),
        ({"components": 2, "groups": [1, 2]}, "one label for each"),
    ],
)
def test_bad_options_are_refused(options, message, mixtures):
    with pytest.raises(InputError, match=message):
        cross_validate(*mixtures(), **options)
