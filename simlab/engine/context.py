"""What the engine offers a running experiment: streams, stages and input files."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.engine.config.read import Section
from simlab.engine.config.settings import Precision, TableInput, plain
from simlab.engine.session import Interrupt, RunState
from simlab.engine.simulate.cells import Derive
from simlab.engine.simulate.moments import Truth
from simlab.engine.simulate.seeds import generator, stream
from simlab.engine.simulate.simulation import Simulation
from simlab.engine.simulate.stage import REPLICATES_PER_BLOCK, Stage
from simlab.engine.usercode.fingerprints import file_digest
from simlab.engine.usercode.loading import UserCode, UserFunction
from simlab.errors import InputError, suggest

if TYPE_CHECKING:
    from simlab.tables import Table


class Context:
    def __init__(self, state: RunState, section: Section) -> None:
        self._state, self._section = state, section
        self.inputs: list[dict[str, Any]] = []
        self.tables: list[Table] = []

    @property
    def seed(self) -> int:
        return self._state.seed

    def rng(self, name: str) -> np.random.Generator:
        """A generator that depends on the seed and `name` alone."""
        return generator(stream(self.seed, name, {"": "context"}))

    def fault(self, key: str, cause: str) -> InputError:
        """An error that names the file and line of a top-level key."""
        return InputError(f"{self._section.where(key)}: {key}: {cause}")

    def track(self, path: Path, reading: Mapping[str, Any] | None = None) -> Path:
        """Record an input file in the manifest."""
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
        """The run's table or, with `path`, another. `options` override the reader's."""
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
        """A `FunctionName` as something that `simulate` can run, and its signature.

        `files` are inputs that it reads without Python's `open`, such as through HDF5.
        """
        file, _, attribute = name.rpartition(":")
        code = self._state.code = UserCode(Path(file), self.seed, tuple(map(self.track, files)))
        module = code.load().module
        if not callable(found := getattr(module, attribute, None)):
            own = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise InputError(f"{file} has no function '{attribute}'. {suggest(attribute, own)}")
        return UserFunction(attribute), inspect.signature(found)

    def plan(
        self,
        name: str,
        function: Callable[..., Any] | UserFunction,
        *,
        replicates: int | Precision,
        grid: Mapping[str, Sequence[Any]] | None = None,
        fixed: Mapping[str, Any] | None = None,
        vectorised: bool = True,
        block: int = 1000,
        keep: bool = False,
        raw: bool = False,
        common: Sequence[str] = (),
        truths: Mapping[str, Truth] | None = None,
    ) -> Stage:
        """Declare a stage, to be run later. `--dry-run` lists all that are declared up front.

        A vectorised `function(rng, size, **cell, **fixed)` returns a dict of `(size,)` arrays, once
        a `block` of replicates. Otherwise `function(rng, **cell, **fixed)` returns one of numbers.
        `keep` keeps the draws for `Simulation.draws`, and `raw` keeps them in the cache alone.
        Cells that differ only in the `common` axes get the same random numbers.
        """
        mode: Literal["block", "replicate"] = "block" if vectorised else "replicate"
        stage = Stage(
            self._state,
            name,
            function,
            grid or {},
            replicates,
            mode,
            block if vectorised else REPLICATES_PER_BLOCK,
            fixed or {},
            raw=raw or keep or not vectorised,
            keep=keep,
            common=common,
            truths=truths or {},
        )
        if self._state.dry:
            stage.preview()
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
        """`plan` and `Stage.run` in one call."""
        stage = self.plan(name, function, **{"raw": bool(derive or bins), **plan})
        return stage.run(derive=derive, bins=bins, precise=precise)

    def map(
        self,
        name: str,
        function: Callable[..., Mapping[str, Any]],
        items: Sequence[Any],
        *,
        fixed: Mapping[str, Any] | None = None,
    ) -> list[dict[str, Any]]:
        """`function(rng, item, **fixed)` for each number or word, in parallel and cached.

        It returns a dict of arrays of any shape. An exception ends the run.
        """
        stage = Stage(self._state, name, function, {"item": items}, 1, "item", 1, fixed or {}, True)
        if self._state.dry:
            stage.preview()
        return [cell.kept[0][1] for cell in stage.fill()]
