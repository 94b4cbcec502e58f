"""What runs in a worker: chunks of cells in, results of outcomes out."""

import math
import pickle
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from simlab.engine.backends.threads import one_thread
from simlab.engine.simulate.moments import Truth, summarise
from simlab.engine.simulate.seeds import generator
from simlab.engine.usercode.loading import LoadedCode, UserCode, UserFunction, user_traceback

# A task hands back what it has after this long, which bounds what a kill can lose.
MAX_TASK_SECONDS = 1.0
# These say more about the machine than about the replicate, so a rerun tries them again.
_TRANSIENT_ERRORS = (MemoryError, OSError, ImportError)
# A NaN of its own kind, for an outcome that a replicate did not return.
_ABSENT_BITS = np.uint64(0x7FF8_0000_0000_AB5E)
_ABSENT = float(_ABSENT_BITS.view(np.float64))


@dataclass(frozen=True)
class Task:
    """A stage's function, and the chunks of it that one worker is to compute."""

    call: bytes
    """The function and its fixed arguments, pickled apart so that user code can load first."""
    mode: Literal["replicate", "block", "item"]
    block: int
    raw: bool
    """Whether results hold draws. Otherwise they hold each outcome's moments."""
    truths: Mapping[str, Truth] = field(default_factory=dict)
    code: UserCode | None = None
    chunks: Sequence["Chunk"] = ()


class Chunk(NamedTuple):
    """Replicates `start` up to `stop` of one cell."""

    cell: int
    arguments: dict[str, Any]
    stream: bytes
    start: int
    stop: int


class Failure(NamedTuple):
    replicate: int
    cause: str
    traceback: str = ""


class ChunkResult(NamedTuple):
    """The outcomes of a chunk. Where a replicate raised, its draws are NaN."""

    cell: int
    start: int
    stop: int
    arrays: dict[str, Any]
    failures: tuple[Failure, ...] = ()
    """The first failure. A raw result of replicates lists the first of each block."""
    cacheable: bool = True

    def between(self, start: int, stop: int) -> "ChunkResult":
        if (start, stop) == (self.start, self.stop):
            return self
        rows = slice(start - self.start, stop - self.start)
        # The same outcomes as if these replicates had been a result of their own.
        arrays = {
            name: values[rows]
            for name, values in self.arrays.items()
            if (values[rows].view(np.uint64) != _ABSENT_BITS).any()
        }
        failures = tuple(failure for failure in self.failures if start <= failure.replicate < stop)
        return ChunkResult(self.cell, start, stop, arrays, failures)

    @classmethod
    def joined(cls, parts: Sequence["ChunkResult"]) -> "ChunkResult":
        """Raw results end to end, with NaN where a part lacks an outcome."""
        if len(parts) == 1:
            return parts[0]
        names = dict.fromkeys(name for part in parts for name in part.arrays)
        arrays = {name: np.concatenate([part.draws(name) for part in parts]) for name in names}
        failures = tuple(failure for part in parts for failure in part.failures)
        return cls(parts[0].cell, parts[0].start, parts[-1].stop, arrays, failures)

    def draws(self, name: str) -> Any:
        return self.arrays[name] if name in self.arrays else np.full(self.size, np.nan)

    @property
    def size(self) -> int:
        return self.stop - self.start


class TaskResult(NamedTuple):
    results: list[ChunkResult]
    unfinished: list[Chunk]
    seconds: float
    dependencies: dict[str, str]


@contextmanager
def prepared(code: UserCode | None) -> Iterator[LoadedCode | None]:
    """The setting in which any task runs."""
    with one_thread():
        if code is None:
            yield None
        else:
            loaded = code.load()
            with loaded.importing(), loaded.recorder.watching():
                yield loaded


def compute(task: Task) -> TaskResult:
    chunks = list(task.chunks)
    with prepared(task.code) as loaded:
        worker = _Worker(task, loaded)
        watched = random.getstate() if loaded and not loaded.uses_random else None
        started = time.perf_counter()
        results: list[ChunkResult] = []
        for chunk in chunks:
            results.append(worker.run(chunk, started + MAX_TASK_SECONDS))
            if results[-1].stop < chunk.stop or time.perf_counter() > started + MAX_TASK_SECONDS:
                break
        unseeded = watched is not None and random.getstate() != watched
    if loaded and unseeded:
        # Seeding `random` doubles a cheap replicate's cost, so it waits until a library uses it.
        loaded.uses_random = True
        return compute(task)
    unfinished = chunks[len(results) :]
    if results[-1].stop < chunk.stop:
        unfinished.insert(0, chunk._replace(start=results[-1].stop))
    dependencies = dict(loaded.recorder.states) if loaded else {}
    return TaskResult(results, unfinished, time.perf_counter() - started, dependencies)


def replay(task: Task, chunk: Chunk) -> Any:
    """Call the function for one replicate, or its block, and let any exception through."""
    with prepared(task.code) as loaded:
        return _Worker(task, loaded).call(chunk, chunk.start)


class _Worker:
    def __init__(self, task: Task, loaded: LoadedCode | None) -> None:
        self.task, self.loaded = task, loaded
        self.function: Callable[..., Any]
        self.function, self.fixed = pickle.loads(task.call)
        if loaded and isinstance(self.function, UserFunction):
            self.function = getattr(loaded.module, self.function.name)
        # A function may shuffle or extend a list that it is given, so each call gets its own.
        mutable = {k: v for k, v in self.fixed.items() if loaded and isinstance(v, list | dict)}
        self.pristine = pickle.dumps(mutable) if mutable else None
        self.run = {"replicate": self.replicates, "block": self.block, "item": self.item}[task.mode]

    def call(self, chunk: Chunk, replicate: int) -> Any:
        mode = self.task.mode
        rng = generator(
            chunk.stream, replicate // self.task.block if mode == "block" else replicate
        )
        if self.loaded:
            self.loaded.seed_globals(rng)
        if self.pristine:
            self.fixed.update(pickle.loads(self.pristine))
        if mode == "replicate":
            return self.function(rng, **chunk.arguments, **self.fixed)
        if mode == "block":
            return self.function(
                rng, size=chunk.stop - chunk.start, **chunk.arguments, **self.fixed
            )
        return self.function(rng, chunk.arguments["item"], **self.fixed)

    def item(self, chunk: Chunk, deadline: float) -> ChunkResult:
        arrays = {name: np.asarray(value) for name, value in self.call(chunk, 0).items()}
        for name, array in arrays.items():
            if array.dtype.hasobject:
                raise TypeError(f"'{name}' must be an array of numbers or text, not of objects.")
        return ChunkResult(chunk.cell, 0, 1, arrays)

    def replicates(self, chunk: Chunk, deadline: float) -> ChunkResult:
        size, block = chunk.stop - chunk.start, self.task.block
        columns: dict[str, list[float]] = {}
        failures: dict[int, Failure] = {}
        cacheable = True
        for index, replicate in enumerate(range(chunk.start, chunk.stop)):
            try:
                outcomes = [
                    (name, _number(name, value))
                    for name, value in _named(self.call(chunk, replicate))
                ]
            except (Exception, SystemExit) as error:
                cacheable &= not isinstance(error, _TRANSIENT_ERRORS)
                if replicate // block not in failures:
                    failures[replicate // block] = _failure(replicate, error)
            else:
                for name, value in outcomes:
                    if name not in columns:
                        columns[name] = [_ABSENT] * size
                    columns[name][index] = value
            if time.perf_counter() > deadline:
                break
        arrays = {str(name): np.array(values[: index + 1]) for name, values in columns.items()}
        return ChunkResult(
            chunk.cell, chunk.start, replicate + 1, arrays, (*failures.values(),), cacheable
        )

    def block(self, chunk: Chunk, deadline: float) -> ChunkResult:
        size = chunk.stop - chunk.start
        try:
            outcomes = _named(self.call(chunk, chunk.start))
            draws = {str(name): _column(name, values, size) for name, values in outcomes}
        except (Exception, SystemExit) as error:
            cacheable = not isinstance(error, _TRANSIENT_ERRORS)
            failure = _failure(chunk.start, error)
            return ChunkResult(chunk.cell, chunk.start, chunk.stop, {}, (failure,), cacheable)
        if self.task.raw:
            return ChunkResult(chunk.cell, chunk.start, chunk.stop, draws)
        moments = summarise(draws, self.task.truths, {**self.fixed, **chunk.arguments})
        failed = any(moments[name].size < size for name in draws)
        failures = (first_non_finite(draws, chunk.start),) if failed else ()
        arrays = {name: np.array(summary) for name, summary in moments.items()}
        return ChunkResult(chunk.cell, chunk.start, chunk.stop, arrays, failures)


def first_non_finite(draws: Mapping[str, Any], start: int) -> Failure:
    bad = {name: np.flatnonzero(~np.isfinite(values)) for name, values in draws.items()}
    index, name = min((int(indices[0]), name) for name, indices in bad.items() if len(indices))
    return Failure(start + index, f"{name} is {draws[name][index]}")


def _named(outcomes: Any) -> Any:
    if outcomes is None or (isinstance(outcomes, dict) and not outcomes):
        raise TypeError("the function returned nothing. Return a dict such as {'mean': x.mean()}")
    return outcomes.items() if hasattr(outcomes, "items") else [("value", outcomes)]


def _number(name: str, value: Any) -> float:
    try:
        if isinstance(value, np.ndarray):
            value = value.item()
        return math.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise TypeError(
            f"the outcome '{name}' must be one number, not {value!r:.60}. Return a dict with a "
            "key for each number"
        ) from None


def _column(name: str, values: Any, size: int) -> Any:
    column = np.array(values, dtype=float)  # A copy, in case the function reuses its buffer.
    if column.shape != (size,):
        raise ValueError(
            f"'{name}' has shape {column.shape}. Return one value a replicate: ({size},)"
        )
    return column


def _failure(replicate: int, error: BaseException) -> Failure:
    return Failure(replicate, f"{type(error).__name__}: {error}"[:300], user_traceback(error))
