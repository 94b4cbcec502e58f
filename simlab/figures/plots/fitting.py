"""Figures of a fitted model: its curve or surface, its residuals and the search behind it.

`rows` is a fit's residuals table and `grid` its curve table. Their predictors come first.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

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
    scaled,
    tint,
)
from simlab.figures.text.measure import power_of_ten

MOST_CURVES = 6
MANY_POINTS = 200
PHASES = {
    "start": "New starts",
    "contraction": "Contraction",
    "expansion": "Expansion",
    "marquardt": "Marquardt",
}


def curve(rows: pd.DataFrame, grid: pd.DataFrame, *, response: str, level: str) -> Figure:
    figure, (axes,) = new_figure()
    _, best = next(iter(grid.groupby(["model", "method"], sort=False)))
    x = best.iloc[:, 0]
    _data(axes, rows, response)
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
    _stay_near(axes, rows["observed"])
    legend(figure)
    return figure


def rival_curves(rows: pd.DataFrame, grid: pd.DataFrame, response: str) -> Figure:
    figure, (axes,) = new_figure()
    _data(axes, rows, response)
    groups = list(grid.groupby(["model", "method"], sort=False))[:MOST_CURVES]
    two_ways = grid["method"].nunique() > 1
    for index, ((model, method), line) in enumerate(groups):
        axes.plot(
            line.iloc[:, 0],
            line["fitted"],
            color=colour(index),
            linestyle=line_style(index),
            label=f"{model}, {method}" if two_ways else model,
            zorder=3,
        )
    _stay_near(axes, rows["observed"])
    legend(figure)
    return figure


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


def residuals(rows: pd.DataFrame, along: str) -> Figure:
    figure, (spread, normal) = new_figure(1, 2)
    spread.axhline(0, **guide())
    spread.plot(rows[along], rows["scaled_residual"], **_dots(len(rows)))
    spread.set(xlabel="Fitted value" if along == "fitted" else along, ylabel="Scaled residual")
    _choose_scale(spread, rows[along])
    normal.plot(rows["normal_quantile"], rows["scaled_residual"], **_dots(len(rows)))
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


def _data(axes: Any, rows: pd.DataFrame, response: str) -> None:
    x = rows.iloc[:, 1]
    axes.plot(
        x,
        rows["observed"],
        label="Data",
        zorder=4 if len(rows) <= MANY_POINTS else 2,
        **_dots(len(rows)),
    )
    axes.set(xlabel=x.name, ylabel=response)
    _choose_scale(axes, x)


def _diagonal(axes: Any, x: pd.Series) -> None:
    ends = [x.min(), x.max()]
    axes.plot(ends, ends, **guide())


def _choose_scale(axes: Any, x: pd.Series) -> None:
    """A log axis for values spread over decades, as doses are. A zero dose keeps a place."""
    positive = np.unique(x[x > 0])
    if x.min() < 0 or len(positive) < 4 or np.median(positive) > positive[-1] / 12:
        return
    if x.min() > 0:
        axes.set_xscale("log")
    else:
        threshold = 10 ** np.floor(np.log10(positive[0]))
        axes.set_xscale("symlog", linthresh=threshold, linscale=0.8)
        axes.set_xlim(-0.3 * threshold, 1.5 * positive[-1])


def _stay_near(axes: Any, y: pd.Series) -> None:
    """Keep a pole or a huge band from flattening the data."""
    (low, high), span = axes.get_ylim(), y.max() - y.min()
    if span:
        axes.set_ylim(max(low, y.min() - span), min(high, y.max() + span))
