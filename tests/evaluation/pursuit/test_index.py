import numpy as np
import pytest

from simlab.errors import InputError
from simlab.evaluation import density_index

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "ties": lambda rng, n: np.append(rng.integers(4, size=n - 1), 9.0),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "far from zero": lambda rng, n: 1e9 + rng.normal(size=n),
    "tiny": lambda rng, n: 1e-9 * rng.random(n),
}


@pytest.mark.parametrize("radius", ["sd", "range"])
@pytest.mark.parametrize("shape", SHAPES)
def test_equals_the_double_sum(shape, radius, double_sum):
    rng = np.random.default_rng(1)
    for n in (2, 3, 8, 178, 1000):
        z = SHAPES[shape](rng, n)
        expected = double_sum(z - z[0], radius)
        assert density_index(z, radius=radius) == pytest.approx(expected, rel=1e-10, abs=0)


def test_two_distant_scores_count_only_themselves():
    # Sz = √2 and Dz = 2R.
    assert density_index([0, 2]) == pytest.approx(0.4)


def test_works_over_the_last_axis_and_leaves_its_input_alone(double_sum):
    z = np.random.default_rng(2).normal(size=(3, 4, 25))
    before = z.copy()
    np.testing.assert_allclose(density_index(z), np.apply_along_axis(double_sum, -1, z), 1e-12)
    np.testing.assert_array_equal(z, before)


def test_equal_scores_have_no_index():
    assert density_index([3.0, 3.0, 3.0]) == 0


@pytest.mark.parametrize(
    ("z", "options", "cause"),
    [
        ([1], {}, "at least 2"),
        ([1, np.nan], {}, r"z\[1\]"),
        ([1, 2], {"radius": "rnge"}, "'range'"),
    ],
)
def test_bad_input_is_named(z, options, cause):
    with pytest.raises(InputError, match=cause):
        density_index(z, **options)
