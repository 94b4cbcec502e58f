"""A stage: one function over one grid, with a name that seeds its streams."""

import pickle
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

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
from simlab.engine.simulate.record import record, work_entries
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

    def accumulate[AnyTotals: Totals](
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
        if state.dry and (self.mode == "item" or isinstance(self.function, Comparison)):
            self._preview(totals, reference)  # `Context.plan` has listed any other stage.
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
                record(state, self.name, scheduler, time.perf_counter() - started)
        return each

    def _items(self) -> list[dict[str, Any]]:
        return [cell.kept[0].arrays for cell in self.accumulate(self._outcome_totals(True))]

    def _preview(
        self, totals: Callable[[Cell], Totals] | None = None, reference: str | None = None
    ) -> None:
        """Note how much of the stage is cached, and compute nothing."""
        totals = totals or self._outcome_totals(False)
        with self._scheduler(list(map(totals, self.cells)), reference) as scheduler:
            for chunk in iter(scheduler.take, None):
                for method in chunk.methods:
                    scheduler.computed[method] += chunk.stop - chunk.start
            for entry in work_entries(self.name, scheduler):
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
        taken = {**cell.values, **self._taken(cell.arguments, method)}
        return repr(sorted(taken.items()))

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


def _identity(function: object, code: UserCode | None) -> tuple[object, object]:
    """A function's file or folder, and its name: what stays the same when it is edited."""
    if isinstance(function, UserFunction):
        return function.file or str(Path.cwd()), function.name
    return code.paths[:1] if code else "", value_digest(function)
