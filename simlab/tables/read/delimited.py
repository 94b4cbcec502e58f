"""Text files: bytes to text, and text to cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from simlab.errors import InputError
from simlab.tables.options import DELIMITER_NAMES, ReadOptions
from simlab.tables.read.numerals import MISSING_MARKS, NUMBER, tidy
from simlab.tables.read.sheet import SEPARATOR, Sheet

# Left to choose among all that it knows, charset-normalizer misreads most tables of numbers.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1251", "cp1252"]
EXCEL_HINT = re.compile(r'"?sep=(.)"?[ ,;\t]*(?=\n)', re.IGNORECASE)
MOST_NOISE = 3  # Tables reach 0.4 on the library's scale, past its default limit. NULs give 4.
DIGIT = re.compile(r"\d")
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 400


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    text, encoding = _decode(path, options.encoding)
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    delimiter = options.delimiter and DELIMITER_NAMES.get(options.delimiter, options.delimiter)
    if hint := EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    delimiter = delimiter or _find_delimiter(text)
    names = {character: name for name, character in DELIMITER_NAMES.items()} | {SEPARATOR: "none"}
    reading = {"format": "text", "encoding": encoding, "delimiter": names.get(delimiter, delimiter)}
    if '"' in text:
        lines, records = zip(*_unquoted(text, delimiter, path), strict=True)
        return Sheet(path, list(records), np.array(lines), SEPARATOR, reading)
    rows = text.removesuffix("\n").split("\n")
    if delimiter == " ":
        rows, delimiter = [SEPARATOR.join(row.split()) for row in rows], SEPARATOR
    return Sheet(path, rows, np.arange(1, len(rows) + 1), delimiter, reading)


def _decode(path: Path, encoding: str | None) -> tuple[str, str]:
    from charset_normalizer import from_bytes

    data = path.read_bytes()
    if encoding is not None:
        try:
            return data.decode(encoding), encoding
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{path}, line {line}: this is not {encoding} text. "
                "Give another --encoding, or leave the option out."
            ) from None
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=MOST_NOISE, enable_fallback=False)
    # Its order stands, but for UTF-8: no setting keeps it from ranking GBK above Russian UTF-8.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None:
        raise InputError(
            f"{path} is not a workbook, nor text in UTF-8, UTF-16, GBK, Windows-1251 or "
            "Windows-1252. Save it as CSV UTF-8 or xlsx, or name its encoding with --encoding "
            "(utf-16-le for UTF-16 without a byte-order mark)."
        )
    return str(best), best.encoding


def _unquoted(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, str]]:
    """Each record with the line on which it starts."""
    source = (line + "\n" for line in text.split("\n"))
    if delimiter == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in source)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    line, width = 1, 0
    try:
        for cells in reader:
            if reader.line_num > line and any(_swallows_rows(c, delimiter, width) for c in cells):
                raise csv.Error
            yield line, SEPARATOR.join(cells)
            line, width = reader.line_num + 1, len(cells) or width
    except csv.Error:
        raise InputError(
            f'{path}, line {line}: a quotation mark (") opens a cell and is not closed on that '
            "line, so the rows below would vanish into the cell. Close it or delete it."
        ) from None


def _swallows_rows(cell: str, delimiter: str, width: int) -> bool:
    """Whether a cell of several lines holds what look like rows of the table."""
    lines = cell.split("\n")[1:]
    if lines[-2:] == ["", ""] or (width == 1 and lines[-1:] == [""]):  # It ran to the file's end.
        return True
    return delimiter != " " and any(
        line.count(delimiter) >= max(width - 1, 1) and _is_number(line.split(delimiter)[1])
        for line in lines
    )


def _find_delimiter(text: str) -> str:
    """The delimiter that leaves the most whole numbers of the file's first lines in their cells."""
    head = filter(str.strip, io.StringIO(text[: 2**22]))
    lines = [line.rstrip("\n")[:SAMPLE_CHARACTERS] for line in islice(head, SAMPLE_LINES)]
    lines = lines[:10] + lines[10:][-20:]
    splits = {mark: [_split(line, mark) for line in lines] for mark in "\t;|,，； "}
    # A comma is only a decimal mark where a single name stands over a single column of numbers.
    if len(lines) > 1 and "," not in lines[0] and all(map(_is_value, lines[1:])):
        return SEPARATOR
    able = [mark for mark, rows in splits.items() if 3 * sum(len(r) > 1 for r in rows) > len(rows)]
    if any(m in "\t;" and _regular(splits[m]) > _regular(splits[","]) for m in able):
        able = [mark for mark in able if mark != ","]
    best = max((m for m in able if m != " "), key=lambda m: _score(splits[m]), default=None)
    if " " in able and _score(splits[" "]) > 0:
        spaces = splits[" "]
        if best is None:
            return " "
        better = _score(spaces) > _score(splits[best])
        if best in ",\t" and better and _regular(spaces) > _regular(splits[best]) - (best == ","):
            return " "
    return best or next((mark for mark in "\t;," if lines and mark in lines[0]), SEPARATOR)


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _is_number(cell: str) -> bool:
    text = tidy(cell)
    return not text.endswith(",") and any(number.fullmatch(text) for number in NUMBER.values())


def _is_value(cell: str) -> bool:
    return _is_number(cell) or tidy(cell) in MISSING_MARKS


def _score(rows: list[list[str]]) -> int:
    cells = [cell for row in rows for cell in row if DIGIT.search(cell)]
    return max(3 * sum(map(_is_number, cells)) - len(cells), 0)


def _regular(rows: list[list[str]]) -> int:
    """How many rows have the commonest length."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
