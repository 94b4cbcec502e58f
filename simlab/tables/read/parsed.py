"""The quick way through a long text file: pandas parses it in pieces, several at a time.

The first and last lines, where titles and totals stand, are read cell by cell. So is any piece
whose rows differ in length. Both ways give the same cells.
"""

import io
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, pairwise, starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.arrays import Booleans, Floats, Integers
from simlab.tables.options import ReadOptions
from simlab.tables.parser import parse_csv
from simlab.tables.read.cells import Coded, QuoteError, Rows, as_texts, split_line, split_rows
from simlab.tables.read.numerals import SAMPLE, WORD, Notation, find_notation
from simlab.tables.read.sheet import Sheet

EDGE_CELLS = 500
"""About so many cells at each end are read one by one."""
PIECE_BYTES, PIECE_ROWS = 2**22, 2000
"""The least that repays a call of pandas, which costs time for each column."""
THREADS = min(os.cpu_count() or 1, 4)


class IrregularError(Exception):
    """The lines are not one row each, of the width that was expected."""


class Lines:
    """A file's bytes, and where each line starts."""

    def __init__(self, path: Path, data: memoryview, delimiter: str) -> None:
        self.path, self.data, self.delimiter = path, data, delimiter
        signs, step = np.frombuffer(data, np.uint8)[:-1], 2**18  # So many stay in the cache.
        ends = (np.flatnonzero(signs[s : s + step] == 10) + s for s in range(0, len(data), step))
        self.starts = np.concatenate([[-1], *ends, [len(signs)]]) + 1

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, span: slice) -> memoryview:
        return self.data[self.starts[span.start] : self.starts[span.stop]]

    def rows(self, span: slice) -> Rows:
        found = split_rows(str(self[span], "utf-8"), self.delimiter, self.path)
        count = span.stop - span.start
        if any(found.rows[count:]) or found.lines[-1] != len(found.rows):
            raise IrregularError
        return Rows(found.rows[:count], found.lines[:count] + span.start)

    def row(self, row: int) -> list[str]:
        return self.rows(slice(row, row + 1)).rows[0]

    def sample(self) -> list[list[str]]:
        """The first cells of evenly spaced rows."""
        spans = (slice(row, row + 1) for row in range(0, len(self), len(self) // SAMPLE + 1))
        return [split_line(str(self[s][:1500], "utf-8", "ignore"), self.delimiter) for s in spans]


class Piece:
    """Full rows for pandas to parse. Its cells become Python's text only when asked for."""

    def __init__(self, text: Lines, span: slice, width: int) -> None:
        self.data, self.delimiter = text[span], text.delimiter
        self.starts = text.starts[span] - text.starts[span.start]
        self.shape = len(self.starts), width
        self.texts: dict[int, tuple[Integers, pd.Series]] = {}
        self.row_numbers: Integers | None = None

    def convert(self, notation: Notation, values: Floats, percent: Booleans) -> None:
        frame = self._parse(na_values=("", "NA"), decimal=notation.mark)
        if frame.shape != self.shape or (frame.iloc[:, -1].hasnans and self._has_short_rows()):
            raise IrregularError
        numbers = frame.select_dtypes("number")
        values[:, numbers.columns], values[:, frame.shape[1] :] = numbers.to_numpy(float), np.nan
        rest = {column: frame[column] for column in frame.columns.difference(numbers.columns)}
        # pandas keeps no trace of how NA and TRUE were typed.
        if lost := [j for j, cells in rest.items() if not _is_text(cells)]:
            rest |= self._as_text(lost)
        for column, cells in rest.items():
            codes, texts = self.texts[column] = _coded(cells)
            values[:, column], percent[:, column] = (
                part[codes] for part in _values(texts, notation)
            )
        notation.amend(values)
        if frame[0].dtype.kind == "i" and self._opens_with_digits():
            self.row_numbers = frame[0].to_numpy()

    def column(self, column: int) -> Coded:
        if column >= self.shape[1]:
            return np.zeros(self.shape[0], np.intp), as_texts([])
        if column == 0 and self.row_numbers is not None:
            return np.arange(self.shape[0]), as_texts([*map(repr, self.row_numbers.tolist())])
        codes, texts = self.texts.get(column) or _coded(self._as_text([column])[column])
        return codes, as_texts(np.asarray(texts).tolist())

    def _opens_with_digits(self) -> bool:
        """Whether no line opens with a zero or a sign, so that its number prints as typed."""
        signs = np.frombuffer(self.data, np.uint8)
        first = signs[self.starts + (signs[self.starts] == ord('"'))]
        return bool(((first > ord("0")) & (first <= ord("9"))).all())

    def _parse(self, **options: Any) -> pd.DataFrame:
        data = bytes(self.data)
        options |= {"sep": self.delimiter, "skipinitialspace": b'"' in data, "low_memory": False}
        return parse_csv(io.BytesIO(data), header=None, **options)

    def _as_text(self, columns: list[int]) -> dict[int, pd.Series]:
        return dict(self._parse(usecols=columns, dtype=str, na_filter=False).items())

    def _has_short_rows(self) -> bool:
        """pandas pads a short row without a word, so the delimiters outside quotes are counted."""
        unquoted = np.frombuffer(b"".join(bytes(self.data).split(b'"')[::2]), np.uint8)
        rows, width = self.shape
        return int(np.count_nonzero(unquoted == ord(self.delimiter))) != rows * (width - 1)


def _is_text(cells: pd.Series) -> bool:
    return pd.api.types.is_string_dtype(cells) and not cells.hasnans


def _values(texts: pd.Series, notation: Notation) -> tuple[Floats, Booleans]:
    """`Notation.values`, with names told by how they open, so that they stay pandas' text."""
    if getattr(texts.dtype, "storage", None) == "pyarrow":
        codes, openings = pd.factorize(texts.str[:2])
    else:  # NumPy cuts Python's strings five times as fast as pandas does.
        codes, found = pd.factorize(np.asarray(texts).astype("U2").view(np.uint64))
        openings = found.view("U2")
    unsure = ~np.fromiter(map(notation.opens_a_word, openings.tolist()), bool)[codes]
    values, percent = np.full(len(texts), WORD), np.zeros(len(texts), dtype=bool)
    values[unsure], percent[unsure] = notation.values(np.asarray(texts[unsure]).tolist())
    return values, percent


def _coded(cells: pd.Series) -> tuple[Integers, pd.Series]:
    """Where labels repeat, each is stored and converted once."""
    if cells[:1000].nunique() > 500:
        return np.arange(len(cells)), cells
    codes, levels = pd.factorize(cells)
    return codes, pd.Series(levels)


class Pieces:
    """The cells of a file that has one row on each line."""

    def __init__(self, text: Lines) -> None:
        self.text, self.row, count = text, lru_cache(500)(text.row), len(text)
        self.lines, self.width = np.arange(1, count + 1), len(self.row(count // 2))
        if count <= 3 * (edge := EDGE_CELLS // max(self.width, 1) + 3):
            raise IrregularError
        pieces = min(len(text.data) // PIECE_BYTES, count // PIECE_ROWS)
        pieces = max(pieces + -pieces % THREADS, 1)  # The threads then finish together.
        cuts = [0, *np.linspace(edge, count - edge, pieces + 1, dtype=int).tolist(), count]
        self.spans = list(starmap(slice, pairwise(cuts)))
        first, last = self.spans[0], self.spans[-1]
        self.ends = {span.start: text.rows(span) for span in (first, last)}
        self.widths = np.full(count, self.width)
        self.widths[first], self.widths[last] = (rows.widths for rows in self.ends.values())
        self.pieces: list[Rows | Piece] = []
        self.columns: dict[int, Coded] = {}

    def convert(self, notation: Notation, values: Floats, percent: Booleans) -> None:
        def convert(span: slice) -> Rows | Piece:
            if span.start not in self.ends:
                piece = Piece(self.text, span, self.width)
                with suppress(IrregularError, pd.errors.ParserError, pd.errors.EmptyDataError):
                    piece.convert(notation, values[span], percent[span])
                    return piece
            rows = self.ends.get(span.start) or self.text.rows(span)
            self.widths[span] = rows.widths
            if rows.widths.max() > values.shape[1]:
                raise IrregularError
            rows.convert(notation, values[span], percent[span])
            return rows

        with ThreadPoolExecutor(THREADS) as pool:
            self.pieces = list(pool.map(convert, self.spans))

    def column(self, column: int) -> Coded:
        if column not in self.columns:
            with ThreadPoolExecutor(THREADS) as pool:
                codes, texts = zip(*pool.map(lambda p: p.column(column), self.pieces), strict=True)
            offsets = accumulate(map(len, texts[:-1]), initial=0)
            joined = np.hstack([*map(np.add, codes, offsets, strict=True)])
            self.columns[column] = joined, np.hstack(texts)
        return self.columns[column]


def parse_sheet(
    path: Path, data: memoryview, delimiter: str, reading: Mapping[str, str], options: ReadOptions
) -> Sheet | None:
    """None for a short file, and for one whose fault or line breaks only the slow way can place."""
    if len(data) >= 40 * EDGE_CELLS and delimiter.isascii():
        with suppress(IrregularError, QuoteError, UnicodeError):
            cells = Pieces(text := Lines(path, data, delimiter))
            notation = find_notation(text.sample(), delimiter, options)
            return Sheet.of(cells, path, reading, notation)
    return None
