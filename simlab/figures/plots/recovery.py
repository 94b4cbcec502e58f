"""Estimates against their true values."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simlab.figures.canvas import categories, colour, guide, ink, legend, new_figure, scaled


def true_and_estimated(effects: pd.DataFrame, *, off_scale: str = "") -> Figure:
    """`off_scale` names a term that would dwarf the others in the first panel."""
    figure, (values, errors) = new_figure(1, 2, lines=len(effects))
    shown = effects[effects["term"] != off_scale] if len(effects) > 1 else effects
    values.axline((shown["true"].mean(),) * 2, slope=1, label="Estimate equals truth", **guide())
    values.errorbar(
        shown["true"],
        shown["mean"],
        shown["sd"],
        fmt="o",
        markersize=scaled(3),
        color=colour(0),
        label="Mean estimate ± SD of one run",
    )
    values.set(xlabel="True value", ylabel="Mean estimate", title="True against estimated")

    places = np.arange(len(effects))
    errors.axvline(0, **guide())
    errors.errorbar(
        effects["bias"],
        places,
        xerr=2 * effects["mcse"],
        fmt="s",
        markersize=scaled(3),
        color=ink(),
        label="Error ± 2 standard errors",
    )
    categories(errors, effects["term"])
    errors.set(xlabel="Mean estimate − true value", title="Errors")
    legend(figure)
    return figure
