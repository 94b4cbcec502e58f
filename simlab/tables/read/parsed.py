"""The quick way through a long text file: pandas parses all but its first and last lines.

It gives the same sheet as reading cell by cell, or gives up where the rows are irregular.
"""

import csv
import io
import warnings
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simlab.arrays import Integers
from simlab.tables.options import ReadOptions
from simlab.tables.parser import parse_csv
from simlab.tables.read.numerals import Texts, find_notation
from simlab.tables.read.sheet import Rows, Sheet, as_texts, check_size

EDGE_CELLS = 500
"""About so many cells at each end, where titles and totals stand, are read one by one."""
STEP = 2**18
"""So many bytes stay in the processor's cache."""


class Lines:
    """The cells of a file that has one row on each line. Text is made when it is asked for."""

    def __init__(self, data: bytes, delimiter: str) -> None:
        self.data, self.delimiter = data, delimiter
        self.bytes = np.frombuffer(data, np.uint8)
        parts = {start: self.bytes[start : start + STEP] for start in range(0, len(data), STEP)}
        ends = [np.flatnonzero(part == ord("\n")) + start + 1 for start, part in parts.items()]
        self.delimiters = sum(np.count_nonzero(part == ord(delimiter)) for part in parts.values())
        self.starts = np.concatenate([[0], *ends, [len(data)]])
        self.lines = np.arange(1, len(self.starts) - data.endswith(b"\n"))
        self.row = lru_cache(maxsize=500)(self._row)
        self.width = len(self.row(len(self.lines) // 2))
        edge = EDGE_CELLS // max(self.width, 1) + 3
        self.middle = slice(edge, len(self.lines) - edge)
        self.edges = [*range(edge), *range(self.middle.stop, len(self.lines))]
        self.columns: dict[int, tuple[Integers, Texts]] = {}
        self.numbers: dict[int, NDArray[Any]] = {}

    @property
    def widths(self) -> Integers:
        widths = np.full(len(self.lines), self.width)
        widths[self.edges] = [len(self.row(row)) for row in self.edges]
        return widths

    def _row(self, row: int) -> list[str]:
        line = self.data[self.starts[row] : self.starts[row + 1]].decode()
        reader = csv.reader([line], delimiter=self.delimiter, skipinitialspace=True, strict=True)
        return next(reader)

    def parse(self, **options: Any) -> pd.DataFrame:
        (stream := io.BytesIO(self.data)).seek(self.starts[self.middle.start])
        options |= {"sep": self.delimiter, "nrows": self.middle.stop - self.middle.start}
        # Parsing in pieces saves memory, but pandas then joins the pieces of each column.
        options["low_memory"] = self.width < 200 or len(self.data) > 2**26
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return parse_csv(stream, header=None, skipinitialspace=b'"' in self.data, **options)

    def sort_out(self, frame: pd.DataFrame) -> None:
        """Keep each column as the numbers that pandas made of it, or else as text."""
        changed = []
        for column, cells in frame.items():
            if cells.dtype.kind in "fiu":
                self.numbers[column] = cells.to_numpy()
            elif pd.api.types.is_string_dtype(cells) and not cells.hasnans:
                self._keep(column, cells)
            else:  # As NA and TRUE are.
                changed.append(column)
        if changed:
            self._load(changed)

    def _load(self, columns: list[int]) -> None:
        for column, cells in self.parse(usecols=columns, dtype=object, na_filter=False).items():
            self._keep(column, cells)

    def _keep(self, column: int, cells: pd.Series) -> None:
        """Store a column of text. Where labels repeat, each is stored and converted once."""
        repeats = cells[:1000].nunique() < 500
        codes, levels = pd.factorize(cells) if repeats else (np.arange(len(cells)), cells)
        every = np.empty(len(self.lines), dtype=np.intp)
        every[self.middle], every[self.edges] = codes, len(levels) + np.arange(len(self.edges))
        texts = np.asarray(levels).tolist()
        texts = list(map(repr, texts)) if cells.dtype.kind == "i" else texts
        texts += ["".join(self.row(row)[column : column + 1]) for row in self.edges]
        self.columns[column] = every, as_texts(texts)

    def column(self, column: int) -> tuple[Integers, Texts]:
        if column in self.columns:
            return self.columns[column]
        if column >= self.width:
            self._keep(column, pd.Series("", self.lines[self.middle]))
        elif column == 0 and self._starts_with_row_numbers():
            self._keep(0, pd.Series(self.numbers[0]))
        else:
            self._load([column])
        return self.columns[column]

    def _starts_with_row_numbers(self) -> bool:
        """Whether each line starts with an integer as Python prints it, as R's row names do."""
        starts = self.starts[self.middle]
        initials = self.bytes[starts + (self.bytes[starts] == ord('"'))]
        return self.numbers[0].dtype.kind == "i" and bool(np.isin(initials, [*b"123456789"]).all())

    def is_regular(self) -> bool:
        """Whether each line was one full row. pandas pads a short one without a word."""
        start, stop = self.starts[[self.middle.start, self.middle.stop]]
        found = self.delimiters - (self.data[:start] + self.data[stop:]).count(ord(self.delimiter))
        for codes, texts in self.columns.values() if b'"' in self.data else ():
            if "\n" in (joined := "".join(texts.tolist())):
                return False
            if self.delimiter in joined:
                found -= "".join(texts[codes[self.middle]].tolist()).count(self.delimiter)
        initials = self.bytes[self.starts[self.middle]]
        filled = np.count_nonzero((initials != ord("\n")) & (initials != ord("\r")))
        return bool(found == filled * (self.width - 1))


def parse_sheet(
    path: Path, data: bytes, delimiter: str, reading: Mapping[str, str], options: ReadOptions
) -> Sheet | None:
    if len(data) < 40 * EDGE_CELLS or not delimiter.isascii():
        return None
    try:
        cells = Lines(data, delimiter)
        if len(cells.lines) <= 3 * cells.middle.start:
            return None
        check_size(path, len(cells.lines), cells.width)
        rows = np.linspace(cells.middle.start, cells.middle.stop - 1, cells.middle.start, dtype=int)
        notation = find_notation([[], *(cells.row(row) for row in rows)], delimiter, options)
        if notation.mark == delimiter:  # `is_regular` could not count the delimiters.
            return None
        frame = cells.parse(na_values=("", "NA"), decimal=notation.mark)
        if frame.shape != (len(cells.lines[cells.middle]), cells.width):
            return None
        cells.sort_out(frame)
        if not cells.is_regular():
            return None
        edges = Rows([cells.row(row) for row in cells.edges], cells.lines[cells.edges])
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError):
        return None
    ends = edges.sheet(path, reading, notation)
    width = ends.values.shape[1]
    check_size(path, *(shape := (len(cells.lines), max(cells.width, width))))
    values, percent = np.empty(shape, order="F"), np.zeros(shape, dtype=bool, order="F")
    values[:, cells.width :] = values[cells.edges] = np.nan
    values[cells.edges, :width], percent[cells.edges, :width] = ends.values, ends.percent
    for column, parsed in cells.numbers.items():
        values[cells.middle, column] = parsed
    for column, (codes, texts) in cells.columns.items():
        values[:, column], percent[:, column] = (part[codes] for part in notation.values(texts))
    notation.settle(values)
    return Sheet(path, reading, notation, cells, np.arange(len(values)), values, percent)
