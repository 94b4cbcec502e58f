"""Heat maps and histograms over a sweep's cells."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from simlab.figures import canvas
from simlab.figures.plots.arrangement import (
    HIGH,
    LOW,
    VALUE,
    Arrangement,
    is_numeric,
    level_label,
    level_name,
    levels_of,
)
from simlab.figures.plots.facets import label_edges, panels_by


def heat_maps(
    cells: pd.DataFrame, outcome: str, places: Arrangement, limits: tuple[float, float] | None
) -> Figure:
    """The mean over two axes, with one colour scale for all panels."""
    x, y, facets = places
    figure, panels = panels_by(cells, facets, share_y=True)
    across, down = levels_of(cells[x]), levels_of(cells[y])
    if is_numeric(cells[y]):
        down.reverse()
    # A cell shows no digit beyond the first that the Monte Carlo error blurs.
    error = ((cells[HIGH] - cells[LOW]) / 3.92).median()
    largest = np.abs(limits or cells[VALUE][np.isfinite(cells[VALUE])]).max()
    sure = np.ceil(np.log10(largest)) - np.floor(np.log10(error)) if error * largest > 0 else 3
    digits = int(np.clip(sure, 1, 4))
    for axes, rows in panels:
        grid = rows.pivot(index=y, columns=x, values=VALUE).reindex(index=down, columns=across)
        names = map(level_name, across), map(level_name, down)
        image = canvas.heat_map(axes, grid, *names, label=None, limits=limits, digits=digits)
    label_edges(panels, x, str(y))
    canvas.colour_bar(image, [axes for axes, _ in panels], f"Mean of {outcome}")
    return figure


def histograms(bins: pd.DataFrame, outcome: str, facets: Sequence[str]) -> Figure:
    """A histogram of the kept draws for each cell."""
    figure, panels = panels_by(bins, facets)
    for axes, rows in panels:
        edges = np.append(rows["low"], rows["high"].iloc[-1])
        fill = canvas.tint(canvas.colour(0), 0.35)
        axes.stairs(rows["count"], edges, fill=True, facecolor=fill, linewidth=0)
        axes.stairs(rows["count"], edges, color=canvas.colour(0))
        canvas.whole_numbers(axes.yaxis)
    label_edges(panels, outcome, "Replicates")
    return figure


def histogram_rows(bins: pd.DataFrame, outcome: str, keys: list[str]) -> Figure:
    """Many cells' histograms, each as a row of shades."""
    cells = bins.groupby(keys, sort=False)
    row = cells.ngroup().to_numpy()
    figure, (axes,) = canvas.new_figure(lines=cells.ngroups)
    across = bins[["low", "high", "high", "low"]].to_numpy()
    corners = np.stack([across, row[:, None] + [-0.45, -0.45, 0.45, 0.45]], axis=-1)
    bars = PolyCollection(list(corners), linewidths=0, cmap=mpl.colormaps["Greys"], clim=(0, 1))
    bars.set_array(bins["count"] / cells["count"].transform("max"))
    bars.set_rasterized(len(bins) > canvas.MOST_VECTOR_POINTS)
    axes.add_collection(bars)
    axes.autoscale_view()
    names = bins[keys].drop_duplicates().itertuples(index=False)
    canvas.categories(
        axes, [", ".join(map(level_label, keys, values, strict=True)) for values in names]
    )
    axes.set_xlabel(outcome)
    canvas.colour_bar(bars, [axes], "Share of the tallest bar")
    return figure
