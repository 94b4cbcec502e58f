import numpy as np
import pytest

from simlab.mds.stress.disparities import regression

MODELS = [
    ("ratio", "primary"),
    ("interval", "primary"),
    ("ordinal", "primary"),
    ("ordinal", "secondary"),
]


@pytest.mark.parametrize(("level", "ties"), MODELS)
@pytest.mark.parametrize("digits", [0, 1, 12], ids=["many ties", "some ties", "no ties"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("maps", "subjects"), [(1, 1), (3, 1), (2, 3)])
def test_match_the_textbook(textbook_disparities, level, ties, digits, weighted, maps, subjects):
    rng = np.random.default_rng([digits, maps])
    data = rng.uniform(1, 6, (subjects, 45)).round(digits)
    distances = data * rng.uniform(0.3, 1.7, (maps, subjects, 45))
    weights = rng.integers(0, 4, data.shape) * 1.0 if weighted else np.ones_like(data)
    fitted = regression(data, weights if weighted else None, level, ties)(distances)
    for one, k in np.ndindex(maps, subjects):
        seen = weights[k] > 0
        d, w = distances[one, k, seen], weights[k, seen]
        expected = textbook_disparities(data[k, seen], d, w, level, ties)
        np.testing.assert_allclose(fitted[one, k, seen], expected, rtol=1e-9)


def test_values_that_differ_only_by_rounding_are_tied():
    data = np.array([[0.3, 0.1 + 0.2, 1.0]])
    fitted = regression(data, None, "ordinal", "secondary")(np.array([[[1.0, 2.0, 3.0]]]))
    np.testing.assert_allclose(fitted.ravel(), [1.5, 1.5, 3])


def test_an_interval_line_never_slopes_down():
    data = np.array([[1.0, 2.0, 3.0]])
    fitted = regression(data, None, "interval", "primary")(np.array([[[3.0, 2.0, 1.0]]]))
    np.testing.assert_allclose(fitted.ravel(), 2)
