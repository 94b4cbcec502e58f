"""A file's cells as text, and the way to them that takes any text: Python's own CSV reader."""

import csv
import io
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.errors import InputError
from simlab.tables.formula_escape import unescape
from simlab.tables.read.numerals import INVISIBLE, Notation, Texts, is_number, is_value

type Coded = tuple[Integers, Texts]
"""A column: each row's place in a list from `as_texts`, and that list. A text may recur."""


class QuoteError(InputError):
    """A quotation mark is not closed."""


class Cells(Protocol):
    @property
    def lines(self) -> Integers:
        """Where each row is in the file, from 1."""

    @property
    def widths(self) -> Integers:
        """How many cells each row has."""

    def row(self, row: int) -> list[str]: ...

    def column(self, column: int) -> Coded: ...

    def convert(self, notation: Notation, values: Floats, percent: Booleans) -> None:
        """Write what each cell holds into `values`, and mark those typed as per cent."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Cells that are all in memory: text, or the numbers that a workbook stores."""

    rows: list[list[Any]]
    lines: Integers

    @cached_property
    def widths(self) -> Integers:
        return np.fromiter(map(len, self.rows), np.intp)

    def row(self, row: int) -> list[str]:
        return _as_text(self.rows[row])

    def column(self, column: int) -> Coded:
        texts = [row[column] if column < len(row) else "" for row in self.rows]
        return np.arange(len(texts)), as_texts(_as_text(texts))

    def convert(self, notation: Notation, values: Floats, percent: Booleans) -> None:
        cells = np.full(values.shape, None)
        typed = np.arange(values.shape[1]) < self.widths[:, None]
        cells[typed] = np.fromiter(chain.from_iterable(self.rows), object, self.widths.sum())
        if notation.stored_numbers:
            typed.flat[:] = [type(cell) is str for cell in cells.ravel().tolist()]
        values[~typed] = cells[~typed]
        # Column by column, so that numbers stand beside numbers.
        values.T[typed.T], percent.T[typed.T] = notation.values(cells.T[typed.T].tolist())
        notation.amend(values)


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of a line, or of its start."""
    line = " ".join(line.split()) if delimiter == " " else line.replace("\r", "")
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def split_rows(text: str, delimiter: str, path: Path) -> Rows:
    """The rows of a text, and a blank one or two after them."""
    source = io.StringIO(text + "\n\n", newline=None).readlines()
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    last: list[str] = []
    rows, lines = [], [1]
    try:
        for cells in reader:
            if (line := reader.line_num) > lines[-1]:
                own = source[lines[-1] - 1 : line]
                if line == len(source) or _swallows_rows(own, delimiter, last):
                    raise csv.Error
            rows.append(cells)
            lines.append(line + 1)
            last = cells or last
    except csv.Error:
        raise QuoteError(
            f'{path}, line {lines[-1]}: a quotation mark (") opens a cell and is not closed on '
            "that line, so the rows below would vanish into the cell. Close it or delete it."
        ) from None
    return Rows(rows, np.array(lines[:-1]))


def _swallows_rows(lines: list[str], delimiter: str, before: list[str]) -> bool:
    """Whether two of one row's lines are whole rows, with numbers where the row `before` has."""
    places = {place for place, cell in enumerate(before) if is_number(cell)}

    def is_a_row(line: str) -> bool:
        cells = line.replace('"', "").split(delimiter)
        fits = is_value if places and len(cells) > 1 else is_number
        own = {place for place, cell in enumerate(cells) if fits(cell)}
        as_wide = abs(len(cells) - len(before)) <= 1  # A remark, or R's row name, may be lacking.
        return as_wide and 2 * len(own & (places or own)) > len(places)

    return sum(map(is_a_row, lines[:20])) > 1


def _as_text(cells: list[Any]) -> list[str]:
    return [cell if type(cell) is str else repr(cell).removesuffix(".0") for cell in cells]


def as_typed(cells: list[str]) -> list[str]:
    """Cells without the differences that nobody can see, or simlab's own formula escape."""
    joined = "".join(cells)
    if not joined.isascii() or "\x1a" in joined or "\0" in joined:
        cells = [unicodedata.normalize("NFC", cell.translate(INVISIBLE)) for cell in cells]
    cells = list(map(str.strip, cells))
    return list(map(unescape, cells)) if "'" in joined else cells


def as_texts(cells: list[str]) -> Texts:
    """The cells `as_typed`, and last an empty text for the rows that have no such cell."""
    return np.fromiter(chain(as_typed(cells), [""]), dtype=object, count=len(cells) + 1)
