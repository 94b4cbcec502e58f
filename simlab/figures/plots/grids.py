"""Line plots, heat maps and histograms over a grid. `sweep` chooses which to draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simlab.figures import canvas
from simlab.figures.plots.sweep import is_numeric, level_name, levels_of

_MOST_MARKERS = 20
_Z = 1.96


def lines(
    cells: pd.DataFrame, label: str, *, x: str, series: str | None, facets: Sequence[str]
) -> Figure:
    """The mean against `x` with its 95% Monte Carlo interval, a line for each of `series`."""
    figure, panels = _panels(cells, facets, share_y=True)
    along = levels_of(cells[x])
    numeric = is_numeric(cells[x])
    names = levels_of(cells[series]) if series else [None]
    ordered = series is not None and is_numeric(cells[series]) and len(names) > 3
    colours = canvas.shades(len(names)) if ordered else list(map(canvas.colour, range(len(names))))
    handles: list[Any] = []
    for axes, rows in panels:
        handles = []
        for index, name in enumerate(names):
            line = (rows[rows[series] == name] if series else rows).set_index(x).reindex(along)
            mean, half = line["mean"].to_numpy(), _Z * line["mcse"].to_numpy()
            # Categories have no order, so their points stand side by side, unjoined.
            shift = 0.6 * (index - (len(names) - 1) / 2) / len(names)
            at = np.array(along, dtype=float) if numeric else np.arange(len(along)) + shift
            dense = numeric and len(along) > _MOST_MARKERS
            if dense:
                band = canvas.tint(colours[index], 0.25)
                axes.fill_between(at, mean - half, mean + half, color=band, linewidth=0)
            else:
                axes.vlines(at, mean - half, mean + half, color=colours[index])
                ends = np.concatenate([mean - half, mean + half])
                axes.scatter(np.tile(at, 2), ends, marker="_", color=colours[index])
            handles += axes.plot(
                at,
                mean,
                color=colours[index],
                linestyle=canvas.line_style(index) if numeric else "none",
                marker=canvas.marker(index),
                markevery=_marked(mean, index, len(names)) if dense else None,
            )
        axes.set(xlabel=x, ylabel=label)
        if numeric:
            _scale_x(axes, np.array(along))
        else:
            canvas.categories(axes, map(level_name, along), axis="x")
    if series:
        canvas.legend(figure, handles, [f"{series} = {level_name(name)}" for name in names])
    return figure


def heat_maps(
    cells: pd.DataFrame, outcome: str, *, x: str, y: str, facets: Sequence[str]
) -> Figure:
    """The mean over two axes, with one colour scale for all panels."""
    figure, panels = _panels(cells, facets)
    across, down = levels_of(cells[x]), levels_of(cells[y])
    if is_numeric(cells[y]):
        down.reverse()
    means = cells["mean"][np.isfinite(cells["mean"])]
    limits = (means.min(), means.max()) if means.min() < means.max() else None
    # A cell shows no digit beyond the first that the Monte Carlo error blurs.
    error, largest = cells["mcse"].median(), means.abs().max()
    sure = np.ceil(np.log10(largest)) - np.floor(np.log10(error)) if error * largest > 0 else 3
    digits = int(np.clip(sure, 1, 4))
    for axes, rows in panels:
        grid = rows.pivot(index=y, columns=x, values="mean").reindex(index=down, columns=across)
        names = map(level_name, across), map(level_name, down)
        image = canvas.heat_map(axes, grid, *names, label=None, limits=limits, digits=digits)
        axes.set(xlabel=x, ylabel=y)
    canvas.colour_bar(image, [axes for axes, _ in panels], f"Mean of {outcome}")
    return figure


def histograms(bins: pd.DataFrame, outcome: str, *, facets: Sequence[str]) -> Figure:
    """A histogram of the kept draws for each cell."""
    figure, panels = _panels(bins, facets)
    for axes, rows in panels:
        edges = np.append(rows["low"], rows["high"].iloc[-1])
        fill = canvas.tint(canvas.colour(0), 0.35)
        axes.stairs(rows["count"], edges, fill=True, facecolor=fill, linewidth=0)
        axes.stairs(rows["count"], edges, color=canvas.colour(0))
        axes.set(xlabel=outcome, ylabel="Replicates")
        canvas.whole_numbers(axes.yaxis)
    return figure


def _panels(
    table: pd.DataFrame, facets: Sequence[str], *, share_y: bool = False
) -> tuple[Figure, list[tuple[Any, pd.DataFrame]]]:
    """A titled panel for each combination of the facets, with its rows."""
    groups = list(table.groupby(list(facets), sort=False)) if facets else [((), table)]
    columns = 2 if len(groups) == 4 else min(len(groups), 3)
    figure, panels = canvas.new_figure(1, columns, panels=len(groups), share_y=share_y)
    for axes, (values, _) in zip(panels, groups, strict=True):
        pairs = zip(facets, values, strict=True)
        axes.set_title(", ".join(f"{axis} = {level_name(value)}" for axis, value in pairs))
    return figure, [(axes, rows) for axes, (_, rows) in zip(panels, groups, strict=True)]


def _marked(mean: Any, index: int, count: int) -> list[int]:
    """A few staggered points that tell lines apart, and any that has no neighbour to join."""
    known = np.pad(np.isfinite(mean), 1)
    marked = known[1:-1] & ~known[:-2] & ~known[2:]
    if count > 1:
        step = len(mean) // 5
        marked[index * step // count :: step] = True
    return list(map(int, np.flatnonzero(marked)))


def _scale_x(axes: Any, values: Any) -> None:
    """A logarithmic axis where that spaces the grid's values much more evenly."""
    if len(values) > 2 and values[0] > 0 and values[-1] >= 20 * values[0]:
        linear, logarithmic = np.diff(values), np.diff(np.log(values))
        if 1.5 * logarithmic.max() / logarithmic.sum() < linear.max() / linear.sum() or (
            np.allclose(logarithmic, logarithmic[0], rtol=0.2)
        ):
            axes.set_xscale("log")
            return
    if values.dtype.kind in "iu":
        canvas.whole_numbers(axes.xaxis)
