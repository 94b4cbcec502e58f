"""Figures of conformity scores: the ranking, its traits, the pairs and their clusters."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from simlab.figures.canvas import (
    categories,
    colour,
    dots,
    guide,
    heat_map,
    ink,
    label_points,
    legend,
    line_style,
    marker,
    new_figure,
    scaled,
    tint,
    whole_numbers,
)

DISTANCE = "Squared Mahalanobis distance"
MOST_TRAITS = 20
MOST_NAMED = 80
# The letters of the longest name that leave room for this many columns to be named.
COLUMNS_NAMED = {60: 5, 45: 15, 30: 1000}


def _names(rows: pd.DataFrame) -> pd.Series:
    return rows["id"] if "id" in rows else rows["a"].astype(str) + " – " + rows["b"].astype(str)


def ranking(nearest: pd.DataFrame, ranks: pd.DataFrame | None, surprising: pd.DataFrame) -> Figure:
    """The `nearest` with their intervals and, if there are `ranks`, those by either distance."""
    figure, (axes, *beside) = new_figure(
        1, 1 if ranks is None else 2, aspect=0.3 if ranks is None else 1, lines=len(nearest)
    )
    places = np.arange(len(nearest))
    if "conformity" in nearest:
        bounds = nearest["low"], nearest["high"]
        axes.hlines(places, *bounds, color=tint(colour(0), 0.45), linewidth=scaled(0.7))
        axes.plot(nearest["conformity"], places, "o", color=colour(0))
        axes.set(xlabel="Conformity", xlim=(-0.02, 1.02))
    else:
        axes.hlines(places, 0, nearest["distance"], color=ink(0.3), linewidth=scaled(0.6))
        axes.plot(nearest["distance"], places, "o", color=colour(0))
        axes.set(xlabel=DISTANCE, xlim=(0, None))
    categories(axes, _names(nearest))
    if ranks is not None:
        (axes,), ranked = beside, ranks[ranks["rank"] > 0]
        axes.axline((1, 1), slope=1, **guide())
        axes.plot(ranked["plain_rank"], ranked["rank"], "o", color=ink(0.4), **dots(len(ranked)))
        points = surprising["plain_rank"], surprising["rank"]
        axes.plot(*points, marker(1), color=colour(1))
        label_points(axes, *points, surprising["id"])
        end = min(len(ranked), 2 * np.max(points))
        axes.set(xlabel="Rank by the plain distance", ylabel="Rank")
        axes.set(xlim=(-0.04 * end, 1.04 * end), ylim=(1.04 * end, -0.04 * end))
        whole_numbers(axes.xaxis)
        whole_numbers(axes.yaxis)
    return figure


def profiles(nearest: pd.DataFrame, surprising: pd.DataFrame, parts: pd.DataFrame) -> Figure:
    """Differences from the standard: of the `nearest`, and of those that only seem near."""
    traits = parts["trait"].unique()
    values = parts["difference_in_sd"].to_numpy().reshape(-1, len(traits))
    table = pd.DataFrame(values, parts["id"][:: len(traits)], traits)
    seeming = surprising[surprising["rank"] > surprising["plain_rank"]].nsmallest(3, "plain_rank")
    groups = {"Nearest": nearest, "Near by the plain distance alone": seeming}
    groups = {title: rows[rows["id"].isin(table.index)] for title, rows in groups.items()}
    groups = {title: rows for title, rows in groups.items() if len(rows)}
    largest = table.loc[nearest["id"]].abs().max().nlargest(MOST_TRAITS).index
    table = table.loc[:, table.columns.isin(largest)]
    figure, panels = new_figure(len(groups), aspect=0.3, share_y=True)
    places, series = np.arange(table.shape[1]), 0
    for axes, (title, rows) in zip(panels, groups.items(), strict=True):
        axes.bar(
            places,
            (band := table.quantile([0.1, 0.9])).diff().iloc[1],
            0.3,
            band.iloc[0],
            color=ink(0.12),
            label="Middle 80% of the items",
        )
        axes.use_sticky_edges = False
        axes.axhline(0, color=ink(), linewidth=scaled(0.8))
        for name, rank in zip(rows["id"], rows["rank"], strict=True):
            look = {"color": colour(series), "marker": marker(series), "ls": line_style(series)}
            axes.plot(places, table.loc[name], label=f"{name} (rank {rank})", **look)
            series += 1
        categories(axes, table.columns, axis="x")
        axes.set(ylabel="Less the standard (SD)", title=title if len(groups) > 1 else "")
    if len(traits) > MOST_TRAITS:
        panels[-1].set_xlabel(f"The {MOST_TRAITS} traits of {len(traits)} that differ most")
    legend(figure)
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
    count, longest = len(names), names.astype(str).str.len().max()
    # Names may be set in smaller type, and so take less than a line each.
    lines = 5 + 2 * count // 3 if count <= MOST_NAMED else 0
    figure, (axes,) = new_figure(aspect=1 if count > 20 else 0.8, lines=lines)
    # Numbers would be thinned out like those of a scale, which a space prevents.
    names = names.astype(str).str.replace(r"^(\d+)$", r"\1 ", regex=True)
    if distances:
        image = heat_map(axes, values, names, names, label=None)
        # Near pairs keep the colour that they have on a map of conformities.
        image.set_cmap(image.get_cmap().reversed())
    else:
        image = heat_map(axes, values.round(2), names, names, label=None, limits=(0, 1))
    label = DISTANCE if distances else "Conformity"
    figure.colorbar(image, label=label, location="bottom", shrink=0.5, aspect=30, pad=0.01)
    # Every other name would be read as the name of two rows, so it is all or none.
    if count > MOST_NAMED:
        middles = pd.Series(np.arange(count)).groupby(clusters["cluster"].to_numpy())
        middles = middles.mean()[middles.size() >= count / 40]
        axes.set_yticks(middles, map(str, middles.index))
        axes.set_ylabel("Cluster")
    if not any(count <= most and longest <= size for most, size in COLUMNS_NAMED.items()):
        axes.set(xticks=[], xlabel="The same items, in the same order")
    borders = np.flatnonzero(np.diff(clusters["cluster"])) + 0.5
    for draw in (axes.hlines, axes.vlines):
        draw(borders, -0.5, len(names) - 0.5, color=ink(0), linewidth=scaled(1.2))
    return figure


def dendrogram(
    tree: pd.DataFrame, clusters: pd.DataFrame, *, ward: bool, by_distance: bool
) -> Figure:
    figure, (axes,) = new_figure(
        aspect=0.35, lines=len(clusters) if len(clusters) <= MOST_NAMED else 30
    )
    heights = tree[["left_height", "height", "height", "right_height"]].to_numpy()
    places = tree[["left_position", "left_position", "right_position", "right_position"]].to_numpy()
    # One wild row would squeeze all other branches into the margin.
    reach = min(heights.max(), 10 * tree["height"].quantile(0.9)) or 1
    colours = [colour(cluster - 1) if cluster else ink(0.6) for cluster in tree["cluster"]]
    lines = np.stack([heights if by_distance or ward else 1 - heights, places], axis=-1)
    axes.add_collection(
        LineCollection(
            list(lines), colors=colours, linewidths=scaled(1 if len(tree) < 100 else 0.5)
        )
    )
    categories(axes, clusters["id"])
    if len(clusters) > MOST_NAMED:
        axes.set(yticks=[], ylabel=f"{len(clusters):,} items")
    if by_distance or ward:
        measure = "Mahalanobis distance" if by_distance else "1 − unclipped conformity"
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
        if last - first + 1 >= len(clusters) / 40:
            axes.text(1.03, (first + last) / 2, str(cluster), transform=right, va="center")
    return figure
