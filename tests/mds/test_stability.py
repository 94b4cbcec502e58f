import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist

from simlab import mds
from simlab.errors import InputError
from simlab.mds.report import stands_apart

FITS = {
    "classical": mds.classical,
    "stress": lambda D: mds.embed(D, level="ratio", starts=4, rng=0),
    "alscal": lambda D: mds.alscal(D, level="ratio"),
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_stability_is_one_for_exact_data_and_falls_with_noise(noisy, fit):
    matrices = [noisy(10, noise=noise) for noise in (0, 0.05, 0.4)]
    exact, mild, rough = (mds.jackknife(D, fit(D)) for D in matrices)
    assert (exact.stability, exact.cross_validity) == pytest.approx((1, 1))
    assert 1 > mild.stability > rough.stability
    assert mild.shifts.mean() < rough.shifts.mean()


def test_a_refit_is_the_map_of_the_other_objects(noisy):
    D = noisy(10, noise=0.1)
    refits = mds.jackknife(D, mds.embed(D, level="ratio", rng=0))
    alone = mds.embed(D[1:, 1:], level="ratio", rng=0).coordinates
    assert np.isnan(refits.maps[0, 0]).all()
    refit = refits.maps[0, 1:]
    np.testing.assert_allclose(mds.align(alone, refit, scale=True), refit, atol=5e-3)


def test_many_objects_are_left_out_in_groups(noisy):
    D = noisy(30)
    refits = mds.jackknife(D, mds.classical(D), refits=7)
    assert refits.maps.shape == (7, 30, 2)
    assert (refits.left_out.sum(axis=0) == 1).all()


def test_a_refit_without_the_only_link_is_skipped(cities):
    cities[:4, 5:] = cities[5:, :4] = np.nan
    assert mds.jackknife(cities, mds.embed(cities, level="ratio", starts=1)).skipped == 1


def test_too_few_objects_are_refused(cities):
    with pytest.raises(InputError, match="must keep 4 objects"):
        mds.jackknife(cities[:4, :4], mds.classical(cities[:4, :4]))


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_the_elbow_is_at_the_true_dimension(fit):
    D = pdist(np.random.default_rng(0).normal(size=(12, 3)))
    own = fit(D)
    curve = mds.stress_by_dimension(D, own, up_to=4, rng=0)
    assert curve[0] > curve[1] > 0.05 > 0.01 > curve[2:].max()
    assert curve[1] == pytest.approx(getattr(own, "stress1", curve[1]))


def test_stress_does_not_rise_with_dimensions():
    data = mds.simulate_judgements(9, 3, noise=0.3, rng=0).dissimilarities
    curve = mds.stress_by_dimension(
        data, mds.indscal(data, level="ordinal", starts=1), up_to=4, rng=0
    )
    assert (np.diff(curve) < 0).all()


def test_align_is_the_procrustes_rotation():
    moving, target = np.random.default_rng(0).normal(size=(2, 9, 3))
    centred = moving - moving.mean(axis=0)
    rotation, _ = orthogonal_procrustes(centred, target - target.mean(axis=0))
    np.testing.assert_allclose(mds.align(moving, target), centred @ rotation + target.mean(axis=0))


@pytest.mark.parametrize(
    ("members", "apart"), [([0, 1], True), ([1, 2], False), ([4], True), ([0], False)]
)
def test_groups_stand_apart(members, apart):
    assert stands_apart([[0], [1], [5], [6], [20]], members) == apart
