"""What the engine offers a running experiment: streams, stages and input files."""

from __future__ import annotations

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.engine.config.grids import Cell, argument_name, cells_of, check_grid
from simlab.engine.config.read import Section
from simlab.engine.config.settings import FunctionObject, Precision, TableInput, plain
from simlab.engine.session import Interrupt, RunState, summed
from simlab.engine.simulate.moments import Truth
from simlab.engine.simulate.seeds import generator, stream
from simlab.engine.simulate.stage import REPLICATES_PER_BLOCK, Stage
from simlab.engine.simulate.totals import Derive, Simulation
from simlab.engine.simulate.worker import Comparison
from simlab.engine.usercode.fingerprints import file_digest
from simlab.engine.usercode.loading import UserCode, UserFunction
from simlab.errors import InputError

if TYPE_CHECKING:
    from simlab.tables import Table


class Context:
    """What the engine offers an experiment's ``run(parameters, context)``.

    Attributes
    ----------
    seed : int
        The run's seed.
    inputs : list of dict
        The files read so far, as the manifest will list them.
    tables : list of Table
        The tables read so far.
    """

    def __init__(self, state: RunState, section: Section) -> None:
        self._state, self._section = state, section
        self.inputs: list[dict[str, Any]] = []
        self.tables: list[Table] = []

    @property
    def seed(self) -> int:
        return self._state.seed

    def rng(self, name: str) -> np.random.Generator:
        """A generator that depends on the seed and `name` alone.

        Parameters
        ----------
        name : str
            What the numbers are for. The same name gives the same numbers again.

        Returns
        -------
        numpy.random.Generator
        """
        return generator(stream(self.seed, name, {"": "context"}))

    def fault(self, key: str, cause: str) -> InputError:
        """An error that names the file and line of a key.

        Parameters
        ----------
        key : str
            A top-level key of the config.
        cause : str
            What is wrong, and the remedy.

        Returns
        -------
        InputError
            For the caller to raise.
        """
        return InputError(f"{self._section.where(key)}: {key}: {cause}")

    def progress(self, name: str) -> AbstractContextManager[Callable[[int, int], None]]:
        """Show that work outside `simulate` and `map` is going on, if it takes long.

        Parameters
        ----------
        name : str
            What is being done, such as "fitting".

        Returns
        -------
        context manager
            It gives ``show(done, total)``, which the work may call to say how far it has come.
        """
        return self._state.session.progress.watch(f"{self._state.name}, {name}")

    def track(self, path: Path, reading: Mapping[str, Any] | None = None) -> Path:
        """Record an input file and its hash in the manifest.

        Parameters
        ----------
        path : Path
            The file.
        reading : dict, optional
            How it was read, to be recorded beside it.

        Returns
        -------
        Path
            `path` itself.
        """
        entry = {"path": plain(path), "sha256": file_digest(path), "reading": dict(reading or {})}
        if entry not in self.inputs:
            self.inputs.append(entry)
        return path

    def read(
        self,
        parameters: TableInput,
        path: Path | None = None,
        *,
        spectra: bool = False,
        **options: Any,
    ) -> Table:
        """Read a table, and record it in the manifest.

        Parameters
        ----------
        parameters : TableInput
            The experiment's parameters, which name its table and how to read it.
        path : Path, optional
            Another file to read, with the same decimal and missing marks.
        spectra : bool
            Whether the file holds spectra.
        **options
            Fields of `simlab.tables.ReadOptions`, in place of those in `parameters`.

        Returns
        -------
        Table
        """
        from simlab.tables import ReadOptions, read_table

        # A sheet, a header row and the like describe the main file alone.
        shared = ("missing_marks", "decimal") if path else ReadOptions.model_fields
        chosen = ReadOptions(**{name: getattr(parameters, name) for name in shared} | options)
        table = read_table(
            path or parameters.data, chosen, id=None if path else parameters.id, spectra=spectra
        )
        self.tables.append(table)
        for source in table.sources:
            self.track(source, table.reading)
        if self._state.dry:
            raise Interrupt
        return table

    def function(
        self, name: str, files: Sequence[Path] = ()
    ) -> tuple[UserFunction, inspect.Signature]:
        """Load a user's function.

        Parameters
        ----------
        name : str
            The value of a `FunctionName` parameter.
        files : sequence of Path
            Inputs that it reads without Python's `open`, such as through HDF5.

        Returns
        -------
        function : UserFunction
            To pass to `simulate` or `plan`.
        signature : inspect.Signature
        """
        code = self._state.code or UserCode(seed=self.seed)
        given = name.function if isinstance(name, FunctionObject) else None
        self._state.code, function = code.with_function(name, given, list(map(self.track, files)))
        loaded = self._state.code.load().function(function)
        return function, inspect.signature(loaded, annotation_format=Format.STRING)

    def callable(self, name: str, files: Sequence[Path] = ()) -> Callable[..., Any]:
        """Load a user's function, to be called by the experiment itself.

        Parameters
        ----------
        name, files
            As in `function`.

        Returns
        -------
        callable
        """
        function, _ = self.function(name, files)
        assert self._state.code is not None
        return self._state.code.load().function(function)

    def plan(
        self,
        name: str,
        function: Callable[..., Any] | UserFunction | Comparison,
        *,
        replicates: int | Precision,
        grid: Mapping[str, Sequence[Any]] | list[Cell] | None = None,
        fixed: Mapping[str, Any] | None = None,
        vectorised: bool = True,
        block: int = 1000,
        keep: bool = False,
        raw: bool = False,
        common: Sequence[str] = (),
        truths: Mapping[str, Truth] | None = None,
    ) -> Stage:
        """Declare a stage, to be run later. `--dry-run` lists all that are declared up front.

        Parameters
        ----------
        name : str
            The stage's name, which seeds its streams.
        function : callable
            ``function(rng, size, **cell, **fixed)`` returns a dict of ``(size,)`` arrays. Without
            `vectorised`, ``function(rng, **cell, **fixed)`` returns a dict of numbers. A
            `Comparison` runs several methods on the same data, for `Stage.accumulate`.
        replicates : int or Precision
            The count for each cell, or the Monte Carlo error to reach.
        grid : dict of sequences or list of Cell, optional
            Each axis's values, for all their combinations. Or the cells, from `Design.cells`.
        fixed : dict, optional
            Further arguments, the same in every cell.
        vectorised : bool
            Whether one call gives a whole block of replicates.
        block : int
            The `size` of a vectorised call.
        keep : bool
            Keep the draws, for `Simulation.draws`.
        raw : bool
            Keep the draws in the cache alone, for `derive` and `bins`.
        common : sequence of str
            Cells that differ only in these axes get the same random numbers.
        truths : dict of Truth, optional
            Outcomes' true values, for bias, RMSE and coverage.

        Returns
        -------
        Stage
        """
        if not isinstance(grid, list):
            check_grid(grid or {})
            grid = cells_of(grid or {})
        fixed = {argument_name(key): value for key, value in (fixed or {}).items()}
        arguments = {*fixed, *(name for cell in grid for name in cell.arguments)}
        truths = dict(truths or {})
        for outcome, truth in truths.items():
            if isinstance(truth.value, str) and argument_name(truth.value) in arguments:
                truths[outcome] = replace(truth, value=argument_name(truth.value))
        compares = isinstance(function, Comparison)
        if code := self._state.code:
            own = function.own.values() if isinstance(function, Comparison) else ()
            given = [fixed, *own, *(cell.arguments for cell in grid)]
            self._state.code = code.with_arguments(v for each in given for v in each.values())
        mode: Literal["block", "replicate"] = "block" if vectorised else "replicate"
        stage = Stage(
            self._state,
            name,
            function,
            grid,
            replicates,
            mode,
            block if vectorised else REPLICATES_PER_BLOCK,
            fixed,
            raw=raw or keep or compares or not vectorised,
            keep=keep,
            common=common,
            truths=truths,
        )
        if self._state.dry and not compares:  # What a comparison needs depends on its totals.
            stage._preview()
        return stage

    def simulate(
        self,
        name: str,
        function: Callable[..., Any] | UserFunction,
        *,
        derive: Derive | None = None,
        bins: Mapping[str, ArrayLike] | None = None,
        precise: Sequence[str] = (),
        **plan: Any,
    ) -> Simulation:
        """Run a function's replicates over a grid: `plan` and `Stage.run` in one call.

        Parameters
        ----------
        name, function
            As in `plan`.
        derive, bins, precise
            As in `Stage.run`.
        **plan
            `replicates`, `grid`, `fixed` and the other keywords of `plan`.

        Returns
        -------
        Simulation
        """
        stage = self.plan(name, function, **{"raw": bool(derive or bins), **plan})
        return stage.run(derive=derive, bins=bins, precise=precise)

    @contextmanager
    def rounds(self) -> Iterator[None]:
        """Inside this, stages that share a name are reported as one, as a search's rounds are."""
        entries: list[dict[str, Any]] = []
        self._state.rounds = entries
        try:
            yield
        finally:
            self._state.rounds = None
        for entry in summed(entries):
            self._state.finished(entry)

    def map(
        self,
        name: str,
        function: Callable[..., Mapping[str, Any]],
        items: Sequence[Any],
        *,
        fixed: Mapping[str, Any] | None = None,
    ) -> list[dict[str, Any]]:
        """Call a function once for each item, in parallel and cached.

        Parameters
        ----------
        name : str
            The stage's name, which seeds its streams.
        function : callable
            ``function(rng, item, **fixed)`` returns a dict of arrays of any shape. An exception
            ends the run.
        items : sequence of numbers or str
            Each has a stream of its own.
        fixed : dict, optional
            Further arguments, the same for every item.

        Returns
        -------
        list of dict
            What each call returned, in the order of `items`.
        """
        cells = cells_of({"item": items})
        return Stage(self._state, name, function, cells, 1, "item", 1, fixed or {})._items()
