"""Chooses the figures of a sweep. Importing this does not import matplotlib."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from simlab.figures.plot import Plot
from simlab.figures.plots.arrangement import (
    LINES,
    MOST_LINES,
    MOST_PANELS,
    VALUE,
    Arrangement,
    arrange,
    file_stem,
    is_numeric,
    largest_error,
    line_plots,
    loop_order,
    pages,
    with_interval,
    with_names,
)

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["quantile_plots", "sweep_plots"]

MOST_OUTCOMES = 12
_GRIDS = "simlab.figures.plots.grids"
_PERFORMANCE = {"bias": "Bias of", "rmse": "RMSE of", "coverage": "Interval coverage of"}


def sweep_plots(
    summary: pd.DataFrame,
    axes: Sequence[str],
    histograms: pd.DataFrame | None = None,
    config: Mapping[str, Any] | None = None,
) -> Iterator[Plot]:
    """For each outcome: a line plot, a heat map if two axes vary, and histograms if given.

    Parameters
    ----------
    summary : DataFrame
        The axes, outcome, mean and mcse. Its bias, rmse and coverage get line plots too.
    axes : list of str
        The columns that tell cells apart. Nothing is averaged over one, and no value left out.
    histograms : DataFrame, optional
        The axes, outcome, low, high and count.
    config : dict, optional
        The run's config, for the keys under `figures` and the intervals' ends under `truth`.

    Yields
    ------
    Plot
    """
    chosen, truths = ((config or {}).get(key) or {} for key in ("figures", "truth"))
    ends = {truth.get(end) for truth in truths.values() for end in ("low", "high")}
    summary = with_names(summary, axes)
    places = arrange(summary, axes, chosen)
    # An axis may be called `mean` too.
    own = {name: f"{name}_outcome" if name in axes else name for name in summary}
    outcomes = summary.loc[summary[own["mean"]].abs() < math.inf, own["outcome"]].unique()
    main = [outcome for outcome in outcomes if outcome not in ends][:MOST_OUTCOMES]
    taken: set[str] = set()
    for outcome in outcomes:
        stem = file_stem(str(outcome), taken)
        rows, plots = summary[summary[own["outcome"]] == outcome], []
        if places:
            cells = with_interval(rows[places.keys], rows[own["mean"]], rows[own["mcse"]])
            plots += _lines(f"{stem}_lines", f"Mean of {outcome}", cells, places, chosen)
            for measure, words in _PERFORMANCE.items():
                if f"{measure}_mcse" in rows and rows[own[measure]].notna().any():
                    errors = rows[own[measure]], rows[f"{measure}_mcse"]
                    nominal = 0.0 if measure == "bias" else math.nan
                    points = with_interval(rows[places.keys], *errors, nominal)
                    plots += _lines(
                        f"{stem}_{measure}", f"{words} {outcome}", points, places, chosen
                    )
            plots += _heat_maps(f"{stem}_heat_map", outcome, cells, places)
        if histograms is not None and len(bins := histograms[histograms["outcome"] == outcome]):
            plots.append(_histograms(f"{stem}_histograms", outcome, bins, places))
        yield from plots if outcome in main else (plot.on_request() for plot in plots)


def quantile_plots(quantiles: pd.DataFrame, config: Mapping[str, Any]) -> Iterator[Plot]:
    """For each outcome, its quantiles over the grid. With histograms, they are on request.

    Parameters
    ----------
    quantiles : DataFrame
        The axes, outcome, quantile, value and value_mcse.
    config : dict
        The run's config, for the keys under `figures`.

    Yields
    ------
    Plot
    """
    axes = list(quantiles.columns[: list(quantiles.columns).index("outcome")])
    x = (config.get("figures") or {}).get("x")
    chosen = {"x": x} if x in axes else {}
    taken: set[str] = set()
    for outcome, rows in with_names(quantiles, axes).groupby("outcome", sort=False):
        if places := arrange(rows, [*axes, "quantile"], chosen, colour="quantile"):
            errors = rows.get("value_mcse", rows["value"] * math.nan)  # Release 0.1 stored none.
            cells = with_interval(rows[places.keys], rows["value"], errors)
            stem = f"{file_stem(str(outcome), taken)}_quantiles"
            levels = rows["quantile"].unique()
            label = "Quantile" if len(levels) > 1 else f"{levels[0]:g} quantile"
            plots = _lines(stem, f"{label} of {outcome}", cells, places, {})
            wanted = not config.get("keep_draws") and len(taken) <= MOST_OUTCOMES
            yield from plots if wanted else (plot.on_request() for plot in plots)


def _lines(
    name: str, label: str, cells: pd.DataFrame, places: Arrangement, chosen: Mapping[str, Any]
) -> list[Plot]:
    """Panels, or a nested loop where they would not fit on a page and nobody asked for them."""
    panels = len(cells.drop_duplicates(places.facets)) if places.facets else 1
    if panels <= MOST_PANELS or chosen.get("facets"):
        return line_plots(name, label, cells, places)
    caption = f"{label} in every cell, as a nested loop. {loop_order(cells, places)}"
    caption += f" {largest_error(cells)}"
    return [Plot(name, caption, f"{LINES}:nested_loop", [(label, cells)], places)]


def _heat_maps(name: str, outcome: str, cells: pd.DataFrame, places: Arrangement) -> list[Plot]:
    x, y, facets = places
    if y is None or y == x:
        return []
    blank = " Blank cells have no estimate." if cells[VALUE].isna().any() else ""
    caption = f"Mean of {outcome} over {x} and {y}.{blank}"
    finite = cells[VALUE][cells[VALUE].abs() < math.inf]
    limits = (finite.min(), finite.max()) if finite.min() < finite.max() else None
    plots = [
        Plot(stem, caption + part, f"{_GRIDS}:heat_maps", rows, outcome, places, limits)
        for stem, part, rows in pages(name, cells, facets)
    ]
    # A few names, such as methods, are compared better by the line plot.
    helps = len(plots) == 1 and (is_numeric(cells[y]) or cells[y].nunique() > MOST_LINES)
    return plots if helps else [plot.on_request() for plot in plots]


def _histograms(name: str, outcome: str, bins: pd.DataFrame, places: Arrangement | None) -> Plot:
    keys = (
        [f"{key}_axis" if f"{key}_axis" in bins else key for key in places.keys] if places else []
    )
    rows = with_names(bins[[*keys, "low", "high", "count"]].reset_index(drop=True), keys)
    caption = f"Distribution of {outcome} over the replicates."
    if keys and len(rows.drop_duplicates(keys)) > MOST_PANELS:
        caption += " Each row is one cell's histogram, shaded relative to its tallest bar."
        return Plot(name, caption, f"{_GRIDS}:histogram_rows", rows, outcome, keys)
    return Plot(name, caption, f"{_GRIDS}:histograms", rows, outcome, keys)
