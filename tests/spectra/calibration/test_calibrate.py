import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from simlab.errors import InputError
from simlab.spectra import Recipe, agreement, calibrate, link_repeats, simulate_wheat
from simlab.spectra.calibration.fitted import Fitted
from simlab.spectra.calibration.nested import outer_fold
from simlab.spectra.calibration.recipe import Training
from simlab.spectra.folds import interleave
from simlab.spectra.metrics import rms, rmse_difference


def quick(X, y, *, recipe=None, **options):
    options = {"compare": False, "seeds": 0, "rng": 0, **options}
    return calibrate(
        X, y, recipe=Recipe(**{"select": "cars", "runs": 10, **(recipe or {})}), **options
    )


def test_shuffled_responses_give_no_skill_although_cars_claims_some():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(45, 150)), rng.normal(size=45)
    runs = [quick(X, rng.permutation(y), recipe={"max_components": 5}) for _ in range(20)]
    assert np.mean([run.nested_rmse for run in runs]) >= 0.97 * y.std(ddof=1)
    assert np.mean([run.fits["cars"].cars.rmsecv.min() for run in runs]) < 0.8 * y.std()


@pytest.mark.reference
def test_the_headline_holds_on_samples_kept_out_of_the_whole_run(real):
    (X, y), rng = real("gasoline", "octane"), np.random.default_rng(0)
    promised, errors, outside = [], [], []
    for _ in range(20):
        held = rng.permutation(len(y)) < 15
        run = quick(X[~held], y[~held], recipe={"runs": 50}, rng=rng)
        new = run.model.predict(X[held])
        promised.append(run.nested_rmse)
        errors.extend(new.values - y[held])
        outside.extend(new.outside_model)
    assert rms(np.array(promised)) == pytest.approx(rms(np.array(errors)), rel=0.2)
    assert np.mean(outside) < 0.08


def test_errors_equal_scikit_learns_with_scaling_learnt_inside_each_fold(mixtures):
    X, y = mixtures(n=45)
    recipe = {"select": "none", "components": 3, "preprocess": ["autoscale"]}
    run = quick(X, y, recipe=recipe, split="none")
    peer = make_pipeline(StandardScaler(), PLSRegression(3, scale=False))
    expected = cross_val_predict(peer, X, y, cv=PredefinedSplit(interleave(y, 10, np.arange(45))))
    assert_allclose(run.nested["none"], expected, atol=1e-10)
    assert run.fits["none"].rmsecv[2] == pytest.approx(rms(expected - y), rel=1e-10)
    assert_allclose(run.predicted["none"], peer.fit(X, y).predict(X), atol=1e-10)


def test_a_fold_is_predicted_without_its_responses_or_its_other_spectra(mixtures):
    X, y = mixtures()
    fold = np.arange(40) % 10
    fixed = {"axis": np.arange(60.0), "groups": np.arange(40), "fold": fold, "rescreen": {}}
    fixed |= {"recipe": Recipe(preprocess=["msc"], runs=10), "selectors": ["cars", "vip", "uve"]}
    fixed |= {"split": "spxy", "test_fraction": 0.2}
    before = outer_fold(np.random.default_rng(0), 0, X=X, y=y, **fixed)
    y[fold == 0] += 100
    X[10] *= 50
    after = outer_fold(np.random.default_rng(0), 0, X=X, y=y, **fixed)
    for selector, predictions in before.items():
        assert after[selector][0] == predictions[0]


@pytest.mark.parametrize(("n", "folds"), [(30, 30), (60, 10)])
def test_each_fold_trains_on_as_many_samples_as_the_saved_model(n, folds, mixtures, monkeypatch):
    sizes = []

    def counted(X, *others):
        sizes.append(len(X))
        return Fitted(X, *others)

    monkeypatch.setattr("simlab.spectra.calibration.nested.Fitted", counted)
    run = quick(*mixtures(n=n), recipe={"select": "none"}, mean_limit=1e9)
    assert sizes == [run.trained.sum()] * folds


def test_a_given_test_set_touches_nothing_but_its_own_error(mixtures):
    X, y = mixtures()
    test, recipe = np.arange(40) >= 30, {"preprocess": ["msc", "autoscale"], "folds": 3}
    before = quick(X, y, recipe=recipe, test=test)
    X[test] += 3
    y[test] = 1000 * y[test]
    after = quick(X, y, recipe=recipe, test=test)
    assert_array_equal(after.model.equation.coefficients, before.model.equation.coefficients)
    assert after.nested_rmse == before.nested_rmse


@pytest.mark.parametrize("labelled", [False, True])
def test_repeated_scans_do_not_leak(labelled):
    rng = np.random.default_rng(1)
    groups = np.tile(np.arange(25), 3)
    X, y = rng.normal(size=(25, 80))[groups], rng.normal(size=25)[groups]
    X += labelled * rng.normal(0, 0.01, X.shape)
    run = quick(X, y, groups=groups if labelled else None)
    assert not set(groups[run.test]) & set(groups[run.trained])
    assert run.nested_rmse > 0.8 * y.std()


def test_repeats_of_a_given_test_sample_are_not_trained_on(mixtures):
    X, y = mixtures()
    X[0] = X[39]
    run = quick(X, y, test=np.arange(40) >= 30)
    assert np.flatnonzero(run.trained).tolist() == list(range(1, 30))


def test_dropping_flagged_samples_improves_the_model_but_hides_no_error():
    wheat = simulate_wheat(points=60, errors=5, error_size=6, rng=0)
    kept, dropped = (
        quick(wheat.spectra, wheat.hardness, split="random", drop_flagged=drop)
        for drop in (False, True)
    )
    wrong = wheat.planted != 0
    assert (kept.trained | kept.test).all()
    assert not dropped.trained[wrong].any()
    assert_array_equal(dropped.test, kept.test)
    assert dropped.nested_rmse > 0.9 * rms(wheat.planted)
    sound = [rms((run.nested["cars"] - run.y)[~wrong]) for run in (kept, dropped)]
    assert sound[1] < 0.8 * sound[0]


def test_units_and_the_direction_of_the_axis_change_no_result(mixtures):
    (X, y), axis = mixtures(), np.linspace(1000, 1200, 60) ** 1.5
    options = {"recipe": {"preprocess": ["d1:5"]}, "compare": True}
    plain = quick(X, y, axis=axis, **options)
    other = quick(X[:, ::-1] * 1e-9, y * 1e9, axis=axis[::-1] * 1e-9, **options)
    for selector, nested in plain.nested.items():
        assert_allclose(other.nested[selector] / 1e9, nested, atol=1e-7)


def test_a_fully_explained_response_gives_no_nan():
    rng = np.random.default_rng(0)
    amounts = rng.random((30, 3))
    X = amounts @ rng.random((3, 40))
    run = quick(X, amounts[:, 0], compare=True)
    assert run.nested_rmse < 1e-9
    assert run.fits["none"].components == 3
    assert not run.model.predict(X).outside_model.any()


def test_leave_one_out_chooses_the_fewest_components_near_the_least_error(tecator):
    X, y = tecator
    full = Training(X, y, np.arange(100.0), link_repeats(X), Recipe(leave_one_out=True)).full
    assert full.rmsecv[full.components - 1] <= 1.01 * full.rmsecv.min()
    assert (full.rmsecv[: full.components - 1] > 1.01 * full.rmsecv.min()).all()


def test_the_interval_of_rmsep_covers_the_truth():
    errors = np.random.default_rng(0).normal(size=(2000, 12))
    fits = [agreement(np.arange(12) + row, np.arange(12.0)) for row in errors]
    assert np.mean([fit.low <= 1 <= fit.high for fit in fits]) == pytest.approx(0.95, abs=0.015)


def test_the_standard_error_of_a_difference_matches_its_spread():
    shared, own = np.random.default_rng(0).normal(size=(2, 1000, 50))
    groups = np.repeat(np.arange(50), 2)
    pairs = zip(shared[:, groups], (shared + 0.5 * own)[:, groups], strict=True)
    differences, errors = np.transpose([rmse_difference(*pair, groups) for pair in pairs])
    assert rms(errors) == pytest.approx(differences.std(), rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "spyx"}, "Did you mean 'spxy'"),
        ({"test": np.arange(40) > 5}, "6 independent samples"),
        ({"test": [1, 2]}, "True or False"),
        ({"test_fraction": 0.9}, "hold fewer out"),
        ({"axis": np.zeros(60)}, "different wavelength"),
        ({"recipe": {"components": 39}}, "components is 39"),
        ({"recipe": {"select": "car"}}, "Did you mean 'cars'"),
    ],
)
def test_bad_options_are_refused(options, message, mixtures):
    with pytest.raises(InputError, match=message):
        quick(*mixtures(), **options)
