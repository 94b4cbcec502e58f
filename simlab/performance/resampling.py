"""A user's own measure, with its Monte Carlo error by the bootstrap."""

import inspect
from annotationlib import Format
from collections.abc import Callable

import numpy as np

from simlab.arrays import Integers
from simlab.errors import InputError
from simlab.performance.measures import Measure, Outputs, usable

RESAMPLES = 400

type OwnMeasure = Callable[..., float]
"""Takes by name any of a method's outputs, as arrays over the replicates, and `truth`."""


def bootstrap(
    name: str,
    function: OwnMeasure,
    size: int,
    methods: list[Outputs],
    truth: float | None,
    rng: np.random.Generator,
) -> Measure | None:
    """The measure of one method, or that of the first of two less that of the second."""
    parameters = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    named = [
        each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    constants = {} if truth is None else {"truth": truth}
    needed = {each.name for each in named if each.default is each.empty} - set(constants)
    rows = np.flatnonzero(np.all([usable(outputs, size) for outputs in methods], axis=0))
    if not len(rows) or not all(needed <= set(outputs) for outputs in methods):
        return None

    def wanted(key: str) -> bool:
        return takes_all or any(each.name == key for each in named)

    fixed = {key: value for key, value in constants.items() if wanted(key)}
    columns = [{key: each[key] for key in filter(wanted, each)} for each in methods]

    def measure(chosen: Integers) -> float:
        try:
            first, *second = (
                float(function(**fixed | {key: values[chosen] for key, values in each.items()}))
                for each in columns
            )
        except Exception as error:
            raise InputError(
                f"The measure '{name}' failed: {type(error).__name__}: {error}. "
                "It must take arrays over the replicates, and return one number."
            ) from error
        return first - sum(second)

    value = measure(rows)
    again = np.array([measure(rng.choice(rows, len(rows))) for _ in range(RESAMPLES)])
    known = len(rows) > 1 and np.isfinite(again).all()
    return Measure(value, float(again.std(ddof=1)) if known else np.nan, len(rows))
