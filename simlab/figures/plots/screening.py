"""Figures of a screening, from its `samples` and `odd_spectra` tables."""

import re
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simlab.figures.canvas import (
    MOST_VECTOR_POINTS,
    colour,
    guide,
    ink,
    label_points,
    legend,
    marker,
    new_figure,
    scaled,
    tint,
)

_MOST_NAMED = 25


def mean_std(samples: pd.DataFrame, *, response: str, std_limit: float | None) -> Figure:
    """STD against MEAN, with the limits and the flagged samples' names."""
    figure, (axes,) = new_figure()
    second = "Odd spectrum" if std_limit is None else "High STD"
    _points(axes, samples, "mean", "std", second)
    if "cleared" in samples and samples["cleared"].any():
        cleared = samples[samples["cleared"]]
        cross = {"color": ink(), "markersize": scaled(7), "markeredgewidth": scaled(0.7)}
        axes.plot(cleared["mean"], cleared["std"], "+", label="Another model explains it", **cross)
    if "planted_error" in samples:
        planted = samples[samples["planted_error"] != 0]
        halo = {"color": ink(0.25), "markersize": scaled(10), "zorder": 1}
        axes.plot(planted["mean"], planted["std"], "o", label="Planted error", **halo)
    top = 1.08 * max(samples["std"].max(), std_limit or 0) or 1
    limit = guide(dashed=True) | {"label": "Limit"}
    if samples["mean_limit"].notna().any():
        ordered = samples.sort_values("std")
        # Odd spectra keep the narrowest limit, so they lie off the curve.
        ordered = ordered[ordered["mean_limit"] == ordered["mean_limit"].cummax()]
        across = ordered["mean_limit"].tolist()
        axes.plot([across[0], *across, across[-1]], [0, *ordered["std"], top], **limit)
    if std_limit is not None:
        axes.axhline(std_limit, **limit)
    axes.margins(x=0.07)
    axes.set_xlim(left=0)
    axes.set_ylim(0, top)
    axes.set_xlabel(f"MEAN of the residuals in {response}")
    axes.set_ylabel("STD of the residuals")
    _name(axes, samples, samples["flagged"], "mean", "std")
    legend(figure)
    return figure


def odd_spectra(
    samples: pd.DataFrame, curves: pd.DataFrame, *, score_limit: float, orthogonal_limit: float
) -> Figure:
    """The two robust distances, and how the odd spectra differ from the rest."""
    figure, (plane, shapes) = new_figure(1, 2)
    _points(plane, samples, "score_distance", "orthogonal_distance", "Odd spectrum")
    plane.axvline(score_limit, label="Limit", **guide(dashed=True))
    plane.axhline(orthogonal_limit, **guide(dashed=True))
    plane.margins(0.08)
    plane.set_xlim(left=0)
    plane.set_ylim(bottom=0)
    plane.set_xlabel("Score distance / median")
    plane.set_ylabel("Orthogonal distance / median")
    _name(plane, samples, samples["flagged"], "score_distance", "orthogonal_distance")

    curves = curves.sort_values(["rank", "wavelength"])
    first = curves[curves["rank"] == 1]
    band = first["wavelength"], first["others_min"], first["others_max"]
    shapes.fill_between(*band, color=tint(ink(), 0.15), linewidth=0, label="Range of the others")
    for _, curve in curves.groupby("rank"):
        shapes.plot(curve["wavelength"], curve["deviation"], color=colour(2), linewidth=scaled(0.9))
    peaks = curves.loc[curves["deviation"].abs().groupby(curves["rank"]).idxmax()].head(6)
    label_points(shapes, peaks["wavelength"], peaks["deviation"], _short(peaks["id"], samples))
    shapes.margins(y=0.1)
    shapes.set_xlabel(axis_label(first["wavelength"]))
    shapes.set_ylabel("Difference from the median spectrum")
    legend(figure)
    return figure


def axis_label(axis: pd.Series) -> str:
    """Headers carry no unit that can be trusted; near-infrared wavelengths are recognisable."""
    return "Wavelength (nm)" if axis.min() >= 300 and axis.max() <= 2600 else "Spectral axis"


def _points(axes: Axes, samples: pd.DataFrame, x: str, y: str, second: str) -> None:
    kinds: tuple[tuple[str, pd.Series, dict[str, Any]], ...] = (
        ("Not flagged", ~samples["flagged"], {"markersize": scaled(3)}),
        ("Suspect reference value", samples["reference_outlier"], {"markersize": scaled(4.5)}),
        (second, samples["spectral_outlier"], {"markersize": scaled(6), "markerfacecolor": "none"}),
    )
    for index, (name, rows, look) in enumerate(kinds):
        if rows.any():
            style = {
                "color": colour(index),
                "markeredgewidth": scaled(1),
                "rasterized": rows.sum() > MOST_VECTOR_POINTS,
            }
            axes.plot(
                samples[x][rows], samples[y][rows], marker(index), label=name, **style, **look
            )


def _name(axes: Axes, samples: pd.DataFrame, rows: pd.Series, x: str, y: str) -> None:
    reach = (samples[x] / samples[x].max() + samples[y] / samples[y].max())[rows]
    farthest = samples.loc[reach.sort_values(ascending=False, kind="stable").index[:_MOST_NAMED]]
    label_points(axes, farthest[x], farthest[y], _short(farthest["id"], samples))


def _short(ids: pd.Series, samples: pd.DataFrame) -> pd.Series:
    """Names without a long start that every sample shares, such as the instrument's."""
    names = samples["id"].astype(str)
    shared = re.match(r"(.{5,}\D).+\n\1.", f"{names.min()}\n{names.max()}")
    return "…" + ids.astype(str).str[shared.end(1) :] if shared else ids
