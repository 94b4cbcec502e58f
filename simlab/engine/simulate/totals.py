"""A cell's running totals, and a finished stage as tidy tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simlab.arrays import Floats
from simlab.engine.config.grids import argument_name, describe_cell
from simlab.engine.simulate.moments import ENDINGS, Moments, Truth, performance, summarise
from simlab.engine.simulate.worker import ChunkResult, Failure, first_non_finite
from simlab.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd

Derive = Callable[[dict[str, Any], dict[str, Floats]], Mapping[str, Any]]


@dataclass(slots=True, eq=False)
class Totals:
    """What one cell's blocks come to. `Context.plan` and `Stage.run` document the settings."""

    values: dict[str, Any]
    fixed: Mapping[str, Any]
    raw: bool
    keep: bool
    truths: Mapping[str, Truth]
    derive: Derive | None
    bins: Mapping[str, Floats]
    precise: Sequence[str]

    replicates: int = 0
    moments: dict[str, Moments] = field(default_factory=dict)
    counts: dict[str, Any] = field(default_factory=dict)
    kept: list[ChunkResult] = field(default_factory=list)
    failure: Failure | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        return {argument_name(axis): value for axis, value in self.values.items()}

    @property
    def outcomes(self) -> list[str]:
        return [name for name in self.moments if not name.endswith(ENDINGS)]

    def add(self, block: ChunkResult) -> None:
        """Take the next block. Their fixed order is what makes every total repeat to the bit."""
        self.replicates = block.stop
        draws, failures = block.arrays, list(block.failures)
        if self.raw:
            if self.derive and draws:
                derived = self.derive(self.values, draws)
                draws = {**draws, **{name: np.asarray(v, float) for name, v in derived.items()}}
            known = {**self.fixed, **self.arguments} if self.truths else {}
            moments = summarise(draws, self.truths, known)
            if self.failure is None and any(moments[name].size < block.size for name in draws):
                failures.append(first_non_finite(draws, block.start))
            for name in self.bins.keys() & draws.keys():
                counts = np.histogram(draws[name], self.bins[name])[0]
                self.counts[name] = self.counts.get(name, 0) + counts
        elif self.keep:  # `Context.map`'s arrays, which have any shape.
            moments = {}
        else:
            moments = {name: Moments(*array.tolist()) for name, array in draws.items()}
        if self.keep:
            self.kept.append(block._replace(arrays=draws))
        if failures and self.failure is None:
            self.failure = min(failures, key=lambda failure: failure.replicate)
        for name, summary in moments.items():
            self.moments[name] = (
                self.moments[name].joined(summary) if name in self.moments else summary
            )
        for name in (*self.truths, *self.precise):
            if self.moments and name not in self.moments:
                raise InputError(
                    f"The config names the outcome '{name}', which the function did not return in "
                    f"{describe_cell(self.values)}. {suggest(name, self.outcomes)}"
                )

    def error(self) -> float:
        """The largest Monte Carlo error among the outcomes that must be precise."""
        truths = {truth.value for truth in self.truths.values()}
        names = self.precise or [name for name in self.outcomes if name not in truths]
        errors = (self.moments.get(name, Moments()).cautious_mcse() for name in names)
        return max(errors, default=math.inf)


class Simulation:
    """A finished stage, as `Context.simulate` and `Stage.run` give it.

    Every table starts with the grid's axes, and lists the cells in the grid's order.

    Attributes
    ----------
    outcomes : list of str
        The names that the function returned, and those that `derive` added.
    summary, draws, histograms : DataFrame
        Each is built when it is first used.
    """

    def __init__(self, cells: list[Totals], goal: float | None) -> None:
        self._cells, self._goal = cells, goal
        self.outcomes = list(dict.fromkeys(name for cell in cells for name in cell.outcomes))

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """outcome, mean, sd, mcse, replicates and failures. Means leave the failures out.

        With true values it also has bias, RMSE and coverage. With a precision goal, `precise` says
        whether the cell reached it.
        """
        owners, rows = [], []
        for index, cell in enumerate(self._cells):
            for name in self.outcomes:
                if name in cell.moments or not cell.moments:
                    found = cell.moments.get(name) or Moments()
                    failures = cell.replicates - int(found.size)
                    rows.append((name, found.mean, found.sd, found.mcse, cell.replicates, failures))
                    owners.append(index)
        names = ("outcome", "mean", "sd", "mcse", "replicates", "failures")
        columns: dict[str, Any] = dict(zip(names, zip(*rows, strict=True), strict=True))
        if truths := self._cells[0].truths:
            scores = [
                performance(self._cells[index].moments, name)
                for index, name in zip(owners, columns["outcome"], strict=True)
            ]
            intervals = any(truth.low for truth in truths.values())
            shown = (key for key in scores[0] if intervals or not key.startswith("coverage"))
            columns |= {key: [score[key] for score in scores] for key in shown}
        if goal := self._goal:
            columns["precise"] = [self._cells[index].error() <= goal for index in owners]
        return self._table(owners, columns)

    def outcome(self, name: str) -> "pd.DataFrame":
        """The summary's rows for one outcome.

        Parameters
        ----------
        name : str
            One of `outcomes`.

        Returns
        -------
        DataFrame
            A row for each cell, without the column `outcome`.
        """
        if name not in self.outcomes:
            raise InputError(f"There is no outcome '{name}'. {suggest(name, self.outcomes)}")
        rows = self.summary[self.summary["outcome"] == name]
        return rows.drop(columns="outcome").reset_index(drop=True)

    @cached_property
    def draws(self) -> "pd.DataFrame":
        """replicate, counted from 1, and a column for each outcome."""
        if not self._cells[0].keep:
            raise InputError("The draws were not kept. Pass keep=True.")
        sizes = [cell.replicates for cell in self._cells]
        outcomes = ChunkResult.joined([part for cell in self._cells for part in cell.kept]).arrays
        columns = {
            "replicate": np.concatenate([np.arange(1, size + 1) for size in sizes]),
            **outcomes,
        }
        return self._table(np.repeat(np.arange(len(sizes)), sizes), columns)

    @cached_property
    def histograms(self) -> "pd.DataFrame":
        """outcome, low, high and count, for the outcomes that were given bins."""
        owners: list[int] = []
        columns: dict[str, list[Any]] = {"outcome": [], "low": [], "high": [], "count": []}
        for index, cell in enumerate(self._cells):
            for name, edges in cell.bins.items():
                if name in cell.counts:
                    owners += [index] * (len(edges) - 1)
                    columns["outcome"] += [name] * (len(edges) - 1)
                    columns["low"] += edges[:-1].tolist()
                    columns["high"] += edges[1:].tolist()
                    columns["count"] += cell.counts[name].tolist()
        return self._table(owners, columns)

    def _table(self, owners: Sequence[int] | Any, columns: dict[str, Any]) -> "pd.DataFrame":
        import pandas as pd

        axes = {}
        for axis in self._cells[0].values:
            values = [cell.values[axis] for cell in self._cells]
            words = any(isinstance(value, str) for value in values)
            column = np.array(list(map(str, values)), dtype=object) if words else np.array(values)
            axes[axis] = column[np.asarray(owners, dtype=np.intp)]
        rest = {f"{name}_outcome" if name in axes else name: v for name, v in columns.items()}
        return pd.DataFrame({**axes, **rest}, copy=False)
