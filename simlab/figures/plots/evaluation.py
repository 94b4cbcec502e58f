"""Figures of rankings and gradings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simlab.figures.canvas import (
    categories,
    colour,
    colour_bar,
    dots,
    guide,
    heat_map,
    ink,
    label_points,
    legend,
    marker,
    new_figure,
    tint,
    whole_numbers,
)

MOST_NAMED, LEADERS = 40, 20
MOST_INDICATORS = 6


def scores_and_ranks(ranking: pd.DataFrame) -> Figure:
    """All the items' scores by class, and the leading items' ranges of ranks."""
    ranking = ranking.sort_values("rank", kind="stable")
    leaders = _leaders(ranking)
    figure, (scores, ranks) = new_figure(1, 2, lines=len(leaders))
    named = len(leaders) == len(ranking)
    rows = np.arange(len(ranking)) + (not named)
    low, high = leaders["rank_low"], leaders["rank_high"]
    ranks.hlines(np.arange(len(leaders)), low, high, color=ink(0.45), label="Range of ranks")
    for index, number in enumerate(np.unique(ranking["class"])):
        members = (ranking["class"] == number).to_numpy()
        style = {"marker": marker(index), "color": colour(index), "label": f"Class {number}"}
        scores.plot(ranking["score"][members], rows[members], **style, **dots(len(ranking)))
        places = np.flatnonzero(members[: len(leaders)])
        ranks.plot(leaders["rank"].iloc[places], places, **style, **dots(len(leaders)))
    scores.set_xlabel("Projection score")
    ranks.set_xlabel(f"Rank{_shown(leaders, ranking)}")
    categories(ranks, leaders["id"])
    _rank_ticks(ranks.xaxis, high.max())
    if named:
        categories(scores, ranking["id"])
    else:
        scores.set_ylabel("Rank")
        scores.invert_yaxis()
        scores.margins(0.1, 0.06)
        _rank_ticks(scores.yaxis, len(ranking))
        ends = [0, -1]
        label_points(scores, ranking["score"].iloc[ends], rows[ends], ranking["id"].iloc[ends])
    legend(figure)
    return figure


def _leaders(items: pd.DataFrame) -> pd.DataFrame:
    return items if len(items) <= MOST_NAMED else items[:LEADERS]


def _shown(leaders: pd.DataFrame, items: pd.DataFrame) -> str:
    return f", first {len(leaders)} of {len(items):,}" if len(leaders) < len(items) else ""


def indicator_weights(weights: pd.DataFrame) -> Figure:
    """The direction's components in order of influence, with their ranges."""
    figure, (axes,) = new_figure(aspect=0.3, lines=len(weights) + 2)
    rows = np.arange(len(weights))
    axes.barh(rows, weights["weight"], height=0.7, color=tint(colour(0), 0.55), label="Weight")
    label = "Range over near-best and leave-one-out fits"
    axes.hlines(rows, weights["weight_low"], weights["weight_high"], color=ink(), label=label)
    axes.axvline(0, **guide())
    kinds = zip(weights["indicator"], weights["kind"], strict=True)
    categories(axes, [f"{name} (cost)" if kind == "cost" else name for name, kind in kinds])
    axes.set_xlabel("Component of the projection direction")
    legend(figure)
    return figure


def method_comparison(methods: pd.DataFrame, names: Mapping[str, str]) -> Figure:
    """The leading items' ranks by every method, as a table."""
    leaders = _leaders(methods)
    ranks = {
        name: leaders[column] for key, name in names.items() if (column := f"{key}_rank") in methods
    }
    figure, (axes,) = new_figure(aspect=0.4, lines=len(leaders) + 4)
    cells = pd.DataFrame(ranks)
    image = heat_map(
        axes, cells, ranks, leaders["id"], label=None, limits=(1, len(methods)), digits=5
    )
    axes.set_ylabel(f"Item{_shown(leaders, methods)}")
    bar = colour_bar(image, [axes], "Rank")
    bar.ax.invert_yaxis()
    _rank_ticks(bar.ax.yaxis, len(methods))
    return figure


def rank_correlations(correlations: pd.DataFrame, names: Mapping[str, str]) -> Figure:
    """The lower triangle of the methods' rank correlations."""
    figure, (axes,) = new_figure(aspect=0.5, lines=2 * len(correlations))
    labels = [names[method] for method in correlations["method"]]
    values = correlations.drop(columns="method").to_numpy(dtype=float)[1:, :-1]
    lower = np.where(np.tri(len(values), dtype=bool), values, np.nan)
    label = "Spearman correlation"
    heat_map(axes, lower, labels[:-1], labels[1:], label=label, limits=(-1, 1), centre=0)
    return figure


def shuffle_test(shuffles: pd.DataFrame) -> Figure:
    """The real table's index among those of the shuffled tables."""
    figure, (axes,) = new_figure(aspect=0.55)
    index, shuffled = shuffles["index"], shuffles["shuffled"]
    span = (0.98 * index.min(), 1.02 * index.max())
    counts, edges = np.histogram(index[shuffled], bins=30, range=span)
    axes.stairs(counts, edges, fill=True, color=tint(colour(0), 0.55), label="Shuffled columns")
    axes.axvline(index[~shuffled].item(), color=ink(), label="Real table")
    axes.set(xlabel="Best projection index, Q", ylabel="Number of tables")
    whole_numbers(axes.yaxis)
    legend(figure)
    return figure


def grade_curve(
    curve: pd.DataFrame, classes: pd.DataFrame, grades: pd.DataFrame, level: float
) -> Figure:
    """The logistic with its band and the cases; and below, each case's worst indicator."""
    has_worst = "worst_class" in grades  # Results of the first release lack it.
    figure, (axes, *below) = new_figure(1 + has_worst, aspect=0.4, share_x=True)
    z = curve["projection"]
    edges = np.append(classes["projection_low"], classes["projection_high"].iloc[-1])
    levels = np.arange(1, len(edges))
    band = f"{100 * level:g}% of regenerated models"
    axes.fill_between(z, curve["low"], curve["high"], color=tint(colour(0), 0.25), lw=0, label=band)
    for panel in (axes, *below):
        panel.stairs(levels, edges, baseline=None, color=ink(0.5), linestyle="--", label="Standard")
    axes.plot(z, curve["grade"], color=colour(0), label="Fitted curve")
    # One gross value would squeeze the whole standard into a line.
    margin = 0.08 * np.ptp(edges)
    places = grades["projection"].clip(edges[0] - margin, edges[-1] + margin)
    off = np.sign(grades["projection"] - places)
    for side, shape in ((0, "o"), (-1, "<"), (1, ">")):
        if (these := off == side).any():
            style: dict[str, Any] = {
                "marker": shape,
                "label": "Case off the scale" if side else "Case",
            }
            size = dots(1 if side else len(grades))
            axes.plot(places[these], grades["grade"][these], color=ink(), **style, **size)
    farthest = (grades["projection"] - places).abs()[off != 0].nlargest(3).index
    named = grades.index if len(grades) <= LEADERS else farthest
    labels = grades.loc[:, "id":"grade"].iloc[:, 1:-1].astype(str)
    if labels.size and grades["id"].astype(str).str.isdecimal().all():  # Only row numbers.
        grades = grades.assign(id=labels.iloc[:, :2].agg(" ".join, axis=1))
    # The last class is often by far the widest, and may hold no case.
    start, end = min(edges[0], places.min()), max(edges[-2], places.max())
    axes.set_xlim(start - 0.12 * (end - start), end + 0.12 * (end - start))
    label_points(axes, places[named], grades["grade"][named], grades["id"][named])
    _grade_axis(axes, classes["class"], "Composite grade")
    if has_worst:
        _worst_indicators(below[0], places, grades, classes["class"])
    (axes, *below)[-1].set_xlabel("Projection, z")
    legend(figure)
    return figure


def _worst_indicators(
    axes: Axes, places: pd.Series, grades: pd.DataFrame, names: pd.Series
) -> None:
    """Each of the commonest worst indicators has its own lane within a class."""
    common = grades["worst_indicator"].value_counts().index[:MOST_INDICATORS]
    culprits = grades["worst_indicator"].where(grades["worst_indicator"].isin(common), "another")
    lanes = culprits.value_counts().index
    levels = 1 + pd.Index(names).get_indexer(pd.Index(grades["worst_class"]))
    for index, name in enumerate(lanes):
        these, lift = culprits == name, 0.5 * ((index + 0.5) / len(lanes) - 0.5)
        style: dict[str, Any] = {
            "marker": marker(index + 1),
            "color": colour(index + 1),
            "label": f"Worst: {name}",
        }
        axes.plot(places[these], levels[these] + lift, **style, **dots(len(grades)))
        if len(grades) <= LEADERS:
            label_points(axes, places[these], levels[these] + lift, grades["id"][these])
    _grade_axis(axes, names, "Class of the worst indicator")


def _rank_ticks(axis: Axis, count: int) -> None:
    """Round numbers, but from 1, since there is no rank 0."""
    ticks = np.asarray(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]).tick_values(0, count))
    axis.set_ticks(np.union1d(1, ticks[(ticks > 0) & (ticks <= count)]))


def _grade_axis(axes: Axes, names: pd.Series, title: str) -> None:
    numbered = enumerate(map(str, names), 1)
    labels = [name if name == str(number) else f"{name} ({number})" for number, name in numbered]
    axes.set_yticks(np.arange(1, len(labels) + 1), labels)
    axes.set(ylabel=title, ylim=(0.6, len(labels) + 0.5))
