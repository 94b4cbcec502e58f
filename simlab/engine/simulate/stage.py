"""A stage: one function over one grid, with a name that seeds its streams."""

import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.engine.config.grids import cells_of, describe_cell
from simlab.engine.config.settings import Precision
from simlab.engine.session import Interrupt, RunState
from simlab.engine.simulate.cache import StageCache
from simlab.engine.simulate.moments import Truth
from simlab.engine.simulate.scheduler import Cell, Scheduler
from simlab.engine.simulate.seeds import stream
from simlab.engine.simulate.totals import Derive, Simulation, Totals
from simlab.engine.simulate.worker import Task, replay
from simlab.engine.usercode.fingerprints import environment, value_digest
from simlab.engine.usercode.loading import UserFunction
from simlab.errors import InputError

MAX_KEPT_REPLICATES = 20_000_000
# For a function of one replicate, blocks only set where totals are taken and precision is tested.
REPLICATES_PER_BLOCK = 100


@dataclass(frozen=True, eq=False)
class Stage:
    """One function over one grid, declared and not yet run.

    `Context.plan` makes one, and its parameters are the stage's attributes. Call `run` for the
    results.
    """

    state: RunState
    name: str
    function: Callable[..., Any] | UserFunction
    grid: Mapping[str, Sequence[Any]]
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
        cells = self._cells(derive, edges, precise)
        self._fill(cells)
        return Simulation([cell.totals for cell in cells], self._goal.mcse if self._goal else None)

    def _items(self) -> list[dict[str, Any]]:
        self._fill(cells := self._cells())
        return [cell.totals.kept[0].arrays for cell in cells]

    def _preview(self) -> None:
        """Note how much of the stage is cached, and compute nothing."""
        cells = replace(self, keep=self.mode == "item")._cells()
        with closing(self._cache()) as cache:
            scheduler = Scheduler(cells, self._task(), self.replicates, cache)
            missing = sum(chunk.stop - chunk.start for chunk in iter(scheduler.take, None))
            self._note(scheduler, missing, open_ended=bool(self._goal and missing))

    @property
    def _goal(self) -> Precision | None:
        return self.replicates if isinstance(self.replicates, Precision) else None

    def _fill(self, cells: list[Cell]) -> None:
        state, task, started = self.state, self._task(), time.perf_counter()
        with closing(self._cache()) as cache:
            scheduler = Scheduler(cells, task, self.replicates, cache)
            if state.replay and state.replay[0] == self.name:
                raise Interrupt(self._replay(scheduler, *state.replay[1:]))
            if state.dry and scheduler.take():
                raise Interrupt
            with state.session.progress.bar(f"{state.name}, {self.name}") as show:
                scheduler.run(state.session.pool, show)
            if not state.dry:
                self._record(scheduler, time.perf_counter() - started)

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

    def _cells(
        self,
        derive: Derive | None = None,
        bins: Mapping[str, Any] | None = None,
        precise: Sequence[str] = (),
    ) -> list[Cell]:
        grid, goal = cells_of(self.grid), self.replicates
        limit = goal.max if isinstance(goal, Precision) else goal
        if self.keep and len(grid) * limit > MAX_KEPT_REPLICATES:
            raise InputError(
                f"Keeping the draws of {len(grid):,} cells × {limit:,} replicates passes the "
                f"limit of {MAX_KEPT_REPLICATES:,}. Keep none, or use fewer."
            )
        precise = (self._goal and self._goal.outcomes) or precise
        settings = self.fixed, self.raw, self.keep, self.truths, derive, bins or {}, precise
        cells = []
        for values in grid:
            own = {axis: value for axis, value in values.items() if axis not in self.common}
            name = stream(self.state.seed, self.name, own)
            cells.append(Cell(Totals(values, *settings), name, repr(sorted(values.items()))))
        return cells

    def _cache(self) -> StageCache:
        function, code = self.function, self.state.code
        identity = function.name if isinstance(function, UserFunction) else value_digest(function)
        key = {
            **environment(),
            "the seed": str(self.state.seed),
            "the list of files": str(code.files if code else ""),
            "the blocks": f"{self.mode} {self.block}",
            "keeping the draws": str(self.raw),
            "common random numbers": str(sorted(self.common)),
            "the true values": "" if self.raw else repr(self.truths),
            **{f"'{name}'": value_digest(value) for name, value in self.fixed.items()},
        }
        subject = f"{code.path if code else ''} {identity} {self.name}"
        return StageCache(self.state.session.cache, subject, key)

    def _replay(self, scheduler: Scheduler, place: str, replicate: int) -> Callable[[], Any]:
        for index, cell in enumerate(scheduler.cells):
            if describe_cell(cell.totals.values) == place:
                start = replicate // self.block * self.block if self.mode == "block" else replicate
                stop = min(start + self.block, scheduler.limit)
                return partial(replay, scheduler.task, scheduler.chunk(index, start, stop))
        raise InputError(f"The stage '{self.name}' has no cell {place}.")

    def _note(self, scheduler: Scheduler, computed: int, **more: object) -> dict[str, Any]:
        entry = {
            "stage": self.name,
            "cells": len(scheduler.cells),
            "computed": computed,
            "cached": scheduler.cached,
            "why": scheduler.cache.why_missing(scheduler.incomplete) if computed else "",
            **more,
        }
        self.state.stages.append(entry)
        return entry

    def _record(self, scheduler: Scheduler, seconds: float) -> None:
        state, say = self.state, self.state.session.progress.say
        entry = self._note(scheduler, scheduler.computed, seconds=round(seconds, 3))
        state.dependencies |= scheduler.cache.dependencies
        why = f" ({entry['why']})" if entry["why"] else ""
        say(
            f"{state.name}, {self.name}: {scheduler.computed:,} replicates computed{why}, "
            f"{scheduler.cached:,} from the cache"
        )
        if scheduler.deaths:
            say("A worker died. Its work was done again.")
        if scheduler.cache.write_error:
            say(f"The cache could not be written: {scheduler.cache.write_error}")
        cells = [cell.totals for cell in scheduler.cells]
        for cell in cells:
            if cell.failure:
                fewest = min((cell.moments[name].size for name in cell.outcomes), default=0)
                state.failures.append(
                    {
                        "stage": self.name,
                        "cell": describe_cell(cell.values),
                        "failures": cell.replicates - int(fewest),
                        "replicates": cell.replicates,
                        "first_replicate": cell.failure.replicate + 1,
                        "cause": cell.failure.cause,
                    }
                )
        if scheduler.goal:
            self._warn_of_imprecise(cells, scheduler.goal)

    def _warn_of_imprecise(self, cells: list[Totals], goal: Precision) -> None:
        if not (short := [cell for cell in cells if cell.error() > goal.mcse]):
            return
        named = "; ".join(describe_cell(cell.values) for cell in short[:8])
        text = (
            f"In {self.name}, {len(short):,} of {len(cells):,} cells hit the maximum of "
            f"{goal.max:,} replicates before their Monte Carlo error reached {goal.mcse:g}: "
            f"{named}{'; …' if len(short) > 8 else '.'}"
        )
        if any(cell.error() == np.inf for cell in short):
            text += (
                " An outcome that never varied has an unknown error, not one of zero: an event "
                "may be too rare to have occurred. If it is constant by design, list the others "
                "under `replicates.outcomes`."
            )
        self.state.warnings.append(text)
