"""What a function returned, raised and warned of, as arrays that can be cached and totalled."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple
from warnings import WarningMessage

import numpy as np

from simlab.engine.usercode.loading import user_traceback

WARNED = "\0warned "
"""With a kind of warning, names the array that is 1 where a replicate gave one."""
IN_GENERATE = "generate: "
"""Starts the cause of a failure or warning that came from making the data."""
ESTIMAND = "\t"
"""Parts an estimand from its output, in the name of a compared method's outcome."""
# These say more about the machine than about the replicate, so a rerun tries them again.
_TRANSIENT_ERRORS = (MemoryError, OSError, ImportError)
# A NaN of its own kind, for an outcome that a replicate did not return.
_ABSENT_BITS = np.uint64(0x7FF8_0000_0000_AB5E)
_ABSENT = float(_ABSENT_BITS.view(np.float64))
_STOP = attrgetter("stop")


class Failure(NamedTuple):
    """An exception, a warning or a number that is not finite, in a replicate counted from 0."""

    replicate: int
    cause: str
    traceback: str = ""


class ChunkResult(NamedTuple):
    """One method's outcomes for replicates `start` up to `stop` of a cell.

    Where a replicate raised, its draws are NaN.
    """

    cell: int
    start: int
    stop: int
    arrays: dict[str, Any]
    failures: tuple[Failure, ...] = ()
    """The first of each block."""
    warnings: tuple[Failure, ...] = ()
    """The first of each kind in each block."""
    seconds: float = 0.0
    """What it cost to compute, with the making of the data."""
    method_seconds: float = 0.0
    method: str = ""
    cacheable: bool = True

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def outcomes(self) -> dict[str, Any]:
        return {name: array for name, array in self.arrays.items() if not name.startswith(WARNED)}

    @property
    def warned(self) -> Any:
        """Whether the method itself warned, in each replicate."""
        own = [
            array == 1
            for name, array in self.arrays.items()
            if name.startswith(WARNED) and not name.startswith(WARNED + IN_GENERATE)
        ]
        return np.any(own, axis=0) if own else np.zeros(self.size, bool)

    def by_estimand(self) -> dict[str, dict[str, Any]]:
        """A compared method's outputs. One beside the estimands' dicts belongs to them all."""
        found: dict[str, dict[str, Any]] = {}
        for name, array in self.outcomes.items():
            estimand, _, output = name.rpartition(ESTIMAND)
            found.setdefault(estimand, {})[output] = array
        shared = found.pop("", {}) if len(found) > 1 else {}
        return {estimand: shared | own for estimand, own in found.items()}

    def failure_at(self, index: int, name: str) -> Failure:
        """The failure of a replicate that gave a number of no use.

        Parameters
        ----------
        index : int
            The replicate's place in this result.
        name : str
            The outcome.
        """
        cause = f"{name} is {self._draws(name)[index]}"
        return Failure(self.start + index, cause)

    def between(self, start: int, stop: int) -> ChunkResult:
        """The same outcomes as if some replicates had been a chunk of their own.

        Parameters
        ----------
        start, stop : int
            The first replicate, and the one after the last.
        """
        if (start, stop) == (self.start, self.stop):
            return self
        rows, share = slice(start - self.start, stop - self.start), (stop - start) / self.size
        arrays = {
            name: values[rows]
            for name, values in self.arrays.items()
            if (values[rows].view(np.uint64) != _ABSENT_BITS).any()
        }
        return self._replace(
            start=start,
            stop=stop,
            arrays=arrays,
            failures=tuple(each for each in self.failures if start <= each.replicate < stop),
            warnings=tuple(each for each in self.warnings if start <= each.replicate < stop),
            seconds=share * self.seconds,
            method_seconds=share * self.method_seconds,
        )

    @classmethod
    def joined(cls, parts: Sequence[ChunkResult]) -> ChunkResult:
        """Consecutive draws as one result, with NaN where a part lacks an outcome.

        Parameters
        ----------
        parts : sequence of ChunkResult
            In the order of their replicates.
        """
        if len(parts) == 1:
            return parts[0]
        names = dict.fromkeys(name for part in parts for name in part.arrays)
        return parts[0]._replace(
            stop=parts[-1].stop,
            arrays={name: np.concatenate([part._draws(name) for part in parts]) for name in names},
            failures=tuple(each for part in parts for each in part.failures),
            warnings=tuple(each for part in parts for each in part.warnings),
            seconds=sum(part.seconds for part in parts),
            method_seconds=sum(part.method_seconds for part in parts),
        )

    def _draws(self, name: str) -> Any:
        return self.arrays[name] if name in self.arrays else np.full(self.size, np.nan)


def within(parts: Sequence[ChunkResult], start: int, stop: int) -> list[ChunkResult]:
    """What consecutive results hold of some replicates."""
    found = []
    for index in range(bisect_right(parts, start, key=_STOP), len(parts)):
        if (part := parts[index]).start >= stop:
            break
        found.append(part.between(max(start, part.start), min(stop, part.stop)))
    return found


class Collector:
    """Gathers one method's calls into a `ChunkResult`. A vectorised chunk is a single call."""

    def __init__(self, method: str, start: int, size: int, block: int, *, vectorised: bool) -> None:
        self.method, self.start, self.size, self.block = method, start, size, block
        self.vectorised = vectorised
        self.columns: dict[str, Any] = {}
        self.failures: dict[int, Failure] = {}
        self.warnings: dict[tuple[int, str], Failure] = {}
        self.seconds = 0.0
        self.cacheable = True

    def returned(self, replicate: int, outcomes: Any) -> None:
        """Raises, and keeps nothing, if any outcome has the wrong form."""
        named = _of_method(outcomes) if self.method else _named(outcomes)
        if self.vectorised:
            self.columns |= {str(name): as_column(name, value, self.size) for name, value in named}
            return
        numbers = [
            (name, value if isinstance(value, float) else _number(name, value))
            for name, value in named
        ]
        for name, value in numbers:
            if name not in self.columns:
                self.columns[name] = [_ABSENT] * self.size
            self.columns[name][replicate - self.start] = value

    def raised(self, replicate: int, error: BaseException, place: str = "") -> None:
        self.cacheable &= not isinstance(error, _TRANSIENT_ERRORS)
        if replicate // self.block not in self.failures:
            cause = f"{place}{type(error).__name__}: {error}"[:300]
            self.failures[replicate // self.block] = Failure(
                replicate, cause, user_traceback(error)
            )

    def warned(self, replicate: int, caught: Iterable[WarningMessage], place: str = "") -> None:
        for warning in caught:
            kind = place + warning.category.__name__
            if WARNED + kind not in self.columns:
                # Nothing tells which replicates of a vectorised call a warning is about.
                self.columns[WARNED + kind] = [1.0 if self.vectorised else _ABSENT] * self.size
            self.columns[WARNED + kind][replicate - self.start] = 1.0
            if (key := (replicate // self.block, kind)) not in self.warnings:
                message = " ".join(str(warning.message).split())
                self.warnings[key] = Failure(replicate, f"{kind}: {message}"[:300])

    def result(self, cell: int, stop: int, shared_seconds: float) -> ChunkResult:
        size = stop - self.start
        return ChunkResult(
            cell,
            self.start,
            stop,
            {str(name): np.asarray(column[:size]) for name, column in self.columns.items()},
            tuple(self.failures.values()),
            tuple(self.warnings.values()),
            shared_seconds + self.seconds,
            self.seconds if self.method else shared_seconds,
            self.method,
            self.cacheable,
        )


def _named(outcomes: Any) -> Any:
    if outcomes is None or (isinstance(outcomes, dict) and not outcomes):
        raise TypeError("the function returned nothing. Return a dict such as {'mean': x.mean()}")
    return outcomes.items() if hasattr(outcomes, "items") else [("value", outcomes)]


def _of_method(outputs: Any) -> list[tuple[str, Any]]:
    named = []
    for name, value in outputs.items() if hasattr(outputs, "items") else ():
        if isinstance(value, dict):
            named += [(f"{name}{ESTIMAND}{key}", inner) for key, inner in value.items()]
        else:
            named.append((name, value))
    if not named:
        raise TypeError(
            f"the method returned {outputs!r:.60}. Return a dict such as "
            "{'estimate': b, 'se': s} or {'p_value': p}"
        )
    return named


def _number(name: object, value: Any) -> float:
    try:
        if isinstance(value, np.ndarray):
            value = None if np.ma.is_masked(value) and value.size == 1 else value.item()
        if isinstance(value, complex | np.complexfloating):
            value = None if value.imag else value.real
        return math.nan if value is None else float(value)
    except TypeError, ValueError:
        raise TypeError(
            f"the outcome '{name}' must be one number, not {value!r:.60}. Return a dict with a "
            "key for each number"
        ) from None


def as_column(name: object, values: Any, size: int) -> Any:
    """One float for each replicate of a block, with NaN for what is masked or not real."""
    if isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object):
        values = [_number(name, value) for value in values]
    column = np.array(values)  # A copy, in case the function reuses its buffer.
    if column.dtype.kind == "c":
        column = np.where(column.imag == 0, column.real, np.nan)
    column = column.astype(float, copy=False)
    if isinstance(values, np.ma.MaskedArray):
        column[np.ma.getmaskarray(values)] = np.nan
    # One number for a whole block is a slip, but for degrees of freedom or an interval's open end.
    if column.ndim == 0 and (np.isinf(column) or str(name).rpartition(ESTIMAND)[2] == "df"):
        column = np.full(size, column)
    if column.shape != (size,):
        raise ValueError(
            f"'{name}' has shape {column.shape}. Return one value a replicate: ({size},)"
        )
    return column
