"""Figures of predictions from a saved model, and of its transfer to another instrument."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simlab.figures.canvas import (
    MOST_VECTOR_POINTS,
    colour,
    guide,
    label_points,
    legend,
    new_figure,
    scaled,
    tint,
)
from simlab.figures.plots.calibration import MOST_NAMED, diagonal, points


def predicted(table: pd.DataFrame, *, response: str) -> Figure:
    """Predicted against measured, with each prediction's interval."""
    figure, (axes,) = new_figure(aspect=1)
    table = table.dropna(subset="reference")
    if "low" in table and table["low"].notna().any():
        axes.vlines(
            table["reference"],
            table["low"],
            table["high"],
            color=tint(colour(0)),
            linewidth=scaled(0.8),
            zorder=1,
            label="95% interval",
            rasterized=len(table) > MOST_VECTOR_POINTS,
        )
    for series, name in enumerate(("Inside the model", "Outside")):
        rows = table[table["outside_model"] == bool(series)]
        points(axes, rows["reference"], rows["prediction"], series, name)
    diagonal(axes, table.filter(["reference", "prediction", "low", "high"]), response)
    legend(figure)
    return figure


def limits(table: pd.DataFrame, *, t2_limit: float, q_limit: float) -> Figure:
    """Each new spectrum's T² and Q, as shares of their limits."""
    figure, (axes,) = new_figure()
    x, y = (table["t2"] / t2_limit).clip(lower=1e-3), (table["q"] / q_limit).clip(lower=1e-3)
    outside = table["outside_model"]
    points(axes, x[~outside], y[~outside], 0, "Inside the model")
    points(axes, x[outside], y[outside], 1, "Outside")
    axes.axvline(1, label="Limit", **guide(dashed=True))
    axes.axhline(1, **guide(dashed=True))
    axes.set(xscale="log", yscale="log", xlabel="T² / limit", ylabel="Q / limit")
    farthest = np.maximum(x, y)[outside].nlargest(MOST_NAMED).index
    label_points(axes, x[farthest], y[farthest], table["id"][farthest])
    legend(figure)
    return figure


def transfer(table: pd.DataFrame, *, response: str, against: str) -> Figure:
    """The standards' predictions before and after, `against` the reference or the master's."""
    figure, (axes,) = new_figure(aspect=1)
    points(axes, table[against], table["before"], 0, "Before")
    points(axes, table[against], table["after"], 1, "After, held out")
    diagonal(axes, table[[against, "before", "after"]], response)
    if against == "master":
        axes.set_xlabel(f"Predicted {response}, first instrument")
    legend(figure)
    return figure
