"""The cells of one file or sheet, as typed, before anything is taken for a header."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat, zip_longest
from pathlib import Path

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.errors import InputError
from simlab.tables.formula_escape import unescape
from simlab.tables.read.numerals import INVISIBLE, Notation

MAX_CELLS = 100_000_000
MAX_COLUMNS = 200_000
BLOCK_CELLS = 20_000  # Small enough for the processor's cache.
SEPARATOR = "\x1f"  # For cells that may hold any printable character.
BLANKS = " \t\n\v\f\xa0\u3000" + "".join(map(chr, INVISIBLE))


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows of text. Each is one string, which takes a tenth of the memory of a list of cells."""

    path: Path
    records: list[str]
    lines: Integers
    """Where each record is in the file, from 1."""
    separator: str = SEPARATOR
    reading: Mapping[str, str] = field(default_factory=dict)
    """How the file was opened: its format, and its sheet or its encoding and delimiter."""
    transposed_from: Integers | None = None
    """Once transposed, the line of each column. `lines` then holds column numbers."""

    def __len__(self) -> int:
        return len(self.records)

    @property
    def title(self) -> str:
        """The file and the sheet, for messages."""
        sheet = f", sheet '{self.reading['sheet']}'" if "sheet" in self.reading else ""
        return f"{self.path}{sheet}"

    @property
    def is_text(self) -> bool:
        return self.reading["format"] == "text"

    def place(self, row: int, column: int | None = None) -> str:
        """Where a row or one of its cells is, as the user's editor shows it."""
        line = int(self.lines[row])
        unit = "line" if self.is_text else "row"
        if self.transposed_from is not None:
            if column is None:
                return f"{self.title}, column {line}"
            line, column = int(self.transposed_from[column]), line - 1
            if self.is_text:
                return f"{self.title}, line {line}, cell {column + 1}"
        if column is not None and "sheet" in self.reading:
            return f"{self.title}, row {line} (cell {_letters(column)}{line})"
        return f"{self.title}, {unit} {line}"

    def row(self, row: int) -> list[str]:
        return as_typed(self.records[row].split(self.separator))

    def cell(self, row: int, column: int) -> str:
        return "".join(as_typed(self.records[row].split(self.separator)[column : column + 1]))

    def column(self, column: int) -> list[str]:
        """One column, with empty text for the rows that end before it."""
        if column == 0:
            return as_typed([record.partition(self.separator)[0] for record in self.records])
        rows = map(str.split, self.records, repeat(self.separator), repeat(column + 1))
        return as_typed([row[column] if len(row) > column else "" for row in rows])

    @cached_property
    def widths(self) -> Integers:
        counts = map(str.count, self.records, repeat(self.separator))
        return np.fromiter(counts, dtype=np.intp, count=len(self)) + 1

    def take(self, rows: Sequence[int] | Integers) -> Sheet:
        rows = np.asarray(rows, dtype=np.intp)
        records = list(map(self.records.__getitem__, rows.tolist()))
        return replace(self, records=records, lines=self.lines[rows])

    def below(self, row: int) -> Sheet:
        """That row and all that follow."""
        rest = replace(self, records=self.records[row:], lines=self.lines[row:])
        vars(rest)["widths"] = self.widths[row:]
        return rest

    def spread(self, cells: int) -> list[int]:
        """Evenly spaced rows that hold about so many cells, for decisions that a sample settles."""
        count = min(len(self), max(cells // int(self.widths.max(initial=1)), 12))
        return list(np.linspace(0, len(self) - 1, count).round().astype(int).tolist())

    def without_blank_rows(self) -> Sheet:
        filled = list(map(str.strip, self.records, repeat(self.separator + BLANKS)))
        return self if all(filled) else self.take(np.flatnonzero(list(map(bool, filled))))

    def values(self, notation: Notation) -> Floats:
        """Every cell as a number, NaN or `WORD`. Short rows are filled with NaN."""
        widths = self.widths
        width = int(widths.max(initial=1))
        check_size(self.title, len(self), width)
        values = np.full((len(self), width), np.nan)
        step = BLOCK_CELLS // width + 1
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            cells = notation.values(self.separator.join(self.records[rows]), self.separator)
            if cells.size == values[rows].size:
                values[rows] = cells.reshape(-1, width)
            else:
                values[rows][np.arange(width) < widths[rows, None]] = cells
        return values

    def transposed(self) -> Sheet:
        width = int(self.widths.max())
        check_size(self.title, width, len(self))
        pieces: list[list[str]] = [[] for _ in range(width)]
        for start in range(0, len(self), 64):
            rows = [record.split(self.separator) for record in self.records[start : start + 64]]
            rows[0] += [""] * (width - len(rows[0]))
            for piece, cells in zip(pieces, zip_longest(*rows, fillvalue=""), strict=True):
                piece.append(self.separator.join(cells))
        records = list(map(self.separator.join, pieces))
        turned = replace(
            self, records=records, lines=np.arange(1, width + 1), transposed_from=self.lines
        )
        return turned.without_blank_rows()


def as_typed(cells: Iterable[str]) -> list[str]:
    """Cells without the differences that nobody can see, or simlab's own formula escape."""
    stripped = list(map(str.strip, cells))
    joined = "".join(stripped)
    if not joined.isascii() or "\0" in joined:
        stripped = [unicodedata.normalize("NFC", c.translate(INVISIBLE)).strip() for c in stripped]
    return list(map(unescape, stripped)) if "'" in joined else stripped


def check_size(title: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            f"{title} spans {rows:,} rows and {columns:,} columns. The limits are {MAX_CELLS:,} "
            f"cells and {MAX_COLUMNS:,} columns. Delete stray cells, or split the table."
        )


def _letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
