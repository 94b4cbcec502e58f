"""Finds a square matrix, a triangle or a stack of them in a table's cells, with any labels."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.errors import InputError, listed
from simlab.tables.read.messages import not_a_number, refuse_extremes
from simlab.tables.read.names import folded
from simlab.tables.read.numerals import WORD
from simlab.tables.table import Table

type Kind = Literal["dissimilarities", "squared-distances", "similarities", "correlations"]


@dataclass(frozen=True, eq=False)
class Proximities:
    """Labelled square matrices, one for each subject."""

    labels: list[str]
    values: Floats
    """(subjects, objects, objects), NaN where the file has no value."""
    layout: str
    """How the file was read, in words."""
    subjects: list[str] = field(default_factory=list)
    weights: Floats | None = None
    kind: Kind | None = None
    """What the file itself calls its values, if it says."""
    labelled: bool = True
    """False if the labels are only row numbers, so that objects match by position."""


def label_key(label: str) -> str:
    """R turns the column names `Los Angeles` and `434` into `Los.Angeles` and `X434`."""
    return re.sub(r"^x(?=\d)", "", folded(label)) if any(map(str.isalnum, label)) else label


class Grid:
    """The cells that may be a matrix and its margins, with the column of labels first."""

    def __init__(self, table: Table) -> None:
        self.cells = table.grid
        words = self.cells.values == WORD
        numbers = np.where(words, np.nan, self.cells.values)
        left = int(np.argmax((words | ~np.isnan(numbers)).any(axis=0)))
        # A PHYLIP file opens with the number of objects.
        counted = numbers[0, left] == len(numbers) - 1 and np.isnan(numbers[0, left + 1 :]).all()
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
        names = {int(j): label_key(self.cells.cell(top, int(j))) for j in columns}
        for column in worded[words[below].all(axis=0)[worded]].tolist():
            keys = {label_key(self.cells.cell(row, column)) for row in below}
            if len(keys) == len(below) and keys <= set(names.values()):
                kept = [j for j in names if names[j] in keys or (j > column and j not in worded)]
                return np.array([column, *(j for j in kept if j != column)])
        return columns

    def text(self, row: int | np.integer, column: int) -> str:
        return self.cells.cell(int(row), int(self.columns[column]))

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
            place = self.cells.cell_place(row, int(self.columns[column]))
            raise not_a_number(place, self.text(row, column))
        columns = self.columns[first:].tolist()
        refuse_extremes(
            self.numbers[rows, first:], lambda i, j: self.cells.cell_place(int(rows[i]), columns[j])
        )


def _counts_up(values: Floats) -> bool:
    return len(values) > 2 and bool((np.diff(values) == 1).all())


def find_matrix(table: Table, *, certain: bool = False) -> Proximities | None:
    """The matrix in `table`, or None. With `certain`, any square of numbers counts as one."""
    if min(table.grid.values.shape) < 2:
        return None
    grid = Grid(table)
    if len(grid.rows) < 2:
        return None
    header = grid.header()
    if header and (stack := _stack(grid, header, grid.every_row[1:])):
        return stack
    names, has_labels = grid.margins(header)
    rows = grid.rows[bool(header) :]
    while names and len(rows) > len(names) and grid.is_note(rows[-1]):
        rows = rows[:-1]
    labels = [grid.text(row, 0) for row in rows] if has_labels else []
    body = grid.numbers[rows, int(has_labels) :]
    present = ~np.isnan(body) | grid.words[rows, int(has_labels) :]
    width = max(len(names), int(np.max(np.flatnonzero(present.any(axis=0)), initial=-1)) + 1)
    if abs(len(rows) - width) > 1 or not width:
        _refuse_partial(table, labels, names)
        return None
    body = np.pad(body, ((0, 0), (0, 1)), constant_values=np.nan)[:, :width]
    found = _arrange(table, _right_aligned(body), labels, names)
    named_alike = bool(labels) and _overlap(labels, names) > len(labels) / 2
    if found is None or not (certain or named_alike or looks_like_matrix(found.values[0])):
        _refuse_partial(table, labels, names)
        return None
    grid.refuse_words(rows, int(has_labels))
    return found


def _overlap(labels: list[str], names: list[str]) -> int:
    return len(set(map(label_key, labels)) & set(map(label_key, names)))


def _refuse_partial(table: Table, labels: list[str], names: list[str]) -> None:
    """Rows and columns that are mostly the same objects are a broken matrix, not variables."""
    if names and _overlap(labels, names) > max(2, len(names) / 2, len(set(labels)) / 2):
        rows, columns = set(map(label_key, labels)), set(map(label_key, names))
        odd = [f"row '{label}'" for label in labels if label_key(label) not in columns]
        odd += [f"column '{name}'" for name in names if label_key(name) not in rows]
        cause = f"Without a match: {listed(odd)}" if odd else "Some labels are repeated"
        raise InputError(
            f"The rows and the columns of {table.path} do not name the same objects, once each. "
            f"{cause}. Give every object one row and one column, or use --layout "
            "variables if the columns are variables."
        )


def _right_aligned(body: Floats) -> Floats:
    """An upper triangle that was typed without the gaps before its rows, put back in place."""
    filled = ~np.isnan(body)
    lengths = np.where(filled.any(axis=1), body.shape[1] - filled[:, ::-1].argmax(axis=1), 0)
    if len(body) < 2 or (np.diff(lengths) != -1).any() or lengths[-1] > 1:
        return body
    width = max(body.shape[1], len(body))
    moved = np.full((len(body), width), np.nan)
    for target, row, length in zip(moved, body, lengths, strict=True):
        target[width - length :] = row[:length]
    return moved


def _arrange(table: Table, body: Floats, labels: list[str], names: list[str]) -> Proximities | None:
    """Put the body in a square. A triangle without its diagonal may lack a row and a column."""
    height, width = body.shape
    rows, columns = list(map(label_key, labels)), list(map(label_key, names))
    lower, upper = _empty_above(body), _empty_above(body.T)
    top = left = 0
    if labels and names:
        if rows != columns and sorted(rows) == sorted(columns) and len(set(rows)) == width:
            position = {key: index for index, key in enumerate(columns)}
            body = body[:, [position[key] for key in rows]]
        elif lower and rows != columns and columns[1:] in (rows, rows[:-1]):
            top, labels = 1, [names[0], *labels]
        elif upper and rows != columns and rows[1:] in (columns, columns[:-1]):
            left, labels = 1, [labels[0], *labels[1 : 1 + width], *names[len(labels) - 1 :]]
        elif upper and rows == columns[:-1]:
            labels = [*labels, names[-1]]
        elif (
            sum(map(str.__eq__, rows, columns, strict=False)) < _overlap(labels, names)
            and rows != columns
        ):
            return None
    elif names:
        top, labels = int(lower and height < len(names)), names
    elif (lower or upper) and height == width and not _has_diagonal(body):
        if labels:
            raise InputError(
                f"{table.path} is a triangle whose rows may or may not end on the diagonal. Add a "
                "first line that names every object, or fill the diagonal in."
            )
        top, left = int(lower), int(upper)
    size = len(labels) or height + top + left
    is_triangle = lower or upper
    if height + top > size or width + left > size or not (is_triangle or height == width == size):
        return None
    matrix = np.full((size, size), np.nan)
    matrix[top : top + height, left : left + width] = body
    shape = "a lower triangle" if lower else "an upper triangle" if upper else "a square matrix"
    diagonal = " without its diagonal" if np.isnan(np.diag(matrix)).all() else ""
    numbered = [str(number) for number in range(1, size + 1)]
    return Proximities(labels or numbered, matrix[None], shape + diagonal, labelled=bool(labels))


def _empty_above(body: Floats) -> bool:
    return all(np.isnan(row[index + 1 :]).all() for index, row in enumerate(body))


def _has_diagonal(triangle: Floats) -> bool:
    """Whether the longest diagonal is empty, zero, or the largest in its rows and columns."""
    diagonal = np.diag(triangle)
    largest = np.fmax(np.fmax.reduce(triangle, axis=0), np.fmax.reduce(triangle, axis=1))
    return not np.nan_to_num(diagonal).any() or bool((diagonal == largest).all())


def looks_like_matrix(square: Floats) -> bool:
    """Half empty, symmetric or with an even diagonal, as a table of variables never is."""
    gaps = np.nan_to_num(np.abs(square - square.T))
    symmetric = gaps <= 0.01 * np.nan_to_num(np.abs(square))
    diagonal = np.diag(square)
    even = np.isnan(diagonal).all() or (diagonal == diagonal[0]).all()
    return bool(symmetric.mean() > 0.9 or even)


def _stack(grid: Grid, header: list[str], below: Integers) -> Proximities | None:
    """Matrices one below another, each row led by its label and perhaps by its subject."""
    last = len(header) - 1
    for first, label_column in ((1, 0), (2, 1), (2, 0)):
        keys = list(map(label_key, header[first:]))
        size = len(keys)
        if size < 3 or [label_key(grid.text(row, label_column)) for row in below[:size]] != keys:
            continue
        repeats = [
            (grid.text(r, 0), grid.text(r, last)) == (header[0], header[last]) for r in below
        ]
        rows = below[~np.array(repeats)]
        if len(rows) <= size or len(rows) % size:
            continue
        if all(label_key(grid.text(r, label_column)) == keys[i % size] for i, r in enumerate(rows)):
            grid.refuse_words(rows, first)
            values = grid.numbers[rows, first : first + size].reshape(-1, size, size)
            subjects = [
                grid.text(row, 1 - label_column) if first == 2 else str(number)
                for number, row in enumerate(rows[::size], start=1)
            ]
            labels = [grid.text(row, label_column) for row in rows[:size]]
            return Proximities(labels, values, f"a stack of {len(values)} matrices", subjects)
    return None
