"""Chooses the figures of a sweep. Importing this does not import matplotlib."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from simlab.figures.plot import Plot

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["sweep_plots"]

MOST_OUTCOMES = 12
MOST_LINES = 8
MOST_PANELS = 6
_PERFORMANCE = {"bias": "Bias of", "rmse": "RMSE of", "coverage": "Interval coverage of"}
_GRIDS = "simlab.figures.plots.grids"


def sweep_plots(
    summary: pd.DataFrame, axes: Sequence[str], histograms: pd.DataFrame | None = None
) -> Iterator[Plot]:
    """For each outcome: a line plot, a heat map if two axes vary, and histograms if given.

    `summary` has the axes, outcome, mean and mcse. Its bias, rmse and coverage, if it has them,
    get line plots too. `histograms` has the axes, outcome, low, high and count. Nothing is averaged
    over an axis: a figure that cannot hold every value of one shows some, and says which.
    """
    # An axis with a null or an infinity has no scale, so its values are treated as names.
    unscaled = [axis for axis in axes if not summary[axis].map(_is_finite).all()]
    summary = _named(summary, unscaled)
    histograms = None if histograms is None else _named(histograms, unscaled)
    levels = {axis: levels_of(summary[axis]) for axis in axes if summary[axis].nunique() > 1}
    # The axis with the most numbers runs along x, and the next tells the lines apart.
    order = sorted(levels, key=lambda axis: (not is_numeric(summary[axis]), -len(levels[axis])))
    outcomes = summary.loc[summary["mean"].abs() < math.inf, "outcome"].unique()
    taken: set[str] = set()
    for outcome in outcomes[:MOST_OUTCOMES]:
        stem = _stem(str(outcome), taken)
        cells = summary[summary["outcome"] == outcome]
        if order:
            yield _lines(f"{stem}_lines", cells, f"Mean of {outcome}", order, levels)
            for measure, name in _PERFORMANCE.items():
                if f"{measure}_mcse" in cells and cells[measure].notna().any():
                    rows = cells.assign(mean=cells[measure], mcse=cells[f"{measure}_mcse"])
                    yield _lines(f"{stem}_{measure}", rows, f"{name} {outcome}", order, levels)
        if len(order) > 1:
            yield _heat_maps(stem, cells, outcome, order, levels)
        if histograms is not None and len(bins := histograms[histograms["outcome"] == outcome]):
            yield _histograms(stem, bins, outcome, order, levels)


def _lines(
    name: str, cells: pd.DataFrame, label: str, order: list[str], levels: dict[str, list[Any]]
) -> Plot:
    x, series, facets = order[0], order[1:2], order[2:]
    shown = {axis: _spread(levels[axis], MOST_LINES) for axis in series} | _fitting(facets, levels)
    caption = (
        f"{label} against {x}{''.join(f' for each {axis}' for axis in series)}. "
        f"Bars or bands span ±1.96 Monte Carlo standard errors.{_omissions(shown, levels)}"
    )
    rows = _select(cells, shown)[[*order, "mean", "mcse"]]
    options = {"x": x, "series": series[0] if series else None, "facets": facets}
    return Plot(name, caption, f"{_GRIDS}:lines", rows, label, **options)


def _heat_maps(
    stem: str, cells: pd.DataFrame, outcome: str, order: list[str], levels: dict[str, list[Any]]
) -> Plot:
    x, y, *facets = order
    shown = _fitting(facets, levels)
    rows = _select(cells, shown)[[*order, "mean", "mcse"]]
    blank = " Blank cells have no estimate." if rows["mean"].isna().any() else ""
    caption = f"Mean of {outcome} over {x} and {y}.{blank}{_omissions(shown, levels)}"
    options = {"x": x, "y": y, "facets": facets}
    return Plot(f"{stem}_heat_map", caption, f"{_GRIDS}:heat_maps", rows, outcome, **options)


def _histograms(
    stem: str, bins: pd.DataFrame, outcome: str, order: list[str], levels: dict[str, list[Any]]
) -> Plot:
    shown = _fitting(order, levels)
    rows = _select(bins, shown)[[*order, "low", "high", "count"]]
    caption = f"Distribution of {outcome} over the replicates.{_omissions(shown, levels)}"
    return Plot(f"{stem}_histograms", caption, f"{_GRIDS}:histograms", rows, outcome, facets=order)


def _is_finite(value: Any) -> bool:
    return math.isfinite(value) if isinstance(value, float) else value is not None


def _named(table: pd.DataFrame, axes: list[str]) -> pd.DataFrame:
    names = {axis: table[axis].map(level_name).where(table[axis].notna(), "null") for axis in axes}
    return table.assign(**names)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def levels_of(column: pd.Series) -> list[Any]:
    """Numbers in ascending order, and anything else in the grid's own."""
    values: list[Any] = column.unique().tolist()
    return sorted(values) if is_numeric(column) else values


def _spread(values: list[Any], count: int) -> list[Any]:
    """At most `count` values, evenly spread from the first to the last."""
    if len(values) <= count:
        return values
    if count == 1:
        return [values[(len(values) - 1) // 2]]
    return [values[round(step * (len(values) - 1) / (count - 1))] for step in range(count)]


def _fitting(axes: list[str], levels: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Values of each axis whose combinations fit in one figure's panels."""
    counts = dict.fromkeys(axes, 1)
    panels = 1
    for _ in range(MOST_PANELS):
        for axis, count in counts.items():
            if count < len(levels[axis]) and panels // count * (count + 1) <= MOST_PANELS:
                panels = panels // count * (count + 1)
                counts[axis] += 1
    return {axis: _spread(levels[axis], count) for axis, count in counts.items()}


def _select(table: pd.DataFrame, shown: dict[str, list[Any]]) -> pd.DataFrame:
    for axis, values in shown.items():
        table = table[table[axis].isin(values)]
    return table.reset_index(drop=True)


def _omissions(shown: dict[str, list[Any]], levels: dict[str, list[Any]]) -> str:
    partial = [
        f"{axis} = {', '.join(map(level_name, values))} (of {len(levels[axis])} values)"
        for axis, values in shown.items()
        if len(values) < len(levels[axis])
    ]
    return f" Shown for {' and '.join(partial)}." if partial else ""


def level_name(value: Any) -> str:
    """A value of an axis, as the config would give it."""
    return (
        f"{value:.10g}".replace("-", "−")
        if isinstance(value, float | int) and not isinstance(value, bool)
        else str(value)
    )


def _stem(outcome: str, taken: set[str]) -> str:
    """A file stem that is safe, and distinct even where file names ignore case."""
    stem = plain = re.sub(r"\W+", "_", outcome).strip("_")[:60] or "outcome"
    copy = 1
    while stem.casefold() in taken:
        copy += 1
        stem = f"{plain}_{copy}"
    taken.add(stem.casefold())
    return stem
