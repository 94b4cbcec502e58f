"""Bias, precision, coverage and power from a simulation study's estimates.

FILE has a row for each replicate, method and condition, from R, Stata or anywhere. A missing
estimate marks a failure. A column that has an option's own name need not be given.
"""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

from simlab.engine import Context, Output, Result, TableInput
from simlab.errors import InputError
from simlab.figures import Plot
from simlab.figures.plots.performance import performance_plots
from simlab.performance import OUTPUTS, performance, report
from simlab.tables import Table

NumberOrColumn = Annotated[FiniteFloat | str, Field(union_mode="left_to_right")]

_LABELS = ("method", "estimand", "replicate")
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, "inf": np.inf, "-inf": -np.inf}


class Parameters(TableInput):
    estimate: str | None = Field(None, description="The column of estimates.")
    se: str | None = Field(None, description="The column of their reported standard errors.")
    method: str | None = Field(None, description="The column that names the method.")
    by: list[str] = Field([], description="A column that tells conditions apart.")
    replicate: str | None = Field(
        None, description="The column that names the data set. By default, rows pair by order."
    )
    truth: NumberOrColumn | None = Field(None, description="The true value, or its column.")
    reference: str | None = Field(
        None, description="The method that the others are compared with. By default, the first."
    )
    estimand: str | None = Field(None, description="The column that names the estimand.")
    df: str | None = Field(None, description="The column of degrees of freedom, for t intervals.")
    low: str | None = Field(None, description="The column of the intervals' lower ends.")
    high: str | None = Field(None, description="The column of their upper ends.")
    p_value: str | None = Field(None, description="The column of a test's p-values.")
    reject: str | None = Field(None, description="The column of a test's decisions.")
    means: list[str] = Field([], description="A further column to average.")
    level: NumberOrColumn = Field(
        0.95, description="The intervals' nominal coverage, or the condition that holds it."
    )
    alpha: NumberOrColumn | None = Field(
        None, description="The same for the tests' level. By default, 1 − level."
    )
    null_value: FiniteFloat = Field(
        0, description="With no test, an interval that misses this rejects."
    )
    table: list[str] = Field(
        [], description="A measure for the paper's table. By default, the main ones."
    )
    aim: str = Field("", description="What the study asks, for the report.")


def run(parameters: Parameters, context: Context) -> Output:
    table = context.read(parameters)
    by, means = (list(map(table.find, names)) for names in (parameters.by, parameters.means))
    given: dict[str, Any] = {
        role: table.find(value) if isinstance(value := getattr(parameters, role), str) else value
        for role in (*OUTPUTS, *_LABELS)
    }
    numbers = {*means, *(given[role] or role for role in OUTPUTS)} - set(by)
    columns = {
        name: _numbers(table, name)
        if name in numbers
        else _labels(table, name, needed=name in {*by, *(given[role] or role for role in _LABELS)})
        for name in table.columns
    }
    try:
        result = performance(
            pd.DataFrame(columns, copy=False),
            by=by,
            means=means,
            **given,
            **parameters.model_dump(include={"reference", "level", "alpha"}),
            null=parameters.null_value,
        )
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from None
    generation = f"The estimates were made elsewhere, and read from {table.path.name}."
    return Output(
        **report.describe(result, aim=parameters.aim, generation=generation, table=parameters.table)
    )


def figures(result: Result) -> Iterator[Plot]:
    yield from performance_plots(result)


def _numbers(table: Table, name: str) -> Any:
    """A column of numbers, among which R may have written TRUE or Inf."""
    try:
        return table.numbers(name, allow_missing=True)
    except InputError:
        codes, cells = pd.factorize(np.array(table.text(name), dtype=object))
        values = [_WORDS.get(cell.casefold(), table.parse(cell)) for cell in cells]
        if None in values:
            raise
        return np.array(values)[codes]


def _labels(table: Table, name: str, *, needed: bool) -> Any:
    """A column that groups rows. It stays numbers if it is, so that figures have a scale."""
    try:
        values = table.numbers(name)
    except InputError:
        return pd.Categorical(table.groups(name) if needed else table.text(name))
    return (
        values.astype(np.int64)
        if (np.abs(values) < 2**53).all() and not (values % 1).any()
        else values
    )
