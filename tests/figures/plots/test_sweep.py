from itertools import product

import numpy as np
import pandas as pd
import pytest

from simlab import InputError
from simlab.figures.plots.sweep import sweep_plots


def summary(outcomes=("power",), **grid):
    rows = pd.DataFrame(product(*grid.values(), outcomes), columns=[*grid, "outcome"])
    return rows.assign(mean=np.arange(len(rows), dtype=float), mcse=0.5)


def plots(table, histograms=None, **config):
    axes = list(table.columns[: table.columns.get_loc("outcome")])
    return {plot.name: plot for plot in sweep_plots(table, axes, histograms, config)}


def test_lines_and_cells_show_the_tables_values_whatever_the_grids_order(drawn):
    made = plots(summary(skew=[0.5, 0.0], n=[1000, 10, 100], fixed=["same"]))
    lines, cells = (drawn(made[name]).axes[0] for name in ("power_lines", "power_heat_map"))
    assert [line.get_xydata().tolist() for line in lines.lines] == [
        [[10, 4], [100, 5], [1000, 3]],
        [[10, 1], [100, 2], [1000, 0]],
    ]
    assert lines.collections[0].get_segments()[0].tolist() == [[10, 4 - 0.98], [10, 4 + 0.98]]
    assert lines.get_xscale() == "log"
    assert cells.images[0].get_array().tolist() == [[1, 2, 0], [4, 5, 3]]
    assert [label.get_text() for label in cells.get_yticklabels()] == ["0.5", "0"]


@pytest.mark.parametrize(
    ("grid", "style"),
    [
        ({"method": ["least squares", "a robust alternative", "$x$"]}, "single-column"),
        ({"a": np.arange(100) / 7, "b": range(100)}, "single-column"),
        ({"n": range(10_000)}, "default"),
        ({"a": range(10), "b": range(10), "c": range(10), "d": list("abcdefghij")}, "default"),
        ({"a": [1e-9, 1e-6], "on": [True, False], "c": list("uvwxyz")}, "single-column"),
        ({"a": range(30), "b": range(9), "c": range(6)}, "slides"),
    ],
)
def test_any_grid_is_legible(drawn, grid, style):
    table = summary(**grid)
    table.loc[1, "mean"] = np.nan
    faults = {n: drawn(p, style=style).faults for n, p in plots(table).items() if p.by_default}
    assert faults == {name: [] for name in {"power_lines", *faults}}


def test_performance_is_drawn_where_it_was_measured(drawn):
    table = summary(["estimate", "lower"], n=[1, 2])
    made = plots(table.assign(coverage=[0.9, np.nan, 0.95, np.nan], coverage_mcse=0.01))
    assert list(made) == ["estimate_lines", "estimate_coverage", "lower_lines"]
    assert drawn(made["estimate_coverage"]).axes[0].lines[0].get_ydata().tolist() == [0.9, 0.95]


def test_cells_show_only_the_digits_that_their_error_allows(drawn):
    table = summary(a=[1, 2], b=[1, 2]).assign(mean=[0.12345, 0.5, 0.6, 0.7], mcse=0.003)
    assert "0.123" in drawn(plots(table)["power_heat_map"]).texts


def test_null_and_infinite_values_of_an_axis_keep_their_cells(drawn):
    page = drawn(plots(summary(df=[3, np.inf], cut=["a", None]))["power_heat_map"])
    assert page.axes[0].images[0].get_array().tolist() == [[0, 2], [1, 3]]
    assert {"3", "inf", "a", "null"} <= set(page.texts)


def drawn_values(page):
    lines = [line for axes in page.axes for line in axes.lines if line.get_zorder() > 1]
    return {value for line in lines for value in line.get_ydata()}


@pytest.mark.parametrize(
    "grid",
    [
        {"n": [1, 2, 3], "method": list("abcdefghijkl"), "law": list("uvwxyz")},
        {"a": range(30), "b": range(15), "c": range(3)},
        {"a": range(4), "b": range(3), "c": list("uvwxyz"), "d": range(3)},
    ],
)
def test_no_cell_is_left_out_of_the_line_plot(drawn, grid):
    table = summary(**grid)
    assert drawn_values(drawn(plots(table)["power_lines"])) >= set(table["mean"])


def test_the_config_places_the_axes_and_panels_run_on_into_further_parts(drawn):
    table = summary(n=range(13), rho=[0.1, 0.2], method=["a", "b", "c"])
    made = plots(table, figures={"x": "method", "colour": "rho", "facets": ["n"]})
    first, second = drawn(made["power_lines"]), drawn(made["power_lines_2"])
    assert {"method", "rho = 0.1", "n = 12"} <= set(second.texts)
    assert drawn_values(first) | drawn_values(second) == set(table["mean"])
    assert made["power_lines_2"].caption.endswith("Part 2 of 2.")
    with pytest.raises(InputError, match=r"no 'rh' to show\. Did you mean 'rho'"):
        plots(table, figures={"x": "rh"})


def test_intervals_ends_and_heat_maps_of_a_few_names_wait_to_be_asked_for():
    table = summary(["estimate", "lower", "upper"], n=[1, 2], method=["a", "b"])
    made = plots(table, truth={"estimate": {"value": 0, "low": "lower", "high": "upper"}})
    assert [name for name, plot in made.items() if plot.by_default] == ["estimate_lines"]
    assert len(made) == 6


def test_many_cells_histograms_share_one_figure(drawn):
    cells = pd.DataFrame({"n": range(20)})
    bars = pd.DataFrame({"outcome": "power", "low": [0, 1], "high": [1, 3], "count": [8, 2]})
    page = drawn(plots(summary(n=range(20)), cells.merge(bars, how="cross"))["power_histograms"])
    assert page.axes[0].collections[0].get_array().tolist() == [1, 0.25] * 20
    assert ({f"n = {n}" for n in range(20)} - set(page.texts), page.faults) == (set(), [])


def test_names_are_safe_and_distinct_and_empty_outcomes_are_not_drawn():
    table = summary(["../a b", "A/B", "产量", "failed"], n=[1, 2])
    table.loc[table["outcome"] == "failed", "mean"] = np.nan
    assert list(plots(table)) == ["a_b_lines", "A_B_2_lines", "产量_lines"]


def test_a_single_cell_has_only_its_histogram(drawn):
    bins = pd.DataFrame(
        {"n": 5, "outcome": "power", "low": [0, 1], "high": [1, 3], "count": [7, 2]}
    )
    (plot,) = plots(summary(n=[5]), bins).values()
    counts, edges, _ = drawn(plot).axes[0].patches[0].get_data()
    assert (counts.tolist(), edges.tolist()) == ([7, 2], [0, 1, 3])


def test_every_panel_of_a_heat_map_stops_at_the_digit_that_the_error_blurs(drawn):
    table = summary(n=[5, 10, 100], k=[1, 2], law=["normal", "t"])
    shares = np.where(table["law"] == "t", 1.0, 0.0625) - table["n"] // 100 / 32
    texts = drawn(plots(table.assign(mean=shares, mcse=0.05))["power_heat_map"]).texts
    assert (texts.count("0.06"), texts.count("0.97")) == (4, 2)
