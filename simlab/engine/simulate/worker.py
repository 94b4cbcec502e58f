"""What runs in a worker: chunks of cells in, batches of outcomes out."""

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
_PASSING_ERRORS = (MemoryError, OSError, ImportError)
# A NaN of its own kind, for an outcome that a replicate did not return.
_ABSENT_BITS = np.uint64(0x7FF8_0000_0000_AB5E)
_ABSENT = float(_ABSENT_BITS.view(np.float64))


@dataclass(frozen=True)
class Task:
    """What all the tasks of a stage share."""

    call: bytes
    """The function and its fixed arguments, pickled apart so that user code can load first."""
    mode: Literal["replicate", "block", "item"]
    block: int
    raw: bool
    """Whether batches hold draws. Otherwise they hold each outcome's moments."""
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
    """The first failure. A raw batch of replicates lists the first of each block."""
    lasting: bool = True

    def between(self, start: int, stop: int) -> "ChunkResult":
        if (start, stop) == (self.start, self.stop):
            return self
        rows = slice(start - self.start, stop - self.start)
        # The same outcomes as if these replicates had been a batch of their own.
        arrays = {
            name: values[rows]
            for name, values in self.arrays.items()
            if (values[rows].view(np.uint64) != _ABSENT_BITS).any()
        }
        failures = tuple(failure for failure in self.failures if start <= failure.replicate < stop)
        return ChunkResult(self.cell, start, stop, arrays, failures)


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


def compute(recipe: Task) -> TaskResult:
    chunks = list(recipe.chunks)
    with prepared(recipe.code) as loaded:
        worker = _Worker(recipe, loaded)
        watched = random.getstate() if loaded and not loaded.uses_random else None
        started = time.perf_counter()
        batches: list[ChunkResult] = []
        for chunk in chunks:
            batches.append(worker.run(chunk, started + MAX_TASK_SECONDS))
            if batches[-1].stop < chunk.stop or time.perf_counter() > started + MAX_TASK_SECONDS:
                break
        unseeded = watched is not None and random.getstate() != watched
    if loaded and unseeded:
        # Seeding `random` doubles a cheap replicate's cost, so it waits until a library uses it.
        loaded.uses_random = True
        return compute(recipe)
    unfinished = chunks[len(batches) :]
    if batches[-1].stop < chunk.stop:
        unfinished.insert(0, chunk._replace(start=batches[-1].stop))
    dependencies = dict(loaded.recorder.states) if loaded else {}
    return TaskResult(batches, unfinished, time.perf_counter() - started, dependencies)


def replay(recipe: Task, chunk: Chunk) -> Any:
    """Call the function for one replicate, or its block, and let any exception through."""
    with prepared(recipe.code) as loaded:
        return _Worker(recipe, loaded).call(chunk, chunk.start)


class _Worker:
    def __init__(self, recipe: Task, loaded: LoadedCode | None) -> None:
        self.recipe, self.loaded = recipe, loaded
        self.function: Callable[..., Any]
        self.function, self.fixed = pickle.loads(recipe.call)
        if loaded and isinstance(self.function, UserFunction):
            self.function = getattr(loaded.module, self.function.name)
        # A function may shuffle or extend a list that it is given, so each call gets its own.
        mutable = {k: v for k, v in self.fixed.items() if loaded and isinstance(v, list | dict)}
        self.pristine = pickle.dumps(mutable) if mutable else None
        self.run = {"replicate": self.replicates, "block": self.block, "item": self.item}[
            recipe.mode
        ]

    def call(self, chunk: Chunk, replicate: int) -> Any:
        mode = self.recipe.mode
        rng = generator(
            chunk.stream, replicate // self.recipe.block if mode == "block" else replicate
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
        size, block = chunk.stop - chunk.start, self.recipe.block
        columns: dict[str, list[float]] = {}
        failures: dict[int, Failure] = {}
        lasting = True
        for index, replicate in enumerate(range(chunk.start, chunk.stop)):
            try:
                outcomes = [
                    (name, _number(name, value))
                    for name, value in _named(self.call(chunk, replicate))
                ]
            except (Exception, SystemExit) as error:
                lasting &= not isinstance(error, _PASSING_ERRORS)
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
            chunk.cell, chunk.start, replicate + 1, arrays, (*failures.values(),), lasting
        )

    def block(self, chunk: Chunk, deadline: float) -> ChunkResult:
        size = chunk.stop - chunk.start
        try:
            outcomes = _named(self.call(chunk, chunk.start))
            draws = {str(name): _column(name, values, size) for name, values in outcomes}
        except (Exception, SystemExit) as error:
            lasting = not isinstance(error, _PASSING_ERRORS)
            failure = _failure(chunk.start, error)
            return ChunkResult(chunk.cell, chunk.start, chunk.stop, {}, (failure,), lasting)
        if self.recipe.raw:
            return ChunkResult(chunk.cell, chunk.start, chunk.stop, draws)
        moments = summarise(draws, self.recipe.truths, {**self.fixed, **chunk.arguments})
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
