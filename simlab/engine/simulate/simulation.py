"""A finished stage as tidy tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simlab.engine.simulate.cells import Cell, Tally, stack
from simlab.engine.simulate.moments import Moments, performance
from simlab.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd


class Simulation:
    """Every table starts with the grid's axes, and lists the cells in the grid's order."""

    def __init__(self, cells: list[Cell], tally: Tally) -> None:
        self._cells, self._tally = cells, tally
        self.outcomes = list(dict.fromkeys(name for cell in cells for name in cell.outcomes))

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """outcome, mean, sd, mcse, replicates and failures. Means leave the failures out.

        With true values it also has bias, RMSE and coverage. With a precision goal, `precise` says
        whether the cell reached it.
        """
        tally, owners, rows = self._tally, [], []
        for index, cell in enumerate(self._cells):
            for name in self.outcomes:
                if name in cell.moments or not cell.moments:
                    found = cell.moments.get(name) or Moments()
                    failures = cell.position - int(found.size)
                    rows.append((name, found.mean, found.sd, found.mcse, cell.position, failures))
                    owners.append(index)
        names = ("outcome", "mean", "sd", "mcse", "replicates", "failures")
        columns: dict[str, Any] = dict(zip(names, zip(*rows, strict=True), strict=True))
        if truths := tally.recipe.truths:
            scores = [
                performance(self._cells[index].moments, name)
                for index, name in zip(owners, columns["outcome"], strict=True)
            ]
            intervals = any(truth.low for truth in truths.values())
            shown = (key for key in scores[0] if intervals or not key.startswith("coverage"))
            columns |= {key: [score[key] for score in scores] for key in shown}
        if tally.precision:
            goal = tally.precision.mcse
            columns["precise"] = [self._cells[index].error(tally) <= goal for index in owners]
        return self._table(owners, columns)

    def outcome(self, name: str) -> "pd.DataFrame":
        """The summary's rows for one outcome."""
        if name not in self.outcomes:
            raise InputError(f"There is no outcome '{name}'. {suggest(name, self.outcomes)}")
        rows = self.summary[self.summary["outcome"] == name]
        return rows.drop(columns="outcome").reset_index(drop=True)

    @cached_property
    def draws(self) -> "pd.DataFrame":
        """replicate, counted from 1, and a column for each outcome."""
        if not self._tally.keep:
            raise InputError("The draws were not kept. Pass keep=True.")
        sizes = [cell.position for cell in self._cells]
        outcomes = stack([part for cell in self._cells for part in cell.kept])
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
            for name, edges in self._tally.bins.items():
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
