"""The named columns that one sheet holds."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.errors import listed
from simlab.tables.options import ReadOptions
from simlab.tables.read.columns import Column
from simlab.tables.read.layout import Layout, find_layout
from simlab.tables.read.names import folded, plural
from simlab.tables.read.numerals import WORD
from simlab.tables.read.sheet import STORED, TYPED, Sheet
from simlab.tables.read.summaries import find_summaries, label


@dataclass(frozen=True, eq=False)
class Block:
    sheets: list[Sheet]
    """All rows, the title and the header included. A second sheet is a joined one."""
    layout: Layout
    body: Sheet
    """The rows that are samples."""
    columns: list[Column]
    reading: dict[str, Any]
    notes: list[str]
    left_out: list[str]
    """What the file has that is no sample, as in "line 9 (Total)"."""
    doubt: str
    """Why the cells cannot be trusted to stand under their names. A matrix needs no names."""

    @property
    def sheet(self) -> Sheet:
        return self.sheets[0]

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]


def make_block(sheet: Sheet, options: ReadOptions) -> Block:
    layout = find_layout(sheet, options.header_row)
    header, notes = layout.header, list(sheet.notes)
    body = sheet.take(slice(layout.start, None))
    names = [] if header is None else list(layout.names) or _header_cells(sheet, header, body)
    found = find_summaries(body, names, options)
    left_out = [f"{body.where(row)} ({label(body, row)[:30]})" for row in sorted(found.dropped)]
    for reason in dict.fromkeys(found.dropped.values()):
        rows = sorted(row for row in found.dropped if found.dropped[row] == reason)
        more = f", with {len(rows) - 1} more like it" if len(rows) > 1 else ""
        notes.append(f"{body.place(rows[0])} {reason}, and was left out{more}.")
    body = _on_one_scale(body.without(found.dropped), notes)
    used = np.flatnonzero(np.add(body.word_counts, body.number_counts)).tolist()
    if header is None:
        columns = [Column(body, j, f"V{i}") for i, j in enumerate(used, start=1)]
    else:
        columns = _named_columns(body, names, set(used), notes)
    reading = {
        **sheet.reading,
        "decimal": "point" if sheet.notation.mark == "." else "comma",
        "samples_in": "rows" if sheet.turned is None else "columns",
        "header_row": 0 if header is None else sheet.line(header),
        "rows": len(body),
        "columns": len(columns),
    }
    doubt = layout.doubt or _misaligned(body, columns, len(names)) or found.doubt
    return Block([sheet], layout, body, columns, reading, notes + found.notes, left_out, doubt)


def turned(block: Block, options: ReadOptions) -> Block:
    """A block whose samples are the columns of numbers, and whose variables are the rows."""
    sheet, skipped = block.sheet, set(map(folded, options.text_columns))
    first, *rest = own_columns(block)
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
    sheet = replace(sheet.take(np.flatnonzero(rows)), notes=tuple(block.notes))
    new = make_block(sheet.transposed([first.position, *samples]), options)
    columns = [f"{plural('column', len(others))} {listed(others)}"] if others else []
    doubt = block.doubt if block.doubt != block.layout.doubt else ""
    return replace(
        new, left_out=[*block.left_out, *columns, *new.left_out], doubt=doubt or new.doubt
    )


def own_columns(block: Block) -> list[Column]:
    """The columns, less the row numbers that R and pandas put first."""
    first = block.columns[0]
    numbers = np.arange(len(first.values)) + (first.values[0] == 1)
    counts = not first.header and len(block.columns) > 2 and np.array_equal(first.values, numbers)
    return block.columns[1:] if counts and block.columns[1].is_unique else block.columns


def _on_one_scale(body: Sheet, notes: list[str]) -> Sheet:
    """`25%` among numbers such as 0.125 is 0.25. Where that is unclear it is a word."""
    if columns := np.flatnonzero(body.percent.any(axis=0)).tolist():
        body = replace(body, values=body.values.copy())  # The sheet's own stay as they were read.
    for column in columns:
        values, kinds = body.values[:, column], body.percent[:, column]
        plain, typed, stored = (np.isfinite(values) & (kinds == k) for k in (0, TYPED, STORED))
        in_per_cent = np.where(stored, 100 * values, values)
        whole = _whole(in_per_cent[typed | stored], values[plain]) or (1 if stored.any() else 100)
        if (changed := stored if whole == 100 else typed).any():
            own = in_per_cent[changed] / (100 / whole)
            values[changed] = WORD if np.isnan(whole) else own
            among = "per-cent values" if whole == 100 else "fractions"
            notes.append(
                f"{body.place(int(changed.argmax()), column)}: a value with % stands among "
                f"{among}, so 25% is read as {25 if whole == 100 else 0.25} in that column."
            )
    return body


def _whole(in_per_cent: Floats, plain: Floats) -> float:
    """What 100% is among `plain` numbers: 1 or 100. NaN if that is unclear, and 0 without any."""
    if not plain.any() or not in_per_cent.any():
        return 0
    sizes, typical = np.abs(plain), np.median(np.abs(in_per_cent)) / 100
    fits = [whole for whole in (1, 100) if sizes.min() / 3 <= typical * whole <= 2 * sizes.max()]
    return 100 if sizes.max() > 10 else fits[0] if len(fits) == 1 else np.nan


def _named_columns(body: Sheet, names: list[str], used: set[int], notes: list[str]) -> list[Column]:
    """The columns that have a name or a value, less unnamed jottings beyond an empty one."""
    columns = [Column(body, j, " ".join(n.split())) for j, n in enumerate(names) if n or j in used]
    end = max((column.position + 1 for column in columns if column.header), default=0)
    aside = [c for c in columns if c.position > end > 0 and np.isnan(c.values).any()]
    if not aside or end in used:
        return columns
    notes.append(
        f"{body.title}, {aside[0].where} has no name and stands apart, so it was left out."
    )
    return [column for column in columns if column not in aside]


def _header_cells(sheet: Sheet, header: int, body: Sheet) -> list[str]:
    cells = sheet.row(header)
    cells[0] = re.sub(r"^#\s+(?=\S)", "", cells[0])
    if cells[0] == "#" and sheet.reading.get("delimiter") == "space":
        del cells[0]
    # R gives its row names no header cell. Between commas, the extra cell may as well come from a
    # decimal comma, which cannot stand beside decimal points.
    rows = body.sample if body.values.shape[1] > len(cells) else []
    if rows and all(len(row) == len(cells) + 1 for row in rows) and any(row[-1] for row in rows):
        fractions = (np.nan_to_num(body.values[:100], posinf=0) % 1).any()
        counted = (body.values[:, 0] == np.arange(1, len(body) + 1)).all()
        if sheet.reading.get("delimiter") != "comma" or fractions or counted:
            cells.insert(0, "")
    return cells


def _misaligned(body: Sheet, columns: list[Column], length: int) -> str:
    """What is wrong with the first row that has more or fewer cells than the header."""
    if body.turned is not None or not columns:
        return ""
    length = length or columns[-1].position + 1
    wrong = np.flatnonzero(~np.isnan(body.values[:, length:]).all(axis=1))[:1].tolist()
    if last := next((c for c in reversed(columns) if c.holds_numbers), None):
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
