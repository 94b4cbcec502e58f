"""The named columns that one sheet holds."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.tables.options import ReadOptions
from simlab.tables.read.layout import Layout, find_layout
from simlab.tables.read.numerals import OTHER, TWO_READINGS, WORD, Notation, find_mark, tidy
from simlab.tables.read.sheet import Sheet
from simlab.tables.read.summaries import rows_without_samples

# Such as <0.5, 12 kg, 3.1a, 4±1 and (2.5): no numbers, but no labels either.
MEASUREMENT = re.compile(
    r"[<>≤≥~≈$€£¥(] ?=? ?-?[\d.,]+.*|[+-]?\d+[.,]\d+[^\d.,/-].*|[+-]?\d+(?: ?±.*| [^\W\d].{0,5})"
    r"|[\d.,]+-|[+-]?inf(?:inity)?|\d+(?:[kmµ]g|[cmk]m|ml|ppm|°c?|℃|days?|[ксм][гм]|[天克米]|厘米)"
)
MOST_CLASSES = 8
SAMPLE_CELLS = 2000


@dataclass(frozen=True, eq=False)
class Block:
    sheet: Sheet
    """All rows, the title and the header included."""
    sheet_values: Floats
    layout: Layout
    notation: Notation
    body: Sheet
    """The rows that are samples."""
    values: Floats
    names: dict[int, str]
    """The header of each column that is in use, by its position. It may be empty or repeated."""
    notes: list[str] = field(default_factory=list)
    doubt: str = ""
    """Why the cells cannot be trusted to stand under their names. A matrix needs no names."""

    @property
    def reading(self) -> dict[str, Any]:
        header = self.layout.header
        return {
            **self.sheet.reading,
            "decimal": "point" if self.notation.mark == "." else "comma",
            "samples_in": "rows" if self.sheet.transposed_from is None else "columns",
            "header_row": 0 if header is None else int(self.sheet.lines[header]),
            "rows": len(self.body),
            "columns": len(self.names),
        }

    def take(self, rows: Integers) -> Block:
        """The given rows. Row -1 is one of missing values, on line 0."""
        blank = replace(
            self.body, records=[*self.body.records, ""], lines=np.append(self.body.lines, 0)
        )
        values = np.where(rows[:, None] >= 0, self.values[rows], np.nan)
        return replace(self, body=blank.take(rows), values=values)

    def holds_numbers(self, column: int) -> bool:
        """Whether a column is meant as numbers, whatever stray words it holds."""
        numbers, words = int(self._number_counts[column]), int(self.word_counts[column])
        if numbers >= words:
            return numbers > 0
        values = self.values[:, column]
        cells = self.body.column(column) if numbers else self.sample(column)
        others = [tidy(cell) for cell in set(cells) if self.notation.value(cell) == WORD]
        classes = not numbers and len(others) <= min(MOST_CLASSES, len(cells) / 3)
        if classes and not any(map(TWO_READINGS.fullmatch, others)):  # As in <25, 25-35 and >35.
            return False
        near = sum(bool(MEASUREMENT.fullmatch(c) or TWO_READINGS.fullmatch(c)) for c in others)
        found = values[np.isfinite(values)]
        fractions = np.unique(found[found % 1 != 0]).size
        return fractions > 1 or np.unique(found).size + near >= max(len(others) - near, 1)

    def sample(self, column: int) -> list[str]:
        return [row[column] for row in self._sample if len(row) > column]

    @cached_property
    def word_counts(self) -> Integers:
        return _counts(self.values == WORD)

    @cached_property
    def _number_counts(self) -> Integers:
        return len(self.values) - _counts(~np.isfinite(self.values))

    @cached_property
    def _sample(self) -> list[list[str]]:
        return [self.body.row(row) for row in self.body.spread(SAMPLE_CELLS)]


@np.errstate(over="ignore", invalid="ignore")  # Some instruments write 1e308 for "no reading".
def make_block(sheet: Sheet, options: ReadOptions) -> Block:
    notation = _notation(sheet, options)
    values = sheet.values(notation)
    layout = find_layout(sheet, values, options.header_row)
    header = None if layout.header is None else sheet.records[layout.header]
    start = layout.start
    body, body_values = sheet.below(start), values[start:]
    notes = []
    encoding = sheet.reading.get("encoding", "utf")
    if options.encoding is None and not encoding.startswith("utf"):
        notes.append(f"{sheet.title} was read as {encoding}. If names look wrong, give --encoding.")
    if layout.header is not None and start > layout.header + 1:
        notes.append(f"{sheet.place(start - 1)} holds units or further names, and was left out.")
    if dropped := rows_without_samples(body, body_values, header):
        reasons = Counter(dropped.values())
        for reason, count in reasons.items():
            row = min(row for row in dropped if dropped[row] == reason)
            more = f", with {count - 1} more like it" if count > 1 else ""
            notes.append(f"{body.place(row)} {reason}, and was left out{more}.")
        kept = np.delete(np.arange(len(body)), list(dropped))
        body, body_values = body.take(kept), body_values[kept]
    used = _counts(np.isnan(body_values)) < len(body)
    if layout.header is None:
        names = {int(j): f"V{i}" for i, j in enumerate(np.flatnonzero(used), start=1)}
        length = max(names, default=-1) + 1
    else:
        cells = _header_cells(sheet, layout.header, body)
        names = {j: " ".join(name.split()) for j, name in enumerate(cells) if name or used[j]}
        length = len(cells)
        if aside := _beside_the_table(names, body_values):
            where = f"{sheet.title}, column {aside[0] + 1}"
            notes.append(f"{where} has no name and stands beside the table, so it was left out.")
            names = {j: name for j, name in names.items() if j not in aside}
    block = Block(sheet, values, layout, notation, body, body_values, names, notes)
    return replace(block, doubt=layout.doubt or _misaligned(block, length))


def _beside_the_table(names: dict[int, str], values: Floats) -> list[int]:
    """The columns of jottings: unnamed, partly filled, and beyond an empty column."""
    last = max((j for j, name in names.items() if name), default=-1)
    if last < 0 or last + 1 in names:
        return []
    return [j for j in names if j > last and np.isnan(values[:, j]).any()]


def _counts(cells: Booleans) -> Integers:
    """The true cells in each column, quickly where they are few."""
    return np.bincount(np.flatnonzero(cells) % cells.shape[1], minlength=cells.shape[1])


def _notation(sheet: Sheet, options: ReadOptions) -> Notation:
    rows = [
        sheet.records[row].split(sheet.separator, 200)[:200] for row in sheet.spread(SAMPLE_CELLS)
    ]
    # The numbers that a workbook stores say nothing of those that were typed into it as text.
    cells = [cell for row in rows for cell in row if sheet.is_text or "," in cell]
    if options.decimal != "auto":
        mark, settled = "." if options.decimal == "point" else ",", True
    else:
        mark, settled = find_mark(cells, default=_usual_mark(sheet, rows[1:]))
    return Notation(mark, settled, tuple(options.missing_marks), stored_numbers=not sheet.is_text)


def _usual_mark(sheet: Sheet, rows: list[list[str]]) -> str:
    """The decimal mark where no number shows it. `1,234` with the other mark is then refused."""
    delimiter = sheet.reading.get("delimiter", "comma")
    if delimiter == "comma":
        return "."
    marks = set()
    for column in zip_longest(*rows, fillvalue=""):
        cells = [cell.strip() for cell in column]
        found = {match[1] for match in map(TWO_READINGS.fullmatch, cells) if match}
        if found and any(len(cell) == 3 and cell.isdecimal() for cell in cells):
            return OTHER[min(found)]  # Beside 987, 1.234 may well be thousands.
        marks |= found
    # Semicolons are what a spreadsheet falls back on where the comma is the decimal mark.
    return "," if delimiter == "semicolon" and "." not in marks else "."


def _header_cells(sheet: Sheet, header: int, body: Sheet) -> list[str]:
    cells = sheet.row(header)
    cells[0] = re.sub(r"^#\s+(?=\S)", "", cells[0])
    if cells[0] == "#" and sheet.reading.get("delimiter") == "space":
        del cells[0]
    # R gives its row names no header cell. It quotes them, which tells them from the extra cell
    # that a decimal comma makes in a comma-separated row.
    one_more = len(body) and (body.widths == len(cells) + 1).all()
    if one_more and sheet.separator != "," and any(body.column(len(cells))):
        cells.insert(0, "")
    return cells


def _misaligned(block: Block, length: int) -> str:
    """What is wrong with the first row that has more or fewer cells than the header."""
    body, values = block.body, block.values
    widths = body.widths
    needed = 0
    if len(body) and widths.min() < length:
        numeric = [j for j in block.names if j >= widths.min() and block.holds_numbers(j)]
        needed = max(numeric, default=-1) + 1
    wrong = (widths < needed) | ~np.isnan(values[:, length:]).all(axis=1)
    if not wrong.any():
        return ""
    row = int(wrong.argmax())
    remedy = (
        "Put quotes around a cell that holds the delimiter or a decimal comma"
        if widths[row] > length
        else "Mark each missing value with NA"
    )
    return (
        f"{body.place(row)} has {widths[row]} cells, but the table has {length} columns, so its "
        f"values may stand under the wrong names. {remedy}, leave the row out with --skip-lines "
        f"{body.lines[row]}, or correct --delimiter (now {body.reading.get('delimiter')})."
    )
