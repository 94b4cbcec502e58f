"""The quick way through a long text file: pandas parses all but its first and last lines.

It gives the same sheet as reading cell by cell, or gives up where the rows are irregular.
"""

import csv
import io
import warnings
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simlab.arrays import Integers
from simlab.tables.options import ReadOptions
from simlab.tables.parser import parse_csv
from simlab.tables.read.numerals import WORD, Texts, find_notation
from simlab.tables.read.sheet import Rows, Sheet, as_texts, check_size

EDGE_CELLS = 500
"""About so many cells at each end, where titles and totals stand, are read one by one."""
STEP = 2**18
"""So many bytes stay in the processor's cache."""


class Lines:
    """The cells of a file that has one row on each line. Text is made when it is asked for."""

    def __init__(self, data: bytes, delimiter: str) -> None:
        self.data, self.delimiter = data, delimiter
        ends, self.delimiters = [], 0
        for start in range(0, len(data), STEP):
            part = np.frombuffer(data, np.uint8)[start : start + STEP]
            ends.append(np.flatnonzero(part == ord("\n")) + (start + 1))
            self.delimiters += int(np.count_nonzero(part == ord(delimiter)))
        self.starts = np.concatenate([[0], *ends, [len(data)]])
        self.lines = np.arange(1, len(self.starts) - data.endswith(b"\n"))
        self.row = lru_cache(maxsize=500)(self._row)
        self.width = len(self.row(len(self.lines) // 2))
        edge = EDGE_CELLS // max(self.width, 1) + 3
        self.middle = slice(edge, len(self.lines) - edge)
        self.edges = [*range(edge), *range(self.middle.stop, len(self.lines))]
        self.columns: dict[int, tuple[Integers, Texts]] = {}

    @property
    def widths(self) -> Integers:
        widths = np.full(len(self.lines), self.width)
        widths[self.edges] = [len(self.row(row)) for row in self.edges]
        return widths

    @cached_property
    def sample(self) -> list[list[str]]:
        rows = np.linspace(self.middle.start, self.middle.stop - 1, self.middle.start, dtype=int)
        return list(map(self.row, rows.tolist()))

    def _row(self, row: int) -> list[str]:
        line = self.data[self.starts[row] : self.starts[row + 1]].decode()
        reader = csv.reader([line], delimiter=self.delimiter, skipinitialspace=True, strict=True)
        return next(reader)

    def parse(self, **options: Any) -> pd.DataFrame:
        (stream := io.BytesIO(self.data)).seek(self.starts[self.middle.start])
        options |= {"sep": self.delimiter, "nrows": self.middle.stop - self.middle.start}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return parse_csv(stream, header=None, skipinitialspace=b'"' in self.data, **options)

    def text_type(self, column: int) -> str:
        """How to parse a column as text. Fixed-width bytes spare pandas a search for repeats."""
        texts = ["".join(row[column : column + 1]) for row in self.sample]
        longest = max(len(text.encode()) for text in texts)
        return "object" if 2 * len(set(texts)) < len(texts) else f"S{longest + 8}"

    def keep(self, column: int, cells: NDArray[Any]) -> None:
        """Store a column of text. Where labels repeat, each is stored and converted once."""
        if isinstance(cells[0], bytes):
            letters = np.array(cells, self.text_type(column)).view(np.uint8).reshape(len(cells), -1)
            if letters[:, -1].any() or (letters == ord("\n")).any():  # Some may be cut short.
                return self.load({column: "object"})
            letters[:, -1] = ord("\n")
            texts = letters.tobytes().translate(None, b"\0").decode().split("\n")[:-1]
            codes = np.arange(len(texts))
        else:
            codes, levels = pd.factorize(cells)
            texts = levels.tolist()
        every = np.empty(len(self.lines), dtype=np.intp)
        every[self.middle], every[self.edges] = codes, len(texts) + np.arange(len(self.edges))
        texts += ["".join(self.row(row)[column : column + 1]) for row in self.edges]
        self.columns[column] = every, as_texts(texts)
        return None

    def load(self, types: dict[int, str]) -> None:
        for column, cells in self.parse(usecols=list(types), dtype=types, na_filter=False).items():
            self.keep(column, cells.to_numpy())

    def column(self, column: int) -> tuple[Integers, Texts]:
        if column >= self.width:
            self.keep(column, np.full(len(self.lines[self.middle]), "", dtype=object))
        elif column not in self.columns:
            self.load({column: self.text_type(column)})
        return self.columns[column]

    def is_regular(self) -> bool:
        """Whether each line was one full row. pandas pads a short one without a word."""
        start, stop = self.starts[[self.middle.start, self.middle.stop]]
        found = self.delimiters - (self.data[:start] + self.data[stop:]).count(ord(self.delimiter))
        for codes, texts in self.columns.values() if b'"' in self.data else ():
            if "\n" in (joined := "".join(texts.tolist())):
                return False
            if self.delimiter in joined:
                found -= "".join(texts[codes[self.middle]].tolist()).count(self.delimiter)
        initials = np.frombuffer(self.data, np.uint8)[self.starts[self.middle]]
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
        sample = [row[:200] for row in cells.sample]
        notation = find_notation([[], *sample], delimiter, options)
        # Levels such as 20, 50 and 100 may be wanted as typed, and are no slower to parse so.
        labels = {
            column: cells.text_type(column)
            for column, text in enumerate(sample[0])
            if notation.value(text) == WORD
            or (cells.width < 50 and cells.text_type(column) == "object")
        }
        gaps: Any = ("", "NA")
        if "object" in labels.values():  # NA may be a label. Bytes are never taken for a gap.
            gaps = dict.fromkeys(set(range(cells.width)) - set(labels), gaps)
        frame = cells.parse(dtype=labels, na_values=gaps, decimal=notation.mark)
        if frame.shape != (len(cells.lines[cells.middle]), cells.width):
            return None
        for column in labels:
            cells.keep(column, frame[column].to_numpy())
        numeric = [dtype.kind in "fiu" for dtype in frame.dtypes]
        if failed := [c for c, good in enumerate(numeric) if not good and c not in labels]:
            cells.load(dict.fromkeys(failed, "object"))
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
    for column, series in frame.items():
        own = values[:, column]
        if numeric[column]:
            own[cells.middle] = series.to_numpy()
            own[own == -np.inf] = WORD
            for mark in notation.missing_numbers:
                own[own == mark] = np.nan
        else:
            codes, texts = cells.columns[column]
            own[:], percent[:, column] = (part[codes] for part in notation.values(texts))
    return Sheet(path, reading, notation, cells, np.arange(len(values)), values, percent)
