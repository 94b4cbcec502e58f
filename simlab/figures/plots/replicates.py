"""Figures of single replicates: zip plots, and standard errors against estimates.

A table has the facets. The nominal coverage and the methods' outputs start with a space.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from simlab.figures import canvas
from simlab.figures.plots.arrangement import NOMINAL
from simlab.figures.plots.facets import label_edges, panels_by
from simlab.performance.measures import interval, usable

_TICKS = 4
_MOST_VECTOR_POINTS = 50_000  # Each panel would be a picture of its own, which is slow to make.
_MOST_INTERVALS = 500  # In one panel. More would be finer than print.


def zip_plot(table: pd.DataFrame, facets: Sequence[str]) -> Figure:
    """Intervals stacked by their distance from the truth, after Morris et al. (2019)."""
    figure, panels = panels_by(table, facets, share_y=True, aspect=0.8)
    colours = canvas.tint(canvas.colour(0), 0.55), canvas.colour(1)
    ranked = [_ranked(rows) for _, rows in panels]
    # A condition's methods share their limits, which a wild interval must not set.
    conditions = [_condition(rows, facets) for _, rows in panels]
    for (axes, rows), condition, (low, high, truth) in zip(panels, conditions, ranked, strict=True):
        alike = [each for each, own in zip(ranked, conditions, strict=True) if own == condition]
        ends = np.concatenate([[truth], *(part for each in alike for part in each[:2])])
        left, right = np.quantile(ends[np.isfinite(ends)], [0.002, 0.998]).tolist()
        margin = 0.04 * (max(right, truth) - min(left, truth)) or 1
        left, right = min(left, truth) - margin, max(right, truth) + margin
        centiles = 100 * (np.arange(len(low)) + 0.5) / len(low)
        # One broken line for each colour is saved several times faster than one for each interval.
        x = np.column_stack([low, high, np.full(len(low), np.nan)]).clip(left, right)
        misses = (low > truth) | (high < truth)
        thickness = canvas.scaled(float(np.clip(90 / max(len(low), 1), 0.3, 2)))
        for own, colour in zip((~misses, misses), colours, strict=True):
            look = {"color": colour, "linewidth": thickness, "solid_capstyle": "butt"}
            axes.plot(x[own].ravel(), centiles[own].repeat(3), **look)
        on_top = {"color": canvas.ink(), "zorder": 3}
        axes.axvline(truth, **canvas.guide() | on_top)
        axes.axhline(100 * rows[NOMINAL].iloc[0], **canvas.guide(dashed=True) | on_top)
        axes.set(xlim=(left, right), ylim=(0, 100))
        axes.locator_params(nbins=_TICKS)
    varies = any(rows[" truth"].nunique() > 1 for _, rows in panels)
    label_edges(panels, "Interval − true value" if varies else "Interval", "Centile of distance")
    keys = [Line2D([], [], color=colour, linewidth=canvas.scaled(3)) for colour in colours]
    canvas.legend(figure, keys, ["Covers the true value", "Misses it"])
    return figure


def _condition(rows: pd.DataFrame, facets: Sequence[str]) -> tuple[object, ...]:
    return tuple(rows[key].iloc[0] for key in facets[:-1])


def _ranked(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, float]:
    """The ends of evenly spaced intervals, from the nearest to the farthest, and the truth."""
    outputs = {
        name[1:]: rows[name].to_numpy(dtype=float)
        for name in rows
        if name.startswith(" ") and rows[name].notna().any()
    }
    worked = usable(outputs, len(rows))
    outputs = {name: values[worked] for name, values in outputs.items()}
    truth = outputs["truth"]
    low, high = np.array(interval(outputs, rows[NOMINAL].iloc[0])) - truth
    with np.errstate(divide="ignore", invalid="ignore"):
        # 1 where the truth is at an end, whatever the interval's shape.
        centre = outputs["estimate"] - truth if "estimate" in outputs else (low + high) / 2
        distance = np.where(centre > 0, centre / (centre - low), centre / (centre - high))
    distance = np.where(np.isfinite(distance), distance, np.maximum(low, -high))
    order = np.lexsort((distance, (low > 0) | (high < 0)))
    count = min(len(order), _MOST_INTERVALS)
    order = order[((np.arange(count) + 0.5) * len(order) / max(count, 1)).astype(int)]
    origin = float(truth[0]) if len(np.unique(truth)) == 1 else 0.0
    return low[order] + origin, high[order] + origin, origin


def se_estimate(table: pd.DataFrame, facets: Sequence[str]) -> Figure:
    """Every replicate as a point, with a line at the true value where a panel has only one."""
    figure, panels = panels_by(table, facets, aspect=0.8)
    methods = table["method"].cat.categories.tolist()
    for axes, rows in panels:
        look = canvas.dots(len(rows)) | {"rasterized": len(table) > _MOST_VECTOR_POINTS}
        colour = canvas.colour(methods.index(rows["method"].iloc[0]))
        axes.plot(rows[" estimate"], rows[" se"], marker="o", color=colour, **look)
        axes.locator_params(nbins=_TICKS)
        if " truth" in rows and rows[" truth"].nunique() == 1:
            axes.axvline(rows[" truth"].max(), **canvas.guide(dashed=True))
    # A condition's methods share their limits, so that they can be compared.
    first: dict[tuple[object, ...], Axes] = {}
    for axes, rows in panels:
        if (leader := first.setdefault(_condition(rows, facets), axes)) is not axes:
            axes.sharex(leader)
            axes.sharey(leader)
            axes.autoscale()
    label_edges(panels, "Estimate", "Standard error")
    return figure
