import numpy as np
import pytest

from simlab.figures import FigureOptions, Plot, canvas
from simlab.figures.render import render


def scatter(points, *, scale="linear", legend=False):
    figure, (axes,) = canvas.new_figure()
    axes.scatter(*points.T, label="A legend in the middle")
    canvas.label_points(axes, *points.T, [f"S{index}" for index in range(len(points))])
    axes.set_xscale(scale)
    if legend:
        axes.legend(loc="center")
    return figure


@pytest.mark.parametrize("seed", range(4))
def test_every_point_is_named_nearby_and_nothing_overlaps(drawn, seed):
    points = np.exp(np.random.default_rng(seed).normal(size=(50, 2)) * (3, 0.3))
    page = drawn(Plot("points", "", scatter, points, scale="log", legend=True))
    centres = {words: outline.mean(axis=0) for words, outline in page.outlines}
    named = np.array([centres[f"S{index}"] for index in range(50)])
    distances = np.linalg.norm(named - page.axes[0].transData.transform(points), axis=1)
    assert page.faults == []
    assert np.median(distances) < 0.2 * page.figure.dpi


def test_points_that_coincide_are_all_named(drawn):
    page = drawn(Plot("points", "", scatter, np.ones((8, 2))))
    assert page.faults == []
    assert {f"S{index}" for index in range(8)} <= set(page.texts)


def test_names_follow_the_limits(drawn):
    points = np.array([[0, 0], [1, 1], [9, 9], [np.nan, 1]])
    page = drawn(Plot("points", "", scatter, points), edit={"points": {"xlim": [-1, 2]}})
    assert [text for text in page.texts if text.startswith("S")] == ["S0", "S1"]


def test_names_that_find_no_room_are_counted_once():
    points = np.random.default_rng(0).normal(size=(1000, 2))
    options = FigureOptions(style="single-column", formats="png,svg", dpi=100)
    (warning,) = render(Plot("points", "", scatter, points), options).warnings
    assert "of 1000 points have no room" in warning
