"""Text files: bytes to text, and text to cells."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from simlab.errors import InputError
from simlab.tables.options import DELIMITER_NAMES, ReadOptions
from simlab.tables.read.numerals import MISSING_MARKS, NUMBER, PLAIN, find_notation, tidy
from simlab.tables.read.parsed import parse_sheet
from simlab.tables.read.sheet import Rows, Sheet

# Left to choose among all that it knows, chardet misreads many tables: they have few letters.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1251", "cp1252"]
EXCEL_HINT = re.compile(rb'"?sep=(.)"?[ ,;\t]*(?=[\r\n])', re.IGNORECASE)
ONE_COLUMN = "\x1f"


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    data, encoding = _as_utf8(path, options.encoding)
    data = data.removeprefix(codecs.BOM_UTF8)
    delimiter = options.delimiter and DELIMITER_NAMES.get(options.delimiter, options.delimiter)
    if hint := EXCEL_HINT.match(data):
        delimiter, data = delimiter or hint[1].decode(), data[hint.end() :]
    delimiter = delimiter or _find_delimiter(data[: 2**19].decode(errors="ignore"))
    if delimiter == " ":
        data = b"\n".join(b" ".join(line.split()) for line in data.splitlines())
    names = {sign: name for name, sign in DELIMITER_NAMES.items()} | {ONE_COLUMN: "none"}
    reading = {"format": "text", "encoding": encoding, "delimiter": names.get(delimiter, delimiter)}
    if not (sheet := parse_sheet(path, data, delimiter, reading, options)):
        rows = _rows(data.decode(), delimiter, path)
        sheet = rows.sheet(path, reading, find_notation(rows.rows, delimiter, options))
    if options.encoding or encoding.startswith("utf"):
        return sheet
    note = f"{path} was read as {encoding}. If names look wrong, give --encoding."
    return replace(sheet, notes=(note,))


def _as_utf8(path: Path, given: str | None) -> tuple[bytes, str]:
    """A file's text as UTF-8, which is what pandas parses, and the encoding that it had."""
    from chardet import detect

    data = path.read_bytes()
    # A table's numbers would drown its few words, so chardet sees each line without them, once.
    lines = data[: 2**22].rstrip(b"\0").translate(None, b"0123456789.-\x1a\x1b").split(b"\n")
    words = b"\n".join(dict.fromkeys(lines))
    encoding = given or detect(
        words, max_bytes=2**22, include_encodings=ENCODINGS, compat_names=False
    ).get("encoding")
    if not isinstance(encoding, str):
        raise InputError(
            f"{path} is not a workbook, nor text. Save it as CSV UTF-8 or xlsx, or name its "
            "encoding with --encoding (utf-16-le for UTF-16 without a byte-order mark)."
        )
    encoding = encoding.replace("ascii", "utf-8")
    try:
        as_it_is = encoding == "utf-8" and data.isascii()
        return data if as_it_is else data.decode(encoding).encode(), encoding
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        remedy = "leave the option out" if given else "save the file as CSV UTF-8"
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Give another --encoding, such as "
            f"cp1252, or {remedy}."
        ) from None


def _rows(text: str, delimiter: str, path: Path) -> Rows:
    source = io.StringIO(text + "\n\n", newline=None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    last: list[str] = []
    rows, lines = [], [1]
    try:
        for cells in reader:
            line = reader.line_num
            if line > lines[-1] and any(_swallows_rows(c, delimiter, len(last)) for c in cells):
                raise csv.Error
            rows.append(cells)
            lines.append(line + 1)
            last = cells or last
    except csv.Error:
        raise InputError(
            f'{path}, line {lines[-1]}: a quotation mark (") opens a cell and is not closed on '
            "that line, so the rows below would vanish into the cell. Close it or delete it."
        ) from None
    return Rows(rows, np.array(lines[:-1]))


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
    head = filter(str.strip, io.StringIO(text, newline=None))
    lines = [line.rstrip("\n")[:300] for line in islice(head, 200)]
    lines = lines[:10] + lines[10:][-20:]
    splits = {mark: [_split(line, mark) for line in lines] for mark in "\t;|,，； "}
    # A comma is only a decimal mark where a single name stands over a single column of numbers.
    if len(lines) > 1 and "," not in lines[0] and all(map(_is_value, lines[1:])):
        return ONE_COLUMN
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
    return best or next((mark for mark in "\t;," if lines and mark in lines[0]), ONE_COLUMN)


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _is_number(cell: str) -> bool:
    if PLAIN.fullmatch(cell):
        return True
    text = tidy(cell)
    return not text.endswith(",") and any(number.fullmatch(text) for number in NUMBER.values())


def _is_value(cell: str) -> bool:
    return _is_number(cell) or tidy(cell) in MISSING_MARKS


def _score(rows: list[list[str]]) -> int:
    cells = [cell for row in rows for cell in row if re.search(r"\d", cell)]
    return max(3 * sum(map(_is_number, cells)) - len(cells), 0)


def _regular(rows: list[list[str]]) -> int:
    """How many rows have the commonest length."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
