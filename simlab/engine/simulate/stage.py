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

from simlab.engine.config.grids import cells_of
from simlab.engine.config.settings import Precision
from simlab.engine.session import Interrupt, RunState
from simlab.engine.simulate.cache import StageCache
from simlab.engine.simulate.cells import Cell, Derive, Tally
from simlab.engine.simulate.dispatch import describe_cell
from simlab.engine.simulate.moments import Truth
from simlab.engine.simulate.scheduler import Schedule
from simlab.engine.simulate.seeds import stream
from simlab.engine.simulate.simulation import Simulation
from simlab.engine.simulate.worker import Chunk, Task, replay
from simlab.engine.usercode.fingerprints import environment, value_digest
from simlab.engine.usercode.loading import UserFunction
from simlab.errors import InputError

MAX_KEPT_REPLICATES = 20_000_000
# For a function of one replicate, blocks only set where totals are taken and precision is tested.
REPLICATES_PER_BLOCK = 100


@dataclass(frozen=True, eq=False)
class Stage:
    """Planned work. `Context.plan` makes one, and documents the fields."""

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

        `derive(cell, draws)` adds outcomes to each block after the cache, so changing it
        recomputes nothing. `bins` gives outcomes' histogram edges. Both need `raw=True`.
        `precise` names the outcomes that a precision goal is for, unless the goal names its own.
        """
        if (derive or bins) and not self.raw:
            raise InputError(f"The stage '{self.name}' needs raw=True to derive or bin outcomes.")
        edges = {name: np.asarray(given, dtype=float) for name, given in (bins or {}).items()}
        tally = self._tally()
        tally = replace(tally, derive=derive, bins=edges, precise=tally.precise or tuple(precise))
        return Simulation(self.fill(tally), tally)

    def fill(self, tally: Tally | None = None) -> list[Cell]:
        state, tally = self.state, tally or self._tally()
        cells, started = self._cells(tally), time.perf_counter()
        if state.replay and state.replay[0] == self.name:
            raise Interrupt(self._replay(cells, tally, *state.replay[1:]))
        with closing(self._cache(tally.recipe)) as cache:
            schedule = Schedule(cells, tally, cache)
            if state.dry and schedule.take():
                raise Interrupt
            with state.session.progress.bar(f"{state.name}, {self.name}") as show:
                schedule.run(state.session.pool, show)
            if not state.dry:
                self._record(schedule, time.perf_counter() - started)
        return cells

    def preview(self) -> None:
        """Note how much of the stage is cached, and compute nothing."""
        tally = replace(self._tally(), keep=False)
        with closing(self._cache(tally.recipe)) as cache:
            schedule = Schedule(self._cells(tally), tally, cache)
            missing = sum(chunk.stop - chunk.start for chunk in iter(schedule.take, None))
            self._note(schedule, missing, open_ended=bool(tally.precision and missing))

    def _tally(self) -> Tally:
        try:
            call = pickle.dumps((self.function, dict(self.fixed)), protocol=5)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"The stage '{self.name}' cannot be sent to a worker: {error}. Define its function "
                "at the top level of the file, and pass plain data in `fixed`."
            ) from None
        recipe = Task(call, self.mode, self.block, self.raw, self.truths, self.state.code)
        if isinstance(goal := self.replicates, Precision):
            return Tally(recipe, self.fixed, goal.max, goal, tuple(goal.outcomes), self.keep)
        return Tally(recipe, self.fixed, goal, keep=self.keep)

    def _cells(self, tally: Tally) -> list[Cell]:
        grid, horizon = cells_of(self.grid), tally.limit
        if self.keep and len(grid) * tally.limit > MAX_KEPT_REPLICATES:
            raise InputError(
                f"Keeping the draws of {len(grid):,} cells × {tally.limit:,} replicates passes the "
                f"limit of {MAX_KEPT_REPLICATES:,}. Keep none, or use fewer."
            )
        if tally.precision:
            horizon = min(-(-tally.precision.min // self.block) * self.block, tally.limit)
        named = partial(stream, self.state.seed, self.name)
        if not self.common:
            return [Cell(values, named(values), horizon) for values in grid]
        return [
            Cell(values, named({k: v for k, v in values.items() if k not in self.common}), horizon)
            for values in grid
        ]

    def _cache(self, recipe: Task) -> StageCache:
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

    def _replay(self, cells: list[Cell], tally: Tally, place: str, replicate: int) -> Any:
        for index, cell in enumerate(cells):
            if describe_cell(cell.values) == place:
                start = replicate // self.block * self.block if self.mode == "block" else replicate
                stop = min(start + self.block, tally.limit)
                return partial(
                    replay, tally.recipe, Chunk(index, cell.arguments, cell.stream, start, stop)
                )
        raise InputError(f"The stage '{self.name}' has no cell {place}.")

    def _note(self, schedule: Schedule, computed: int, **more: object) -> dict[str, Any]:
        entry = {
            "stage": self.name,
            "cells": len(schedule.cells),
            "computed": computed,
            "cached": schedule.cached,
            "why": schedule.cache.why_missing(schedule.incomplete) if computed else "",
            **more,
        }
        self.state.stages.append(entry)
        return entry

    def _record(self, schedule: Schedule, seconds: float) -> None:
        state, say = self.state, self.state.session.progress.say
        entry = self._note(schedule, schedule.computed, seconds=round(seconds, 3))
        state.dependencies |= schedule.cache.dependencies
        why = f" ({entry['why']})" if entry["why"] else ""
        say(
            f"{state.name}, {self.name}: {schedule.computed:,} replicates computed{why}, "
            f"{schedule.cached:,} from the cache"
        )
        if schedule.deaths:
            say("A worker died. Its work was done again.")
        if schedule.cache.write_error:
            say(f"The cache could not be written: {schedule.cache.write_error}")
        for cell in schedule.cells:
            if cell.failure:
                fewest = min((cell.moments[name].size for name in cell.outcomes), default=0)
                state.failures.append(
                    {
                        "stage": self.name,
                        "cell": describe_cell(cell.values),
                        "failures": cell.position - int(fewest),
                        "replicates": cell.position,
                        "first_replicate": cell.failure.replicate + 1,
                        "cause": cell.failure.cause,
                    }
                )
        if schedule.tally.precision:
            self._warn_of_imprecise(schedule.cells, schedule.tally, schedule.tally.precision.mcse)

    def _warn_of_imprecise(self, cells: list[Cell], tally: Tally, goal: float) -> None:
        if not (short := [cell for cell in cells if cell.error(tally) > goal]):
            return
        named = "; ".join(describe_cell(cell.values) for cell in short[:8])
        text = (
            f"In {self.name}, {len(short):,} of {len(cells):,} cells hit the maximum of "
            f"{tally.limit:,} replicates before their Monte Carlo error reached {goal:g}: "
            f"{named}{'; …' if len(short) > 8 else '.'}"
        )
        if any(cell.error(tally) == np.inf for cell in short):
            text += (
                " An outcome that never varied has an unknown error, not one of zero: an event "
                "may be too rare to have occurred. If it is constant by design, list the others "
                "under `replicates.outcomes`."
            )
        self.state.warnings.append(text)
