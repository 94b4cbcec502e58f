"""The cells of one file or sheet, before anything is taken for a header."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simlab.arrays import Floats, Integers
from simlab.errors import InputError
from simlab.tables.read.cells import Cells, Coded, as_texts, as_typed
from simlab.tables.read.names import quoted
from simlab.tables.read.numerals import WORD, Notation

MAX_CELLS = 100_000_000
MAX_COLUMNS = 200_000
TYPED, STORED = 1, 2


@dataclass(frozen=True, eq=False)
class Sheet:
    """Some of a file's rows or, once turned, its columns."""

    path: Path
    reading: Mapping[str, str]
    """How the file was opened: its format, and its sheet or its encoding and delimiter."""
    notation: Notation
    cells: Cells
    rows: Integers
    """Which rows of `cells` these are, or which columns once turned. -1 is an empty row."""
    values: Floats
    """Each cell as a number, NaN or `WORD`."""
    percent: NDArray[np.int8]
    """`TYPED` for a cell such as 25%, and `STORED` for a workbook's 0.25 that is shown so."""
    turned: Integers | None = None
    """Once turned, the row of `cells` that each column was."""
    files: tuple[Path, ...] = ()
    """What was read, if `path` is a folder."""
    notes: tuple[str, ...] = ()
    doubt: str = ""
    """Why the cells cannot be used, if so."""

    @classmethod
    def of(cls, cells: Cells, path: Path, reading: Mapping[str, str], notation: Notation) -> Sheet:
        shape = len(cells.lines), int(cells.widths.max(initial=1))
        check_size(path, *shape)
        values, percent = np.empty(shape, order="F"), np.zeros(shape, np.int8, order="F")
        cells.convert(notation, values, percent.view(bool))
        return cls(path, reading, notation, cells, np.arange(len(values)), values, percent)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def title(self) -> str:
        """The file and the sheet, for messages."""
        sheet = f", sheet '{self.reading['sheet']}'" if "sheet" in self.reading else ""
        return f"{self.path}{sheet}"

    def line(self, row: int) -> int:
        """A row's line in the file or, once turned, its column."""
        index = self.rows[row]
        return int(self.cells.lines[index] if self.turned is None else index + 1)

    def where(self, row: int) -> str:
        """As in "line 7", in the word of the user's editor."""
        unit = "line" if self.reading["format"] == "text" else "row"
        return f"{unit if self.turned is None else 'column'} {self.line(row)}"

    def place(self, row: int, column: int | None = None) -> str:
        if column is not None and self.turned is not None:
            upright = replace(self, rows=self.turned, turned=None)
            cell = "" if "sheet" in self.reading else f", cell {self.line(row)}"
            return upright.place(column, int(self.rows[row])) + cell
        named = column is not None and "sheet" in self.reading
        cell = f" (cell {letters(column or 0)}{self.line(row)})" if named else ""
        return f"{self.title}, {self.where(row)}{cell}"

    def cell_place(self, row: int, column: int) -> str:
        """`place`, where the columns have no names to go by."""
        plain = self.reading["format"] == "text" and self.turned is None
        return self.place(row, column) + (f", cell {column + 1}" if plain else "")

    def option_to_skip(self, row: int) -> str:
        if self.turned is None:
            return f"--skip-lines {self.line(row)}"
        return f"--text-columns {quoted(self.cell(row, 0) or self.where(row))}"

    def row(self, row: int) -> list[str]:
        if self.turned is None:
            return as_typed(self.cells.row(int(self.rows[row])))
        codes, texts = self.cells.column(int(self.rows[row]))
        return list(texts[codes[self.turned]])

    def cell(self, row: int, column: int) -> str:
        row = int(self.rows[row])
        if self.turned is not None:
            row, column = int(self.turned[column]), row
        return "".join(as_typed(self.cells.row(row)[column : column + 1])) if row >= 0 else ""

    def coded(self, column: int) -> Coded:
        if self.turned is None:
            codes, texts = self.cells.column(column)
            codes = codes[self.rows]
        else:
            texts = as_texts(self.cells.row(int(self.turned[column])))
            codes = np.minimum(self.rows, len(texts) - 1)
        codes[self.rows < 0] = len(texts) - 1
        return codes, texts

    def spread(self, count: int) -> list[int]:
        """Evenly spaced rows, for decisions that a sample settles."""
        return list(np.linspace(0, len(self) - 1, min(len(self), count)).astype(int).tolist())

    @cached_property
    def sample(self) -> list[list[str]]:
        return list(map(self.row, self.spread(min(max(2000 // self.values.shape[1], 8), 100))))

    @cached_property
    def number_counts(self) -> list[int]:
        """For each column."""
        return list(np.isfinite(self.values).sum(axis=0).tolist())

    @cached_property
    def word_counts(self) -> list[int]:
        """For each column. One that is full of numbers is not searched."""
        columns = zip(self.values.T, self.number_counts, strict=True)
        return [int((cells == WORD).sum()) if count < len(self) else 0 for cells, count in columns]

    def take(self, rows: Integers | slice) -> Sheet:
        values, percent = self.values[rows], self.percent[rows]
        return replace(self, rows=self.rows[rows], values=values, percent=percent)

    def without(self, rows: Iterable[int]) -> Sheet:
        gone = sorted(rows)
        if not gone or gone[0] + len(gone) == len(self):
            return self.take(slice(len(self) - len(gone)))  # This copies nothing.
        return self.take(np.delete(np.arange(len(self)), gone))

    def without_blank_rows(self) -> Sheet:
        rows = np.flatnonzero(np.isnan(self.values[:, 0]))
        rows = rows[np.isnan(self.values[rows]).all(axis=1)]
        return self.without(row for row in rows.tolist() if not any(self.row(row)))

    def transposed(self, columns: list[int]) -> Sheet:
        """The given columns as rows."""
        values, percent = self.values.T[columns], self.percent.T[columns]
        return replace(
            self, rows=np.array(columns), values=values, percent=percent, turned=self.rows
        )


def check_size(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            f"{path} spans {rows:,} rows and {columns:,} columns. The limits are {MAX_CELLS:,} "
            f"cells and {MAX_COLUMNS:,} columns. Delete stray cells, or split the table."
        )


def letters(column: int) -> str:
    """A column as a spreadsheet names it."""
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)
