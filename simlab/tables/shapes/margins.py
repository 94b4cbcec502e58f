"""Tells the labels around a matrix from its numbers, whichever of them the file has."""

import re

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.tables.read.messages import not_a_number
from simlab.tables.read.names import folded
from simlab.tables.table import Table


def label_key(label: str) -> str:
    """R turns the column names `Los Angeles` and `434` into `Los.Angeles` and `X434`."""
    return re.sub(r"^x(?=\d)", "", folded(label)) if any(map(str.isalnum, label)) else label


class Grid:
    """The cells that may be a matrix and its margins, with the column of labels first."""

    def __init__(self, table: Table) -> None:
        numbers, words = table.cell_numbers()
        left = int(np.argmax((words | ~np.isnan(numbers)).any(axis=0)))
        # A PHYLIP file opens with the number of objects.
        counted = numbers[0, left] == len(numbers) - 1 and np.isnan(numbers[0, left + 1 :]).all()
        self.table = table
        self.every_row = np.arange(int(counted and words[1:, left].all()), len(numbers))
        # More rows than this are no single matrix, and these suffice to see it.
        self.rows = self.every_row[: 2 * numbers.shape[1] + 10]
        self.columns = self._labels_first(words, np.arange(left, numbers.shape[1]))
        self.numbers: Floats = numbers.take(self.columns, axis=1)
        self.words: Booleans = words.take(self.columns, axis=1)

    def _labels_first(self, words: Booleans, columns: Integers) -> Integers:
        """Where a column of words names the other columns, drop row numbers and remarks."""
        top, below = int(self.rows[0]), self.rows[1:].tolist()
        worded = columns[words[below].any(axis=0)[columns]]
        if len(below) < 3 or not worded[worded > columns[0]].size:
            return columns
        names = {int(j): label_key(self.table.cell_text(top, int(j))) for j in columns}
        for column in worded[words[below].all(axis=0)[worded]].tolist():
            keys = {label_key(self.table.cell_text(row, column)) for row in below}
            if len(keys) == len(below) and keys <= set(names.values()):
                kept = [j for j in names if names[j] in keys or (j > column and j not in worded)]
                return np.array([column, *(j for j in kept if j != column)])
        return columns

    def text(self, row: int | np.integer, column: int) -> str:
        return self.table.cell_text(int(row), int(self.columns[column]))

    def is_note(self, row: np.integer) -> bool:
        return bool(np.isnan(self.numbers[row]).all() and not self.words[row, 1:].any())

    def header(self) -> list[str]:
        """The first row if it names columns. Numbers do so if they count up or recur as labels."""
        top, below = self.rows[0], self.rows[1:]
        first, down = self.numbers[top], self.numbers[below, 0]
        across = first[1:][~np.isnan(first[1:])]
        if self.words[top, 1:].any():
            is_header = True
        elif not np.isnan(first[0]):  # R gives the row names no header cell.
            is_header = len(first) > 3 and np.array_equal(first[:-1], down) and np.isnan(first[-1])
            is_header |= _counts_up(first[:-1]) and _counts_up(down) and np.isnan(first[-1])
        elif self.words[below, 0].any():
            rising = len(across) == len(below) and (np.diff(across) > 0).all()
            is_header = not self.words[top, 0] or bool(rising)
        else:
            # A bare matrix with an empty diagonal has the same first row and column too.
            diagonal = not np.isnan(np.diag(self.numbers[below, 1:])).all()
            recur = np.array_equal(across, down) and (diagonal or (np.diff(across) > 0).all())
            is_header = bool(self.words[top, 0] or _counts_up(across) or recur)
        cells = [self.text(top, column) for column in range(len(first))] if is_header else []
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def margins(self, header: list[str]) -> tuple[list[str], bool]:
        """The names of the columns of values, and whether a column of labels precedes them."""
        rows = self.rows[bool(header) :]
        down = self.numbers[rows, 0]
        worded = 2 * self.words[rows, 0].sum() > len(rows)
        if not header:
            return [], bool(worded)
        keys = {label_key(self.text(row, 0)) for row in rows}
        overhang = not np.isnan(self.numbers[rows, len(header) :]).all()
        recur = sum(label_key(name) in keys for name in header) > len(rows) / 2
        numbered = _counts_up(down) and len(header) > len(rows)
        if not (worded or overhang or recur or numbered or not header[0]):
            return header, False
        cornerless = header[0] and (overhang or label_key(header[0]) in keys)
        return header if cornerless else header[1:], True

    def refuse_words(self, rows: Integers, first: int) -> None:
        if (words := np.argwhere(self.words[rows, first:])).size:
            row, column = int(rows[words[0, 0]]), int(words[0, 1]) + first
            place = self.table.cell_place(row, int(self.columns[column]))
            raise not_a_number(place, self.text(row, column))


def _counts_up(values: Floats) -> bool:
    return len(values) > 2 and bool((np.diff(values) == 1).all())
