"""Figures of rankings and gradings."""

from collections.abc import Mapping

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

MOST_NAMED = 40


def scores_and_ranks(ranking: pd.DataFrame) -> Figure:
    """The items from first to last: their scores by class, and their ranges of ranks."""
    ranking = ranking.sort_values("rank", kind="stable")
    named = len(ranking) <= MOST_NAMED
    figure, (scores, ranks) = new_figure(1, 2, lines=len(ranking) * named)
    rows = np.arange(len(ranking)) + (not named)
    points = dots(len(ranking))
    for index, number in enumerate(np.unique(ranking["class"])):
        members = (ranking["class"] == number).to_numpy()
        style = {"marker": marker(index), "color": colour(index), "label": f"Class {number}"}
        scores.plot(ranking["score"][members], rows[members], **style, **points)
    low, high = ranking["rank_low"], ranking["rank_high"]
    if named:
        ranks.hlines(rows, low, high, color=ink(0.45), label="Range of ranks")
    else:
        ranks.fill_betweenx(
            rows, low, high, step="mid", color=ink(0.25), linewidth=0, label="Range of ranks"
        )
    ranks.plot(ranking["rank"], rows, marker=".", color=ink(), label="Rank", **points)
    _rank_ticks(ranks.xaxis, len(ranking))
    for axes, label in ((scores, "Projection score"), (ranks, "Rank (1 = highest score)")):
        axes.set_xlabel(label)
        if named:
            categories(axes, ranking["id"])
        else:
            axes.set_ylabel("Items in order of rank")
            axes.invert_yaxis()
            _rank_ticks(axes.yaxis, len(ranking))
    legend(figure)
    return figure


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
    """Few items as a table of ranks by every method; many as ranks against the first method's."""
    ranks = {
        name: methods[column] for key, name in names.items() if (column := f"{key}_rank") in methods
    }
    if len(methods) <= MOST_NAMED:
        figure, (axes,) = new_figure(aspect=0.4, lines=len(methods) + 4)
        image = heat_map(axes, pd.DataFrame(ranks), ranks, methods["id"], label=None)
        bar = colour_bar(image, [axes], "Rank")
        bar.ax.invert_yaxis()
        whole_numbers(bar.ax.yaxis)
        return figure
    (first, ours), *others = ranks.items()
    figure, panels = new_figure(2, 3, panels=len(others), aspect=1.0)
    for axes, (name, theirs) in zip(panels, others, strict=True):
        axes.axline((1, 1), slope=1, **guide())
        axes.plot(ours, theirs, marker="o", color=colour(0), **dots(len(ours)))
        axes.set(title=name, xlabel=f"{first} rank", ylabel="Rank")
        for axis in (axes.xaxis, axes.yaxis):
            _rank_ticks(axis, len(ours))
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
    """The logistic with its band, the standard that it was fitted to, and the cases."""
    figure, (axes,) = new_figure()
    z = curve["projection"]
    edges = np.append(classes["projection_low"], classes["projection_high"].iloc[-1])
    levels = np.arange(1, len(edges))
    band = f"{100 * level:g}% of regenerated models"
    axes.fill_between(z, curve["low"], curve["high"], color=tint(colour(0), 0.25), lw=0, label=band)
    axes.stairs(levels, edges, baseline=None, color=ink(0.5), linestyle="--", label="Standard")
    axes.plot(z, curve["grade"], color=colour(0), label="Fitted curve")
    for outside, name in ((False, "Case"), (True, "Case outside the standard")):
        if len(cases := grades[grades["outside_standard"] == outside]):
            style = {"marker": marker(2 * outside), "color": colour(1), "label": name}
            face = "none" if outside else colour(1)
            axes.plot(cases["projection"], cases["grade"], mfc=face, **style, **dots(len(grades)))
    if len(grades) <= MOST_NAMED // 2:
        label_points(axes, grades["projection"], grades["grade"], grades["id"])
    _grade_axis(axes, classes["class"])
    axes.set_xlabel("Projection, z")
    legend(figure)
    return figure


def _rank_ticks(axis: Axis, count: int) -> None:
    """Round numbers, but from 1, since there is no rank 0."""
    ticks = np.asarray(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]).tick_values(0, count))
    axis.set_ticks(np.union1d(1, ticks[(ticks > 0) & (ticks <= count)]))


def _grade_axis(axes: Axes, names: pd.Series) -> None:
    numbered = enumerate(map(str, names), 1)
    labels = [name if name == str(number) else f"{name} ({number})" for number, name in numbered]
    axes.set_yticks(np.arange(1, len(labels) + 1), labels)
    axes.set(ylabel="Grade", ylim=(0.7, len(labels) + 0.3))
