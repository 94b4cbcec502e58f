"""Reading the arithmetic of a Python function by calling it with symbols."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from simlab.fitting.formula.expression import ONE, TWO, Node, apply, name, number
from simlab.fitting.formula.model import Columns
from simlab.fitting.formula.parser import FUNCTIONS

_BY_NUMPY_NAME: dict[str, Callable[..., Node]] = {
    **{label: build for label, (_, build) in FUNCTIONS.items()},
    "add": partial(apply, "+"),
    "subtract": partial(apply, "-"),
    "multiply": partial(apply, "*"),
    "divide": partial(apply, "/"),
    "power": partial(apply, "^"),
    "less": partial(apply, "<"),
    "less_equal": partial(apply, "<="),
    "greater": lambda u, v: apply("<", v, u),
    "greater_equal": lambda u, v: apply("<=", v, u),
    "negative": partial(apply, "neg"),
    "positive": lambda u: u,
    "absolute": partial(apply, "abs"),
    "square": partial(apply, "square"),
    "reciprocal": lambda u: ONE / u,
    "exp2": lambda u: TWO**u,
    "ndtr": partial(apply, "pnorm"),
    "gammaln": partial(apply, "lgamma"),
    "hypot": lambda u, v: apply("sqrt", u**TWO + v**TWO),
}
# NumPy's other functions, such as max and sum, look across rows.
_ROW_BY_ROW: dict[str, Callable[..., Node]] = {
    "where": lambda test, yes, no: apply("where", test, yes, no),
    "clip": lambda u, low, high: apply("min", apply("max", u, low), high),
}


class _Symbol(NDArrayOperatorsMixin):
    """Stands in for an array. Whatever needs its values, or has no tree, raises."""

    def __init__(self, node: Node, read: Callable[[Any], Node]) -> None:
        self.node, self._read = node, read

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> _Symbol:
        (out,) = options.pop("out", [None])
        if method != "__call__" or options:
            raise TypeError(method)
        node = _BY_NUMPY_NAME[ufunc.__name__](*map(self._read, inputs))
        result = out if isinstance(out, _Symbol) else _Symbol(node, self._read)
        result.node = node
        return result

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> _Symbol:
        if kwargs:
            raise TypeError(function)
        return _Symbol(_ROW_BY_ROW[function.__name__](*map(self._read, args)), self._read)

    def __bool__(self) -> NoReturn:
        raise TypeError("A symbol has no value.")

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("A symbol has no value.")


def trace(
    function: Callable[..., Any], symbols: Iterable[str], columns: Columns
) -> tuple[Node, Columns] | None:
    """The function as a tree, or None if it does more than NumPy arithmetic with the `symbols`.

    It may do anything with `columns`, which it gets as real arrays. The arrays that it makes from
    them become further columns, and are returned with the tree, which holds for those rows only.
    """
    arrays = dict(columns)

    def read(value: Any) -> Node:
        if isinstance(value, _Symbol):
            return value.node
        array = np.asarray(value).astype(np.float64, casting="same_kind")
        if array.shape not in {(), *(column.shape for column in columns.values())}:
            raise TypeError(array.shape)
        if (array == array.flat[0]).all():
            return number(array.flat[0])
        known = (label for label in arrays if np.array_equal(arrays[label], array))
        label = next(known, f"derived column {len(arrays)}")
        arrays[label] = array
        return name(label)

    arguments = {label: _Symbol(name(label), read) for label in symbols}
    try:
        tree = read(function(**arguments, **{key: x.copy() for key, x in columns.items()}))
    except Exception:  # Any code at all may run here; it is then called with real numbers instead.
        return None
    return tree, arrays
