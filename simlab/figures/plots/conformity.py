"""Figures of the conformity experiment."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simlab.figures.canvas import (
    MOST_VECTOR_POINTS,
    colour,
    guide,
    ink,
    legend,
    line_style,
    marker,
    new_figure,
    scaled,
    shades,
    tint,
)

DISTANCE = "Squared distance d"
LAMBDA = "True conformity λ"


def _dots(size: float = 2.4, shape: str = "o") -> dict[str, Any]:
    return {"linestyle": "none", "marker": shape, "markersize": scaled(size), "markeredgewidth": 0}


def _some(values: pd.Series, most: int) -> list[Any]:
    """Up to `most` of the distinct values, evenly spread and with both ends."""
    levels = np.unique(values)
    return list(levels[np.unique(np.linspace(0, len(levels) - 1, most).round().astype(int))])


def distance(
    draws: pd.DataFrame, calibration: pd.DataFrame, mesh: pd.DataFrame, *, law: str
) -> Figure:
    figure, (single, mean, every) = new_figure(1, 3, aspect=1.15, share_y=True)
    draws = draws.sort_values("lambda")
    p = draws["p"].iloc[0]
    means = calibration[calibration["p"] == p]
    counts = means["replicates"]
    single.fill_betweenx(
        draws["lambda"],
        draws["exact_low"],
        draws["exact_high"],
        color=ink(0.14),
        linewidth=0,
        label=f"{law}: 95% of draws",
    )
    single.plot(draws["distance"], draws["lambda"], color=colour(0), **_dots())
    mean.plot(means["mean_distance"], means["lambda"], color=colour(0), **_dots())
    for axes in (single, mean):
        axes.plot(
            draws["exact_mean"],
            draws["lambda"],
            color=ink(),
            linewidth=scaled(0.6),
            label=f"{law}: mean",
        )
    mean.sharex(single)
    single.set_title(f"Single draws, p = {p}")
    size = f" of {counts.min():,}" if counts.nunique() == 1 else ""
    mean.set_title(f"Means{size}, p = {p}")

    levels = _some(calibration["p"], 4)
    for index, (level, shade) in enumerate(zip(levels, shades(len(levels)), strict=True)):
        points, line = calibration[calibration["p"] == level], mesh[mesh["p"] == level]
        every.plot(line["distance"], line["conformity"], color=shade, linewidth=scaled(0.6))
        every.plot(
            points["mean_distance"],
            points["lambda"],
            color=shade,
            label=f"p = {level}",
            **_dots(shape=marker(index)),
        )
    every.set_title(f"Means{size}, by p")
    for axes in (single, mean, every):
        axes.set(xlabel=DISTANCE, ylabel=LAMBDA)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    _larger_keys(legend(figure))
    return figure


def _larger_keys(box: Any) -> None:
    for handle in box.legend_handles:
        if hasattr(handle, "set_markersize"):
            handle.set_markersize(scaled(4.5))


def surface(calibration: pd.DataFrame, mesh: pd.DataFrame) -> Figure:
    figure, (space, residuals) = new_figure(1, 2, aspect=1.25, projection=["3d", None])
    if (grid := space.get_gridspec()).ncols == 2:
        grid.set_width_ratios([2.3, 1])
    else:
        grid.set_height_ratios([2, 1])
        figure.set_figheight(0.8 * figure.get_figheight())
    shape = mesh["p"].nunique(), -1
    d, p, r = (mesh[name].to_numpy().reshape(shape) for name in ("distance", "p", "conformity"))
    space.computed_zorder = False
    if len(p) > 1:
        space.plot_surface(
            d,
            p,
            r,
            rstride=1,
            cstride=2,
            cmap=LinearSegmentedColormap.from_list("", [tint(colour(0), s) for s in (0.1, 0.55)]),
            edgecolor=tint(colour(0), 0.8),
            linewidth=scaled(0.3),
        )
    levels = np.unique(calibration["p"])
    named = _some(calibration["p"], 8)
    dense = len(calibration) > MOST_VECTOR_POINTS
    for index, (level, shade) in enumerate(zip(levels, shades(len(levels)), strict=True)):
        points = calibration[calibration["p"] == level]
        look = {"color": shade, "rasterized": dense, **_dots(2.8, marker(index))}
        space.plot(d[index], p[index], r[index], color=ink(), linewidth=scaled(0.5), zorder=4)
        space.plot(points["mean_distance"], points["p"], points["lambda"], zorder=3, **look)
        label = f"p = {level}" if level in named else None
        residuals.plot(points["residual"], points["lambda"], label=label, **look)
    space.view_init(elev=20, azim=-42)
    space.set_box_aspect((1, 1, 0.9))
    space.set(zlim=(0, 1), xlim=(0, max(d.max(), 1e-9)), title="The fitted surface")
    space.set(xlabel=DISTANCE, ylabel="Traits p", zlabel="Conformity")
    for axis in (space.xaxis, space.yaxis, space.zaxis):
        axis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=axis is space.yaxis))
        axis.pane.set_visible(False)
    residuals.axvline(0, **guide())
    residuals.set(xlabel="λ − fitted r", ylabel=LAMBDA, title="Residuals")
    _larger_keys(legend(figure))
    return figure


def histograms(bars: pd.DataFrame, cells: pd.DataFrame, *, law: str) -> Figure:
    """A panel for each of the `cells`, which are rows of the validation."""
    figure, panels = new_figure(2, 3, aspect=0.8, panels=len(cells))
    for axes, cell in zip(panels, cells.to_dict("records"), strict=True):
        lam = cell["lambda"]
        own = bars[(bars["lambda"] == lam) & (bars["p"] == cell["p"])]
        edges = np.append(own["low"], own["high"].iloc[-1:])
        axes.stairs(own["count"], edges, fill=True, color=tint(colour(0), 0.45), label="Simulated")
        axes.vlines(own["low"], 0, own["count"], color=ink(0), linewidth=scaled(0.3))
        middles, expected = (edges[:-1] + edges[1:]) / 2, own["expected"].to_numpy()
        # The clipped values are a point mass, and no part of the curve.
        clipped = int(edges[0] == 0 or len(own) == 1)
        axes.plot(middles[clipped:], expected[clipped:], color=ink(), label=law)
        axes.plot(middles[:clipped], expected[:clipped], color=ink(), **_dots(4))
        top = max(own["count"].max(), expected.max())
        axes.vlines(lam, 0, 1.05 * top, colour(1), "--", label=LAMBDA, linewidth=scaled(0.9))
        numbers = f"Mean {cell['mean']:.3f}, SD {cell['sd']:.3f}"
        axes.text(1, 1, numbers, transform=axes.transAxes, ha="right", va="top", size="small")
        axes.set(xlabel="Conformity r", ylabel="Samples", title=f"λ = {lam:g}", ylim=(0, 1.2 * top))
        axes.locator_params(nbins=4)
    legend(figure)
    return figure


def bias_and_sd(validation: pd.DataFrame, *, law: str) -> Figure:
    figure, (bias, sd) = new_figure(1, 2, aspect=0.75)
    levels = _some(validation["p"], 7)
    colours = shades(len(levels)) if len(levels) > 2 else [colour(0), colour(1)]
    for index, (p, shade) in enumerate(zip(levels, colours, strict=False)):
        rows = validation[validation["p"] == p].sort_values("lambda")
        lam, few = rows["lambda"], len(rows) <= 40
        exact = {"bias": rows["exact_mean"] - lam, "sd": rows["exact_sd"]}
        for axes, name in ((bias, "bias"), (sd, "sd")):
            reach = 2 * rows[f"{name}_se"]
            bars = shade if few else tint(shade)
            axes.vlines(
                lam, rows[name] - reach, rows[name] + reach, color=bars, linewidth=scaled(0.7)
            )
            look = _dots(4 if few else 2, marker(index))
            axes.plot(lam, rows[name], color=shade, label=f"Simulated, p = {p}", **look)
            axes.plot(lam, exact[name], color=ink(0.7), linewidth=scaled(0.7), zorder=1, label=law)
    bias.axhline(0, **guide())
    bias.set(xlabel=LAMBDA, ylabel="Mean r − λ", title="Bias", xlim=(-0.02, 1.02))
    sd.set(xlabel=LAMBDA, ylabel="SD of r", title="Scatter", xlim=(-0.02, 1.02), ylim=(0, None))
    _larger_keys(legend(figure))
    return figure


def search(trace: pd.DataFrame, rival_bias: pd.DataFrame) -> Figure:
    figure, (steps, rivals) = new_figure(1, 2, aspect=0.75)
    trace = trace[np.isfinite(trace["rss"])]
    steps.step(
        trace["evaluations"], trace["rss"], where="post", color=ink(0.45), linewidth=scaled(0.7)
    )
    for index, (phase, rows) in enumerate(trace.groupby("phase", sort=False)):
        look = {"marker": marker(index), "markerfacecolor": "none", "markeredgewidth": scaled(0.7)}
        name = str(phase).capitalize()
        steps.plot(
            rows["evaluations"],
            rows["rss"],
            linestyle="none",
            color=colour(index),
            label=name,
            **look,
        )
    steps.set(xlim=(0, None), yscale="log", title="The search")
    steps.set(xlabel="Evaluations of the surface", ylabel="Residual sum of squares")
    for index, (name, rows) in enumerate(rival_bias.groupby("surface", sort=False)):
        rows = rows.sort_values("lambda")
        look = {"linestyle": line_style(index), "marker": marker(index) if len(rows) == 1 else ""}
        label = name.capitalize() if str(name).isidentifier() else name
        rivals.plot(
            rows["lambda"], rows["bias"], color=ink(1 if index == 0 else 0.6), label=label, **look
        )
    rivals.axhline(0, **guide())
    rivals.set(xlabel=LAMBDA, ylabel="Mean r − λ", title="Rival surfaces", xlim=(-0.02, 1.02))
    legend(figure)
    return figure
