"""Matches the rows of a second sheet or file to those of the first."""

import re
from dataclasses import replace

import numpy as np

from simlab.errors import InputError
from simlab.tables.read.block import Block
from simlab.tables.read.names import SERIAL_NAME, folded, names_the_design
from simlab.tables.table import Table


def matched(main: Block, other: Block, id: str | None) -> Block:
    """`other` with one row for each of `main`'s, less the columns that only repeat it."""
    left, right = Table([main]), Table([other])
    titles = f"{main.sheet.title} and {other.sheet.title}"
    left_key, right_key = _keys(left, right, id)
    if left_key is None or right_key is None:
        if len(left) != len(right):
            raise InputError(
                f"{titles} have {len(left)} and {len(right)} rows, and no id column in common to "
                "match them by. Add one to both, and name it with --id."
            )
        note = f"{titles} share no id column, so their rows were matched by their order."
        joined = replace(other, notes=[*other.notes, note])
    else:
        rows = _rows(left, left_key, right, right_key)
        joined = other.take(np.array(rows))
        notes = list(other.notes)
        if -1 in rows:
            first = rows.index(-1)
            notes.append(
                f"{rows.count(-1)} of {len(rows)} rows have no match in {other.sheet.title}. The "
                f"first is '{left.text(left_key)[first]}' ({main.body.place(first)})."
            )
        if unused := len(right) - len(set(rows) - {-1}):
            notes.append(f"{unused} rows of {other.sheet.title} match no id, and were left out.")
        position = list(other.names)[right.columns.index(right_key)]
        names = {j: name for j, name in other.names.items() if j != position}
        joined = replace(joined, notes=notes, names=names)
    shared = {folded(column.header): column for column in main.columns}
    own = {
        column.position: column.header
        for column in joined.columns
        if not (twin := shared.get(folded(column.header))) or (column.text != twin.text).any()
    }
    key = "order" if left_key is None or right_key is None else right_key
    sheet = replace(other.sheet, reading={**other.sheet.reading, "matched_by": key})
    return replace(joined, names=own, sheet=sheet)


def _keys(left: Table, right: Table, id: str | None) -> tuple[str | None, str | None]:
    left_names = {folded(name): name for name in left.columns}
    right_names = {folded(name): name for name in right.columns}
    left_id, right_id = _own_id(left), _own_id(right)
    if id is not None:
        if folded(id) not in right_names:
            return left.find(id), right_id
        return left_names.get(folded(id), left_id), right.find(id)
    shared = {
        key: (name, right_names[key]) for key, name in left_names.items() if key in right_names
    }
    # The second table's id first: the first may hold several scans of each sample.
    named = [folded(name) for name in (right_id, left_id) if name is not None]
    keys = next((shared[key] for key in named if key in shared), (left_id, right_id))
    if any(name is None or _counts_rows(name) for name in keys):
        # Each file may count its own rows, so a column of codes that both have is safer.
        for own, other in shared.values():
            if not _counts_rows(own) and _is_key(left.text(own), right.text(other)):
                return own, other
    return keys


def _own_id(table: Table) -> str | None:
    """Years or plot numbers may name the rows, but match only a column of the same name."""
    name = table.id_column()
    if name is not None and names_the_design(name) and all(map(str.isdecimal, table.text(name))):
        return None
    return name


def _counts_rows(name: str) -> bool:
    return bool(SERIAL_NAME.fullmatch(folded(name)) or re.fullmatch(r"column \d+", name))


def _is_key(left: list[str], right: list[str]) -> bool:
    codes = set(right)
    return len(codes) == len(right) and 2 * sum(cell in codes for cell in left) > len(left)


def _rows(left: Table, left_key: str, right: Table, right_key: str) -> list[int]:
    rows: dict[str, int] = {}
    for row, key in enumerate(right.text(right_key)):
        if key and rows.setdefault(key, row) != row:
            raise InputError(
                f"{right.place(row, right_key)}: '{key}' occurs twice, so it cannot be matched. "
                "Keep one row for each id, or name another column with --id."
            )
    # Excel turns 007 into 7 in one file and not in the other. That is safe to undo only where
    # it makes no two ids alike.
    keys = left.text(left_key)
    loose = {_loosely(key): row for key, row in rows.items()}
    if len(loose) < len(rows) or len(set(map(_loosely, keys))) < len(set(keys)):
        loose = {}
    found = [rows[key] if key in rows else loose.get(_loosely(key), -1) for key in keys]
    if max(found) < 0:
        raise InputError(
            f"{left.place(0, left_key)}: neither '{keys[0]}' nor any other id occurs in "
            f"{right.path}, column '{right_key}'. Name the column that both share with --id."
        )
    return found


def _loosely(key: str) -> str:
    return key.lstrip("0") if key.isdecimal() else key.casefold()
