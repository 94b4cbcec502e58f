"""A cell's running totals, and a finished stage as tidy tables."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from simlab.arrays import Floats
from simlab.engine.config.grids import Cell, argument_name, describe_cell
from simlab.engine.simulate.moments import (
    COVERED,
    ENDINGS,
    NO_DRAWS,
    OPEN,
    Moments,
    Truth,
    first_failure,
    performance,
    summarise,
    usable,
)
from simlab.engine.simulate.outcomes import ChunkResult, Failure, as_column
from simlab.errors import InputError, suggest
from simlab.rates import unless_all_or_none

if TYPE_CHECKING:
    import pandas as pd

type Derive = Callable[[dict[str, Any], dict[str, Floats]], Mapping[str, Any]]


@dataclass(slots=True, eq=False)
class OutcomeTotals:
    """The moments of one cell's outcomes. `Context.plan` and `Stage.run` document the settings."""

    cell: Cell
    fixed: Mapping[str, Any]
    raw: bool
    keep: bool
    truths: Mapping[str, Truth]
    derive: Derive | None
    bins: Mapping[str, Floats]
    precise: Sequence[str]

    methods: Sequence[str] = ("",)
    replicates: int = 0
    moments: dict[str, Moments] = field(default_factory=dict)
    counts: dict[str, Any] = field(default_factory=dict)
    kept: list[ChunkResult] = field(default_factory=list)

    @property
    def arguments(self) -> dict[str, Any]:
        return {**self.fixed, **self.cell.arguments}

    @property
    def outcomes(self) -> list[str]:
        return [name for name in self.moments if not name.endswith(ENDINGS)]

    def add(self, block: ChunkResult, reference: ChunkResult | None) -> Failure | None:
        """Take the next block. Their fixed order is what makes every total repeat to the bit."""
        self.replicates = block.stop
        draws, found = block.outcomes, None
        if self.raw:
            if self.derive and draws:
                derived = self.derive(self.cell.values, draws)
                draws = draws | {k: as_column(k, v, block.size) for k, v in derived.items()}
            moments = summarise(draws, self.truths, self.arguments)
            found = first_failure(draws, moments, self.truths)
            for name in self.bins.keys() & draws.keys():
                counts = np.histogram(draws[name], self.bins[name])[0]
                self.counts[name] = self.counts.get(name, 0) + counts
        elif self.keep:  # `Context.map`'s arrays, which have any shape.
            moments = {}
        else:
            moments = {name: Moments(*array.tolist()) for name, array in draws.items()}
        if self.keep:
            self.kept.append(block._replace(arrays=draws))
        for name, summary in moments.items():
            self.moments[name] = (
                self.moments[name].joined(summary) if name in self.moments else summary
            )
        if self.moments and (self.truths or self.precise):
            self._check_names()
        return found and block._replace(arrays=draws).failure_at(*found)

    def _check_names(self) -> None:
        for name in (*self.truths, *self.precise):
            if name not in self.moments:
                raise InputError(
                    f"The config names the outcome '{name}', which the function did not return in "
                    f"{describe_cell(self.cell.values)}. {suggest(name, self.outcomes)}"
                )
        arguments = self.arguments
        for (name, truth), other in product(self.truths.items(), self.outcomes):
            if other != name and argument_name(other) == truth.value and truth.value in arguments:
                found = self.moments[other]
                if found.size and not found.low == found.high == arguments[argument_name(other)]:
                    raise InputError(
                        f"truth: '{other}' is both an argument and an outcome with other values, "
                        f"so the true value of '{name}' is unclear. Rename the outcome."
                    )

    def failures(self, method: str) -> int:
        fewest = min((usable(self.moments, name) for name in self.outcomes), default=0)
        return self.replicates - fewest

    def error(self, method: str = "") -> tuple[float, bool]:
        """By default, over all but the outcomes that are true values or intervals' open ends."""
        truths = {truth.value for truth in self.truths.values()} - self.truths.keys()
        names = self.precise or [
            name for name in self.outcomes if name not in truths and name + OPEN not in self.moments
        ]
        found = [self.moments.get(name, NO_DRAWS) for name in names]
        largest = max((each.cautious_mcse() for each in found), default=math.inf)
        return largest, all(each.is_rate for each in found)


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

    def __init__(self, cells: list[OutcomeTotals], goal: float | None) -> None:
        self._cells, self._goal = cells, goal
        self.outcomes = list(dict.fromkeys(name for cell in cells for name in cell.outcomes))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """outcome, mean, sd, mcse, replicates and failures. Means leave the failures out.

        A rate or count that was all 0 or all 1 has Agresti and Coull's error, not one of 0.
        With true values it also has bias, RMSE and coverage. Where a rate has failures, `mean_min`
        and `mean_max`, or `coverage_min` and `coverage_max`, are what it would be had they all been
        0 or all been 1. With a precision goal, `precise` says whether the cell reached it.
        """
        owners, rows = [], []
        for index, cell in enumerate(self._cells):
            for name in self.outcomes:
                if name in cell.moments or not cell.moments:
                    found = cell.moments.get(name, NO_DRAWS)
                    mcse = found.mcse
                    if mcse == 0 and name not in self._not_rates:
                        mcse = unless_all_or_none(mcse, found.mean, found.size)
                    numbers = found.mean, found.sd, mcse
                    if end := cell.moments.get(name + OPEN):
                        numbers = end.mean * math.inf, math.nan, math.nan
                    failures = cell.replicates - usable(cell.moments, name)
                    rows.append((name, *numbers, cell.replicates, failures))
                    owners.append(index)
        names = ("outcome", "mean", "sd", "mcse", "replicates", "failures")
        columns: dict[str, Any] = dict(zip(names, zip(*rows, strict=True), strict=True))
        places = [
            (self._cells[i], name) for i, name in zip(owners, columns["outcome"], strict=True)
        ]
        if any(columns["failures"]):
            columns |= _bounds("mean", places, "")
        if truths := self._cells[0].truths:
            scores = [performance(cell.moments, name) for cell, name in places]
            intervals = any(truth.low for truth in truths.values())
            shown = (key for key in scores[0] if intervals or not key.startswith("coverage"))
            columns |= {key: [score[key] for score in scores] for key in shown}
            columns |= _bounds("coverage", places, COVERED)
        if goal := self._goal:
            columns["precise"] = [cell.error()[0] <= goal for cell, _ in places]
        return self._table(owners, columns)

    @cached_property
    def _not_rates(self) -> set[str]:
        """The measurements, and the numbers that the design sets, such as a sample's size."""
        found = [item for cell in self._cells for item in cell.moments.items() if item[1].size]
        measured = {name for name, each in found if each.is_measurement}
        varied = {name for name, each in found if each.low < each.high}
        return measured | ({name for name, each in found if each.low not in (0, 1)} - varied)

    def outcome(self, name: str) -> pd.DataFrame:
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
    def draws(self) -> pd.DataFrame:
        """replicate, counted from 1, and a column for each outcome."""
        if not self._cells[0].keep:
            raise InputError("The draws were not kept. Pass keep=True.")
        sizes = [cell.replicates for cell in self._cells]
        outcomes = ChunkResult.joined([part for cell in self._cells for part in cell.kept]).arrays
        columns = {"replicate": np.concatenate([np.arange(1, size + 1) for size in sizes])}
        for name in self.outcomes:
            columns[_unused(name, columns)] = outcomes[name]
        return self._table(np.repeat(np.arange(len(sizes)), sizes), columns)

    @cached_property
    def histograms(self) -> pd.DataFrame:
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

    def _table(self, owners: Sequence[int] | Any, columns: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        table = {}
        for axis in self._cells[0].cell.values:
            values = [each.cell.values[axis] for each in self._cells]
            words = any(isinstance(value, str) for value in values)
            column = np.array(list(map(str, values)), dtype=object) if words else np.array(values)
            table[axis] = column[np.asarray(owners, dtype=np.intp)]
        for name, column in columns.items():
            table[_unused(name, table)] = column
        return pd.DataFrame(table, copy=False)


def _unused(name: str, columns: Mapping[str, Any]) -> str:
    return _unused(f"{name}_outcome", columns) if name in columns else name


def _bounds(column: str, places: list[tuple[OutcomeTotals, str]], ending: str) -> dict[str, Any]:
    """The least and the most that each rate would be if its failed replicates were known."""
    found = [cell.moments.get(name + ending, NO_DRAWS) for cell, name in places]
    seen = [
        (name, each.is_rate) for (_, name), each in zip(places, found, strict=True) if each.size
    ]
    rates = {name for name, _ in seen} - {name for name, is_rate in seen if not is_rate}
    least, most = np.full((2, len(places)), np.nan)
    for row, ((cell, name), each) in enumerate(zip(places, found, strict=True)):
        if name in rates:
            events = round(each.mean * each.size) if each.size else 0
            least[row] = events / cell.replicates
            most[row] = (events + cell.replicates - each.size) / cell.replicates
    return {f"{column}_min": least, f"{column}_max": most} if (least < most).any() else {}
