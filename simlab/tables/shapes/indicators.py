"""A table of items and the indicators to rank them on."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.errors import InputError, listed
from simlab.tables.table import Table

__all__ = ["Items", "Missing", "Rows", "read_items", "read_rows"]

type Missing = Literal["stop", "drop", "median"]
# From the rows' values and the columns' names, to the groups' names and their means.
type Average = Callable[[Floats, Sequence[str]], tuple[Sequence[str], Floats]]
MISSING_CODES = (-99, -999, -9999, -99999, -99.9, -999.9)


@dataclass(frozen=True, eq=False)
class Rows:
    ids: list[str]
    values: Floats
    """(ids, columns), with no value missing."""
    measured: Booleans
    """The same shape: False where a median stands in."""
    kept: Integers
    """Which of the table's rows, or of their groups, these are."""
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Items(Rows):
    names: list[str]
    is_cost: list[bool]
    weights: list[float]
    """One for each name, or none if none were given."""


def read_items(
    table: Table,
    *,
    indicators: Sequence[str],
    exclude: Sequence[str],
    cost: Sequence[str],
    weights: Mapping[str, float],
    missing: Missing,
    average: Average | None = None,
) -> Items:
    """Take the items to rank from a table.

    Parameters
    ----------
    table : Table
        A row for each item.
    indicators : sequence of str
        The columns to rank on. If empty, all columns of numbers.
    exclude : sequence of str
        Columns to leave out.
    cost : sequence of str
        The indicators of which less is better. "none" names none.
    weights : mapping of str to float
        A weight for every indicator, or for none.
    missing : {"stop", "drop", "median"}
        What to do with a row that lacks a value.
    average : callable, optional
        As in `read_rows`.

    Returns
    -------
    Items
    """
    excluded = [table.find(name) for name in exclude if name]
    chosen = dict.fromkeys(map(table.find, indicators))
    names = [name for name in chosen or table.variables(exclude=excluded) if name not in excluded]
    costs = {table.find(name) for name in cost if name.lower() != "none" or name in table.columns}
    given = {table.find(name): weight for name, weight in weights.items()}
    if strays := sorted({*costs, *given} - {*names}):
        raise InputError(
            f"'{strays[0]}' has a cost or a weight, but is not among the indicators: "
            f"{listed(names)}. Name it with --indicators, or remove the cost or weight."
        )
    if given and (lacking := [name for name in names if name not in given]):
        raise InputError(f"Give a weight for every indicator. There is none for {listed(lacking)}.")

    rows = read_rows(table, names, missing, average)
    ids, warnings = rows.ids, rows.warnings
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        warnings.append(
            f"Rows that share a name are ranked one by one: {listed(repeated)}. If they are "
            "replicates, name their column with --group."
        )
    elif not (average or table.id_column()) and (labels := _repeated_labels(table, names)):
        warnings.append(
            "No column names the rows, so each was ranked by itself under its number. If they are "
            f"plots of a trial, name the varieties' column with --group: one of {listed(labels)}."
        )
    is_cost = [name in costs for name in names]
    return Items(
        **vars(rows), names=names, is_cost=is_cost, weights=[given[name] for name in names if given]
    )


def _repeated_labels(table: Table, indicators: Sequence[str]) -> list[str]:
    others = (name for name in table.columns if name not in indicators)
    return [name for name in others if 2 < len(set(table.text(name))) <= len(table) / 2]


def read_rows(
    table: Table, names: Sequence[str], missing: Missing, average: Average | None = None
) -> Rows:
    """Take some columns from a table that may have gaps.

    Parameters
    ----------
    table : Table
        A row for each item.
    names : sequence of str
        The columns.
    missing : {"stop", "drop", "median"}
        What to do with a row that lacks a value. No medians are made up for one that lacks all.
    average : callable, optional
        Turns the rows into groups. Only a value that a whole group lacks is then missing.

    Returns
    -------
    Rows
    """
    values = table.matrix(names, allow_missing=True, limits=True)
    _refuse_missing_codes(table, names, values)
    labels, values = average(values, names) if average else (table.ids(), values)
    ids, empty = np.array(labels), np.isnan(values)
    if len(ids) and (void := empty.all(axis=0)).any():
        raise InputError(
            f"{table.path}: '{names[int(void.argmax())]}' has no values. Leave it out."
        )
    if missing == "stop" and empty.any():
        row, column = np.argwhere(empty)[0].tolist()
        name = names[column]
        place = f"{table.path}, '{name}' of {ids[row]}" if average else table.place(row, name)
        raise InputError(
            f"{place}: the value is missing ({empty.sum()} in all). "
            "Fill it in, or use --missing drop or --missing median."
        )
    dropped = empty.any(axis=1) if missing == "drop" else empty.all(axis=1)
    if dropped.all():
        raise InputError(f"{table.path}: no row has a value for each of {listed(names)}.")
    warnings = [f"Left out for missing values: {listed(ids[dropped])}."] if dropped.any() else []
    if not average:
        table.leave_out("missing values", rows=np.flatnonzero(dropped))
    ids, values, empty = ids[~dropped], values[~dropped], empty[~dropped]
    if empty.any():
        values = np.where(empty, np.nanmedian(values, axis=0), values)
        filled = listed(ids[empty.any(axis=1)])
        warnings.append(f"Column medians stand in for the missing values of {filled}.")
    return Rows(ids.tolist(), values, ~empty, np.flatnonzero(~dropped), warnings)


def _refuse_missing_codes(table: Table, names: Sequence[str], values: Floats) -> None:
    """Taken for a value, -999 would be the cleanest water or the lowest cost."""
    coded = np.isin(values, MISSING_CODES)
    coded &= ~((values < 0) & ~coded).any(axis=0)
    if coded.any():
        row, column = np.argwhere(coded)[0].tolist()
        code = f"{values[row, column]:g}"
        raise InputError(
            f"{table.place(row, names[column])}: {code} looks like a code for a missing value, "
            f"since the column has no other negative one. Give --missing-marks {code}, or "
            "correct it."
        )
