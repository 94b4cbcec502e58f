import numpy as np
import pytest

from simlab.errors import InputError
from simlab.evaluation import assess, pursue
from simlab.evaluation.pursuit.index import tie_widths
from simlab.evaluation.ranks import rank_correlation
from simlab.evaluation.scaling import min_max

QUICK = {"starts": 2, "effort": 0.1, "refits": 3, "shuffles": 19, "rng": 0}
COARSE = {
    "yes or no": lambda x: x > 0,
    "five points": lambda x: np.clip(x.round(), -2, 2),
    "mostly zeros": lambda x: np.maximum(x - 0.5, 0),
}


def trial(coarsen):
    """The varieties' true merit, and six noisy measures of it, of which two are coarse."""
    rng = np.random.default_rng(0)
    merit = rng.normal(size=40)
    X = merit[:, None] + rng.normal(scale=0.8, size=(40, 6))
    X[:, 4:] = coarsen(X[:, 4:])
    return merit, X


@pytest.mark.parametrize("kind", COARSE)
def test_a_coarse_indicator_does_not_take_over_the_ranking(kind):
    merit, X = trial(COARSE[kind])
    assessed = assess(X, **QUICK)
    assert len(set(assessed.set_aside.ranks)) < 25
    assert len(set(assessed.fit.ranks)) == 40
    plain, smooth = rank_correlation([merit, assessed.set_aside.scores, assessed.fit.scores])[0, 1:]
    assert smooth > plain
    assert assessed.test.structured


def test_the_smoothed_index_is_its_double_sum():
    fit = pursue(trial(COARSE["five points"])[1], smooth=True, starts=1, effort=0.1, rng=0)
    spread = fit.scores.std(ddof=1)
    window = 0.1 * spread
    wider = np.sqrt(window**2 + np.sum((fit.direction * fit.widths) ** 2))
    tents = np.maximum(wider - np.abs(np.subtract.outer(fit.scores, fit.scores)), 0)
    tents *= (window / wider) ** 2
    np.fill_diagonal(tents, window)
    assert wider > window
    assert fit.index == pytest.approx(spread * tents.sum(), rel=1e-10)


def test_only_columns_with_many_ties_are_coarse(wine):
    rows = np.arange(178)
    added = [rows % 2, rows % 3 * 1e-9, np.maximum(rows, 88), np.ones(178)]
    widths = tie_widths(min_max(np.column_stack([wine, *added])))
    np.testing.assert_allclose(widths, [0] * 13 + [1, 0.5, 89 * 88 / 178**2, 0])


def test_measured_indicators_keep_the_plain_index(wine, double_sum):
    assessed = assess(wine[::4], **QUICK)
    assert assessed.set_aside is None
    assert assessed.fit.index == pytest.approx(double_sum(assessed.fit.scores))


def test_an_unknown_rule_for_ties_is_named():
    with pytest.raises(InputError, match="Did you mean 'smooth'"):
        assess(np.eye(3), ties="smoth")
