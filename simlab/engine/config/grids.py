"""Axes, and the cells of the grid that they span."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from simlab.errors import InputError, suggest

MAX_CELLS = 250_000
SUMMARY_COLUMNS = (
    *("outcome", "mean", "sd", "mcse", "replicates", "failures", "replicate", "precise"),
    *("bias", "bias_mcse", "rmse", "rmse_mcse", "coverage", "coverage_mcse"),
)
_RANGE_KEYS = ("from", "to", "step")
_BARE_NUMBERS = re.compile(r"[-.\d]+([,; ]+[-.\d]+)+")


def _expand(axis: object) -> object:
    """One value, a list or a range, as a list."""
    if isinstance(axis, str) and _BARE_NUMBERS.fullmatch(axis):
        raise ValueError(
            f"'{axis}' is not one number. Put a list in brackets, as in [10, 30], and write "
            "decimals with a point"
        )
    if not isinstance(axis, Mapping):
        return axis if isinstance(axis, list | tuple) else [axis]
    for key, value in axis.items():
        if key not in _RANGE_KEYS:
            raise ValueError(f"a range has no key '{key}'. {suggest(key, _RANGE_KEYS)}")
        if type(value) not in (int, float) or not math.isfinite(value):
            raise ValueError(f"the range's '{key}' must be a number, not '{value}'")
    if "from" not in axis or "to" not in axis:
        raise ValueError("a range needs both ends, as in {from: 0, to: 1, step: 0.1}")
    # In decimal, 0.1 + 0.2 is 0.3, so a range and a typed list name the same cells.
    first, last, step = (Decimal(repr(axis.get(key, 1))) for key in _RANGE_KEYS)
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
    value, count = Counter(values).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{value} is listed {count} times. List each value once")
    return values


def _schema(*kinds: str) -> WithJsonSchema:
    value = {"type": list(kinds)}
    span = {
        "type": "object",
        "properties": {key: {"type": "number"} for key in _RANGE_KEYS},
        "additionalProperties": False,
    }
    return WithJsonSchema(
        {"title": "axis", "anyOf": [value, {"type": "array", "items": value}, span]}
    )


_EXPAND, _CHECK = BeforeValidator(_expand), AfterValidator(_check)
_Fraction = Annotated[float, Field(ge=0, le=1)]
Axis = Annotated[tuple[float, ...], _EXPAND, _CHECK, _schema("number")]
UnitAxis = Annotated[tuple[_Fraction, ...], _EXPAND, _CHECK, _schema("number")]
IntegerAxis = Annotated[tuple[int, ...], _EXPAND, _CHECK, _schema("integer")]
AnyAxis = Annotated[tuple[Any, ...], _EXPAND, _CHECK, _schema("number", "string", "boolean")]


def check_grid(grid: Mapping[str, Sequence[object]]) -> None:
    """Refuse a grid past the limit, or with an axis that would hide a column of the results.

    Parameters
    ----------
    grid : dict
        Each axis's values, by its name.
    """
    arguments = {argument_name(axis): axis for axis in grid if argument_name(axis) != axis}
    for axis in grid:
        if axis in SUMMARY_COLUMNS or axis in arguments:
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


def cells_of(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination, with the last axis changing fastest."""
    check_grid(grid)
    axes = [[v.item() if hasattr(v, "item") else v for v in values] for values in grid.values()]
    return [dict(zip(grid, values, strict=True)) for values in product(*axes)]


def argument_name(key: str) -> str:
    """The name under which a function gets a config's key: Python reserves `lambda`."""
    return "lam" if key == "lambda" else key


def describe_cell(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{axis}={value}" for axis, value in values.items()) or "the only cell"
