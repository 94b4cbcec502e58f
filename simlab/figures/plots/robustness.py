"""Figures of the robustness experiment."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simlab.figures.canvas import (
    categories,
    colour,
    guide,
    ink,
    legend,
    marker,
    new_figure,
    scaled,
)

FACTORS = {
    "spread": ("Units", "Largest SD / smallest"),
    "correlation": ("Correlation", "Correlation of the traits"),
    "n": ("Sample size", "Rows behind the covariance"),
    "distribution": ("Distribution", "Distribution of the traits"),
    "draws": ("Calibration", "Draws averaged in a cell"),
}
SHOWN_AS = {"1e+09": "10⁹", "heavy-tailed": "t(5)"}


def strains(table: pd.DataFrame, draws: pd.DataFrame, *, truth: float) -> Figure:
    series = list(table["distance"].unique())
    calibrations = draws.assign(factor="draws", level=draws["draws"], distance=series[0])
    figure, panels = new_figure(3, 2, aspect=0.55, panels=len(FACTORS), share_y=True)
    by_factor = pd.concat([table, calibrations]).groupby("factor", sort=False)
    for axes, (factor, rows) in zip(panels, by_factor, strict=True):
        axes.axhline(truth, **guide())
        for name, own in rows.groupby("distance", sort=False):
            index = series.index(name)
            shift = 0.22 * (index - (rows["distance"].nunique() - 1) / 2)
            look = {
                "fmt": marker(index),
                "markersize": scaled(3.5),
                "color": colour(index),
                "label": name,
            }
            axes.errorbar(
                np.arange(len(own)) + shift, own["mean"], own["sd"], elinewidth=scaled(0.8), **look
            )
        categories(axes, [SHOWN_AS.get(level, level) for level in rows["level"].unique()], axis="x")
        title, label = FACTORS[str(factor)]
        axes.set(title=title, xlabel=label, ylabel="Conformity r", ylim=(-0.03, 1))
    legend(figure)
    return figure


def scoring(table: pd.DataFrame) -> Figure:
    designs = pd.Index(table["design"].unique())
    figure, (bias, coverage) = new_figure(2, 1, aspect=0.3, lines=2 * len(designs))
    for index, (case, rows) in enumerate(table.groupby("case", sort=False)):
        for method, own in rows.groupby("scoring", sort=False):
            places = designs.get_indexer(own["design"]) + 0.27 * (index - 1)
            look = {
                "fmt": marker(index),
                "markersize": scaled(4),
                "color": colour(index),
                "elinewidth": scaled(0.8),
            }
            look["markerfacecolor"] = colour(index) if method == "default" else ink(0)
            look |= {"zorder": 3 if method == "default" else 2, "label": f"{case}, {method}"}
            bias.errorbar(own["bias"], places, xerr=2 * own["bias_mcse"], **look)
            coverage.errorbar(
                100 * own["coverage"], places, xerr=200 * own["coverage_mcse"], **look
            )
    for axes, ideal in ((bias, 0), (coverage, 95)):
        axes.axvline(ideal, **guide())
        for border in np.arange(len(designs) - 1) + 0.5:
            axes.axhline(border, color=ink(0.12), linewidth=scaled(0.6), zorder=0)
        categories(axes, designs)
    bias.set(xlabel="Mean r − λ", title="Bias")
    coverage.set(xlabel="Intervals that hold λ (%)", title="Coverage", xlim=(-2, 102))
    legend(figure)
    return figure
