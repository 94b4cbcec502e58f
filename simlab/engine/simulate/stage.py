"""A stage: one function over one grid, with a name that seeds its streams."""

import math
import pickle
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from simlab.engine.backends.local import LocalPool
from simlab.engine.backends.pool import Pool
from simlab.engine.config.grids import Cell, describe_cell
from simlab.engine.config.settings import Precision
from simlab.engine.session import Interrupt, RunState
from simlab.engine.simulate.cache import StageCache
from simlab.engine.simulate.cache_folder import Version
from simlab.engine.simulate.check import check_cache
from simlab.engine.simulate.moments import Truth
from simlab.engine.simulate.scheduler import CellState, Scheduler, Series, Totals
from simlab.engine.simulate.seeds import stream
from simlab.engine.simulate.totals import Derive, OutcomeTotals, Simulation
from simlab.engine.simulate.worker import Comparison, Task, replay
from simlab.engine.usercode.fingerprints import environment, value_digest
from simlab.engine.usercode.keys import CodeKey
from simlab.engine.usercode.loading import UserCode, UserFunction
from simlab.errors import InputError

MAX_KEPT_REPLICATES = 20_000_000
# For a function of one replicate, blocks only set where totals are taken and precision is tested.
REPLICATES_PER_BLOCK = 100

AnyTotals = TypeVar("AnyTotals", bound=Totals)


@dataclass(frozen=True, eq=False)
class Stage:
    """One function over one grid, declared and not yet run.

    `Context.plan` makes one, and its parameters are the stage's attributes. Call `run` for the
    results, or `accumulate` to total them in a way of your own.
    """

    state: RunState
    name: str
    function: Callable[..., Any] | UserFunction | Comparison
    cells: Sequence[Cell]
    replicates: int | Precision
    mode: Literal["replicate", "block", "item"]
    block: int
    fixed: Mapping[str, Any]
    raw: bool = False
    keep: bool = False
    common: Sequence[str] = ()
    truths: Mapping[str, Truth] = field(default_factory=dict)

    def run(
        self,
        *,
        derive: Derive | None = None,
        bins: Mapping[str, ArrayLike] | None = None,
        precise: Sequence[str] = (),
    ) -> Simulation:
        """Compute what the cache lacks, and summarise.

        Parameters
        ----------
        derive : callable, optional
            ``derive(cell, draws)`` gets a cell's values and one block's outcomes, and returns a
            dict of further ``(size,)`` arrays. It runs after the cache. It needs ``raw=True``.
        bins : dict of array_like, optional
            Histogram edges for some outcomes. They need ``raw=True``.
        precise : sequence of str
            The outcomes that a precision goal is for, unless the goal names its own.

        Returns
        -------
        Simulation
        """
        if (derive or bins) and not self.raw:
            raise InputError(f"The stage '{self.name}' needs raw=True to derive or bin outcomes.")
        edges = {name: np.asarray(given, dtype=float) for name, given in (bins or {}).items()}
        totals = self._outcome_totals(self.keep, derive, edges, precise)
        return Simulation(self.accumulate(totals), self._goal.mcse if self._goal else None)

    def accumulate(
        self, totals: Callable[[Cell], AnyTotals], *, reference: str | None = None
    ) -> list[AnyTotals]:
        """Compute what the cache lacks, and hand each cell's blocks to its totals, in order.

        Parameters
        ----------
        totals : callable
            ``totals(cell)`` gives an object of the shape of `Totals`.
        reference : str, optional
            The method of a `Comparison` whose block comes with each of the others'.

        Returns
        -------
        list
            Each cell's totals.
        """
        state, started = self.state, time.perf_counter()
        each = [totals(cell) for cell in self.cells]
        if state.dry and isinstance(self.function, Comparison):
            self._preview(totals, reference)
        with self._scheduler(each, reference) as scheduler:
            if state.replay and state.replay[0] == self.name:
                self._replay(scheduler, *state.replay[1:])
            if state.dry and scheduler.take():
                raise Interrupt
            pool = self._pool()
            if state.code and not state.dry:
                check_cache(scheduler, pool, state, self.name)
            with state.session.progress.watch(f"{state.name}, {self.name}") as show:
                scheduler.run(pool, show)
            if not state.dry:
                self._record(scheduler, time.perf_counter() - started)
        return each

    def _items(self) -> list[dict[str, Any]]:
        return [cell.kept[0].arrays for cell in self.accumulate(self._outcome_totals(True))]

    def _preview(
        self, totals: Callable[[Cell], Totals] | None = None, reference: str | None = None
    ) -> None:
        """Note how much of the stage is cached, and compute nothing."""
        totals = totals or self._outcome_totals(self.mode == "item")
        with self._scheduler(list(map(totals, self.cells)), reference) as scheduler:
            for chunk in iter(scheduler.take, None):
                for method in chunk.methods:
                    scheduler.computed[method] += chunk.stop - chunk.start
            for entry in self._entries(scheduler):
                more = entry["computed"] and (self._goal or self.state.rounds is not None)
                self.state.stages.append({**entry, "open_ended": more})

    @property
    def _goal(self) -> Precision | None:
        return self.replicates if isinstance(self.replicates, Precision) else None

    def _outcome_totals(
        self,
        keep: bool,
        derive: Derive | None = None,
        bins: Mapping[str, Any] | None = None,
        precise: Sequence[str] = (),
    ) -> Callable[[Cell], OutcomeTotals]:
        limit = self.replicates.max if isinstance(self.replicates, Precision) else self.replicates
        if self.keep and len(self.cells) * limit > MAX_KEPT_REPLICATES:
            raise InputError(
                f"Keeping the draws of {len(self.cells):,} cells × {limit:,} replicates passes the "
                f"limit of {MAX_KEPT_REPLICATES:,}. Keep none, or use fewer."
            )
        precise = (self._goal and self._goal.outcomes) or precise
        settings = self.fixed, self.raw, keep, self.truths, derive, bins or {}, precise
        return lambda cell: OutcomeTotals(cell, *settings)

    @contextmanager
    def _scheduler(self, totals: Sequence[Totals], reference: str | None) -> Iterator[Scheduler]:
        states, seed = [], self.state.seed
        for cell, own in zip(self.cells, totals, strict=True):
            series = {m: Series(m, self._cell_key(cell, m), finished=False) for m in own.methods}
            if reference and reference not in series:
                series[reference] = Series(
                    reference, self._cell_key(cell, reference), finished=True
                )
            name = stream(seed, self.name, cell.values, self.common)
            states.append(CellState(cell, name, own, series, list(series.values())))
        task, methods = self._task(), dict.fromkeys(m for state in states for m in state.series)
        with ExitStack() as stack:
            caches = {m: stack.enter_context(self._cache(m)) for m in methods}
            yield Scheduler(states, task, self.replicates, caches, reference)

    def _task(self) -> Task:
        try:
            call = pickle.dumps((self.function, dict(self.fixed)), protocol=5)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"The stage '{self.name}' cannot be sent to a worker: {error}. Define its function "
                "at the top level of the file, and pass plain data in `fixed`."
            ) from None
        raw = self.raw or self.mode == "item"
        return Task(call, self.mode, self.block, raw, self.truths, self.state.code)

    def _taken(self, arguments: Mapping[str, Any], method: str) -> Mapping[str, Any]:
        """The arguments that a method's results depend on."""
        if not isinstance(self.function, Comparison):
            return arguments
        takes = {*self.function.takes[""], *self.function.takes[method]}
        return {name: value for name, value in arguments.items() if name in takes}

    def _cell_key(self, cell: Cell, method: str) -> str:
        arguments = self._taken(cell.arguments, method) if method else cell.arguments
        return repr(sorted({**cell.values, **arguments}.items()))

    def _pool(self) -> Pool:
        code, session = self.state.code, self.state.session
        if code and code.objects and session.pool.is_parallel and code.objects.obstacle:
            session.progress.say(
                f"{self.state.name} runs on one core, as a function cannot be sent to a worker: "
                f"{code.objects.obstacle}. Name it as FILE.py:NAME to use them all."
            )
            return LocalPool(1)
        return session.pool

    @contextmanager
    def _cache(self, method: str) -> Iterator[StageCache]:
        version = self._version(method)
        with closing(StageCache(version, method)) as cache:
            try:
                yield cache
            finally:
                if version and version.code:
                    version.code.note_own_changes()

    def _version(self, method: str) -> Version | None:
        """Where the cache keeps a method's results: under all that they depend on."""
        state, code = self.state, self.state.code
        functions = {"the function": self.function}
        fixed = dict(self._taken(self.fixed, method))
        if isinstance(self.function, Comparison):
            generate, own = self.function.generate, self.function.methods[method]
            functions = {"generate": generate, "the method": own}
            fixed |= {f"{method}.{k}": v for k, v in self.function.own.get(method, {}).items()}
        values = {f"'{name}'": value for name, value in fixed.items()}
        # Also without a cache: a cluster checks the libraries that this finds.
        code_key = CodeKey(code, functions | values) if code else None
        if state.session.cache is None:
            return None
        key = {
            **environment(),
            "the seed": str(state.seed),
            "the list of files": str(code.files if code else ""),
            "the blocks": f"{self.mode} {self.block}",
            "keeping the draws": str(self.raw),
            "common random numbers": str(sorted(self.common)),
            "the true values": "" if self.raw else repr(self.truths),
            **{name: value_digest(value) for name, value in values.items()},
        }
        names = [_identity(function, code) for function in functions.values()]
        return Version(
            state.session.cache,
            f"{names} {self.name} {method}",
            key,
            code_key,
            study=state.name,
            session=state.session.name,
        )

    def _replay(self, scheduler: Scheduler, place: str, method: str, replicate: int) -> None:
        """End the run with the call to repeat, unless a later stage of this name has it."""
        for index, state in enumerate(scheduler.cells):
            wanted = describe_cell(state.cell.values) == place and method in state.series
            if wanted and replicate < scheduler.limit:
                start = replicate - replicate % scheduler.task.step
                stop = min(start + self.block, scheduler.limit)
                chunk = scheduler.chunk(index, start, stop, (method,))
                raise Interrupt(partial(replay, scheduler.task, chunk))

    def _entries(self, scheduler: Scheduler) -> Iterator[dict[str, Any]]:
        """What the manifest says of the stage, or of each of its methods."""
        for method, cache in scheduler.caches.items():
            computed, cached = scheduler.computed[method], scheduler.cached[method]
            pace = float(f"{scheduler.seconds[method] / max(computed + cached, 1):.3g}")
            yield {
                "stage": self.name,
                **({"method": method, "seconds_per_replicate": pace} if method else {}),
                "cells": len(scheduler.cells),
                "computed": computed,
                "cached": cached,
                "why": cache.why_missing() if computed else "",
            }

    def _record(self, scheduler: Scheduler, seconds: float) -> None:
        state, say = self.state, self.state.session.progress.say
        for entry in self._entries(scheduler):
            state.finished({**entry, "seconds": round(seconds, 3)})
        if scheduler.deaths:
            say("A worker died. Its work was done again.")
        for cache in scheduler.caches.values():
            state.dependencies |= cache.dependencies
        if error := next(filter(None, (c.write_error for c in scheduler.caches.values())), None):
            state.warnings.append(f"The cache could not be written: {error.strerror}.")
        for cell in scheduler.cells:
            for method, series in cell.series.items():
                if series.failure or series.warnings:
                    self._record_faults(cell, method, series)
        if scheduler.goal:
            self._warn_of_imprecise(scheduler.cells, scheduler.goal)

    def _record_faults(self, cell: CellState, method: str, series: Series) -> None:
        place = {"stage": self.name, "cell": describe_cell(cell.cell.values), "method": method}
        if series.failure:
            self.state.failures[*place.values()] = place | {
                "failures": cell.totals.failures(method),
                "replicates": series.replicates,
                "first_replicate": series.failure.replicate + 1,
                "cause": series.failure.cause,
            }
        for kind, (count, first) in series.warnings.items():
            self.state.warned[*place.values(), kind] = place | {
                "kind": kind,
                "warnings": count,
                "replicates": series.replicates,
                "first_replicate": first.replicate + 1,
                "message": first.cause.removeprefix(f"{kind}: "),
            }

    def _warn_of_imprecise(self, cells: list[CellState], goal: Precision) -> None:
        errors = {
            describe_cell(each.cell.values): max(map(each.totals.error, each.totals.methods))
            for each in cells
        }
        if not (short := [name for name, error in errors.items() if error > goal.mcse]):
            return
        text = (
            f"In {self.name}, {len(short):,} of {len(cells):,} cells hit the maximum of "
            f"{goal.max:,} replicates before their Monte Carlo error reached {goal.mcse:g}: "
            f"{'; '.join(short[:8])}{'; …' if len(short) > 8 else '.'}"
        )
        if math.inf in errors.values():
            text += (
                " An outcome that never varied has an unknown error, not one of zero: an event "
                "may be too rare to have occurred. If it is constant by design, list the others "
                "under `replicates.outcomes`."
            )
        self.state.warnings.append(text)


def _identity(function: object, code: UserCode | None) -> tuple[object, object]:
    """A function's file or folder, and its name: what stays the same when it is edited."""
    if isinstance(function, UserFunction):
        return function.file or str(Path.cwd()), function.name
    return code.paths[:1] if code else "", value_digest(function)
