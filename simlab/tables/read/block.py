"""The named columns that one sheet holds."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from simlab.arrays import Integers
from simlab.errors import listed
from simlab.tables.options import ReadOptions
from simlab.tables.read.columns import Column
from simlab.tables.read.layout import Layout, find_layout
from simlab.tables.read.names import folded
from simlab.tables.read.numerals import WORD
from simlab.tables.read.sheet import Sheet
from simlab.tables.read.summaries import find_summaries, label


@dataclass(frozen=True, eq=False)
class Block:
    sheet: Sheet
    """All rows, the title and the header included."""
    layout: Layout
    body: Sheet
    """The rows that are samples."""
    names: dict[int, str]
    """The header of each column that is in use, by its position. It may be empty or repeated."""
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The rows below the header that are no samples, as in "line 9 (Total)"."""
    doubt: str = ""
    """Why the cells cannot be trusted to stand under their names. A matrix needs no names."""

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(self.body, position, name) for position, name in self.names.items()]

    @property
    def reading(self) -> dict[str, Any]:
        header, sheet = self.layout.header, self.sheet
        return {
            **sheet.reading,
            "decimal": "point" if sheet.notation.mark == "." else "comma",
            "samples_in": "rows" if sheet.turned is None else "columns",
            "header_row": 0 if header is None else sheet.line(header),
            "rows": len(self.body),
            "columns": len(self.names),
        }

    def take(self, rows: Integers) -> Block:
        """The given rows. Row -1 is one of missing values."""
        body = self.body.take(rows)
        body.rows[rows < 0], body.values[rows < 0] = -1, np.nan
        return replace(self, body=body)


def make_block(sheet: Sheet, options: ReadOptions) -> Block:
    layout = find_layout(sheet, options.header_row)
    header, notes = layout.header, list(sheet.notes)
    body = sheet.take(slice(layout.start, None))
    heading = None if header is None else sheet.take(slice(header, header + 1))
    found = find_summaries(body, heading, set(map(folded, options.as_data)))
    left_out = [f"{body.where(row)} ({label(body, row)[:30]})" for row in sorted(found.dropped)]
    if header is not None and layout.start > header + 1:
        notes.append(f"{sheet.place(header + 1)} holds units or further names, and was left out.")
        left_out.insert(0, f"{sheet.where(header + 1)} (units)")
    for reason in dict.fromkeys(found.dropped.values()):
        rows = sorted(row for row in found.dropped if found.dropped[row] == reason)
        more = f", with {len(rows) - 1} more like it" * (len(rows) > 1)
        notes.append(f"{body.place(rows[0])} {reason}, and was left out{more}.")
    body = _on_one_scale(body.without(found.dropped), notes)

    used = np.asarray(~np.isnan(body.values[:100]).all(axis=0))
    used[~used] = ~np.isnan(body.values[:, ~used]).all(axis=0)
    if header is None:
        names = {int(j): f"V{i}" for i, j in enumerate(np.flatnonzero(used), start=1)}
        length = max(names, default=-1) + 1
    else:
        cells = _header_cells(sheet, header, body)
        names = {j: " ".join(name.split()) for j, name in enumerate(cells) if name or used[j]}
        length = len(cells)
        if aside := _beside_the_table(names, body):
            where = f"{sheet.title}, column {aside[0] + 1}"
            notes.append(f"{where} has no name and stands beside the table, so it was left out.")
            names = {j: name for j, name in names.items() if j not in aside}
    block = Block(sheet, layout, body, names, notes + found.notes, left_out)
    return replace(block, doubt=layout.doubt or _misaligned(block, length) or found.doubt)


def turned(block: Block, options: ReadOptions) -> Block:
    """A block whose samples are the columns of numbers, and whose variables are the rows."""
    sheet, skipped = block.sheet, set(map(folded, options.text_columns))
    first, *rest = named_columns(block)
    samples, others = [], []
    for column in rest:
        name = column.header or f"column {column.position + 1}"
        if column.holds_numbers and folded(name) not in skipped:
            samples.append(column.position)
        elif column.words or len(column.numbers) or column.header:
            others.append(name)
    # The header and the rows that are in use.
    rows = np.isin(sheet.rows, block.body.rows)
    rows[block.layout.top if block.layout.header is None else block.layout.header] = True
    notes = tuple(note for note in block.notes if "named like a statistic" not in note)
    sheet = replace(sheet.take(np.flatnonzero(rows)), notes=notes)
    new = make_block(sheet.transposed([first.position, *samples]), options)
    columns = [f"column{'s' * (len(others) > 1)} {listed(others)}"] if others else []
    doubt = block.doubt if block.doubt != block.layout.doubt else ""
    return replace(
        new, left_out=[*block.left_out, *columns, *new.left_out], doubt=doubt or new.doubt
    )


def named_columns(block: Block) -> list[Column]:
    """The columns, less the row numbers that R and pandas put first."""
    first = block.columns[0]
    numbers = np.arange(len(first.values)) + (first.values[0] == 1)
    counts = not first.header and len(block.names) > 2 and np.array_equal(first.values, numbers)
    return block.columns[1:] if counts and block.columns[1].is_unique else block.columns


def _on_one_scale(body: Sheet, notes: list[str]) -> Sheet:
    """`25%` among numbers such as 0.125 is 0.25. Where that is unclear it is a word."""
    for column in np.flatnonzero(body.percent.any(axis=0)).tolist():
        values = body.values[:, column]
        marked = body.percent[:, column] & np.isfinite(values)
        plain = np.abs(values[np.isfinite(values) & ~marked])
        if not marked.any() or not 0 < plain.max(initial=0) <= 10:
            continue
        typical = np.median(np.abs(values[marked]))
        fits = [s for s in (1, 100) if plain.min() / 3 <= typical / s <= 2 * plain.max()]
        if typical and fits != [1]:
            body = replace(body, values=body.values.copy())
            body.values[marked, column] = values[marked] / 100 if fits == [100] else WORD
            row = int(marked.argmax())
            notes.append(
                f"{body.place(row, column)}: '{body.cell(row, column)}' stands among fractions, "
                "so cells with % in that column are not taken as they stand, but in hundredths."
            )
    return body


def _beside_the_table(names: dict[int, str], body: Sheet) -> list[int]:
    """The columns of jottings: unnamed, partly filled, and beyond an empty column."""
    last = max((j for j, name in names.items() if name), default=-1)
    if last < 0 or last + 1 in names:
        return []
    return [j for j in names if j > last and np.isnan(body.values[:, j]).any()]


def _header_cells(sheet: Sheet, header: int, body: Sheet) -> list[str]:
    cells = sheet.row(header)
    cells[0] = re.sub(r"^#\s+(?=\S)", "", cells[0])
    if cells[0] == "#" and sheet.reading.get("delimiter") == "space":
        del cells[0]
    # R gives its row names no header cell. Between commas, the extra cell may as well come from a
    # decimal comma, which cannot stand beside decimal points.
    rows = [body.row(row) for row in body.spread(20)] if body.values.shape[1] > len(cells) else []
    if rows and all(len(row) == len(cells) + 1 for row in rows) and any(row[-1] for row in rows):
        fractions = (np.nan_to_num(body.values[:100], posinf=0) % 1).any()
        counted = (body.values[:, 0] == np.arange(1, len(body) + 1)).all()
        if sheet.reading.get("delimiter") != "comma" or fractions or counted:
            cells.insert(0, "")
    return cells


def _misaligned(block: Block, length: int) -> str:
    """What is wrong with the first row that has more or fewer cells than the header."""
    body = block.body
    if body.turned is not None or not len(body):
        return ""
    wrong = np.flatnonzero(~np.isnan(body.values[:, length:]).all(axis=1))[:1].tolist()
    if last := next((c for c in reversed(block.columns) if c.holds_numbers), None):
        gaps = np.flatnonzero(np.isnan(last.values))
        wrong += gaps[body.cells.widths[body.rows[gaps]] <= last.position][:1].tolist()
    if not wrong:
        return ""
    width = len(body.row(row := min(wrong)))
    remedy = (
        "Put quotes around a cell that holds the delimiter or a decimal comma"
        if width > length
        else "Mark each missing value with NA"
    )
    return (
        f"{body.place(row)} has {width} cells, but the table has {length} columns, so its values "
        f"may stand under the wrong names. {remedy}, leave the row out with "
        f"{body.option_to_skip(row)}, or correct --delimiter (now {body.reading.get('delimiter')})."
    )
