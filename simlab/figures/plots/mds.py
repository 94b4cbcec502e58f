"""Figures of multidimensional scaling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from simlab.figures.canvas import (
    MOST_VECTOR_POINTS,
    categories,
    colour,
    dots,
    guide,
    ink,
    label_points,
    legend,
    marker,
    new_figure,
    shades,
    tint,
    whole_numbers,
)

MOST_LABELLED = 100
MOST_BARS = 25
MOST_EIGENVALUES = 60
MOST_GROUPS = 12
MOST_VARIABLES = 15
FEW_PAIRS = 200


def object_map(
    coordinates: pd.DataFrame, *, collapsed: bool = False, shares: Sequence[float] = ()
) -> Figure:
    """The first dimension against each of the next three, on equal scales.

    `shares` are the dimensions' shares of the eigenvalues, for the axes' titles.
    """
    figure, panels, views = _map_panels(coordinates)
    titles = [f"Dimension {k} ({share:.1%})" for k, share in enumerate(shares, start=1)]
    for axes, title in zip(panels, titles[1:], strict=False):
        axes.set(xlabel=titles[0], ylabel=title)
    grouped = "group" in coordinates and coordinates["group"].nunique() <= MOST_GROUPS
    groups = coordinates["group"] if grouped else pd.Series("", index=coordinates.index)
    for axes, view in zip(panels, views, strict=True):
        for index, group in enumerate(groups.unique()):
            x, y = view[(groups == group).to_numpy()].T
            axes.plot(
                x, y, marker=marker(index), color=colour(index), label=group, **dots(len(view))
            )
        if collapsed:
            axes.set_title("Collapsed solution: do not interpret")
    if grouped:
        legend(figure)
    return figure


def variables(coordinates: pd.DataFrame, table: pd.DataFrame) -> Figure:
    """The best explained variables on the first two dimensions: species as points, else lines."""
    points, best = _columns(coordinates, "dim")[:, :2], table[:MOST_VARIABLES].dropna()
    figure, (axes,) = new_figure(aspect=0.8)
    axes.plot(*points.T, marker="o", color=ink(0.35), label="Object", **dots(len(points)))
    if "dim1" in best:
        ends, label = _columns(best, "dim")[:, :2], "Variable, at the centre of its amounts"
    else:
        # The direction in which the variable rises fastest, as long as its correlation with it.
        r = _columns(best, "r_dim")[:, :2]
        slopes = r / np.maximum(points.std(axis=0), 1e-300)
        lengths = np.hypot(*r.T) / np.maximum(np.hypot(*slopes.T), 1e-300)
        ends, label = slopes * lengths[:, None] * np.abs(points).max(), "Variable rises this way"
        rays = np.stack([np.zeros_like(ends), ends], axis=1)
        axes.add_collection(LineCollection(list(rays), colors=tint(colour(1), 0.5)))
    axes.plot(*ends.T, marker="^", color=colour(1), label=label, **dots(len(ends)))
    label_points(axes, ends[:, 0], ends[:, 1], best["variable"], color=colour(1))
    axes.set(xlabel="Dimension 1", ylabel="Dimension 2")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    legend(figure)
    return figure


def jackknife(coordinates: pd.DataFrame, refits: pd.DataFrame) -> Figure:
    """The map, with a line from each object to its place in each refit."""
    figure, panels, views = _map_panels(coordinates)
    rows = refits["object"].to_numpy() - 1
    moved = _columns(refits, "dim")
    for other, (axes, view) in enumerate(zip(panels, views, strict=True), start=1):
        ends = np.column_stack(
            [moved[:, 0], moved[:, other] if moved.shape[1] > 1 else view[rows, 1]]
        )
        lines = LineCollection(
            list(np.stack([view[rows], ends], axis=1)),
            colors=ink(0.5),
            linewidths=0.5 * rcParams["lines.linewidth"],
            rasterized=len(rows) > MOST_VECTOR_POINTS,
            label="To its place in a refit",
        )
        axes.add_collection(lines)
        size = {"markersize": 0.6 * rcParams["lines.markersize"]}
        axes.plot(*view.T, marker="o", color=colour(0), label="Object", **dots(len(view)) | size)
    legend(figure)
    return figure


def _map_panels(coordinates: pd.DataFrame) -> tuple[Figure, list[Any], list[Any]]:
    """Labelled panels, and the (objects, 2) places for each. A line is spread out by rank."""
    points, names = _columns(coordinates, "dim"), coordinates["id"]
    labelled = len(points) <= MOST_LABELLED
    if points.shape[1] == 1:
        figure, panels = new_figure(lines=len(points) * labelled)
        order = np.argsort(points[:, 0], kind="stable")
        panels[0].set_xlabel("Dimension 1")
        if labelled:
            categories(panels[0], names.iloc[order])
        else:
            panels[0].set_ylabel("Objects in order")
        return figure, panels, [np.column_stack([points[:, 0], np.argsort(order)])]

    views = [points[:, [0, other]] for other in range(1, min(points.shape[1], 4))]
    spans = np.ptp(points, axis=0)
    aspect = float(np.clip(spans[1] / spans[0] + 0.05, 0.6, 0.95))
    figure, panels = new_figure(1, min(len(views), 2), panels=len(views), aspect=aspect)
    for other, (axes, view) in enumerate(zip(panels, views, strict=True), start=2):
        axes.set(xlabel="Dimension 1", ylabel=f"Dimension {other}")
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.1)
        if labelled:
            label_points(axes, view[:, 0], view[:, 1], names)
    return figure, panels, views


def shepard(pairs: pd.DataFrame) -> Figure:
    """Distances against dissimilarities; with several subjects, against their disparities."""
    figure, (axes,) = new_figure()
    several = "subject" in pairs
    x = pairs["disparity" if several else "dissimilarity"]
    # A few points go over the line, which would hide them. A cloud would hide the line.
    layer = 3 if len(x) <= FEW_PAIRS else 1
    style = {"marker": "o", "color": tint(colour(0), 0.6), "zorder": layer, **dots(len(x))}
    axes.plot(x, pairs["distance"], label="Pair", **style)
    if several:
        axes.axline((0, 0), slope=1, color=ink(), label="Perfect fit")
    else:
        line = pairs.sort_values(["dissimilarity", "disparity"])
        axes.plot(line["dissimilarity"], line["disparity"], color=ink(), label="Disparities")
    axes.set(xlabel="Disparity" if several else "Dissimilarity", ylabel="Distance in the map")
    legend(figure)
    return figure


def point_stress(points: pd.DataFrame) -> Figure:
    worst = points.nlargest(MOST_BARS, "stress_percent")
    figure, (axes,) = new_figure(lines=len(worst), aspect=0.4)
    rows = np.arange(len(worst))
    axes.hlines(rows, 0, worst["stress_percent"], color=colour(0))
    axes.plot(worst["stress_percent"], rows, "o", color=colour(0), clip_on=False)
    axes.axvline(100 / len(points), label="Even share", **guide(dashed=True))
    categories(axes, worst["id"])
    shown = f", worst {len(worst)} of {len(points)}" if len(worst) < len(points) else ""
    axes.set_xlabel(f"Share of squared stress (%){shown}")
    axes.set_xlim(left=0)
    legend(figure)
    return figure


def eigenvalues(table: pd.DataFrame, dims: int) -> Figure:
    figure, (axes,) = new_figure()
    axes.axhline(0, **guide())
    numbers, values = table["dimension"], table["eigenvalue"]
    many = len(table) > MOST_EIGENVALUES
    look = {"marker": "" if many else "o", "color": colour(0), "markerfacecolor": ink(0)}
    axes.plot(numbers, values, label="Not in the map", **look)
    axes.plot(numbers[:dims], values[:dims], "o", color=colour(0), label="In the map")
    if (below := values < 0).any():
        style = {"marker": "v", "color": colour(1), "label": "Negative"}
        axes.plot(numbers[below], values[below], **style, **dots(below.sum()))
    axes.set(xlabel="Dimension", ylabel="Eigenvalue")
    if many:
        axes.set_xscale("log")
    else:
        whole_numbers(axes.xaxis)
    legend(figure)
    return figure


def elbow(table: pd.DataFrame, dims: int) -> Figure:
    figure, (axes,) = new_figure()
    style = {"marker": "o", "color": colour(0), "clip_on": False}
    others = {"markerfacecolor": ink(0), "label": "Other dimensions"}
    axes.plot(table["dimensions"], table["stress1"], **style, **others)
    own = table[table["dimensions"] == dims]
    axes.plot(own["dimensions"], own["stress1"], linestyle="", label="This map", **style)
    axes.set(xlabel="Number of dimensions", ylabel="Kruskal's stress-1")
    axes.set_ylim(0, max(1.08 * table["stress1"].max(), 0.01))
    whole_numbers(axes.xaxis)
    legend(figure)
    return figure


def subject_weights(subjects: pd.DataFrame) -> Figure:
    """Each subject as the end of a ray from the origin: its direction is their emphasis."""
    weights = _columns(subjects, "weight")
    count = min(weights.shape[1], 4) - 1
    figure, panels = new_figure(1, min(count, 2), panels=count, aspect=0.8)
    for other, axes in enumerate(panels, start=1):
        ends = weights[:, [0, other]]
        rays = np.stack([np.zeros_like(ends), ends], axis=1)
        axes.add_collection(
            LineCollection(list(rays), colors=ink(0.15), linewidths=rcParams["axes.linewidth"])
        )
        axes.axline((0, 0), slope=1, **guide(dashed=True))
        axes.plot(*ends.T, marker="o", color=colour(0), clip_on=False, **dots(len(ends)))
        axes.set(xlabel="Weight on dimension 1", ylabel=f"Weight on dimension {other + 1}")
        axes.set(xlim=(0, 1.15 * weights.max()), ylim=(0, 1.15 * weights.max()), aspect="equal")
        if len(ends) <= MOST_LABELLED:
            label_points(axes, ends[:, 0], ends[:, 1], subjects["subject"])
    return figure


def recovery(table: pd.DataFrame, example: pd.DataFrame) -> Figure:
    figure, (error, shares) = new_figure(1, 2)
    margin = 1.96 * table["weight_rmse_mcse"]
    error.errorbar(table["noise"], table["weight_rmse"], margin, marker="o", color=ink())
    error.set(xlabel="Noise (SD of the log judgement)", ylabel="RMS error of the weight shares")
    shares.axline((0, 0), slope=1, **guide(dashed=True))
    levels = example.groupby("noise")
    for index, (shade, (noise, rows)) in enumerate(zip(shades(len(levels)), levels, strict=True)):
        style = {"marker": marker(index), "color": shade, "label": f"Noise {noise:g}"}
        shares.plot(rows["true"], rows["fitted"], **style, **dots(len(example)))
    shares.set(xlabel="True share of weight", ylabel="Fitted share", xlim=(0, 1), ylim=(0, 1))
    legend(figure)
    return figure


def _columns(table: pd.DataFrame, prefix: str) -> Any:
    return table.filter(regex=rf"^{prefix}\d+$").to_numpy(dtype=float)
