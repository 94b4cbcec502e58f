"""Axes, and the cells of the grid that they span."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import product
from operator import itemgetter
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from simlab.errors import InputError, suggest

MAX_CELLS = 250_000
SUMMARY_COLUMNS = (
    *("outcome", "mean", "sd", "mcse", "replicates", "failures", "replicate", "precise"),
    *("bias", "bias_mcse", "rmse", "rmse_mcse", "coverage", "coverage_mcse"),
)
SCENARIO = "scenario"
RANGE_KEYS = ("from", "to", "step")
_BARE_NUMBERS = re.compile(r"[-.\d]+([,; ]+[-.\d]+)+")


def expand_axis(axis: object) -> object:
    """One value, a list or a range, as a list."""
    if isinstance(axis, str) and _BARE_NUMBERS.fullmatch(axis):
        raise ValueError(
            f"'{axis}' is not one number. Put a list in brackets, as in [10, 30], and write "
            "decimals with a point"
        )
    if not isinstance(axis, Mapping):
        return axis if isinstance(axis, list | tuple) else [axis]
    for key, value in axis.items():
        if key not in RANGE_KEYS:
            raise ValueError(f"a range has no key '{key}'. {suggest(key, RANGE_KEYS)}")
        if type(value) not in (int, float) or not math.isfinite(value):
            raise ValueError(f"the range's '{key}' must be a number, not '{value}'")
    if "from" not in axis or "to" not in axis:
        raise ValueError("a range needs both ends, as in {from: 0, to: 1, step: 0.1}")
    # In decimal, 0.1 + 0.2 is 0.3, so a range and a typed list name the same cells.
    first, last, step = (Decimal(repr(axis.get(key, 1))) for key in RANGE_KEYS)
    if step == 0 or (last - first) / step < 0:
        raise ValueError(f"a step of {step} never leads from {first} to {last}. Change the step")
    if (count := int((last - first) / step) + 1) > MAX_CELLS:
        raise ValueError(
            f"the range has {count:,} values, and a grid may have {MAX_CELLS:,} cells. "
            "Use a larger step"
        )
    whole = isinstance(axis["from"], int) and isinstance(axis.get("step", 1), int)
    return [(int if whole else float)(first + index * step) for index in range(count)]


def _check(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values:
        raise ValueError("an axis needs at least one value")
    for value in values:
        if not isinstance(value, str | int | float):
            raise ValueError(f"an axis holds numbers or words, not {value!r}")
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"an axis holds finite numbers, not {value}")
        if isinstance(value, int) and abs(value) >= 2**63:
            raise ValueError(f"{value} is too large for a whole number. Write it as {value:.3e}")
    # A table shows 1 and "1" alike, and a stream is the same for 1 and 1.0.
    value, count = max(
        (Counter(each).most_common(1)[0] for each in (values, map(str, values))), key=itemgetter(1)
    )
    if count > 1:
        raise ValueError(f"{value} is listed {count} times. List each value once")
    return values


def _check_with_lists(values: tuple[Any, ...]) -> tuple[Any, ...]:
    _check(tuple(map(label, values)))
    return values


def _schema(*kinds: str) -> WithJsonSchema:
    value = {"type": list(kinds)}
    span = {
        "type": "object",
        "properties": {key: {"type": "number"} for key in RANGE_KEYS},
        "additionalProperties": False,
    }
    return WithJsonSchema(
        {"title": "axis", "anyOf": [value, {"type": "array", "items": value}, span]}
    )


_EXPAND, _CHECK = BeforeValidator(expand_axis), AfterValidator(_check)
_Fraction = Annotated[float, Field(ge=0, le=1)]
Axis = Annotated[tuple[float, ...], _EXPAND, _CHECK, _schema("number")]
UnitAxis = Annotated[tuple[_Fraction, ...], _EXPAND, _CHECK, _schema("number")]
IntegerAxis = Annotated[tuple[int, ...], _EXPAND, _CHECK, _schema("integer")]
AnyAxis = Annotated[tuple[Any, ...], _EXPAND, _CHECK, _schema("number", "string", "boolean")]
ListAxis = Annotated[
    tuple[Any, ...],
    _EXPAND,
    AfterValidator(_check_with_lists),
    _schema("number", "string", "boolean", "array"),
]


class Cell(NamedTuple):
    """One condition of a simulation."""

    values: dict[str, Any]
    """What names it in tables and seeds its streams: each axis's value, and any `scenario`."""
    arguments: dict[str, Any]
    """What its function gets: each axis's value, and the scenario's keys."""


def check_grid(
    grid: Mapping[str, Sequence[object]], columns: Sequence[str] = SUMMARY_COLUMNS
) -> None:
    """Refuse a grid past the limit, or with an axis that would hide a column of the results.

    Parameters
    ----------
    grid : dict
        Each axis's values, by its name.
    columns : sequence of str
        The columns of the results. By default, those of `Simulation.summary`.
    """
    arguments = {argument_name(axis): axis for axis in grid if argument_name(axis) != axis}
    for axis in grid:
        if axis in columns or axis in arguments:
            taken = (
                f"the axis '{arguments[axis]}'" if axis in arguments else "a column of the results"
            )
            raise InputError(f"the axis '{axis}' has the name of {taken}. Rename it.")
    if (count := math.prod(map(len, grid.values()))) > MAX_CELLS:
        sizes = " × ".join(f"{len(values):,} ({name})" for name, values in grid.items())
        raise InputError(
            f"the grid has {sizes} = {count:,} cells, and the limit is {MAX_CELLS:,}. "
            "Use fewer values, or split the sweep into several runs."
        )


def cells_of(
    grid: Mapping[str, Sequence[Any]],
    scenarios: Sequence[Mapping[str, Any]] = (),
    exclude: Sequence[Mapping[str, Any]] = (),
) -> list[Cell]:
    """Every combination, with the last axis changing fastest and the scenarios faster still."""
    axes = [[v.item() if hasattr(v, "item") else v for v in values] for values in grid.values()]
    names = list(map(argument_name, grid))
    labels = [list(map(label, values)) for values in axes]
    cells = [
        Cell(dict(zip(grid, shown, strict=True)), dict(zip(names, values, strict=True)))
        for shown, values in zip(product(*labels), product(*axes), strict=True)
    ]
    if scenarios:
        own = {
            each["name"]: {
                argument_name(key): value for key, value in each.items() if key != "name"
            }
            for each in scenarios
        }
        cells = [
            Cell({**cell.values, SCENARIO: name}, {**cell.arguments, **arguments})
            for cell in cells
            for name, arguments in own.items()
        ]
    for rule in exclude:
        cells = [cell for cell in cells if not excludes(rule, cell)]
    return cells


def excludes(rule: Mapping[str, Any], cell: Cell) -> bool:
    """Whether the cell has each of the rule's values, or one of those that it lists."""
    known = {**cell.values, **cell.arguments}
    return all(
        (name := argument_name(key)) in known
        and known[name] in [wanted, *(wanted if isinstance(wanted, list) else ())]
        for key, wanted in rule.items()
    )


def label(value: Any) -> Any:
    """An axis's value as a table holds it: a list or matrix becomes text."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def loosely(value: Any) -> Any:
    """A key as it compares with a typed one: 0.10 is 0.1, Cox is cox, and a gap is ""."""
    text = str(value).strip().casefold()
    if not isinstance(value, str) and text in ("none", "nan", "<na>"):
        return ""
    try:
        return float(f"{float(text.replace(',', '.').replace('−', '-')):.12g}")
    except ValueError:
        return text


def argument_name(key: str) -> str:
    """The name under which a function gets a config's key: Python reserves `lambda`.

    Parameters
    ----------
    key : str
    """
    return "lam" if key == "lambda" else key


def describe_cell(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{axis}={value}" for axis, value in values.items()) or "the only cell"
