"""What the caller asked to fit, checked and turned into a model."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from simlab.arrays import as_floats
from simlab.errors import InputError, suggest
from simlab.fitting.formula.black_box import BlackBoxModel
from simlab.fitting.formula.expression import Node, name
from simlab.fitting.formula.model import Model, TreeModel
from simlab.fitting.formula.names import split_names
from simlab.fitting.formula.parser import Formula, as_formula
from simlab.fitting.formula.tracing import trace
from simlab.fitting.projection import Bounds

MAX_PARAMETERS = 40
type Limits = Mapping[str, tuple[float | None, float | None]]


@dataclass(frozen=True, eq=False)
class Request:
    formula: Formula | None
    response: Node
    predictors: tuple[str, ...]
    names: tuple[str, ...]
    """All the parameters. The model holds those that are not fixed."""
    model: Model
    fixed: dict[str, float]
    bounds: Bounds
    start: dict[str, float]
    group: str | None
    shared: frozenset[str]

    @property
    def is_logged(self) -> bool:
        """The size of a logarithm depends on the unit, so a power of it would mean nothing."""
        return any(node.op == "log" for node in self.response.walk())

    @property
    def response_text(self) -> str:
        if self.formula and self.response.args:
            return self.formula.response.replace("`", "")
        return str(self.response.label)


def read_request(
    source: str | Formula | Callable[..., Any],
    columns: Sequence[str],
    *,
    response: str | None,
    parameters: Sequence[str] | None,
    bounds: Limits,
    fixed: Mapping[str, float],
    start: Mapping[str, float],
    group: str | None,
    shared: Sequence[str],
) -> Request:
    formula = None
    defaults: dict[str, float] = {}
    if callable(source):
        response = response or "y"
        if response not in columns:
            raise InputError(
                f"There is no response column '{response}'. Name it with `response`. "
                + suggest(response, columns)
            )
        left = name(response)
        predictors, names, defaults = _read_signature(source, set(columns) - {response}, parameters)
    else:
        if response is not None:
            raise InputError("`response` goes with a function. A formula names it left of the ~.")
        formula = as_formula(source, columns, parameters)
        predictors, names = split_names(formula, columns, {*bounds, *fixed, *start, *shared})
        assert formula.left
        left = formula.left

    limits = _checked_bounds(bounds, names)
    fixed, start = _checked("fixed", fixed, names, limits), _checked("start", start, names, limits)
    fixed |= {label: low for label, (low, high) in limits.items() if low == high}
    free = [label for label in names if label not in fixed]
    if not 0 < len(free) <= MAX_PARAMETERS:
        raise InputError(
            f"The model has {len(free)} free parameters. It must have from 1 to {MAX_PARAMETERS}."
        )
    limits = {label: limits[label] for label in free if label in limits}
    start = {label: value for label, value in defaults.items() if label not in limits} | start

    for label in shared:
        _require_parameter("shared", label, names)
    if group is not None:
        numeric = {*left.names, *predictors} - {*(formula.text_columns if formula else ())}
        _check_group(group, columns, numeric, set(free) - set(shared))
    elif shared:
        raise InputError(
            "`shared` names parameters that groups have in common. Give a `group` too."
        )

    model: Model
    if formula:
        model = TreeModel(formula.right, names).holding(fixed)
    else:
        assert callable(source)
        function = partial(source, **fixed)
        traced = trace(function, [*predictors, *free], {})
        model = TreeModel(traced[0], free) if traced else BlackBoxModel(function, free)
    common = frozenset(shared) & set(free)
    return Request(formula, left, predictors, names, model, fixed, limits, start, group, common)


def _check_group(group: str, columns: Sequence[str], numeric: set[str], own: set[str]) -> None:
    if group not in columns:
        raise InputError(f"group: '{group}' is not a column. {suggest(str(group), columns)}")
    if group in numeric:
        raise InputError(f"group: '{group}' is also a variable of the model. It cannot be both.")
    if not own:
        raise InputError("Every parameter is shared or fixed, so the groups have one curve.")


def _read_signature(
    function: Callable[..., Any], columns: set[str], declared: Sequence[str] | None
) -> tuple[tuple[str, ...], tuple[str, ...], dict[str, float]]:
    """Predictors, parameters, and the starts that default values suggest."""
    arguments = inspect.signature(function, annotation_format=Format.STRING).parameters
    if any(a.kind in (a.VAR_POSITIONAL, a.POSITIONAL_ONLY) for a in arguments.values()):
        raise InputError("The function must name each argument, as in f(x, a, b): no *args or /.")
    # A default that is not a number marks an option of the function, which is left alone.
    numeric = {
        label: argument.default
        for label, argument in arguments.items()
        if argument.kind != argument.VAR_KEYWORD
        and (label in columns or argument.default is argument.empty or _is_number(argument.default))
    }
    names = tuple(k for k in numeric if (k in declared if declared else k not in columns))
    predictors = tuple(label for label in numeric if label in columns and label not in names)
    if not predictors:
        raise InputError(
            f"No argument of the function ({', '.join(numeric)}) is named after a column. "
            + suggest(next(iter(numeric), ""), sorted(columns))
        )
    return predictors, names, {k: float(numeric[k]) for k in names if _is_number(numeric[k])}


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _require_parameter(option: str, label: str, names: Sequence[str]) -> None:
    if label not in names:
        raise InputError(f"{option}: '{label}' is not a parameter. {suggest(label, names)}")


def _checked_bounds(bounds: Limits, names: Sequence[str]) -> dict[str, tuple[float, float]]:
    checked = {}
    for label, pair in bounds.items():
        _require_parameter("bounds", label, names)
        if not isinstance(pair, Sized) or len(pair) != 2:
            raise InputError(
                f"bounds: '{label}' needs a (low, high) pair; None leaves a side open."
            )
        low = -np.inf if pair[0] is None else float(pair[0])
        high = np.inf if pair[1] is None else float(pair[1])
        if not low <= high:
            raise InputError(f"bounds: '{label}' has low {low:g} above high {high:g}. Swap them.")
        checked[label] = (low, high)
    return checked


def _checked(
    option: str, values: Mapping[str, float], names: Sequence[str], bounds: Bounds
) -> dict[str, float]:
    checked = {}
    for label, value in values.items():
        _require_parameter(option, label, names)
        checked[label] = float(as_floats(value, f"{option}: {label}", ndim=0))
        low, high = bounds.get(label, (-np.inf, np.inf))
        if not low <= checked[label] <= high:
            raise InputError(
                f"{option}: {label} = {checked[label]:g} is outside its bounds {low:g}:{high:g}."
            )
    return checked
