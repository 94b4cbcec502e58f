"""Your own function over a grid, with Monte Carlo errors."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, ValidationInfo, field_validator, model_validator

from simlab.engine import (
    AnyAxis,
    Context,
    DataFile,
    FunctionName,
    Output,
    Precision,
    Replicates,
    Result,
    Settings,
    Truth,
    argument_name,
    check_grid,
)
from simlab.errors import suggest
from simlab.figures import Plot
from simlab.figures.plots.sweep import sweep_plots

BINS = 40
MAX_HISTOGRAM_CELLS = 1000


class TrueValue(Settings):
    value: Any = Field(description="A number, or the name of an axis, fixed argument or outcome.")
    low: str | None = Field(None, description="The outcome that holds the interval's lower end.")
    high: str | None = Field(None, description="The outcome that holds the interval's upper end.")

    @model_validator(mode="before")
    @classmethod
    def _value_alone(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}

    @model_validator(mode="after")
    def _complete(self) -> "TrueValue":
        if not isinstance(self.value, int | float | str):
            raise ValueError("give the true value as a number or a name")
        if (self.low is None) != (self.high is None):
            raise ValueError("an interval needs both `low` and `high`")
        return self


class Parameters(Settings):
    function: FunctionName = Field(
        description="FILE.py:NAME. It takes `rng` and each axis, and returns a dict of numbers."
    )
    vectorised: bool = Field(
        False, description="Whether the function also takes `size`, and returns arrays that long."
    )
    grid: dict[str, AnyAxis] = Field({}, description="Each axis: one value, a list or a range.")
    fixed: dict[str, Any] = Field({}, description="Further arguments, the same in every cell.")
    replicates: Replicates = Field(1000, description="A count for each cell, or {mcse, max}.")
    truth: dict[str, TrueValue] = Field(
        {}, description="Outcomes' true values, for bias, RMSE and coverage."
    )
    common: list[str] = Field([], description="Axes whose cells share their random numbers.")
    keep_draws: bool = Field(
        False, description="Keep every draw, and give quantiles and histograms."
    )
    quantiles: list[Annotated[float, Field(ge=0, le=1)]] = Field(
        [0.025, 0.25, 0.5, 0.75, 0.975], description="The quantiles to give of kept draws."
    )
    files: list[DataFile] = Field(
        [], description="Files that the function reads from compiled code or another process."
    )
    block: int = Field(
        1000, ge=1, le=10**7, description="The `size` of each call to a vectorised function."
    )

    @field_validator("grid")
    @classmethod
    def _within_limits(cls, grid: dict[str, Any]) -> dict[str, Any]:
        check_grid(grid)
        return grid

    @field_validator("fixed")
    @classmethod
    def _not_axes(cls, fixed: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        arguments = [argument_name(name) for name in (*info.data.get("grid", {}), *fixed)]
        for name in fixed:
            if arguments.count(argument_name(name)) > 1:
                raise ValueError(f"'{name}' is also an axis or another argument. Remove one")
        return fixed

    @field_validator("common")
    @classmethod
    def _are_axes(cls, axes: list[str], info: ValidationInfo) -> list[str]:
        for axis in axes:
            if axis not in (grid := info.data.get("grid", axes)):
                raise ValueError(f"the grid has no axis '{axis}'. {suggest(axis, grid)}")
        return axes


def run(parameters: Parameters, context: Context) -> Output:
    function, signature = context.function(parameters.function, parameters.files)
    _check_arguments(parameters, signature, context)
    simulation = context.simulate(
        "sweep",
        function,
        grid=parameters.grid,
        replicates=parameters.replicates,
        fixed=parameters.fixed,
        vectorised=parameters.vectorised,
        block=parameters.block,
        keep=parameters.keep_draws,
        common=parameters.common,
        truths={name: Truth(t.value, t.low, t.high) for name, t in parameters.truth.items()},
    )
    summary, axes = simulation.summary, list(parameters.grid)
    tables = {"summary": summary}
    captions = {"summary": "Each outcome's mean over the replicates, with its Monte Carlo error."}
    if parameters.keep_draws:
        tables |= _distributions(simulation.draws, axes, parameters.quantiles)
        captions["quantiles"] = "Quantiles of the kept draws."
    cells = summary.groupby(axes, sort=False) if axes else summary.groupby(lambda _: 0)
    return Output(
        tables=tables,
        summary={
            "cells": cells.ngroups,
            "replicates": cells["replicates"].max().sum(),
            "failures": cells["failures"].max().sum(),
            "largest_mcse": summary["mcse"].max(),
        },
        captions=captions,
        methods=_methods(parameters, cells.ngroups, context.seed),
    )


def figures(result: Result) -> Iterator[Plot]:
    axes = list(result.config["grid"])
    yield from sweep_plots(result.tables["summary"], axes, result.tables.get("histograms"))


def _check_arguments(
    parameters: Parameters, signature: inspect.Signature, context: Context
) -> None:
    names = [*map(argument_name, (*parameters.grid, *parameters.fixed))]
    names += ["size"] * parameters.vectorised
    try:
        if names.count("size") > 1:
            raise TypeError("'size' is the number of replicates in a vectorised call")
        signature.bind(None, **dict.fromkeys(names))
    except TypeError as error:
        name = parameters.function.rpartition(":")[2]
        raise context.fault(
            "function",
            f"{name}({', '.join(signature.parameters)}) cannot be called with "
            f"({', '.join(['rng', *names])}): {error}. Make the function and the grid agree.",
        ) from None


def _distributions(
    draws: pd.DataFrame, axes: list[str], levels: list[float]
) -> dict[str, pd.DataFrame]:
    outcomes = list(draws.columns[len(axes) + 1 :])
    starts = np.flatnonzero(draws["replicate"] == 1)
    cells = draws.loc[starts, axes].reset_index(drop=True)
    quantiles, histograms = [], []
    for name in outcomes:
        for cell, values in enumerate(np.split(draws[name].to_numpy(), starts[1:])):
            if not len(values := values[np.isfinite(values)]):
                continue
            found = np.quantile(values, levels)
            quantiles += [(cell, name, *pair) for pair in zip(levels, found, strict=True)]
            if len(cells) <= MAX_HISTOGRAM_CELLS:
                counts, edges = np.histogram(values, _edges(values))
                histograms += [
                    (cell, name, *bar) for bar in zip(edges, edges[1:], counts, strict=False)
                ]

    def table(rows: list[Any], *columns: str) -> pd.DataFrame:
        found = pd.DataFrame(rows, columns=["", "outcome", *columns]).sort_values("", kind="stable")
        own = cells.iloc[found.pop("")].reset_index(drop=True)
        clashes = {column: f"{column}_axis" for column in columns}
        return pd.concat([own.rename(columns=clashes), found.reset_index(drop=True)], axis=1)

    tables = {"draws": draws, "quantiles": table(quantiles, "quantile", "value")}
    return tables | (
        {"histograms": table(histograms, "low", "high", "count")} if histograms else {}
    )


def _edges(values: Any) -> Any:
    low, high = values.min(), values.max()
    if high - low <= BINS and (values == np.round(values)).all() and abs(high) < 1e12:
        return np.arange(low - 0.5, high + 1)  # A bar for each count.
    margin = max(1e-9 * abs(high), 1e-300) if high - low < 1e-9 * abs(high) else 0
    return np.linspace(low - margin, high + margin, BINS + 1)


def _methods(parameters: Parameters, cells: int, seed: int) -> str:
    file, _, name = parameters.function.rpartition(":")
    goal = parameters.replicates
    count = (
        f"until each cell's Monte Carlo error was at most {goal.mcse:g}, or {goal.max:,} times"
        if isinstance(goal, Precision)
        else f"{goal:,} times"
    )
    common = ", ".join(parameters.common)
    streams = f"common random numbers across {common}" if common else "independent random streams"
    return (
        f"The function {name} in {Path(file).name} was replicated {count} in each of {cells:,} "
        f"cells, with {streams} (NumPy's PCG64, seed {seed}). The Monte Carlo standard error of a "
        "mean is the SD divided by the square root of the number of replicates that did not fail."
        + " The error of an RMSE is by the delta method."
        * bool(parameters.truth)
    )
