import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from simlab.figures import FigureOptions, canvas
from simlab.figures.options import STYLES
from simlab.figures.render.formats import pixels_of
from simlab.figures.style.styles import styled

NAMES = [f"Winter wheat of the northern plain, line {number}" for number in range(12)]


def awkward():
    rng = np.random.default_rng(0)
    figure, (points, curves, cells, bars) = canvas.new_figure(2, 2, lines=12)
    x, y = rng.normal(size=(2, 60)) * [[1e5], [1e-9]]
    points.scatter(x, y, label="Samples")
    canvas.label_points(points, x[:5], y[:5], "ABCDE")
    points.set(title="A title that is a good deal wider than its panel", xlabel="Yield, kg/ha")
    for index in range(6):
        curves.plot([200, 900], [1e-7, 10.0**index], label=f"A series with a long name, {index}")
    curves.set(xscale="log", yscale="log", ylabel="An axis label that is longer than the axis is")
    canvas.heat_map(cells, rng.random((3, 12)), NAMES, "xyz", label="Share")
    bars.barh(range(12), rng.random(12))
    canvas.categories(bars, NAMES)
    canvas.legend(figure)
    return figure


@pytest.mark.parametrize("style", STYLES)
def test_awkward_text_is_neither_clipped_nor_overlapping(drawn, style):
    assert drawn(awkward, "Simulated data", style=style).faults == []


@pytest.mark.parametrize("style", ["default", "single-column", "slides"])
@pytest.mark.parametrize(("columns", "turn", "scale"), [(1, -130, 1), (2, -58, 1e4), (1, 50, 1e-3)])
def test_the_labels_of_a_3d_panel_stay_apart_and_on_the_page(drawn, style, columns, turn, scale):
    def solid():
        figure, (axes, *_) = canvas.new_figure(1, columns, aspect=0.8, projection="3d")
        axes.plot(*np.outer([1, 1, 1], [0.1, 0.9]) * scale)
        axes.view_init(elev=20, azim=turn)
        axes.set(xlabel="Distance", ylabel="Traits", zlabel="Conformity")
        return figure

    assert drawn(solid, style=style).faults == []


def test_the_search_for_faults_finds_them(drawn):
    def faulty():
        figure, _ = canvas.new_figure()
        figure.text(0.5, 0.5, "first")
        figure.text(0.51, 0.48, "second", rotation=60)
        figure.text(0.98, 0.5, "third")
        return figure

    assert drawn(faulty).faults == ["'third' is clipped", "'first' overlaps 'second'"]


@pytest.mark.parametrize(("style", "shape"), [("default", (1, 3)), ("single-column", (3, 1))])
def test_panels_reflow_and_are_lettered(drawn, style, shape):
    def three():
        figure, axes = canvas.new_figure(1, 3)
        axes[1].set_title("Bias")
        canvas.heat_map(axes[2], [[1, 2]], "ab", "c")
        return figure

    page = drawn(three, style=style)
    assert page.axes[0].get_gridspec().get_geometry() == shape
    assert [text for text in page.texts if text.startswith("(")] == ["(a)", "(b) Bias", "(c)"]


def test_one_panel_with_a_twin_axis_has_no_letter(drawn):
    def twins():
        figure, (axes,) = canvas.new_figure()
        axes.twinx()
        return figure

    assert not any(text.startswith("(") for text in drawn(twins).texts)


def test_text_is_drawn_as_typed(drawn):
    typed = ["$5 to $7", "_control", "50% \\alpha", "a_b^c", "$\\bad{$"]

    def named():
        figure, (axes,) = canvas.new_figure()
        for index, name in enumerate(typed):
            axes.plot([index], [index], label=name)
        axes.plot([0], [0])
        canvas.categories(axes, typed)
        canvas.legend(figure)
        return figure

    page = drawn(named)
    assert [page.texts.count(name) for name in typed] == [2] * len(typed)
    assert len(page.figure.legends[0].get_texts()) == len(typed)


@pytest.mark.parametrize(
    ("scale", "limits", "expected"),
    [
        ("log", (0.01, 100), {"0.01", "1", "100"}),
        ("log", (1e-8, 1e-2), {"10⁻⁸", "10⁻²"}),
        ("linear", (0, 5e-9), {"×10⁻⁹", "5"}),
    ],
)
def test_powers_of_ten_need_no_mathtext(drawn, scale, limits, expected):
    def scaled():
        figure, (axes,) = canvas.new_figure()
        axes.set(yscale=scale, ylim=limits)
        return figure

    assert expected <= set(drawn(scaled).texts)


@pytest.mark.parametrize("axis", ["x", "y"])
@pytest.mark.parametrize("count", [1, 30, 5000])
def test_any_number_of_categories_stays_legible_and_in_place(drawn, axis, count):
    def named():
        figure, (axes,) = canvas.new_figure(lines=count * (axis == "y"))
        canvas.categories(axes, [f"v{index}" for index in range(count)], axis=axis)
        return figure

    page = drawn(named)
    target = getattr(page.axes[0], f"{axis}axis")
    shown = dict(zip(target.get_ticklocs(), target.get_ticklabels(), strict=True))
    assert page.faults == []
    assert len(shown) >= min(count, 30)
    assert all(label.get_text() == f"v{place}" for place, label in shown.items())


def test_a_heat_map_writes_values_only_where_they_fit(drawn):
    def cells(values):
        figure, (axes,) = canvas.new_figure()
        rows, columns = np.shape(values)
        canvas.heat_map(axes, values, ["c"] * columns, ["r"] * rows, label=None)
        return figure

    few = drawn(lambda: cells([[0.5, np.nan], [-0.123, 0.001]]))
    assert [text for text in few.texts if text not in "rc"] == ["0.50", "−0.12", "0.00"]
    assert set(drawn(lambda: cells(np.full((50, 50), 0.5))).texts) == {"r", "c"}


def test_the_greyscale_style_has_no_colour():
    with styled(FigureOptions(style="greyscale")):
        used = [*map(canvas.colour, range(8)), *canvas.shades(5), canvas.tint(canvas.colour(0))]
    assert all(len(set(to_rgb(colour))) == 1 for colour in used)


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (0.5, "0.5"),
        (-0.0, "0"),
        (-12.345, "−12.3"),
        (999.7, "1000"),
        (-1e-7, "−10⁻⁷"),
        (2.5e9, "2.5×10⁹"),
    ],
)
def test_number(value, printed):
    assert canvas.number(value) == printed


@pytest.mark.parametrize("where", ["axis", "points"])
def test_long_names_that_differ_only_in_the_middle_stay_distinct(drawn, where):
    plots = range(11, 31)
    names = [
        f"Northern trial station, plot {plot}, irrigated, second sowing 2024" for plot in plots
    ]

    def draw():
        figure, (axes,) = canvas.new_figure(lines=len(names))
        axes.plot(np.zeros(len(names)), "o")
        if where == "axis":
            canvas.categories(axes, names)
        else:
            axes.set_ylim(-1, len(names))
            canvas.label_points(axes, np.ones(len(names)), range(len(names)), names)
        return figure

    shown = [words for words in drawn(draw, style="single-column").texts if "…" in words]
    assert [str(plot) in words for plot, words in zip(plots, shown, strict=True)] == [True] * 20


def test_names_get_smaller_type_before_any_is_left_out(drawn):
    names = [f"Variety {number}" for number in range(85)]

    def draw():
        figure, (axes,) = canvas.new_figure(lines=len(names))
        canvas.categories(axes, names)
        return figure

    figure = drawn(draw)
    assert set(names) <= set(figure.texts)
    assert figure.faults == []
    assert 6 <= figure.axes[0].get_yticklabels()[0].get_fontsize() < 8


def test_a_heat_map_has_the_pixels_that_matplotlib_would_give():
    values = np.random.default_rng(0).random((7, 5))
    values[2, 3] = np.nan
    pictures = []
    for ours in (True, False):
        figure = Figure(figsize=(3, 2), dpi=100)
        FigureCanvasAgg(figure)
        axes = figure.add_axes((0.1, 0.2, 0.7, 0.6))
        if ours:
            canvas.heat_map(axes, values, range(5), range(7), label=None, digits=None)
        else:
            axes.imshow(values, aspect="auto", interpolation="none")
        axes.set(xlim=(-1.5, 3.5), ylim=(7.5, -0.5))
        axes.set_axis_off()
        pictures.append(np.array(pixels_of(figure, grey=False)))
    assert (pictures[0] != pictures[1]).any(axis=2).mean() < 0.002
