"""A table of items and the indicators to rank them on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError, listed
from simlab.tables.table import Table

__all__ = ["Items", "Missing", "read_items"]

Missing: TypeAlias = Literal["stop", "drop", "median"]


@dataclass(frozen=True, eq=False)
class Items:
    ids: list[str]
    names: list[str]
    values: Floats
    """(ids, names), with no value missing."""
    is_cost: list[bool]
    weights: list[float]
    """One for each name, or none if none were given."""
    warnings: list[str]


def read_items(
    table: Table,
    *,
    indicators: Sequence[str],
    exclude: Sequence[str],
    cost: Sequence[str],
    weights: Mapping[str, float],
    missing: Missing,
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
        The indicators of which less is better.
    weights : mapping of str to float
        A weight for every indicator, or for none.
    missing : {"stop", "drop", "median"}
        What to do with a row that lacks a value.

    Returns
    -------
    Items
    """
    excluded = [table.find(name) for name in (*exclude, table.id_column()) if name]
    chosen = dict.fromkeys(map(table.find, indicators))
    names = [name for name in chosen or table.variables(exclude=excluded) if name not in excluded]
    costs = set(map(table.find, cost))
    given = {table.find(name): weight for name, weight in weights.items()}
    if strays := sorted({*costs, *given} - {*names}):
        raise InputError(
            f"'{strays[0]}' has a cost or a weight, but is not among the indicators: "
            f"{listed(names)}. Name it with --indicators, or remove the cost or weight."
        )
    if given and (lacking := [name for name in names if name not in given]):
        raise InputError(f"Give a weight for every indicator. There is none for {listed(lacking)}.")

    ids, values, warnings = _complete(table, names, missing)
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        warnings.append(f"Rows that share a name are ranked one by one: {listed(repeated)}.")
    unused = [name for name in table.columns if name not in {*names, *excluded}]
    if not chosen and (blank := [name for name in unused if not any(table.text(name))]):
        warnings.append(f"Empty, and so not ranked on: {listed(blank)}.")
    if not chosen and (codes := [name for name in unused if _is_number(table, name)]):
        warnings.append(
            f"Named like labels, and so not ranked on: {listed(codes)}. --indicators can name them."
        )
    is_cost = [name in costs for name in names]
    return Items(ids, names, values, is_cost, [given[name] for name in names if given], warnings)


def _is_number(table: Table, name: str) -> bool:
    first = next(filter(None, table.text(name)), None)
    return first is not None and table.parse(first) is not None


def _complete(
    table: Table, names: list[str], missing: Missing
) -> tuple[list[str], Floats, list[str]]:
    ids, values = np.array(table.ids()), table.matrix(names, allow_missing=True)
    empty = np.isnan(values)
    if not empty.any():
        return ids.tolist(), values, []
    if (void := empty.all(axis=0)).any():
        raise InputError(f"{table.path}: '{names[void.argmax()]}' has no values. Leave it out.")
    lacks = empty.any(axis=1)
    if missing == "drop":
        dropped = f"Left out for missing values: {listed(ids[lacks])}."
        return ids[~lacks].tolist(), values[~lacks], [dropped]
    if missing == "median":
        filled = f"Column medians stand in for the missing values of {listed(ids[lacks])}."
        return ids.tolist(), np.where(empty, np.nanmedian(values, axis=0), values), [filled]
    row, column = np.argwhere(empty)[0]
    raise InputError(
        f"{table.place(row, names[column])}: the value is missing ({empty.sum()} in all). "
        "Fill it in, or use --missing drop or --missing median."
    )
