"""Chooses the figures of a comparison of methods. Importing this does not import matplotlib."""

import math
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import pandas as pd

from simlab.figures.plot import Plot
from simlab.figures.plots.arrangement import (
    HIGH,
    LINES,
    LOW,
    MOST_PANELS,
    NOMINAL,
    VALUE,
    Arrangement,
    arrange,
    file_stem,
    line_plots,
    loop_order,
    pages,
    with_interval,
    with_names,
)
from simlab.performance.measures import MEASURES, SHARES
from simlab.performance.results import nominal_values
from simlab.performance.words import measure_name
from simlab.results import Result

__all__ = ["performance_plots"]

_ESTIMATES = "simlab.figures.plots.replicates"
_MOST_ROWS = 6
_MOST_ZIP_PAGES = 2
_MOST_OWN = 2
_METHODS_ALONE = Arrangement("method", "method", [])


def performance_plots(result: Result) -> Iterator[Plot]:
    """A figure for each measure and difference, a nested loop, a zip plot and se against estimate.

    Parameters
    ----------
    result : Result
        Of `compare` or `performance`, or of several such runs with their tables stacked.

    Yields
    ------
    Plot
        All but the main ones are drawn only on request.
    """
    tables, chosen = result.tables, result.config.get("figures") or {}
    solve = _common([run.config for run in _runs(result)], "solve") or {}
    keys = list(takewhile("measure".__ne__, tables["performance"].columns))
    rows = with_names(tables["performance"], keys)
    # As categories, so that a method keeps its colour in a figure that lacks another.
    methods = {"method": pd.CategoricalDtype(rows["method"].unique())}
    rows = rows.astype(methods)
    places = arrange(rows, keys, chosen, x=solve.get("axis"), colour="method") or _METHODS_ALONE
    estimates = tables.get("estimates", tables.get("first_estimates"))
    main = [solve["measure"]] if solve else _main_measures(rows, estimates)
    nominal = nominal_values(tables["performance"], tables["nominal"])
    if solve:
        nominal[rows["measure"] == solve["measure"]] = solve["target"]

    if solve and "solutions" in tables:
        yield from _solutions(tables["solutions"], solve["axis"], keys)
    taken = {"zip", "nested_loop", "se_estimate", "solutions"}
    cells = _by_measure(rows, places, nominal)
    stems = {measure: file_stem(measure, taken) for measure in cells}
    loop = len({*places.keys} - {places.colour}) > 1 and not solve
    for measure in dict.fromkeys([*(each for each in main if each in cells), *cells]):
        points = cells[measure]
        if measure in (*SHARES, "failures", "warnings"):
            points = points.assign(**{end: points[end].clip(0, 1) for end in (LOW, HIGH)})
        plots = line_plots(stems[measure], measure_name(measure), points, places)
        wanted = measure in main and (len(plots) == 1 or not loop or chosen.get("facets"))
        yield from _requested(plots, not wanted)
    if panels := [(measure_name(m), cells[m]) for m in main if m in cells]:
        caption = f"Nested-loop plot of every condition. {loop_order(rows, places)}"
        plot = Plot("nested_loop", caption, f"{LINES}:nested_loop", panels, places)
        yield from _requested([plot] * (places.x != places.colour), not loop)
    if estimates is not None and len(estimates) and not result.runs:
        plots = list(_replicate_plots(result, estimates.astype(methods), keys))
        yield from _requested(plots, bool(solve))
    if "differences" in tables:
        differences = with_names(tables["differences"], keys).astype(methods)
        reference = _common([run.summary for run in _runs(result)], "reference")
        for measure, points in _by_measure(differences, places, 0.0).items():
            label = f"{measure_name(measure)}, less that of {reference or 'the reference'}"
            plots = line_plots(f"{stems[measure]}_difference", label, points, places)
            yield from _requested(plots, True)


def _runs(result: Result) -> list[Result]:
    return list(result.runs.values()) or [result]


def _common(settings: list[Any], key: str) -> Any:
    """The value that all runs share, if they do."""
    first, *others = (each.get(key) for each in settings)
    return first if all(other == first for other in others) else None


def _requested(plots: list[Plot], only: bool) -> list[Plot]:
    return [plot.on_request() for plot in plots] if only else plots


def _by_measure(rows: pd.DataFrame, places: Arrangement, nominal: Any) -> dict[str, pd.DataFrame]:
    cells = with_interval(rows[places.keys], rows["value"], rows["mcse"], nominal)
    groups = cells.groupby(rows["measure"].to_numpy(), sort=False)
    return {str(measure): own.reset_index(drop=True) for measure, own in groups}


def _main_measures(rows: pd.DataFrame, estimates: pd.DataFrame | None) -> list[str]:
    """Bias, precision and coverage of estimators, the rejections of tests, and the user's own."""
    present = list(rows["measure"].unique())
    tests = estimates is not None and not {"p_value", "reject"}.isdisjoint(estimates.columns)
    main = ["bias" if "bias" in present else "mean_estimate", "empirical_se", "coverage"]
    main += ["rejection"] * (tests or "coverage" not in present)
    main = [measure for measure in main if measure in present]
    own = [m for m in present if m not in MEASURES and not (main and m.startswith("mean_"))]
    return [*main, *own[:_MOST_OWN]]


def _solutions(table: pd.DataFrame, axis: str, keys: list[str]) -> list[Plot]:
    keys = [key for key in keys if key != axis and key in table]
    table = with_names(table, keys)
    places = arrange(table, keys, {}, colour="method") or _METHODS_ALONE
    ends = {VALUE: table[axis], LOW: table["low"], HIGH: table["high"], NOMINAL: math.nan}
    if not table[axis].notna().any():
        return []
    cells = table[places.keys].assign(**ends)
    bars = "Bars span its 95% Monte Carlo interval."
    return line_plots("solutions", f"{axis} that reaches the target", cells, places, bars=bars)


def _replicate_plots(result: Result, estimates: pd.DataFrame, keys: list[str]) -> Iterator[Plot]:
    tables = result.tables
    if "truths" in tables and "truth" not in estimates:
        shared = len(tables["truths"].columns) > 1
        estimates = estimates.merge(tables["truths"], how="left" if shared else "cross")
    levels = nominal_values(estimates.assign(measure="coverage"), tables["nominal"])
    estimates = with_names(estimates, keys).assign(**{NOMINAL: levels})
    facets = [key for key in keys if key != "method" and estimates[key].nunique() > 1] + ["method"]
    methods = estimates["method"].nunique()
    # A page has a row for each condition, with the methods across.
    conditions = MOST_PANELS if methods == 1 else _MOST_ROWS // math.ceil(methods / 4) or 1
    # An axis may have an output's name, which then ends in _outcome.
    names = ("estimate", "se", "df", "low", "high", "truth")
    columns = {f"{name}_outcome" if name in keys else name: f" {name}" for name in names}
    rows = estimates[[*facets, NOMINAL, *(name for name in columns if name in estimates)]].rename(
        columns=columns
    )
    given = rows.reindex(columns=columns.values()).notna()
    has_se = given[" estimate"] & given[" se"]
    sample = ""
    if "estimates" not in tables:
        count = estimates.groupby(facets, observed=True).size().max()
        sample = f" These are the first {count:,} replicates."

    zipped = rows[given[" truth"] & (has_se | given[" low"] | given[" high"])]
    if len(zipped):
        caption = (
            "Zip plot: the intervals, ranked by how far each is from the true "
            f"value. At the nominal coverage, those that miss start at the dashed line.{sample}"
        )
        plots = [
            Plot(stem, caption + part, f"{_ESTIMATES}:zip_plot", own, facets)
            for stem, part, own in pages("zip", zipped, facets[:-1], conditions)
        ]
        yield from _requested(plots, len(plots) > _MOST_ZIP_PAGES)
    if len(points := rows[has_se]):
        caption = "Each replicate's reported standard error against its estimate, to show outliers."
        if points.groupby(facets, observed=True).ngroups > conditions * methods:
            facets = [key for key in facets if key in ("estimand", "method")]
            caption += " A panel has all the conditions."
        for stem, part, own in pages("se_estimate", points, facets[:-1], conditions):
            yield Plot(stem, caption + sample + part, f"{_ESTIMATES}:se_estimate", own, facets)
