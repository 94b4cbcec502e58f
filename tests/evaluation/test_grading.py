import numpy as np
import pytest
from scipy import optimize, stats

from simlab.errors import InputError
from simlab.evaluation import Standard, grade
from simlab.evaluation.grading import fit_grades, generate_samples

FLOOD = np.array([[23.35, 4.75], [46.7, 9.5], [136.7, 31], [283.3, 85], [849.9, 255]])
# Dissolved oxygen falls as the water gets worse, and the last indicator grows tenfold a grade.
WATER = np.array([[22, 0, 1], [7.5, 2, 10], [6, 4, 100], [5, 6, 1e3], [3, 10, 1e4], [2, 15, 1e5]])
CASES = np.array([[30, 6], [100, 20], [200, 50], [500, 150]])


def standard(edges):
    pairs = np.sort([edges[:-1], edges[1:]], axis=0)
    return Standard.from_intervals(*pairs)


def test_a_draw_has_the_lectures_23_samples():
    x, grades = generate_samples(standard(FLOOD), np.random.default_rng(0).random((4, 5)))
    assert grades.tolist() == [1] * 5 + [2] * 5 + [3] * 5 + [4] * 5 + [1.5, 2.5, 3.5]
    np.testing.assert_array_equal(x[20:], FLOOD[1:-1])
    positions = (x[:20] - FLOOD[:-1].repeat(5, axis=0)) / np.diff(FLOOD, axis=0).repeat(5, axis=0)
    np.testing.assert_allclose(positions[:, 0], positions[:, 1])
    assert 0 <= positions.min() < positions.max() <= 1


@pytest.mark.parametrize("edges", [FLOOD, WATER, FLOOD[:3]])
def test_direction_and_curve_match_scipys_optimisers(edges):
    top = len(edges) - 1
    x, grades = generate_samples(standard(edges), np.random.default_rng(1).random((3, top, 5)))
    models = fit_grades(x, grades, top=top)
    for draw, z_scores in enumerate(stats.zscore(x, axis=1, ddof=1)):

        def index(a, z_scores=z_scores):
            z = z_scores @ a / np.linalg.norm(a)
            return z.std(ddof=1) * abs(np.corrcoef(z, grades)[0, 1])

        peer = optimize.minimize(lambda a, index=index: -index(a), np.ones(edges.shape[1]))
        assert index(models.direction[draw]) == pytest.approx(-peer.fun, rel=1e-8)
        curve, _ = optimize.curve_fit(
            lambda z, c1, c2: top / (1 + np.exp(c1 + c2 * z)),
            z_scores @ models.direction[draw],
            grades,
            p0=(-1, -1),
            ftol=1e-14,
        )
        np.testing.assert_allclose([models.c1[draw], models.c2[draw]], curve, rtol=1e-4)


def test_default_grades_ignore_the_seed_but_a_single_draws_do_not():
    one, two = (grade(CASES, standard(FLOOD), rng=seed) for seed in (1, 2))
    np.testing.assert_array_equal(one.grade, two.grade)
    assert ((one.low < one.grade) & (one.grade < one.high)).all()
    one, two = (grade(CASES, standard(FLOOD), single_draw=True, rng=seed) for seed in (1, 2))
    assert np.abs(one.grade - two.grade).max() > 0.01


def test_the_default_is_the_limit_of_many_pooled_draws():
    x, grades = generate_samples(standard(FLOOD), np.random.default_rng(2).random((4000, 4, 5)))
    pooled = fit_grades(x.reshape(-1, 2), np.tile(grades, 4000), top=4)
    expected = pooled.curve(pooled.project(CASES))
    np.testing.assert_allclose(grade(CASES, standard(FLOOD), rng=0).grade, expected, atol=0.005)


def test_the_interval_holds_its_share_of_fresh_draws():
    graded = grade(CASES, standard(FLOOD), level=0.8, draws=4000, rng=3)
    fresh = grade(CASES, standard(FLOOD), draws=4000, rng=4).regenerated
    grades = fresh.curve(fresh.project(CASES)).T
    inside = (graded.low <= grades) & (grades <= graded.high)
    np.testing.assert_allclose(inside.mean(axis=0), 0.8, atol=0.03)


@pytest.mark.parametrize("edges", [FLOOD, WATER, WATER[::-1], WATER[:, :1]])
def test_a_case_within_one_grade_on_every_indicator_gets_that_class(edges):
    rng = np.random.default_rng(5)
    truth = rng.integers(len(edges) - 1, size=300)
    cases = edges[truth] + rng.random((300, edges.shape[1])) * np.diff(edges, axis=0)[truth]
    graded = grade(cases, standard(edges), draws=100, rng=0)
    np.testing.assert_array_equal(graded.classes, truth + 1)
    np.testing.assert_array_equal(np.sign(graded.model.direction), np.sign(edges[-1] - edges[0]))
    assert not graded.outside.any()
    assert (np.diff(graded.grade[np.argsort(graded.projection)]) >= 0).all()


def test_units_and_a_reversed_scale_change_no_grade():
    plain = grade(CASES, standard(FLOOD), draws=100, rng=0)
    other = grade(CASES * [1e9, -1e-9], standard(FLOOD * [1e9, -1e-9]), draws=100, rng=0)
    for part in ("grade", "low", "high"):
        np.testing.assert_allclose(getattr(other, part), getattr(plain, part), rtol=1e-6)


def test_cases_beyond_the_standard_are_marked_and_stay_on_the_scale():
    graded = grade([[0, 0], [1e9, 100], *FLOOD], standard(FLOOD), draws=100, rng=0)
    assert graded.outside.tolist() == [[True, True], [True, False]] + [[False, False]] * 5
    assert graded.classes.tolist() == [1, 4, 1, 1, 2, 3, 4]
    assert 1 <= graded.low.min() < graded.high.max() <= 4


def test_bad_cases_are_named():
    with pytest.raises(InputError, match="3 indicators, but the standard has 2"):
        grade(np.ones((1, 3)), standard(FLOOD))
    with pytest.raises(InputError, match=r"cases\[0, 1\]"):
        grade([[1, np.nan]], standard(FLOOD))
    with pytest.raises(InputError, match="Case 1 has no measured value"):
        grade(CASES[:2], standard(FLOOD), measured=[[True, False], [False, False]])


@pytest.mark.parametrize("edges", [FLOOD, WATER, WATER[::-1]])
def test_the_worst_class_is_that_of_the_indicator_that_is_furthest_along(edges):
    rng = np.random.default_rng(6)
    places = rng.uniform(0, len(edges) - 1, (200, edges.shape[1]))
    steps = np.arange(len(edges))
    cases = np.column_stack(
        [np.interp(at, steps, own) for at, own in zip(places.T, edges.T, strict=True)]
    )
    last, first = (
        grade(cases, standard(edges), worst=end, draws=2, rng=0) for end in ("last", "first")
    )
    np.testing.assert_array_equal(last.worst_classes, np.ceil(places.max(axis=1)))
    np.testing.assert_array_equal(last.worst_indicators, places.argmax(axis=1))
    np.testing.assert_array_equal(first.worst_indicators, places.argmin(axis=1))
    assert (first.worst_classes <= last.classes).all()
    assert (last.classes <= last.worst_classes).all()
