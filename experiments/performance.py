"""Bias, precision, coverage and power from a simulation study's estimates.

FILE has a row for each replicate, method and condition, from R, Stata or anywhere. A missing
estimate marks a failure. A column that has an option's own name need not be given. If the methods
stand side by side, give patterns: --estimate "b_{method}" --se "se_{method}".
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
    pool: list[str] = Field([], description="A column that looks like a condition, and is none.")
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
    lists = parameters.by, parameters.pool, parameters.means
    by, pool, means = (list(map(table.find, names)) for names in lists)
    given: dict[str, Any] = parameters.model_dump(include={*OUTPUTS, *_LABELS, "level", "alpha"})
    for role, name in given.items():
        if isinstance(name, str) and "{method}" not in name:
            given[role] = table.find(name)
    labels = {*by, *(given[role] or role for role in _LABELS)}
    columns = {name: _column(table, name, is_label=name in labels) for name in table.columns}
    try:
        result = performance(
            pd.DataFrame(columns, copy=False),
            by=by,
            pool=pool,
            means=means,
            **given,
            reference=parameters.reference,
            null=parameters.null_value,
        )
    except InputError as error:
        cause = str(error).replace("`by`", "--by").replace("`pool`", "--pool")
        raise InputError(f"{table.path}: {cause}") from None
    table.leave_out("not needed", columns=result.unused)
    generation = f"The estimates were made elsewhere, and read from {table.path.name}."
    return Output(
        **report.describe(result, aim=parameters.aim, generation=generation, table=parameters.table)
    )


def figures(result: Result) -> Iterator[Plot]:
    yield from performance_plots(result)


comparison = figures


def _column(table: Table, name: str, *, is_label: bool) -> Any:
    """Numbers if it can be, even for a condition, so that figures have a scale."""
    try:
        values = table.numbers(name, allow_missing=not is_label)
    except InputError:
        cells = table.categories(name)
        if is_label:
            return cells
        # R writes TRUE and Inf, and an estimate that diverged may be of any size.
        parsed = [_WORDS.get(cell.casefold(), table.parse(cell)) for cell in cells.categories]
        return cells if None in parsed else np.array([*parsed, np.nan])[cells.codes]
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if (whole == values).all() else values
