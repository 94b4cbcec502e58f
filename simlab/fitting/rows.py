"""The rows that a fit will use, checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans
from simlab.errors import InputError, listed, suggest
from simlab.fitting.formula.expression import Node, evaluate, name
from simlab.fitting.formula.model import Columns
from simlab.fitting.formula.parser import Formula, quote
from simlab.fitting.labels import Levels, levels_of, read_column, with_codes
from simlab.fitting.projection import Sample
from simlab.fitting.request import Request

GIVEN_WEIGHTS = "(weights)"
type Locate = Callable[[int, str], str]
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


@dataclass(frozen=True, eq=False)
class Rows:
    sample: Sample
    used: Booleans
    dropped: int
    """How many were left out for a missing value."""
    levels: Levels
    weighting: Node | None
    """The weights in terms of columns, if they were given so."""


def usable_rows(
    data: Any, request: Request, weights: ArrayLike | str | None, locate: Locate
) -> Rows:
    response = request.response
    predictors = [*request.predictors, *filter(None, [request.group])]
    given = {label: data[label] for label in (*response.ordered_names(), *predictors)}
    text = {request.group, *(request.formula.text_columns if request.formula else ())}
    weighting = None
    if isinstance(weights, str):
        formula = weight_formula(weights, column_names(data))
        weighting = formula.right
        text.update(formula.text_columns)
        given |= {label: data[label] for label in formula.names}
    elif weights is not None:
        given[GIVEN_WEIGHTS] = weights
    levels = {label: levels_of(given[label]) for label in given if label in text}
    columns = {label: read_column(given[label], label, levels) for label in given}
    require_equal_lengths(columns)
    used = complete = np.asarray(~np.isnan(np.array(list(columns.values()))).any(axis=0))
    root_weights = None
    if weights is not None:
        tree = with_codes(weighting or name(GIVEN_WEIGHTS), levels)
        roots = np.sqrt(evaluate(tree, columns))
        _require_finite(roots, tree, used, columns, locate, "makes a weight negative or infinite")
        used = complete & (roots > 0)
        root_weights = roots[used]
    rows, dropped, needed = int(used.sum()), int(np.sum(~complete)), len(request.model.parameters)
    if rows < needed:
        gappy = listed(f"'{key}'" for key, column in columns.items() if np.isnan(column).any())
        lost = f" ({dropped} more have a missing value, in {gappy})" if dropped else ""
        raise too_few_rows(needed, rows, lost)
    y = evaluate(with_codes(response, levels), columns)
    _require_finite(
        y, response, used, columns, locate, "is outside the domain of the response's transform"
    )
    if (largest := np.abs(y[used]).max()) and not 1e-120 < largest < 1e120:
        raise InputError(
            f"The response reaches {largest:g}, which cannot be squared safely. Change its unit so "
            "that it lies between 1e-120 and 1e120."
        )
    for part in _data_parts(request.model.tree, set(predictors) - text):
        # An infinity may do no harm, as in exp(b*log(0)), but a NaN spoils every trial.
        values = np.where(np.isnan(evaluate(part, columns)), np.nan, 0)
        _require_finite(values, part, used, columns, locate, "is outside the formula's domain")
    kept = {label: columns[label][used] for label in predictors}
    for label in levels.keys() & kept:
        present, codes = np.unique(kept[label], return_inverse=True)
        levels[label] = tuple(levels[label][int(code)] for code in present)
        kept[label] = codes.astype(np.float64)
    return Rows(Sample(kept, y[used], root_weights), used, dropped, levels, weighting)


def too_few_rows(parameters: int, rows: int, lost: str = "") -> UnfittableError:
    return UnfittableError(
        f"The model has {parameters} parameters but only {rows} usable rows{lost}. It needs more "
        "rows than parameters: add rows, fix a parameter or use a simpler formula."
    )


def _data_parts(node: Node | None, predictors: set[str]) -> Iterator[Node]:
    """The largest parts of the formula that hold no parameter, outside any `where`."""
    if node and node.args and node.names and node.names <= predictors:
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
