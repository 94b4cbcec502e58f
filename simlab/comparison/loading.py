"""Loading a comparison's functions, and settling which arguments each gets."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from simlab.comparison.parameters import Goal, Parameters, function_name
from simlab.comparison.study import Study
from simlab.engine import Cell, Comparison, Context, argument_name
from simlab.errors import suggest
from simlab.performance import MEASURES

_GENERATE = ""
"""Stands for `generate` among the methods' names."""
# Outside these ranges, an argument of such a name is something else, like a shape or an intercept.
_USUAL = {"alpha": (0, 0.5), "level": (0.5, 1)}


def load_study(parameters: Parameters, context: Context) -> Study:
    """A comparison that is checked and ready to run.

    Parameters
    ----------
    parameters : Parameters
    context : Context
    """
    _check_measures(parameters, context)
    if solve := parameters.solve:  # Its axis is an argument, whose values the search fills in.
        parameters = parameters.model_copy(
            update={"grid": {**parameters.grid, solve.axis: (None,)}}
        )
    named = {_GENERATE: parameters.generate}
    named |= {name: method.function for name, method in parameters.methods.items()}
    functions, signatures = {}, {}
    for key, name in named.items():
        functions[key], signatures[key] = context.function(name, parameters.files)
    cells = parameters.cells({name for each in signatures.values() for name in each.parameters})
    offers = [["rng", *names] for names in parameters.argument_names(cells)]
    own = {
        name: {argument_name(key): value for key, value in method.fixed.items()}
        for name, method in parameters.methods.items()
    }
    takes = {
        key: _taken(key, named[key], signature, offers, own.get(key, {}), context)
        for key, signature in signatures.items()
    }
    if parameters.vectorised and "size" not in takes[_GENERATE]:
        raise context.fault("generate", "with `vectorised`, it must take `size`.")

    implied = _implied(parameters, cells, takes[_GENERATE])
    by_keys = [*parameters.truths, *implied, parameters.level, parameters.alpha]
    used = {"rng", *(argument_name(str(name)) for name in by_keys)}.union(*takes.values())
    idle = list(dict.fromkeys(name for names in offers for name in names if name not in used))
    if solve and argument_name(solve.axis) in idle:
        raise context.fault("solve", f"no function takes '{solve.axis}'.")

    generate = functions.pop(_GENERATE)
    measures = {k: context.callable(v, parameters.files) for k, v in parameters.measures.items()}
    comparison = Comparison(generate, functions, takes, own)
    return Study(parameters, context, comparison, measures, cells, implied, idle)


def _implied(parameters: Parameters, cells: Sequence[Cell], of_data: Collection[str]) -> list[str]:
    """Those of `level` and `alpha` that an argument of the same name stands for."""
    implied = []
    for key, (low, high) in _USUAL.items():
        if getattr(parameters, key) is None and key not in of_data:
            values = (parameters.arguments(cell).get(key) for cell in cells)
            if all(isinstance(value, float) and low < value < high for value in values):
                implied.append(key)
    return implied


def _check_measures(parameters: Parameters, context: Context) -> None:
    known, goal, solve = [*MEASURES, *parameters.measures], parameters.replicates, parameters.solve
    named = {
        "table": parameters.table,
        "replicates": goal.outcomes if isinstance(goal, Goal) else [],
        "solve": [solve.measure] if solve else [],
    }
    for key, names in named.items():
        for name in names:
            if name not in known and not name.startswith("mean_"):
                raise context.fault(key, f"there is no measure '{name}'. {suggest(name, known)}")


def _taken(
    method: str,
    function: str,
    signature: inspect.Signature,
    offers: list[list[str]],
    own: Mapping[str, Any],
    context: Context,
) -> tuple[str, ...]:
    """The arguments that a function names. A method's first is the data."""
    parameters, is_method = list(signature.parameters.values()), method != _GENERATE
    data = [None] if is_method else []
    first = [each.name for each in parameters[: len(data)]]
    named = {each.name for each in parameters if each.kind is not each.VAR_POSITIONAL}
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    taken: set[str] = set()
    for names in offers:
        wanted = [name for name in names if (takes_all or name in named) and name not in first]
        taken.update(wanted)
        try:
            signature.bind(*data, **dict.fromkeys([*wanted, *own]))
        except TypeError as error:
            given = "the data first, and then those" if is_method else "those"
            raise context.fault(
                "methods" if is_method else "generate",
                f"{function_name(function)} cannot be called: {error}. It is given {given} that "
                f"it names of: {', '.join([*names, *own])}.",
            ) from None
    return tuple(sorted([*taken, *own]))
