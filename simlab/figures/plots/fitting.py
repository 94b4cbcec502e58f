"""Figures of a fitted model: its curve or surface, its residuals and the search behind it.

`rows` is a fit's residuals table and `grid` its curve table. Their predictors come first, and
where there are several curves, the column `curve` names them.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simlab.figures.canvas import (
    colour,
    colour_bar,
    dots,
    guide,
    ink,
    legend,
    line_style,
    marker,
    new_figure,
    number,
    scaled,
    tint,
)
from simlab.figures.text.measure import power_of_ten

MOST_CURVES = 6
MOST_BANDS, MOST_NAMED = 4, 12
MANY_POINTS = 200
PHASES = {
    "start": "New starts",
    "contraction": "Contraction",
    "expansion": "Expansion",
    "marquardt": "Marquardt",
}


def curve(
    rows: pd.DataFrame, grid: pd.DataFrame, *, along: str, response: str, doses: bool, level: str
) -> Figure:
    figure, (axes,) = new_figure()
    best = _models(grid)[0][1]
    x = best[along]
    _data(axes, rows, along)
    axes.plot(x, best["fitted"], color=colour(0), label="Fitted curve", zorder=3)
    bands = (("", "confidence", 0.45, 0.6), ("prediction_", "prediction", 0.15, 0.5))
    for prefix, kind, strength, layer in bands:
        if best["low"].notna().any():
            axes.fill_between(
                x,
                best[f"{prefix}low"],
                best[f"{prefix}high"],
                color=tint(colour(0), strength),
                linewidth=0,
                zorder=layer,
                label=f"{level} {kind} band",
            )
    if len(rows) > MANY_POINTS:
        # The points hide the band, so its edges are drawn over them.
        edges = best[["prediction_low", "prediction_high"]]
        axes.plot(x, edges, color=tint(colour(0), 0.5), linewidth=scaled(0.7), zorder=3)
    _frame(axes, rows, along, response, doses)
    legend(figure)
    return figure


def curves(
    rows: pd.DataFrame, grid: pd.DataFrame, *, along: str, response: str, doses: bool, level: str
) -> Figure:
    figure, (axes,) = new_figure()
    lines = _each_curve(_models(grid)[0][1])
    keys: list[Any] = []
    for index, (name, line) in enumerate(lines):
        own, hue = rows[rows["curve"] == name], colour(index)
        points: dict[str, Any] = {"color": hue, "marker": marker(index), "markerfacecolor": "none"}
        stroke: dict[str, Any] = {"color": hue, "linestyle": line_style(index)}
        axes.plot(own[along], own["observed"], **dots(len(rows)) | points, zorder=2)
        axes.plot(line[along], line["fitted"], **stroke, zorder=3)
        keys.append(Line2D([], [], **points | stroke, label=str(name)))
        if len(lines) <= MOST_BANDS:
            band = (line[along], line["low"], line["high"])
            axes.fill_between(*band, color=tint(hue, 0.2), linewidth=0, zorder=0.5)
            # A later band hides an earlier one, so the edges are drawn over all of them.
            edge = {"color": tint(hue, 0.4), "linewidth": scaled(0.4), "zorder": 0.6}
            axes.plot(line[along], line[["low", "high"]], **edge)
    if len(lines) <= MOST_BANDS:
        keys.append(Patch(color=ink(0.15), label=f"{level} confidence band"))
    _frame(axes, rows, along, response, doses)
    if len(lines) <= MOST_NAMED:
        legend(figure, keys)
    return figure


def rival_curves(
    rows: pd.DataFrame, grid: pd.DataFrame, *, along: str, response: str, doses: bool
) -> Figure:
    figure, (axes,) = new_figure()
    _data(axes, rows, along)
    two_ways = grid["method"].nunique() > 1
    for index, ((model, method), points) in enumerate(_models(grid)[:MOST_CURVES]):
        for _, line in _each_curve(points):
            axes.plot(
                line[along],
                line["fitted"],
                color=colour(index),
                linestyle=line_style(index),
                label=f"{model}, {method}" if two_ways else model,
                zorder=3,
            )
    _frame(axes, rows, along, response, doses)
    legend(figure)
    return figure


def _models(grid: pd.DataFrame) -> list[Any]:
    return list(grid.groupby(["model", "method"], sort=False))


def _each_curve(table: pd.DataFrame) -> list[Any]:
    """In one order for both tables, with "2" before "10", so that a curve keeps its look."""
    parts = table.groupby("curve") if "curve" in table else [("", table)]
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(12), str(part[0])))


def surface(rows: pd.DataFrame, grid: pd.DataFrame, response: str) -> Figure:
    figure, (axes,) = new_figure(projection="3d", aspect=0.75)
    mesh, points, labels = _in_round_units(rows, grid, response)
    axes.plot_wireframe(*mesh, rcount=21, ccount=21, color=colour(0), linewidth=scaled(0.4))
    axes.plot(*points, **_dots(len(points[0])))
    # The lowest corner faces the reader, so that the surface does not hide itself.
    corners = np.nan_to_num(mesh[2][[0, 0, -1, -1], [0, -1, -1, 0]], nan=np.inf)
    axes.view_init(elev=22, azim=-130 + 90 * int(corners.argmin()))
    axes.set(xlabel=labels[0], ylabel=labels[1], zlabel=labels[2])
    return figure


def contours(rows: pd.DataFrame, grid: pd.DataFrame, response: str) -> Figure:
    figure, (axes,) = new_figure(aspect=0.75)
    mesh, points, labels = _in_round_units(rows, grid, response)
    filled = axes.contourf(*mesh, levels=10)
    hollow = _dots(len(points[0])) | {"mfc": ink(0)}
    axes.plot(*points[:2], **hollow, clip_on=False)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    colour_bar(filled, [axes], f"Fitted {labels[2]}")
    return figure


def _in_round_units(
    rows: pd.DataFrame, grid: pd.DataFrame, response: str
) -> tuple[list[Any], list[Any], list[str]]:
    """The mesh, at most 2000 points, and labels that carry any power of ten taken out of them."""
    side, few = round(len(grid) ** 0.5), rows.iloc[:: 1 + len(rows) // 2000]
    mesh, points, labels = [], [], []
    first, second = grid.columns[:2]
    for fitted, observed, label in ((first,) * 3, (second,) * 3, ("fitted", "observed", response)):
        power = int(np.floor(np.log10(rows[observed].abs().max() or 1)))
        power = 0 if -2 <= power <= 4 else power
        values = grid[fitted].to_numpy().reshape(side, side) / 10.0**power
        mesh.append(np.where(np.isfinite(values), values, np.nan))
        points.append(few[observed] / 10.0**power)
        labels.append(f"{label} (×{power_of_ten(power)})" if power else label)
    return mesh, points, labels


def observed_and_fitted(rows: pd.DataFrame, response: str) -> Figure:
    figure, (axes,) = new_figure()
    axes.plot(rows["fitted"], rows["observed"], **_dots(len(rows)))
    _diagonal(axes, rows["fitted"])
    axes.set(xlabel=f"Fitted {response}", ylabel=f"Observed {response}")
    return figure


def residuals(rows: pd.DataFrame, along: str, doses: bool) -> Figure:
    figure, (spread, normal) = new_figure(1, 2)
    spread.axhline(0, **guide())
    for index, (name, own) in enumerate(parts := _each_curve(rows)):
        look = _dots(len(rows))
        if len(parts) > 1:
            look |= {"color": colour(index), "marker": marker(index), "markerfacecolor": "none"}
        spread.plot(own[along], own["scaled_residual"], label=str(name), **look)
        normal.plot(own["normal_quantile"], own["scaled_residual"], **look)
    if 1 < len(parts) <= MOST_NAMED:
        legend(figure)
    spread.set(xlabel="Fitted value" if along == "fitted" else along, ylabel="Scaled residual")
    _choose_scale(spread, rows[along], doses)
    _diagonal(normal, rows["normal_quantile"])
    normal.set(xlabel="Normal quantile", ylabel="Scaled residual")
    return figure


def search_progress(trace: pd.DataFrame) -> Figure:
    figure, (axes,) = new_figure()
    trace = trace[np.isfinite(trace["best"])]
    axes.step(
        trace["evaluations"], trace["best"], where="post", color=ink(0.4), linewidth=scaled(0.8)
    )
    for index, (phase, label) in enumerate(PHASES.items()):
        if len(steps := trace[trace["phase"] == phase]):
            style = {"color": colour(index), "marker": marker(index), "linestyle": "none"}
            axes.plot(steps["evaluations"], steps["best"], label=label, **style)
    if trace["best"].max() > 10 * trace["best"].min() > 0:
        axes.set_yscale("log")
    axes.set_xlim(left=0)
    axes.set(xlabel="Evaluations of the model", ylabel="Lowest residual sum of squares")
    legend(figure)
    return figure


def _dots(count: int) -> dict[str, Any]:
    return dots(count) | {"marker": "o", "color": ink(0.9 if count <= MANY_POINTS else 0.55)}


def _data(axes: Any, rows: pd.DataFrame, along: str) -> None:
    layer = 4 if len(rows) <= MANY_POINTS else 2
    axes.plot(rows[along], rows["observed"], label="Data", zorder=layer, **_dots(len(rows)))


def _frame(axes: Any, rows: pd.DataFrame, along: str, response: str, doses: bool) -> None:
    axes.set(xlabel=along, ylabel=response)
    _choose_scale(axes, rows[along], doses)
    # A pole or a huge band must not flatten the data.
    (low, high), y = axes.get_ylim(), rows["observed"]
    if span := y.max() - y.min():
        axes.set_ylim(max(low, y.min() - span), min(high, y.max() + span))


def _diagonal(axes: Any, x: pd.Series) -> None:
    ends = [x.min(), x.max()]
    axes.plot(ends, ends, **guide())


def _choose_scale(axes: Any, x: pd.Series, doses: bool) -> None:
    """A log axis for doses, and for values spread over decades. Zero stands beyond a break."""
    positive = np.unique(x[x > 0])
    if x.min() < 0 or len(positive) < 3 or positive[-1] < 8 * positive[0]:
        return
    if not doses and np.median(positive) > positive[-1] / 12:
        return
    ends = positive[[0, -1]]
    if x.min() > 0:
        axes.set_xscale("log")
        ticks = []
    else:
        edge, decades = positive[0] / 2, np.log10(ends[1] / ends[0])
        axes.set_xscale("symlog", linthresh=edge, linscale=0.13 * decades)
        axes.set_xlim(-0.35 * edge, ends[1] * 10 ** (0.05 * decades))
        slash = {"marker": [(-1, -2), (1, 2)], "color": ink(), "markeredgewidth": scaled(0.6)}
        place = {"transform": axes.get_xaxis_transform(), "clip_on": False, "linestyle": "none"}
        gap = (0.8 * edge, edge)
        axes.axvspan(*gap, color=ink(0), linewidth=0, zorder=3.5)
        axes.plot(gap, [0, 0], markersize=scaled(6), zorder=4, **slash, **place)
        ticks = [0.0]
    low, high = ends[0] / 1.5, axes.get_xlim()[1]
    powers = 10 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    every = [tick for tick in np.outer(powers, np.arange(1, 10)).ravel() if low < tick < high]
    steps = [1, 2, 5] if high < 300 * low else [1]
    named = [tick for tick in np.outer(powers, steps).ravel() if low < tick < high]
    ticks += named[:: 1 + len(named) // 9]
    axes.set_xticks(ticks, [number(tick) for tick in ticks])
    axes.set_xticks(every, [""] * len(every), minor=True)
