"""Sorts a table of estimates into conditions and methods, and pairs their replicates."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.errors import InputError, listed, suggest
from simlab.frames import Frame
from simlab.performance.conditions import likely_conditions
from simlab.performance.measures import Outputs


class Groups:
    """The table's rows, sorted by condition, method and replicate."""

    def __init__(
        self, table: Frame, keys: Mapping[str, str], replicate: str | None, doubtful: list[str]
    ) -> None:
        """`doubtful` are the columns that may be conditions that were not named."""
        self._named = replicate is not None
        self.names = [name for name in keys if name not in ("method", "estimand")]
        self._method = len(self.names)
        self.names += ["method", "estimand"] if "estimand" in keys else ["method"]
        group, levels = np.zeros(len(table), dtype=np.int64), []
        for name in self.names:
            codes, values = (
                _levels(table, keys[name]) if name in keys else (group * 0, ["estimate"])
            )
            if name == "method":
                self.methods = values = list(map(str, values))
            levels.append((codes, values))
            if group.max() >= 2**62 // len(values):
                group = np.unique(group, return_inverse=True)[1]
            group = group * len(values) + codes
        self._ids, labels = _levels(table, replicate) if replicate else (group * 0, [])
        self._labels = np.array(labels)
        self.order = np.lexsort((self._ids, group))
        group, self._ids = group[self.order], self._ids[self.order]
        self._same = group[1:] == group[:-1]
        edges = [0, *(np.flatnonzero(~self._same) + 1).tolist(), len(table)]
        self.rows = {
            tuple(values[codes[self.order[start]]] for codes, values in levels): slice(start, stop)
            for start, stop in pairwise(edges)
        }
        self._refuse_pooling(table, doubtful)
        if replicate and (twice := self._same & (self._ids[1:] == self._ids[:-1])).any():
            first, second = self.order[twice.argmax() :][:2]
            raise InputError(
                f"Rows {first + 1} and {second + 1} of the data are both {replicate} "
                f"{table[replicate].iloc[first]} of one method and condition. If a column tells "
                "them apart, name it with `by`."
            )

    def labels(self, rows: slice) -> Any:
        return self._labels[self._ids[rows]] if self._named else None

    def choose_reference(self, given: object) -> str | None:
        """The given method, or else the first, if the others can be paired with it."""
        if given is not None and str(given) not in self.methods:
            raise InputError(f"There is no method '{given}'. {suggest(str(given), self.methods)}")
        if not self._named and self._uneven():
            if given is None:
                return None
            raise InputError(
                "The methods have different numbers of rows, so they cannot be paired by order. "
                "Say which column names the replicate."
            )
        return None if len(self.methods) == 1 else self.methods[0] if given is None else str(given)

    def paired(
        self, key: tuple[Any, ...], reference: str | None, own: dict[str, Floats], outputs: Outputs
    ) -> dict[str, Floats] | None:
        """The reference's outputs on the replicates of the group `key`."""
        theirs = self.rows.get((*key[: self._method], reference, *key[self._method + 1 :]))
        if theirs is None or theirs == self.rows[key]:
            return theirs and own
        ours, ids = self._ids[self.rows[key]], self._ids[theirs]
        if np.array_equal(ours, ids):
            return {role: values[theirs] for role, values in outputs.items()}
        at = np.searchsorted(ids, ours).clip(max=len(ids) - 1)
        return {
            role: np.where(ids[at] == ours, values[theirs][at], np.nan)
            for role, values in outputs.items()
        }

    def doubts(self) -> Iterator[str]:
        if short := self._uneven():
            yield (
                f"{listed(short)}: fewer rows than another method has in the same condition. "
                "Absent rows do not count as failures; rows with a missing estimate do."
            )

    def _uneven(self) -> list[str]:
        """The methods that somewhere have fewer rows than another."""
        sizes: dict[tuple[Any, ...], dict[str, int]] = {}
        for key, rows in self.rows.items():
            condition = key[: self._method] + key[self._method + 1 :]
            sizes.setdefault(condition, {})[key[self._method]] = rows.stop - rows.start
        short = (m for each in sizes.values() for m in each if each[m] < max(each.values()))
        return list(dict.fromkeys(short))

    def _refuse_pooling(self, table: Frame, doubtful: list[str]) -> None:
        largest = max(self.rows.values(), key=lambda rows: rows.stop - rows.start)
        if names := likely_conditions(table[doubtful].take(np.sort(self.order[largest]))):
            raise InputError(
                f"Rows that differ in {listed(names)} would be pooled, though they look like "
                "different conditions. Name each such column with `by` to keep them apart, or with "
                "`pool` if it is no condition of the study."
            )


def _levels(table: Frame, name: str) -> tuple[Integers, list[Any]]:
    """Numbers in ascending order, and anything else in the table's own."""
    codes, values = table[name].factorize(sort=table[name].dtype.kind in "iuf")
    if codes.min() < 0:
        raise InputError(f"Row {codes.argmin() + 1} of the data has no {name}. Fill it in.")
    return codes, values.tolist()
