"""Matches the rows of a second sheet or file to those of the first."""

from dataclasses import replace

import numpy as np

from simlab.errors import InputError
from simlab.tables.read.block import Block
from simlab.tables.read.names import folded
from simlab.tables.table import Table


def joined(main: Block, other: Block, id: str | None) -> Block:
    """`main` with the columns of `other`, less those that only repeat its own."""
    left, right = Table(main), Table(other)
    titles, notes = f"{main.sheet.title} and {other.sheet.title}", main.notes + other.notes
    if keys := _keys(left, right, id):
        rows = _rows(left, keys[0], right, keys[1])
        if -1 in rows:
            first = rows.index(-1)
            notes.append(
                f"{rows.count(-1)} of {len(rows)} rows have no match in {other.sheet.title}. The "
                f"first is '{left.text(keys[0])[first]}' ({main.body.place(first)})."
            )
        if unused := len(right) - len(set(rows) - {-1}):
            notes.append(f"{unused} rows of {other.sheet.title} match no id, and were left out.")
    elif len(left) == len(right):
        rows = list(range(len(left)))
        notes.append(f"{titles} share no id column, so their rows were matched by their order.")
    else:
        raise InputError(
            f"{titles} have {len(left)} and {len(right)} rows, and no id column in common to "
            "match them by. Add one to both, and name it with --id."
        )
    body = other.body.take(index := np.array(rows))
    body.rows[index < 0], body.values[index < 0] = -1, np.nan
    own, columns = {folded(column.header): column for column in main.columns}, list(main.columns)
    for name, column in zip(right.columns, other.columns, strict=True):
        column, twin = replace(column, body=body), own.get(folded(name))
        if name not in keys[1:] and not (twin and (column.text == twin.text).all()):
            columns.append(column)
    key = keys[1] if keys else "order"
    record = {"file": other.sheet.path.name, **other.reading, "matched_by": key}
    return replace(
        main,
        columns=columns,
        notes=notes,
        doubt=main.doubt or other.doubt,
        sheets=[main.sheet, other.sheet],
        reading={**main.reading, "joined": record},
    )


def _keys(left: Table, right: Table, id: str | None) -> tuple[str, ...]:
    """The column to match by in each table: one that both have, else each one's id."""
    namesakes = {folded(name): name for name in left.columns}
    left_id, right_id = left.id_column(), right.id_column()
    if id is not None:
        right_id = right.find(id) if folded(id) in map(folded, right.columns) else right_id
        left_id = namesakes.get(folded(id)) or left_id
        return (left_id, right_id) if left_id and right_id else ()
    # Each file may count its own rows, so any other column of codes is safer than 1, 2, 3.
    serial = [str(row + 1) for row in range(len(right))]
    for name in sorted(right.columns, key=lambda n: (right.text(n) == serial, n != right_id)):
        if twin := namesakes.get(folded(name)):
            codes, cells = set(right.text(name)), left.text(twin)
            fits = len(codes) == len(right) and 2 * sum(c in codes for c in cells) > len(cells)
            if name == right_id or fits:
                return twin, name
    return (left_id, right_id) if left_id and right_id else ()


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
