"""Figures of conformity scores: the ranking, its drivers, the pairs and their clusters."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from simlab.figures.canvas import categories, colour, heat_map, ink, new_figure, scaled

DISTANCE = "Squared Mahalanobis distance"
MOST_TRAITS = 20
MOST_NAMED = 50


def _names(rows: pd.DataFrame) -> pd.Series:
    return rows["id"] if "id" in rows else rows["a"].astype(str) + " – " + rows["b"].astype(str)


def ranking(nearest: pd.DataFrame) -> Figure:
    figure, (axes,) = new_figure(aspect=0.3, lines=len(nearest))
    places = np.arange(len(nearest))
    if "conformity" in nearest:
        axes.hlines(places, nearest["low"], nearest["high"], color=colour(0))
        axes.plot(nearest["conformity"], places, "o", color=colour(0))
        axes.set(xlabel="Conformity", xlim=(-0.02, 1.02))
    else:
        axes.hlines(places, 0, nearest["distance"], color=ink(0.3), linewidth=scaled(0.6))
        axes.plot(nearest["distance"], places, "o", color=colour(0))
        axes.set(xlabel=DISTANCE, xlim=(0, None))
    categories(axes, _names(nearest))
    return figure


def drivers(nearest: pd.DataFrame, parts: pd.DataFrame) -> Figure:
    keys = ["id"] if "id" in nearest else ["a", "b"]
    shown = nearest[keys].merge(parts, on=keys, how="left")
    traits = shown["trait"].to_numpy()[: len(shown) // len(nearest)]
    shares = 100 * shown["share"].to_numpy().reshape(len(nearest), -1)
    columns = np.sort(np.argsort(-np.nan_to_num(shares).max(axis=0))[:MOST_TRAITS])
    figure, (axes,) = new_figure(aspect=0.3, lines=len(nearest) + 4)
    label = "Share of the distance (%)"
    heat_map(
        axes,
        shares[:, columns].round(),
        traits[columns],
        _names(nearest),
        label=label,
        limits=(0, np.nanmax(shares, initial=1)),
    )
    if len(traits) > MOST_TRAITS:
        axes.set_xlabel(f"The {MOST_TRAITS} traits of {len(traits)} with the largest shares")
    return figure


def pair_map(matrix: pd.DataFrame, clusters: pd.DataFrame, *, distances: bool) -> Figure:
    names = clusters["id"]
    order = pd.Index(matrix.iloc[:, 0]).get_indexer(names)
    values = matrix.iloc[:, 1:].to_numpy()[np.ix_(order, order)]
    figure, (axes,) = new_figure(aspect=0.8)
    if distances:
        image = heat_map(axes, values, names, names, label=DISTANCE)
        # Near pairs keep the colour that they have on a map of conformities.
        image.set_cmap(image.get_cmap().reversed())
    else:
        heat_map(axes, values.round(2), names, names, label="Conformity", limits=(0, 1))
    borders = np.flatnonzero(np.diff(clusters["cluster"])) + 0.5
    for draw in (axes.hlines, axes.vlines):
        draw(borders, -0.5, len(names) - 0.5, color=ink(0), linewidth=scaled(1.2))
    return figure


def dendrogram(tree: pd.DataFrame, clusters: pd.DataFrame, *, ward: bool, withheld: bool) -> Figure:
    figure, (axes,) = new_figure(aspect=0.35, lines=min(len(clusters), MOST_NAMED))
    heights = tree[["left_height", "height", "height", "right_height"]].to_numpy()
    places = tree[["left_position", "left_position", "right_position", "right_position"]].to_numpy()
    # One wild row would squeeze all other branches into the margin.
    reach = min(heights.max(), 10 * tree["height"].quantile(0.9)) or 1
    colours = [colour(cluster - 1) if cluster else ink(0.6) for cluster in tree["cluster"]]
    lines = np.stack([heights if withheld or ward else 1 - heights, places], axis=-1)
    axes.add_collection(
        LineCollection(
            list(lines), colors=colours, linewidths=scaled(1 if len(tree) < 100 else 0.5)
        )
    )
    categories(axes, clusters["id"])
    if withheld or ward:
        measure = "Mahalanobis distance" if withheld else "1 − unclipped conformity"
        axes.set(
            xlabel=f"Ward's height, from {measure}" if ward else measure, xlim=(0, 1.05 * reach)
        )
    else:
        axes.set(xlabel="Conformity", xlim=(1, 1 - 1.05 * reach))

    positions = pd.Series(np.arange(len(clusters))).groupby(clusters["cluster"].to_numpy())
    spans = positions.agg(["min", "max"])
    right = axes.get_yaxis_transform()
    ends = spans["min"] - 0.35, spans["max"] + 0.35
    bars = [colour(cluster - 1) for cluster in spans.index]
    axes.vlines(
        [1.01] * len(spans), *ends, colors=bars, linewidth=scaled(3), transform=right, clip_on=False
    )
    for cluster, (first, last) in spans.iterrows():
        if last - first + 1 >= len(clusters) / MOST_NAMED:
            axes.text(1.03, (first + last) / 2, str(cluster), transform=right, va="center")
    return figure
