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

from simlab.arrays import Integers
from simlab.tables.options import ReadOptions
from simlab.tables.parser import parse_csv
from simlab.tables.read.numerals import WORD, Texts, find_notation
from simlab.tables.read.sheet import Rows, Sheet, as_typed, check_size

EDGE_CELLS = 1000
"""About so many cells at each end, where titles and totals stand, are read one by one."""


class Lines:
    """The cells of a file that has one row on each line. Text is made when it is asked for."""

    def __init__(self, data: bytes, delimiter: str) -> None:
        self.data, self.delimiter = data, delimiter
        ends = np.flatnonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))
        self.starts = np.concatenate([[0], ends + 1, [len(data)]])
        self.lines = np.arange(1, count := len(self.starts))
        self.row = lru_cache(maxsize=500)(self._row)
        self.width = len(self.row((count - 1) // 2))
        self.edge = EDGE_CELLS // max(self.width, 1) + 3
        self.middle = slice(self.edge, count - 1 - self.edge)
        self.edges = [*range(self.edge), *range(self.middle.stop, count - 1)]
        self.columns: dict[int, tuple[Integers, Texts]] = {}

    @property
    def widths(self) -> Integers:
        widths = np.full(len(self.lines), self.width)
        widths[self.edges] = [len(self.row(row)) for row in self.edges]
        return widths

    def _row(self, row: int) -> list[str]:
        line = self.data[self.starts[row] : self.starts[row + 1]].decode()
        return next(
            csv.reader([line], delimiter=self.delimiter, skipinitialspace=True, strict=True)
        )

    def parse(self, **options: Any) -> pd.DataFrame:
        stream = io.BytesIO(self.data[self.starts[self.edge] : self.starts[self.middle.stop]])
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return parse_csv(
                stream, sep=self.delimiter, header=None, skipinitialspace=True, **options
            )

    def load(self, frame: pd.DataFrame) -> None:
        """Keep columns of text. Where labels repeat, each is kept and converted once."""
        for column, series in frame.items():
            texts = series.to_numpy()
            repeats = 2 * len(set(sample := texts[:: len(texts) // 500 + 1])) < len(sample)
            codes, texts = pd.factorize(texts) if repeats else (np.arange(len(texts)), texts)
            edges = ["".join(self.row(row)[column : column + 1]) for row in self.edges]
            every = np.empty(len(self.lines), dtype=np.intp)
            every[self.middle], every[self.edges] = codes, len(texts) + np.arange(len(edges))
            self.columns[column] = every, np.array(as_typed(texts.tolist() + edges), dtype=object)

    def parse_text(self, columns: list[int]) -> pd.DataFrame:
        if not columns:
            return pd.DataFrame()
        return self.parse(usecols=columns, dtype=object, na_filter=False)

    def column(self, column: int) -> tuple[Integers, Texts]:
        if column >= self.width:
            self.load(pd.DataFrame({column: ""}, self.lines[self.middle], dtype=object))
        elif column not in self.columns:
            self.load(self.parse_text([column]))
        return self.columns[column]

    def is_regular(self) -> bool:
        """Whether each row was full. pandas pads a short one without a word."""
        span = slice(*self.starts[[self.middle.start, self.middle.stop]])
        found = np.count_nonzero(np.frombuffer(self.data, np.uint8)[span] == ord(self.delimiter))
        wanted = (self.middle.stop - self.edge) * (self.width - 1)
        if found > wanted:  # Some are inside quotes.
            texts = (texts[codes[self.middle]].tolist() for codes, texts in self.columns.values())
            found -= sum("".join(column).count(self.delimiter) for column in texts)
        return bool(found == wanted)


def parse_sheet(
    path: Path, text: str, delimiter: str, reading: Mapping[str, str], options: ReadOptions
) -> Sheet | None:
    if len(text) < 20 * EDGE_CELLS or not delimiter.isascii():
        return None
    try:
        cells = Lines(text.encode(), delimiter)
        if len(cells.lines) <= 3 * cells.edge:
            return None
        check_size(path, len(cells.lines), cells.width)
        spread = np.linspace(cells.edge, cells.middle.stop - 1, cells.edge, dtype=int).tolist()
        sample = [cells.row(row) for row in spread]
        notation = find_notation([row[:200] for row in [[], *sample]], delimiter, options)
        # Labels and levels are wanted as typed, and are no slower to parse so.
        labels = [
            column
            for column, texts in enumerate(zip(*(row[:50] for row in sample), strict=False))
            if notation.value(texts[0]) == WORD
            or (cells.width < 50 and 2 * len(set(texts)) < len(texts))
        ]
        frame = cells.parse(
            dtype=dict.fromkeys(labels, object),
            na_values=dict.fromkeys(set(range(cells.width)) - set(labels), ("", "NA")),
            decimal=notation.mark,
        )
        if frame.shape != (cells.middle.stop - cells.edge, cells.width):
            return None
        numbers = frame.select_dtypes("number")
        cells.load(frame[labels])
        cells.load(cells.parse_text(sorted(set(frame) - {*numbers, *labels})))
        if not cells.is_regular():
            return None
        edges = Rows([cells.row(row) for row in cells.edges], cells.lines[cells.edges])
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError):
        return None
    ends = edges.sheet(path, reading, notation)
    width = ends.values.shape[1]
    check_size(path, *(shape := (len(cells.lines), max(cells.width, width))))
    values, percent = np.full(shape, np.nan, order="F"), np.zeros(shape, dtype=bool, order="F")
    values[cells.middle, numbers.columns] = numbers
    values[values == -np.inf] = WORD
    for mark in notation.missing_numbers:
        values[values == mark] = np.nan
    values[cells.edges, :width], percent[cells.edges, :width] = ends.values, ends.percent
    for column, (codes, texts) in cells.columns.items():
        values[:, column], percent[:, column] = (part[codes] for part in notation.values(texts))
    return Sheet(path, reading, notation, cells, np.arange(len(values)), values, percent)
