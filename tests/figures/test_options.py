import pytest
from pydantic import ValidationError

from simlab import InputError
from simlab.figures import FigureOptions, Plot, canvas, check_options
from simlab.figures.render import render


def two_panels():
    figure, (lines, cells) = canvas.new_figure(1, 2)
    lines.plot([1, 2], [1, 2], label="Exact law")
    lines.set(title="Old title", xlabel="Old label")
    canvas.heat_map(cells, [[1, 2]], ["left", "right"], ["row"], label="Old key")
    canvas.legend(figure)
    return figure


def test_other_spellings_are_understood():
    options = FigureOptions(style="Single column", formats=["PDF", ".tif, pdf"])
    assert (options.style, options.formats) == ("single-column", ("pdf", "tiff"))
    assert FigureOptions(style="grayscale").style == "greyscale"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "slide"}, "Did you mean 'slides'"),
        ({"formats": "jpg"}, "'png', 'pdf'"),
        ({"width": 3.5}, "greater than or equal to 50"),
        ({"edit": {"a": {"xlim": [1, 1]}}}, "two different numbers"),
        ({"edit": {"a": {"tittle": "x"}}}, "tittle"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValidationError, match=message):
        FigureOptions(**options)


def test_a_picture_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="limit is 12,000"):
        check_options(FigureOptions(width=600, dpi=1200))


def test_edits_reach_the_whole_figure_and_single_panels(drawn):
    edit = {
        "title": "Whole",
        "ylabel": "Everywhere",
        "height": 101.6,
        "rename": {"Exact law": "Точный закон"},
        "panels": {
            "a": {"title": 2016, "xlabel": "", "ylim": [None, 50], "yscale": "log"},
            "B": {"zlabel": "New key", "zlim": [0, 10]},
        },
    }
    page = drawn(two_panels, "Simulated data", edit={"figure": edit}, rename={"left": "west"})
    assert {"Whole", "(a) 2016", "New key", "Точный закон", "west"} <= set(page.texts)
    assert page.texts.count("Everywhere") == 2
    assert not any("Old" in text for text in page.texts)
    assert (page.axes[0].get_ylim()[1], page.axes[0].get_yscale()) == (50, "log")
    assert page.axes[1].images[0].get_clim() == (0, 10)
    assert page.figure.get_figheight() == pytest.approx(4)
    assert page.faults == []


def test_an_edit_that_matches_nothing_is_reported():
    edit = {"panels": {"c": {"title": "x"}}, "rename": {"Exact low": "x"}}
    options = FigureOptions(formats="png", dpi=50, edit={"bias": edit, "surfac": {}})
    text, panel = render(Plot("bias", "", two_panels), options).warnings
    (figure,) = options.unknown_names(["bias", "surface"])
    assert "Did you mean 'Exact law'" in text
    assert "no panel 'c'" in panel
    assert "Did you mean 'surface'" in figure
    assert list(options.only("bias").edit) == ["bias"]


def test_a_users_style_applies_but_cannot_spoil_the_text(drawn, tmp_path):
    style = "figure.figsize: 7, 3\nfont.family: serif\ntext.usetex: True\nlines.linewidth: 4\n"
    style += """axes.prop_cycle: cycler(color=['123456']) * cycler(ls=['-', ':'])  # Ours\n"""
    (tmp_path / "журнал.mplstyle").write_text(style, encoding="utf-8-sig")
    options = FigureOptions(style=str(tmp_path / "журнал.mplstyle"))
    page = drawn(two_panels, style=options.style)
    label = page.axes[0].xaxis.label
    assert page.axes[0].lines[0].get_color() == "#123456"
    assert options.files == {"style": tmp_path / "журнал.mplstyle"}
    assert (page.figure.get_figwidth(), page.axes[0].lines[0].get_linewidth()) == (7, 4)
    assert label.get_fontfamily()[0].startswith("DejaVu Serif")
    assert not label.get_usetex()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read the style"),
        (b"font.size: 9\nfont.sise: 8", r"line 2.*Did you mean 'font.size'"),
        (b"axes.prop_cycle: cycler(color='r k'.split())", "only add and multiply"),
        (b"font.size: big", "line 1"),
        (b"font.sans-serif: No Such Font", "'No Such Font' is not installed"),
        (b"\xff\xfe", "Save it as UTF-8"),
    ],
)
def test_a_faulty_style_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "my.mplstyle").write_bytes(content)
    with pytest.raises(InputError, match=message):
        check_options(FigureOptions(style=str(tmp_path / "my.mplstyle")))


@pytest.mark.parametrize(("lowest", "warned"), [(-1, True), (1, False)])
def test_a_log_scale_does_not_drop_points_in_silence(lowest, warned):
    def draw():
        figure, (axes,) = canvas.new_figure()
        axes.plot([lowest, 2, 3], "o")
        return figure

    options = FigureOptions(formats="png", dpi=50, edit={"a": {"yscale": "log"}})
    told = render(Plot("a", "", draw), options).warnings
    assert any("below zero" in warning for warning in told) == warned


def test_a_styles_saved_background_reaches_every_format(tmp_path, drawn):
    style = tmp_path / "screen.mplstyle"
    style.write_text("figure.facecolor: 0.75\nsavefig.facecolor: white", encoding="utf-8")
    assert drawn(two_panels, style=str(style)).figure.get_facecolor() == (1, 1, 1, 1)


def test_a_map_takes_the_limits_given_and_keeps_its_scale(drawn):
    def draw():
        figure, (axes,) = canvas.new_figure()
        axes.plot([0, 1], [0, 1], "o")
        axes.set_aspect("equal", adjustable="datalim")
        return figure

    page = drawn(draw, edit={"figure": {"xlim": [2, -1], "ylim": [-1, 5]}})
    (axes,) = page.axes
    assert (axes.get_xlim(), axes.get_ylim(), page.faults) == ((2, -1), (-1, 5), [])
    assert axes.bbox.height == pytest.approx(2 * axes.bbox.width)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["bias"]),
        ({"edit": {"mse": {"title": "x"}}}, ["bias", "mse"]),
        ({"show": "zip"}, ["zip", "zip_2"]),
        ({"show": ["default", "mse"]}, ["bias", "mse"]),
        ({"show": "all"}, ["bias", "mse", "zip", "zip_2"]),
        ({"show": "of_another_run"}, ["bias"]),
    ],
)
def test_show_picks_among_the_figures(options, expected):
    extra = [Plot(name, "", two_panels).on_request() for name in ("mse", "zip", "zip_2")]
    chosen = FigureOptions(**options).select([Plot("bias", "", two_panels), *extra])
    assert [plot.name for plot in chosen] == expected
