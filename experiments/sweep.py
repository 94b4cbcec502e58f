"""Your own function over a grid, with Monte Carlo errors."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from simlab.engine import (
    SUMMARY_COLUMNS,
    Context,
    Design,
    FunctionName,
    Output,
    Result,
    Settings,
    Simulation,
    Truth,
)
from simlab.figures import Plot
from simlab.figures.plots.sweep import quantile_plots, sweep_plots

BINS = 40
MAX_HISTOGRAM_CELLS = 1000
MOST_BOUNDS = 5
USUAL_QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]


class TrueValue(Settings):
    value: Any = Field(description="A number, or the name of an axis, fixed argument or outcome.")
    low: str | None = Field(None, description="The outcome that holds the interval's lower end.")
    high: str | None = Field(None, description="The outcome that holds the interval's upper end.")

    @model_validator(mode="before")
    @classmethod
    def _value_alone(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}

    @model_validator(mode="after")
    def _complete(self) -> TrueValue:
        if not isinstance(self.value, int | float | str):
            raise ValueError("give the true value as a number or a name")
        if (self.low is None) != (self.high is None):
            raise ValueError("an interval needs both `low` and `high`")
        return self


class Parameters(Design):
    columns = tuple(name for name in SUMMARY_COLUMNS if name not in ("mean", "sd"))
    not_deciding = (*Design.not_deciding, "keep_draws", "quantiles")

    function: FunctionName = Field(
        description="FILE.py:NAME. It takes `rng` and each axis, and returns a dict of numbers."
    )
    truth: dict[str, TrueValue] = Field(
        {}, description="Outcomes' true values, for bias, RMSE and coverage."
    )
    keep_draws: bool = Field(
        False, description="Keep every draw, and give quantiles and histograms."
    )
    quantiles: list[Annotated[float, Field(ge=0, le=1)]] = Field(
        USUAL_QUANTILES,
        description="The quantiles to give. Any but the default are given without `keep_draws`.",
    )

    def of_row(self, row: Mapping[str, Any]) -> dict[str, Any]:
        settings = super().of_row(row)
        if "outcome" in row:
            settings["truth"] = settings["truth"].get(str(row["outcome"]))
        return settings

    @property
    def gives_quantiles(self) -> bool:
        return self.keep_draws or self.quantiles not in (USUAL_QUANTILES, [])


def run(parameters: Parameters, context: Context) -> Output:
    function, signature = context.function(parameters.function, parameters.files)
    cells = parameters.cells(signature.parameters)
    for names in parameters.argument_names(cells):
        _check_arguments(parameters, signature, names, context)
    simulation = context.simulate(
        "sweep",
        function,
        grid=cells,
        replicates=parameters.replicates,
        keep=parameters.gives_quantiles,
        truths={name: Truth(t.value, t.low, t.high) for name, t in parameters.truth.items()},
        **parameters.stage_keywords(),
    )
    summary, axes = simulation.summary, list(cells[0].values)
    tables = {"summary": summary}
    captions = {"summary": "Each outcome's mean over the replicates, with its Monte Carlo error."}
    if bounds := list(_widest_bounds(summary, axes)):
        captions["summary"] += (
            " `_min` and `_max` are a rate's values had its failed replicates all been 0, or all 1."
        )
    for name in sorted({"mean", "sd"}.intersection(axes)):
        captions["summary"] += f" `{name}` is the axis, and `{name}_outcome` the outcome's {name}."
    if parameters.gives_quantiles:
        tables |= _distributions(simulation, axes, parameters)
        captions["quantiles"] = "Each outcome's quantiles, with their Monte Carlo errors."
    by_cell = summary.groupby(axes or (lambda _: 0), sort=False)
    return Output(
        tables=tables,
        summary={
            "cells": len(cells),
            "replicates": by_cell["replicates"].max().sum(),
            "failures": by_cell["failures"].max().sum(),
            "largest_mcse": summary["mcse"].max(),
        },
        warnings=[*parameters.doubts(), *bounds],
        captions=captions,
        methods=_methods(parameters, len(cells), context.seed),
    )


def figures(result: Result) -> Iterator[Plot]:
    tables, columns = result.tables, list(result.tables["summary"].columns)
    axes = columns[: columns.index("outcome")]  # With `vary`, its keys are among them.
    yield from sweep_plots(tables["summary"], axes, tables.get("histograms"), result.config)
    if "quantiles" in tables:
        yield from quantile_plots(tables["quantiles"], result.config)


comparison = figures


def _check_arguments(
    parameters: Parameters, signature: inspect.Signature, names: list[str], context: Context
) -> None:
    try:
        signature.bind(None, **dict.fromkeys(names))
    except TypeError as error:
        name = parameters.function.rpartition(":")[2]
        raise context.fault(
            "function",
            f"{name}({', '.join(signature.parameters)}) cannot be called with "
            f"({', '.join(['rng', *names])}): {error}. Make the function and the grid agree.",
        ) from None


def _widest_bounds(summary: pd.DataFrame, axes: list[str]) -> Iterator[str]:
    """For each rate that has failures, the cell where they hide the most."""
    for name, mcse, words in (("mean", "mcse", "rate"), ("coverage", "coverage_mcse", "coverage")):
        least, most = f"{name}_min", f"{name}_max"
        column = f"{name}_outcome" if name in axes else name
        if least not in summary or least in axes or most in axes:
            continue
        rows = summary.assign(_hidden=summary[most] - summary[least]).dropna(subset=column)
        rows = rows[rows["_hidden"] > 0].sort_values("_hidden", ascending=False, kind="stable")
        for row in rows.drop_duplicates("outcome").head(MOST_BOUNDS).to_dict("records"):
            rate = f"{row[column]:.3f}"
            if row[mcse] > 0:
                rate += f" ± {row[mcse]:.3f}"
            if axes:
                rate += " at " + ", ".join(f"{axis}={row[axis]}" for axis in axes)
            yield (
                f"The {words} of {row['outcome']} is {rate}, but {100 * row['_hidden']:.3g}% of "
                f"the replicates failed. With them it could be anything from {row[least]:.3f} to "
                f"{row[most]:.3f}."
            )


def _distributions(
    simulation: Simulation, axes: list[str], parameters: Parameters
) -> dict[str, pd.DataFrame]:
    draws, levels = simulation.draws, parameters.quantiles
    starts = np.flatnonzero(draws["replicate"] == 1)
    cells = draws.loc[starts, axes].reset_index(drop=True)
    quantiles, histograms = [], []
    for name, column in zip(simulation.outcomes, draws.columns[len(axes) + 1 :], strict=True):
        for cell, values in enumerate(np.split(draws[column].to_numpy(), starts[1:])):
            if not len(values := values[np.isfinite(values)]):
                continue
            found = _quantiles(values, np.array(levels))
            quantiles += [
                (cell, name, *each, len(values)) for each in zip(levels, *found, strict=True)
            ]
            if parameters.keep_draws and len(cells) <= MAX_HISTOGRAM_CELLS:
                counts, edges = np.histogram(values, _edges(values))
                histograms += [
                    (cell, name, *bar) for bar in zip(edges, edges[1:], counts, strict=False)
                ]

    def table(rows: list[Any], *columns: str) -> pd.DataFrame:
        found = pd.DataFrame(rows, columns=["", "outcome", *columns]).sort_values("", kind="stable")
        own = cells.iloc[found.pop("")].reset_index(drop=True)
        clashes = {column: f"{column}_axis" for column in columns}
        return pd.concat([own.rename(columns=clashes), found.reset_index(drop=True)], axis=1)

    tables = {"draws": draws} if parameters.keep_draws else {}
    tables["quantiles"] = table(quantiles, "quantile", "value", "value_mcse", "replicates")
    if histograms:
        tables["histograms"] = table(histograms, "low", "high", "count")
    return tables


def _quantiles(values: Any, levels: Any) -> tuple[Any, Any]:
    """With errors from the order statistics 1.96 binomial SDs either side of each."""
    sd = np.sqrt(levels * (1 - levels) / len(values))
    below, above = (levels - 1.96 * sd).clip(0, 1), (levels + 1.96 * sd).clip(0, 1)
    found, lower, upper = np.quantile(values, [levels, below, above])
    # Too few draws lie beyond a quantile further out than this to tell its error.
    known = np.minimum(levels, 1 - levels) > sd
    return found, (upper - lower) * sd / np.where(known, above - below, np.nan)


def _edges(values: Any) -> Any:
    low, high = values.min(), values.max()
    if high - low <= BINS and (values == np.round(values)).all() and abs(high) < 1e12:
        return np.arange(low - 0.5, high + 1)  # A bar for each count.
    margin = max(1e-9 * abs(high), 1e-300) if high - low < 1e-9 * abs(high) else 0
    return np.linspace(low - margin, high + margin, BINS + 1)


def _methods(parameters: Parameters, cells: int, seed: int) -> str:
    file, _, name = parameters.function.rpartition(":")
    count, streams = parameters.in_words(seed)
    text = (
        f"In each of {cells:,} cells, the function {name} in {Path(file).name} was replicated "
        f"{count}, with {streams}. The Monte Carlo standard error of a mean is the SD divided by "
        "the square root of the number of replicates that did not fail. A rate that was 0 or 1 "
        "throughout has Agresti and Coull's error."
    )
    if parameters.truth:
        text += " The error of an RMSE is by the delta method."
    if parameters.gives_quantiles:
        text += " That of a quantile is from the order statistics around it."
    return text
