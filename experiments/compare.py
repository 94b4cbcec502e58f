"""Several methods on the same simulated data: bias, precision, coverage and power."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from simlab.engine import Cell, Comparison, Context, Output, Result, argument_name
from simlab.errors import listed, suggest
from simlab.figures import Plot
from simlab.figures.plots.performance import performance_plots
from simlab.performance import MEASURES, MOST_ESTIMATES, Accumulator, Estimands, report, tabulate

from ._compare_settings import Goal, Parameters
from ._compare_solve import Solver
from ._compare_study import Study

# What other software calls the standard outputs.
_OTHER_NAMES = {
    "estimate": ("est", "coef", "estimator"),
    "se": ("stderr", "stderror", "standarderror", "bse", "sem"),
    "low": ("lower", "lo", "lcl", "cilow", "cilower", "conflow"),
    "high": ("upper", "hi", "ucl", "cihigh", "ciupper", "confhigh"),
    "p_value": ("p", "pval", "pvalue"),
    "reject": ("rejected", "rejection", "significant"),
    "df": ("dof", "ddf"),
}
# Outside these ranges, an argument of such a name is something else, like a shape or an intercept.
_USUAL = {"alpha": (0, 0.5), "level": (0.5, 1)}


def run(parameters: Parameters, context: Context) -> Output:
    _check_measures(parameters, context)
    solve, design = parameters.solve, parameters
    if solve:
        design = parameters.model_copy(update={"grid": {**parameters.grid, solve.axis: (None,)}})
    study, cells, unused = _prepare(design, context)
    solver = Solver(study, solve, cells) if solve else None
    if solver:
        with context.rounds():
            found = solver.run()
    else:
        totals = study.run([(c, list(parameters.methods)) for c in cells], parameters.replicates)
        found = [(each.cell, *method) for each in totals for method in each.estimands.items()]
    groups = list(_groups(found, study))
    few = sum(accumulator.size for _, accumulator in groups) <= MOST_ESTIMATES
    with context.progress("measures"):
        result = tabulate(
            groups,
            reference=parameters.baseline,
            measures=study.measures,
            estimates=few if parameters.keep_estimates is None else parameters.keep_estimates,
            rng=context.rng("resampling"),
        )
    words = _design_in_words(parameters, context.seed)
    words |= {"stopping": solver.in_words()} if solver else {}
    parts = report.describe(result, aim=parameters.aim, table=parameters.table, **words)
    parts["warnings"] += [*design.doubts(), *unused, *_doubts(study, cells[0], groups, parts)]
    if solver:
        parts["tables"] = {"solutions": solver.table(), **parts["tables"]}
        parts["captions"] = {
            "solutions": "Where the measure reaches its target, with a 95% Monte Carlo interval.",
            "performance": "Every measure at each value that was tried.",
        }
        parts["findings"] = [*solver.findings(), parts["findings"][-1]]
        parts["warnings"] = [*solver.warnings(), *parts["warnings"]]
    return Output(**parts)


def figures(result: Result) -> Iterator[Plot]:
    yield from performance_plots(result)


comparison = figures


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


def _prepare(parameters: Parameters, context: Context) -> tuple[Study, list[Cell], list[str]]:
    """Load the functions, and settle which arguments each gets. Warn of those that none takes."""
    named = {"": parameters.generate, **{k: v.function for k, v in parameters.methods.items()}}
    loaded = {key: context.function(name, parameters.files) for key, name in named.items()}
    cells = parameters.cells({name for _, each in loaded.values() for name in each.parameters})
    offers = [["rng", *names] for names in parameters.argument_names(cells)]
    own = {
        name: {argument_name(key): value for key, value in method.fixed.items()}
        for name, method in parameters.methods.items()
    }
    takes = {
        key: _taken(key, named[key], signature, offers, own.get(key, {}), context)
        for key, (_, signature) in loaded.items()
    }
    methods = {key: function for key, (function, _) in loaded.items() if key}
    truth = parameters.truth
    truths = list(truth.values()) if isinstance(truth, dict) else [truth]
    implied = [
        key
        for key, (low, high) in _USUAL.items()
        if getattr(parameters, key) is None and key not in takes[""]
        if all(
            isinstance(value := parameters.arguments(cell).get(key), float) and low < value < high
            for cell in cells
        )
    ]
    study = Study(
        parameters,
        context,
        Comparison(loaded[""][0], methods, takes, own),
        {k: context.callable(v, parameters.files) for k, v in parameters.measures.items()},
        len(cells) * len(methods) * max(len(truths), 1) * (15 if parameters.solve else 1),
        implied,
    )
    named_by_keys = map(str, [*truths, *implied, parameters.level, parameters.alpha])
    used = {"rng", *map(argument_name, named_by_keys), *(n for t in takes.values() for n in t)}
    idle = dict.fromkeys(name for names in offers for name in names if name not in used)
    if parameters.vectorised and "size" not in takes[""]:
        raise context.fault("generate", "with `vectorised`, it must take `size`.")
    if parameters.solve and argument_name(parameters.solve.axis) in idle:
        raise context.fault("solve", f"no function takes '{parameters.solve.axis}'.")
    unused = f"No function takes {listed(idle)}, so it changes only the labels. Check the spelling."
    return study, cells, [unused] * bool(idle)


def _taken(
    method: str,
    function: str,
    signature: inspect.Signature,
    offers: list[list[str]],
    own: Mapping[str, Any],
    context: Context,
) -> tuple[str, ...]:
    """The arguments that a function names. A method's first is the data."""
    parameters = list(signature.parameters.values())
    first = [parameters[0].name] if method and parameters else []
    named = {each.name for each in parameters if each.kind is not each.VAR_POSITIONAL}
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    taken: dict[str, None] = {}
    for names in offers:
        wanted = [name for name in names if (takes_all or name in named) and name not in first]
        taken |= dict.fromkeys(wanted)
        try:
            signature.bind(*[None] * bool(method), **dict.fromkeys([*wanted, *own]))
        except TypeError as error:
            raise context.fault(
                "methods" if method else "generate",
                f"{_name(function)} cannot be called: {error}. It is given "
                f"{'the data first, and then ' * bool(method)}those that it names of: "
                f"{', '.join([*names, *own])}.",
            ) from None
    return tuple(sorted([*taken, *own]))


def _groups(
    found: Sequence[tuple[Cell, str, Estimands]], study: Study
) -> Iterator[tuple[dict[str, Any], Accumulator]]:
    """Each accumulator under its keys. A method that always failed in a cell still gets rows."""
    for cell, method, estimands in found:
        own = [name for name, methods in study.reported.items() if method in methods]
        for name in list(estimands.accumulators or sorted(own or study.reported)):
            keys = {**cell.values, "method": method, **({"estimand": name} if name else {})}
            yield keys, estimands.of(name)


def _doubts(
    study: Study,
    cell: Cell,
    groups: list[tuple[dict[str, Any], Accumulator]],
    parts: Mapping[str, Any],
) -> Iterator[str]:
    """Names that do not mean what their writer probably thinks."""
    outputs: dict[str, dict[str, None]] = {}
    for keys, accumulator in groups:
        outputs.setdefault(keys["method"], {}).update(dict.fromkeys(accumulator.outputs))
    for method, names in outputs.items():
        for name in names:
            plain = "".join(filter(str.isalpha, name.lower()))
            for standard, others in _OTHER_NAMES.items():
                if plain in (standard, *others) and standard not in names:
                    yield (
                        f"{method} returns '{name}', which is only averaged. If it is the "
                        f"method's {standard}, return it under that name."
                    )
    parameters, takes = study.parameters, study.functions.takes
    for key, output, instead in (("alpha", "p_value", "reject"), ("level", "se", "low")):
        judged = [m for m, names in outputs.items() if output in names and instead not in names]
        if getattr(parameters, key) is not None or not judged:
            continue
        if key in study.implied and (takers := [m for m in judged if key in takes[m]]):
            yield (
                f"The argument '{key}' goes to {listed(takers)}, and is also taken as the nominal "
                f"{key}. If it means something else, set the key `{key}` beside `methods`."
            )
        elif key not in study.implied and key in parameters.arguments(cell):
            yield (
                f"The argument '{key}' is not taken as the nominal {key}. If it is that, add "
                f"`{key}: {key}` beside `methods`; if not, give that key a number."
            )
    for name in parameters.truth if isinstance(parameters.truth, dict) else ():
        if name not in study.reported:
            yield f"`truth` names the estimand '{name}', which no method returns."
    present = set(parts["tables"]["performance"]["measure"])
    for name in getattr(parameters.replicates, "outcomes", ()):
        if name not in present:
            yield f"The precision goal names {name}, which no method's outputs give."


def _design_in_words(parameters: Parameters, seed: int) -> dict[str, str]:
    def given(fixed: Mapping[str, Any]) -> str:
        values = ", ".join(f"{key} = {value!s:.60}" for key, value in fixed.items())
        return f" ({values})" if fixed else ""

    count, streams = parameters.in_words(seed)
    methods = "; ".join(
        f"{name}, by the function {_name(method.function)}{given(method.fixed)}"
        for name, method in parameters.methods.items()
    )
    generate = _name(parameters.generate)
    fixed = f" Some arguments were fixed{given(parameters.fixed)}." * bool(parameters.fixed)
    return {
        "generation": f"The data were made by the function {generate}, with {streams}.{fixed}",
        "methods": f"Each of these got the same data sets: {methods}.",
        "stopping": f"Each was replicated {count}." * isinstance(parameters.replicates, Goal),
    }


def _name(function: str) -> str:
    return function.rpartition(":")[2]
