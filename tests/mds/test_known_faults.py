"""Faults that users of other MDS programs have met."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from simlab import mds
from simlab.errors import InputError
from simlab.mds import report

METHODS = {
    "classical": mds.classical,
    "ratio": lambda D: mds.embed(D, level="ratio", starts=4, rng=0),
    "interval": lambda D: mds.embed(D, level="interval", starts=4, rng=0),
    "ordinal": lambda D: mds.embed(D, level="ordinal", starts=4, rng=0),
    "alscal": lambda D: mds.alscal(D, level="interval"),
}
every_method = pytest.mark.parametrize("fit", METHODS.values(), ids=METHODS)


@every_method
def test_a_zero_is_a_dissimilarity(noisy, fit):
    twice = [*range(12), 0]
    D = noisy(12, noise=0.1)[np.ix_(twice, twice)]
    points = fit(D).coordinates
    assert np.linalg.norm(points[0] - points[-1]) == pytest.approx(pdist(points).min())


def test_a_zero_is_not_read_as_missing(cities):
    zero, absent = cities.copy(), cities.copy()
    zero[0, 8] = zero[8, 0] = 0
    absent[0, 8] = absent[8, 0] = np.nan
    assert METHODS["ratio"](zero).stress1 > 0.1 > 0.01 > METHODS["ratio"](absent).stress1


@every_method
@pytest.mark.parametrize("half", [np.triu, np.tril])
@pytest.mark.parametrize("blank", [0, np.nan])
def test_either_half_of_a_matrix_gives_the_whole_map(noisy, fit, half, blank):
    D = noisy(10)
    found = fit(np.where(half(D) > 0, D, blank))
    np.testing.assert_allclose(found.coordinates, fit(D).coordinates)
    assert any("nothing but zeros" in text for text in found.warnings) == (blank == 0)


@every_method
def test_a_triangle_that_disagrees_is_not_ignored(cities, fit):
    cities[2, 5] += 100
    with pytest.raises(InputError, match="object 2 and object 5 have 1826 one way and 1726"):
        fit(cities)


@every_method
def test_asymmetry_from_rounding_is_accepted(noisy, fit):
    D = noisy(10)
    np.testing.assert_allclose(
        fit(D + 1e-9 * np.tri(10)).coordinates, fit(D).coordinates, atol=1e-4
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_change_nothing(noisy, method, unit):
    D, fit = noisy(14).round(1), METHODS[method]
    scaled = fit(D * unit).coordinates / (1 if method == "alscal" else unit)
    np.testing.assert_allclose(scaled, fit(D).coordinates, atol=1e-5)


@pytest.mark.parametrize("method", ["classical", "ratio"])
@pytest.mark.parametrize("shape", ["cloud", "grid", "square grid", "circle"])
def test_nearly_the_same_input_does_not_flip_or_turn_the_map(method, shape):
    rng, turns = np.random.default_rng(0), np.arange(12) * np.pi / 6
    points = {
        "cloud": rng.normal(size=(12, 2)),
        "grid": list(np.ndindex(3, 4)),
        "square grid": list(np.ndindex(4, 4)),
        "circle": np.column_stack([np.cos(turns), np.sin(turns)]),
    }[shape]
    exact, fit = pdist(points), METHODS[method]
    for _ in range(5):
        nearly = exact * (1 + 1e-5 * rng.normal(size=exact.shape))
        np.testing.assert_allclose(fit(nearly).coordinates, fit(exact).coordinates, atol=0.01)


def test_neither_the_seed_nor_the_order_of_objects_flips_the_map(noisy):
    D, order = noisy(15, seed=1), np.random.default_rng(0).permutation(15)
    first = mds.embed(D, level="ordinal", rng=1).coordinates
    again = mds.embed(D[np.ix_(order, order)], level="ordinal", rng=2).coordinates
    np.testing.assert_allclose(again, first[order], atol=1e-4)


def test_every_stress_formula_is_named(cities):
    fit = METHODS["ratio"](cities)
    assert "Kruskal's stress-1" in next(report.findings(fit))
    assert "√(Σ(d − d̂)² / Σd²)" in report.methods(fit)


@pytest.mark.parametrize("sizes", [(10, 10), (6, 7, 8), (19, 1)])
@pytest.mark.parametrize("starts", [1, None])
def test_a_collapsed_map_is_reported(sizes, starts):
    rng = np.random.default_rng(0)
    centres = np.repeat(30 * np.eye(6)[: len(sizes)], sizes, axis=0)
    D = pdist(centres + rng.normal(size=centres.shape))
    fit = mds.embed(D, level="ordinal", starts=starts, rng=0)
    assert fit.stress1 < 1e-3
    assert fit.collapsed
    assert "collapsed" in fit.warnings[0]
    assert not mds.embed(D, level="ratio", starts=1).collapsed


@pytest.mark.parametrize("level", ["interval", "ordinal"])
def test_clusters_that_really_are_tight_are_no_collapse(level):
    rng = np.random.default_rng(0)
    points = np.repeat([[0, 0], [500, 0], [0, 800]], 6, axis=0) + rng.normal(size=(18, 2))
    assert not mds.embed(pdist(points), level=level, rng=0).collapsed


def test_disconnected_pairs_are_refused_with_their_groups(cities):
    cities[:3, 3:] = cities[3:, :3] = np.nan
    with pytest.raises(InputError, match=r"disconnected.*2 groups.*'A', 'B', 'C';"):
        mds.embed(cities, level="ratio", labels="ABCDEFGHIJ", rng=0)


def test_parts_that_can_swing_are_reported(cities):
    loose, hinged = cities.copy(), cities.copy()
    loose[0, 3:] = loose[3:, 0] = np.nan
    hinged[:4, 5:] = hinged[5:, :4] = np.nan
    assert "position of object 0" in METHODS["ratio"](loose).warnings[0]
    assert "can swing" in METHODS["ratio"](hinged).warnings[0]


def test_too_few_data_for_an_ordinal_map_are_reported(cities):
    assert "few for 7 free" in " ".join(mds.embed(cities[:5, :5], level="ordinal", rng=0).warnings)


def test_negative_disparities_are_kept_and_reported():
    data = np.sqrt(pdist(np.random.default_rng(0).normal(size=(15, 2))))
    fit = mds.embed(data, level="interval", rng=0)
    assert fit.disparities.min() < 0
    assert "negative disparities" in fit.warnings[0]


@every_method
def test_similarities_are_not_mapped_as_distances(cities, fit):
    with pytest.raises(InputError, match="similarities"):
        fit(3000 - cities)


@pytest.mark.parametrize(
    ("D", "message"),
    [
        (np.ones((3, 4)), "square matrix"),
        (np.ones(4), "square matrix"),
        (np.zeros((2, 2)), "3 to 20,000"),
        (np.zeros((4, 4)), "is 0"),
        ([1, 2, np.inf], "finite"),
        (squareform([1, -2, 3]), "object 0 and object 2 is -2"),
    ],
)
@pytest.mark.parametrize("method", ["classical", "ratio"])
def test_what_cannot_be_mapped_is_refused(D, message, method):
    with pytest.raises(InputError, match=message):
        METHODS[method](D)


@every_method
def test_the_callers_array_is_left_alone(cities, fit):
    pairs = squareform(cities)
    fit(pairs)
    np.testing.assert_array_equal(pairs, squareform(cities))


@pytest.mark.parametrize("level", ["ratio", "ordinal"])
def test_a_large_map_does_not_change_with_units(level):
    D = pdist(np.random.default_rng(1).normal(size=(210, 4))).round()
    plain, scaled = (mds.embed(D * unit, level=level, starts=1).coordinates for unit in (1, 1e9))
    np.testing.assert_allclose(scaled / 1e9, plain, atol=1e-9)


def test_asymmetric_weights_are_refused_by_label():
    weights = [[0, 1, 2], [1, 0, 1], [3, 1, 0]]
    with pytest.raises(InputError, match=r"'A' and 'C' have 2 one way and 3 the other"):
        mds.embed([3, 4, 5], level="ratio", weights=weights, labels="ABC", rng=0)
