"""Runs of the conformity experiment side by side. Importing this does not import matplotlib."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from simlab.figures.plot import Plot
from simlab.figures.plots.arrangement import arrange, line_plots, with_interval, with_names

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["across_runs"]

_BARS = "Bars span ±1.96 standard errors, the calibration's noise included."


def across_runs(
    validation: pd.DataFrame, surface: pd.DataFrame, varied: Sequence[str]
) -> Iterator[Plot]:
    """Bias, SD and the surface's parameters against the settings that were varied.

    Parameters
    ----------
    validation, surface : DataFrame
        The experiment's tables, stacked over the runs.
    varied : sequence of str
        The varied keys.

    Returns
    -------
    iterator of Plot
    """
    # The table's own p and λ stand for a varied grid of the validation.
    keys = [key for key in varied if key not in ("validation.p", "validation.lambda")]
    at, axes = "", [*keys, "p", "lambda"]
    if keys or validation["p"].nunique() > 1:
        lam = min(validation["lambda"], key=lambda value: abs(value - 0.5))
        validation, at = validation[validation["lambda"] == lam], f" at λ = {lam:g}"
    rows = with_names(validation, axes).drop_duplicates(axes)
    if places := arrange(rows, axes, {}):
        for name, label, nominal in (("bias", "Bias of r", 0.0), ("sd", "SD of r", math.nan)):
            cells = with_interval(rows[axes], rows[name], rows[f"{name}_se"], nominal)
            yield from line_plots(name, label + at, cells, places, bars=_BARS)

    # As estimands, the parameters get panels and scales of their own.
    axes = [*(key for key in varied if not key.startswith("validation")), "estimand"]
    rows = with_names(surface.rename(columns={"parameter": "estimand"}), axes).drop_duplicates(axes)
    if len(axes) > 1 and (places := arrange(rows, axes, {})):
        cells = with_interval(rows[axes], rows["estimate"], rows["std_error"])
        yield from line_plots("parameters", "The surface's parameter", cells, places, bars=_BARS)
