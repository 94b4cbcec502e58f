"""A comparison's design in words, and warnings of names that may not mean what was meant."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from simlab.comparison.parameters import Goal, Parameters, function_name
from simlab.comparison.study import Group, Study
from simlab.errors import listed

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


def design_in_words(parameters: Parameters, seed: int) -> dict[str, str]:
    """The sentences `generation`, `methods` and `stopping` of a methods section.

    Parameters
    ----------
    parameters : Parameters
    seed : int
    """
    count, streams = parameters.in_words(seed)
    generate = function_name(parameters.generate)
    generation = f"The data were made by the function {generate}, with {streams}."
    if parameters.fixed:
        generation += f" Some arguments were fixed{_in_brackets(parameters.fixed)}."
    methods = "; ".join(
        f"{name}, by the function {function_name(method.function)}{_in_brackets(method.fixed)}"
        for name, method in parameters.methods.items()
    )
    has_goal = isinstance(parameters.replicates, Goal)
    return {
        "generation": generation,
        "methods": f"Each of these got the same data sets: {methods}.",
        "stopping": f"Each was replicated {count}." if has_goal else "",
    }


def _in_brackets(fixed: Mapping[str, Any]) -> str:
    values = ", ".join(f"{key} = {value!s:.60}" for key, value in fixed.items())
    return f" ({values})" if fixed else ""


def doubts(study: Study, groups: Sequence[Group], measures: Collection[str]) -> Iterator[str]:
    """Warnings of what is probably a slip.

    Parameters
    ----------
    study : Study
    groups : sequence of tuple
        What its run gave.
    measures : collection of str
        The measures that the results have.
    """
    parameters = study.parameters
    yield from parameters.doubts()
    if study.idle:
        idle = listed(study.idle)
        yield f"No function takes {idle}, so it changes only the labels. Check the spelling."
    outputs: dict[str, dict[str, None]] = {}
    for keys, accumulator in groups:
        outputs.setdefault(keys["method"], {}).update(dict.fromkeys(accumulator.outputs))
    for method, names in outputs.items():
        yield from _misnamed(method, names)
    yield from _unclear_levels(study, outputs)
    for name in parameters.truth if isinstance(parameters.truth, dict) else ():
        if name not in study.reported:
            yield f"`truth` names the estimand '{name}', which no method returns."
    for name in parameters.replicates.outcomes if isinstance(parameters.replicates, Goal) else ():
        if name not in measures:
            yield f"The precision goal names {name}, which no method's outputs give."


def _misnamed(method: str, outputs: Collection[str]) -> Iterator[str]:
    for name in outputs:
        letters = "".join(filter(str.isalpha, name.lower()))
        for standard, others in _OTHER_NAMES.items():
            if letters in (standard, *others) and standard not in outputs:
                yield (
                    f"{method} returns '{name}', which is only averaged. If it is the "
                    f"method's {standard}, return it under that name."
                )


def _unclear_levels(study: Study, outputs: Mapping[str, Collection[str]]) -> Iterator[str]:
    """An argument called `alpha` or `level` may be the nominal one, or something else."""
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
        elif key not in study.implied and key in parameters.arguments(study.cells[0]):
            yield (
                f"The argument '{key}' is not taken as the nominal {key}. If it is that, add "
                f"`{key}: {key}` beside `methods`; if not, give that key a number."
            )
