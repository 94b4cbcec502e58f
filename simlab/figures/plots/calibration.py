"""Figures of a PLS calibration."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simlab.arrays import Floats
from simlab.figures.canvas import (
    MOST_VECTOR_POINTS,
    categories,
    colour,
    colour_bar,
    guide,
    ink,
    label_points,
    legend,
    line_style,
    marker,
    new_figure,
    number,
    scaled,
    shades,
)
from simlab.figures.plots.screening import axis_label

_SELECTORS = {"cars_selected": "CARS", "vip_selected": "VIP", "uve_selected": "MC-UVE"}
MOST_NAMED = 5


def spectra(table: pd.DataFrame, *, response: str) -> Figure:
    """Spectra before and after preprocessing, coloured by their reference value."""
    stages = list(table.groupby("stage", sort=False))
    figure, panels = new_figure(1, len(stages))
    colours = LinearSegmentedColormap.from_list("response", shades(8))
    for axes, (stage, part) in zip(panels, stages, strict=True):
        curves = [curve for _, curve in part.groupby("row", sort=False)]
        lines = LineCollection(
            [_broken(curve["wavelength"], curve["value"]) for curve in curves],
            array=[curve["reference"].iloc[0] for curve in curves],
            cmap=colours,
            linewidths=scaled(0.6),
        )
        axes.add_collection(lines)
        axes.autoscale_view()
        axes.set_xlabel(axis_label(part["wavelength"]))
        axes.set_ylabel(f"{str(stage).capitalize()} spectrum")
    colour_bar(lines, panels, response)
    return figure


def predicted(table: pd.DataFrame, *, response: str, summary: dict[str, Any]) -> Figure:
    """Predicted against measured: by the nested cross-validation, and by the saved model."""
    figure, (nested, final) = new_figure(1, 2, aspect=1, share_x=True, share_y=True)
    validated = table.dropna(subset="nested_prediction")
    points(nested, validated["reference"], validated["nested_prediction"], 2, "Held out in a fold")
    for index, name in enumerate(("calibration", "test")):
        rows = table[table["set"] == name]
        points(final, rows["reference"], rows["prediction"], index, f"{name.capitalize()} set")
    flagged = validated[validated["flagged"]]
    if len(flagged):
        at = flagged["reference"], flagged["nested_prediction"]
        nested.plot(
            *at,
            "x",
            color=ink(),
            markersize=scaled(5),
            markeredgewidth=scaled(0.8),
            label="Flagged",
        )
        worst = flagged.loc[(at[0] - at[1]).abs().nlargest(MOST_NAMED).index]
        label_points(nested, worst["reference"], worst["nested_prediction"], worst["id"])
    nested.set_title(f"Nested RMSE {number(summary['nested_rmse'], 3)}")
    error = "rmsec" if summary["rmsep"] is None else "rmsep"
    final.set_title(f"{error.upper()} {number(summary[error], 3)}")
    for axes in (nested, final):
        diagonal(axes, table[["reference", "prediction", "nested_prediction"]], response)
    legend(figure)
    return figure


def across_runs(table: pd.DataFrame, *, keys: list[str]) -> Figure:
    """The nested predictions of the runs, which `keys` tell apart, in a panel each."""
    parts = list(table.groupby(keys, sort=False, dropna=False))
    columns = min(len(parts), 3)
    figure, panels = new_figure(-(-len(parts) // columns), columns, aspect=1)
    for axes, (values, rows) in zip(panels, parts, strict=False):
        measured, nested = rows["reference"], rows["nested_prediction"]
        points(axes, measured, nested, 0, "")
        diagonal(axes, rows[["reference", "nested_prediction"]], "value")
        error = number(float(np.sqrt(np.mean((nested - measured) ** 2))), 3)
        axes.set_title(f"{', '.join(map(str, values))}: RMSE {error}")
    for axes in panels[len(parts) :]:
        axes.remove()
    return figure


def components(table: pd.DataFrame) -> Figure:
    """RMSECV by the number of components, for each model."""
    figure, (axes,) = new_figure()
    for index, (model, rows) in enumerate(table.groupby("model", sort=False)):
        look = {"color": colour(index), "marker": marker(index), "linestyle": line_style(index)}
        chosen = np.flatnonzero(rows["chosen"]).tolist()
        axes.plot(rows["components"], rows["rmsecv"], markevery=chosen, label=model, **look)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylim(bottom=0)
    axes.set_xlabel("PLS components")
    axes.set_ylabel("RMSECV")
    legend(figure)
    return figure


def plain_pls(scores: pd.DataFrame, loadings: pd.DataFrame, *, response: str) -> Figure:
    """The first two scores, the first three loadings and the coefficients."""
    figure, (plane, shapes, slopes) = new_figure(1, 3, aspect=1)
    x, y = [*scores.filter(like="score_"), "reference", "reference"][:2]
    colours = LinearSegmentedColormap.from_list("response", shades(8))
    cloud = plane.scatter(
        scores[x],
        scores[y],
        c=scores["reference"],
        cmap=colours,
        s=scaled(3) ** 2,
        linewidths=0,
        rasterized=len(scores) > MOST_VECTOR_POINTS,
    )
    names = {"score_1": "Score 1", "score_2": "Score 2", "reference": response}
    plane.set(xlabel=names[x], ylabel=names[y])
    colour_bar(cloud, [plane], response)
    axis = loadings["wavelength"]
    for index, name in enumerate(loadings.filter(like="loading_").columns[:3]):
        curve = _broken(axis, loadings[name] / loadings[name].abs().max())
        look = {"color": colour(index), "linestyle": line_style(index), "linewidth": scaled(1)}
        shapes.plot(*curve.T, label=f"Loading {index + 1}", **look)
    slopes.plot(*_broken(axis, loadings["coefficient"]).T, color=ink(), linewidth=scaled(0.8))
    for axes, name in ((shapes, "Loading"), (slopes, "Coefficient")):
        axes.axhline(0, **guide())
        axes.set(xlabel=axis_label(axis), ylabel=name)
    legend(figure)
    return figure


def cars(runs: pd.DataFrame, paths: pd.DataFrame) -> Figure:
    """The variable count, RMSECV and coefficient paths by run."""
    figure, panels = _stacked(3)
    counts, errors, slopes = panels
    if (runs["variables"] != runs["schedule"]).any():
        counts.plot(runs["run"], runs["schedule"], "--", color=colour(1), label="Schedule")
    counts.plot(runs["run"], runs["variables"], color=colour(0), label="This search")
    counts.set_ylim(bottom=0)
    errors.plot(runs["run"], runs["rmsecv"], color=colour(0))
    grid = paths.pivot(index="wavelength", columns="run", values="coefficient")
    values = grid.reindex(columns=runs["run"]).fillna(0).to_numpy()
    # A path ends at zero, in the run that drops its variable.
    ends = np.count_nonzero(values, axis=1) + 1
    vertices = np.stack(np.broadcast_arrays(runs["run"].to_numpy(), values), axis=-1)
    lines = [path[:end] for path, end in zip(vertices, ends, strict=True)]
    palette = [colour(index) for index in range(6)]
    dense = len(lines) > 2000
    slopes.add_collection(
        LineCollection(lines, colors=palette, linewidths=scaled(0.4), rasterized=dense)
    )
    slopes.autoscale_view()
    best = runs.loc[runs["best"], "run"].iloc[0]
    for axes, name in zip(panels, ("Variables", "RMSECV", "Coefficient"), strict=True):
        axes.axvline(
            best, color=ink(), linestyle=":", linewidth=scaled(1), label=f"Best run ({best})"
        )
        axes.set_ylabel(name)
    slopes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    slopes.set_xlabel("Sampling run")
    legend(figure)
    return figure


def selection(table: pd.DataFrame) -> Figure:
    """The selected wavelengths on the mean spectrum, their frequency, and the rivals' choices."""
    rivals = {name: table[key] for key, name in _SELECTORS.items() if key in table}
    count = 1 + ("frequency" in table) + (len(rivals) > 1)
    figure, panels = _stacked(count)
    axis, chosen, rest = table["wavelength"], table[table["selected"]], iter(panels[1:])
    mean = _broken(axis, table["mean_raw_spectrum"])
    panels[0].plot(*mean.T, color=ink(0.6), linewidth=scaled(1), label="Mean spectrum")
    points(panels[0], chosen["wavelength"], chosen["mean_raw_spectrum"], 1, "In the model")
    panels[0].set_ylabel("Raw spectrum")
    thickness = min(
        scaled(2), max(scaled(0.4), 50 * mpl.rcParams["figure.figsize"][0] / len(table))
    )
    if "frequency" in table:
        axes, seen = next(rest), table[table["frequency"] > 0]
        axes.vlines(seen["wavelength"], 0, seen["frequency"], color=colour(0), linewidth=thickness)
        axes.set_ylim(0, 1.02)
        axes.set_ylabel("Share of seeds")
    if len(rivals) > 1:
        axes = next(rest)
        for row, picked in enumerate(rivals.values()):
            axes.vlines(axis[picked], row - 0.3, row + 0.3, color=ink(0.8), linewidth=thickness)
        categories(axes, rivals)
    panels[-1].set_xlabel(axis_label(axis))
    legend(figure)
    return figure


def optimism(trials: pd.DataFrame) -> Figure:
    """Each simulated set's own RMSECV against its true error."""
    cases = list(trials.groupby("shuffled"))
    figure, panels = new_figure(1, len(cases), aspect=1)
    for axes, (shuffled, rows) in zip(panels, cases, strict=True):
        points(axes, rows["full_true"], rows["full_rmsecv"], 0, "Full-spectrum PLS")
        points(axes, rows["cars_true"], rows["cars_rmsecv"], 1, "CARS-PLS")
        top = 1.05 * rows.filter(regex="_true|_rmsecv").max(axis=None)
        axes.plot(
            [0, top], [0, top], color=ink(0.6), linewidth=scaled(0.8), zorder=1, label="Equality"
        )
        axes.set(xlim=(0, top), ylim=(0, top), xlabel="RMSE on new samples", ylabel="Own RMSECV")
        axes.set_title("Shuffled hardness" if shuffled else "True hardness")
    legend(figure)
    return figure


def _stacked(count: int) -> tuple[Figure, list[Any]]:
    """Panels above each other, with their common x axis numbered once."""
    figure, panels = new_figure(count, 1, aspect=0.33 if count > 1 else None, share_x=True)
    for axes in panels[:-1]:
        axes.tick_params(labelbottom=False)
    return figure, panels


def points(axes: Axes, x: pd.Series, y: pd.Series, series: int, name: str) -> None:
    if len(x):
        (dots,) = axes.plot(
            x, y, marker(series), color=colour(series), markersize=scaled(3), label=name
        )
        dots.set_rasterized(len(x) > MOST_VECTOR_POINTS)
        if series == 0:  # Hollow, to differ from the other series in greyscale.
            dots.set(markerfacecolor="none", markeredgewidth=scaled(0.7))


def diagonal(axes: Axes, values: pd.DataFrame, response: str) -> None:
    low, high = values.min(axis=None), values.max(axis=None)
    span = low - 0.05 * (high - low), high + 0.05 * (high - low)
    axes.plot(span, span, **guide())
    axes.set(xlim=span, ylim=span, xlabel=f"Measured {response}", ylabel=f"Predicted {response}")


def _broken(axis: pd.Series, values: pd.Series) -> Floats:
    """The points of a curve, with a break wherever a range was cut out."""
    curve, steps = np.column_stack([axis, values]), np.diff(axis)
    gaps = np.flatnonzero(steps > 10 * (np.median(steps) if len(steps) else 0))
    return np.insert(curve, gaps + 1, np.nan, axis=0)
