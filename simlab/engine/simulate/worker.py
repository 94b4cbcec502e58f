"""What runs in a worker: chunks of cells in, their outcomes out."""

import copy
import pickle
import random
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any, Literal, NamedTuple

import numpy as np

from simlab.engine.backends.threads import one_thread
from simlab.engine.simulate.moments import Truth, first_failure, summarise
from simlab.engine.simulate.outcomes import IN_GENERATE, ChunkResult, Collector
from simlab.engine.simulate.seeds import generator
from simlab.engine.usercode.generators import kept_as_they_are
from simlab.engine.usercode.loading import LoadedCode, UserCode, UserFunction

# A task hands back what it has after this long, which bounds what a kill can lose.
MAX_TASK_SECONDS = 1.0
# Python hides these too: they are about the code, and not about a replicate's numbers.
_HIDDEN_WARNINGS = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)
_MUTABLE = (list, dict)
_IMMUTABLE = (float, int, str, np.number, np.bool_, type(None))


@dataclass(frozen=True)
class Comparison:
    """A stage's function in two steps: make the data once, and give each method a copy.

    Each method has its own random stream, cache entry, failures, warnings and time.

    Parameters
    ----------
    generate : callable
        ``generate(**arguments)`` returns any data.
    methods : dict of callable
        ``method(data, **arguments)`` returns a dict of numbers, or a dict of such dicts.
    takes : dict of tuple of str
        The arguments that each method takes, and under ``""`` those of `generate`. They are among
        ``rng``, the cell's arguments, `fixed` and ``size``.
    own : dict of dict
        Further arguments, for single methods.
    """

    generate: Callable[..., Any] | UserFunction
    methods: Mapping[str, Callable[..., Any] | UserFunction]
    takes: Mapping[str, tuple[str, ...]]
    own: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


class Chunk(NamedTuple):
    """Replicates `start` up to `stop` of one cell."""

    cell: int
    arguments: dict[str, Any]
    stream: bytes
    start: int
    stop: int
    methods: tuple[str, ...] = ("",)
    """Those of a `Comparison` to compute. Any other function is its own one method, named ""."""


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
    chunks: Sequence[Chunk] = ()

    @property
    def step(self) -> int:
        """The replicates that one call makes. A chunk can be split only between calls."""
        return self.block if self.mode == "block" else 1


class TaskResult(NamedTuple):
    results: list[ChunkResult]
    """For each method, one for each chunk, or for each vectorised call."""
    unfinished: list[Chunk]
    seconds: float
    dependencies: dict[str, str]
    replicates: int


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
    """Compute the task's chunks, or as much of them as `MAX_TASK_SECONDS` allows."""
    results: list[ChunkResult] = []
    done = 0
    unfinished = list(reversed(task.chunks))
    with prepared(task.code) as loaded, ExitStack() as stack:
        worker = _Worker(task, loaded)
        for generators in worker.generators.values():
            stack.enter_context(kept_as_they_are(generators))
        if task.mode != "item":
            worker.caught = stack.enter_context(warnings.catch_warnings(record=True))
            worker.filters, worker.show = _reset_filters(), warnings.showwarning
        watched = random.getstate() if loaded and not loaded.uses_random else None
        started = perf_counter()
        while unfinished and (not results or perf_counter() < started + MAX_TASK_SECONDS):
            chunk = unfinished.pop()
            results += worker.run(chunk, started + MAX_TASK_SECONDS)
            done += results[-1].stop - chunk.start
            if results[-1].stop < chunk.stop:
                unfinished.append(chunk._replace(start=results[-1].stop))
        unseeded = watched is not None and random.getstate() != watched
    if loaded and unseeded:
        # Seeding `random` doubles a cheap replicate's cost, so it waits until a library uses it.
        loaded.uses_random = True
        return compute(task)
    dependencies = dict(loaded.recorder.states) if loaded else {}
    return TaskResult(results, unfinished[::-1], perf_counter() - started, dependencies, done)


@lru_cache(1)
def stored_task(path: Path) -> Task:
    """A task that was pickled without its chunks, so that a worker gets its data only once."""
    task: Task = pickle.loads(path.read_bytes())
    return task


def replay(task: Task, chunk: Chunk) -> Any:
    """Call one method for one replicate, or its block, and let any exception or warning through."""
    with prepared(task.code) as loaded:
        worker, [method] = _Worker(task, loaded), chunk.methods
        made = worker.caller(chunk, "")(chunk.start)
        return worker.caller(chunk, method)(chunk.start, made) if method else made


class _Worker:
    def __init__(self, task: Task, loaded: LoadedCode | None) -> None:
        self.task, self.loaded, self.step = task, loaded, task.step
        function, self.fixed = pickle.loads(task.call)
        self.functions: dict[str, Any] = {"": function}
        self.takes: Mapping[str, tuple[str, ...]] | None = None
        self.own: Mapping[str, Mapping[str, Any]] = {}
        self.filters: list[Any] = []
        self.show = warnings.showwarning
        self.caught: list[warnings.WarningMessage] = []
        if isinstance(function, Comparison):
            self.own = function.own
            self.functions, self.takes = {"": function.generate, **function.methods}, function.takes
        self.generators: dict[str, list[Any]] = {}
        if loaded:
            for method, each in self.functions.items():
                found = loaded.function(each) if isinstance(each, UserFunction) else each
                key, self.functions[method] = (hash(task.call), method), found
                self.generators[method] = loaded.inner_generators(key, found, self.fixed)

    def caller(self, chunk: Chunk, method: str) -> Callable[..., Any]:
        """`call(replicate)` for the stage's function, or `call(replicate, data)` for a method."""
        function, loaded = self.functions[method], self.loaded
        arguments, step = {**self.fixed, **chunk.arguments, **self.own.get(method, {})}, self.step
        if self.task.mode == "block":
            arguments["size"] = chunk.stop - chunk.start
        item = [arguments.pop("item")] if self.task.mode == "item" else []
        if (takes := self.takes and self.takes[method]) is not None:
            arguments = {name: value for name, value in arguments.items() if name in takes}
        stream = b"%b:%a" % (chunk.stream, method) if method else chunk.stream
        # A function may shuffle or extend a list that it is given, so each call gets its own.
        mutable = {k: v for k, v in arguments.items() if loaded and isinstance(v, _MUTABLE)}
        pristine = pickle.dumps(mutable) if mutable else None

        def call(replicate: int, data: Any = None) -> Any:
            rng = generator(stream, replicate // step)
            if loaded:
                loaded.seed_globals(rng, self.generators[method])
            if pristine:
                arguments.update(pickle.loads(pristine))
            if takes is None:
                return function(rng, *item, **arguments)
            if "rng" in takes:
                arguments["rng"] = rng
            return function(_copy(data), **arguments) if method else function(**arguments)

        return call

    def run(self, chunk: Chunk, deadline: float) -> list[ChunkResult]:
        if self.task.mode == "item":
            return [self._item(chunk)]
        if self.task.mode == "block":
            chunk = chunk._replace(stop=min(chunk.stop, chunk.start + self.step))
        results = self._replicates(chunk, deadline)
        return results if self.task.raw else [self._summarised(chunk, *results)]

    def _item(self, chunk: Chunk) -> ChunkResult:
        started = perf_counter()
        arrays = {str(name): np.asarray(value) for name, value in self.caller(chunk, "")(0).items()}
        for name, array in arrays.items():
            if array.dtype.hasobject:
                raise TypeError(f"'{name}' must be an array of numbers or text, not of objects.")
        return ChunkResult(chunk.cell, 0, 1, arrays, seconds=perf_counter() - started)

    def _replicates(self, chunk: Chunk, deadline: float) -> list[ChunkResult]:
        (caught := self.caught).clear()
        size, vectorised = chunk.stop - chunk.start, self.task.mode == "block"
        collectors = [
            Collector(method, chunk.start, size, self.task.block, vectorised=vectorised)
            for method in chunk.methods
        ]
        methods = [(each, self.caller(chunk, each.method)) for each in collectors if each.method]
        generate, place = self.caller(chunk, ""), IN_GENERATE if methods else ""
        started, step = perf_counter(), size if vectorised else 1
        for replicate in range(chunk.start, chunk.stop, step):
            pending = methods
            try:
                made = self._isolated(generate, replicate)
                if not methods:
                    collectors[0].returned(replicate, made)
            except (Exception, SystemExit) as error:
                pending = []
                for collector in collectors:
                    collector.raised(replicate, error, place)
            if caught:
                for collector in collectors:
                    collector.warned(replicate, caught, place)
                caught.clear()
            now = perf_counter()
            for collector, method in pending:
                try:
                    collector.returned(replicate, self._isolated(method, replicate, made))
                except (Exception, SystemExit) as error:
                    collector.raised(replicate, error)
                if caught:
                    collector.warned(replicate, caught)
                    caught.clear()
                before, now = now, perf_counter()
                collector.seconds += now - before
            if now > deadline:
                break
        shared = now - started - sum(collector.seconds for collector in collectors)
        return [collector.result(chunk.cell, replicate + step, shared) for collector in collectors]

    def _isolated(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """What one call does to the handling of warnings, or by `np.seterr`, reaches no other."""
        try:
            return copy_context().run(call, *arguments)
        finally:
            warnings.showwarning = self.show
            if warnings.filters != self.filters:
                _reset_filters()

    def _summarised(self, chunk: Chunk, result: ChunkResult) -> ChunkResult:
        moments = summarise(result.arrays, self.task.truths, {**self.fixed, **chunk.arguments})
        failures = result.failures
        if found := first_failure(result.outcomes, moments, self.task.truths):
            failures = (result.failure_at(*found),)
        arrays = {name: np.array(summary) for name, summary in moments.items()}
        return result._replace(arrays=arrays, failures=failures)


def _reset_filters() -> list[Any]:
    """The same in every process, so that the counts of warnings do not depend on where it ran."""
    warnings.resetwarnings()
    warnings.simplefilter("always")
    for category in _HIDDEN_WARNINGS:
        warnings.simplefilter("ignore", category)
    return list(warnings.filters)


def _copy(data: Any) -> Any:
    """A deep copy, with the usual kinds of data spared `deepcopy`'s bookkeeping."""
    kind = type(data)
    if kind is np.ndarray and not data.dtype.hasobject:
        return data.copy("K")
    if kind is tuple or kind is list:
        return kind([_copy(part) for part in data])
    if kind is dict:
        return {key: _copy(part) for key, part in data.items()}
    return data if isinstance(data, _IMMUTABLE) else copy.deepcopy(data)
