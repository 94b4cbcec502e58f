"""Array types and the checks that every method applies at its public edge."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.errors import InputError

__all__ = ["Booleans", "Floats", "Integers", "Seed"]

type Floats = NDArray[np.float64]
type Integers = NDArray[np.intp]
type Booleans = NDArray[np.bool_]
type Seed = int | np.random.Generator | None


def as_floats(
    values: ArrayLike, name: str, *, ndim: int | tuple[int, ...], allow_nan: bool = False
) -> Floats:
    """`values` as a float array with `ndim` axes, or an error that names the first bad entry."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}.") from None
    allowed = (ndim,) if isinstance(ndim, int) else ndim
    if array.ndim not in allowed:
        axes = " or ".join(map(str, allowed))
        raise InputError(f"{name} must be {axes}-dimensional, but its shape is {array.shape}.")
    bad = np.isinf(array) if allow_nan else ~np.isfinite(array)
    if bad.any():
        place = tuple(int(index) for index in np.argwhere(bad)[0])
        raise InputError(f"{name}{list(place)} is {array[place]}. It must be a finite number.")
    return array


def numbered(labels: Iterable[Any]) -> tuple[Integers, list[Any]]:
    """Each label's place among the distinct ones, and those in order of appearance."""
    places: dict[Any, int] = {}
    codes = np.array([places.setdefault(label, len(places)) for label in labels], np.intp)
    return codes, list(places)


class Readable:
    """A short repr for result dataclasses; declare them `frozen=True, eq=False, repr=False`."""

    def __repr__(self: Any) -> str:
        shown = (f"{f.name}={_brief(getattr(self, f.name))}" for f in fields(self) if f.repr)
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        if value.size > 8:
            return f"<{value.dtype} array {value.shape}>"
        value = value.tolist()
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_brief(item)}' for key, item in value.items())}}}"
    return repr(value)
