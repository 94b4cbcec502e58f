import io
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from simlab import InputError
from simlab.figures import FigureOptions, Plot, canvas
from simlab.figures.render import draw, render

FORMATS = ("png", "pdf", "svg", "eps", "tiff")


def sample():
    figure, (lines, cells) = canvas.new_figure(1, 2)
    lines.plot([0, 1], [0, 1], "o-", label="Урожай")
    lines.fill_between([0, 1], [0, 1], alpha=0.3)
    canvas.label_points(lines, [0, 1], [0, 1], "AB")
    canvas.heat_map(cells, [[1, 2], [3, 4]], "ab", "cd", label="λ")
    canvas.legend(figure)
    return figure


PLOT = Plot("sample", "A sample.", sample)


@pytest.fixture(scope="module")
def files():
    rendered = render(PLOT, FigureOptions(formats=FORMATS, width=127, dpi=100))
    assert rendered.warnings == ()
    assert rendered.preview is rendered.files["png"]
    return rendered.files


def test_each_format_has_the_width_asked_for(files):
    for kind in ("png", "tiff"):
        image = Image.open(io.BytesIO(files[kind]))
        assert (image.format.lower(), image.width, image.mode) == (kind, 500, "RGB")
        assert np.allclose(np.array(image.info["dpi"], dtype=float), 100, atol=0.01)
    assert ElementTree.fromstring(files["svg"]).get("width") == "360pt"
    assert re.search(rb"/MediaBox \[ 0 0 360 ", files["pdf"])
    assert re.search(rb"%%BoundingBox: 0 0 360 ", files["eps"])


def test_fonts_are_embedded_as_truetype(files):
    assert b"/FontFile2" in files["pdf"]
    assert b"/Type3" not in files["pdf"]
    assert b"/FontType 42" in files["eps"]


def test_bytes_do_not_depend_on_the_date_the_order_or_the_users_settings(files, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with mpl.rc_context({"font.size": 30, "lines.linewidth": 9, "savefig.bbox": "tight"}):
        again = render(PLOT, FigureOptions(formats=FORMATS[::-1], width=127, dpi=100))
        assert mpl.rcParams["font.size"] == 30
    assert [kind for kind in FORMATS if again.files[kind] != files[kind]] == []


def test_bytes_are_the_same_in_another_process_and_listing_needs_no_matplotlib(files, tmp_path):
    script = f"""
import pathlib, runpy, sys
import simlab.figures.plots.sweep, simlab.report
from simlab.figures import FigureOptions, check_options
check_options(FigureOptions(style="slides"))
assert not {{"matplotlib", "jinja2"}} & set(sys.modules)
test = runpy.run_path({__file__!r})
options = FigureOptions(formats=test["FORMATS"], width=127, dpi=100)
for kind, content in test["render"](test["PLOT"], options).files.items():
    pathlib.Path(kind).write_bytes(content)
assert "matplotlib.pyplot" not in sys.modules
"""
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert [kind for kind in FORMATS if (tmp_path / kind).read_bytes() != files[kind]] == []


def test_a_figure_keeps_its_style_when_the_user_saves_it(files):
    figure = draw(PLOT, FigureOptions(formats=FORMATS, width=127, dpi=100))
    saved = {kind: io.BytesIO() for kind in ("png", "pdf")}
    with mpl.rc_context({"font.size": 30, "pdf.fonttype": 3}):
        for kind, file in saved.items():
            figure.savefig(file, format=kind)
    expected = Image.open(io.BytesIO(files["png"]))
    assert np.array_equal(Image.open(saved["png"]).convert("RGB"), expected)
    assert b"/FontFile2" in saved["pdf"].getvalue()
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_eps_does_not_turn_translucent_areas_opaque(caplog):
    render(PLOT, FigureOptions(formats="eps", dpi=72))
    assert "transparency" not in caplog.text


def test_the_report_gets_a_preview_when_no_png_is_saved():
    rendered = render(PLOT, FigureOptions(formats="svg", style="greyscale"))
    preview = Image.open(io.BytesIO(rendered.preview))
    assert list(rendered.files) == ["svg"]
    assert (preview.format, preview.mode) == ("PNG", "L")


def test_the_label_and_title_stand_clear_of_a_legend_at_the_top(drawn):
    def topped():
        figure, (axes,) = canvas.new_figure()
        axes.plot([0, 1], label="A line with a long name")
        figure.legend(loc="outside upper right")
        figure.suptitle("A title " * 15)
        return figure

    page = drawn(topped, "Model-reconstructed data")
    assert "Model-reconstructed data" in page.texts
    assert page.faults == []


def test_a_plain_matplotlib_figure_is_lettered_and_loses_its_control_characters(drawn):
    def plain():
        figure = Figure()
        flat, polar = figure.subfigures(1, 2)
        flat.subplots().set_xlabel("tab\there")
        polar.add_subplot(projection="polar")
        return figure

    assert {"(a)", "(b)", "tab here"} <= set(drawn(plain).texts)


def test_a_function_that_returns_no_figure_is_named():
    with pytest.raises(InputError, match="'mine' returned NoneType"):
        render(Plot("mine", "", lambda: None), FigureOptions())
