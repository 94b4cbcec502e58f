"""A table of items and their traits, and the reference sample and standard that go with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.arrays import Floats
from simlab.errors import InputError, listed
from simlab.tables.read.names import folded
from simlab.tables.shapes.blocks import read_blocks
from simlab.tables.table import Table

__all__ = ["TraitTable", "read_reference", "read_target", "read_traits"]

# A column of 0 and 1 that marks no more than one row in this many is a note about those rows.
_RARE = 20
_IF_A_TRAIT = "To keep such a column, list the traits with --traits."


@dataclass(frozen=True, eq=False)
class TraitTable:
    table: Table
    names: list[str]
    values: Floats
    """(rows, names). NaN is a missing value."""
    groups: list[str] | None
    blocks: dict[str, list[str]]
    """The labels in each column whose effects are to be removed."""
    warnings: list[str]

    @cached_property
    def labels(self) -> list[str]:
        """Each row's group, or else its name."""
        return self.groups or self.table.ids()

    @cached_property
    def ids(self) -> list[str]:
        """The groups in order of appearance, or the rows, with a number on names that repeat."""
        counts, seen = Counter(self.labels), Counter[str]()
        if self.groups or len(counts) == len(self.labels):
            return list(counts)
        ids = list(self.labels)
        for row, name in enumerate(self.labels):
            while counts[name] > 1 and ids[row] in counts:
                seen[name] += 1
                ids[row] = f"{name} ({seen[name]})"
        return ids

    def find(self, name: str) -> int | None:
        """The place in `ids` of a name, in any letter case if that leaves no doubt."""
        if name in self.ids:
            return self.ids.index(name)
        wanted = name.strip().casefold()
        alike = [place for place, other in enumerate(self.ids) if other.casefold() == wanted]
        return alike[0] if len(alike) == 1 else None

    def place(self, row: int) -> str:
        number, label = str(row + 1), self.labels[row]
        return f"data row {number}" if label == number else f"data row {number} ({label})"


def read_traits(
    table: Table,
    *,
    group: str | None,
    traits: Sequence[str],
    exclude: Sequence[str],
    block: Sequence[str] = (),
) -> TraitTable:
    """Take the items and their traits from a table.

    Parameters
    ----------
    table : Table
        A row for each item, or for each replicate of one.
    group : str or None
        The column that ties an item's replicates together.
    traits : sequence of str
        The columns to use. If empty, all columns of numbers but codes and flags.
    exclude : sequence of str
        Columns to leave out.
    block : sequence of str
        As `named` in `read_blocks`.

    Returns
    -------
    TraitTable
    """
    groups = table.groups(group) if group else None
    taken = [table.find(name) for name in (group, *exclude) if name]
    names = [name for name in dict.fromkeys(map(table.find, traits)) if name not in taken]
    named = [table.find(name) for name in block if name.casefold() != "none"]
    codes, warnings = [], []
    for name in [] if traits else table.variables([*taken, *named]):
        values = table.numbers(name, allow_missing=True)
        if looks_like_a_code(values, groups):
            codes.append(name)
        elif flagged := _flagged(values):
            table.leave_out("a flag", columns=[name])
            warnings.append(
                f"'{name}' only flags {flagged:,} of the {len(values):,} rows, so it was left out. "
                + _IF_A_TRAIT
            )
        else:
            names.append(name)
    taken += names if traits else []
    blocks, doubts = read_blocks(table, groups, named=block, taken=taken, traits=names, codes=codes)
    names, warnings = [name for name in names if name not in blocks], warnings + doubts
    if codes := [name for name in codes if name not in blocks]:
        table.leave_out("codes", columns=codes)
        warnings.append(
            f"Left out, for counting like a row, group or replicate number: {listed(codes)}. "
            + _IF_A_TRAIT
        )
    if not names:
        raise InputError(
            f"{table.path} has no column of numbers to score. Name some with --traits."
        )
    values = table.matrix(names, allow_missing=True)
    data = TraitTable(table, names, values, groups, blocks, warnings)
    if not groups and data.ids != data.labels:
        column = table.id_column()
        warnings.append(
            f"Names repeat in '{column}', and each row was scored by itself. If they are "
            f"replicates, add --group '{column}': scored apart, they make the intervals too narrow."
        )
    return data


def read_reference(
    table: Table, names: list[str], *, group: str | None, block: Sequence[str] = ()
) -> TraitTable:
    """Take a further sample of the same traits from a table.

    Parameters
    ----------
    table : Table
        The sample, with its columns in any order.
    names : list of str
        The traits, all of which it must have.
    group : str or None
        The column that ties replicates together, if the table has it.
    block : sequence of str
        As `named` in `read_blocks`, if the table has them.

    Returns
    -------
    TraitTable
    """
    values = _every_trait(table, names)
    if not group:
        return TraitTable(table, names, values, None, {}, [])
    if folded(group) in (present := {"none", *map(folded, table.columns)}):
        groups, taken = table.groups(group), list(map(table.find, [group, *names]))
        named = [name for name in block if folded(name) in present]
        found = read_blocks(table, groups, named=named, taken=taken, traits=names)
        return TraitTable(table, names, values, groups, *found)
    warning = (
        f"The reference has no column '{group}', so each of its rows was taken to be like one "
        "group's mean."
    )
    return TraitTable(table, names, values, None, {}, [warning])


def read_target(table: Table, names: list[str]) -> Floats:
    """Take the standard to score against from a table.

    Parameters
    ----------
    table : Table
        A row under the traits' names, replicates of that row, or a list of trait and value.
    names : list of str
        The traits.

    Returns
    -------
    ndarray of shape (traits,)
        NaN where the standard leaves a trait blank.
    """
    if len(table.columns) == 2:
        places = {folded(name): row for row, name in enumerate(table.text(table.columns[0]))}
        rows = [places.get(folded(name), -1) for name in names]
        if max(rows) >= 0:
            if min(rows) < 0:
                raise InputError(
                    f"{table.path} does not list the trait '{names[rows.index(-1)]}'. Add it; a "
                    "blank value leaves it out of the scores."
                )
            return table.numbers(table.columns[1], allow_missing=True)[rows]
    values = _every_trait(table, names)
    if len(values) > 1 and not (table.id_column() and len(set(table.ids())) == 1):
        raise InputError(
            f"{table.path} has {len(values)} rows, and a standard is one. Keep one row or, to "
            "average replicates, give them all the same name in a column called id."
        )
    return np.asarray(pd.DataFrame(values).mean())


def _every_trait(table: Table, names: list[str]) -> Floats:
    try:
        found = [table.find(name) for name in names]
    except InputError as error:
        raise InputError(f"{error} It needs every trait; --exclude leaves one out.") from None
    return table.matrix(found, allow_missing=True)


def _flagged(values: Floats) -> int:
    """How many rows a column marks, if it is only a note about a few."""
    marked = int(np.count_nonzero(values == 1))
    is_flag = marked * _RARE <= len(values) and np.isin(np.nan_to_num(values), (0, 1)).all()
    return marked if is_flag else 0


def looks_like_a_code(values: Floats, groups: Sequence[Any] | None = None) -> bool:
    """Whether a column numbers the rows, the groups, or the replicates within groups."""
    if len(values) < 6 or not (values == np.rint(values)).all():
        return False
    steps = np.diff(values)
    restarts = (values[1:] == values[0]) & (steps < 0)
    in_cycles = values[0] in (0, 1) and ((steps == 1) | restarts).all()
    blocks = np.diff(np.flatnonzero(steps), prepend=-1, append=len(steps))
    in_blocks = np.isin(steps, (0, 1)).all() and len(blocks) > 1 and np.ptp(blocks) == 0
    levels = np.unique(values)
    if in_cycles or in_blocks:
        return True
    if len(levels) < 2 or np.ptp(levels) >= len(levels):
        return False
    # What remains has no gap between its whole numbers, and may be a code in a shuffled table.
    membership = np.arange(len(values)) if groups is None else np.unique_inverse(groups)[1]
    sizes = np.bincount(membership)
    combinations = len(np.unique(membership * len(levels) + values - levels[0]))
    of_groups = combinations == len(levels) == len(sizes) >= 10
    of_replicates = combinations == len(values) and len(levels) == sizes.max()
    return bool(of_groups or (of_replicates and levels[0] in (0, 1)))
