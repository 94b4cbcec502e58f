from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.figures.plots.performance import performance_plots
from simlab.performance import report


def study(methods="AB", replicates=40, config=None, change=None, **grid):
    rows = pd.DataFrame(
        product(*grid.values(), methods, range(replicates)), columns=[*grid, "method", "replicate"]
    )
    rng = np.random.default_rng(0)
    rows = rows.assign(estimate=rng.normal(1, size=len(rows)), se=rng.uniform(0.5, 1, len(rows)))
    rows = change(rows) if change else rows
    parts = report.describe(simlab.performance(rows, by=list(grid), truth=1))
    result = SimpleNamespace(**parts, config=config or {}, runs={})
    return result.tables["performance"], {plot.name: plot for plot in performance_plots(result)}


def usual(plots):
    return [name for name, plot in plots.items() if plot.by_default]


@pytest.mark.parametrize("style", ["default", "single-column"])
def test_the_usual_figures_are_few_and_legible(drawn, style):
    _, plots = study(["Weibull", "Cox"], n=[50, 250], scenario=["constant", "rising"])
    names = ["bias", "empirical_se", "coverage", "nested_loop", "zip", "se_estimate"]
    assert usual(plots) == names
    assert {name: drawn(plots[name], style=style).faults for name in names[2:]} == {
        name: [] for name in names[2:]
    }


def test_methods_stand_side_by_side_with_their_errors_and_the_nominal_line(drawn):
    table, plots = study(n=[50, 250])
    (axes,) = drawn(plots["coverage"]).axes
    first, second, nominal = axes.lines
    rows = table.query("measure == 'coverage' and method == 'B'")
    assert second.get_ydata().tolist() == rows["value"].tolist()
    bars = np.array(axes.collections[1].get_segments())[:, :, 1]
    assert np.diff(bars).ravel() == pytest.approx(3.92 * rows["mcse"])
    assert axes.get_ylim()[0] < bars.min()
    left, right = (line.get_transform().transform((50, 1))[0] for line in (first, second))
    assert left < axes.transData.transform((50, 1))[0] < right
    assert (first.get_marker(), first.get_color()) != (second.get_marker(), second.get_color())
    assert nominal.get_ydata()[0] == 0.95


def test_a_method_keeps_its_colour_where_another_is_missing(drawn):
    _, plots = study(n=[1, 2], change=lambda t: t.assign(se=t["se"].where(t["method"] == "B")))
    colours = [drawn(plots[name]).axes[0].lines[-2].get_color() for name in ("bias", "coverage")]
    assert colours[0] == colours[1] == drawn(plots["se_estimate"]).axes[0].lines[0].get_color()


def test_the_zip_plot_stacks_the_misses_above_the_coverage(drawn):
    table, plots = study("A", replicates=200)
    covering, missing, *_ = drawn(plots["zip"]).axes[0].lines
    count = round(200 * table.set_index("measure")["value"]["coverage"])
    for line, expected in ((covering, [True] * count), (missing, [False] * (200 - count))):
        low, high, _ = line.get_xdata().reshape(-1, 3).T
        assert ((low <= 1) & (high >= 1)).tolist() == expected
    assert covering.get_ydata().max() < count / 2 < missing.get_ydata().min()
    assert covering.get_color() != missing.get_color()


def test_a_large_design_goes_whole_into_the_nested_loop(drawn):
    table, plots = study("ABC", 3, a=range(5), b=range(4), c=list("wxyz"))
    assert usual(plots) == ["nested_loop", "se_estimate"]
    page = drawn(plots["nested_loop"])
    shown = {value for line in page.axes[0].lines[:3] for value in line.get_ydata()}
    assert shown == set(table.query("measure == 'bias'")["value"])
    assert page.faults == []


def test_methods_can_run_along_x(drawn):
    _, plots = study(config={"figures": {"x": "method"}}, n=[50, 250])
    assert {"A", "B", "method", "n = 50", "n = 250"} <= set(drawn(plots["bias"]).texts)
    assert {"A", "B"} <= set(drawn(study()[1]["bias"]).texts)


def test_a_row_of_panels_is_named_once_and_keys_can_be_renamed(drawn):
    _, plots = study(["Weibull", "Cox"], n=[50, 250], rho=[0.1, 0.3])
    page = drawn(plots["zip"], rename={"rho": "ρ", "Cox": "Cox PH"})
    assert page.texts.count("n = 250\nρ = 0.3") == 1
    assert {"(a) Weibull", "(h) Cox PH"} <= set(page.texts)


def test_a_rates_bar_stays_between_0_and_1():
    _, plots = study(change=lambda rows: rows.assign(se=100.0))
    assert plots["coverage"].args[0][" high"].tolist() == [1, 1]


def test_panels_follow_the_order_of_the_facets(drawn):
    _, plots = study(config={"figures": {"facets": ["b", "a"]}}, a="xy", b=[2, 1], n=[1, 2])
    page = drawn(plots["bias"])
    titles = [axes.get_title("left")[4:] for axes in page.axes]
    assert titles == ["a = x", "a = y"] * 2
    assert [text.get_text() for axes in page.axes for text in axes.texts] == ["b = 1", "b = 2"]


def test_long_names_go_down_the_page_whole(drawn):
    names = [f"sizes 4, 8 and {size}; SDs 3, 2 and 1" for size in range(10, 20)]
    _, plots = study(config={"figures": {"x": "scenario"}}, scenario=names, n=[1, 2, 3])
    page = drawn(plots["coverage"])
    assert set(names) <= {text.replace("\n", " ") for text in page.texts}
    assert page.faults == []
    assert all(name in plots["nested_loop"].caption for name in names)
