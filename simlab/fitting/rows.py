"""The rows that a fit will use, checked."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, as_floats
from simlab.errors import InputError, listed, suggest
from simlab.fitting.formula.expression import Node, evaluate, name
from simlab.fitting.formula.model import Columns
from simlab.fitting.formula.parser import Formula, quote
from simlab.fitting.projection import Sample
from simlab.fitting.request import Request

Locate = Callable[[int, str], str]
"""A row number and a column's name -> that cell's place, for messages."""


class UnfittableError(InputError):
    """This model cannot be fitted to these rows, though another might."""


def index_place(row: int, column: str) -> str:
    return f"{column}[{row}]"


def column_names(data: Any) -> list[str]:
    """The names in a mapping, a data frame or a structured array."""
    names = data.dtype.names if isinstance(data, np.ndarray) else getattr(data, "columns", data)
    if names is None or isinstance(data, str | list | tuple):
        raise InputError("data must give columns by name, as a dict or a data frame does.")
    return [label for label in names if isinstance(label, str)]


def require_equal_lengths(columns: Columns) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{label} has {len(column)}" for label, column in columns.items())
        raise InputError(f"The columns must have equal numbers of rows, but {lengths}.")


def weight_formula(text: str, columns: Sequence[str]) -> Formula:
    """Weights given as a column's name, or as an expression in columns such as 1/sd^2."""
    formula = Formula(quote(text) if text in columns else text, columns=columns)
    if formula.response or not formula.names:
        raise InputError(f"weights: '{text}' must be a column, or an expression in columns.")
    for label in formula.names:
        if label not in columns:
            raise InputError(f"weights: '{label}' is not a column. {suggest(label, columns)}")
    return formula


def usable_rows(
    data: Any, request: Request, weights: ArrayLike | str | None, locate: Locate
) -> tuple[Sample, Booleans, int]:
    """The sample, which rows it holds, and how many were dropped for a missing value."""
    response, predictors = request.response, request.predictors
    given = {label: data[label] for label in (*response.ordered_names(), *predictors)}
    weighting = None
    if isinstance(weights, str):
        weighting = weight_formula(weights, column_names(data)).right
        given |= {label: data[label] for label in weighting.ordered_names()}
    elif weights is not None:
        weighting, given["(weights)"] = name("(weights)"), weights
    columns = {key: as_floats(given[key], key, ndim=1, allow_nan=True) for key in given}
    require_equal_lengths(columns)
    used = complete = np.asarray(~np.isnan(list(columns.values())).any(axis=0))
    root_weights = None
    if weighting:
        roots = np.sqrt(evaluate(weighting, columns))
        _require_finite(
            roots, weighting, used, columns, locate, "makes a weight negative or infinite"
        )
        used = complete & (roots > 0)
        root_weights = roots[used]
    rows, dropped, needed = int(used.sum()), int(np.sum(~complete)), len(request.model.parameters)
    if rows < needed:
        gappy = listed(f"'{key}'" for key, column in columns.items() if np.isnan(column).any())
        lost = f" ({dropped} more have a missing value, in {gappy})" if dropped else ""
        raise UnfittableError(
            f"The model has {needed} parameters but only {rows} usable rows{lost}. It needs at "
            f"least {needed}: add rows, fix a parameter or use a simpler formula."
        )
    y = evaluate(response, columns)
    _require_finite(
        y, response, used, columns, locate, "is outside the domain of the response's transform"
    )
    if (largest := np.abs(y[used]).max()) and not 1e-120 < largest < 1e120:
        raise InputError(
            f"The response reaches {largest:g}, which cannot be squared safely. Change its unit so "
            "that it lies between 1e-120 and 1e120."
        )
    for part in _data_parts(request.model.tree, set(predictors)):
        # An infinity may do no harm, as in exp(b*log(0)), but a NaN spoils every trial.
        values = np.where(np.isnan(evaluate(part, columns)), np.nan, 0)
        _require_finite(values, part, used, columns, locate, "is outside the formula's domain")
    sample = Sample({label: columns[label][used] for label in predictors}, y[used], root_weights)
    return sample, used, dropped


def _data_parts(node: Node | None, predictors: set[str]) -> Iterator[Node]:
    """The largest parts of the formula that hold no parameter, outside any `where`."""
    if node and node.args and node.names <= predictors:
        yield node
    elif node and node.op != "where":
        for arg in node.args:
            yield from _data_parts(arg, predictors)


def _require_finite(
    values: Any, node: Node, used: Booleans, columns: Columns, locate: Locate, what: str
) -> None:
    if len(bad := np.flatnonzero(used & ~np.isfinite(values))):
        label, row = node.ordered_names()[0], int(bad[0])
        others = f" ({len(bad)} rows in all)" if len(bad) > 1 else ""
        raise InputError(
            f"{locate(row, label)}: {columns[label][row]:g} {what}"
            f"{others}. Correct or remove the row, or change the formula."
        )
